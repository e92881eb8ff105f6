//! The suite `scale`: what compiling costs as generated coroutines grow.

mod measure;
mod report;
mod shape;

use std::path::Path;

use anyhow::{Context, Result};

use self::measure::Compiler;
use self::shape::Shape;
use crate::options::Options;

pub const SUITE: &str = "scale";

pub fn run(options: &Options, output: &Path) -> Result<()> {
    let shapes = Shape::select(&options.filters)?;
    let compiler = Compiler {
        level: options.level.clone(),
        debug: options.scale.debug,
        with_stock: !options.scale.no_stock,
        runs: options.runs(),
        plugin: options.plugin()?,
        corolith: options.corolith()?,
        output: output.to_owned(),
    };

    let mut rows = Vec::new();
    for size in options.scale.sizes() {
        for &shape in &shapes {
            eprintln!("Compiling {shape} at size {size}");
            rows.push(compiler.measure(shape, size).with_context(|| format!("{shape} at size {size}"))?);
        }
    }

    let debug = if compiler.debug { " -g" } else { "" };
    println!("## Suite `{SUITE}` at -O{}{debug}, best of {}", compiler.level, compiler.runs);
    print!("{}", report::render(&rows));
    Ok(())
}
