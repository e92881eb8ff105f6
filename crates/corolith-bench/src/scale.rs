//! The suite `scale`: what compiling costs as generated coroutines grow.

mod measure;
mod report;
mod shape;

use std::path::Path;

use anyhow::{Context, Result};

use self::measure::Measurer;
use self::shape::Shape;
use crate::compiler::Compiler;
use crate::options::Options;

pub const SUITE: &str = "scale";

pub fn run(options: &Options, output: &Path) -> Result<()> {
    let shapes = Shape::select(&options.filters)?;
    let measurer = Measurer {
        compiler: Compiler::new(options, output),
        with_stock: !options.scale.no_stock,
        plugin: options.plugin()?,
        corolith: options.corolith()?,
    };

    let mut rows = Vec::new();
    for size in options.scale.sizes(&[1000, 3000]) {
        for &shape in &shapes {
            eprintln!("Compiling {shape} at size {size}");
            rows.push(measurer.measure(shape, size).with_context(|| format!("{shape} at size {size}"))?);
        }
    }

    println!("{}", measurer.compiler.heading(SUITE));
    print!("{}", report::render(&rows));
    Ok(())
}
