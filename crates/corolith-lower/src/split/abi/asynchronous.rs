//! The async ABI: the frame is the tail of a context that the caller allocates, and each suspend
//! ends in a tail call.
//!
//! Assumes:
//! - A projection returns the context that the ramp was given, at the same address.
//! - Every context has the size that the descriptor holds after the split.
//! - The arguments of the tail call at an end point to no local of the coroutine.
//! - Where LangRef forbids `musttail`, as the prototypes differ in a convention other than `tailcc` and
//!   `swifttailcc`, the back end honours `tail`. If it cannot, the transfer uses stack.

use super::continuations::{self, PerState};
use super::{Abi, Continuation, Entry, tail_calls};
use crate::analysis::stack;
use crate::analysis::tail_calls::are_guaranteed;
use crate::context::Context;
use crate::ir::header;
use crate::ir::intrinsic::{Intrinsic, UNSPLIT};
use crate::prepare::contracts::asynchronous::{CALLEE, Contract, PROJECTION, positions, suspend_of};
use crate::prepare::contracts::parts_of;
use crate::report::diagnostics::Result;
use crate::split::describe;
use crate::split::normalize::yields::StandIns;
use crate::split::shape::{Shape, StateId};
use corolith_llvm::{Builder, Call, Convention, Function, Instruction, Opcode, Value};
use corolith_plan::{Coroutine, Extent, Frame};
use corolith_report::{self as report, Slot, SlotKind};
use std::cell::RefCell;

/// Works round a fault of the x86-64 back end. In a `swiftasync` function that restores its stack
/// pointer from the frame pointer, the epilogue takes in the adjustment after the last call, and then
/// returns to a wrong address. A register that it has to pop keeps the two apart.
fn protect_epilogue(function: Function) {
    let moves_stack = |alloca: Instruction| {
        alloca.is_dynamic_alloca() || alloca.is_static_alloca() && alloca.alignment() > stack::ALIGNMENT
    };
    // Spilling a wide vector realigns the stack too.
    let module = function.module();
    let is_wide = |value: Value| {
        module.stored_size(value.ty()).is_some() && module.alignment(value.ty()) > stack::ALIGNMENT
    };
    // Later passes may add such locals or vectors, and this call is always followed by an adjustment.
    let pops_arguments =
        |call: Call| Convention::TAIL_CALLING.contains(&call.convention()) && !call.is_must_tail();
    let is_exposed = |instruction: Instruction| {
        moves_stack(instruction)
            || instruction.operands().any(is_wide)
            || instruction.as_call().is_some_and(pops_arguments)
    };
    if function.instructions().any(is_exposed) {
        let signature = module.void().function(&[]);
        let builder = Builder::at_entry(function);
        builder
            .call_indirect(signature, signature.empty_assembly("~{r15}"), &[])
            .attributes()
            .add("nounwind");
    }
}

pub struct Async<'a> {
    cx: Context<'a>,
    shape: &'a Shape,
    stand_ins: &'a StandIns,
    contract: Contract,
    frame: Extent,
    continuations: PerState,
    /// The calls of the front end's helpers, which belong in the functions that make them.
    helpers: RefCell<Vec<Call>>,
}

impl<'a> Async<'a> {
    pub fn new(cx: Context<'a>, shape: &'a Shape, stand_ins: &'a StandIns) -> Result<Self> {
        let (contract, frame) = (Contract::of(shape.id())?, Extent { size: 0, align: 1 });
        Ok(Async {
            cx,
            shape,
            stand_ins,
            contract,
            frame,
            continuations: PerState::default(),
            helpers: RefCell::default(),
        })
    }

    fn suspend(&self, state: StateId) -> Call {
        self.shape.suspends[state].transfer.expect("normalised")
    }

    fn is_swift_async(&self) -> bool {
        self.shape.function.parameter_attributes(self.contract.parameter).has("swiftasync")
    }

    fn frame_in(&self, builder: &Builder, context: Value) -> Value {
        let start = builder
            .offset(builder.cast_pointer(context, builder.module().pointer()), self.frame_start() as i64);
        if self.frame.align > self.contract.header.align {
            builder.align_up(start, self.frame.align)
        } else {
            start
        }
    }

    fn add_continuation(&self, state: StateId, number: usize) -> Function {
        let (ramp, suspend) = (self.shape.function, self.suspend(state));
        // Swift's tools know a continuation by these manglings.
        let suffix = match &*suspend.operand(PROJECTION).name_bytes() {
            b"__swift_async_resume_project_context" => format!("TQ{number}_"),
            b"__swift_async_resume_get_context" => format!("TY{number}_"),
            _ => format!(".resume.{number}"),
        };
        let function =
            continuations::add(ramp, &suffix, ramp.result_type().function(&parts_of(suspend.ty())));
        function.set_convention(ramp.convention());
        if self.is_swift_async() {
            let (context, own) = positions(suspend);
            function.parameter_attributes(context).add("swiftasync");
            if own != 0 {
                function.parameter_attributes(own).add("swiftself");
            }
        }
        function
    }

    fn tail_call(&self, builder: &Builder, call: &[Value]) {
        if let [callee, arguments @ ..] = call {
            self.call_helper(builder, callee.as_function().expect("validated"), arguments);
        }
        builder.ret(None);
    }

    fn call_helper(&self, builder: &Builder, helper: Function, arguments: &[Value]) -> Value {
        let call = builder.call(helper, arguments);
        for index in 0..helper.parameter_count() {
            call.argument_attributes(index).add_all(helper.parameter_attributes(index));
        }
        self.helpers.borrow_mut().push(call);
        call.value()
    }
}

impl Abi for Async<'_> {
    fn assured_alignment(&self) -> u64 {
        self.contract.header.align.min(header::size(self.shape.function.module()))
    }

    fn declare(
        &mut self,
        coroutine: &Coroutine,
        frame: &Frame,
        continuations: &[&Continuation],
    ) -> Result<Vec<Function>> {
        self.frame = Extent { size: frame.used_size(coroutine), align: frame.align };
        self.contract.settle_descriptor(self.shape.id(), self.allocation().size)?;
        self.continuations =
            PerState::new(continuations, |state, number| self.add_continuation(state, number));
        self.shape.function.attributes().remove("noreturn");
        Ok(self.continuations.all())
    }

    fn enter(&self, builder: &Builder, continuation: Option<&Continuation>) -> Entry {
        let Some(continuation) = continuation else { return self.stand_ins.in_ramp() };
        let (function, state) = (builder.block().function(), continuation.states[0]);
        let projection = self.suspend(state).operand(PROJECTION).as_function().expect("validated");
        let resumed_with = function.parameter(positions(self.suspend(state)).0);
        let context = self.call_helper(builder, projection, &[resumed_with]);
        let given = self.stand_ins.in_continuation(
            builder,
            &self.shape.suspends[state],
            context,
            function.parameters(),
        );
        Entry { frame: Some(self.frame_in(builder, context)), given }
    }

    fn lower(
        &self,
        builder: &Builder,
        intrinsic: Intrinsic,
        call: Call,
        operands: &[Value],
        _: Option<Value>,
    ) -> Option<Value> {
        match intrinsic {
            Intrinsic::Begin => Some(self.frame_in(builder, operands[1])),
            Intrinsic::AsyncResume => {
                let state = self.shape.state_at(suspend_of(call.value())?.block())?;
                Some(self.continuations.address(builder, state))
            }
            _ => None,
        }
    }

    fn depart(&self, builder: &Builder, _: StateId, operands: &[Value]) -> bool {
        self.tail_call(builder, &operands[CALLEE..]);
        true
    }

    fn finish(&self, builder: &Builder, results: &[Value]) -> bool {
        self.tail_call(builder, results);
        true
    }

    fn complete(&self) {
        let parts: Vec<Function> = self.functions().into_iter().chain([self.shape.function]).collect();
        for function in &parts {
            // Inlining a projection may split the entry block.
            let allocas: Vec<Instruction> =
                function.entry().instructions().filter(|alloca| alloca.is_static_alloca()).collect();
            if let Some(first) =
                function.entry().instructions().find(|other| other.opcode() != Opcode::Alloca)
            {
                allocas.into_iter().for_each(|alloca| alloca.move_before(first));
            }
        }
        for call in self.helpers.take() {
            let (caller, callee) = (call.function(), call.called_function().expect("a direct call"));
            // The tail calls that an inlined helper makes stay tail calls only if it is one itself.
            if call.ty().is_void() && are_guaranteed(self.cx, self.shape.function) {
                call.set_must_tail();
            } else if call.ty().is_void() {
                call.set_tail_hint();
            }
            let is_known = !callee.is_declaration() && !callee.is_interposable();
            if is_known && callee != caller && !callee.attributes().has(UNSPLIT) {
                call.inline();
            }
        }
        let calls = parts.iter().flat_map(|part| part.calls());
        calls
            .filter(|&call| call.is_must_tail() && !tail_calls::can_be_guaranteed(call))
            .for_each(Call::set_tail_hint);
        if self.is_swift_async() && self.shape.function.module().is_for_x86_64() {
            parts.into_iter().for_each(protect_epilogue);
        }
    }

    fn allocation(&self) -> Extent {
        let align = self.contract.header.align;
        let end = self.frame_start() + self.frame.align.saturating_sub(align) + self.frame.size;
        Extent { size: end.next_multiple_of(align), align }
    }

    fn kind(&self) -> report::Abi {
        report::Abi::Async
    }

    fn frame_start(&self) -> u64 {
        self.contract.header.size.next_multiple_of(self.frame.align.min(self.contract.header.align))
    }

    fn reserved(&self) -> Vec<Slot> {
        vec![Slot {
            size: self.contract.header.size,
            ..describe::slot(SlotKind::Header, "context", "the front end's own part")
        }]
    }

    fn functions(&self) -> Vec<Function> {
        self.continuations.all()
    }
}
