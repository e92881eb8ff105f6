//! The command line.

use std::collections::BTreeSet;
use std::env;
use std::num::NonZeroU32;
use std::path::{self, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::{Args, Parser, value_parser};

use crate::allocator::Allocator;
use crate::{children, scale};

/// Measures Corolith beside stock clang, g++ and hand-written code.
#[derive(Parser)]
pub struct Options {
    /// Run only the programs or shapes whose name contains one of these
    #[arg(value_name = "NAME")]
    pub filters: Vec<String>,

    /// A directory under bench/, or the absolute path of another; `scale` and `children` measure compiling
    #[arg(long, default_value = "core")]
    pub suite: String,

    /// Further library headers for a suite such as `any-task`; repeatable
    #[arg(long, value_name = "DIR")]
    pub libraries: Vec<PathBuf>,

    /// Also time every build with tcmalloc
    #[arg(long)]
    pub tcmalloc: bool,

    /// The optimisation level
    #[arg(short = 'O', default_value = "2", value_parser = ["0", "1", "2", "3", "s", "z"])]
    pub level: String,

    /// Timed runs of each build; the fastest counts [default: 5, or 1 for `scale` and `children`]
    #[arg(long, value_name = "N")]
    runs: Option<NonZeroU32>,

    /// Compare only stock clang and Corolith
    #[arg(long)]
    pub quick: bool,

    /// Keep the objects and executables in this directory
    #[arg(long, value_name = "DIR")]
    pub keep: Option<PathBuf>,

    /// The pass plugin [default: libcorolith_plugin.so beside this executable]
    #[arg(long, value_name = "PATH")]
    plugin: Option<PathBuf>,

    /// Where scripts/bench installed the libraries [default: bench-packages in the target directory]
    #[arg(long, value_name = "DIR")]
    packages: Option<PathBuf>,

    #[command(flatten)]
    pub scale: ScaleOptions,

    #[command(flatten)]
    pub children: ChildrenOptions,
}

#[derive(Args, Default, PartialEq)]
#[command(next_help_heading = "For --suite scale (shapes: temps, live, scoped, switch, many) and children")]
pub struct ScaleOptions {
    /// Suspends in the one coroutine, coroutines in `many`, or children; repeatable [default: 1000 and 3000,
    /// or 20, 200 and 2000 for `children`]
    #[arg(long = "size", value_name = "N", value_parser = value_parser!(u64).range(1..))]
    sizes: Vec<u64>,

    /// Compile with -g
    #[arg(long)]
    pub debug: bool,

    /// Skip stock clang and opt, which can take minutes and gigabytes at large sizes
    #[arg(long)]
    pub no_stock: bool,

    /// For `scale`, the command, which loads the plugin beside it, not --plugin [default: corolith beside
    /// this executable]
    #[arg(long, value_name = "PATH")]
    pub corolith: Option<PathBuf>,
}

impl ScaleOptions {
    pub fn sizes(&self, default: &[u64]) -> BTreeSet<u64> {
        if self.sizes.is_empty() { default } else { &self.sizes }.iter().copied().collect()
    }
}

#[derive(Args, Default, PartialEq)]
#[command(next_help_heading = "For --suite children")]
pub struct ChildrenOptions {
    /// The CPU time at which a compile is ended, and its shape's larger sizes are skipped [default: 120]
    #[arg(long, value_name = "SECONDS", value_parser = value_parser!(u64).range(1..))]
    timeout: Option<u64>,

    /// Skip Corolith
    #[arg(long, conflicts_with_all = ["no_stock", "plugin"])]
    pub only_stock: bool,
}

impl ChildrenOptions {
    pub fn timeout(&self) -> u64 {
        self.timeout.unwrap_or(120)
    }
}

impl Options {
    pub fn is_suite(&self, name: &str) -> bool {
        self.suite.trim_end_matches('/') == name
    }

    pub fn measures_compiling(&self) -> bool {
        self.is_suite(scale::SUITE) || self.is_suite(children::SUITE)
    }

    pub fn runs(&self) -> NonZeroU32 {
        const FOR_PROGRAMS: NonZeroU32 = NonZeroU32::new(5).unwrap();
        self.runs.unwrap_or(if self.measures_compiling() { NonZeroU32::MIN } else { FOR_PROGRAMS })
    }

    pub fn plugin(&self) -> Result<PathBuf> {
        built_file("plugin", &self.plugin, "libcorolith_plugin.so")
    }

    pub fn corolith(&self) -> Result<PathBuf> {
        built_file("corolith", &self.scale.corolith, "corolith")
    }

    pub fn allocators(&self) -> Result<Vec<Allocator>> {
        let mut allocators = vec![Allocator::Glibc];
        if self.tcmalloc {
            allocators.push(Allocator::tcmalloc(&self.packages()?)?);
        }
        Ok(allocators)
    }

    pub fn packages(&self) -> Result<PathBuf> {
        given_or_beside_executable(&self.packages, "../bench-packages")
    }
}

fn built_file(option: &str, given: &Option<PathBuf>, default: &str) -> Result<PathBuf> {
    let file = given_or_beside_executable(given, default)?;
    ensure!(
        file.is_file(),
        "no {option} at {}: run `cargo build --release`, or name one with --{option}",
        file.display()
    );
    Ok(file)
}

fn given_or_beside_executable(given: &Option<PathBuf>, default: &str) -> Result<PathBuf> {
    Ok(match given {
        Some(path) => path::absolute(path)?,
        None => env::current_exe().context("cannot locate this executable")?.with_file_name(default),
    })
}
