//! Inlines just the part of a destroy function that a finished coroutine runs.
//!
//! Most coroutines are destroyed at their final suspend, where little is left to do. The rest of
//! the function, which cleans up at every other suspend, stays out of line.
//!
//! Assumes that a suspended frame holds all the signs if and only if it is at that final suspend.

use crate::analysis::frames::{Known, call_directly, skip_frees};
use crate::context::Context;
use crate::ir::graph::after_call;
use crate::ir::header::Slot;
use crate::place::tidy;
use corolith_llvm::{Builder, Call, Copier, Function, Host, Predicate, Value};

/// The most instructions that a destroy function may have, to be looked into.
const SIZE_LIMIT: usize = 1500;

/// On a destroy function: for each sign, its offset, its bits or 0 for a pointer, and its value.
pub const SIGNS: &str = "corolith-finished";

/// Records what a frame holds when it has finished: null pointers and integers at some offsets.
pub fn note_signs(destroy: Function, signs: &[(u64, Value)]) {
    let spell = |(offset, value): &(u64, Value)| {
        format!("{offset},{},{}", value.ty().integer_bits().unwrap_or(0), value.as_integer().unwrap_or(0))
    };
    destroy.attributes().set_text(SIGNS, &signs.iter().map(spell).collect::<Vec<_>>().join(","));
}

fn signs_of(destroy: Function) -> Option<Vec<(i64, Value)>> {
    let numbers: Vec<u64> = destroy.attributes().text(SIGNS)?.split(',').flat_map(str::parse).collect();
    let sign = |&[offset, bits, value]: &[u64; 3]| match bits {
        0 => (offset as i64, destroy.module().code_pointer().null()),
        _ => (offset as i64, destroy.module().integer(bits as u32).constant(value)),
    };
    Some(numbers.as_chunks().0.iter().map(sign).collect())
}

/// A copy of a destroy function, for a frame that is at its final suspend.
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
    pub fn of(cx: Context, frame: Known) -> Option<Finished> {
        let (destroy, is_embedded) = (frame.function(Slot::Destroy), frame.is_embedded());
        let signs = signs_of(destroy).filter(|_| destroy.has_at_most(SIZE_LIMIT))?;
        let function = destroy.duplicate();
        let frame = function.parameter(0);
        // Storing the state that it is in anyway lets the optimiser drop the other states.
        let builder = Builder::at_entry(function);
        signs.iter().for_each(|&(offset, value)| _ = builder.store(value, builder.offset(frame, offset)));
        skip_frees(function, |freed| is_embedded && freed == frame);
        tidy(cx, function);
        Some(Finished { host: *cx, function, signs })
    }

    /// Has `destroy` run only if the frame has not finished, and this code if it has.
    pub fn inline_beside(&self, destroy: Call, frame: Known) {
        call_directly(destroy, frame, Slot::Destroy);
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
