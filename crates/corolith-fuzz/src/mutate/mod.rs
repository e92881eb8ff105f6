//! Searches for crashes by changing valid IR at random.
//!
//! A mutant that LLVM's verifier accepts must be lowered to valid IR, or refused with an error that names a
//! rule. What it does when it runs is not looked at: most mutants have undefined behaviour.

mod edits;
mod judge;
mod text;

use crate::{Abi, Case, Recipe, translation_unit};
use anyhow::{Context, Result, ensure};
use fastrand::Rng;
pub use judge::{Judge, Verdict};
use rayon::prelude::*;
use std::fmt;
use std::ops::Range;
use std::path::Path;
use text::Module;

const MUTANTS_PER_SEED: usize = 25;
/// The most edits by which a mutant differs from the last one that was lowered.
const EDITS_PER_STEP: usize = 2;

/// A valid module, from which mutants are made.
pub struct Original {
    name: String,
    module: Module,
}

impl Original {
    /// `None` if it uses no coroutine intrinsic.
    pub fn new(name: String, ir: &str) -> Result<Option<Original>> {
        let module = Module::parse(&judge::name_values(ir).with_context(|| format!("cannot read {name}"))?);
        Ok((!module.bodies.is_empty()).then_some(Original { name, module }))
    }

    pub fn read(file: &Path) -> Result<Option<Original>> {
        let ir = std::fs::read_to_string(file).with_context(|| format!("cannot read {}", file.display()))?;
        Original::new(file.display().to_string(), &ir)
    }

    /// The first `count` random programs of each ABI that C++ does not use.
    pub fn random(count: u64) -> Result<Vec<Original>> {
        let programs = [Abi::Retcon, Abi::RetconOnce, Abi::Async]
            .into_iter()
            .flat_map(|abi| (0..count).map(move |seed| (abi, seed)));
        let generate = |(abi, seed)| {
            let ir = translation_unit(&[Case::generate(seed, &Recipe { abi, ..Recipe::default() })]);
            Original::new(format!("random {abi:?} program {seed}"), &ir).transpose()
        };
        programs.filter_map(generate).collect()
    }
}

#[derive(Clone)]
pub struct Mutant<'a> {
    pub seed: u64,
    original: &'a Original,
    /// What was done to it, in words.
    edits: Vec<String>,
    module: Module,
}

impl Mutant<'_> {
    pub fn ir(&self) -> String {
        self.module.to_string()
    }
}

/// Says where it comes from.
impl fmt::Display for Mutant<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "seed {}, from {}:", self.seed, self.original.name)?;
        self.edits.iter().try_for_each(|edit| write!(out, "\n- {edit}"))
    }
}

/// How many mutants got each verdict.
#[derive(Clone, Copy, Debug, Default)]
pub struct Tally {
    pub invalid: usize,
    pub lowered: usize,
    pub refused: usize,
    pub failed: usize,
}

/// Judges the mutants of each seed, and tells `on_failure` of those that fail. A seed gives the same mutants
/// for as long as the originals and the verdicts are the same.
pub fn search(
    judge: &Judge,
    originals: &[Original],
    seeds: Range<u64>,
    on_failure: impl Fn(&Mutant, &str) -> Result<()> + Sync,
) -> Result<Tally> {
    ensure!(!originals.is_empty(), "there is no IR with coroutine intrinsics to mutate");
    let walks = seeds.into_par_iter().map(|seed| walk(judge, originals, seed, &on_failure));
    let mut tally = Tally::default();
    for verdict in walks.collect::<Result<Vec<_>>>()?.into_iter().flatten() {
        *match verdict {
            Verdict::Invalid => &mut tally.invalid,
            Verdict::Lowered => &mut tally.lowered,
            Verdict::Refused => &mut tally.refused,
            Verdict::Failed(_) => &mut tally.failed,
        } += 1;
    }
    Ok(tally)
}

/// Edits one function again and again. An edit is kept only if the result is lowered, so that the function
/// strays ever further from what a front end would write, and still gets past validation.
fn walk(
    judge: &Judge,
    originals: &[Original],
    seed: u64,
    on_failure: impl Fn(&Mutant, &str) -> Result<()>,
) -> Result<Vec<Verdict>> {
    let mut rng = Rng::with_seed(seed);
    let original = &originals[rng.usize(..originals.len())];
    let function = rng.usize(..original.module.bodies.len());
    let mut kept = Mutant { seed, original, edits: Vec::new(), module: original.module.clone() };
    let mut verdicts = Vec::new();
    for _ in 0..MUTANTS_PER_SEED {
        let mut mutant = kept.clone();
        for _ in 0..rng.usize(1..=EDITS_PER_STEP) {
            mutant.edits.extend(edits::apply(&mut mutant.module.bodies[function], &mut rng));
        }
        verdicts.push(judge.verdict(&mutant.ir())?);
        match &verdicts[verdicts.len() - 1] {
            Verdict::Lowered => kept = mutant,
            Verdict::Invalid | Verdict::Refused => {}
            Verdict::Failed(symptom) => {
                on_failure(&mutant, symptom)?;
                break;
            }
        }
    }
    Ok(verdicts)
}
