//! `corolith check`.

use anyhow::Result;
use corolith_report::{Call, Coroutine, Severity};

use super::inputs::Inputs;
use super::names::Pattern;
use super::survey::{CallSite, Finding, Survey};
use super::text::counted;
use super::{Status, diagnostics, examine, json};
use crate::{messages, output};

#[derive(clap::Args)]
#[command(after_help = "Exit status: 0 when clean, 1 for findings, 2 when a file could not be checked.")]
pub struct Options {
    /// Fail for each frame that is larger than this
    #[arg(long, value_name = "BYTES")]
    max_frame: Option<u64>,
    /// Fail for each call that allocates, if its coroutine or its caller matches this regular
    /// expression. May be repeated
    #[arg(long, value_name = "PATTERN")]
    deny_alloc: Vec<Pattern>,
    /// Fail for warnings too
    #[arg(long)]
    deny_warnings: bool,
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
    let mut survey = examine::survey(&options.inputs, false)?;
    warn_of_idle_patterns(&survey, &options.deny_alloc);
    if let Some(limit) = options.max_frame {
        survey.findings.extend(large_frames(&survey, limit));
    }
    survey.findings.extend(denied_allocations(&survey, &options.deny_alloc));
    survey.rank();
    match options.format {
        Format::Text => {
            diagnostics::print(&survey.findings);
            messages::print(&summary(&survey));
        }
        Format::Json => output::write(None, json::render(&survey)?.as_bytes())?,
    }
    let failing = if options.deny_warnings { survey.findings.len() } else { survey.count(Severity::Error) };
    Ok(match (survey.failures.len(), failing) {
        (0, 0) => Status::Clean,
        (0, _) => Status::Findings,
        _ => Status::CouldNotRun,
    })
}

fn large_frames(survey: &Survey, limit: u64) -> Vec<Finding> {
    let large = survey.frames.iter().filter(|frame| frame.coroutine.size > limit);
    let findings = large.map(|frame| {
        let Coroutine { name, size, location, .. } = &frame.coroutine;
        let message =
            format!("the frame of '{name}' takes {size} bytes, over the limit of {limit} [--max-frame]");
        Finding::error(message, location, &frame.input)
    });
    findings.collect()
}

fn denied_allocations(survey: &Survey, patterns: &[Pattern]) -> Vec<Finding> {
    let is_denied =
        |site: &&CallSite| site.allocates() && patterns.iter().any(|pattern| concerns(pattern, site));
    let findings = survey.calls.iter().filter(is_denied).map(|site| {
        let Call { callee, caller, location, reason, .. } = &site.call;
        let reason = reason.as_ref().map(|reason| format!(": {reason}")).unwrap_or_default();
        Finding::error(
            format!("'{callee}' allocates its frame in '{caller}'{reason} [--deny-alloc]"),
            location,
            &site.input,
        )
    });
    findings.collect()
}

fn concerns(pattern: &Pattern, site: &CallSite) -> bool {
    pattern.matches(&site.call.callee) || pattern.matches(&site.call.caller)
}

/// After a typing error or a renaming, a pattern would pass for ever.
fn warn_of_idle_patterns(survey: &Survey, patterns: &[Pattern]) {
    for pattern in patterns.iter().filter(|pattern| !survey.calls.iter().any(|site| concerns(pattern, site)))
    {
        messages::warn(&format!("--deny-alloc '{pattern}' matches no call of a coroutine"));
    }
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
    summary
}
