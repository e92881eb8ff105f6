//! The command line of the search for crashes on mutated IR.

#![forbid(unsafe_code)]

use anyhow::{Context, Result};
use clap::Parser;
use corolith_fuzz::mutate::{Judge, Original, Tally, search};
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Instant;

/// Changes valid IR at random, and checks that each mutant is lowered or refused.
#[derive(Parser)]
struct Options {
    /// Modules to mutate, as text
    #[arg(required_unless_present = "random")]
    files: Vec<PathBuf>,
    /// Also mutate this many random programs of each of the retcon, retcon.once and async ABIs
    #[arg(long, value_name = "COUNT")]
    random: Option<u64>,
    /// The pass plugin to load
    #[arg(long)]
    plugin: PathBuf,
    /// The first seed
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// The number of seeds, each of which gives 25 mutants
    #[arg(long, default_value_t = 100)]
    count: u64,
    /// Optimisation levels, as they follow -O [default: 0,2]
    #[arg(long, value_delimiter = ',')]
    levels: Option<Vec<String>>,
    /// A directory in which to keep each mutant that fails, as SEED.ll
    #[arg(long, value_name = "DIRECTORY")]
    keep: Option<PathBuf>,
}

fn main() -> Result<ExitCode> {
    let options = Options::parse();
    let plugin = options.plugin.canonicalize();
    let mut judge = Judge::new(plugin.with_context(|| format!("cannot find {}", options.plugin.display()))?);
    judge.levels = options.levels.unwrap_or(judge.levels);
    let mut originals = Original::random(options.random.unwrap_or(0))?;
    for file in &options.files {
        originals.extend(Original::read(file)?);
    }

    let end = options.seed.checked_add(options.count).context("the last seed is too large")?;
    options.keep.iter().try_for_each(std::fs::create_dir_all)?;
    let start = Instant::now();
    let Tally { invalid, lowered, refused, failed } =
        search(&judge, &originals, options.seed..end, |mutant, symptom| {
            println!("{mutant}\n{symptom}\n");
            let file = options.keep.as_ref().map(|directory| directory.join(format!("{}.ll", mutant.seed)));
            Ok(file.map_or(Ok(()), |file| std::fs::write(file, mutant.ir()))?)
        })?;
    println!(
        "{lowered} lowered, {refused} refused, {failed} failed, {invalid} invalid, {:.0?}",
        start.elapsed()
    );
    Ok(if failed == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
