//! The switch ABI, which C++ uses: one handle, with a resume and a destroy function behind it.
//!
//! Assumes:
//! - Code outside the coroutine reads only its header and its promise, unless it was given another address.
//! - A coroutine is resumed and destroyed only while it is suspended. So one with no suspend is over when its
//!   first call returns, and its frame may be on the stack.
//! - The allocator's memory is as aligned as `coro.id` says.

use super::state::{Index, States};
use super::{Abi, Continuation, Division, Entry, continuations, identity};
use crate::analysis::code_size::weight;
use crate::analysis::effects::{calls_setjmp, is_quiet};
use crate::analysis::tail_calls::Transfer;
use crate::analysis::{heat, sleeps, stack};
use crate::context::Context;
use crate::ir::dialect;
use crate::ir::header::{self, Slot};
use crate::ir::intrinsic::{Intrinsic, RESUMED, save_of};
use crate::ir::marker::{Marker, continuation_type, is_transfer};
use crate::ir::tags::{HAS_OWNER, HOLDINGS, INITIAL, ON_STACK, RAMP, RESUMED_BY, SUMMARY, Summary};
use crate::limits::RELOCATED_BYTES;
use crate::prepare::awaits::between;
use crate::report::diagnostics::{self, Result};
use crate::split::describe;
use crate::split::run_off::RunOff;
use crate::split::shape::{Shape, StateId};
use crate::{Map, Set, prepare};
use corolith_llvm::Instruction;
use corolith_llvm::{Block, Builder, Call, Copier, Function, Module, Value};
use corolith_plan::{BlockId, Coroutine, Extent, Field, FieldId, Frame, Item};
use corolith_report::{self as report, SlotKind};
use cranelift_entity::PrimaryMap;
use std::cell::{Cell, RefCell};

pub struct Switch<'a> {
    cx: Context<'a>,
    shape: &'a Shape,
    module: Module,
    optimizing: bool,
    transfer: Transfer,
    promise: Option<Extent>,
    assured_alignment: u64,
    calls_setjmp: bool,
    /// Whether the coroutine can go on running after it has recorded a new state.
    may_call_off_suspend: bool,
    states: States,
    index: Option<FieldId>,
    frame: Frame,
    lives_on_stack: bool,
    /// Where the allocator's own pointer is kept, if the frame had to be moved up to its alignment.
    original_at: Option<u64>,
    /// The block in which the ramp starts the frame.
    begun: Cell<Option<Block>>,
    /// If each state has a resume function of its own, this one is only for direct calls.
    resume: Option<Function>,
    destroy: Option<Function>,
    /// What the destroy slot of an elided frame holds. There is none if it cannot be elided.
    cleanup: Option<Function>,
    summary: RefCell<Summary>,
}

impl<'a> Switch<'a> {
    pub fn new(cx: Context<'a>, shape: &'a Shape, optimizing: bool) -> Self {
        let calls_setjmp = calls_setjmp(shape.function);
        Switch {
            calls_setjmp,
            may_call_off_suspend: shape.may_call_off_suspend() || calls_setjmp,
            assured_alignment: header::assured_alignment(shape.begin),
            cx,
            shape,
            module: shape.function.module(),
            optimizing,
            transfer: Transfer::of(cx, shape.function),
            promise: prepare::promise_extent(shape.function),
            states: States::default(),
            index: None,
            frame: Frame::default(),
            lives_on_stack: false,
            original_at: None,
            begun: Cell::default(),
            resume: None,
            destroy: None,
            cleanup: None,
            summary: RefCell::default(),
        }
    }

    fn is_final(&self, state: StateId) -> bool {
        self.shape.suspends[state].is_final
    }

    fn transfers(&self) -> bool {
        self.shape.suspends.values().any(|suspend| suspend.transfer.is_some())
    }

    /// Whether its resume slot is to hold the trampoline, and so cannot tell its states apart.
    fn needs_trampoline(&self) -> bool {
        self.transfer == Transfer::Trampoline && self.transfers()
    }

    /// Whether it is a generator that a caller may fuse. LLVM makes better loops of states that are numbers.
    fn may_become_loop(&self) -> bool {
        !self.transfers() && self.is_fusable_loop()
    }

    fn is_fusable_loop(&self) -> bool {
        let is_called = self.shape.function.call_sites().iter().any(|call| !call.is("noinline"));
        is_called && self.may_skip_allocation() && self.suspends_in_loop()
    }

    /// How much code the resume functions of the states may repeat. A generator's would compete with its fusion.
    fn room_to_repeat(&self) -> u64 {
        if self.may_become_loop() || heat::is_never_called(self.shape.function) {
            return 0;
        }
        let is_hot = self.suspends_in_loop() || heat::is_repeated(self.cx, self.shape.function);
        self.cx.shared.ledger.borrow().basic_room(is_hot)
    }

    fn suspends_in_loop(&self) -> bool {
        self.shape.suspends.values().any(|suspend| self.cx.is_in_loop(suspend.call.block()))
    }

    fn may_skip_allocation(&self) -> bool {
        self.shape.calls.first(Intrinsic::Alloc).is_some()
    }

    /// A coroutine that never suspends is over when its first call returns. If fusion has made it so, its frame is
    /// on the heap with stock LLVM, and must fit in what the stack may gain.
    fn claim_stack(&self) -> bool {
        let (ramp, size) = (self.shape.function, self.frame.size);
        if ramp.attributes().has(ON_STACK) {
            return true;
        }
        let mut holdings = HOLDINGS.get(ramp.attributes()).unwrap_or_default();
        let room = || {
            if holdings.embedded > 0 {
                stack::room_for(self.cx, ramp, size)
            } else {
                self.cx.options().stack_budget
            }
        };
        let fits = self.states.is_empty() && self.may_skip_allocation() && size <= room();
        if fits && holdings.embedded > 0 {
            holdings.stack += size;
            HOLDINGS.set(ramp.attributes(), &holdings);
        }
        fits
    }

    /// Whether the front end passes the frame's alignment to its allocator.
    fn allocator_aligns(&self) -> bool {
        let in_prologue = |align: Call| align.users().any(|user| self.shape.prologue.contains(&user.block()));
        self.shape.calls.to(Intrinsic::Align).any(in_prologue)
    }

    fn add_function(&self, suffix: &str) -> Function {
        let function = continuations::add(self.shape.function, suffix, continuation_type(self.module));
        function.set_convention(dialect::CONVENTION);
        let frame = function.parameter_attributes(0);
        frame.add("noundef");
        frame.add("nonnull");
        frame.set_number("align", self.frame.align);
        function.parameter(0).set_name("frame");
        function
    }

    fn begin(&self, builder: &Builder, memory: Value, allocates: Value) -> Value {
        self.begun.set(Some(builder.block()));
        let mut frame =
            if self.original_at.is_some() { builder.align_up(memory, self.frame.align) } else { memory };
        let absent = header::absent(self.module);
        let [resume, destroy] = [self.resume, self.destroy].map(|part| part.map_or(absent, Function::value));
        match self.cleanup {
            Some(cleanup) => {
                let [size, align] =
                    [self.frame.size, self.frame.align].map(|bytes| self.module.integer(64).constant(bytes));
                let marker = Marker::Frame
                    .call(builder, &[frame, allocates, resume, destroy, cleanup.value(), size, align]);
                frame = marker.value();
                marker.result_attributes().add("nonnull");
                let ramp = self.shape.function;
                if (0..ramp.parameter_count()).any(|index| ramp.parameter_attributes(index).has("sret")) {
                    marker.attributes().add(HAS_OWNER);
                }
                if self.allocation_is_fresh() {
                    marker.result_attributes().add("noalias");
                }
            }
            None => header::store(builder, frame, Slot::Destroy, destroy),
        }
        header::store(
            builder,
            frame,
            Slot::Resume,
            self.states.resumers.values().next().map_or(resume, |first| first.value()),
        );
        if let Some(offset) = self.original_at {
            builder.store(memory, builder.offset(frame, offset as i64));
        }
        frame
    }

    /// Outside the ramp, this ends the block.
    fn resume_next(&self, builder: &Builder, next: Value, known: Option<Function>, in_ramp: bool) {
        let known = known.filter(|_| in_ramp || !self.needs_trampoline());
        let call = match known {
            Some(resume) => builder.call(resume, &[next]),
            None if self.optimizing || self.needs_trampoline() => Marker::Resume.call(builder, &[next]),
            None => header::call(builder, next, Slot::Resume),
        };
        if known.is_some() {
            // Fusion has declined to inline it, and relies on its suspends not becoming ours.
            call.attributes().add("noinline");
        }
        if in_ramp {
            return;
        }
        let ramp = self.shape.function;
        if self.transfer != Transfer::Call {
            call.set_must_tail();
        } else {
            let parts = [
                ("String", "Symmetric transfer in '"),
                ("function", &ramp.name()),
                ("String", "' uses stack: the target has no tail calls"),
            ];
            diagnostics::missed(self.cx, "NoTailCall", ramp, None, &parts);
            self.summary.borrow_mut().transfers = false;
        }
        builder.ret(None);
    }

    fn private_slots(&self, coroutine: &Coroutine) -> Vec<u64> {
        let size = self.module.pointer_size();
        if self.frame.size > RELOCATED_BYTES {
            return Vec::new();
        }
        let placed = || {
            self.frame
                .offsets
                .iter()
                .map(|(&item, &start)| (item, start, self.frame.extent_of(coroutine, item).size))
        };
        let is_private = |&slot: &u64| {
            placed().all(|(item, start, length)| {
                matches!(item, Item::Value(_)) || start >= slot + size || slot >= start + length
            })
        };
        let slots = placed()
            .filter(|&(item, _, length)| matches!(item, Item::Value(_)) && length == size)
            .map(|(_, start, _)| start);
        slots.collect::<Set<_>>().into_iter().filter(is_private).collect()
    }

    fn summarise(&self, coroutine: &Coroutine) -> Summary {
        let holdings = HOLDINGS.get(self.shape.function.attributes()).unwrap_or_default();
        let initial = self.shape.suspends.iter().find(|(_, suspend)| suspend.call.attributes().has(INITIAL));
        let most = self.frame.size - header::size(self.module);
        Summary {
            embedded: holdings.embedded.min(most),
            slack: holdings.slack.min(most),
            may_sleep: sleeps::may_sleep(&self.shape.calls),
            transfers: self.transfers(),
            signs_of_starting: initial.and_then(|(state, _)| self.states.signs_of(state)),
            repeated: None,
            private_slots: self.private_slots(coroutine),
            signs_of_finishing: self.states.signs_of_finishing(),
            marks_death: self.cx.options().verify,
        }
    }

    /// The instructions between the save and the suspend for `state` that are not part of the coroutine's structure.
    fn after_save(&self, state: StateId) -> Vec<Instruction> {
        let suspend = self.shape.suspends[state].call;
        let mut window = between(save_of(suspend).expect("normalised"), *suspend);
        window.retain(|&inner| Intrinsic::of(*inner).is_none() && !is_transfer(inner));
        window
    }

    /// Tells the placing stage what the code after the save for `state` may do.
    fn mark_window(&self, builder: &Builder, frame: Value, state: StateId) {
        let (Some(resume), Some(destroy), Some(cleanup)) = (self.resume, self.destroy, self.cleanup) else {
            return;
        };
        let window = self.after_save(state);
        if builder.block().function() == self.shape.function || window.iter().all(|&inner| is_quiet(inner)) {
            return;
        }
        if self.summary.borrow().transfers {
            Marker::Publishes.call(builder, &[]);
        }
        let mut callees = window.iter().filter_map(|inner| inner.as_call()?.called_function());
        if callees.any(|callee| !Marker::Destroy.calls_in(callee).is_empty()) {
            Marker::Own.call(builder, &[frame, resume.value(), destroy.value(), cleanup.value()]);
        }
    }

    /// Whether nothing else points to the memory that the allocator returns.
    fn allocation_is_fresh(&self) -> bool {
        let memory = self.shape.begin.operand(1);
        let sources: Vec<_> = match memory.as_instruction() {
            Some(phi) if phi.opcode() == corolith_llvm::Opcode::Phi => phi.operands().collect(),
            _ => vec![memory],
        };
        let is_fresh = |call: Call| call.result_attributes().has("noalias") && call.uses().len() == 1;
        sources.into_iter().all(|source| source.is_null() || source.as_call().is_some_and(is_fresh))
    }

    fn free(&self, builder: &Builder, frame: Value) -> Value {
        let null = frame.ty().null();
        if self.lives_on_stack {
            return null;
        }
        // By now a destructor may have released the frame's memory, or destroyed the frame that it is embedded in.
        let early = match self.begun.get().filter(|begun| begun.function() == builder.block().function()) {
            Some(begun) => Builder::before(begun.terminator()),
            None => Builder::at_end(builder.block().function().entry()),
        };
        let original =
            self.original_at.map(|offset| early.load(frame.ty(), early.offset(frame, offset as i64)));
        let allocated = self.destroy.zip(self.cleanup).map_or(frame, |(destroy, cleanup)| {
            let held = header::load(&early, frame, Slot::Destroy);
            Marker::Allocated.call(builder, &[frame, destroy.value(), cleanup.value(), held]).value()
        });
        // A finished frame on the heap stays as it is, since some programs destroy one twice.
        if self.summary.borrow().marks_death {
            let held = header::load(builder, frame, Slot::Resume);
            let mark = builder.select(builder.is_null(allocated), header::dead(self.module), held);
            header::store(builder, frame, Slot::Resume, mark);
        }
        original.map_or(allocated, |original| builder.select(builder.is_null(allocated), null, *original))
    }
}

impl Abi for Switch<'_> {
    fn division(&self) -> Division {
        match self.optimizing && !self.shape.function.attributes().has("optsize") && !self.needs_trampoline()
        {
            true => Division::Both { room: self.room_to_repeat() },
            false => Division::Outcomes,
        }
    }

    fn wants_plain_slots(&self) -> bool {
        self.shape.only_yields() && self.is_fusable_loop() && !self.shape.function.attributes().has("optsize")
    }

    fn admits(&self, state: StateId, outcome: u64) -> bool {
        match outcome {
            RESUMED => !self.is_final(state),
            _ => {
                self.is_final(state)
                    || !self.shape.function.attributes().has("coro_only_destroy_when_complete")
            }
        }
    }

    fn assured_alignment(&self) -> u64 {
        self.assured_alignment
    }

    fn fields(
        &mut self,
        waiting: &Map<StateId, BlockId>,
        continuations: &[&Continuation],
    ) -> PrimaryMap<FieldId, Field> {
        self.states = States::new(self.shape, &waiting.keys().copied().collect());
        let mut fields = PrimaryMap::new();
        let mut fix =
            |extent, offset| fields.push(Field { extent, offset: Some(offset), essential_at: None });
        fix(
            Extent { size: header::size(self.module), align: self.module.alignment(self.module.pointer()) },
            0,
        );
        self.promise.map(|extent| fix(extent, header::promise_offset(self.module, extent.align)));
        let is_for_debugger = !self.optimizing || self.cx.options().keep_index;
        if self.states.want_index() || is_for_debugger && !self.states.is_empty() {
            let essential = self
                .states
                .needing_index(self.module, || continuations.len() > 2 && !self.may_become_loop())
                .filter(|_| !is_for_debugger);
            let essential_at = essential.map(|states| states.iter().map(|state| waiting[state]).collect());
            self.index =
                Some(fields.push(Field { extent: self.states.index_extent(), offset: None, essential_at }));
        }
        fields
    }

    fn declare(
        &mut self,
        coroutine: &Coroutine,
        frame: &Frame,
        continuations: &[&Continuation],
    ) -> Result<Vec<Function>> {
        self.frame = frame.clone();
        self.lives_on_stack = self.claim_stack();
        if frame.align > self.assured_alignment() && !self.allocator_aligns() && !self.lives_on_stack {
            self.original_at = Some(frame.size);
            self.frame.size += self.module.pointer_size();
        }
        if continuations.is_empty() {
            return Ok(Vec::new());
        }
        let (resume, destroy) = (self.add_function(".resume"), self.add_function(".destroy"));
        (self.resume, self.destroy) = (Some(resume), Some(destroy));
        for continuation in &continuations[2..] {
            let state = continuation.states[0];
            let resumer = self.add_function(&format!(".resume.{}", self.states.number(state)));
            self.states.resumers.insert(state, resumer);
        }
        self.states.place_index(self.index.and_then(|field| {
            let ty = self.module.integer(8 * coroutine.fields[field].extent.size as u32);
            let offset = *frame.offsets.get(&Item::Field(field))?;
            Some(Index { offset, ty, is_for_finals: frame.economy.shares_fields })
        }));
        if self.optimizing && self.may_skip_allocation() {
            self.cleanup = Some(self.add_function(".cleanup"));
            self.summary.replace(self.summarise(coroutine));
        }
        for part in [destroy].into_iter().chain(self.cleanup) {
            identity::keep_apart(part, self.shape.function, self.frame.size);
            if self.needs_trampoline() {
                RESUMED_BY.set(part.attributes(), &resume.name().to_string());
            }
        }
        self.shape.function.attributes().add(RAMP);
        Ok([resume, destroy].into_iter().chain(self.states.resumers.values().copied()).collect())
    }

    fn enter(&self, builder: &Builder, continuation: Option<&Continuation>) -> Entry {
        let storage = || builder.alloca(self.module.integer(8).array(self.frame.size), self.frame.align);
        let frame = match continuation {
            Some(_) => Some(builder.block().function().parameter(0)),
            None => self.lives_on_stack.then(|| builder.cast_pointer(*storage(), self.module.pointer())),
        };
        Entry { frame, ..Entry::default() }
    }

    fn dispatch(&self, builder: &Builder, frame: Value, entries: &[(StateId, Block)]) {
        let retires = Some(builder.block().function()) == self.destroy;
        self.states.dispatch(builder, frame, entries, retires);
    }

    fn lower(
        &self,
        builder: &Builder,
        intrinsic: Intrinsic,
        _: Call,
        operands: &[Value],
        frame: Option<Value>,
    ) -> Option<Value> {
        match intrinsic {
            Intrinsic::Alloc if self.cleanup.is_some() => Some(Marker::Allocates.call(builder, &[]).value()),
            Intrinsic::Alloc => Some(self.module.boolean(!self.lives_on_stack)),
            Intrinsic::Begin => Some(self.begin(builder, frame.unwrap_or(operands[1]), operands[0])),
            Intrinsic::Free => frame.map(|frame| self.free(builder, frame)),
            _ => None,
        }
    }

    fn publish(&self, builder: &Builder, frame: Value, state: Option<StateId>) {
        let part = builder.block().function();
        let resumer = state.and_then(|state| self.states.resumers.get(&state));
        // A retired frame can sleep again: a destructor may throw into the body, or `longjmp` lead back to it.
        let may_be_retired = Some(part) == self.destroy || self.calls_setjmp;
        let sleeps = state.is_some_and(|state| !self.is_final(state));
        if let Some(resume) = self.resume.filter(|_| may_be_retired && sleeps && resumer.is_none()) {
            header::store(builder, frame, Slot::Resume, resume.value());
        }
        if resumer != Some(&part) || self.may_call_off_suspend {
            self.states.store(builder, frame, state);
        }
        state.into_iter().for_each(|state| self.mark_window(builder, frame, state));
    }

    fn run_off(&self, builder: &Builder, frame: Value, how: &RunOff) {
        // The destroy function has its own way. See `dispatch`.
        if self.destroy.is_none_or(|destroy| destroy == builder.block().function()) {
            return;
        }
        if how.may_be_done {
            header::retire_unless_done(builder, frame);
        } else {
            header::retire(builder, frame);
        }
    }

    fn depart(&self, builder: &Builder, state: StateId, operands: &[Value]) -> bool {
        let marker = self.shape.suspends[state].transfer.expect("a transfer");
        let (next, known, in_ramp) =
            (operands[0], operands[1].as_function(), builder.block().function() == self.shape.function);
        if marker.argument_attributes(0).has("nonnull") {
            self.resume_next(builder, next, known, in_ramp);
            return !in_ramp;
        }
        let function = builder.block().function();
        let (present, done) = (function.append_block("transfer"), function.append_block("transferred"));
        builder.branch(builder.is_null(next), done, present);
        builder.move_to_end(present);
        self.resume_next(builder, next, known, in_ramp);
        if in_ramp {
            builder.jump(done);
        }
        builder.move_to_end(done);
        self.finish(builder, &[])
    }

    fn finish(&self, builder: &Builder, _: &[Value]) -> bool {
        let is_continuation = builder.block().function() != self.shape.function;
        if is_continuation {
            builder.ret(None);
        }
        is_continuation
    }

    /// Builds the cleanup function. It differs from `destroy` only in its address, by which the frame knows
    /// not to free itself.
    fn complete(&self) {
        let (Some(cleanup), Some(resume), Some(destroy)) = (self.cleanup, self.resume, self.destroy) else {
            return;
        };
        let resumers = self.states.resumers.values().map(|&resumer| weight(resumer));
        let repeated = resumers.reduce(|sum, next| sum + next).map(|sum| sum.saturating_sub(weight(resume)));
        self.cx.shared.ledger.borrow_mut().growth += repeated.unwrap_or(0) as i64;
        self.summary.borrow_mut().repeated = repeated;
        SUMMARY.set(destroy.attributes(), &self.summary.borrow());
        // Which frames will be embedded is not known yet.
        destroy.entry_count().into_iter().for_each(|count| cleanup.set_entry_count(count));
        // Debuggers find the types of a frame and its promise in the scope of this function.
        drop(Copier::new(self.shape.function, cleanup));
        let builder = Builder::at_end(cleanup.append_block(""));
        Marker::Keeps.call(&builder, &[resume.value()]);
        builder.call(destroy, &[cleanup.parameter(0)]).attributes().add("noinline");
        builder.ret(None);
    }

    fn allocation(&self) -> Extent {
        let slack = self.original_at.map_or(0, |_| self.frame.align - self.assured_alignment());
        Extent { size: self.frame.size + slack, align: self.frame.align }
    }

    fn allocates(&self) -> corolith_report::Allocates {
        match () {
            _ if self.lives_on_stack => corolith_report::Allocates::Never,
            // Only such a ramp is marked, so that its calls can be found after inlining.
            _ if self.resume.is_some() && self.may_skip_allocation() => {
                corolith_report::Allocates::UnlessElided
            }
            _ => corolith_report::Allocates::Unknown,
        }
    }

    fn kind(&self) -> report::Abi {
        report::Abi::Switch
    }

    fn reserved(&self) -> Vec<report::Slot> {
        Vec::from_iter(self.original_at.map(|offset| describe::original_block(offset, self.module)))
    }

    fn describe_fields(&self) -> PrimaryMap<FieldId, report::Slot> {
        let header =
            describe::slot(SlotKind::Header, "__resume_fn, __destroy_fn", "every handle leads to them");
        let promise = self
            .promise
            .map(|_| describe::slot(SlotKind::Promise, describe::PROMISE, "every handle leads to it"));
        let index =
            self.index.map(|_| describe::slot(SlotKind::Index, "__coro_index", "tells the suspends apart"));
        [header].into_iter().chain(promise).chain(index).collect()
    }

    fn functions(&self) -> Vec<Function> {
        [self.resume, self.destroy, self.cleanup]
            .into_iter()
            .flatten()
            .chain(self.states.resumers.values().copied())
            .collect()
    }
}
