//! The command line of the search with Csmith's programs.

#![forbid(unsafe_code)]

use anyhow::{Context, Result};
use clap::Parser;
use corolith_fuzz::csmith::{Judge, Verdict};
use rayon::ThreadPoolBuilder;
use rayon::prelude::*;
use std::fs;
use std::num::NonZero;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Instant;

const MAX_OUTPUT_LINES: usize = 12;

/// Turns Csmith's random programs into coroutines, and compares their checksums with the plain programs'.
#[derive(Parser)]
#[command(after_help = "It fails if a program does, or if none agrees.")]
struct Options {
    /// The pass plugin to load; without it, the compiler's own lowering is checked
    #[arg(long)]
    plugin: Option<PathBuf>,
    /// The first seed
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// The number of seeds
    #[arg(long, default_value_t = 100)]
    count: u64,
    /// A directory that gets the source of each program that fails
    #[arg(long, value_name = "DIRECTORY")]
    keep: Option<PathBuf>,
    /// The C++ compiler, a clang
    #[arg(long, default_value_t = corolith_version::tool("clang++"))]
    compiler: String,
    /// The number of compilers to run at once [default: one per core]
    #[arg(long)]
    jobs: Option<NonZero<usize>>,
}

fn main() -> Result<ExitCode> {
    let (options, start) = (Options::parse(), Instant::now());
    let seeds =
        options.seed..options.seed.checked_add(options.count).context("the last seed is too large")?;
    if let Some(directory) = &options.keep {
        fs::create_dir_all(directory).with_context(|| format!("cannot make {}", directory.display()))?;
    }
    let judge = Judge::new(&options.compiler, options.plugin.clone())?;
    ThreadPoolBuilder::new().num_threads(options.jobs.map_or(0, NonZero::get)).build_global()?;
    let verdicts = seeds.par_bridge().map(|seed| {
        let verdict = judge.judge(seed).with_context(|| format!("seed {seed}"))?;
        options.report(seed, &verdict)?;
        Ok(verdict)
    });
    let verdicts = verdicts.collect::<Result<Vec<_>>>()?;
    let agreed = verdicts.iter().filter(|verdict| matches!(verdict, Verdict::Agreed)).count();
    let failed = verdicts.iter().filter(|verdict| matches!(verdict, Verdict::Failed { .. })).count();
    let skipped = verdicts.len() - agreed - failed;
    println!("{agreed} agreed, {failed} failed, {skipped} skipped, {:.0?}", start.elapsed());
    Ok(if failed == 0 && agreed > 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

impl Options {
    fn report(&self, seed: u64, verdict: &Verdict) -> Result<()> {
        let (what, symptom) = match verdict {
            Verdict::Agreed => return Ok(()),
            Verdict::Skipped(symptom) => ("is skipped, since stock at -O0 is no better", symptom),
            Verdict::Failed { symptom, .. } => ("fails", symptom),
        };
        let lines: Vec<_> = symptom.lines().take(MAX_OUTPUT_LINES).collect();
        println!("seed {seed} {what}: {}", lines.join("\n    "));
        if let (Verdict::Failed { source, .. }, Some(directory)) = (verdict, &self.keep) {
            let file = directory.join(format!("csmith-{seed}.cpp"));
            fs::write(&file, source).with_context(|| format!("cannot write {}", file.display()))?;
        }
        Ok(())
    }
}
