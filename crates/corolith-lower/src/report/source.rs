//! Places in the source.

use corolith_llvm::{Function, Instruction};
use corolith_report::Location;

/// The line of the function's own source that `instruction` comes from, through any inlining.
pub fn location(instruction: Instruction) -> Option<Location> {
    instruction.location()?.outermost().position().map(located)
}

pub fn definition(function: Function) -> Option<Location> {
    function.position().map(located)
}

pub fn located((file, line, column): (String, u32, u32)) -> Location {
    Location { file, line, column }
}
