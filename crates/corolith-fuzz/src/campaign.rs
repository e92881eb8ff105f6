//! Checks a range of seeds in parallel.

use crate::case::Case;
use crate::compiler::{Compiler, Failure, Symptom};
use crate::recipe::Recipe;
use crate::resources::{self, Verdicts};
use crate::style::lanes;
use anyhow::Result;
use rayon::ThreadPoolBuilder;
use rayon::prelude::*;
use std::collections::BTreeMap;
use std::fmt::{self, Display, Formatter};
use std::iter::StepBy;
use std::num::NonZero;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};

const MAX_OUTPUT_LINES: usize = 12;
/// The number of seeds in a round, within which the seeds of one style have one compiler.
const ROUND: u64 = 500;

pub struct Campaign {
    pub recipe: Recipe,
    pub seeds: StepBy<Range<u64>>,
    pub compilers: Vec<Compiler>,
    /// Whether a seed is built by just one of the compilers, and not by each.
    pub compilers_take_turns: bool,
    /// Whether no further build starts once one has failed.
    pub stops_at_failure: bool,
    /// Whether the heap and the native stack are compared with stock clang's. Only for C++.
    pub compares_resources: bool,
    /// The most programs in a build.
    pub batch: NonZero<usize>,
    pub jobs: NonZero<usize>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Tally {
    pub programs: usize,
    pub failures: usize,
    /// How often resources could not be compared, because stock clang gets the program wrong.
    pub without_baseline: usize,
}

/// A failure, with the way to see it again.
pub struct Finding {
    pub failure: Failure,
    pub compiler: Compiler,
    /// The seeds that must share a build: neighbours change what is inlined and merged.
    pub context: Vec<u64>,
    recipe: Recipe,
    compares_resources: bool,
}

impl Campaign {
    /// Calls `report` with each finding as it is made.
    pub fn run(&self, report: impl Fn(&Finding) + Sync) -> Result<Tally> {
        let by_level: BTreeMap<_, _> =
            self.compilers.iter().map(|compiler| (&compiler.level, compiler)).collect();
        by_level.into_values().try_for_each(|compiler| self.probe(compiler))?;
        let stopped = AtomicBool::new(false);
        let batches = self.batches().take_while(|_| !stopped.load(Ordering::Relaxed));
        let tallies = batches.par_bridge().map(|seeds| {
            self.check_batch(&seeds, |finding| {
                stopped.store(self.stops_at_failure, Ordering::Relaxed);
                report(finding);
            })
        });
        let add = |sum: Tally, more: Tally| {
            Ok(Tally {
                programs: sum.programs + more.programs,
                failures: sum.failures + more.failures,
                without_baseline: sum.without_baseline + more.without_baseline,
            })
        };
        let pool = ThreadPoolBuilder::new().num_threads(self.jobs.get()).build()?;
        pool.install(|| tallies.try_reduce(Tally::default, add))
    }

    fn probe(&self, compiler: &Compiler) -> Result<()> {
        if self.compares_resources {
            resources::measuring(compiler).iter().try_for_each(Compiler::probe)
        } else {
            compiler.probe()
        }
    }

    /// Checks the cases with one compiler, in the way of this campaign.
    pub fn check(&self, compiler: &Compiler, cases: &[Case]) -> Result<Verdicts> {
        if self.compares_resources {
            resources::check(compiler, cases)
        } else {
            Ok(Verdicts { failures: compiler.check(cases)?, without_baseline: 0 })
        }
    }

    pub fn compilers_for(&self, seed: u64) -> &[Compiler] {
        if !self.compilers_take_turns {
            return &self.compilers;
        }
        // Each round shifts the turns, so that every style meets every compiler.
        let turn = (self.lane(seed) + seed / ROUND) % self.compilers.len() as u64;
        std::slice::from_ref(&self.compilers[turn as usize])
    }

    fn lane(&self, seed: u64) -> u64 {
        seed % lanes(self.recipe.abi)
    }

    /// Seeds that have the same style and compilers, round by round.
    fn batches(&self) -> impl Iterator<Item = Vec<u64>> {
        let mut seeds = self.seeds.clone().peekable();
        let rounds = std::iter::from_fn(move || {
            let round = seeds.peek()? / ROUND;
            let mut by_lane = BTreeMap::<_, Vec<_>>::new();
            while let Some(seed) = seeds.next_if(|seed| seed / ROUND == round) {
                by_lane.entry(self.lane(seed)).or_default().push(seed);
            }
            let batches = by_lane.values().flat_map(|lane| lane.chunks(self.batch.get()));
            Some(batches.map(<[u64]>::to_vec).collect::<Vec<_>>())
        });
        rounds.flatten()
    }

    fn check_batch(&self, seeds: &[u64], report: impl Fn(&Finding)) -> Result<Tally> {
        let cases: Vec<_> = seeds.iter().map(|&seed| Case::generate(seed, &self.recipe)).collect();
        let mut tally = Tally { programs: cases.len(), ..Tally::default() };
        for compiler in self.compilers_for(seeds[0]) {
            let verdicts = self.check(compiler, &cases)?;
            tally.without_baseline += verdicts.without_baseline;
            for failure in verdicts.failures {
                let first = seeds.partition_point(|&seed| seed < failure.seeds[0]);
                let has_run = !matches!(failure.symptom, Symptom::IllFormed | Symptom::BuildFailed);
                let needs_batch = has_run
                    && cases.len() > 1
                    && self.check(compiler, &cases[first..=first])?.failures.is_empty();
                tally.failures += 1;
                report(&Finding {
                    context: if needs_batch { seeds.to_vec() } else { failure.seeds.clone() },
                    failure,
                    compiler: compiler.clone(),
                    recipe: self.recipe.clone(),
                    compares_resources: self.compares_resources,
                });
            }
        }
        Ok(tally)
    }
}

impl Finding {
    fn command(&self) -> String {
        let Compiler { command, plugin, level, flags } = &self.compiler;
        let count = self.context.len();
        let mut words = vec![
            "cargo run -p corolith-fuzz --".to_owned(),
            format!("--seed={} --count={count} --levels={level}", self.context[0]),
            format!("--compiler={command}"),
        ];
        if let [first, second, ..] = self.context[..] {
            words.push(format!("--step={} --batch={count}", second - first));
        }
        words.extend(self.recipe.options());
        words.extend(self.compares_resources.then(|| "--resources".to_owned()));
        words.extend(plugin.iter().map(|path| format!("--plugin={}", path.display())));
        words.extend(flags.iter().map(|flag| format!("--flag={flag}")));
        words.join(" ")
    }
}

impl Display for Finding {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let seeds: Vec<_> = self.failure.seeds.iter().map(u64::to_string).collect();
        let what = match self.failure.symptom {
            Symptom::IllFormed => "is ill-formed",
            Symptom::BuildFailed => "does not build",
            Symptom::RunFailed => "runs wrongly",
            Symptom::TooMuchHeap => "takes too much heap",
            Symptom::TooMuchStack => "takes too much stack",
        };
        writeln!(f, "seed {} {what} at -O{}", seeds.join(", "), self.compiler.level)?;
        for line in self.failure.output.lines().take(MAX_OUTPUT_LINES) {
            writeln!(f, "    {line}")?;
        }
        write!(f, "  reproduce: {}", self.command())
    }
}
