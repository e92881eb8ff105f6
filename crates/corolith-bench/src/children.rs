//! The suite `children`: what elision and fusion cost as generated programs get more child coroutines.

mod measure;
mod report;
mod shape;

use std::path::Path;
use std::process::ExitCode;

use anyhow::Result;

use self::measure::{Measurer, Row};
use crate::compiler::Compiler;
use crate::options::Options;
use crate::{filter, results};

pub const SUITE: &str = "children";

pub fn run(options: &Options, output: &Path) -> Result<ExitCode> {
    let shapes = filter::shapes(&shape::SHAPES, &options.filters)?;
    let measurer = Measurer {
        compiler: Compiler::new(options, output),
        timeout: options.children.timeout(),
        with_stock: !options.scale.no_stock,
        plugin: (!options.children.only_stock).then(|| options.plugin()).transpose()?,
    };

    let mut rows: Vec<Row> = Vec::new();
    for shape in shapes {
        for size in options.scale.sizes(&[20, 200, 2000]) {
            eprintln!("Compiling {shape} at size {size}");
            let smaller = rows.last().filter(|row| row.shape == shape.name);
            rows.push(measurer.measure(shape, size, smaller)?);
        }
    }

    println!("{}", measurer.compiler.heading(SUITE));
    print!("{}", report::render(&rows));
    Ok(results::report_problems(rows.iter().flat_map(Row::problems)))
}
