//! Compiles one generated program in each way, and checks that Corolith's results run.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;

use super::shape::Shape;
use crate::compiler::{Compiler, Cost, NO_PASSES, link_and_run};
use crate::process;

const OPT: &str = "opt-22";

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

pub struct Measurer {
    pub compiler: Compiler,
    pub with_stock: bool,
    pub plugin: PathBuf,
    pub corolith: PathBuf,
}

impl Measurer {
    pub fn measure(&self, shape: Shape, size: u64) -> Result<Row> {
        let source = self.compiler.write_source(&format!("{shape}-{size}"), &shape.source(size))?;
        let bitcode = source.with_extension("bc");
        process::run_without_limit(
            self.compiler.clang(&source, &bitcode, None).arg("-emit-llvm").args(NO_PASSES),
        )?;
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
        let corolith = self.cost(&mut self.compiler.clang(source, &object, Some(&self.plugin)))?;
        link_and_run(&object)?;
        let stock =
            self.stock_cost(&mut self.compiler.clang(source, &source.with_extension("stock.o"), None))?;
        Ok(Comparison { stock, corolith })
    }

    fn pipeline(&self, bitcode: &Path) -> Result<Comparison> {
        let lowered = bitcode.with_extension("lowered.bc");
        let mut lower = Command::new(&self.corolith);
        lower.args(["lower", "-O", &self.compiler.level]).arg(bitcode).arg("-o").arg(&lowered);
        let corolith = self.cost(&mut lower)?;
        link_and_run(&lowered)?;

        let mut opt = Command::new(OPT);
        opt.arg(format!("-passes=default<O{}>", self.compiler.level));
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

    fn stock_cost(&self, command: &mut Command) -> Result<Option<Cost>> {
        self.with_stock.then(|| self.cost(command)).transpose()
    }

    /// A slow compile is a result here, so there is no time limit.
    fn cost(&self, command: &mut Command) -> Result<Cost> {
        self.compiler.cost(|| process::run_without_limit(command))
    }
}
