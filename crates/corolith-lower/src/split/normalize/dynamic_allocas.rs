//! Allocas whose size or number is known only at run time.
//!
//! Those that cross no suspend stay on the stack. The others become blocks on the heap, chained
//! newest first, which are freed wherever the stack would have been unwound past them.
//!
//! Assumes:
//! - The stack grows downwards.
//! - The allocator takes an integer wide enough for the count. If it fails, the program traps.
//! - Blocks may wait for the coroutine's end if a `stackrestore` does not take a `stacksave` directly.
//! - A coroutine that unwinds is destroyed afterwards, or passes a `coro.free` after which it uses no block.

use crate::analysis::pointers::all_uses;
use crate::ir::allocator::Allocator;
use crate::ir::graph::{closure, following, fork, is_in_loop};
use crate::ir::intrinsic::{Calls, Intrinsic, flag, is_suspend};
use crate::ir::memory::{calls, erase_scope_markers, is_scope_marker};
use crate::{Map, Set};
use corolith_llvm::{Builder, Dominators, Function, Instruction, Opcode, Predicate, Value};

pub const STACK_SAVE: &str = "llvm.stacksave";
pub const STACK_RESTORE: &str = "llvm.stackrestore";

/// A `stackrestore` whose `stacksave` is known.
struct Restore {
    save: Instruction,
    /// The allocas that are made after the save.
    popped: Vec<Instruction>,
    /// Those of them of which an earlier turn of a loop may have left an instance below the save.
    outlasting: Set<Instruction>,
}

#[derive(Default)]
pub struct Restores(Map<Instruction, Restore>);

impl Restores {
    /// Each `stackrestore`, with each alloca of which it leaves no instance.
    pub fn popped(&self) -> impl Iterator<Item = (Instruction, Instruction)> {
        self.0.iter().flat_map(|(&place, restore)| {
            let ended = restore.popped.iter().filter(|alloca| !restore.outlasting.contains(*alloca));
            ended.map(move |&alloca| (place, alloca))
        })
    }

    fn of(function: Function, saves: &[Instruction]) -> Restores {
        let (dominators, allocas) = (Dominators::of(function), dynamic(function));
        let mut restores = Map::default();
        for &save in saves {
            let popped: Vec<_> =
                allocas.iter().copied().filter(|&alloca| dominators.dominates(save, alloca)).collect();
            for place in save.users().filter(|&user| calls(user, STACK_RESTORE)) {
                restores.insert(place, Restore { save, popped: popped.clone(), outlasting: Set::default() });
            }
        }
        for alloca in allocas {
            let pops = |place| restores.get(&place).is_some_and(|it: &Restore| it.popped.contains(&alloca));
            let life = closure([alloca], |place| if pops(place) { Vec::new() } else { following(place) });
            for restore in restores.values_mut().filter(|restore| life.contains(&restore.save)) {
                restore.outlasting.insert(alloca);
            }
        }
        Restores(restores)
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

    let restores = Restores::of(function, &saves);
    let is_untraced = |place: &Instruction| calls(*place, STACK_RESTORE) && !restores.0.contains_key(place);
    let untraced: Vec<_> = function.instructions().filter(is_untraced).collect();
    let base = (!untraced.is_empty()).then(|| {
        let first = function.entry().instructions().find(|first| !first.is_static_alloca());
        *Builder::before(first.expect("a terminator at least")).call_intrinsic(
            STACK_SAVE,
            &[stack_pointer],
            &[],
        )
    });
    base.into_iter().for_each(|base| untraced.iter().for_each(|&restore| confine(restore, base)));

    let variables: Vec<_> = saves.into_iter().chain(base).filter_map(Instruction::demote).collect();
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

/// A pointer that has come through memory or a phi may have been saved before a suspend. Then anything from
/// the top of the stack to its `base` is safe to restore, and nothing else is.
fn confine(restore: Instruction, base: Instruction) {
    let (builder, saved) = (Builder::before(restore), restore.operand(0));
    let top = builder.address_of(builder.call_intrinsic(STACK_SAVE, &[base.ty()], &[]).value());
    let [wanted, deepest] = [saved, *base].map(|pointer| builder.subtract(builder.address_of(pointer), top));
    let is_inside = builder.compare(Predicate::UnsignedLess, wanted, deepest);
    restore.set_operand(0, builder.select(is_inside, saved, builder.cast_pointer(*base, saved.ty())));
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

    for (&restore, Restore { save, popped, .. }) in &mut restores.0 {
        if popped.extract_if(.., |alloca| allocas.contains(alloca)).count() > 0 {
            chain.free_down_to(*Builder::before(*save).load(pointer, *chain.newest), restore);
        }
    }
    let calls = Calls::of(function);
    let frees: Vec<_> = calls.to(Intrinsic::Free).map(|free| *free).collect();
    let is_switch = calls.first(Intrinsic::Id).is_some();
    let frees_last = !frees.is_empty() && (!is_switch || !may_be_used_after(&frees, allocas));
    allocas.iter().for_each(|&alloca| chain.replace(alloca));
    match frees_last {
        true => frees.into_iter().for_each(|free| chain.free_down_to(pointer.null(), free)),
        false => chain.free_when_finished(&calls),
    }
    // A coroutine that has unwound is destroyed from a suspend that it never reached. No value gets there.
    if !is_switch || !calls.to(Intrinsic::End).any(flag) {
        function.promote(&[chain.newest]);
    }
}

/// A front end may ask `coro.free` for the frame's memory well before it frees that.
fn may_be_used_after(frees: &[Instruction], allocas: &[Instruction]) -> bool {
    let later = closure(frees.iter().copied(), following);
    let mut uses = allocas.iter().flat_map(|alloca| all_uses(**alloca));
    later.iter().any(|&other| is_suspend(other))
        || uses.any(|used| later.contains(&used.user) && !is_scope_marker(used.user))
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
            let leaving = suspend.ty().constant(crate::ir::intrinsic::SUSPENDED);
            builder.store(builder.compare(Predicate::Equal, suspend.value(), leaving), *suspending);
        }
        for end in calls.to(Intrinsic::End).filter(|&end| !flag(end)) {
            let before = end.block();
            let (rest, release) = (end.split_before(), function.append_block("alloca.release"));
            self.free_down_to(module.pointer().null(), Builder::at_end(release).jump(rest));
            fork(before, |builder| *builder.load(module.integer(1), *suspending), rest, release);
        }
        function.promote(&[suspending]);
    }
}
