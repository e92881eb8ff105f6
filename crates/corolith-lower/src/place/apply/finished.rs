//! Inlines just the part of a destroy function that a finished coroutine runs.
//!
//! Most coroutines are destroyed at their final suspend, where little is left to do. The rest of
//! the function, which cleans up at every other suspend, stays out of line.
//!
//! Assumes that a suspended frame holds all the signs if and only if it is at that final suspend.

use super::direct;
use super::embed::skip_frees;
use crate::Map;
use crate::analysis::frames::Known;
use crate::context::Context;
use crate::ir::graph::after_call;
use crate::ir::header::Slot;
use crate::ir::tags::Sign;
use crate::limits::DESTROY_SIZE;
use crate::place::account::tidy;
use corolith_llvm::{Builder, Call, Copier, Function, Host, Predicate, Value};
use std::rc::Rc;

/// The copies that have been made for one creator, by their destroy functions.
#[derive(Default)]
pub struct Copies(Map<Function, Option<Rc<Finished>>>);

impl Copies {
    pub fn of(&mut self, cx: Context, frame: Known) -> Option<Rc<Finished>> {
        self.0
            .entry(frame.function(Slot::Destroy))
            .or_insert_with(|| Finished::of(cx, frame).map(Rc::new))
            .clone()
    }
}

/// A copy of a destroy function, for an embedded frame that is at its final suspend.
pub struct Finished {
    host: Host,
    pub function: Function,
    /// The offset and the value of each field by which such a frame is known.
    signs: Vec<(i64, Value)>,
}

impl Drop for Finished {
    fn drop(&mut self) {
        self.host.erase(self.function);
    }
}

impl Finished {
    fn of(cx: Context, frame: Known) -> Option<Finished> {
        let (destroy, module) = (frame.function(Slot::Destroy), frame.origin.module());
        let spell = |sign: Sign| match sign {
            Sign::NoResumeFunction => (0, module.code_pointer().null()),
            Sign::Index { offset, bits, state } => (offset as i64, module.integer(bits).constant(state)),
        };
        let signs = frame.summary()?.signs_of_finishing.filter(|_| destroy.has_at_most(DESTROY_SIZE))?;
        let signs: Vec<_> = signs.into_iter().map(spell).collect();
        let function = destroy.duplicate();
        let frame = function.parameter(0);
        // Storing the state that it is in anyway lets the optimiser drop the other states.
        let builder = Builder::at_entry(function);
        signs.iter().for_each(|&(offset, value)| _ = builder.store(value, builder.offset(frame, offset)));
        skip_frees(function, |freed| freed == frame);
        tidy(cx, function);
        Some(Finished { host: *cx, function, signs })
    }

    /// Has `destroy` run only if the frame has not finished, and this code if it has.
    pub fn inline_beside(&self, cx: Context, destroy: Call, frame: Known) {
        direct::call(cx, destroy, frame, Slot::Destroy);
        destroy.attributes().add("noinline");
        let (function, deciding) = (destroy.function(), destroy.block());
        let (general, after) = (destroy.split_before(), after_call(*destroy).split_before());
        let shortcut = function.append_block("finished");
        let call = Copier::new(function, function).append(*destroy, shortcut).as_call().expect("a call");
        match call.is_terminator() {
            true => call.successors().nth(1).expect("an unwind edge").copy_edge(general, shortcut),
            false => _ = Builder::at_end(shortcut).jump(after),
        }
        let jump = deciding.terminator();
        let builder = Builder::before(jump);
        let (never, always) = (function.module().boolean(false), function.module().boolean(true));
        let has_finished = self.signs.iter().fold(always, |so_far, &(offset, value)| {
            let held = builder.load(value.ty(), builder.offset(destroy.operand(0), offset));
            builder.select(so_far, builder.compare(Predicate::Equal, *held, value), never)
        });
        builder.branch(has_finished, shortcut, general).expect_successor(0);
        jump.erase();
        call.set_callee(self.function.value());
        assert!(call.inline(), "the destroy function can be inlined");
    }
}
