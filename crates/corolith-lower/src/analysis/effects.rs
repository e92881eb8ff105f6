//! Proves that code cannot get at a coroutine behind the compiler's back.
//!
//! To do so it would have to run code that is not in sight, or to synchronise with another thread. Each
//! instruction is shown to do neither, by a list or by the body of its callee.
//!
//! Assumes that the program has no data race, so that a plain store hands nothing to another thread, and
//! that the attributes of a function which is not an intrinsic are true.

use crate::Set;
use crate::ir::intrinsic::{Intrinsic, UNSPLIT};
use crate::ir::marker::Marker;
use crate::ir::memory::{SCOPE_END, SCOPE_START, moves_bytes};
use crate::ir::runtime;
use crate::limits::CALLEES;
use corolith_llvm::{Call, Function, Instruction};

/// The intrinsics that may access memory and are quiet. A target's own may be atomic without saying so.
const QUIET_INTRINSICS: [&str; 15] = [
    "llvm.assume",
    "llvm.experimental.noalias.scope.decl",
    "llvm.fake.use",
    "llvm.invariant.end",
    "llvm.invariant.start",
    "llvm.launder.invariant.group",
    SCOPE_END,
    SCOPE_START,
    "llvm.prefetch",
    "llvm.pseudoprobe",
    "llvm.sideeffect",
    "llvm.stackrestore",
    "llvm.stacksave",
    "llvm.threadlocal.address",
    "llvm.var.annotation",
];

/// Whether `instruction` can neither run unknown code nor synchronise with another thread.
pub fn is_quiet(instruction: Instruction) -> bool {
    let Some(call) = instruction.as_call() else {
        return !instruction.is_ordered() && !instruction.may_throw();
    };
    let contained = match call.calls_intrinsic() {
        true => Intrinsic::of(call.value()).is_none() && is_quiet_intrinsic(call),
        false => {
            !call.sees_all_memory() && call.is("nosync")
                || matches!(
                    Marker::of(*instruction),
                    Some(Marker::Claim | Marker::Publishes | Marker::Bracket)
                )
        }
    };
    contained && call.is("nounwind") && !call.is_ordered()
}

fn is_quiet_intrinsic(call: Call) -> bool {
    let only_computes = || call.ignores_memory() && call.will_return() && !call.is("convergent");
    only_computes() || moves_bytes(*call) || QUIET_INTRINSICS.iter().any(|name| call.is_intrinsic(name))
}

/// Whether the body of `callee` is, or can be made, the one that runs.
pub fn is_trusted(callee: Function) -> bool {
    (callee.is_exact() || can_have_own_copy(callee)) && !callee.attributes().has("naked")
}

/// Whether a copy of an inline function can stand beside the one that the linker picks.
fn can_have_own_copy(function: Function) -> bool {
    function.could_be_internal() && can_be_copied(function)
}

/// All copies share a static table of labels, and a symbol that assembly defines can exist only once.
pub fn can_be_copied(function: Function) -> bool {
    let is_assembly = |call: &Call| call.callee().is_inline_assembly() && !call.callee().is_empty_assembly();
    function.blocks().all(|block| block.address().is_none()) && !function.calls().iter().any(is_assembly)
}

/// Code that, with all that it calls, runs nothing unknown and synchronises with no other thread.
pub struct Contained {
    callees: Set<Function>,
}

impl Contained {
    pub fn of(instructions: impl IntoIterator<Item = Instruction>) -> Option<Contained> {
        Contained::but_for(|_| false, instructions)
    }

    /// The same, but for the calls that the caller knows to be harmless.
    pub fn but_for(
        is_harmless: fn(Instruction) -> bool,
        instructions: impl IntoIterator<Item = Instruction>,
    ) -> Option<Contained> {
        let mut contained = Contained { callees: Set::default() };
        let matters = |instruction: &Instruction| !is_harmless(*instruction);
        instructions.into_iter().filter(matters).try_for_each(|instruction| contained.admit(instruction))?;
        let mut done = 0;
        while let Some(&callee) = contained.callees.get_index(done) {
            callee.instructions().filter(matters).try_for_each(|instruction| contained.admit(instruction))?;
            done += 1;
        }
        Some(contained)
    }

    fn admit(&mut self, instruction: Instruction) -> Option<()> {
        let is_plain = !instruction.opcode().is_call() && !instruction.is_ordered();
        if is_plain || is_quiet(instruction) || runtime::is_self_contained(instruction) {
            return Some(());
        }
        let callee = instruction.as_call().and_then(Call::called_function)?;
        self.callees.insert(callee);
        (is_trusted(callee) && !callee.attributes().has(UNSPLIT) && self.callees.len() <= CALLEES)
            .then_some(())
    }

    /// Whether all that it calls may be taken to end, as a C++ loop without effects may.
    pub fn must_progress(&self) -> bool {
        self.callees.iter().all(|callee| callee.attributes().has("mustprogress"))
    }

    pub fn reliance(&self) -> Reliance {
        self.callees.iter().copied().filter(|callee| !callee.is_exact()).collect()
    }
}

/// The inline functions that a proof has looked into. The linker could swap in another file's copy of one,
/// which need not do just what this one was seen to. So the proof holds only once they are internal.
pub type Reliance = Set<Function>;

pub fn calls_setjmp(function: Function) -> bool {
    function.calls().into_iter().any(is_setjmp)
}

pub fn is_setjmp(call: Call) -> bool {
    call.is("returns_twice") || call.is_intrinsic("llvm.eh.sjlj.setjmp")
}
