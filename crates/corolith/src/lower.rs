//! `corolith lower`.

use std::ffi::CString;
use std::fs;
use std::io::{self, Read};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::builder::{PossibleValuesParser, TypedValueParser};

use crate::plugin::Plugin;
use crate::{output, report};

#[derive(clap::Args)]
pub struct Options {
    /// The module, as text or bitcode; `-` is standard input
    #[arg(default_value = "-")]
    input: PathBuf,
    /// Where to write the result: bitcode if it ends in .bc, else text; `-` is standard output
    #[arg(short, long, default_value = "-")]
    output: PathBuf,
    /// The optimisation level
    #[arg(short = 'O', default_value = "0", value_parser = level_parser())]
    level: u8,
}

fn level_parser() -> impl TypedValueParser<Value = u8> {
    PossibleValuesParser::new(["0", "1", "2", "3", "s", "z"]).map(|level| level.as_bytes()[0])
}

pub fn run(options: &Options) -> Result<ExitCode> {
    let plugin = Plugin::load()?;
    let source = file_unless_dash(&options.input);
    let name = source.unwrap_or(Path::new("<stdin>"));
    let input = read(source).with_context(|| format!("cannot read {}", name.display()))?;
    let name = CString::new(name.as_os_str().as_bytes())?;
    let bitcode = options.output.as_os_str().as_bytes().ends_with(b".bc");

    let lowered = plugin.lower(&input, &name, options.level, bitcode);
    for diagnostic in &lowered.diagnostics {
        report(diagnostic);
    }
    let Some(module) = lowered.module else {
        return Ok(ExitCode::FAILURE);
    };
    output::write(file_unless_dash(&options.output), &module)?;
    Ok(ExitCode::SUCCESS)
}

fn file_unless_dash(path: &Path) -> Option<&Path> {
    (path.as_os_str() != "-").then_some(path)
}

fn read(file: Option<&Path>) -> io::Result<Vec<u8>> {
    if let Some(file) = file {
        return fs::read(file);
    }
    let mut input = Vec::new();
    io::stdin().read_to_end(&mut input)?;
    Ok(input)
}
