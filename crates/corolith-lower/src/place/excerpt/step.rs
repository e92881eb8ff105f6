//! A resume function in a form that returns the handle which it would transfer to, and that runs nothing by which
//! other code could tell whether its parent is suspended. Such code is left to a detour.
//!
//! Assumes that code which may hand the coroutine on comes after a `Publishes` marker.

use super::Signs;
use super::detour::{self, Detour};
use crate::analysis::effects::{Contained, Reliance};
use crate::analysis::frames::Known;
use crate::ir::graph::{closure, following};
use crate::ir::header::Slot;
use crate::ir::marker::Marker;
use crate::place::account::Account;
use crate::place::apply::embed::skip_frees;
use crate::{Map, Set};
use corolith_llvm::{Block, Builder, Function, Host, Instruction, Opcode, Type};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct StepKind {
    /// Whether the frame is expected not to have started.
    pub is_first: bool,
    pub hearing: Hearing,
}

/// Where unknown code, or another thread, could get at the parent.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Hearing {
    Anywhere,
    /// Only once the child has recorded its state.
    WhenSuspending,
}

pub struct StepCode {
    host: Host,
    /// It takes the frame and the slots for its detour, and returns the next handle or null.
    pub function: Function,
    /// What the frame must hold, if this has only the code of one state.
    pub signs: Option<Signs>,
    pub detour: Option<Detour>,
    pub reliance: Reliance,
}

impl Drop for StepCode {
    fn drop(&mut self) {
        self.host.erase(self.function);
        let unused = self.detour.iter().map(|detour| detour.function).filter(|detour| !detour.is_used());
        unused.for_each(|detour| self.host.erase(detour));
    }
}

impl StepCode {
    /// There is none if every way through it would take the detour.
    pub(super) fn of(account: &Account, frame: Known, kind: StepKind) -> Option<StepCode> {
        let resume = frame.function(Slot::Resume);
        let signs = frame.summary()?.signs_of_starting.filter(|_| kind.is_first);
        let signs = signs.and_then(|signs| Signs::of(resume.module(), signs));
        let function = returning_form(resume, &[resume.module().pointer()]);
        let mut code =
            StepCode { host: *account.cx, function, signs, detour: None, reliance: Set::default() };
        let has_freed = skip_frees(function, |freed| freed == function.parameter(0));
        match &code.signs {
            Some(signs) => signs.specialize(function, || account.tidy_excerpt(function)),
            None if has_freed => account.tidy_excerpt(function),
            None => {}
        }

        let marks = Marker::Publishes.calls_in(function);
        let heard: Vec<Instruction> = match kind.hearing {
            Hearing::Anywhere => function.instructions().collect(),
            Hearing::WhenSuspending => {
                closure(marks.iter().map(|mark| **mark), following).into_iter().collect()
            }
        };
        let proofs: Map<_, _> = heard.into_iter().map(|heard| (heard, Contained::of([heard]))).collect();
        code.reliance = proofs.values().flatten().flat_map(Contained::reliance).collect();
        let noisy: Set<Block> =
            proofs.iter().filter(|(_, proof)| proof.is_none()).map(|(noise, _)| noise.block()).collect();
        if !noisy.is_empty() {
            code.detour = Some(detour::cut(function, noisy, &frame.symbol())?);
            // One that is sure to sleep gains too little for the code that a detour takes.
            let transfers = |exit: Instruction| exit.opcode() == Opcode::Return && !exit.operand(0).is_null();
            function.blocks().map(Block::terminator).any(transfers).then_some(())?;
        }
        Marker::Publishes.calls_in(function).iter().for_each(|mark| mark.erase());
        if !function.instructions().any(Instruction::may_throw) {
            function.attributes().add("nounwind");
        }
        Some(code)
    }
}

/// A copy of `resume` with `more` parameters, which returns the handle that it would transfer to, or null.
pub fn returning_form(resume: Function, more: &[Type]) -> Function {
    let pointer = resume.module().pointer();
    let step = resume.duplicate_as(pointer, more);
    // What it was found to do with memory leaves out the slots, and includes what follows a transfer.
    step.attributes().remove("memory");
    step.parameter_attributes(0).remove("initializes");
    step.parameter_attributes(0).allow_capture();
    let exits: Vec<_> =
        step.blocks().map(Block::terminator).filter(|exit| exit.opcode() == Opcode::Return).collect();
    for exit in exits {
        let transfer = exit.previous().and_then(|last| last.as_call()).filter(|last| last.is_must_tail());
        Builder::before(exit).ret(Some(transfer.map_or(pointer.null(), |transfer| transfer.operand(0))));
        exit.erase();
        transfer.iter().for_each(|transfer| transfer.erase());
    }
    step
}
