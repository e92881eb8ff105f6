//! The command line of the fuzzer.

#![forbid(unsafe_code)]

use anyhow::{Context, Result, ensure};
use clap::Parser;
use corolith_fuzz::{
    Abi, Campaign, Case, Compiler, Feature, IR_RUNTIME, Profile, Recipe, Tally, shrink, translation_unit,
};
use std::io::Write;
use std::num::NonZero;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Instant;

/// The levels that C++ programs take in turn. Most faults need the optimiser.
const LEVELS_IN_TURN: [&str; 12] = ["2", "2", "0", "2", "3", "2", "s", "1", "2", "3", "2", "z"];
const LEVELS_FOR_IR: [&str; 2] = ["0", "2"];

/// Checks random coroutine programs against an interpreter.
#[derive(Parser)]
struct Options {
    /// The pass plugin to load; without it, the compiler's own lowering is checked
    #[arg(long)]
    plugin: Option<PathBuf>,
    /// Also report where the compiler's own lowering disagrees, which does not count as a failure
    #[arg(long, requires = "plugin", conflicts_with = "mode")]
    stock: bool,
    /// Also build with the compiler's own lowering, and fail a program that takes too much more heap or
    /// native stack than with that
    #[arg(long, requires = "plugin")]
    resources: bool,
    /// The kind of coroutine: C++ for `switch`, LLVM IR for the others
    #[arg(long, value_enum, default_value_t)]
    abi: Abi,
    /// The first seed
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// The number of seeds [default: 200, or 1 with --print and --events]
    #[arg(long)]
    count: Option<u64>,
    /// The distance from one seed to the next
    #[arg(long, default_value = "1")]
    step: NonZero<usize>,
    /// Start no further build once one has failed
    #[arg(long)]
    fail_fast: bool,
    /// Build each program at all these levels, as they follow -O [default: one level for each seed;
    /// 0,2 for LLVM IR]
    #[arg(long, value_delimiter = ',')]
    levels: Vec<String>,
    /// What most C++ programs look like
    #[arg(long, value_enum, default_value_t)]
    profile: Profile,
    /// Features that every C++ program is written around, besides those that it draws
    #[arg(long, value_enum, value_delimiter = ',')]
    with: Vec<Feature>,
    /// Features to leave out
    #[arg(long, value_enum, value_delimiter = ',')]
    without: Vec<Feature>,
    /// The C++ compiler
    #[arg(long, default_value_t = corolith_version::tool("clang++"))]
    compiler: String,
    /// A further flag for the compiler; may be repeated
    #[arg(long = "flag", value_name = "FLAG", allow_hyphen_values = true)]
    flags: Vec<String>,
    /// The most programs in a build
    #[arg(long, default_value = "100")]
    batch: NonZero<usize>,
    /// The number of compilers to run at once [default: one per core]
    #[arg(long)]
    jobs: Option<NonZero<usize>>,
    /// Print the source instead of checking it
    #[arg(long, group = "mode")]
    print: bool,
    /// Print the C++ that source in LLVM IR is linked with
    #[arg(long, group = "mode")]
    print_runtime: bool,
    /// Print the expected events, as the source does when built with -DPRINT_EVENTS
    #[arg(long, group = "mode")]
    events: bool,
    /// Print a smaller program that fails as the first seed does
    #[arg(long, group = "mode")]
    shrink: bool,
}

impl Options {
    fn campaign(&self) -> Result<Campaign> {
        ensure!(!self.resources || self.abi == Abi::Switch, "--resources measures only programs in C++");
        let counts_blocks = !self.without.contains(&Feature::ReplacedNew);
        ensure!(!self.resources || counts_blocks, "--resources needs the replaced `operator new`");
        let count = self.count.unwrap_or(if self.print || self.events { 1 } else { 200 });
        let end = count.checked_mul(self.step.get() as u64).and_then(|span| self.seed.checked_add(span));
        let compilers_take_turns = self.levels.is_empty() && self.abi == Abi::Switch;
        let levels = match () {
            _ if compilers_take_turns => LEVELS_IN_TURN.map(String::from).to_vec(),
            _ if self.levels.is_empty() => LEVELS_FOR_IR.map(String::from).to_vec(),
            _ => self.levels.clone(),
        };
        let compilers = levels.into_iter().map(|level| Compiler {
            command: self.compiler.clone(),
            plugin: self.plugin.clone(),
            level,
            flags: self.flags.clone(),
        });
        Ok(Campaign {
            recipe: Recipe {
                abi: self.abi,
                profile: self.profile,
                with: self.with.clone(),
                without: self.without.clone(),
            },
            seeds: (self.seed..end.context("the last seed is too large")?).step_by(self.step.get()),
            compilers: compilers.collect(),
            compilers_take_turns,
            stops_at_failure: self.fail_fast,
            compares_resources: self.resources,
            batch: self.batch,
            jobs: self.jobs.map_or_else(std::thread::available_parallelism, Ok)?,
        })
    }
}

fn main() -> Result<ExitCode> {
    let options = Options::parse();
    let campaign = options.campaign()?;
    let case = |seed| Case::generate(seed, &campaign.recipe);
    let cases = campaign.seeds.clone().map(case);
    let text = if options.print {
        translation_unit(&cases.collect::<Vec<_>>())
    } else if options.print_runtime {
        IR_RUNTIME.to_owned()
    } else if options.events {
        cases.map(|case| events(&case)).collect()
    } else if options.shrink {
        translation_unit(&[shrink_failure(case(options.seed), &campaign)?])
    } else {
        return search(campaign, options.stock);
    };
    std::io::stdout().write_all(text.as_bytes())?;
    Ok(ExitCode::SUCCESS)
}

fn search(mut campaign: Campaign, asks_stock: bool) -> Result<ExitCode> {
    let start = Instant::now();
    let Tally { programs, failures, without_baseline } = campaign.run(|finding| println!("{finding}"))?;
    println!("{programs} programs, {failures} failures, {:.0?}", start.elapsed());
    if campaign.compares_resources {
        println!("{without_baseline} without a baseline, because stock gets them wrong");
    }
    if asks_stock {
        campaign.compilers = campaign.compilers.iter().map(Compiler::stock).collect();
        campaign.compares_resources = false;
        let disagreements = campaign.run(|finding| println!("stock: {finding}"))?.failures;
        println!("stock disagrees with the oracle {disagreements} times");
    }
    Ok(if failures == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn events(case: &Case) -> String {
    let mut text = String::new();
    for run in &case.runs {
        text += &format!("input {}\n", run.input);
        text.extend(run.events.iter().map(|event| format!("{event}\n")));
    }
    text
}

fn shrink_failure(case: Case, campaign: &Campaign) -> Result<Case> {
    for compiler in campaign.compilers_for(case.seed) {
        let symptom = |case: &Case| {
            let failures = campaign.check(compiler, std::slice::from_ref(case))?.failures;
            anyhow::Ok(failures.first().map(|failure| failure.symptom))
        };
        if let Some(original) = symptom(&case)? {
            return shrink(case, |candidate| Ok(symptom(candidate)? == Some(original)));
        }
    }
    anyhow::bail!("seed {} does not fail", case.seed)
}
