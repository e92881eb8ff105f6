//! Lowers `coro.alloca.*`: on the stack if it is freed before any suspend, and else with the allocator.
//!
//! Assumes:
//! - Memory that is freed on some path is freed on each that ends the coroutine, and once only.
//! - The allocator does not fail, takes an integer wide enough for the size, and aligns its blocks to two
//!   pointers.

use super::dynamic_allocas::{STACK_RESTORE, STACK_SAVE};
use crate::ir::allocator::Allocator;
use crate::ir::graph::{closure, following};
use crate::ir::header;
use crate::ir::intrinsic::{Calls, Intrinsic};
use crate::ir::memory::calls;
use crate::ir::tags::OWN_LOCAL;
use crate::{Map, Set};
use corolith_llvm::{Builder, Call, Function, Instruction, Value};

pub fn lower(function: Function, allocator: impl Fn() -> Allocator) {
    let lives: Map<_, _> = Calls::of(function).to(Intrinsic::AllocaAlloc).map(|it| (it, life(it))).collect();
    let stacked: Vec<_> = lives.keys().map(|&alloc| (alloc, suits_stack(alloc, &lives))).collect();
    for (alloc, is_stacked) in stacked {
        let frees = frees(alloc);
        let memory = match is_stacked {
            _ if frees.is_empty() => until_the_end(alloc),
            true => on_stack(alloc, &frees),
            false => on_heap(alloc, &frees, allocator()),
        };
        let memory = Builder::before(*alloc).cast_pointer(memory, function.module().pointer());
        frees.into_iter().for_each(Instruction::erase);
        alloc.users().for_each(|get| get.replace_with(memory));
        alloc.erase();
    }
}

fn frees(alloc: Call) -> Vec<Instruction> {
    alloc.users().filter(|&user| Intrinsic::of(*user) == Some(Intrinsic::AllocaFree)).collect()
}

/// What can run while the memory of `alloc` is in use, its frees included.
fn life(alloc: Call) -> Set<Instruction> {
    let frees = frees(alloc);
    closure(
        following(*alloc),
        |current| if frees.contains(&current) { Vec::new() } else { following(current) },
    )
}

/// Whether the stack is there throughout, and popping it frees nothing that is in use.
fn suits_stack(alloc: Call, lives: &Map<Call, Set<Instruction>>) -> bool {
    let frees = frees(alloc);
    lives[&alloc].iter().all(|&other| match Intrinsic::of(*other) {
        Some(Intrinsic::Yield | Intrinsic::Suspend) => false,
        Some(Intrinsic::AllocaAlloc) => {
            let inner = &lives[&other.as_call().expect("an intrinsic")];
            !frees.iter().any(|free| inner.contains(free))
        }
        _ => !other.is_dynamic_alloca() && !calls(other, STACK_RESTORE),
    })
}

/// Zero stands for what `malloc` gives.
fn alignment(alloc: Call) -> u64 {
    match alloc.operand(1).as_integer().expect("validated") {
        0 => header::size(alloc.module()),
        bytes => bytes,
    }
}

fn plain_alloca(alloc: Call) -> Instruction {
    let memory = Builder::before(*alloc).alloca(alloc.module().integer(8), alignment(alloc));
    memory.set_operand(0, alloc.operand(0));
    memory
}

/// Memory that is never freed is like that of any alloca, and moves to the heap if it has to.
fn until_the_end(alloc: Call) -> Value {
    let memory = plain_alloca(alloc);
    memory.set_tagged(OWN_LOCAL, true);
    *memory
}

fn on_stack(alloc: Call, frees: &[Instruction]) -> Value {
    let (builder, stack_pointer) = (Builder::before(*alloc), alloc.module().stack_pointer());
    let saved = builder.call_intrinsic(STACK_SAVE, &[stack_pointer], &[]).value();
    frees.iter().for_each(|&free| {
        _ = Builder::before(free).call_intrinsic(STACK_RESTORE, &[stack_pointer], &[saved])
    });
    *plain_alloca(alloc)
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
