//! `explain --format html`. The page gets its data as JSON, and its script makes only text nodes of that.

use anyhow::Result;
use corolith_report::{Coroutine, Slot, SlotKind};
use serde::Serialize;

use super::abbreviate::{abbreviate, base_name};
use super::directory::Directory;
use super::labels::Labels;
use super::sources::Sources;
use super::survey::{CallSite, Chain, Failure, Finding, Frame, Gap, Survey};
use super::text::{TYPE_WIDTH, Total, live_at, slot_name, suspend_kind, total_notes, total_rows, why};

/// How far past the last line that a frame mentions the end of its function is looked for.
const MOST_TRAILING_LINES: usize = 40;

#[derive(Serialize)]
struct Page<'a> {
    compared: bool,
    inputs: &'a [String],
    failures: &'a [Failure],
    diagnostics: &'a [Finding],
    unchecked: &'a [Gap],
    totals: [Total; 3],
    notes: Vec<String>,
    chains: &'a [Chain],
    frames: Vec<FrameView<'a>>,
}

/// A frame, with all that the page shows beside it.
#[derive(Serialize)]
struct FrameView<'a> {
    #[serde(flatten)]
    frame: &'a Frame,
    calls: Vec<CallView<'a>>,
    /// The indices of those that it is in.
    chains: Vec<usize>,
    source: Option<Vec<String>>,
    slot_texts: Vec<SlotText>,
    suspend_texts: Vec<Option<&'static str>>,
}

#[derive(Serialize)]
struct SlotText {
    label: String,
    /// For a box in the picture, which has little room.
    caption: String,
    type_label: Option<String>,
    live_at: String,
    why: String,
}

#[derive(Serialize)]
struct CallView<'a> {
    #[serde(flatten)]
    site: &'a CallSite,
    caller_label: String,
}

pub fn render(survey: &Survey) -> Result<String> {
    let data = Page {
        compared: survey.compared,
        inputs: &survey.inputs,
        failures: &survey.failures,
        diagnostics: &survey.findings,
        unchecked: &survey.unchecked,
        totals: total_rows(&survey.totals),
        notes: total_notes(survey),
        chains: if survey.compared { &survey.chains } else { &[] },
        frames: views(survey),
    };
    Ok(format!(
        include_str!("page/page.html"),
        style = include_str!("page/page.css"),
        script = include_str!("page/page.js"),
        // Only a `<` can end a script element early.
        data = serde_json::to_string(&data)?.replace('<', "\\u003c"),
    ))
}

fn views(survey: &Survey) -> Vec<FrameView<'_>> {
    let mut sources = Sources::default();
    let related =
        Directory::of(&survey.frames).calls(&survey.calls).into_iter().zip(survey.chains_by_frame());
    let views = survey.frames.iter().zip(related).map(|(frame, (sites, chains))| FrameView {
        frame,
        calls: (sites.into_iter())
            .map(|site| CallView { site, caller_label: survey.labels.get(&site.call.caller) })
            .collect(),
        chains,
        source: excerpt(&frame.coroutine, &mut sources).map(Vec::from),
        slot_texts: frame.coroutine.slots.iter().map(|slot| slot_text(slot, &survey.labels)).collect(),
        suspend_texts: frame.coroutine.suspends.iter().map(|suspend| suspend_kind(suspend.kind)).collect(),
    });
    views.collect()
}

fn slot_text(slot: &Slot, labels: &Labels) -> SlotText {
    let name = slot_name(slot);
    let caption = match (&slot.name, &slot.type_name) {
        _ if slot.kind == SlotKind::Embedded => base_name(&name),
        (None, Some(type_name)) => base_name(type_name),
        _ => name.clone(),
    };
    SlotText {
        label: labels.get(&name),
        caption,
        type_label: slot.type_name.as_ref().map(|name| abbreviate(name, TYPE_WIDTH)),
        live_at: live_at(slot),
        why: why(slot),
    }
}

/// The lines of a coroutine, from its first. Debug information does not say where it ends, so this takes
/// the first closing brace after all that the frame mentions which is no further in than the first line.
fn excerpt<'a>(coroutine: &Coroutine, sources: &'a mut Sources) -> Option<&'a [String]> {
    let start = coroutine.location.as_ref()?;
    let lines = sources.lines(&start.file).get((start.line as usize).checked_sub(1)?..)?;
    let mentioned = coroutine.suspends.iter().filter_map(|suspend| suspend.location.as_ref());
    let last =
        mentioned.filter(|at| at.file == start.file).map(|at| at.line.saturating_sub(start.line)).max();
    let last = last.unwrap_or(0) as usize;
    let indent = |line: &str| line.len() - line.trim_start().len();
    let margin = indent(lines.first()?);
    let closes = |line: &String| {
        indent(line) <= margin && line.matches('}').count() >= line.matches('{').count().max(1)
    };
    let trailing = lines.iter().skip(last).take(MOST_TRAILING_LINES).position(closes);
    lines.get(..lines.len().min(last + trailing.unwrap_or(MOST_TRAILING_LINES) + 1))
}
