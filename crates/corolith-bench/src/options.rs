//! The command line.

use std::env;
use std::num::NonZeroU32;
use std::path::{self, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::Parser;

/// Measures Corolith beside stock clang, g++ and hand-written code.
#[derive(Parser)]
pub struct Options {
    /// Run only the programs whose name contains one of these
    #[arg(value_name = "NAME")]
    pub filters: Vec<String>,

    /// A directory under bench/, or the absolute path of another
    #[arg(long, default_value = "core")]
    pub suite: String,

    /// The optimisation level
    #[arg(short = 'O', default_value = "2", value_parser = ["0", "1", "2", "3", "s", "z"])]
    pub level: String,

    /// Timed runs of each build; the fastest counts
    #[arg(long, value_name = "N", default_value = "5")]
    pub runs: NonZeroU32,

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
}

impl Options {
    pub fn plugin(&self) -> Result<PathBuf> {
        let plugin = given_or_beside_executable(&self.plugin, "libcorolith_plugin.so")?;
        ensure!(
            plugin.is_file(),
            "no plugin at {}: run `cargo build --release`, or name one with --plugin",
            plugin.display()
        );
        Ok(plugin)
    }

    pub fn packages(&self) -> Result<PathBuf> {
        given_or_beside_executable(&self.packages, "../bench-packages")
    }
}

fn given_or_beside_executable(given: &Option<PathBuf>, default: &str) -> Result<PathBuf> {
    Ok(match given {
        Some(path) => path::absolute(path)?,
        None => env::current_exe().context("cannot locate this executable")?.with_file_name(default),
    })
}
