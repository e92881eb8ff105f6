//! `explain --format html`. The page gets its data as JSON, and its script makes only text nodes of that.

use anyhow::Result;
use corolith_report::Coroutine;
use serde_json::{Value, json};

use super::names::abbreviate;
use super::sources::Sources;
use super::survey::{Frame, Survey};
use super::text::{NAME_WIDTH, live_at, slot_name, why};

/// How far past the last line that a frame mentions the end of its function is looked for.
const MOST_TRAILING_LINES: usize = 40;

pub fn render(survey: &Survey) -> Result<String> {
    let mut sources = Sources::default();
    let frames: Vec<_> = survey.frames.iter().map(|frame| view(survey, frame, &mut sources)).collect();
    let data = json!({
        "compared": survey.compared,
        "inputs": survey.inputs,
        "failures": survey.failures,
        "diagnostics": survey.findings,
        "frames": frames,
    });
    Ok(format!(
        include_str!("page/page.html"),
        style = include_str!("page/page.css"),
        script = include_str!("page/page.js"),
        // Only a `<` can end a script element early.
        data = serde_json::to_string(&data)?.replace('<', "\\u003c"),
    ))
}

/// A frame, with all that the page shows beside it.
fn view(survey: &Survey, frame: &Frame, sources: &mut Sources) -> Value {
    let mut view = json!(frame);
    view["label"] = json!(abbreviate(&frame.coroutine.name, NAME_WIDTH));
    view["calls"] = json!(Vec::from_iter(survey.calls_of(frame)));
    view["source"] = json!(excerpt(&frame.coroutine, sources));
    for (index, slot) in frame.coroutine.slots.iter().enumerate() {
        view["slots"][index]["label"] = json!(slot_name(slot));
        view["slots"][index]["live_at"] = json!(live_at(slot));
        view["slots"][index]["why"] = json!(why(slot));
    }
    view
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
