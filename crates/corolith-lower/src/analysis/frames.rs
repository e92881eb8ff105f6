//! Frames whose coroutine is known, because this function made them with this module's own ramp, or is
//! one of their continuations.
//!
//! Assumes that no program rewrites the header of a frame that a compiler made, and that a null handle is
//! never resumed or destroyed.

use super::pointers::choices;
use crate::ir::graph::closure;
use crate::ir::header::Slot;
use crate::ir::marker::Marker;
use crate::ir::tags::{EMBEDDED, PART_OF, SUMMARY, Summary};
use corolith_llvm::{Call, Function, Instruction, Opcode, Value};
use corolith_plan::Extent;

/// A frame marker: the place where a ramp starts a frame that is on the heap unless it is elided.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Site(pub Call);

impl Site {
    pub fn all_in(function: Function) -> Vec<Site> {
        Marker::Frame.calls_in(function).into_iter().map(Site).collect()
    }

    pub fn handle(self) -> Value {
        self.0.value()
    }

    pub fn memory(self) -> Value {
        self.0.operand(0)
    }

    /// The marker that decides on the allocation, if it serves this site alone.
    pub fn allocates(self) -> Option<Instruction> {
        let marker = self
            .0
            .operand(1)
            .as_instruction()
            .filter(|&marker| Marker::of(*marker) == Some(Marker::Allocates))?;
        let flows = closure([*marker], |value| {
            value.users().filter(|user| user.opcode() == Opcode::Phi).map(Instruction::value)
        });
        let sites =
            flows.into_iter().flat_map(Value::users).filter(|&user| Marker::of(*user) == Some(Marker::Frame));
        (sites.count() == 1).then_some(marker)
    }

    /// Its resume, destroy and cleanup functions.
    pub fn functions(self) -> [Value; 3] {
        [2, 3, 4].map(|index| self.0.operand(index))
    }

    pub fn extent(self) -> Extent {
        let [size, align] = [5, 6].map(|index| self.0.operand(index).as_integer().expect("a constant"));
        Extent { size, align }
    }

    /// The name of the coroutine.
    pub fn symbol(self) -> String {
        self.0.operand(2).as_function().map_or_else(String::new, symbol_of)
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Known {
    /// A frame marker, the alloca of an elided frame, or the marker by which a continuation knows its own frame.
    pub origin: Instruction,
    resume: Function,
    destroy: Function,
    /// What the destroy slot holds if the frame is embedded.
    pub cleanup: Function,
}

impl Known {
    /// The frame that `origin` itself is.
    pub fn at(origin: Value) -> Option<Known> {
        let origin = origin.as_instruction()?;
        let functions = match origin.opcode() {
            Opcode::Alloca => origin.annotation(EMBEDDED).try_into().ok()?,
            _ if Marker::of(*origin) == Some(Marker::Frame) => Site(origin.as_call()?).functions(),
            _ if Marker::of(*origin) == Some(Marker::Own) => [1, 2, 3].map(|index| origin.operand(index)),
            _ => return None,
        };
        let [resume, destroy, cleanup] = functions.map(Value::as_function);
        Some(Known { origin, resume: resume?, destroy: destroy?, cleanup: cleanup? })
    }

    /// The frame that `handle` is, if it is not null.
    pub fn behind(handle: Value) -> Option<Known> {
        let mut origins = choices(handle).filter(|(choice, _)| !choice.is_null() && !choice.is_undefined());
        origins
            .next()
            .filter(|&(_, offset)| offset == 0 && origins.next().is_none())
            .and_then(|(origin, _)| Known::at(origin).or_else(|| Known::own(origin)))
    }

    /// The frame of the continuation whose parameter `handle` is.
    fn own(handle: Value) -> Option<Known> {
        let mut users = handle.is_argument().then(|| handle.users()).into_iter().flatten();
        Known::at(*users.find(|&user| Marker::of(*user) == Some(Marker::Own))?)
    }

    pub fn is_own(self) -> bool {
        Marker::of(*self.origin) == Some(Marker::Own)
    }

    pub fn symbol(self) -> String {
        symbol_of(self.resume)
    }

    pub fn summary(self) -> Option<Summary> {
        SUMMARY.get(self.destroy.attributes())
    }

    /// Whether a parent that transfers to it waits for nothing but its code.
    pub fn runs_through(self) -> bool {
        self.summary().is_some_and(|summary| !summary.may_sleep)
    }

    pub fn is_embedded(self) -> bool {
        self.origin.opcode() == Opcode::Alloca
    }

    pub fn function(self, slot: Slot) -> Function {
        match slot {
            Slot::Resume => self.resume,
            Slot::Destroy => self.destroy,
        }
    }
}

/// The symbol of the coroutine that `function` is a continuation of, or else its own.
pub fn symbol_of(function: Function) -> String {
    PART_OF.get(function.attributes()).unwrap_or_else(|| function.name().to_string())
}

/// The marker calls through `slot` whose frame is known.
pub fn known_calls(function: Function, slot: Slot) -> Vec<(Call, Known)> {
    let calls = slot.marker().calls_in(function).into_iter();
    calls.filter_map(|call| Some((call, Known::behind(call.operand(0))?))).collect()
}
