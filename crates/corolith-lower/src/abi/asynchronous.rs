//! The async ABI: the frame is the tail of a context that the caller allocates, and each suspend
//! ends in a tail call.
//!
//! Assumes:
//! - A projection returns the context that the ramp was given, at the same address.
//! - Every context has the size that the descriptor holds after the split.
//! - The arguments of the tail call at an end point to no local of the coroutine.
//! - Where LangRef forbids `musttail`, as the prototypes differ in a convention other than `tailcc` and
//!   `swifttailcc`, the back end honours `tail`. If it cannot, the transfer uses stack.

use super::continuations::{self, PerState, parts_of};
use super::{Abi, Continuation, Entry, header, tail_calls};
use crate::diagnostics::{Result, malformed};
use crate::graph::closure;
use crate::intrinsic::{Calls, Intrinsic, UNSPLIT, results_of};
use crate::normalize::yields::StandIns;
use crate::shape::{Shape, StateId};
use crate::{Map, describe};
use corolith_llvm::{Builder, Call, Convention, Function, Host, Instruction, Opcode, Use, Value};
use corolith_plan::{Coroutine, Extent, Frame};
use corolith_report::{self as report, Slot, SlotKind};
use std::cell::RefCell;

/// The field of a descriptor that holds the size of the context.
const SIZE_FIELD: u32 = 1;
/// The operands of `coro.suspend.async`. The function to call is followed by its arguments.
const POSITIONS: u32 = 0;
const RESUME: u32 = 1;
const PROJECTION: u32 = 2;
const CALLEE: usize = 3;

/// The operands of `coro.id.async`.
#[derive(Clone, Copy)]
pub struct Contract {
    /// The front end's own part of the context.
    header: Extent,
    pub parameter: u32,
    descriptor: Value,
}

impl Contract {
    pub fn of(id: Call) -> Result<Contract> {
        let header = continuations::storage(id, "context")?;
        let function = id.function();
        let is_context = |&index: &u64| {
            index < function.parameter_count().into() && function.parameter(index as u32).ty().is_pointer()
        };
        let Some(parameter) =
            id.operand(2).as_integer().filter(is_context).filter(|_| function.result_type().is_void())
        else {
            return malformed(
                *id,
                "the coroutine must return nothing, and take its context in the parameter that coro.id.async names",
            );
        };
        context_size(id, id.operand(3))?;
        Ok(Contract { header, parameter: parameter as u32, descriptor: id.operand(3) })
    }

    /// Keeps the optimiser from reading the descriptor until the split has settled its size.
    pub fn open_descriptor(self) {
        set_context_size(self.descriptor, self.header.size);
        self.descriptor.set_unsettled(true);
    }

    /// Coroutines that share a descriptor get the largest of their sizes, once the last is split.
    fn settle_descriptor(self, id: Call, size: u64) -> Result<()> {
        let old = context_size(id, self.descriptor)?;
        if old.ty().constant(size).as_integer() != Some(size) {
            return malformed(*id, "the size of the context does not fit in the async function pointer");
        }
        set_context_size(self.descriptor, size.max(old.as_integer().expect("validated")));
        let is_other_id = |user: Instruction| user != *id && Intrinsic::of(*user) == Some(Intrinsic::AsyncId);
        self.descriptor.set_unsettled(self.descriptor.users().any(is_other_id));
        Ok(())
    }

    pub fn validate(self, calls: &Calls) -> Result<()> {
        for suspend in calls.to(Intrinsic::Yield) {
            let (pointer, resumed) = (suspend.module().pointer(), parts_of(suspend.ty()));
            let (context, own) = positions(suspend);
            if suspend.operand(POSITIONS).as_integer().is_none()
                || resumed.get(context as usize) != Some(&pointer)
                || own as usize >= resumed.len()
            {
                return malformed(
                    *suspend,
                    "the first operand of coro.suspend.async must be the position of the context among its results",
                );
            }
            if suspend
                .operand(PROJECTION)
                .as_function()
                .is_none_or(|projection| projection.signature() != pointer.function(&[pointer]))
            {
                return malformed(*suspend, "the projection must be a function from a pointer to a pointer");
            }
            let resume = suspend.operand(RESUME);
            if Intrinsic::of(resume) != Some(Intrinsic::AsyncResume)
                || suspend_of(resume).is_none_or(|first| first != *suspend)
            {
                return malformed(
                    *suspend,
                    "the second operand of coro.suspend.async must be a coro.async.resume that no other suspend has",
                );
            }
            validate_tail_call(suspend, &suspend.arguments().skip(CALLEE).collect::<Vec<_>>())?;
        }
        let mut ends = calls.to(Intrinsic::End).filter(|&end| !results_of(end).is_empty());
        ends.try_for_each(|end| validate_tail_call(end, &results_of(end)))
    }
}

/// The suspend whose continuation a `coro.async.resume` stands for.
fn suspend_of(resume: Value) -> Option<Instruction> {
    let is_named = |used: &Use| used.index == RESUME && Intrinsic::of(*used.user) == Some(Intrinsic::Yield);
    resume.uses().into_iter().find(is_named).map(|used| used.user)
}

fn validate_tail_call(place: Call, call: &[Value]) -> Result<()> {
    let kind = |value: Value| (value.ty(), value.is_swift_error());
    let takes = |callee: Function| callee.parameters().map(kind).eq(call[1..].iter().copied().map(kind));
    match call.first().and_then(|callee| callee.as_function()) {
        Some(callee) if takes(callee) && callee.result_type().is_void() => Ok(()),
        _ => malformed(
            *place,
            "it must name a function that returns nothing, and then give that function's arguments",
        ),
    }
}

/// Which parameter of a suspend's continuation is the context, and which is `swiftself` unless that is 0.
fn positions(suspend: Call) -> (u32, u32) {
    let both = suspend.operand(POSITIONS).as_integer().unwrap_or(0) as u32;
    (both & 0xFF, both >> 8)
}

/// The size that `descriptor` holds.
pub fn context_size(place: Call, descriptor: Value) -> Result<Value> {
    match descriptor.initial_field(SIZE_FIELD).filter(|size| size.as_integer().is_some()) {
        Some(size) => Ok(size),
        None => malformed(
            *place,
            "an async function pointer must be a global of this module, with the context's size in its second field",
        ),
    }
}

fn set_context_size(descriptor: Value, size: u64) {
    let old = descriptor.initial_field(SIZE_FIELD).expect("validated");
    descriptor.set_initial_field(SIZE_FIELD, old.ty().constant(size));
}

/// Gives each async function pointer the size of the one that it stands in for, through any others.
pub fn copy_context_sizes(calls: Vec<Call>) {
    let sources: Map<Value, Value> = calls.iter().map(|call| (call.operand(0), call.operand(1))).collect();
    for call in calls {
        let chain = closure([call.operand(1)], |source| sources.get(&source).copied());
        if let Ok(size) = context_size(call, chain[chain.len() - 1]) {
            set_context_size(call.operand(0), size.as_integer().expect("validated"));
            call.operand(0).set_unsettled(false);
        }
        call.erase();
    }
}

/// Works round a fault of the x86-64 back end. In a `swiftasync` function that restores its stack
/// pointer from the frame pointer, the epilogue takes in the adjustment after the last call, and then
/// returns to a wrong address. A register that it has to pop keeps the two apart.
fn protect_epilogue(function: Function) {
    const STACK_ALIGNMENT: u64 = 16;
    let moves_stack = |alloca: Instruction| {
        alloca.is_dynamic_alloca() || alloca.is_static_alloca() && alloca.alignment() > STACK_ALIGNMENT
    };
    // Spilling a wide vector realigns the stack too.
    let module = function.module();
    let is_wide = |value: Value| {
        module.stored_size(value.ty()).is_some() && module.alignment(value.ty()) > STACK_ALIGNMENT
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
    host: Host,
    shape: &'a Shape,
    stand_ins: &'a StandIns,
    contract: Contract,
    frame: Extent,
    continuations: PerState,
    /// The calls of the front end's helpers, which belong in the functions that make them.
    helpers: RefCell<Vec<Call>>,
}

impl<'a> Async<'a> {
    pub fn new(host: Host, shape: &'a Shape, stand_ins: &'a StandIns) -> Result<Self> {
        let (contract, frame) = (Contract::of(shape.id())?, Extent { size: 0, align: 1 });
        Ok(Async {
            host,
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
        let suffix = match suspend.operand(PROJECTION).name_bytes() {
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
            if call.ty().is_void() && self.host.supports_tail_call(self.shape.function, call) {
                call.set_must_tail();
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
