//! How a switch-ABI frame records which suspend its coroutine is at.
//!
//! The resume pointer is null at a final suspend, and tells the others apart if each has a function of
//! its own. An index does the same faster, so it is left out only where that shrinks the frame.
//!
//! Assumes that those functions keep distinct addresses. Their prefix data stops a linker from folding
//! them, and LLVM leaves a thunk in the place of one that it merges.

use crate::ir::header::{self, Slot};
use crate::ir::tags::STATE_INDEX;
use crate::ir::tags::Sign;
use crate::split::shape::{Shape, StateId};
use crate::{Map, Set};
use corolith_llvm::{Block, Builder, Function, Module, Predicate, Type, Value};
use corolith_plan::Extent;

/// The most resume functions that a dispatch compares the resume pointer with.
const COMPARISON_LIMIT: usize = 6;

#[derive(Default)]
pub struct States {
    /// In the order of their numbers.
    all: Set<StateId>,
    finals: Vec<StateId>,
    /// The resume function of each state that is not final, if they have their own.
    pub resumers: Map<StateId, Function>,
    index: Option<Index>,
}

#[derive(Clone, Copy)]
pub struct Index {
    pub offset: u64,
    pub ty: Type,
    /// Whether its bytes hold something else until a final suspend.
    pub is_for_finals: bool,
}

impl Index {
    fn sign(self, state: u64) -> Sign {
        Sign::Index { offset: self.offset, bits: self.ty.integer_bits().expect("an integer"), state }
    }
}

impl States {
    pub fn new(shape: &Shape, reachable: &Set<StateId>) -> States {
        let all = reachable.clone();
        let finals = all.iter().copied().filter(|&state| shape.suspends[state].is_final).collect();
        States { all, finals, ..States::default() }
    }

    pub fn is_empty(&self) -> bool {
        self.all.is_empty()
    }

    pub fn number(&self, state: StateId) -> u64 {
        self.all.get_index_of(&state).expect("a reachable state") as u64
    }

    fn waiting_count(&self) -> usize {
        self.all.len() - self.finals.len()
    }

    /// Whether a null resume pointer is not enough to tell all states apart.
    pub fn want_index(&self) -> bool {
        self.finals.len() > 1 || self.waiting_count() > 1
    }

    pub fn index_extent(&self) -> Extent {
        let size = [1, 2].into_iter().find(|size| self.all.len() <= 1 << (8 * size)).unwrap_or(4);
        Extent { size, align: size }
    }

    /// The states that only an index can tell apart, unless it is needed in all.
    pub fn needing_index(&self, module: Module, may_compare: impl FnOnce() -> bool) -> Option<Vec<StateId>> {
        let can_compare =
            self.waiting_count() <= COMPARISON_LIMIT && module.has_prefix_data() && may_compare();
        (self.waiting_count() <= 1 || can_compare)
            .then(|| if self.finals.len() > 1 { self.finals.clone() } else { Vec::new() })
    }

    /// To be called once the resume functions exist.
    pub fn place_index(&mut self, index: Option<Index>) {
        self.index = index;
        if self.full_index().is_none() {
            // A linker may fold functions that have the same bytes.
            for (&state, resumer) in &self.resumers {
                resumer.set_prefix(resumer.module().integer(32).constant(self.number(state)));
            }
        }
    }

    fn full_index(&self) -> Option<Index> {
        self.index.filter(|index| !index.is_for_finals)
    }

    /// The state in which a coroutine that has run to its end waits.
    fn finished(&self) -> Option<StateId> {
        self.finals.first().copied()
    }

    /// What a frame that is not done holds if and only if it is in `state`, unless there is no other.
    pub fn signs_of(&self, state: StateId) -> Option<Vec<Sign>> {
        (self.waiting_count() > 1 && self.all.contains(&state)).then_some(())?;
        Some(vec![match self.full_index() {
            Some(index) => index.sign(self.number(state)),
            None => Sign::ResumeFunction(self.resumers[&state].name().to_string()),
        }])
    }

    /// What a frame holds if and only if it has finished.
    pub fn signs_of_finishing(&self) -> Option<Vec<Sign>> {
        let state = self.number(self.finished()?);
        let done = self.full_index().is_none().then_some(Sign::NoResumeFunction);
        let index = self.index.map(|index| index.sign(state));
        Some(done.into_iter().chain(index).collect())
    }

    /// Records `state`, or that the coroutine has ended by unwinding.
    pub fn store(&self, builder: &Builder, frame: Value, state: Option<StateId>) {
        let is_final = state.is_none_or(|state| self.finals.contains(&state));
        if let Some(resumer) = state.and_then(|state| self.resumers.get(&state)) {
            let is_own = *resumer == builder.block().function() && self.full_index().is_none();
            let address = if is_own { address_on_entry(*resumer) } else { resumer.value() };
            header::store(builder, frame, Slot::Resume, address);
        }
        if let Some((index, state)) = self.index.filter(|index| is_final || !index.is_for_finals).zip(state) {
            builder.store(index.ty.constant(self.number(state)), builder.offset(frame, index.offset as i64));
        }
        if is_final {
            header::store(builder, frame, Slot::Resume, builder.module().code_pointer().null());
        }
    }

    /// Ends a block with a jump to the entry for the present state.
    pub fn dispatch(&self, builder: &Builder, frame: Value, entries: &[(StateId, Block)]) {
        let (finals, waiting): (Vec<_>, Vec<_>) =
            entries.iter().partition(|(state, _)| self.finals.contains(state));
        if entries.len() < 2 || waiting.is_empty() || self.full_index().is_some() {
            return self.dispatch_by_index(builder, frame, entries);
        }
        let function = builder.block().function();
        let resumer = header::load(builder, frame, Slot::Resume);
        let leave_if = |condition: Value, target: Block| {
            let otherwise = function.append_block("dispatch");
            let branch = builder.branch(condition, target, otherwise);
            builder.move_to_end(otherwise);
            branch
        };
        if !finals.is_empty() {
            let done = function.append_block("done");
            self.dispatch_by_index(&Builder::at_end(done), frame, &finals);
            leave_if(builder.is_null(resumer), done).expect_successor(0);
        }
        // A later state is more likely to be in a loop.
        for &(state, entry) in waiting[1..].iter().rev() {
            leave_if(builder.compare(Predicate::Equal, resumer, self.resumers[&state].value()), entry);
        }
        builder.jump(waiting[0].1);
    }

    fn dispatch_by_index(&self, builder: &Builder, frame: Value, entries: &[(StateId, Block)]) {
        if entries.len() < 2 {
            entries.first().map_or_else(|| builder.unreachable(), |&(_, only)| builder.jump(only));
            return;
        }
        let Index { offset, ty, .. } = self.index.expect("an index");
        let nowhere = builder.block().function().append_block("unreachable");
        Builder::at_end(nowhere).unreachable();
        let index = builder.load(ty, builder.offset(frame, offset as i64));
        index.set_name("index");
        index.set_tagged(STATE_INDEX, true);
        let switch = builder.switch(
            *index,
            nowhere,
            entries.iter().map(|&(state, entry)| (self.number(state), entry)),
        );
        // Most coroutines are destroyed when they have finished.
        if let Some(case) = entries.iter().position(|&(state, _)| Some(state) == self.finished()) {
            switch.expect_successor(case + 1);
        }
    }
}

/// The address by which `resumer` was called. If it named itself, LLVM could merge it with a function of
/// another coroutine that does the same, and that one's address would be stored instead.
fn address_on_entry(resumer: Function) -> Value {
    header::load(&Builder::at_entry(resumer), resumer.parameter(0), Slot::Resume)
}
