//! Lowers `coro.alloca.*`: on the stack if it is freed before any suspend, and else with the allocator.

use super::dynamic_allocas::{STACK_RESTORE, STACK_SAVE};
use crate::abi::header;
use crate::allocator::Allocator;
use crate::graph::{closure, following};
use crate::intrinsic::{Calls, Intrinsic};
use corolith_llvm::{Builder, Call, Function, Instruction, Value};

pub fn lower(function: Function, allocator: impl Fn() -> Allocator) {
    for alloc in Calls::of(function).to(Intrinsic::AllocaAlloc) {
        let (frees, gets): (Vec<_>, Vec<_>) =
            alloc.users().partition(|&user| Intrinsic::of(*user) == Some(Intrinsic::AllocaFree));
        let alive = closure(
            [*alloc],
            |current| if frees.contains(&current) { Vec::new() } else { following(current) },
        );
        let memory = match alive.iter().any(|&other| Intrinsic::of(*other) == Some(Intrinsic::Yield)) {
            true => on_heap(alloc, &frees, allocator()),
            false => on_stack(alloc, &frees),
        };
        let memory = Builder::before(*alloc).cast_pointer(memory, function.module().pointer());
        gets.into_iter().for_each(|get| get.replace_with(memory));
        frees.into_iter().chain([*alloc]).for_each(Instruction::erase);
    }
}

fn alignment(alloc: Call) -> u64 {
    alloc.operand(1).as_integer().expect("validated").max(1)
}

fn on_stack(alloc: Call, frees: &[Instruction]) -> Value {
    let (builder, stack_pointer) = (Builder::before(*alloc), alloc.module().stack_pointer());
    let saved = builder.call_intrinsic(STACK_SAVE, &[stack_pointer], &[]).value();
    frees.iter().for_each(|&free| {
        _ = Builder::before(free).call_intrinsic(STACK_RESTORE, &[stack_pointer], &[saved])
    });
    let memory = builder.alloca(alloc.module().integer(8), alignment(alloc));
    memory.set_operand(0, alloc.operand(0));
    *memory
}

fn on_heap(alloc: Call, frees: &[Instruction], allocator: Allocator) -> Value {
    let (builder, integer) = (Builder::before(*alloc), allocator.size_type());
    let slack = alignment(alloc).saturating_sub(header::size(alloc.module()));
    let size = builder.resize(alloc.operand(0), integer);
    let block = allocator
        .allocate(&builder, if slack > 0 { builder.add(size, integer.constant(slack)) } else { size });
    frees.iter().for_each(|&free| allocator.deallocate(&Builder::before(free), block));
    if slack > 0 { builder.align_up(block, alignment(alloc)) } else { block }
}
