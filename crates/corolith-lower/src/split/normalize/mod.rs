//! Rewrites a coroutine, without changing its meaning, into the form that [`crate::split::shape`] describes.

pub mod by_value;
pub mod dynamic_allocas;
pub mod equal_phis;
pub mod error_slots;
pub mod funclets;
pub mod handover;
pub mod hoisted;
pub mod live_fields;
mod ramp_addresses;
pub mod scoped_allocas;
pub mod yields;

use crate::Set;
use crate::analysis::paths::before_begin;
use crate::analysis::pointers::{all_uses, separate_early_locals};
use crate::ir::graph::result_successors;
use crate::ir::intrinsic::{Calls, Intrinsic, save_of};
use crate::ir::marker::{Marker, transfer_before};
use crate::prepare::awaits;
use crate::report::diagnostics::Result;
use corolith_llvm::{Block, Builder, Call, Function, Instruction, Opcode};
use dynamic_allocas::Restores;

pub fn coroutine(function: Function, begin: Call) -> Result<Restores> {
    function.stop_tracking_assignments();
    funclets::unbind_after_suspends(function);
    funclets::keep_thrown_objects_on_stack(function);
    by_value::copy_parameters(function);
    number_labels(function);
    dynamic_allocas::hoist_constant(function);
    promote_early_pointers(begin);
    ramp_addresses::repeat_early_casts(begin);
    ramp_addresses::pass_objects_on(begin);
    ramp_addresses::keep_return_objects(function);
    separate_early_locals(begin);
    let calls = Calls::of(function);
    for (intrinsic, call) in calls.iter() {
        match intrinsic {
            _ if intrinsic.is_await() => _ = awaits::call_wrapper(call)?,
            Intrinsic::Save if !call.is_used() => call.erase(),
            _ => {}
        }
    }
    for transfer in Marker::Transfer.calls_in(function) {
        match awaits::suspend_after(*transfer)? {
            Some(suspend) => transfer.move_before(*suspend),
            None => transfer.erase(),
        }
    }
    calls.to(Intrinsic::Suspend).for_each(|suspend| give_save(suspend, begin));
    let restores = dynamic_allocas::renew_saved_stacks(function);
    split_blocks(function);
    Ok(restores)
}

/// Unoptimised code invokes functions that turn out not to throw. A handler that only those lead to may have
/// the one way to a suspend, whose locals would take room in the frame.
pub fn drop_idle_handlers(function: Function) {
    // With other personalities, a fault of the processor may unwind too.
    if function.has_landing_pad_personality() {
        let invokes = function.blocks().filter_map(|block| block.terminator().as_call());
        let idle: Vec<_> =
            invokes.filter(|call| call.opcode() == Opcode::Invoke && call.is("nounwind")).collect();
        idle.into_iter().for_each(|invoke| _ = invoke.without_handler());
    }
}

/// A label has a different address in each part, so labels become numbers and jumps to them switches.
fn number_labels(function: Function) {
    let module = function.module();
    let jumps: Vec<_> = function
        .blocks()
        .map(Block::terminator)
        .filter(|jump| jump.opcode() == Opcode::IndirectBranch)
        .collect();
    let labels: Set<Block> = function.blocks().filter(|block| block.address().is_some()).collect();
    let number = |label: Block| labels.get_index_of(&label).map(|index| index as u64 + 1);
    for &label in &labels {
        let number = module.address_integer().constant(number(label).expect("a label"));
        label.replace_address(label.address().expect("a label").ty().at_address(number));
    }
    for jump in jumps {
        let mut cases = crate::Map::default();
        for target in jump.successors() {
            if number(target).is_none_or(|number| cases.insert(number, target).is_some()) {
                target.forget_edge_from(jump.block());
            }
        }
        let nowhere = function.append_block("");
        Builder::at_end(nowhere).unreachable();
        let builder = Builder::before(jump);
        builder.switch(builder.address_of(jump.operand(0)), nowhere, cases);
        jump.erase();
    }
    function.remove_unreachable_blocks();
}

/// A local's address that is taken before the frame exists can follow the local into the frame
/// only if it is a value, and not in memory.
fn promote_early_pointers(begin: Call) {
    let function = begin.function();
    let prologue = before_begin(begin);
    let stored_addresses: Set<Instruction> = (prologue.iter().filter(|alloca| alloca.is_static_alloca()))
        .flat_map(|alloca| all_uses(**alloca))
        .filter(|used| {
            used.user.opcode() == Opcode::Store && used.index == 0 && prologue.contains(&used.user)
        })
        .filter_map(|used| used.user.operand(1).as_instruction())
        .filter(|holder| holder.is_promotable())
        .collect();
    if !stored_addresses.is_empty() {
        function.promote(&Vec::from_iter(stored_addresses));
        promote_early_pointers(begin);
    }
}

fn give_save(suspend: Call, begin: Call) {
    if save_of(suspend).is_none() {
        let builder = Builder::before(*transfer_before(suspend).unwrap_or(suspend));
        suspend.set_operand(0, builder.call_intrinsic("llvm.coro.save", &[], &[begin.value()]).value());
    }
}

/// Ends a block wherever the state of the frame changes, and gives each call's result a block to start in.
pub fn split_blocks(function: Function) {
    // From the back, so that each split moves only the instructions up to the previous one.
    for (intrinsic, call) in Calls::of(function).iter().collect::<Vec<_>>().into_iter().rev() {
        let next = call.next().expect("not a terminator");
        match intrinsic {
            Intrinsic::Free => _ = call.split_before(),
            Intrinsic::Begin | Intrinsic::Save | Intrinsic::End => _ = next.split_before(),
            Intrinsic::Suspend => {
                let after = next.split_before();
                confine_result(call, after);
            }
            _ => {}
        }
    }
    for call in function
        .blocks()
        .map(Block::terminator)
        .filter(|call| call.opcode().is_call() && call.is_used())
        .collect::<Vec<_>>()
    {
        for index in result_successors(call) {
            let target = call.successors().nth(index).expect("in range");
            let shared = target.predecessors().nth(1).is_some();
            if shared { call.split_edge(index).expect("a normal edge") } else { target }.fold_phis();
        }
    }
}

/// The result of a suspend is a constant in each part, but only in the block right after it.
fn confine_result(suspend: Call, after: Block) {
    let mut distant = suspend.uses();
    distant.retain(|used| used.block() != after);
    if !distant.is_empty() {
        let copy = Builder::before(after.first_free_place().expect("a plain block")).freeze(suspend.value());
        distant.into_iter().for_each(|used| used.set(copy));
    }
}
