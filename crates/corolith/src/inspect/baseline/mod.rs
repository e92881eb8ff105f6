//! `check --baseline`: what has become worse since a saved report.

mod calls;
mod frames;
mod pairing;
mod tolerance;

use std::collections::HashMap;
use std::path::PathBuf;

use anyhow::{Context, Result};
use corolith_report::Severity;

use self::tolerance::Tolerance;
use super::crossing::{BlindSpot, is_across_files};
use super::directory::Directory;
use super::survey::{CallSite, Finding, Frame, Survey};
use super::text::{counted, outcome};
use super::{gather, saved};
use crate::messages;

#[derive(clap::Args)]
#[group(id = "baseline-options")]
pub struct Options {
    /// Fail for each frame that is larger than in this saved report, and each call that has begun to
    /// allocate. May be repeated, for the reports of several files
    #[arg(long, value_name = "REPORT")]
    baseline: Vec<PathBuf>,
    /// With --baseline: how much each frame may grow, as in 16 or 5% [default: 0]
    #[arg(long, value_name = "BYTES|PERCENT%", requires = "baseline")]
    tolerance: Option<Tolerance>,
    /// With --baseline: how many calls may begin to allocate [default: 0]
    #[arg(long, value_name = "CALLS", requires = "baseline")]
    alloc_tolerance: Option<usize>,
    /// With --baseline: accept that a call which it does not have allocates
    #[arg(long, requires = "baseline")]
    allow_new_calls: bool,
}

pub struct Comparison<'a> {
    pub findings: Vec<Finding>,
    /// The places at which a call that was elided may now allocate unseen.
    pub blind_spots: Vec<&'a BlindSpot>,
    /// Whether there are coroutines, and the baseline has none of them.
    pub is_unrelated: bool,
    pub summary: String,
}

impl Options {
    /// `None` if no baseline was asked for.
    pub fn open(&self) -> Result<Option<Survey>> {
        let open =
            |path: &PathBuf| saved::open(path).with_context(|| format!("the baseline {}", path.display()));
        let reports = self.baseline.iter().map(open).collect::<Result<Vec<_>>>()?;
        let baseline = (!reports.is_empty()).then(|| gather::survey(&[], &[], reports));
        for failure in baseline.iter().flat_map(|baseline| &baseline.failures) {
            messages::warn(&format!("the baseline lacks {}, which had failed", failure.input));
        }
        Ok(baseline)
    }

    pub fn compare<'a>(&self, old: &'a Survey, new: &'a Survey) -> Comparison<'a> {
        let frames = frames::pair(old, new);
        let size = |frame: &Frame| frame.coroutine.size;
        let grown = Vec::from_iter(frames.pairs.iter().filter(|(old, new)| size(new) > size(old)));
        let tolerance = self.tolerance.unwrap_or(Tolerance::Bytes(0));
        let too_much = grown.iter().filter(|(old, new)| !tolerance.allows(size(old), size(new) - size(old)));
        let mut findings = Vec::from_iter(too_much.map(|(old, new)| {
            let message = frames::growth(&old.coroutine, &new.coroutine);
            Finding::error(format!("{message} [--baseline]"), &new.coroutine.location, &new.input)
        }));

        let renamed: HashMap<_, _> =
            frames.pairs.iter().map(|(old, new)| (&*old.coroutine.name, &*new.coroutine.name)).collect();
        let calls = calls::compare(old, new, &renamed);
        findings.extend(self.allocations(&calls, old, new));
        let summary = format!(
            "Since the baseline: {} larger, {} smaller, {} new and {} gone; {} begun to allocate, {} stopped and {} new \
             that allocate.",
            counted(grown.len(), "frame"),
            frames.pairs.iter().filter(|(old, new)| size(new) < size(old)).count(),
            frames.new.len(),
            frames.old.len(),
            counted(calls.begun.len(), "call"),
            calls.stopped,
            calls.added.len(),
        );
        Comparison {
            findings,
            blind_spots: calls.hidden,
            is_unrelated: frames.pairs.is_empty() && !new.frames.is_empty(),
            summary,
        }
    }

    fn allocations(&self, calls: &calls::Changes, old: &Survey, new: &Survey) -> Vec<Finding> {
        let (old_frames, new_frames) = (Directory::of(&old.frames), Directory::of(&new.frames));
        let finding = |site: &CallSite, verb: &str, before: &str| {
            let CallSite { call, input, .. } = site;
            let size = new_frames.callee(site).map(|callee| new.frames[callee].coroutine.size);
            let size = size.map(|size| format!(" of {size} bytes")).unwrap_or_default();
            let reason = call.explanation().map(|reason| format!(": {reason}")).unwrap_or_default();
            let (callee, caller) = (&call.callee, &call.caller);
            let message =
                format!("'{callee}' {verb} its frame{size} in '{caller}' ({before}){reason} [--baseline]");
            Finding::error(message, &call.location, input)
        };
        let begun = calls.begun.iter().map(|(old, new)| {
            finding(new, "has begun to allocate", &format!("it was {}", outcome(old.call.outcome)))
        });
        let may_be_left_out = |site: &CallSite| {
            let is_beyond =
                || is_across_files(site) || old_frames.find(&site.call.callee, None, "").is_none();
            old.failures.iter().any(|failure| failure.input == site.input)
                || !old.caveats.is_empty() && is_beyond()
        };
        let added =
            calls.added.iter().filter(|_| !self.allow_new_calls).map(|site| match may_be_left_out(site) {
                true => {
                    let mut doubtful = finding(site, "allocates", "the baseline may have left the call out");
                    doubtful.diagnostic.severity = Severity::Warning;
                    doubtful
                }
                false => finding(site, "allocates", "the call is new"),
            });
        let mut findings = Vec::from_iter(begun.chain(added));
        let is_error = |finding: &Finding| finding.diagnostic.is_error();
        if findings.iter().filter(|finding| is_error(finding)).count() <= self.alloc_tolerance.unwrap_or(0) {
            findings.retain(|finding| !is_error(finding));
        }
        findings
    }
}
