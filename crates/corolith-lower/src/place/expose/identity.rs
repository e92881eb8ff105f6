//! Decides whether two handles are the same, where each can only be one of the frames in sight.
//!
//! LLVM cannot tell an alloca from the coroutine's own frame, and a comparison that stays keeps
//! the alloca in memory.
//!
//! Assumes that two different frames have different addresses. That holds while both are alive, and to
//! compare the handle of a dead one has no defined result.

use crate::Map;
use crate::analysis::frames::Known;
use crate::analysis::pointers::alternatives;
use crate::context::Context;
use crate::ir::graph::closure;
use crate::ir::intrinsic::Intrinsic;
use crate::place::apply::claims;
use corolith_llvm::{Builder, Function, Instruction, Opcode, Predicate, Value};

/// Returns whether anything changed.
pub fn decide_comparisons(cx: Context, function: Function) -> bool {
    let comparisons: Vec<_> = function
        .instructions()
        .filter(|test| test.opcode() == Opcode::Compare && !claims::serves_claim(*test))
        .collect();
    let title = || "decide a comparison of handles".into();
    comparisons.into_iter().fold(false, |changed, comparison| {
        changed | cx.rewrite(function, title, || decide(comparison).is_some())
    })
}

fn is_embedded(value: Value) -> bool {
    Known::at(value).is_some_and(Known::is_embedded)
}

fn is_frame(value: Value) -> bool {
    is_embedded(value) || Intrinsic::of(value) == Some(Intrinsic::Begin)
}

fn decide(comparison: Instruction) -> Option<()> {
    let is_equality = match comparison.predicate()? {
        Predicate::Equal => true,
        Predicate::NotEqual => false,
        Predicate::UnsignedLess => return None,
    };
    let side = (0..2).find(|&side| is_frame(comparison.operand(side)))?;
    let (frame, handle) = (comparison.operand(side), comparison.operand(1 - side));
    let values = closure([handle], |value| alternatives(value).unwrap_or_default());
    // The coroutine's own frame may be in static storage, and so be a constant.
    let is_decided = |&value: &Value| {
        alternatives(value).is_some()
            || is_frame(value)
            || value.is_null()
            || value.is_constant() && is_embedded(frame)
    };
    (values.iter().all(is_decided) && values.iter().chain([&frame]).any(|&value| is_embedded(value)))
        .then_some(())?;

    // Each phi and select gets a partner that chooses among the answers, with its operands set afterwards.
    let (module, unset) = (comparison.module(), comparison.ty().poison());
    let answer = |&value: &Value| match value.as_instruction().filter(|_| alternatives(value).is_some()) {
        Some(phi) if phi.opcode() == Opcode::Phi => *Builder::before(phi).phi(comparison.ty()),
        Some(choice) => Builder::before(choice).freeze(unset),
        None => module.boolean((value == frame) == is_equality),
    };
    let answers: Map<Value, Value> = values.iter().map(|value| (*value, answer(value))).collect();
    for (value, partner) in &answers {
        let Some((choice, partner)) = value.as_instruction().zip(partner.as_instruction()) else { continue };
        let of = |index: u32| answers[&choice.operand(index)];
        match choice.opcode() {
            Opcode::Phi => {
                choice.incoming().for_each(|(value, from)| _ = partner.add_incoming(answers[&value], from))
            }
            Opcode::Select => {
                partner.set_operand(0, Builder::before(partner).select(choice.operand(0), of(1), of(2)))
            }
            _ => partner.set_operand(0, of(0)),
        }
    }
    comparison.replace_with(answers[&handle]);
    Some(())
}
