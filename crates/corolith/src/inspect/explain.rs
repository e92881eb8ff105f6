//! `corolith explain`.

use std::fs;
use std::path::PathBuf;

use anyhow::{Result, ensure};

use super::inputs::Inputs;
use super::names::Pattern;
use super::{Status, diagnostics, examine, html, json, text};
use crate::{messages, output};

#[derive(clap::Args)]
pub struct Options {
    /// Show the frames of the coroutines whose names match this regular expression, byte by byte
    #[arg(short, long, value_name = "PATTERN")]
    coroutine: Option<Pattern>,
    /// Compare the bytes and allocations along each chain of awaits with stock clang's; it compiles each
    /// file once more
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
    let output = output::file_unless_dash(&options.output);
    if let Some(file) = output.and_then(|file| fs::canonicalize(file).ok()) {
        let is_output = |report: &PathBuf| fs::canonicalize(report).is_ok_and(|report| report == file);
        ensure!(
            !options.inputs.saved_reports().any(is_output),
            "{} is an input, and the result would replace it; give -o another name",
            options.output.display()
        );
    }
    let mut survey = examine::survey(&options.inputs, options.compare)?;
    diagnostics::print(&survey);
    diagnostics::print_unchecked(&survey);
    survey.skipped.iter().for_each(|skipped| messages::warn(&survey.labels.shorten(&skipped.message())));
    let is_malformed =
        survey.findings.iter().any(|finding| finding.diagnostic.is_error() && !finding.is_verdict());
    let is_whole = survey.failures.is_empty() && !is_malformed;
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
    output::write(output, result.as_bytes())?;
    Ok(if is_whole { Status::Clean } else { Status::CouldNotRun })
}
