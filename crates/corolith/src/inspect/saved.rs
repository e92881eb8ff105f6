//! Opens what `--format json` and the option `report` have written, in this release or in any before it.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use corolith_report::{Coroutine, FORMAT_VERSION, Report, SuspendKind};
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::sources::{read_exact_text, shown_path};
use super::survey::{Caveat, FileReport, Survey};

/// No frame is this large. Below it, no sum over a frame overflows.
const MOST_BYTES: u64 = 1 << 48;
const NOT_A_REPORT: &str = "it is not a valid report";

pub struct Saved {
    pub name: String,
    pub contents: Contents,
    /// What it leaves out.
    pub caveats: Vec<Caveat>,
}

pub enum Contents {
    /// From `explain` or `check`.
    Survey(Survey),
    /// From the option `report`.
    File(FileReport),
}

/// Enough of a file to tell who wrote it. It is read first, since a later version may have any other fields.
#[derive(Deserialize)]
struct Heading {
    version: Option<u64>,
    inputs: Option<IgnoredAny>,
    functions: Option<IgnoredAny>,
    outline: Option<IgnoredAny>,
}

pub fn open(path: &Path) -> Result<Saved> {
    let (name, text) = (shown_path(path), read_exact_text(path)?);
    let heading = heading(&text, &name)?;
    let mut omissions = Vec::new();
    if heading.functions.is_none() && heading.outline.is_none() {
        omissions.push("is from a release that did not save which calls it could not follow".to_owned());
    }
    let contents = if heading.inputs.is_some() {
        let mut survey: Survey = serde_json::from_str(&text).context(NOT_A_REPORT)?;
        survey.frames.iter_mut().try_for_each(|frame| accept(&mut frame.coroutine))?;
        if let Some(pattern) = survey.chosen.take() {
            let omission = format!("has only the coroutines that match '{pattern}'");
            crate::messages::warn(&format!("{name} {omission}"));
            omissions.push(omission);
        }
        Contents::Survey(survey)
    } else {
        let mut report: Report = serde_json::from_str(&text).context(NOT_A_REPORT)?;
        report.coroutines.iter_mut().try_for_each(accept)?;
        Contents::File(FileReport::new(path, Path::new(""), report))
    };
    let caveats = omissions.into_iter().map(|message| Caveat { report: name.clone(), message }).collect();
    Ok(Saved { name, contents, caveats })
}

fn heading(text: &str, name: &str) -> Result<Heading> {
    ensure!(!text.trim().is_empty(), "it is empty; the command that was to write it may have failed");
    ensure!(
        !text.trim_start().starts_with('['),
        "{NOT_A_REPORT}; for a compilation database, use `-p {name}`"
    );
    let heading: Heading = serde_json::from_str(text).map_err(|error| {
        let cause = if error.is_eof() { "it is cut short" } else { NOT_A_REPORT };
        anyhow::Error::new(error).context(cause)
    })?;
    match heading.version {
        Some(version) if version > FORMAT_VERSION.into() => bail!(
            "its format has version {version}, and this Corolith reads up to {FORMAT_VERSION}; open it with \
             the release that wrote it, or a later one"
        ),
        _ => Ok(heading),
    }
}

fn accept(coroutine: &mut Coroutine) -> Result<()> {
    let of_slots = coroutine.slots.iter().flat_map(|slot| [slot.offset, slot.size]);
    let bytes = of_slots.chain([coroutine.size]).fold(0, u64::max);
    ensure!(bytes < MOST_BYTES, "'{}' has an impossible size or offset: {bytes}", coroutine.name);
    if coroutine.suspends.iter().all(|suspend| suspend.kind == SuspendKind::Await) {
        tell_suspends_apart(coroutine);
    }
    Ok(())
}

/// Earlier releases saved no kinds, and no location for the suspend after `unhandled_exception`.
fn tell_suspends_apart(Coroutine { suspends, location: defined, .. }: &mut Coroutine) {
    let mut has_final = false;
    for (number, suspend) in suspends.iter_mut().enumerate() {
        let is_added = defined.is_some() && suspend.location.is_none();
        let is_at_name =
            suspend.location.as_ref().zip(defined.as_ref()).is_some_and(|(at, name)| at.line == name.line);
        suspend.kind = match suspend.is_final {
            true if is_added || has_final => SuspendKind::UnhandledException,
            true => SuspendKind::Final,
            false if number == 0 && is_at_name => SuspendKind::Initial,
            false => SuspendKind::Await,
        };
        has_final |= suspend.kind == SuspendKind::Final;
    }
}
