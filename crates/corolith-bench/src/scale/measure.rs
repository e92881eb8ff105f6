//! Compiles one generated program in each way, and checks that Corolith's results run.

use std::fs;
use std::num::NonZeroU32;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use super::shape::Shape;
use crate::build::CLANG;
use crate::process;

const OPT: &str = "opt-22";
const NO_PASSES: [&str; 2] = ["-Xclang", "-disable-llvm-passes"];

#[derive(Clone, Copy)]
pub struct Cost {
    pub seconds: f64,
    pub mebibytes: f64,
}

#[derive(Clone, Copy)]
pub struct Comparison {
    pub stock: Option<Cost>,
    pub corolith: Cost,
}

pub struct Row {
    pub shape: Shape,
    pub size: u64,
    /// From source to object.
    pub compile: Comparison,
    /// From the front end's bitcode to optimised bitcode.
    pub pipeline: Comparison,
    /// Corolith's pass, less the cost of starting `opt` and reading the bitcode.
    pub pass: Cost,
}

pub struct Compiler {
    pub level: String,
    pub debug: bool,
    pub with_stock: bool,
    pub runs: NonZeroU32,
    pub plugin: PathBuf,
    pub corolith: PathBuf,
    pub output: PathBuf,
}

impl Compiler {
    pub fn measure(&self, shape: Shape, size: u64) -> Result<Row> {
        let source = self.output.join(format!("{shape}-{size}.cpp"));
        fs::write(&source, shape.source(size))
            .with_context(|| format!("cannot write {}", source.display()))?;
        let bitcode = source.with_extension("bc");
        process::run_without_limit(self.clang(&source, &bitcode).arg("-emit-llvm").args(NO_PASSES))?;
        Ok(Row {
            shape,
            size,
            compile: self.compile(&source)?,
            pipeline: self.pipeline(&bitcode)?,
            pass: self.pass(&bitcode)?,
        })
    }

    fn compile(&self, source: &Path) -> Result<Comparison> {
        let object = source.with_extension("plugin.o");
        let plugin = format!("-fpass-plugin={}", self.plugin.display());
        let corolith = self.cost(self.clang(source, &object).arg(plugin))?;
        link_and_run(&object)?;
        let stock = self.stock_cost(&mut self.clang(source, &source.with_extension("stock.o")))?;
        Ok(Comparison { stock, corolith })
    }

    fn pipeline(&self, bitcode: &Path) -> Result<Comparison> {
        let lowered = bitcode.with_extension("lowered.bc");
        let mut lower = Command::new(&self.corolith);
        lower.args(["lower", "-O", &self.level]).arg(bitcode).arg("-o").arg(&lowered);
        let corolith = self.cost(&mut lower)?;
        link_and_run(&lowered)?;

        let mut opt = Command::new(OPT);
        opt.arg(format!("-passes=default<O{}>", self.level));
        opt.arg(bitcode).arg("-o").arg(bitcode.with_extension("stock.bc"));
        Ok(Comparison { stock: self.stock_cost(&mut opt)?, corolith })
    }

    fn pass(&self, bitcode: &Path) -> Result<Cost> {
        let mut opt = Command::new(OPT);
        opt.arg(format!("-load-pass-plugin={}", self.plugin.display()));
        opt.args(["-disable-verify", "-disable-output"]).arg(bitcode);
        let without = self.cost(&mut opt)?;
        let with = self.cost(opt.arg("-passes=corolith"))?;
        // At small sizes, noise can outweigh the pass.
        Ok(with.combine(without, |with, without| (with - without).max(0.0)))
    }

    fn clang(&self, source: &Path, output: &Path) -> Command {
        let mut command = Command::new(CLANG);
        command.args(["-std=c++20", "-c"]).arg(format!("-O{}", self.level)).args(self.debug.then_some("-g"));
        command.arg(source).arg("-o").arg(output);
        command
    }

    fn stock_cost(&self, command: &mut Command) -> Result<Option<Cost>> {
        self.with_stock.then(|| self.cost(command)).transpose()
    }

    /// The least of all runs. A slow compile is a result here, so there is no time limit.
    fn cost(&self, command: &mut Command) -> Result<Cost> {
        let mut best = Cost { seconds: f64::INFINITY, mebibytes: f64::INFINITY };
        for _ in 0..self.runs.get() {
            let finished = process::run_without_limit(command)?;
            let mebibytes = finished.peak_resident_bytes as f64 / f64::from(1 << 20);
            best = best.combine(Cost { seconds: finished.cpu_time.as_secs_f64(), mebibytes }, f64::min);
        }
        Ok(best)
    }
}

impl Cost {
    fn combine(self, other: Self, operation: fn(f64, f64) -> f64) -> Self {
        Self {
            seconds: operation(self.seconds, other.seconds),
            mebibytes: operation(self.mebibytes, other.mebibytes),
        }
    }
}

fn link_and_run(input: &Path) -> Result<()> {
    let executable = input.with_extension("out");
    // With its passes on, clang would quietly lower whatever Corolith had left in a module.
    process::run_without_limit(Command::new(CLANG).args(NO_PASSES).arg(input).arg("-o").arg(&executable))?;
    process::run(&mut Command::new(&executable)).context("the program failed its own check")?;
    Ok(())
}
