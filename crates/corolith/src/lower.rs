//! `corolith lower`.

use std::fs;
use std::io::{self, Read};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result};

use crate::plugin::{LEVELS, Plugin};
use crate::{messages, output};

#[derive(clap::Args)]
pub struct Options {
    /// The module, as text or bitcode; `-` is standard input
    #[arg(default_value = "-")]
    input: PathBuf,
    /// Where to write the result: bitcode if it ends in .bc, else text; `-` is standard output
    #[arg(short, long, default_value = "-")]
    output: PathBuf,
    /// The optimisation level
    #[arg(short = 'O', default_value = "0", value_parser = LEVELS)]
    level: String,
    /// Set an option of the lowering; a switch needs no value. May be repeated
    #[arg(long = "option", value_name = "NAME=VALUE")]
    settings: Vec<String>,
    /// Print the options that --option takes, and exit
    #[arg(long)]
    list_options: bool,
}

pub fn run(options: &Options) -> Result<ExitCode> {
    let plugin = Plugin::load()?;
    if options.list_options {
        let describe = |[name, default, help]: [String; 3]| format!("{name}={default}\n    {help}\n");
        output::write(None, plugin.known_options().map(describe).collect::<String>().as_bytes())?;
        return Ok(ExitCode::SUCCESS);
    }
    let chosen = plugin.options(&options.level, &options.settings)?;
    let source = output::file_unless_dash(&options.input);
    let name = source.unwrap_or(Path::new("<stdin>"));
    let input = read(source).with_context(|| format!("cannot read {}", name.display()))?;
    let name = name.to_string_lossy();
    let bitcode = options.output.as_os_str().as_bytes().ends_with(b".bc");

    let lowered = plugin.lower(&input, &name, bitcode, &chosen)?;
    for diagnostic in &lowered.report.diagnostics {
        messages::print(&messages::headline(diagnostic, &name));
    }
    let Some(module) = lowered.module else {
        return Ok(ExitCode::FAILURE);
    };
    output::write(output::file_unless_dash(&options.output), &module)?;
    Ok(ExitCode::SUCCESS)
}

fn read(file: Option<&Path>) -> io::Result<Vec<u8>> {
    if let Some(file) = file {
        return fs::read(file);
    }
    let mut input = Vec::new();
    io::stdin().read_to_end(&mut input)?;
    Ok(input)
}
