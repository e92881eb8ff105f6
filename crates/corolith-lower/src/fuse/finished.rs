//! Inlines just the part of a destroy function that a finished coroutine runs.
//!
//! Most coroutines are destroyed at their final suspend, where little is left to do. The rest of
//! the function, which cleans up at every other suspend, stays out of line.

use crate::abi::header::Slot;
use crate::elide::frames::{Known, call_directly, skip_frees};
use crate::elide::tidy;
use crate::graph::after_call;
use crate::marker::FINAL_STATE;
use corolith_llvm::{Builder, Call, Copier, Function, Host, Predicate, Value};

/// The most instructions that a destroy function may have, to be looked into.
const SIZE_LIMIT: usize = 1500;

/// A copy of a destroy function, for a frame that is at its final suspend.
pub struct Finished {
    host: Host,
    pub function: Function,
    index_offset: i64,
    index: Value,
}

impl Drop for Finished {
    fn drop(&mut self) {
        self.host.erase(self.function);
    }
}

impl Finished {
    pub fn of(host: Host, frame: Known) -> Option<Finished> {
        let (destroy, is_embedded) = (frame.function(Slot::Destroy), frame.is_embedded());
        let text = destroy
            .attributes()
            .text(FINAL_STATE)
            .filter(|_| destroy.instructions().nth(SIZE_LIMIT).is_none())?;
        let [offset, bits, number] = text.split(',').flat_map(str::parse).collect::<Vec<u64>>()[..] else {
            return None;
        };
        let function = destroy.duplicate();
        let (frame, index) = (function.parameter(0), destroy.module().integer(bits as u32).constant(number));
        // Storing the state that it is in anyway lets the optimiser drop the other states.
        let builder = Builder::at_entry(function);
        builder.store(index, builder.offset(frame, offset as i64));
        skip_frees(function, |freed| is_embedded && freed == frame);
        tidy(host, function);
        Some(Finished { host, function, index_offset: offset as i64, index })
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
        let index = builder.load(self.index.ty(), builder.offset(destroy.operand(0), self.index_offset));
        builder
            .branch(builder.compare(Predicate::Equal, *index, self.index), shortcut, general)
            .expect_successor(0);
        jump.erase();
        call.set_callee(self.function.value());
        assert!(call.inline(), "the destroy function can be inlined");
    }
}
