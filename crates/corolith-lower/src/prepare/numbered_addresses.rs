//! Finds the locals whose address the program turns into an integer.
//!
//! Such an integer outlives its turn of a loop. LLVM takes it to be the same in the next turn and folds
//! what depends on that, so the local must have one address even if a suspend lies between the turns.
//!
//! Assumes that the address gets to the cast by variables, arguments and results, and not by a member of
//! an object. The difference of two addresses says nothing of where either is.

use super::is_prepared;
use crate::Map;
use crate::addresses::{SCOPE_START, calls};
use crate::graph::{closure, following};
use crate::intrinsic::is_suspend;
use corolith_llvm::{Function, Instruction, Module, Opcode, Value};

/// On a local that must have the same address in each turn of its scope.
pub const PINNED: &str = "corolith.pinned";

pub fn is_address(integer: Value) -> bool {
    integer.as_instruction().is_some_and(|cast| cast.opcode() == Opcode::PointerToInteger)
}

/// To be called before anything is optimised.
pub fn pin_locals(module: Module) {
    let functions = module.functions();
    let is_difference =
        |user: Instruction| user.opcode() == Opcode::Arithmetic && user.operands().all(is_address);
    let casts = functions
        .iter()
        .flat_map(|function| function.instructions())
        .filter(|cast| is_address(**cast) && !cast.users().all(is_difference));
    let positions = |function: Function| {
        (0..).zip(function.parameters()).map(move |(index, parameter)| (parameter, (function, index)))
    };
    let parameters: Map<Value, (Function, u32)> =
        functions.iter().flat_map(|&function| positions(function)).collect();
    let sources = |pointer: Value| match (pointer.as_instruction(), parameters.get(&pointer)) {
        (Some(instruction), _) => inputs(instruction),
        (_, Some(&(function, index))) => {
            function.call_sites().iter().map(|call| call.operand(index)).collect()
        }
        _ => Vec::new(),
    };
    for local in
        closure(casts.map(|cast| cast.operand(0)), sources).into_iter().filter_map(Value::as_instruction)
    {
        if local.is_static_alloca() && is_prepared(local.function()) && restarts_after_suspend(local) {
            local.set_tagged(PINNED, true);
        }
    }
}

/// The pointers that the result of `instruction` may be made from.
fn inputs(instruction: Instruction) -> Vec<Value> {
    let is_pointer = |operand: &Value| operand.ty().is_pointer();
    match instruction.opcode() {
        Opcode::Load => {
            let variable =
                instruction.operand(0).as_instruction().filter(|variable| variable.is_static_alloca());
            let stores = variable
                .into_iter()
                .flat_map(|variable| variable.uses())
                .filter(|used| used.user.opcode() == Opcode::Store && used.index == 1);
            stores.map(|used| used.user.operand(0)).filter(is_pointer).collect()
        }
        _ => instruction.operands().filter(is_pointer).collect(),
    }
}

fn restarts_after_suspend(local: Instruction) -> bool {
    let starts: Vec<_> = local.users().filter(|&user| calls(user, SCOPE_START)).collect();
    let suspends = closure(starts.iter().copied(), following).into_iter().filter(|&place| is_suspend(place));
    let later = closure(suspends, following);
    starts.iter().any(|start| later.contains(start))
}
