//! The reports of many files as one, in which each fact stands once.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::path::Path;

use corolith_report::{Call, Coroutine, Diagnostic, Location, Outcome, Report, Severity};
use serde::Serialize;

use super::names::Pattern;
use super::sources::shown_path;

#[derive(Default, Serialize)]
pub struct Survey {
    /// Whether stock clang's sizes were asked for.
    pub compared: bool,
    /// The files that were examined.
    pub inputs: Vec<String>,
    pub failures: Vec<Failure>,
    #[serde(rename = "coroutines")]
    pub frames: Vec<Frame>,
    pub calls: Vec<CallSite>,
    #[serde(rename = "diagnostics")]
    pub findings: Vec<Finding>,
}

/// A file that could not be examined.
#[derive(Serialize)]
pub struct Failure {
    pub input: String,
    pub message: String,
}

#[derive(Serialize)]
pub struct Frame {
    #[serde(flatten)]
    pub coroutine: Coroutine,
    pub input: String,
    pub stock_size: Option<u64>,
}

#[derive(Serialize)]
pub struct CallSite {
    #[serde(flatten)]
    pub call: Call,
    pub input: String,
    /// It tells apart the static coroutines of one name.
    pub callee_location: Option<Location>,
}

#[derive(Serialize)]
pub struct Finding {
    #[serde(flatten)]
    pub diagnostic: Diagnostic,
    pub input: String,
}

/// Where something is: at its location, or else somewhere in its input.
fn place<'a>(location: &'a Option<Location>, input: &'a str) -> (&'a str, u32, u32) {
    location.as_ref().map_or((input, 0, 0), |at| (&at.file, at.line, at.column))
}

impl Frame {
    fn identity(&self) -> impl Ord + '_ {
        (place(&self.coroutine.location, &self.input), &self.coroutine.symbol)
    }

    pub fn is_called_by(&self, site: &CallSite) -> bool {
        self.coroutine.name == site.call.callee
            && place(&self.coroutine.location, &self.input) == place(&site.callee_location, &site.input)
    }
}

impl CallSite {
    fn identity(&self) -> impl Ord + '_ {
        let Call { callee, caller, location, outcome, reason } = &self.call;
        (place(location, &self.input), callee, &self.callee_location, caller, outcome, reason)
    }

    pub fn allocates(&self) -> bool {
        self.call.outcome == Outcome::Allocated
    }
}

impl Finding {
    pub fn error(message: String, location: &Option<Location>, input: &str) -> Finding {
        Finding { diagnostic: Diagnostic::error(message, location.clone()), input: input.to_owned() }
    }

    fn identity(&self) -> impl Ord + '_ {
        (place(&self.diagnostic.location, &self.input), &self.diagnostic.message)
    }
}

impl Survey {
    /// Adds the report of `input`, which was compiled in `directory`.
    pub fn add(
        &mut self,
        input: String,
        directory: &Path,
        mut report: Report,
        stock_sizes: &HashMap<String, u64>,
    ) {
        // Files reach one header by different paths.
        let mut shown = HashMap::new();
        for Location { file, .. } in locations(&mut report) {
            *file = shown.entry(file.clone()).or_insert_with(|| shown_path(&directory.join(&*file))).clone();
        }
        let definitions: HashMap<_, _> =
            report.coroutines.iter().map(|one| (&one.name, &one.location)).collect();
        self.calls.extend(report.calls.into_iter().map(|call| CallSite {
            callee_location: definitions.get(&call.callee).and_then(|&location| location.clone()),
            input: input.clone(),
            call,
        }));
        self.frames.extend(report.coroutines.into_iter().map(|coroutine| Frame {
            stock_size: stock_sizes.get(&coroutine.symbol).copied(),
            input: input.clone(),
            coroutine,
        }));
        let findings =
            report.diagnostics.into_iter().map(|diagnostic| Finding { diagnostic, input: input.clone() });
        self.findings.extend(findings);
        self.inputs.push(input);
    }

    /// Puts the largest frames first and the rest in source order, and removes repeats. Of a coroutine
    /// that several files compile, the largest frame stays.
    pub fn rank(&mut self) {
        self.frames
            .sort_by(|a, b| a.identity().cmp(&b.identity()).then(b.coroutine.size.cmp(&a.coroutine.size)));
        self.frames.dedup_by(|a, b| a.identity() == b.identity());
        self.frames.sort_by_key(|frame| Reverse(frame.coroutine.size));
        self.calls.sort_by(|a, b| a.identity().cmp(&b.identity()));
        self.calls.dedup_by(|a, b| a.identity() == b.identity());
        self.findings.sort_by(|a, b| a.identity().cmp(&b.identity()));
        self.findings.dedup_by(|a, b| a.identity() == b.identity());
    }

    /// Keeps only the coroutines that match, and the calls of them.
    pub fn choose(&mut self, pattern: &Pattern) {
        self.frames
            .retain(|frame| pattern.matches(&frame.coroutine.name) || pattern.is(&frame.coroutine.symbol));
        self.calls.retain(|site| self.frames.iter().any(|frame| frame.is_called_by(site)));
    }

    pub fn calls_of(&self, frame: &Frame) -> impl Iterator<Item = &CallSite> {
        self.calls.iter().filter(|site| frame.is_called_by(site))
    }

    pub fn count(&self, severity: Severity) -> usize {
        self.findings.iter().filter(|finding| finding.diagnostic.severity == severity).count()
    }
}

fn locations(report: &mut Report) -> impl Iterator<Item = &mut Location> {
    let of_coroutines = report.coroutines.iter_mut().flat_map(|coroutine| {
        let suspends = coroutine.suspends.iter_mut().map(|suspend| &mut suspend.location);
        let slots = coroutine.slots.iter_mut().map(|slot| &mut slot.location);
        suspends.chain(slots).chain([&mut coroutine.location])
    });
    let of_calls = report.calls.iter_mut().map(|call| &mut call.location);
    let of_diagnostics = report.diagnostics.iter_mut().map(|diagnostic| &mut diagnostic.location);
    of_coroutines.chain(of_calls).chain(of_diagnostics).flatten()
}
