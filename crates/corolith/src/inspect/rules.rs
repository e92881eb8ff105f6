//! What `corolith check` is asked to hold: what breaks a rule, and what a rule asks about that was not seen.

use corolith_report::{Allocates, Call, Coroutine, Location, Skipped};

use super::baseline::Comparison;
use super::names::Pattern;
use super::survey::{CallSite, Caveat, Finding, Gap, Survey};
use super::text::counted;
use crate::messages;

#[derive(clap::Args)]
pub struct Rules {
    /// Fail for each frame that is larger than this
    #[arg(long, value_name = "BYTES")]
    max_frame: Option<u64>,
    /// Fail for each call that allocates, if its coroutine or its caller matches this regular
    /// expression. May be repeated
    #[arg(long, value_name = "PATTERN")]
    deny_alloc: Vec<Pattern>,
    /// Fail for warnings too
    #[arg(long)]
    pub deny_warnings: bool,
    /// Accept that a coroutine or a call could not be seen, if it or its caller matches this regular
    /// expression. May be repeated
    #[arg(long, value_name = "PATTERN")]
    allow_unseen: Vec<Pattern>,
    /// Accept that the files have no coroutine, or that a --deny-alloc finds nothing to check
    #[arg(long)]
    allow_empty: bool,
}

impl Rules {
    pub fn violations(&self, survey: &Survey) -> Vec<Finding> {
        self.large_frames(survey).chain(self.denied_allocations(survey)).collect()
    }

    /// The reasons why a result without violations would not show that the rules hold.
    pub fn gaps(&self, survey: &Survey, baseline: Option<&Comparison>) -> Vec<Gap> {
        let skipped = self.skipped_coroutines(survey, baseline.is_some());
        let mut gaps =
            Vec::from_iter(skipped.chain(self.unseen_calls(survey)).chain(self.partial_reports(survey)));
        let hiding = baseline.iter().flat_map(|baseline| &baseline.blind_spots);
        let hiding = hiding.filter(|spot| !any_matches(&self.allow_unseen, &spot.functions));
        gaps.extend(hiding.map(|spot| unseen(&spot.message, &spot.location, &spot.input)));
        // After a failure, the missing file is the likely cause of anything else that is missing.
        if !survey.failures.is_empty() {
            return gaps;
        }
        let unrelated = baseline.filter(|baseline| baseline.is_unrelated);
        let unrelated = unrelated.map(|_| "the baseline has none of these coroutines".to_owned());
        for message in self.empty_questions(survey).into_iter().chain(unrelated) {
            if self.allow_empty {
                messages::warn(&message);
            } else {
                gaps.push(Gap {
                    location: None,
                    message: format!("{message} [--allow-empty accepts this]"),
                    input: None,
                });
            }
        }
        gaps
    }

    fn large_frames(&self, survey: &Survey) -> impl Iterator<Item = Finding> {
        survey.frames.iter().filter_map(|frame| {
            let Coroutine { name, size, location, .. } = &frame.coroutine;
            let limit = self.max_frame.filter(|limit| size > limit)?;
            let message =
                format!("the frame of '{name}' takes {size} bytes, over the limit of {limit} [--max-frame]");
            Some(Finding::error(message, location, &frame.input))
        })
    }

    fn denied_allocations(&self, survey: &Survey) -> impl Iterator<Item = Finding> {
        survey.calls.iter().filter(|site| site.allocates()).filter_map(|site| {
            let Call { callee, caller, location, inlined_from, .. } = &site.call;
            let is_denied = |name: &&String| any_matches(&self.deny_alloc, [*name]);
            let place = if any_matches(&self.deny_alloc, [callee, caller]) {
                format!("'{caller}'")
            } else if let Some(inlined) = inlined_from.iter().find(is_denied) {
                format!("'{inlined}', inlined into '{caller}'")
            } else {
                format!(
                    "'{caller}', on behalf of '{}'",
                    survey.receivers(caller).into_iter().find(is_denied)?
                )
            };
            let reason = site.call.explanation().map(|reason| format!(": {reason}")).unwrap_or_default();
            let message = format!("'{callee}' allocates its frame in {place}{reason} [--deny-alloc]");
            Some(Finding::error(message, location, &site.input))
        })
    }

    fn skipped_coroutines(&self, survey: &Survey, has_baseline: bool) -> impl Iterator<Item = Gap> {
        let asks_about_all =
            has_baseline || self.max_frame.is_some() || self.deny_warnings || self.deny_alloc.is_empty();
        survey.skipped.iter().filter_map(move |skipped| {
            let Skipped { name, location, .. } = &skipped.coroutine;
            let matters = (asks_about_all || any_matches(&self.deny_alloc, [name]))
                && !any_matches(&self.allow_unseen, [name]);
            matters.then(|| unseen(&skipped.message(), location, &skipped.input))
        })
    }

    fn unseen_calls(&self, survey: &Survey) -> impl Iterator<Item = Gap> {
        survey.blind_spots.iter().filter_map(|spot| {
            let receivers = spot.caller.iter().flat_map(|caller| survey.receivers(caller));
            let matters = any_matches(&self.deny_alloc, spot.functions.iter().chain(receivers))
                && !any_matches(&self.allow_unseen, &spot.functions);
            matters.then(|| unseen(&spot.message, &spot.location, &spot.input))
        })
    }

    fn partial_reports(&self, survey: &Survey) -> impl Iterator<Item = Gap> {
        survey.caveats.iter().filter_map(|Caveat { report, message }| {
            let matters = !self.deny_alloc.is_empty() && !any_matches(&self.allow_unseen, [report]);
            matters.then(|| unseen(&format!("the report {message}"), &None, report))
        })
    }

    fn empty_questions(&self, survey: &Survey) -> Vec<String> {
        let saw_any = !(survey.frames.is_empty() && survey.skipped.is_empty() && survey.calls.is_empty());
        // A malformed coroutine has no frame, and shows only as an error.
        let none = (!saw_any && survey.findings.is_empty())
            .then(|| format!("no coroutine was found in {}", counted(survey.inputs.len(), "file")));
        none.into_iter()
            .chain(self.deny_alloc.iter().filter_map(|pattern| idleness(pattern, survey)))
            .collect()
    }
}

/// Why `pattern` has nothing to check. After a typing error or a renaming, it would pass for ever.
fn idleness(pattern: &Pattern, survey: &Survey) -> Option<String> {
    let of_calls = survey.calls.iter().flat_map(CallSite::functions);
    let of_spots = survey.blind_spots.iter().flat_map(|spot| &spot.functions);
    if of_calls.chain(of_spots).any(|name| pattern.matches(name)) {
        return None;
    }
    let idle = format!("--deny-alloc '{pattern}' matches no call of a coroutine");
    let coroutines = survey.frames.iter().map(|frame| &frame.coroutine);
    match coroutines
        .filter(|one| pattern.matches(&one.name))
        .max_by_key(|one| one.allocates != Allocates::Never)
    {
        Some(Coroutine { allocates: Allocates::Never, .. }) => None,
        Some(Coroutine { name, .. }) => Some(format!("{idle}; add the files that call '{name}'")),
        // A function that is seen to call no coroutine keeps the rule.
        None if survey.functions.iter().any(|name| pattern.matches(name)) => None,
        None => Some(format!("{idle}, and no function that is left after inlining")),
    }
}

fn any_matches<'a>(patterns: &[Pattern], names: impl IntoIterator<Item = &'a String>) -> bool {
    names.into_iter().any(|name| patterns.iter().any(|pattern| pattern.matches(name)))
}

fn unseen(message: &str, location: &Option<Location>, input: &str) -> Gap {
    let message = format!("{message} [--allow-unseen PATTERN accepts this]");
    Gap { location: location.clone(), message, input: Some(input.to_owned()) }
}
