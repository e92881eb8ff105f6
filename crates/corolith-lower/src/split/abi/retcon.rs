//! The returned-continuation ABIs: each suspend returns a function to go on with, and some values.
//!
//! The frame is in the caller's buffer if it fits. Otherwise the buffer holds a pointer to it.
//!
//! Assumes:
//! - Each continuation is given the buffer that the ramp was given. Its bytes may have been moved only
//!   if no local's address is kept across a suspend.
//! - A call of the coroutine is direct from the start, or goes through `coro.prepare.retcon`, or stays indirect
//!   until the split.
//! - The allocator never fails, and aligns its blocks to two pointers.
//! - Each run reaches one `coro.end`, which frees an allocated frame. A `ret`, or an exception that
//!   passes no `coro.end`, leaks it.

use super::continuations::{self, PerState, bundle};
use super::{Abi, Continuation, Entry};
use crate::ir::header;
use crate::ir::intrinsic::Intrinsic;
use crate::prepare::contracts::parts_of;
use crate::prepare::contracts::retcon::{Contract, take_after};
use crate::report::diagnostics::{Result, malformed};
use crate::split::describe;
use crate::split::normalize::yields::StandIns;
use crate::split::shape::{Shape, StateId};
use corolith_llvm::{Builder, Call, Function, Value};
use corolith_plan::{Coroutine, Extent, Frame};
use corolith_report::{self as report, Slot};

pub struct Retcon<'a> {
    shape: &'a Shape,
    stand_ins: &'a StandIns,
    contract: Contract,
    frame: Extent,
    /// Where the allocator's own pointer is kept, if the frame had to be moved up to its alignment.
    original_at: Option<u64>,
    is_in_buffer: bool,
    continuations: PerState,
}

impl<'a> Retcon<'a> {
    pub fn new(shape: &'a Shape, stand_ins: &'a StandIns) -> Result<Self> {
        Ok(Retcon {
            shape,
            stand_ins,
            contract: Contract::of(shape.id())?,
            frame: Extent { size: 0, align: 1 },
            original_at: None,
            is_in_buffer: true,
            continuations: PerState::default(),
        })
    }

    fn heap_alignment(&self) -> u64 {
        header::size(self.shape.function.module())
    }

    fn begin(&self, builder: &Builder, buffer: Value) -> Value {
        if self.is_in_buffer {
            return buffer;
        }
        let allocator = self.contract.allocator;
        let memory = allocator.allocate(builder, allocator.size_type().constant(self.allocation().size));
        let frame = self.original_at.map_or(memory, |offset| {
            let frame = builder.align_up(memory, self.frame.align);
            builder.store(memory, builder.offset(frame, offset as i64));
            frame
        });
        builder.store(frame, buffer).set_alignment(self.pointer_alignment());
        frame
    }

    fn pointer_alignment(&self) -> u64 {
        self.contract.buffer.align.min(self.shape.function.module().pointer_size())
    }

    fn free(&self, builder: &Builder, frame: Value) {
        let memory = self
            .original_at
            .map_or(frame, |offset| *builder.load(frame.ty(), builder.offset(frame, offset as i64)));
        self.contract.allocator.deallocate(builder, memory);
    }

    /// Returns `continuation` and `values`, from the ramp or from a continuation that may suspend again.
    fn hand_back(builder: &Builder, continuation: Value, values: &[Value]) {
        let ty = builder.block().function().result_type();
        let first = builder.cast_pointer(continuation, parts_of(ty)[0]);
        builder.ret(bundle(builder, ty, &[&[first], values].concat()));
    }
}

impl Abi for Retcon<'_> {
    fn assured_alignment(&self) -> u64 {
        self.contract.buffer.align.min(self.heap_alignment())
    }

    fn declare(
        &mut self,
        coroutine: &Coroutine,
        frame: &Frame,
        continuations: &[&Continuation],
    ) -> Result<Vec<Function>> {
        let (ramp, Contract { buffer, prototype, .. }) = (self.shape.function, self.contract);
        let pointer_size = ramp.module().pointer_size();
        self.frame = Extent { size: frame.used_size(coroutine), align: frame.align };
        self.is_in_buffer = self.frame.size <= buffer.size && frame.align <= buffer.align;
        if !self.is_in_buffer && buffer.size < pointer_size {
            return malformed(*self.shape.id(), "the buffer holds neither the frame nor a pointer to it");
        }
        if !self.is_in_buffer && frame.align > self.heap_alignment() {
            self.original_at = Some(self.frame.size.next_multiple_of(pointer_size));
        }
        self.continuations = PerState::new(continuations, |_, number| {
            let function = continuations::add(ramp, &format!(".resume.{number}"), prototype.signature());
            take_after(function, prototype);
            let given = function.parameter_attributes(0);
            for (name, bytes) in [("align", buffer.align), ("dereferenceable", buffer.size)] {
                if bytes > given.number(name).unwrap_or(0) {
                    given.set_number(name, bytes);
                }
            }
            function.parameter(0).set_name("buffer");
            function
        });
        // The front end's code never returns; the ramp does, and may return null.
        for name in ["noalias", "nonnull", "noundef", "dereferenceable", "dereferenceable_or_null"] {
            ramp.result_attributes().remove(name);
        }
        ramp.attributes().remove("noreturn");
        Ok(self.continuations.all())
    }

    fn enter(&self, builder: &Builder, continuation: Option<&Continuation>) -> Entry {
        let Some(continuation) = continuation else { return self.stand_ins.in_ramp() };
        let function = builder.block().function();
        let buffer = builder.cast_pointer(function.parameter(0), builder.module().pointer());
        let frame = (!self.is_in_buffer).then(|| {
            let frame = builder.load(buffer.ty(), buffer);
            frame.set_alignment(self.pointer_alignment());
            *frame
        });
        let suspend = &self.shape.suspends[continuation.states[0]];
        let given = self.stand_ins.in_continuation(builder, suspend, buffer, function.parameters().skip(1));
        Entry { frame: frame.or(Some(buffer)), given }
    }

    fn lower(
        &self,
        builder: &Builder,
        intrinsic: Intrinsic,
        call: Call,
        operands: &[Value],
        frame: Option<Value>,
    ) -> Option<Value> {
        match intrinsic {
            Intrinsic::Begin => return Some(self.begin(builder, operands[1])),
            Intrinsic::Free if self.stand_ins.is_release(call) && !self.is_in_buffer => {
                frame.into_iter().for_each(|frame| self.free(builder, frame))
            }
            _ => {}
        }
        None
    }

    fn depart(&self, builder: &Builder, state: StateId, operands: &[Value]) -> bool {
        match self.contract.is_once && builder.block().function() != self.shape.function {
            true => _ = builder.unreachable(),
            false => Retcon::hand_back(builder, self.continuations.address(builder, state), operands),
        }
        true
    }

    fn finish(&self, builder: &Builder, results: &[Value]) -> bool {
        let function = builder.block().function();
        match self.contract.is_once && function != self.shape.function {
            true => _ = builder.ret(bundle(builder, function.result_type(), results)),
            false => Retcon::hand_back(builder, builder.module().pointer().null(), &[]),
        }
        true
    }

    fn allocation(&self) -> Extent {
        let moved = |offset| {
            offset + self.shape.function.module().pointer_size() + self.frame.align - self.heap_alignment()
        };
        Extent { size: self.original_at.map_or(self.frame.size, moved), ..self.frame }
    }

    fn kind(&self) -> report::Abi {
        if self.contract.is_once { report::Abi::RetconOnce } else { report::Abi::Retcon }
    }

    fn reserved(&self) -> Vec<Slot> {
        Vec::from_iter(
            self.original_at.map(|offset| describe::original_block(offset, self.shape.function.module())),
        )
    }

    fn functions(&self) -> Vec<Function> {
        self.continuations.all()
    }
}
