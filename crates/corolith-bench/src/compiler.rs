//! Compiles generated programs as the command line says, and takes what that costs.

use std::fs;
use std::num::NonZeroU32;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use crate::build::CLANG;
use crate::options::Options;
use crate::process;

pub const NO_PASSES: [&str; 2] = ["-Xclang", "-disable-llvm-passes"];

#[derive(Clone, Copy)]
pub struct Cost {
    pub seconds: f64,
    pub mebibytes: f64,
}

impl Cost {
    pub fn combine(self, other: Self, operation: fn(f64, f64) -> f64) -> Self {
        Self {
            seconds: operation(self.seconds, other.seconds),
            mebibytes: operation(self.mebibytes, other.mebibytes),
        }
    }
}

pub struct Compiler {
    pub level: String,
    debug: bool,
    runs: NonZeroU32,
    output: PathBuf,
}

impl Compiler {
    pub fn new(options: &Options, output: &Path) -> Self {
        Self {
            level: options.level.clone(),
            debug: options.scale.debug,
            runs: options.runs(),
            output: output.to_owned(),
        }
    }

    pub fn heading(&self, suite: &str) -> String {
        let debug = if self.debug { " -g" } else { "" };
        format!("## Suite `{suite}` at -O{}{debug}, best of {}", self.level, self.runs)
    }

    pub fn write_source(&self, stem: &str, text: &str) -> Result<PathBuf> {
        let source = self.output.join(format!("{stem}.cpp"));
        fs::write(&source, text).with_context(|| format!("cannot write {}", source.display()))?;
        Ok(source)
    }

    pub fn clang(&self, source: &Path, output: &Path, plugin: Option<&Path>) -> Command {
        let mut command = Command::new(CLANG);
        command.args(["-std=c++20", "-c", "-fno-crash-diagnostics"]);
        command.arg(format!("-O{}", self.level)).args(self.debug.then_some("-g"));
        command.args(plugin.map(|plugin| format!("-fpass-plugin={}", plugin.display())));
        command.arg(source).arg("-o").arg(output);
        command
    }

    /// The least of all runs.
    pub fn cost(&self, mut run: impl FnMut() -> Result<process::Finished>) -> Result<Cost> {
        let mut best = Cost { seconds: f64::INFINITY, mebibytes: f64::INFINITY };
        for _ in 0..self.runs.get() {
            let finished = run()?;
            let mebibytes = finished.peak_resident_bytes as f64 / f64::from(1 << 20);
            best = best.combine(Cost { seconds: finished.cpu_time.as_secs_f64(), mebibytes }, f64::min);
        }
        Ok(best)
    }
}

/// Returns what the program prints.
pub fn link_and_run(input: &Path) -> Result<String> {
    let executable = input.with_extension("out");
    // With its passes on, clang would quietly lower whatever Corolith had left in a module.
    process::run_without_limit(Command::new(CLANG).args(NO_PASSES).arg(input).arg("-o").arg(&executable))?;
    Ok(process::run(&mut Command::new(&executable)).context("the program failed")?.stdout)
}
