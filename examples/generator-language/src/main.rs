//! A tiny language of generators. It builds IR with inkwell, lowers it with Corolith, and runs it in a JIT.
//!
//!     cargo run -p generator-language -- examples/generator-language/fibonacci.gen [LEVEL]
//!
//! It prints what `main` yields, and each frame's size on standard error.

mod compile;
mod coroutine;
mod parse;
mod syntax;

use anyhow::{Context as _, Result, anyhow};
use corolith_link as _;
use corolith_lower::Options;
use inkwell::OptimizationLevel;
use inkwell::context::Context;
use std::process::ExitCode;

type Entry = unsafe extern "C" fn(receive: extern "C" fn(i64));

extern "C" fn print(value: i64) {
    println!("{value}");
}

fn run() -> Result<()> {
    let mut arguments = std::env::args().skip(1);
    let path = arguments.next().context("usage: generator-language FILE [LEVEL]")?;
    let mut options = Options::default();
    options.set("level", arguments.next().as_deref().unwrap_or("2"))?;
    let source = std::fs::read_to_string(&path).with_context(|| format!("cannot read {path}"))?;

    let context = Context::create();
    let module =
        parse::program(&source).and_then(|program| compile::program(&context, &program)).context(path)?;
    // SAFETY: the module is live, and its context is this thread's alone.
    let report = unsafe { corolith_lower::lower_module(module.as_mut_ptr(), None, &options) }?;
    for coroutine in &report.coroutines {
        eprintln!("{}: {} bytes", coroutine.name, coroutine.size);
    }

    let engine =
        module.create_jit_execution_engine(OptimizationLevel::Default).map_err(|error| anyhow!("{error}"))?;
    // SAFETY: `compile` gives the entry this signature, and the language has no way to misuse memory.
    unsafe { engine.get_function::<Entry>(compile::ENTRY)?.call(print) };
    Ok(())
}

fn main() -> ExitCode {
    run().map_or_else(
        |error| {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}
