//! `explain --format text`.

use corolith_report::{Location, Outcome, Slot, SlotKind, SuspendKind};

use super::abbreviate::abbreviate;
use super::directory::Directory;
use super::labels::Labels;
use super::survey::{CallSite, Chain, Frame, Survey, Totals};
use super::table::Column::{Hidden, Left, Right};
use super::table::{BREAK, LINE_WIDTH, render as table};

pub const TYPE_WIDTH: usize = 32;
/// An absolute path that is longer loses its beginning in a table.
const PATH_WIDTH: usize = 34;

const CHAIN_LEGEND: &str =
    "f():12 > g() (+1): at line 12, f awaits g together with 1 other child, which counts too.";

pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// The coroutines by frame size, what becomes of each call, and how that compares.
pub fn overview(survey: &Survey) -> String {
    let (files, calls) =
        (counted(survey.inputs.len(), "file"), calls(&Vec::from_iter(&survey.calls), &survey.labels));
    if survey.frames.is_empty() {
        return format!("No coroutines in {files}.\n{calls}");
    }
    let [held, stock] = ["Held", "Stock"].map(|title| if survey.compared { Right(title) } else { Hidden });
    let rows = survey.frames.iter().map(|Frame { coroutine, input, label, held, stock_held, .. }| {
        [
            coroutine.size.to_string(),
            held.to_string(),
            figure(*stock_held),
            coroutine.suspends.len().to_string(),
            line_or(&coroutine.location, input),
            label.clone(),
        ]
    });
    let mut text =
        table([Right("Bytes"), held, stock, Right("Suspends"), Left("Defined at"), Left("Coroutine")], rows);
    if survey.compared {
        text += "Held: the frame and those of all that it awaits, at the most. Stock: the same with stock clang.\n";
        text += &[calls, chains(survey.chains.iter()), totals(survey)].concat();
    } else {
        text += &calls;
    }
    let coroutines = counted(survey.frames.len(), "coroutine");
    format!("{text}\n{coroutines} in {files}. --coroutine PATTERN shows what a frame holds.\n")
}

/// Each frame, byte by byte.
pub fn layouts(survey: &Survey) -> String {
    let (sites, through) = (Directory::of(&survey.frames).calls(&survey.calls), survey.chains_by_frame());
    let layout = |(index, frame): (usize, &Frame)| {
        let own_chains =
            through[index].iter().filter(|_| survey.compared).map(|&chain| &survey.chains[chain]);
        [heading(frame), slots(frame), suspends(frame)].join("\n")
            + &calls(&sites[index], &survey.labels)
            + &chains(own_chains)
    };
    survey.frames.iter().enumerate().map(layout).collect::<Vec<_>>().join("\n\n")
}

fn heading(Frame { coroutine, input, stock_size, label, held, stock_held }: &Frame) -> String {
    let padding = coroutine.slots.iter().filter(|slot| slot.kind == SlotKind::Padding).map(|slot| slot.size);
    let comparison = stock_size.map(|size| {
        let stock_held = figure(*stock_held);
        format!("With all that it awaits: up to {held} bytes. With stock clang: {stock_held}, of which {size} are its frame.\n")
    });
    format!(
        "{}\n{}: {} bytes, aligned to {}, {} of padding\n{}",
        if coroutine.name.len() <= LINE_WIDTH { &coroutine.name } else { label },
        coroutine.location.as_ref().map_or(input.clone(), |at| format!("{}:{}", at.file, at.line)),
        coroutine.size,
        coroutine.align,
        padding.fold(0, u64::saturating_add),
        comparison.unwrap_or_default()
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
    let shares = frame.coroutine.slots.iter().map(|slot| slot.size).fold(0, u64::saturating_add) > covered;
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
        let place = suspend.location.as_ref().map(position);
        let kind = suspend_kind(suspend.kind).map(|kind| format!("({kind})"));
        let words = Vec::from_iter(place.into_iter().chain(kind));
        [
            number.to_string(),
            if words.is_empty() { "(no line in the debug information)".into() } else { words.join(" ") },
        ]
    });
    table([Right("Suspend"), Left("At")], rows)
}

pub fn suspend_kind(kind: SuspendKind) -> Option<&'static str> {
    match kind {
        SuspendKind::Await => None,
        SuspendKind::Initial => Some("initial"),
        SuspendKind::Final => Some("final"),
        SuspendKind::UnhandledException => Some("if unhandled_exception throws"),
        SuspendKind::ChildException => Some("if a fused child throws"),
        SuspendKind::Handover => Some("the first call stops here, and resumes it at once"),
    }
}

pub fn outcome(outcome: Outcome) -> &'static str {
    match outcome {
        Outcome::Fused => "fused",
        Outcome::Embedded => "embedded",
        Outcome::Allocated => "allocated",
    }
}

/// A table after an empty line, or nothing if there are no calls.
fn calls(sites: &[&CallSite], labels: &Labels) -> String {
    if sites.is_empty() {
        return String::new();
    }
    let on_lines = sites.chunk_by(|a, b| (a.place().0, a.place().1) == (b.place().0, b.place().1));
    let rows = on_lines.flat_map(|on_line| {
        let needs_column = on_line.iter().any(|site| site.place() != on_line[0].place());
        on_line.iter().map(move |CallSite { call, input, .. }| {
            let place = call.location.as_ref().filter(|_| needs_column).map(position);
            let [callee, caller] = [&call.callee, &call.caller].map(|name| labels.get(name));
            let reason = call.explanation().map(|reason| format!(":{BREAK}{}", labels.shorten(&reason)));
            [
                outcome(call.outcome).into(),
                place.unwrap_or_else(|| line_or(&call.location, input)),
                format!("{callee}{BREAK}in {caller}{}", reason.unwrap_or_default()),
            ]
        })
    });
    format!("\n{}", table([Left("Frame is"), Left("Called at"), Left("Call")], rows))
}

/// A table after an empty line, or nothing if there are no chains.
fn chains<'a>(chains: impl Iterator<Item = &'a Chain>) -> String {
    let mut chains = chains.peekable();
    if chains.peek().is_none() {
        return String::new();
    }
    let rows = chains.map(|Chain { cost, recurs, links }| {
        let mut path = String::new();
        for link in links {
            let line = link.called_at.as_ref().map(|at| format!(":{}", at.line)).unwrap_or_default();
            let arrow = if path.is_empty() { String::new() } else { format!("{line}{BREAK}> ") };
            let beside = if link.beside > 0 { format!(" (+{})", link.beside) } else { String::new() };
            path.extend([&arrow, &link.label, &beside].map(String::as_str));
        }
        path += if *recurs { " (and so on)" } else { "" };
        [
            cost.bytes.to_string(),
            figure(cost.stock_bytes),
            cost.allocations.to_string(),
            figure(cost.stock_allocations),
            path,
        ]
    });
    let columns =
        [Right("Held"), Right("Stock"), Right("Allocations"), Right("Stock"), Left("Chain of awaits")];
    format!("\n{}{CHAIN_LEGEND}\n", table(columns, rows))
}

/// A figure of the whole program.
#[derive(serde::Serialize)]
pub struct Total {
    title: String,
    own: u64,
    stock: Option<u64>,
    change: String,
}

pub fn total_rows(totals: &Totals) -> [Total; 3] {
    let Totals { cost, calls, allocating_calls, stock_allocating_calls, .. } = *totals;
    let roots = match totals.roots - totals.roots_left_out {
        1 => "the worst chain".to_owned(),
        count => format!("the worst chain from each of {count} roots"),
    };
    let total = |title, own: u64, stock: Option<u64>| {
        let change = match stock {
            Some(stock) if stock == own => "same".into(),
            Some(stock) if stock > 0 => {
                format!("{:+.1}%", 100.0 * (own as f64 - stock as f64) / stock as f64)
            }
            _ => "-".into(),
        };
        Total { title, own, stock, change }
    };
    [
        total(format!("bytes held along {roots}"), cost.bytes, cost.stock_bytes),
        total(format!("allocations along {roots}"), cost.allocations, cost.stock_allocations),
        total(
            format!("calls that allocate, of {calls}"),
            allocating_calls as u64,
            stock_allocating_calls.map(|count| count as u64),
        ),
    ]
}

/// What the reader of the chains and the totals should know.
pub fn total_notes(Survey { totals, chains, chosen, .. }: &Survey) -> Vec<String> {
    let notes = [
        (chosen.is_none() && totals.chains > chains.len() as u64)
            .then(|| format!("Of {} chains, the heaviest from each root are listed.", totals.chains)),
        (totals.roots_left_out > 0).then(|| {
            format!(
                "The totals leave out {}, for want of stock sizes.",
                counted(totals.roots_left_out, "root")
            )
        }),
        (totals.assumed_calls > 0).then(|| {
            let calls = counted(totals.assumed_calls, "call");
            format!("For {calls} it is not known whether stock clang allocates; it is taken to.")
        }),
    ];
    notes.into_iter().flatten().collect()
}

fn totals(survey: &Survey) -> String {
    let rows = total_rows(&survey.totals)
        .map(|Total { title, own, stock, change }| [own.to_string(), figure(stock), change, title]);
    let table =
        table([Right("Corolith"), Right("Stock"), Right("Change"), Left("In total")], rows.into_iter());
    total_notes(survey).iter().fold(format!("\n{table}"), |text, note| text + note + "\n")
}

fn figure(figure: Option<u64>) -> String {
    figure.map_or("-".into(), |figure| figure.to_string())
}

/// As in `0,2-4`.
pub fn live_at(slot: &Slot) -> String {
    if slot.live.is_empty() { "-".into() } else { slot.live_ranges().join(",") }
}

fn line(location: &Location) -> String {
    format!("{}:{}", short_path(&location.file), location.line)
}

fn position(location: &Location) -> String {
    Location { file: short_path(&location.file), ..*location }.to_string()
}

/// A relative path is in the user's own project, and stays whole so that an editor can open it.
fn short_path(path: &str) -> String {
    if !path.starts_with('/') || path.len() <= PATH_WIDTH {
        return path.to_owned();
    }
    let starts = || path.match_indices('/').map(|(index, _)| index);
    let start =
        starts().find(|start| "...".len() + path.len() - start <= PATH_WIDTH).or(starts().next_back());
    format!("...{}", &path[start.unwrap_or(0)..])
}

fn line_or(location: &Option<Location>, input: &str) -> String {
    location.as_ref().map_or_else(|| input.to_owned(), line)
}
