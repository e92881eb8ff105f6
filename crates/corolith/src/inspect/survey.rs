//! The reports of many files as one, in which each fact stands once.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::path::Path;

use corolith_report::{
    Call, Coroutine, Diagnostic, Linkage, Location, OpaqueCall, Outcome, Report, Severity, Skipped,
};
use serde::{Deserialize, Serialize};

use super::cost::Cost;
use super::crossing::{BlindSpot, Definitions};
use super::directory::Directory;
use super::inputs::Unit;
use super::labels::Labels;
use super::names::Pattern;
use super::sources::shown_path;
use super::stock::Stock;

/// It is the JSON document too. A field that release 0.1.0 did not write needs a default.
#[derive(Default, Serialize, Deserialize)]
pub struct Survey {
    /// Whether stock clang's sizes were asked for.
    pub compared: bool,
    /// The pattern that the coroutines were chosen by.
    pub chosen: Option<String>,
    /// The files that were examined.
    pub inputs: Vec<String>,
    pub failures: Vec<Failure>,
    #[serde(skip_deserializing)]
    pub totals: Totals,
    #[serde(rename = "coroutines")]
    pub frames: Vec<Frame>,
    pub calls: Vec<CallSite>,
    #[serde(skip_deserializing)]
    pub chains: Vec<Chain>,
    #[serde(rename = "diagnostics")]
    pub findings: Vec<Finding>,
    #[serde(default)]
    pub skipped: Vec<SkippedCoroutine>,
    /// What `check` was asked about and could not see.
    #[serde(default)]
    pub unchecked: Vec<Gap>,
    #[serde(default)]
    pub caveats: BTreeSet<Caveat>,
    #[serde(default)]
    pub blind_spots: Vec<BlindSpot>,
    /// The names of the functions whose bodies were seen.
    #[serde(default)]
    pub functions: BTreeSet<String>,
    /// The calls of each ordinary function that may return a coroutine, by name.
    #[serde(default)]
    pub factory_calls: BTreeMap<String, BTreeSet<FactoryCall>>,
    #[serde(skip)]
    pub labels: Labels,
}

/// The report of one file, with its paths as they are shown.
pub struct FileReport {
    pub input: String,
    pub report: Report,
    /// Indices in the report, by symbol.
    coroutines: HashMap<String, usize>,
    skipped: HashMap<String, usize>,
    local_symbols: HashSet<String>,
}

impl FileReport {
    pub fn of(unit: &Unit, report: Report) -> Self {
        Self::new(&unit.file, &unit.directory, report)
    }

    /// The report's relative paths start at `directory`.
    pub fn new(input: &Path, directory: &Path, mut report: Report) -> Self {
        // Files reach one header by different paths.
        let mut shown = HashMap::new();
        let mut show = |Location { file, .. }: &mut Location| {
            *file = shown.entry(file.clone()).or_insert_with(|| shown_path(&directory.join(&*file))).clone();
        };
        locations(&mut report).for_each(&mut show);
        let with_shown_path = |mut call: OpaqueCall| {
            call.location.iter_mut().for_each(&mut show);
            call
        };
        report.outline.opaque_calls = report.outline.opaque_calls.into_iter().map(with_shown_path).collect();
        let locals = report.outline.functions.iter().filter(|function| function.linkage == Linkage::Local);
        Self {
            input: shown_path(input),
            coroutines: report.coroutines.iter().map(|one| one.symbol.clone()).zip(0..).collect(),
            skipped: report.skipped.iter().map(|one| one.symbol.clone()).zip(0..).collect(),
            local_symbols: locals.map(|function| function.symbol.clone()).collect(),
            report,
        }
    }

    pub fn coroutine(&self, symbol: &str) -> Option<&Coroutine> {
        self.coroutines.get(symbol).map(|&index| &self.report.coroutines[index])
    }

    pub fn skipped(&self, symbol: &str) -> Option<&Skipped> {
        self.skipped.get(symbol).map(|&index| &self.report.skipped[index])
    }

    pub fn has_local(&self, symbol: &str) -> bool {
        self.local_symbols.contains(symbol)
    }
}

#[derive(Serialize, Deserialize)]
pub struct SkippedCoroutine {
    #[serde(flatten)]
    pub coroutine: Skipped,
    pub input: String,
}

/// A reason why a check is incomplete.
#[derive(PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Gap {
    pub location: Option<Location>,
    pub message: String,
    /// `None` if it is about all the files.
    pub input: Option<String>,
}

/// What a saved report among the inputs leaves out.
#[derive(PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Caveat {
    pub report: String,
    /// It follows the report's name.
    pub message: String,
}

/// The fields are as in [`CallSite`].
#[derive(PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct FactoryCall {
    pub caller: String,
    pub inlined_from: BTreeSet<String>,
    pub location: Option<Location>,
    pub input: String,
}

/// Coroutines of which each awaits the next.
#[derive(Serialize)]
pub struct Chain {
    #[serde(flatten)]
    pub cost: Cost,
    /// Whether the last begins a further turn of a recursion.
    pub recurs: bool,
    pub links: Vec<Link>,
}

#[derive(Serialize)]
pub struct Link {
    /// The index of its frame, unless that was not chosen.
    pub coroutine: Option<usize>,
    pub label: String,
    /// In the coroutine before it.
    pub called_at: Option<Location>,
    /// How many other children are awaited with it.
    pub beside: usize,
}

/// Of all the inputs, whichever coroutines are chosen.
#[derive(Default, Serialize)]
pub struct Totals {
    /// The coroutines that chains start with.
    pub roots: usize,
    /// Those of them that are not in `cost`, for want of a stock size.
    pub roots_left_out: usize,
    /// Listed or not.
    pub chains: u64,
    /// The sum over the roots, of the most that a chain from each costs.
    #[serde(flatten)]
    pub cost: Cost,
    pub calls: usize,
    pub allocating_calls: usize,
    pub stock_allocating_calls: Option<usize>,
    /// Those that are only taken to allocate with stock clang.
    pub assumed_calls: usize,
}

/// A file that could not be examined.
#[derive(Serialize, Deserialize)]
pub struct Failure {
    pub input: String,
    pub message: String,
}

#[derive(Serialize, Deserialize)]
pub struct Frame {
    #[serde(flatten)]
    pub coroutine: Coroutine,
    pub input: String,
    pub stock_size: Option<u64>,
    #[serde(skip_deserializing)]
    pub label: String,
    /// The most bytes that a chain from it holds.
    #[serde(skip_deserializing)]
    pub held: u64,
    #[serde(skip_deserializing)]
    pub stock_held: Option<u64>,
}

#[derive(Serialize, Deserialize)]
pub struct CallSite {
    #[serde(flatten)]
    pub call: Call,
    pub input: String,
    /// It tells apart the static coroutines of one name.
    pub callee_location: Option<Location>,
    pub stock_allocates: Option<bool>,
}

#[derive(Serialize, Deserialize)]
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
        (self.place(), &self.coroutine.symbol)
    }

    /// Its file, line and column.
    pub fn place(&self) -> (&str, u32, u32) {
        place(&self.coroutine.location, &self.input)
    }
}

impl CallSite {
    pub fn new(call: Call, input: &str, callee_location: Option<Location>) -> Self {
        Self { call, input: input.to_owned(), callee_location, stock_allocates: None }
    }

    /// Its file, line and column.
    pub fn place(&self) -> (&str, u32, u32) {
        place(&self.call.location, &self.input)
    }

    fn identity(&self) -> impl Ord + '_ {
        (self.place(), &self.call.callee, &self.callee_location, self.call.identity())
    }

    /// The names of the coroutine, and of each function that makes the call.
    pub fn functions(&self) -> impl Iterator<Item = &String> {
        [&self.call.callee].into_iter().chain(self.callers())
    }

    pub fn callers(&self) -> impl Iterator<Item = &String> {
        [&self.call.caller].into_iter().chain(&self.call.inlined_from)
    }

    /// Stock clang elides few calls, so one that nothing is known of is taken to allocate.
    pub fn allocates_with_stock(&self) -> bool {
        self.stock_allocates.unwrap_or(true)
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

    /// Whether it comes from a rule of `check`, and not from the program alone. Such a message ends in its option.
    pub fn is_verdict(&self) -> bool {
        let options = ["[--max-frame]", "[--deny-alloc]", "[--baseline]"];
        options.iter().any(|option| self.diagnostic.message.ends_with(option))
    }

    fn identity(&self) -> impl Ord + '_ {
        (place(&self.diagnostic.location, &self.input), &self.diagnostic.message)
    }
}

impl Survey {
    /// `definitions` are those of all the files.
    pub fn add<'a>(&mut self, file: &'a FileReport, definitions: &Definitions<'a>, stock: Option<&Stock>) {
        let FileReport { input, report, .. } = file;
        let defined_at: HashMap<_, _> =
            report.coroutines.iter().map(|one| (&one.name, &one.location)).collect();
        let own = report.calls.iter().map(|call| {
            CallSite::new(
                call.clone(),
                input,
                defined_at.get(&call.callee).and_then(|&location| location.clone()),
            )
        });
        let mut calls = Vec::from_iter(own.chain(definitions.calls(file)));
        if let Some(stock) = stock {
            stock.judge(&mut calls, report);
        }
        self.calls.extend(calls);
        self.blind_spots.extend(definitions.blind_spots(file));
        self.frames.extend(report.coroutines.iter().cloned().map(|coroutine| Frame {
            stock_size: stock.and_then(|stock| stock.sizes.get(&coroutine.symbol).copied()),
            label: String::new(),
            held: 0,
            stock_held: None,
            input: input.clone(),
            coroutine,
        }));
        let diagnostics = report.diagnostics.iter().cloned();
        self.findings.extend(diagnostics.map(|diagnostic| Finding { diagnostic, input: input.clone() }));
        let skipped = report.skipped.iter().cloned();
        self.skipped.extend(skipped.map(|coroutine| SkippedCoroutine { coroutine, input: input.clone() }));
        let defined = report.outline.functions.iter().filter(|function| function.linkage != Linkage::Absent);
        // The parts of a coroutine, as in `f() (.resume)`, are no functions of the source.
        let names = defined.map(|function| &function.name).filter(|name| !name.contains(" (."));
        self.functions.extend(names.cloned());
        for (factory, call) in definitions.calls_of_factories(file) {
            self.factory_calls.entry(factory.clone()).or_default().insert(FactoryCall {
                caller: call.caller.clone(),
                inlined_from: call.inlined_from.clone(),
                location: call.location.clone(),
                input: input.clone(),
            });
        }
        self.inputs.push(input.clone());
    }

    /// Adds the facts of a saved survey. What follows from them is worked out anew.
    pub fn absorb(&mut self, mut other: Survey) {
        self.compared |= other.compared;
        self.inputs.extend(other.inputs);
        self.failures.extend(other.failures);
        self.frames.extend(other.frames);
        self.calls.extend(other.calls);
        self.findings.extend(other.findings);
        self.skipped.extend(other.skipped);
        self.unchecked.extend(other.unchecked);
        self.caveats.extend(other.caveats);
        self.blind_spots.extend(other.blind_spots);
        self.functions.append(&mut other.functions);
        for (factory, calls) in other.factory_calls {
            self.factory_calls.entry(factory).or_default().extend(calls);
        }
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
                kept.stock_allocates =
                    [kept.stock_allocates, repeat.stock_allocates].into_iter().flatten().min();
            }
            is_repeat
        });
        self.skipped.sort_by(|a, b| a.identity().cmp(&b.identity()));
        self.skipped.dedup_by(|a, b| a.identity() == b.identity());
        self.blind_spots.sort();
        self.blind_spots.dedup();
        self.unchecked.sort();
        self.unchecked.dedup_by(|a, b| (&a.location, &a.message) == (&b.location, &b.message));
        self.findings.sort_by(|a, b| a.identity().cmp(&b.identity()));
        self.findings.dedup_by(|a, b| a.identity() == b.identity());
    }

    /// Gives a label to each function that the output may name.
    pub fn label(&mut self) {
        let coroutines = self.frames.iter().map(|frame| &frame.coroutine.name);
        let skipped = self.skipped.iter().map(|skipped| &skipped.coroutine.name);
        let of_calls = self.calls.iter().flat_map(CallSite::functions);
        let of_spots = self.blind_spots.iter().flat_map(|spot| &spot.functions);
        self.labels = Labels::of(coroutines.chain(skipped).chain(of_calls).chain(of_spots));
        let mut namesakes = HashMap::<_, usize>::new();
        self.frames.iter().for_each(|frame| *namesakes.entry(frame.coroutine.name.clone()).or_default() += 1);
        for frame in &mut self.frames {
            let (file, line, _) = frame.place();
            let hint = match line {
                _ if namesakes[&frame.coroutine.name] == 1 => String::new(),
                0 => format!(" [{file}]"),
                _ => format!(" [{file}:{line}]"),
            };
            frame.label = self.labels.get(&frame.coroutine.name) + &hint;
        }
    }

    /// Keeps only the coroutines that match, the calls of them, and the chains through them.
    pub fn choose(&mut self, pattern: &Pattern) {
        let matches = |Frame { coroutine, label, .. }: &Frame| {
            pattern.matches(&coroutine.name) || pattern.is(&coroutine.symbol) || pattern.is(label)
        };
        let (keeps_frame, directory) =
            (Vec::from_iter(self.frames.iter().map(matches)), Directory::of(&self.frames));
        let is_of_kept = |site| directory.callee(site).is_some_and(|callee| keeps_frame[callee]);
        let keeps_call = Vec::from_iter(self.calls.iter().map(is_of_kept));
        self.keep(&keeps_frame, &keeps_call);
        self.chosen = Some(pattern.to_string());
    }

    /// The arguments go by the indices of the frames and of the calls.
    pub fn keep(&mut self, keeps_frame: &[bool], keeps_call: &[bool]) {
        let (mut frames, mut calls, mut numbers) = (keeps_frame.iter(), keeps_call.iter(), 0..);
        self.frames.retain(|_| frames.next() == Some(&true));
        self.calls.retain(|_| calls.next() == Some(&true));
        let new_indices =
            Vec::from_iter(keeps_frame.iter().map(|&keeps| if keeps { numbers.next() } else { None }));
        for link in self.chains.iter_mut().flat_map(|chain| &mut chain.links) {
            link.coroutine = link.coroutine.and_then(|index| new_indices[index]);
        }
        self.chains.retain(|chain| chain.links.iter().any(|link| link.coroutine.is_some()));
    }

    /// For each frame, the chains that it is in.
    pub fn chains_by_frame(&self) -> Vec<Vec<usize>> {
        let mut through = vec![Vec::new(); self.frames.len()];
        for (index, chain) in self.chains.iter().enumerate() {
            chain.links.iter().filter_map(|link| link.coroutine).for_each(|frame| through[frame].push(index));
        }
        through.iter_mut().for_each(Vec::dedup);
        through
    }

    /// The functions that `factory` may return a coroutine to, also by way of other such functions.
    pub fn receivers<'a>(&'a self, factory: &'a str) -> BTreeSet<&'a String> {
        let (mut receivers, mut pending) = (BTreeSet::new(), vec![factory]);
        while let Some(factory) = pending.pop() {
            let calls = self.factory_calls.get(factory).into_iter().flatten();
            let callers = calls.flat_map(|call| [&call.caller].into_iter().chain(&call.inlined_from));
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
