//! Leaves the destruction of an object on the ramp's stack to the ramp.
//!
//! When the result of `get_return_object` has to be converted, clang keeps it out of the frame,
//! but destroys it along with the promise. In a continuation, that runs the destructor on stack
//! that never held the object. So only the ramp runs that cleanup, on its way out at the latest.
//!
//! Assumes that such a cleanup has clang's form, a flag and one call, and that nothing uses the object after
//! the ramp has returned.

use crate::analysis::paths::comes_to;
use crate::ir::dialect::in_ramp;
use crate::ir::graph::{closure, run_only_if};
use crate::ir::intrinsic::{Calls, Intrinsic, OUTSIDE_FRAME, flag};
use crate::{Map, Set};
use corolith_llvm::{Block, Builder, Call, Function, Instruction, Opcode, Value};

pub fn destroy_in_ramp(function: Function) {
    let module = function.module();
    let objects = function
        .entry()
        .instructions()
        .filter(|alloca| alloca.is_static_alloca() && alloca.is_tagged(OUTSIDE_FRAME));
    let blocks: Set<Block> = objects.flat_map(|object| object.users()).map(Instruction::block).collect();
    let mut cleanups = Map::<Instruction, Vec<Call>>::default();
    for (is_alive, destructor) in blocks.into_iter().filter_map(conditional_cleanup) {
        cleanups.entry(is_alive).or_default().push(destructor);
    }

    // Only the ramp goes on after `coro.end`, so an object that is destroyed there is in no danger.
    let ends: Vec<_> = Calls::of(function).to(Intrinsic::End).filter(|&end| !flag(end)).collect();
    let ended = closure(ends.iter().map(|end| end.block()), Block::successors);
    cleanups
        .retain(|_, destructors| !destructors.iter().any(|destructor| ended.contains(&destructor.block())));

    for (is_alive, destructors) in cleanups {
        Builder::after(is_alive).store(module.boolean(false), *is_alive);
        for end in &ends {
            let (callee, arguments) =
                (destructors[0].called_function().expect("a direct call"), destructors[0].arguments());
            let copy = *Builder::after(**end).call(callee, &Vec::from_iter(arguments));
            run_only_if(|builder| *builder.load(module.integer(1), *is_alive), copy, copy);
        }
        for destructor in destructors {
            let clearing = Builder::before(*destructor).store(module.boolean(false), *is_alive);
            run_only_if(in_ramp, clearing, *destructor);
        }
    }
}

/// The flag and the call, if `block` is `if (flag) destroy(object)` and no more.
fn conditional_cleanup(block: Block) -> Option<(Instruction, Call)> {
    let call = block
        .instructions()
        .next()?
        .as_call()
        .filter(|call| call.next().is_none_or(Instruction::is_terminator))?;
    let [test] = block.predecessors().map(Block::terminator).collect::<Vec<_>>()[..] else { return None };
    let load = test.condition()?.as_instruction().filter(|load| load.opcode() == Opcode::Load)?;
    let is_alive = load.operand(0).as_instruction().filter(|flag| flag.is_promotable())?;
    let [guarded, after] = test.successors().collect::<Vec<_>>()[..] else { return None };
    let is_guarded = test.opcode() == Opcode::Branch && guarded == block && comes_to(block, after);
    let is_object =
        |operand: Value| operand.as_instruction().is_some_and(|alloca| alloca.is_tagged(OUTSIDE_FRAME));
    // On some targets a destructor returns its object.
    let destroys =
        !call.is_used() && call.arguments().all(|operand| is_object(operand) || !operand.is_local());
    (is_guarded && destroys && !call.called_function()?.is_intrinsic()).then_some((is_alive, call))
}
