//! Places in the source.

use crate::analysis::frames::Known;
use crate::findings::SourceCall;
use crate::ir::header::Slot;
use corolith_llvm::{Function, Instruction};
use corolith_report::Location;
use std::path::Path;

/// The line of the function's own source that `instruction` comes from, through any inlining.
pub fn location(instruction: Instruction) -> Option<Location> {
    instruction.location()?.outermost().position().map(located)
}

/// The place of `instruction`, and then that of each call which it was inlined through.
pub fn places(instruction: Instruction) -> impl Iterator<Item = Option<Location>> {
    let locations = instruction.location().into_iter().flat_map(|innermost| innermost.outwards());
    locations.map(|location| location.position().map(located))
}

/// The call that has made `frame`, given an instruction of its ramp.
pub fn call_of_frame(place: Instruction, callee: String, frame: Option<Known>) -> SourceCall {
    // Code that has no debug information gets the place of its call when it is inlined.
    let has_own_lines =
        frame.is_none_or(|frame| frame.function(Slot::Resume).artificial_location().is_some());
    SourceCall { callee, places: places(place).skip(usize::from(has_own_lines)).collect() }
}

/// Whether it is in the C++ standard's `<coroutine>`, whose functions only wrap what the compiler does.
pub fn is_in_coroutine_header(place: &Location) -> bool {
    is_in(place, "coroutine") || is_in(place, "__coroutine/coroutine_handle.h")
}

/// `file` may be relative.
pub fn is_in(place: &Location, file: &str) -> bool {
    Path::new(&place.file).ends_with(file.trim_start_matches("./"))
}

pub fn definition(function: Function) -> Option<Location> {
    function.position().map(located)
}

pub fn located((file, line, column): (String, u32, u32)) -> Location {
    Location { file, line, column }
}
