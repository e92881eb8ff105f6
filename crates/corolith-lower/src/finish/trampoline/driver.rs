//! The loop that runs hops. It is inlined wherever Corolith's code resumes a coroutine, so that a resumption has no
//! more calls on the stack than with stock LLVM. Only other code goes through the trampoline.
//!
//! ```text
//! while (frame->resume == trampoline) {
//!     frame->destroy(frame + 1);
//!     hop = exchange(frame->resume, trampoline);
//!     frame = hop(frame);
//!     if (!frame) return;
//! }
//! frame->resume(frame);
//! ```

use crate::context::Context;
use crate::finish::cache::INHERITED;
use crate::ir::dialect;
use crate::ir::header::{self, Slot};
use crate::ir::marker::{Marker, continuation_type};
use corolith_llvm::{Builder, Call, Function, Module, Predicate, Type, Value};
use std::cell::OnceCell;

/// The linker keeps one object file's copy. So the number must change with the way in which a hop is found or called.
const TRAMPOLINE: &str = "__corolith_trampoline_1";

/// What says which instructions a function may use.
const PROCESSOR: [&str; 3] = ["target-cpu", "target-features", "use-soft-float"];

/// The functions that a module needs for the loop. Each is made when it is first needed.
#[derive(Default)]
pub struct Drivers {
    trampoline: OnceCell<Function>,
    /// These two are only inlined.
    chain: OnceCell<Function>,
    hop: OnceCell<Function>,
}

impl Drivers {
    /// Its code is compiled much as `user` is.
    pub fn trampoline(&self, user: Function) -> Function {
        *self.trampoline.get_or_init(|| {
            let module = user.module();
            let cannot_unwind = has_no_unwinder(module);
            let name = [TRAMPOLINE, dialect::CONVENTION_SUFFIX, if cannot_unwind { "_nounwind" } else { "" }]
                .concat();
            let known = module.function(&name);
            let function = known.unwrap_or_else(|| module.add_function(&name, continuation_type(module)));
            if function.is_declaration() {
                function.make_link_once();
                function.set_convention(dialect::CONVENTION);
                function.attributes().copy(user.attributes(), &[&PROCESSOR[..], &INHERITED].concat());
                if cannot_unwind {
                    function.attributes().add("nounwind");
                }
                build_loop(function, function);
            }
            function
        })
    }

    /// Whether `function` is one of these, whose markers stand for plain calls.
    pub fn contains(&self, function: Function) -> bool {
        [&self.trampoline, &self.chain, &self.hop].iter().any(|made| made.get() == Some(&function))
    }

    /// Puts the loop in the place of a resume marker.
    pub fn run_chain(&self, marker: Call) {
        let module = marker.module();
        let chain = *self.chain.get_or_init(|| {
            let trampoline = self.trampoline(marker.function());
            let function = module.add_function("corolith.chain", continuation_type(module));
            build_loop(function, trampoline);
            function
        });
        inline_in_place(marker, chain, &[marker.operand(0)]);
    }

    /// Replaces a direct call of a resume function by one of its `hop`, and a resume marker for what that returns.
    pub fn run_hop(&self, call: Call, hop: Function) {
        let module = call.module();
        let runner = *self.hop.get_or_init(|| {
            let signature = module.void().function(&[module.pointer(), module.code_pointer()]);
            let function = module.add_function("corolith.hop", signature);
            let [entry, onward, done] = ["", "onward", "resumed"].map(|name| function.append_block(name));
            let builder = Builder::at_end(entry);
            let next = call_hop(&builder, function.parameter(1), function.parameter(0));
            builder.branch(builder.is_null(next), done, onward);
            builder.move_to_end(onward);
            Marker::Resume.call(&builder, &[next]);
            builder.jump(done);
            Builder::at_end(done).ret(None);
            function
        });
        inline_in_place(call, runner, &[call.operand(0), hop.value()]);
    }

    pub fn close(self, cx: Context) {
        [self.chain, self.hop].into_iter().filter_map(OnceCell::into_inner).for_each(|it| cx.erase(it));
    }
}

fn inline_in_place(call: Call, callee: Function, arguments: &[Value]) {
    assert!(call.redirect(callee.signature(), callee.value(), arguments).inline(), "the loop can be inlined");
}

/// On ARM, a function that may unwind has the linker bring in the unwinder, which a program without exceptions may lack.
fn has_no_unwinder(module: Module) -> bool {
    let never_unwinds = |function: Function| {
        let attributes = function.attributes();
        attributes.has("nounwind") && !attributes.has("uwtable") && !function.has_personality()
    };
    let is_own = |function: &Function| !function.is_declaration() && !function.name_starts_with("corolith.");
    ["arm", "thumb"].iter().any(|start| module.triple().starts_with(start))
        && module.functions().into_iter().filter(is_own).all(never_unwinds)
}

fn hop_type(module: Module) -> Type {
    module.pointer().function(&[module.pointer()])
}

fn call_hop(builder: &Builder, hop: Value, frame: Value) -> Value {
    let call = builder.call_indirect(hop_type(builder.module()), hop, &[frame]);
    call.set_convention(dialect::CONVENTION);
    // The placer has weighed its stack, and a link must not overrule that.
    call.attributes().add("noinline");
    call.value()
}

/// Gives `function` the loop as its body.
fn build_loop(function: Function, trampoline: Function) {
    let (module, first) = (function.module(), function.parameter(0));
    let [entry, look, hop, other, done] =
        ["", "look", "hop", "other", "resumed"].map(|name| function.append_block(name));
    let builder = Builder::at_end(look);
    let seen = builder.phi(module.pointer());
    let is_own =
        builder.compare(Predicate::Equal, header::load(&builder, *seen, Slot::Resume), trampoline.value());
    builder.branch(is_own, hop, other);

    builder.move_to_end(hop);
    let (frame, held) = (builder.phi(module.pointer()), builder.phi(module.code_pointer()));
    frame.add_incoming(*seen, look);
    held.add_incoming(trampoline.value(), look);
    let destroy = header::callee(&builder, *frame, Slot::Destroy);
    let question = builder.call_indirect(continuation_type(module), destroy, &[builder.offset(*frame, 1)]);
    question.set_convention(dialect::CONVENTION);
    question.attributes().add("nounwind");
    let answer = header::callee(&builder, *frame, Slot::Resume);
    header::store(&builder, *frame, Slot::Resume, *held);
    let next = call_hop(&builder, answer, *frame);
    seen.add_incoming(next, hop);
    builder.branch(builder.is_null(next), done, look);

    builder.move_to_end(other);
    Marker::Resume.call(&builder, &[*seen]);
    builder.jump(done);
    Builder::at_end(done).ret(None);

    builder.move_to_end(entry);
    if function == trampoline {
        // Its caller may have put a function of its own in the slot, which calls the one that it found there.
        frame.add_incoming(first, entry);
        held.add_incoming(header::load(&builder, first, Slot::Resume), entry);
        builder.jump(hop);
    } else {
        seen.add_incoming(first, entry);
        builder.jump(look);
    }
}
