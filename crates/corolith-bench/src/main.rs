//! Builds the programs under `bench/` in several ways, checks that the builds agree, and prints
//! their speed, memory use, frame sizes and code size as Markdown. The suites `scale` and
//! `children` measure compiling instead.

mod allocator;
mod build;
mod children;
mod compiler;
mod filter;
mod measure;
mod memory;
mod options;
mod packages;
mod process;
mod remarks;
mod report;
mod results;
mod scale;
mod suite;
mod table;
mod variant;

use std::fs;
use std::path::Path;
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use clap::Parser;

use crate::build::Builder;
use crate::memory::MemoryProbe;
use crate::options::{ChildrenOptions, Options, ScaleOptions};
use crate::suite::Suite;

fn main() -> ExitCode {
    run(&Options::parse()).unwrap_or_else(|error| {
        eprintln!("error: {error:#}");
        ExitCode::FAILURE
    })
}

fn run(options: &Options) -> Result<ExitCode> {
    let scratch = tempfile::tempdir().context("cannot create a temporary directory")?;
    let output = options.keep.as_deref().unwrap_or(scratch.path());
    fs::create_dir_all(output).with_context(|| format!("cannot create {}", output.display()))?;

    ensure!(
        !(options.quick && options.measures_compiling()),
        "the suite `{}` has no --quick; --no-stock makes it faster",
        options.suite
    );
    ensure!(
        !options.measures_compiling() || (!options.tcmalloc && options.libraries.is_empty()),
        "the suite `{}` has no --tcmalloc and no --libraries",
        options.suite
    );
    if options.is_suite(children::SUITE) {
        ensure!(options.scale.corolith.is_none(), "--corolith needs `--suite scale`");
        return children::run(options, output);
    }
    ensure!(
        options.children == ChildrenOptions::default(),
        "--timeout and --only-stock need `--suite children`"
    );
    if options.is_suite(scale::SUITE) {
        scale::run(options, output)?;
        return Ok(ExitCode::SUCCESS);
    }
    ensure!(
        options.scale == ScaleOptions::default(),
        "--size, --debug and --no-stock need `--suite scale` or `children`, and --corolith the former"
    );
    run_programs(options, scratch.path(), output)
}

fn run_programs(options: &Options, scratch: &Path, output: &Path) -> Result<ExitCode> {
    let suite = Suite::discover(&options.suite, &options.libraries, &options.filters)?;
    let allocators = options.allocators()?;
    let builder = Builder {
        level: options.level.clone(),
        plugin: options.plugin()?,
        packages: options.packages()?,
        output: output.to_owned(),
    };
    let probe = MemoryProbe::build(scratch)?;
    let variants = variant::select(&suite, options.quick);
    let rows = measure::measure(&suite.programs, &variants, &allocators, &builder, &probe, options.runs())?;

    println!("## Suite `{}` at -O{}, best of {}", options.suite, options.level, options.runs());
    print!("{}", report::render(&rows, &allocators));
    Ok(results::report_problems(rows.iter().flat_map(results::Row::problems)))
}
