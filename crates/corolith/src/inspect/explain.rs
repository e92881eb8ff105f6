//! `corolith explain`.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use corolith_report::Severity;

use super::inputs::Inputs;
use super::names::Pattern;
use super::{Status, diagnostics, examine, html, json, text};
use crate::{messages, output};

#[derive(clap::Args)]
pub struct Options {
    /// Show the frames of the coroutines whose names match this regular expression, byte by byte
    #[arg(short, long, value_name = "PATTERN")]
    coroutine: Option<Pattern>,
    /// Put stock clang's frame sizes alongside; it compiles each file once more
    #[arg(long)]
    compare: bool,
    /// The form of the result
    #[arg(long, default_value = "text")]
    format: Format,
    /// Where to write the result; `-` is standard output
    #[arg(short, long, value_name = "FILE", default_value = "-")]
    output: PathBuf,
    #[command(flatten)]
    inputs: Inputs,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    Json,
    Html,
}

pub(super) fn run(options: &Options) -> Result<Status> {
    let mut survey = examine::survey(&options.inputs, options.compare)?;
    diagnostics::print(&survey.findings);
    survey.skipped.iter().for_each(|skipped| messages::warn(&skipped.message()));
    let is_whole = survey.failures.is_empty() && survey.count(Severity::Error) == 0;
    // An empty result must not replace an earlier one, or read as a program without coroutines.
    if !is_whole && survey.frames.is_empty() {
        return Ok(Status::CouldNotRun);
    }
    if let Some(pattern) = &options.coroutine {
        survey.choose(pattern);
        ensure!(
            !survey.frames.is_empty(),
            "no coroutine matches '{pattern}'; without --coroutine, all are listed"
        );
    }
    let result = match options.format {
        Format::Text if options.coroutine.is_some() => text::layouts(&survey),
        Format::Text => text::overview(&survey),
        Format::Json => json::render(&survey)?,
        Format::Html => html::render(&survey)?,
    };
    output::write(output::file_unless_dash(&options.output), result.as_bytes())?;
    Ok(if is_whole { Status::Clean } else { Status::CouldNotRun })
}
