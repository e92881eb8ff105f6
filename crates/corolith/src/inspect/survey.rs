//! The reports of many files as one, in which each fact stands once.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap};

use corolith_report::{
    Call, Coroutine, Diagnostic, Linkage, Location, OpaqueCall, Outcome, Report, Severity, Skipped,
};
use serde::Serialize;

use super::crossing::{BlindSpot, Definitions};
use super::inputs::Unit;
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
    pub skipped: Vec<SkippedCoroutine>,
    /// What `check` was asked about and could not see.
    pub unchecked: Vec<Gap>,
    #[serde(skip)]
    pub blind_spots: Vec<BlindSpot>,
    /// The names of the functions whose bodies were seen.
    #[serde(skip)]
    pub functions: BTreeSet<String>,
    /// The callers of each ordinary function that may return a coroutine, by name.
    #[serde(skip)]
    pub factory_callers: HashMap<String, BTreeSet<String>>,
}

/// The report of one file, with its paths as they are shown.
pub struct FileReport {
    pub input: String,
    pub report: Report,
}

impl FileReport {
    pub fn new(unit: &Unit, mut report: Report) -> Self {
        // Files reach one header by different paths.
        let mut shown = HashMap::new();
        let mut show = |Location { file, .. }: &mut Location| {
            *file =
                shown.entry(file.clone()).or_insert_with(|| shown_path(&unit.directory.join(&*file))).clone();
        };
        locations(&mut report).for_each(&mut show);
        let with_shown_path = |mut call: OpaqueCall| {
            call.location.iter_mut().for_each(&mut show);
            call
        };
        report.outline.opaque_calls = report.outline.opaque_calls.into_iter().map(with_shown_path).collect();
        Self { input: shown_path(&unit.file), report }
    }
}

#[derive(Serialize)]
pub struct SkippedCoroutine {
    #[serde(flatten)]
    pub coroutine: Skipped,
    pub input: String,
}

/// A reason why a check is incomplete.
#[derive(PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Gap {
    pub location: Option<Location>,
    pub message: String,
    /// `None` if it is about all the files.
    pub input: Option<String>,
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
        (
            place(&self.call.location, &self.input),
            &self.call.callee,
            &self.callee_location,
            self.call.identity(),
        )
    }

    /// The names of the coroutine, and of each function that makes the call.
    pub fn functions(&self) -> impl Iterator<Item = &String> {
        [&self.call.callee, &self.call.caller].into_iter().chain(&self.call.inlined_from)
    }

    pub fn allocates(&self) -> bool {
        self.call.outcome == Outcome::Allocated
    }
}

impl SkippedCoroutine {
    fn identity(&self) -> impl Ord + '_ {
        (place(&self.coroutine.location, &self.input), &self.coroutine.symbol)
    }

    pub fn message(&self) -> String {
        format!("Corolith does not lower '{}': {}", self.coroutine.name, self.coroutine.reason)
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
    /// `definitions` are those of all the files.
    pub fn add<'a>(
        &mut self,
        file: &'a FileReport,
        definitions: &Definitions<'a>,
        stock_sizes: &HashMap<String, u64>,
    ) {
        let FileReport { input, report } = file;
        let defined_at: HashMap<_, _> =
            report.coroutines.iter().map(|one| (&one.name, &one.location)).collect();
        self.calls.extend(report.calls.iter().cloned().map(|call| CallSite {
            callee_location: defined_at.get(&call.callee).and_then(|&location| location.clone()),
            input: input.clone(),
            call,
        }));
        self.calls.extend(definitions.calls(file));
        self.blind_spots.extend(definitions.blind_spots(file));
        self.frames.extend(report.coroutines.iter().cloned().map(|coroutine| Frame {
            stock_size: stock_sizes.get(&coroutine.symbol).copied(),
            input: input.clone(),
            coroutine,
        }));
        let diagnostics = report.diagnostics.iter().cloned();
        self.findings.extend(diagnostics.map(|diagnostic| Finding { diagnostic, input: input.clone() }));
        let skipped = report.skipped.iter().cloned();
        self.skipped.extend(skipped.map(|coroutine| SkippedCoroutine { coroutine, input: input.clone() }));
        let defined = report.outline.functions.iter().filter(|function| function.linkage != Linkage::Absent);
        self.functions.extend(defined.map(|function| function.name.clone()));
        for (factory, call) in definitions.calls_of_factories(report) {
            let callers = [&call.caller].into_iter().chain(&call.inlined_from).cloned();
            self.factory_callers.entry(factory.clone()).or_default().extend(callers);
        }
        self.inputs.push(input.clone());
    }

    /// Puts the largest frames first and the rest in source order, and removes repeats. Of a coroutine
    /// that several files compile, the largest frame stays.
    pub fn rank(&mut self) {
        self.frames
            .sort_by(|a, b| a.identity().cmp(&b.identity()).then(b.coroutine.size.cmp(&a.coroutine.size)));
        self.frames.dedup_by(|repeat, kept| {
            let is_repeat = repeat.identity() == kept.identity();
            // A copy that a link has imported has no stock size of its own.
            kept.stock_size = kept.stock_size.or(repeat.stock_size.filter(|_| is_repeat));
            is_repeat
        });
        self.frames.sort_by_key(|frame| Reverse(frame.coroutine.size));
        self.calls.sort_by(|a, b| a.identity().cmp(&b.identity()));
        self.calls.dedup_by(|repeat, kept| {
            let is_repeat = repeat.identity() == kept.identity();
            if is_repeat {
                kept.call.inlined_from.append(&mut repeat.call.inlined_from);
            }
            is_repeat
        });
        self.skipped.sort_by(|a, b| a.identity().cmp(&b.identity()));
        self.skipped.dedup_by(|a, b| a.identity() == b.identity());
        self.unchecked.sort();
        self.unchecked.dedup_by(|a, b| (&a.location, &a.message) == (&b.location, &b.message));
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

    /// The functions that `factory` may return a coroutine to, also by way of other such functions.
    pub fn receivers<'a>(&'a self, factory: &'a str) -> BTreeSet<&'a String> {
        let (mut receivers, mut pending) = (BTreeSet::new(), vec![factory]);
        while let Some(factory) = pending.pop() {
            let callers = self.factory_callers.get(factory).into_iter().flatten();
            pending.extend(callers.filter(|&caller| receivers.insert(caller)).map(String::as_str));
        }
        receivers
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
    let of_skipped = report.skipped.iter_mut().map(|skipped| &mut skipped.location);
    of_coroutines.chain(of_calls).chain(of_diagnostics).chain(of_skipped).flatten()
}
