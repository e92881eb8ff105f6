//! `corolith check`.

use anyhow::Result;
use corolith_report::Severity;

use super::inputs::Inputs;
use super::rules::Rules;
use super::survey::Survey;
use super::text::counted;
use super::{Status, baseline, diagnostics, examine, json};
use crate::{messages, output};

#[derive(clap::Args)]
#[command(after_help = "Exit status: 0 when clean, 1 for findings, 2 when something could not be checked.")]
pub struct Options {
    #[command(flatten)]
    rules: Rules,
    #[command(flatten)]
    baseline: baseline::Options,
    /// The form of the result: text on standard error, or JSON on standard output
    #[arg(long, default_value = "text")]
    format: Format,
    #[command(flatten)]
    inputs: Inputs,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    Json,
}

pub(super) fn run(options: &Options) -> Result<Status> {
    // A baseline that cannot be read should not wait for the compiler.
    let baseline = options.baseline.open()?;
    let mut survey = examine::survey(&options.inputs, false)?;
    // A saved report may have the verdicts of other rules.
    survey.findings.retain(|finding| !finding.is_verdict());
    let comparison = baseline.as_ref().map(|baseline| options.baseline.compare(baseline, &survey));
    let gaps = options.rules.gaps(&survey, comparison.as_ref());
    let (regressions, changes) =
        comparison.map(|comparison| (comparison.findings, comparison.summary)).unzip();
    survey.unchecked = gaps;
    survey.findings.extend(options.rules.violations(&survey));
    survey.findings.extend(regressions.into_iter().flatten());
    survey.rank();
    match options.format {
        Format::Text => {
            diagnostics::print(&survey);
            diagnostics::print_unchecked(&survey);
            changes.iter().for_each(|changes| messages::print(changes));
            messages::print(&summary(&survey));
        }
        Format::Json => {
            output::write(None, json::render(&survey)?.as_bytes())?;
            diagnostics::print_unchecked(&survey);
        }
    }
    let failing =
        if options.rules.deny_warnings { survey.findings.len() } else { survey.count(Severity::Error) };
    Ok(match () {
        _ if !survey.failures.is_empty() => Status::CouldNotRun,
        _ if failing > 0 => Status::Findings,
        _ if !survey.unchecked.is_empty() => Status::CouldNotRun,
        _ => Status::Clean,
    })
}

fn summary(survey: &Survey) -> String {
    let mut summary = format!(
        "Checked {} in {}: {}, {}.",
        counted(survey.frames.len(), "coroutine"),
        counted(survey.inputs.len(), "file"),
        counted(survey.count(Severity::Error), "error"),
        counted(survey.count(Severity::Warning), "warning")
    );
    if !survey.failures.is_empty() {
        summary += &format!(" {} could not be checked.", counted(survey.failures.len(), "file"));
    }
    if !survey.unchecked.is_empty() {
        summary += &format!(" The check is incomplete, with {}.", counted(survey.unchecked.len(), "gap"));
    }
    summary
}
