//! Gives a scope to each temporary that is passed by value and has a destructor.
//!
//! Clang marks none on these. Once captured, one would keep its bytes of the frame to the end of the coroutine.
//!
//! Assumes:
//! - Only the front end calls a destructor between a landing pad and a handler. So a local that is destroyed
//!   whole there, by the destructor of its own class or its first base, is an object of that class. It is not
//!   bare storage whose declaration a jump bypasses.
//! - Such an object is gone after the last destructor that names it. It is gone too when a call that names it
//!   unwinds to where no destructor follows: it was never built, or the program is about to terminate. Where a
//!   member may be built, the front end names the local again, or has stored an address in it.

use super::frame_objects::users;
use crate::Set;
use crate::analysis::paths::normal_successors;
use crate::analysis::pointers::all_uses;
use crate::ir::dialect::mark_scope;
use crate::ir::graph::closure;
use crate::ir::intrinsic::{Calls, Intrinsic, OUTSIDE_FRAME};
use crate::ir::memory::{SCOPE_END, SCOPE_START, is_scope_marker};
use crate::ir::runtime;
use crate::ir::tags::{ARGUMENT, FRAME_OBJECT};
use corolith_llvm::{Block, Builder, Call, Dominators, Function, Instruction, Opcode, Type, Use};

/// The blocks that the searches may visit for each block of the function.
const EFFORT: usize = 16;

/// To be called before anything is inlined.
pub fn add(coroutine: Function) {
    // Under a computed goto, or if it is told to mark nothing, clang leaves named variables unmarked too.
    let marks_variables = coroutine.blocks().all(|block| block.address().is_none())
        && coroutine.instructions().any(is_scope_marker);
    if !marks_variables || !coroutine.has_landing_pad_personality() {
        return;
    }
    let is_cleanup = |block: &Block| !block.instructions().any(runtime::begins_catch);
    let invokes = coroutine.blocks().map(Block::terminator).filter(|call| call.opcode() == Opcode::Invoke);
    let pads: Set<Block> = invokes.filter_map(|invoke| invoke.successors().nth(1)).collect();
    let mut search = Search {
        dominators: Dominators::of(coroutine),
        unwinding: closure(pads.into_iter().filter(is_cleanup), |block| {
            block.successors().filter(is_cleanup)
        }),
        exits: Calls::of(coroutine).to(Intrinsic::End).map(|end| end.block()).collect(),
        effort: EFFORT * coroutine.blocks().count(),
    };
    let is_unmarked = |local: &Instruction| {
        local.is_tagged(FRAME_OBJECT)
            && !local.is_tagged(OUTSIDE_FRAME)
            && local.allocated_type().fields().is_some()
            && !local.users().any(is_scope_marker)
    };
    let locals = coroutine.entry().instructions().filter(is_unmarked);
    let scopes: Vec<_> = locals.filter_map(|local| Some((local, search.scope(local)?))).collect();
    for (local, Scope { start, ends }) in scopes {
        mark_scope(&Builder::before(start), SCOPE_START, local);
        ends.into_iter().for_each(|end| mark_scope(&Builder::before(end), SCOPE_END, local));
        local.set_tagged(ARGUMENT, true);
    }
}

/// The instructions that the markers go before.
struct Scope {
    start: Instruction,
    ends: Set<Instruction>,
}

struct Search {
    dominators: Dominators,
    /// The blocks between a landing pad and a handler.
    unwinding: Set<Block>,
    /// The blocks in which a call of the coroutine ends.
    exits: Set<Block>,
    effort: usize,
}

impl Search {
    fn scope(&mut self, local: Instruction) -> Option<Scope> {
        let destructors: Vec<_> = local.users().filter(|&user| destroys(user, local)).collect();
        (self.effort > 0 && destructors.iter().any(|call| self.unwinding.contains(&call.block())))
            .then_some(())?;
        let callee = |call: Instruction| call.as_call().map(Call::callee);
        let is_stored = |used: &Use| used.user.opcode() == Opcode::Store && used.index == 0;
        let has_one_class = destructors.iter().all(|&call| callee(call) == callee(destructors[0]));
        (has_one_class && !all_uses(*local).iter().any(is_stored)).then_some(())?;
        let users: Set<_> = users(local).into_iter().collect();
        let precedes = |one: Instruction, other: Instruction| self.dominators.dominates(one, other);
        let start = local.users().reduce(|first, user| if precedes(user, first) { user } else { first })?;
        let follows_start = |&user: &Instruction| user == start || precedes(start, user);
        (!start.opcode().leads_block() && users.iter().all(follows_start)).then_some(())?;

        // The blocks that lead to a use of the same object.
        let first = start.block();
        let earlier = |block: Block| block.predecessors().filter(move |_| block != first);
        let live = closure(users.iter().map(|user| user.block()), earlier);
        self.effort = self.effort.saturating_sub(live.len());
        let is_last = |&destructor: &Instruction| {
            let mut rest = std::iter::successors(destructor.next(), |place| place.next());
            !rest.any(|place| users.contains(&place))
                && destructor.block().successors().all(|next| next == first || !live.contains(&next))
        };
        (destructors.iter().all(is_last) && self.is_always_destroyed(first, &live, &destructors))
            .then_some(())?;

        let pads = (users.iter().filter(|user| user.opcode() == Opcode::Invoke))
            .filter_map(|invoke| invoke.successors().nth(1))
            .filter(|pad| !live.contains(pad));
        let ends = destructors.iter().map(|call| call.next()).chain(pads.map(Block::first_free_place));
        Some(Scope { start, ends: ends.collect::<Option<_>>()? })
    }

    /// Whether each path from `first` that goes on without throwing meets a destructor before it comes back.
    fn is_always_destroyed(&self, first: Block, live: &Set<Block>, destructors: &[Instruction]) -> bool {
        let last: Set<Block> = destructors.iter().map(|call| call.block()).collect();
        let onward = |block: Block| {
            let goes_on = live.contains(&block) && !last.contains(&block);
            normal_successors(block).filter(move |_| goes_on)
        };
        closure(onward(first), onward).into_iter().all(|block| {
            let stops = self.exits.contains(&block) || block.terminator().opcode() == Opcode::Unreachable;
            block != first && (live.contains(&block) || stops)
        })
    }
}

/// Whether `user` is a plain call of its own destructor, for all the bytes of `local`.
fn destroys(user: Instruction, local: Instruction) -> bool {
    user.as_call().is_some_and(|call| {
        user.opcode() == Opcode::Call
            && call.arguments().eq([*local])
            && call.called_function().is_some_and(|callee| is_destructor_of(callee, local.allocated_type()))
            && call.argument_attributes(0).number("dereferenceable").is_some_and(|size| {
                // A class's own bytes leave out the padding at its end.
                Some(size.next_multiple_of(local.alignment())) >= local.allocated_size()
            })
    })
}

/// Clang calls the destructor of a first base in place of one that does nothing more.
fn is_destructor_of(function: Function, class: Type) -> bool {
    let name = function.short_name();
    let mut bases = std::iter::successors(Some(class), |class| class.fields()?.first().copied());
    // In IR a class has its name from the source, and perhaps a suffix after a dot.
    let is_named = |base: Type| {
        base.name().rsplit("::").next().and_then(|last| last.split('.').next()) == name.strip_prefix('~')
    };
    bases.any(is_named)
}
