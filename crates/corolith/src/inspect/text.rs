//! `explain --format text`.

use corolith_report::{Location, Outcome, Slot, SlotKind};

use super::names::abbreviate;
use super::survey::{CallSite, Frame, Survey};
use super::table::Column::{Hidden, Left, Right};
use super::table::render as table;

pub const NAME_WIDTH: usize = 80;
const TYPE_WIDTH: usize = 40;

pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// The coroutines by frame size, and what becomes of each call.
pub fn overview(survey: &Survey) -> String {
    let files = counted(survey.inputs.len(), "file");
    if survey.frames.is_empty() {
        return format!("No coroutines in {files}.\n{}", calls(survey.calls.iter()));
    }
    let stock = if survey.compared { Right("Stock") } else { Hidden };
    let rows = survey.frames.iter().map(|Frame { coroutine, input, stock_size }| {
        [
            coroutine.size.to_string(),
            stock_size.map_or("-".into(), |size| size.to_string()),
            coroutine.suspends.len().to_string(),
            line_or(&coroutine.location, input),
            abbreviate(&coroutine.name, NAME_WIDTH),
        ]
    });
    format!(
        "{}{}\n{} in {files}. --coroutine PATTERN shows what a frame holds.\n",
        table([Right("Bytes"), stock, Right("Suspends"), Left("Defined at"), Left("Coroutine")], rows),
        calls(survey.calls.iter()),
        counted(survey.frames.len(), "coroutine")
    )
}

/// Each frame, byte by byte.
pub fn layouts(survey: &Survey) -> String {
    let layout =
        |frame| [heading(frame), slots(frame), suspends(frame)].join("\n") + &calls(survey.calls_of(frame));
    survey.frames.iter().map(layout).collect::<Vec<_>>().join("\n\n")
}

fn heading(Frame { coroutine, input, stock_size }: &Frame) -> String {
    let padding = coroutine.slots.iter().filter(|slot| slot.kind == SlotKind::Padding).map(|slot| slot.size);
    format!(
        "{}\n{}: {} bytes{}, aligned to {}, {} of padding\n",
        coroutine.name,
        line_or(&coroutine.location, input),
        coroutine.size,
        stock_size.map(|size| format!(" (stock clang: {size})")).unwrap_or_default(),
        coroutine.align,
        padding.sum::<u64>()
    )
}

fn slots(frame: &Frame) -> String {
    let mut covered = 0;
    let rows = frame.coroutine.slots.iter().map(|slot| {
        let mark = if slot.offset < covered { "+" } else { "" };
        covered = covered.max(slot.offset + slot.size);
        [
            format!("{mark}{}", slot.offset),
            slot.size.to_string(),
            abbreviate(&slot_name(slot), TYPE_WIDTH),
            abbreviate(slot.type_name.as_deref().unwrap_or(""), TYPE_WIDTH),
            live_at(slot),
            why(slot),
        ]
    });
    let table = table(
        [Right("Offset"), Right("Size"), Left("Name"), Left("Type"), Left("Live at"), Left("Why")],
        rows,
    );
    let shares = frame.coroutine.slots.iter().map(|slot| slot.size).sum::<u64>() > covered;
    table + if shares { "+ shares bytes with a row above, at other suspends\n" } else { "" }
}

pub fn why(slot: &Slot) -> String {
    match (slot.reason.as_str(), &slot.location) {
        (reason, None) => reason.to_owned(),
        (reason @ corolith_report::USED_LATER, Some(at)) => format!("{reason}; defined at {}", line(at)),
        (reason, Some(at)) => format!("{reason} at {}", line(at)),
    }
}

pub fn slot_name(slot: &Slot) -> String {
    let unnamed = match slot.kind {
        SlotKind::Header => "(header)",
        SlotKind::Promise => "(promise)",
        SlotKind::Index => "(index)",
        SlotKind::Value => "(value)",
        SlotKind::Local => "(temporary)",
        SlotKind::Embedded => "(frame)",
        SlotKind::Padding => "(padding)",
    };
    slot.name.clone().unwrap_or_else(|| unnamed.into())
}

fn suspends(frame: &Frame) -> String {
    let rows = frame.coroutine.suspends.iter().enumerate().map(|(number, suspend)| {
        let place = suspend.location.as_ref().map_or("-".into(), ToString::to_string);
        [number.to_string(), place + if suspend.is_final { " (final)" } else { "" }]
    });
    table([Right("Suspend"), Left("At")], rows)
}

/// A table after an empty line, or nothing if there are no calls.
fn calls<'a>(sites: impl Iterator<Item = &'a CallSite>) -> String {
    let mut sites = sites.peekable();
    if sites.peek().is_none() {
        return String::new();
    }
    let rows = sites.map(|CallSite { call, input, .. }| {
        let outcome = match call.outcome {
            Outcome::Fused => "fused",
            Outcome::Embedded => "embedded",
            Outcome::Allocated => "allocated",
        };
        let [callee, caller] = [&call.callee, &call.caller].map(|name| abbreviate(name, NAME_WIDTH));
        let reason = call.explanation().map(|reason| format!(": {reason}")).unwrap_or_default();
        [outcome.into(), line_or(&call.location, input), format!("{callee} in {caller}{reason}")]
    });
    format!("\n{}", table([Left("Frame is"), Left("Called at"), Left("Call")], rows))
}

/// As in `0,2-4`.
pub fn live_at(slot: &Slot) -> String {
    if slot.live.is_empty() { "-".into() } else { slot.live_ranges().join(",") }
}

fn line(location: &Location) -> String {
    format!("{}:{}", location.file, location.line)
}

fn line_or(location: &Option<Location>, input: &str) -> String {
    location.as_ref().map_or_else(|| input.to_owned(), line)
}
