//! Allocas whose size or number is known only at run time.
//!
//! Those that cross no suspend stay on the stack. The others become blocks on the heap, chained
//! newest first, which are freed wherever the stack would have been unwound past them.

use crate::addresses::{calls, erase_scope_markers};
use crate::allocator::Allocator;
use crate::graph::{fork, is_in_loop};
use crate::intrinsic::{Calls, Intrinsic};
use crate::{Map, Set};
use corolith_llvm::{Builder, Dominators, Function, Instruction, Opcode, Predicate, Value};

pub const STACK_SAVE: &str = "llvm.stacksave";
pub const STACK_RESTORE: &str = "llvm.stackrestore";

/// For each `stackrestore` whose `stacksave` is known, that save and the allocas made since.
#[derive(Default)]
pub struct Restores(Map<Instruction, (Instruction, Vec<Instruction>)>);

impl Restores {
    pub fn popped(&self) -> impl Iterator<Item = (Instruction, Instruction)> {
        self.0
            .iter()
            .flat_map(|(&restore, (_, allocas))| allocas.iter().map(move |&alloca| (restore, alloca)))
    }
}

fn dynamic(function: Function) -> Vec<Instruction> {
    function.instructions().filter(|alloca| alloca.is_dynamic_alloca()).collect()
}

/// An alloca of constant size that runs at most once may as well be in the entry block.
pub fn hoist_constant(function: Function) {
    for alloca in dynamic(function).into_iter().filter(|alloca| alloca.allocated_size().is_some()) {
        if !is_in_loop(alloca.block()) && !alloca.is_argument_block() {
            alloca.move_before(function.entry().instructions().next().expect("a terminator at least"));
        }
    }
}

/// A saved stack pointer means nothing after a suspend. Restoring it there pops all that the
/// continuation has allocated, so each is saved anew after every suspend.
pub fn renew_saved_stacks(function: Function) -> Restores {
    let saves: Vec<_> = function.instructions().filter(|&save| calls(save, STACK_SAVE)).collect();
    let Some(stack_pointer) = saves.first().map(|save| save.ty()) else { return Restores::default() };
    let stores = saves.iter().flat_map(|save| save.users()).filter(|user| user.opcode() == Opcode::Store);
    let holders = stores.filter_map(|store| store.operand(1).as_instruction());
    function.promote(&Vec::from_iter(holders.filter(|holder| holder.is_promotable()).collect::<Set<_>>()));

    let (dominators, allocas) = (Dominators::of(function), dynamic(function));
    let mut restores = Restores::default();
    for &save in &saves {
        let later: Vec<_> =
            allocas.iter().copied().filter(|&alloca| dominators.dominates(save, alloca)).collect();
        restores.0.extend(
            save.users()
                .filter(|&user| calls(user, STACK_RESTORE))
                .map(|restore| (restore, (save, later.clone()))),
        );
    }

    let variables: Vec<_> = saves.into_iter().filter_map(Instruction::demote).collect();
    for suspend in Calls::of(function).to(Intrinsic::Suspend) {
        let builder = Builder::after(*suspend);
        let bottom = builder.call_intrinsic(STACK_SAVE, &[stack_pointer], &[]);
        for variable in &variables {
            builder.store(bottom.value(), **variable);
        }
    }
    function.promote(&variables);
    restores
}

pub fn move_to_heap(
    function: Function,
    allocas: &[Instruction],
    restores: &mut Restores,
    allocator: Allocator,
) {
    let module = function.module();
    let (pointer, entry) = (module.pointer(), Builder::at_entry(function));
    let chain = Chain { newest: entry.variable(pointer), allocator };
    entry.store(pointer.null(), *chain.newest);

    for (&restore, (save, popped)) in &mut restores.0 {
        if popped.extract_if(.., |alloca| allocas.contains(alloca)).count() > 0 {
            chain.free_down_to(*Builder::before(*save).load(pointer, *chain.newest), restore);
        }
    }
    allocas.iter().for_each(|&alloca| chain.replace(alloca));

    let calls = Calls::of(function);
    calls.to(Intrinsic::Free).for_each(|free| chain.free_down_to(pointer.null(), *free));
    if calls.first(Intrinsic::Free).is_none() {
        chain.free_when_finished(&calls);
    }
    function.promote(&[chain.newest]);
}

struct Chain {
    /// The variable that holds the newest block. A block starts with the address of the one before.
    newest: Instruction,
    allocator: Allocator,
}

impl Chain {
    fn replace(&self, alloca: Instruction) {
        let (module, function, before) = (alloca.module(), alloca.function(), alloca.block());
        let (pointer, integer) = (module.pointer(), self.allocator.size_type());
        let rest = alloca.split_before();
        let builder = Builder::before(before.terminator());
        let element = integer.constant(module.allocated_size(alloca.allocated_type()).unwrap_or(0));
        let room = integer.constant(module.pointer_size() + alloca.alignment() - 1);
        // Saturating, so that a size that overflows fails like any other that is too large.
        let no_scale = module.integer(32).null();
        let count = builder.resize(alloca.operand(0), integer);
        let bytes = builder.call_intrinsic("llvm.umul.fix.sat", &[integer], &[count, element, no_scale]);
        let size = builder.call_intrinsic("llvm.uadd.sat", &[integer], &[bytes.value(), room]);
        let block = self.allocator.allocate(&builder, size.value());
        let failed = function.append_block("alloca.failed");
        Builder::at_end(failed).trap();
        fork(before, |builder| builder.is_null(block), failed, rest);

        let builder = Builder::before(alloca);
        builder.store(*builder.load(pointer, *self.newest), block);
        builder.store(block, *self.newest);
        let start = builder.align_up(builder.offset(block, module.pointer_size() as i64), alloca.alignment());
        erase_scope_markers(alloca);
        alloca.replace_with(builder.cast_pointer(start, alloca.ty()));
    }

    fn free_down_to(&self, kept: Value, place: Instruction) {
        let (module, function, before) = (place.module(), place.function(), place.block());
        let pointer = module.pointer();
        let done = place.split_before();
        let (test, pop) = (function.append_block("alloca.test"), function.append_block("alloca.pop"));
        before.terminator().set_successor(0, test);

        let builder = Builder::at_end(test);
        let block = *builder.load(pointer, *self.newest);
        builder.branch(builder.compare(Predicate::Equal, block, kept), done, pop);
        let builder = Builder::at_end(pop);
        builder.store(*builder.load(pointer, block), *self.newest);
        self.allocator.deallocate(&builder, block);
        builder.jump(test);
    }

    /// With no `coro.free` to go by, the coroutine is over when it reaches an end without suspending.
    fn free_when_finished(&self, calls: &Calls) {
        let (module, function) = (self.newest.module(), self.newest.function());
        let entry = Builder::at_entry(function);
        let suspending = entry.variable(module.integer(1));
        entry.store(module.boolean(false), *suspending);
        for suspend in calls.to(Intrinsic::Suspend) {
            let builder = Builder::after(*suspend);
            let leaving = suspend.ty().constant(crate::abi::SUSPENDED);
            builder.store(builder.compare(Predicate::Equal, suspend.value(), leaving), *suspending);
        }
        for end in calls.to(Intrinsic::End).filter(|&end| !crate::intrinsic::flag(end)) {
            let before = end.block();
            let (rest, release) = (end.split_before(), function.append_block("alloca.release"));
            self.free_down_to(module.pointer().null(), Builder::at_end(release).jump(rest));
            fork(before, |builder| *builder.load(module.integer(1), *suspending), rest, release);
        }
        function.promote(&[suspending]);
    }
}
