//! Turns a refusal into a [`Finding`]: the cause as a programmer would name it, its places, and what would help.
//!
//! Nothing here changes the IR, or runs unless [`is_wanted`].

pub mod allocation;
mod fate;
pub mod fusion;

use super::obstacle::Words;
use super::{diagnostics, source};
use crate::Map;
use crate::analysis::custody::{Act, Sighting, Store};
use crate::analysis::paths::usual_successors;
use crate::context::Context;
use crate::findings::Finding;
use crate::ir::graph::closure;
use corolith_llvm::{Function, Instruction, demangle};
use corolith_report::Note;

/// Whether anyone will read why a call in `function` is refused.
pub fn is_wanted(cx: Context, function: Function) -> bool {
    diagnostics::wants_refusals(cx, function)
}

impl Words {
    /// `stack` is the instruction that it speaks of, if any, and the calls that lead to it.
    pub fn found_at(self, stack: &[Instruction]) -> Finding {
        Finding {
            reason: self.reason,
            notes: notes(self.note, stack),
            advice: self.advice,
            is_provisional: false,
        }
    }

    fn seen_at(self, sighting: &Sighting) -> Finding {
        let what = match sighting.act {
            Act::Lent(Some(callee)) | Act::Passed(callee) if self.note.ends_with("passed") => {
                format!("{} to '{}'", self.note, callee.short_name())
            }
            Act::Lent(None) if self.note.ends_with("passed") => {
                format!("{} to a call through a pointer", self.note)
            }
            Act::Stored(Store::Global(global)) if self.note.ends_with("stored") => {
                format!("{} in '{}'", self.note, demangle(&global.name()))
            }
            _ => self.note.to_owned(),
        };
        Finding { notes: notes(&what, &sighting.stack), ..self.found_at(&[]) }
    }
}

/// One for the line where `what` happens. That may be deep in a library, so the outermost line gets another.
fn notes(what: &str, stack: &[Instruction]) -> Vec<Note> {
    let mut places: Vec<_> = stack.iter().flat_map(|&place| source::places(place)).flatten().collect();
    places.retain(|place| !source::is_in_coroutine_header(place));
    let Some(outer) = places.pop() else { return Vec::new() };
    let inner = places.into_iter().find(|inner| (&inner.file, inner.line) != (&outer.file, outer.line));
    let messages = [format!("{what} here"), "by way of this line".into()];
    inner
        .into_iter()
        .chain([outer])
        .zip(messages)
        .map(|(location, message)| Note { location, message })
        .collect()
}

/// Those of `sightings` that happen while nothing throws and no suspended caller is destroyed. The call that has made
/// the frame counts as reached, as it may be in a handler.
fn usual(sightings: &[Sighting], made: Instruction) -> Vec<Sighting> {
    let mut blocks = Map::default();
    let mut is_usual = |place: &Instruction| {
        let function = place.function();
        let starts =
            [function.entry(), made.block()].into_iter().filter(|start| start.function() == function);
        blocks.entry(function).or_insert_with(|| closure(starts, usual_successors)).contains(&place.block())
    };
    sightings.iter().filter(|sighting| sighting.stack.iter().all(&mut is_usual)).cloned().collect()
}

impl Sighting {
    fn is_in_callee(&self) -> bool {
        self.stack.len() > 1
    }

    /// Whether the handle or its owner goes where it cannot be followed.
    fn escapes(&self) -> bool {
        matches!(self.act, Act::Lent(_) | Act::Stored(_))
    }
}
