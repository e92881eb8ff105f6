//! What the exception handling of Windows and WebAssembly asks of the split.

use crate::Set;
use crate::analysis::pointers::{all_uses, role};
use crate::ir::graph::{self, closure, preceding};
use crate::ir::intrinsic::{Calls, FUNCLET_BUNDLE, Intrinsic, OUTSIDE_FRAME, flag, is_suspend};
use corolith_llvm::{Dominators, Function, Instruction, Opcode, Use};

/// Its first argument is the exception, which handlers use in place.
const THROW: &str = "_CxxThrowException";

/// The code that destroys an abandoned coroutine follows a final suspend in a funclet. Until the split it seems to
/// be part of that funclet, so LLVM's passes bind the calls that they put there.
pub fn unbind_after_suspends(function: Function) {
    let pads: Vec<_> = function.instructions().filter(|pad| pad.opcode() == Opcode::CleanupPad).collect();
    if pads.is_empty() {
        return;
    }
    let dominators = Dominators::of(function);
    let finals: Vec<_> =
        Calls::of(function).to(Intrinsic::Suspend).filter(|&suspend| flag(suspend)).collect();
    for pad in pads {
        for suspend in finals.iter().copied().filter(|suspend| dominators.dominates(pad, **suspend)) {
            let bound = pad.users().filter(|&user| Intrinsic::of(*user).is_none());
            let late = bound.filter(|&user| dominators.dominates(*suspend, user));
            late.filter_map(|user| user.as_call()).for_each(|call| _ = call.without_bundle(FUNCLET_BUNDLE));
        }
    }
}

/// On Windows a thrown object is a local of the thrower. The frame may be destroyed before a handler is
/// done with it, but the stack stays. Only an object that is built across a suspend needs the frame.
pub fn keep_thrown_objects_on_stack(function: Function) {
    let Some(thrower) = function.module().function(THROW) else { return };
    let dominators = Dominators::of(function);
    for throw in graph::calls_of(function, thrower) {
        let object = throw.arguments().next().map(|object| function.module().base_and_offset(object).0);
        let object = object.and_then(|object| object.as_instruction()).filter(|it| it.is_static_alloca());
        if let Some(object) = object.filter(|&object| !is_built_across_suspend(object, &dominators)) {
            object.set_tagged(OUTSIDE_FRAME, true);
        }
    }
}

fn is_built_across_suspend(object: Instruction, dominators: &Dominators) -> bool {
    let touches = |&used: &Use| role(used).reads || role(used).writes || role(used).captures;
    let users: Set<_> = all_uses(*object).into_iter().filter(touches).map(|used| used.user).collect();
    let is_first = |user: Instruction| {
        users.contains(&user)
            && !users.iter().any(|&other| other != user && dominators.dominates(other, user))
    };
    let building =
        closure(users.iter().copied(), |place| if is_first(place) { Vec::new() } else { preceding(place) });
    building.into_iter().any(is_suspend)
}
