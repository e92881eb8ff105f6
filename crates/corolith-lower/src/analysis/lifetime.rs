//! Reads the life of a frame: every way on from a point at which it is alive, with the events on each.
//!
//! It walks forward, and keeps track of which values are the handle and which are constant on the way. A block
//! is walked once for each set of values that may be the handle on entry to it, and a constant counts only
//! while all paths there agree on it. So each path that can run is in the graph, and an event that it shows
//! as a destroy surely is one.
//!
//! Assumes that a destroy of the handle ends the coroutine, that no path goes on past `unreachable`, and
//! that a frame which has taken the handle over is destroyed after it. A handle in memory is not followed,
//! so the destroy of a copy ends nothing.

use super::budget::{Budget, OutOfBudget};
use super::constants::{self, Premise, Premises};
use super::effects::{Contained, is_quiet};
use super::frames::Known;
use super::pointers::derived;
use crate::context::Context;
use crate::ir::dialect::scope_object;
use crate::ir::graph::closure;
use crate::ir::intrinsic::{DESTROYED, Intrinsic, RESUMED, flag, is_suspend};
use crate::ir::marker::Marker;
use crate::ir::memory::{self, SCOPE_END};
use crate::ir::runtime;
use crate::ir::tags::{DETOUR, IN_DESTRUCTOR};
use crate::limits::{HANDLE_VARIANTS, PATH_CONSTANTS};
use crate::{Map, Set};
use corolith_flow::Pending;
use corolith_llvm::{Block, Call, Instruction, Opcode, Predicate, Value};
use corolith_place::{Event, Graph, Node, Reason, Span};

pub struct Life {
    /// The point that it is followed from. A `Make` there stands for whatever gives the handle a new value.
    start: Instruction,
    /// A `Jump` is any call that might never come back.
    pub graph: Graph<Instruction>,
    /// Where it ends, and whether it ends there on every path that has it alive.
    pub ends: Map<Instruction, bool>,
    /// The nodes that would wait if they ran in a loop: for another thread, or for ever.
    polling: Vec<usize>,
    /// The blocks that it may be alive in.
    blocks: Set<Block>,
}

impl Life {
    pub fn events(&self) -> impl Iterator<Item = (Instruction, Event)> {
        self.graph.iter().flat_map(|node| &node.events).copied()
    }

    /// What happens while it is alive, provided that only a jump can leave it behind.
    pub fn sure_span(&self) -> Option<Span<Instruction>> {
        let span = corolith_place::span(self.start, &self.graph).ok()?;
        span.abandoned.is_none_or(|refusal| refusal.reason == Reason::Jumps).then_some(span)
    }

    /// The suspends in its life that a way without it may lead to as well.
    pub fn doubtful_suspends(&self) -> impl Iterator<Item = Instruction> {
        let of_kind =
            |kind: Event| self.events().filter(move |&(_, event)| event == kind).map(|(point, _)| point);
        let (made, ended) =
            (self.start.block(), of_kind(Event::Destroy).map(Instruction::block).collect::<Set<_>>());
        let brings_it =
            |block: Block| block == made || self.blocks.contains(&block) && !ended.contains(&block);
        let is_inner = |block: &Block| *block != made && self.blocks.contains(block);
        let joins = self
            .blocks
            .iter()
            .copied()
            .filter(|block| is_inner(block) && !block.predecessors().all(brings_it));
        let doubtful = closure(joins, |block| block.successors().filter(is_inner));
        of_kind(Event::Suspend).filter(move |suspend| doubtful.contains(&suspend.block()))
    }

    /// Proves that it ends, and that no other code can put that off for as long as it likes.
    /// Assumes that `operator new` neither waits for a coroutine nor jumps while it serves an exception's message.
    pub fn ends_promptly(&self) -> Option<Contained> {
        let onward = |node: usize| self.graph[node].successors.iter().copied();
        let spins = |&node: &usize| closure(onward(node), onward).contains(&node);
        (self.sure_span()?.suspends.is_empty() && !self.polling.iter().any(spins)).then_some(())?;
        let risky = self.events().filter(|&(_, event)| event == Event::Jump).map(|(call, _)| call);
        Contained::but_for(runtime::makes_standard_error, risky).filter(Contained::must_progress)
    }
}

/// Follows `handle`, which points `offset` bytes into the frame, from just after `start`.
/// If `start` is a suspend, it is followed as resumed and as destroyed.
pub fn follow(
    cx: Context,
    budget: &mut Budget,
    (handle, offset): (Value, i64),
    start: Instruction,
) -> Result<Life, OutOfBudget> {
    let path = Path { handles: vec![(handle, offset)], constants: Map::default(), is_over: false };
    let first = Stretch { first: start, path: path.clone(), seen: Seen::default() };
    let mut walk = Walk {
        cx,
        budget,
        handle,
        start,
        stretches: vec![first],
        variants: Map::default(),
        in_use: Map::default(),
    };
    corolith_flow::try_solve([0], |node, pending| {
        let mut seen = Seen::default();
        let onward = match node {
            0 if is_suspend(start) => wake(start, &path),
            0 => Vec::from_iter(start.next().map(|next| (next, path.clone()))),
            _ => walk.run(node, &mut seen)?,
        };
        for (next, path) in onward {
            seen.successors.extend(walk.join(next, path, pending)?);
        }
        walk.stretches[node].seen = seen;
        Ok(())
    })?;

    let mut life =
        Life { start, graph: Vec::new(), ends: Map::default(), polling: Vec::new(), blocks: Set::default() };
    for Stretch { first, path, seen: Seen { events, successors, ends, polls } } in walk.stretches {
        life.blocks.extend((!path.is_over).then(|| first.block()));
        life.polling.extend(polls.then_some(life.graph.len()));
        life.graph.push(Node { events, successors });
        ends.into_iter().for_each(|(end, is_own)| *life.ends.entry(end).or_insert(true) &= is_own);
    }
    Ok(life)
}

/// What is known on a way through the function.
#[derive(Clone)]
struct Path {
    /// The handle, or that of the frame which has taken it over, and then its copies. Each has
    /// its distance from the start of the frame.
    handles: Vec<(Value, i64)>,
    constants: Map<Value, Value>,
    /// Once the coroutine is gone, the path is followed only to see whether it is destroyed again.
    is_over: bool,
}

/// The code from `first` to the next suspend or the end of its block, as some paths run it.
struct Stretch {
    first: Instruction,
    path: Path,
    seen: Seen,
}

/// What the last visit of a stretch has found.
#[derive(Default)]
struct Seen {
    events: Vec<(Instruction, Event)>,
    successors: Vec<usize>,
    /// Each end of any frame while this one is alive, and whether it is this one's.
    ends: Vec<(Instruction, bool)>,
    polls: bool,
}

type Onward = Vec<(Instruction, Path)>;

struct Walk<'a> {
    cx: Context<'a>,
    budget: &'a mut Budget,
    handle: Value,
    start: Instruction,
    stretches: Vec<Stretch>,
    variants: Map<(Instruction, bool), Vec<usize>>,
    /// For a handle, the blocks from which a use of it can still be reached.
    in_use: Map<Value, Set<Block>>,
}

impl Premises for &Path {
    fn about(&mut self, value: Instruction) -> Premise {
        let tests_handle = value.tests_equality() && self.offset(value.operand(0)).is_some();
        match self.constants.get(&*value) {
            Some(&known) => Premise::Is(known),
            None if tests_handle && value.operand(1).is_null() => {
                Premise::Is(value.module().boolean(value.predicate() == Some(Predicate::NotEqual)))
            }
            None => Premise::None,
        }
    }
}

impl Path {
    /// How far into the frame `pointer` points, if it does.
    fn offset(&self, pointer: Value) -> Option<i64> {
        let (base, further) =
            pointer.as_instruction().map_or((pointer, 0), |step| step.module().base_and_offset(pointer));
        self.handles.iter().find(|&&(copy, _)| copy == base).map(|&(_, offset)| offset.wrapping_add(further))
    }

    fn is_handle(&self, pointer: Value) -> bool {
        self.offset(pointer) == Some(0)
    }

    /// The same for the result of a select or a freeze.
    fn offset_of_copy(mut self: &Path, copy: Instruction) -> Option<i64> {
        match copy.opcode() {
            Opcode::Freeze => self.offset(copy.operand(0)),
            Opcode::Select => match constants::constant(&mut self, copy.operand(0), copy.block()) {
                Some(condition) => self.offset(constants::selected(copy, condition)?),
                None => {
                    self.offset(copy.operand(1)).filter(|&first| self.offset(copy.operand(2)) == Some(first))
                }
            },
            _ => None,
        }
    }
}

/// Whether `instruction` may see what another thread does, or closes a loop that has no exit.
fn polls(instruction: Instruction) -> bool {
    let may_synchronise = |call: Call| {
        let is_alone = if call.calls_intrinsic() { is_quiet(*call) } else { call.is("nosync") };
        !is_alone && !runtime::comes_back(*call)
    };
    instruction.is_ordered()
        || instruction.as_call().is_some_and(may_synchronise)
        || instruction.is_terminator() && instruction.successors().eq([instruction.block()])
}

/// The ways on from `suspend`, one for each outcome that it can have.
fn wake(suspend: Instruction, path: &Path) -> Onward {
    let is_final = suspend.as_call().is_some_and(flag);
    let with_outcome = |outcome: u64| {
        let mut path = path.clone();
        path.constants.insert(*suspend, suspend.ty().constant(outcome));
        (suspend.next().expect("not a terminator"), path)
    };
    [DESTROYED, RESUMED].into_iter().take(if is_final { 1 } else { 2 }).map(with_outcome).collect()
}

impl Walk<'_> {
    fn run(&mut self, node: usize, seen: &mut Seen) -> Result<Onward, OutOfBudget> {
        let (first, mut path) = (self.stretches[node].first, self.stretches[node].path.clone());
        for instruction in std::iter::once(first).chain(first.following()) {
            self.budget.spend(1)?;
            let is_phi = instruction.opcode() == Opcode::Phi;
            if *instruction == self.handle || !is_phi && *instruction == path.handles[0].0 {
                seen.events.push((self.start, Event::Make));
                return Ok(Vec::new());
            } else if is_phi {
                continue;
            }
            path.handles.retain(|&(copy, _)| copy != *instruction);
            path.handles.extend(path.offset_of_copy(instruction).map(|offset| (*instruction, offset)));
            if !path.is_over && is_suspend(instruction) {
                seen.events.push((instruction, Event::Suspend));
                return Ok(wake(instruction, &path));
            }
            if !step(instruction, &mut path, seen) {
                return Ok(Vec::new());
            }
        }
        let block = first.block();
        let mut targets = constants::successors(&mut &path, block);
        if block.terminator().opcode() == Opcode::Invoke
            && block.terminator().as_call().is_some_and(|call| call.is("nounwind"))
        {
            targets.truncate(1);
        }
        if path.is_over {
            self.keep_in_use(path.handles[0].0, &mut targets)?;
        }
        self.budget.spend(targets.len() * (path.handles.len() + path.constants.len()))?;
        Ok(targets.into_iter().map(|next| self.enter(block, next, &path)).collect())
    }

    /// Drops the blocks from which nothing can destroy `handle` again. The scope of an alloca does that.
    fn keep_in_use(&mut self, handle: Value, targets: &mut Set<Block>) -> Result<(), OutOfBudget> {
        if handle.as_instruction().is_some_and(Instruction::is_static_alloca) {
            return Ok(());
        }
        if !self.in_use.contains_key(&handle) {
            let mut blocks = Set::default();
            for copy in derived(handle) {
                let home = copy.as_instruction().map(Instruction::block);
                let uses = copy.uses().into_iter().map(|used| used.block());
                let live = closure(uses, |block| block.predecessors().filter(move |_| Some(block) != home));
                self.budget.spend(live.len())?;
                blocks.extend(live);
            }
            self.in_use.insert(handle, blocks);
        }
        targets.retain(|block| self.in_use[&handle].contains(block));
        Ok(())
    }

    fn enter(&self, from: Block, block: Block, mut before: &Path) -> (Instruction, Path) {
        let first = block.instructions().next().expect("a terminator at least");
        let is_available = |value: Value| {
            value.as_instruction().is_none_or(|definition| self.cx.dominates(definition, first))
        };
        let mut path = before.clone();
        let tracked = before.handles[0].0;
        path.handles.retain(|&(handle, _)| handle == tracked || is_available(handle));
        path.constants.retain(|&value, _| is_available(value));
        for phi in block.phis() {
            let incoming = phi.incoming_from(from).expect("an edge");
            if let Some(offset) = before.offset(incoming) {
                path.handles.push((*phi, offset));
            } else if let Some(constant) = constants::constant(&mut before, incoming, from) {
                path.constants.insert(*phi, constant);
            }
        }
        path.constants.drain(..path.constants.len().saturating_sub(PATH_CONSTANTS));
        (first, path)
    }

    /// The stretch that `path` goes on in, unless it no longer matters.
    fn join(
        &mut self,
        first: Instruction,
        path: Path,
        pending: &mut Pending,
    ) -> Result<Option<usize>, OutOfBudget> {
        // The two outcomes of a suspend are kept apart until they have led to different blocks.
        let outcome =
            |path: &Path| first.previous().and_then(|suspend| path.constants.get(&*suspend).copied());
        let is_same = |&&node: &&usize| {
            let known = &self.stretches[node].path;
            known.handles == path.handles && outcome(known) == outcome(&path)
        };
        let variants = self.variants.entry((first, path.is_over)).or_default();
        if let Some(&node) = variants.iter().find(is_same) {
            let constants = &mut self.stretches[node].path.constants;
            let count = constants.len();
            constants.retain(|value, constant| path.constants.get(value) == Some(constant));
            pending.extend((constants.len() < count).then_some(node));
            return Ok(Some(node));
        }
        if variants.len() == HANDLE_VARIANTS * (1 + usize::from(first.previous().is_some())) {
            return if path.is_over { Ok(None) } else { Err(OutOfBudget) };
        }
        let node = self.stretches.len();
        variants.push(node);
        pending.insert(node);
        self.stretches.push(Stretch { first, path, seen: Seen::default() });
        Ok(Some(node))
    }
}

/// Notes the events of one instruction, and returns whether the path goes on.
fn step(instruction: Instruction, path: &mut Path, seen: &mut Seen) -> bool {
    let marker = Marker::of(*instruction);
    let scope = memory::calls(instruction, SCOPE_END).then(|| scope_object(instruction));
    let scope = scope.filter(|&frame| Known::at(frame).is_some());
    let mut note = |event: Event| seen.events.push((instruction, event));
    match (marker, Intrinsic::of(*instruction)) {
        (Some(Marker::Destroy), _) if path.is_over && path.is_handle(instruction.operand(0)) => {
            note(Event::Destroy);
            return false;
        }
        _ if path.is_over => return !scope.is_some_and(|frame| path.is_handle(frame)),
        _ if scope.is_some() || matches!(marker, Some(Marker::Destroy | Marker::Allocated)) => {
            let is_own = path.is_handle(scope.unwrap_or_else(|| instruction.operand(0)));
            seen.ends.push((instruction, is_own));
            if is_own {
                note(Event::Destroy);
                // An owner's destructor has the last word.
                let is_last = instruction.as_call().is_some_and(|end| end.attributes().has(IN_DESTRUCTOR));
                path.is_over = true;
                return scope.is_none() && !is_last;
            }
        }
        (Some(Marker::Owns), _)
            if path.is_handle(instruction.operand(1)) && Known::at(instruction.operand(0)).is_some() =>
        {
            path.handles = vec![(instruction.operand(0), 0)];
        }
        (Some(Marker::Frame), _) => note(Event::Make),
        (Some(Marker::Transfer), _) => return true,
        _ if instruction.as_call().is_some_and(|call| call.attributes().has(DETOUR)) => return true,
        (_, Some(Intrinsic::Free | Intrinsic::End)) => {
            note(Event::Return);
            return false;
        }
        (_, Some(intrinsic)) if !intrinsic.is_await() => return true,
        _ => {}
    }
    if instruction.opcode() == Opcode::Return || instruction.as_call().is_some_and(Call::is_must_tail) {
        note(Event::Return);
        return false;
    }
    if instruction.may_throw() {
        note(Event::Unwind);
    }
    if instruction.opcode().is_call() && !instruction.will_return() && !runtime::comes_back(instruction) {
        note(Event::Jump);
    }
    seen.polls |= polls(instruction);
    true
}
