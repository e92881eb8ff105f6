//! Describes a normalised coroutine to the planner, as the graph of the functions it will become.

pub mod locals;
pub mod regions;
pub mod values;

use super::abi::Abi;
use super::normalize::dynamic_allocas::Restores;
use super::shape::{Ending, Shape, StateId};
use crate::analysis::effects::calls_setjmp;
use crate::ir::graph::{closure, result_successors};
use crate::ir::intrinsic::{Intrinsic, results_of};
use crate::{Map, Set};
use corolith_llvm::{Block, Dominators, Instruction, Opcode, Value};
use corolith_plan::{self as plan, BlockId, BlockKind, Coroutine, Event, LocalId, ValueId};
use cranelift_entity::SecondaryMap;
use locals::Locals;
use regions::{Part, Region, leaves_by_returning, state_after};
use values::Values;

pub struct Reading {
    pub coroutine: Coroutine,
    pub locals: Locals,
    pub values: Values,
    /// The states that can be reached, in the order of their numbers and of their suspended blocks.
    pub states: Set<StateId>,
    /// The ramp and then the continuations, each with its blocks in the planner's graph.
    pub parts: Vec<(Part, Nodes)>,
    pub nodes: SecondaryMap<BlockId, Option<Node>>,
    /// The locals that are used before the frame exists.
    pub early_locals: Set<LocalId>,
    /// The pointers into locals that are made by then.
    pub early_pointers: Vec<ValueId>,
}

/// Keyed by whether the block is in the leaving region, and the block.
pub type Nodes = Map<(bool, Block), BlockId>;

/// One copy of a block.
#[derive(Clone)]
pub struct Node {
    pub block: Block,
    pub leaving: bool,
    pub custody: Custody,
    /// For each event, the instruction that it belongs to. A terminator also has those of its edges.
    pub sites: Vec<Instruction>,
    /// How many of the first events define what arrives with control, and so come before any instruction.
    pub arrivals: usize,
}

/// What has become of the frame by the time a block runs.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Custody {
    Held,
    /// Between a save and its suspend.
    Published,
    /// After `coro.free`.
    Released,
    /// Not made yet, or left behind by a suspend or by `coro.end`.
    Absent,
}

pub fn read(
    shape: &Shape,
    abi: &mut dyn Abi,
    restores: &Restores,
    prepaid: &Set<Instruction>,
    optimizing: bool,
) -> Reading {
    let locals = Locals::of(shape, restores, prepaid, optimizing);
    let mut values = Values::of(shape, &locals, abi.assured_alignment());
    let keeps_slots_whole = optimizing && abi.wants_plain_slots();
    if optimizing && !keeps_slots_whole {
        values.find_narrow_slots(shape);
    }
    let (parts, mut states) = regions::parts(shape, abi);
    states.sort();
    let coroutine = Coroutine {
        values: values.described.clone(),
        locals: locals.described.clone(),
        wants_holders: shape.function.describes_variables(),
        jumps_back: calls_setjmp(shape.function),
        forbids_sharing: shape.function.attributes().has("sanitize_type"),
        keeps_slots_whole,
        ..Coroutine::default()
    };
    let prologue = || shape.prologue.iter().flat_map(|block| block.instructions());
    let early_locals = prologue().flat_map(|instruction| locals.touched_by(instruction)).collect();
    let early_pointers = early_pointers(shape, &values, prologue());
    let mut reading = Reading {
        coroutine,
        locals,
        values,
        states: states.clone(),
        parts: Vec::new(),
        nodes: SecondaryMap::new(),
        early_locals,
        early_pointers,
    };

    let nodes: Vec<Nodes> = parts.iter().map(|part| reading.add_nodes(shape, part)).collect();
    let mut entries: Map<StateId, Vec<BlockId>> = states.iter().map(|&state| (state, Vec::new())).collect();
    for (part, nodes) in parts.iter().zip(&nodes) {
        for state in part.continuation.iter().flat_map(|continuation| &continuation.states) {
            entries[state].push(nodes[&(false, shape.suspends[*state].after)]);
        }
    }
    let suspended = |successors| plan::Block { kind: BlockKind::Suspended, successors, ..Default::default() };
    let waiting: Map<_, _> = entries
        .into_iter()
        .map(|(state, successors)| (state, reading.coroutine.blocks.push(suspended(successors))))
        .collect();
    let continuations: Vec<_> = parts.iter().filter_map(|part| part.continuation.as_ref()).collect();
    reading.coroutine.fields = abi.fields(&waiting, &continuations);
    for (part, nodes) in parts.into_iter().zip(nodes) {
        for &id in nodes.values() {
            reading.describe(shape, &part, &nodes, &waiting, id);
        }
        reading.parts.push((part, nodes));
    }
    reading
}

fn early_pointers(
    shape: &Shape,
    values: &Values,
    prologue: impl Iterator<Item = Instruction>,
) -> Vec<ValueId> {
    let into_local = |id: &ValueId| !values.described[*id].points_into.is_empty();
    let mut pointers: Vec<_> =
        prologue.filter_map(|pointer| Some((pointer, values.id(*pointer).filter(into_local)?))).collect();
    if !pointers.is_empty() {
        let dominators = Dominators::of(shape.function);
        pointers
            .retain(|&(pointer, _)| pointer.ty().is_pointer() && dominators.dominates(pointer, *shape.begin));
    }
    pointers.into_iter().map(|(_, id)| id).collect()
}

/// The `invoke` or `callbr` whose result is defined at the start of `block`.
pub fn result_arriving_in(block: Block) -> Option<Instruction> {
    let call = block.predecessors().next()?.terminator();
    let leads_here = || call.successors().take(result_successors(call).end).any(|next| next == block);
    (call.opcode().is_call() && call.is_used() && leads_here()).then_some(call)
}

/// The operands that `instruction` needs at run time. `branches` tells whether it has a choice of successors.
pub fn inputs(shape: &Shape, instruction: Instruction, branches: bool, in_ramp: bool) -> Vec<Value> {
    match (Intrinsic::of(*instruction), instruction.opcode()) {
        (Some(Intrinsic::Begin), _) => {
            let allocates = shape.calls.first(Intrinsic::Alloc).map(|alloc| alloc.value());
            vec![allocates.unwrap_or(instruction.module().boolean(true)), instruction.operand(1)]
        }
        (Some(Intrinsic::End), _) => match shape.ending(instruction.block()) {
            Some(Ending::Unwind(funclet)) => funclet.into_iter().collect(),
            _ => results_of(instruction.as_call().expect("an intrinsic")),
        },
        (Some(Intrinsic::Yield), _) => instruction.as_call().expect("an intrinsic").arguments().collect(),
        (Some(_), _) | (_, Opcode::Phi) => Vec::new(),
        (_, Opcode::Branch | Opcode::Switch) if !branches => Vec::new(),
        (_, Opcode::Return) if !in_ramp => Vec::new(),
        _ => instruction.operands().collect(),
    }
}

fn custodies(shape: &Shape, running: &Region) -> impl Fn(Block) -> Custody {
    let onward = |starts: Vec<Block>| closure(starts, |block| running[&block].iter().copied());
    let frees = shape.calls.to(Intrinsic::Free).map(|free| free.block());
    let released = onward(frees.filter(|block| running.contains_key(block)).collect());
    let finished = running.iter().filter(|&(&block, _)| shape.ending(block) == Some(Ending::Finish));
    let ended = onward(finished.flat_map(|(_, next)| next.iter().copied()).collect());
    let in_ramp = running.contains_key(&shape.function.entry());
    move |block| match () {
        _ if ended.contains(&block) || in_ramp && shape.frameless.contains(&block) => Custody::Absent,
        _ if shape.published.contains(&block) => Custody::Published,
        _ if released.contains(&block) => Custody::Released,
        _ => Custody::Held,
    }
}

impl Reading {
    pub fn node(&self, id: BlockId) -> &Node {
        self.nodes[id].as_ref().expect("a block with code")
    }

    fn add_nodes(&mut self, shape: &Shape, part: &Part) -> Nodes {
        let custody = custodies(shape, &part.running);
        let running = part.running.keys().map(|&block| (false, block, custody(block)));
        let leaving = part.leaving.keys().map(|&block| (true, block, Custody::Absent));
        let mut nodes = Nodes::default();
        for (leaving, block, custody) in running.chain(leaving) {
            // A `catchswitch` leaves no room for a reload.
            let kind = if custody == Custody::Held && block.first_free_place().is_some() {
                BlockKind::Running
            } else {
                BlockKind::Sealed
            };
            let id = self.coroutine.blocks.push(plan::Block {
                kind,
                in_ramp: part.is_ramp(),
                ..Default::default()
            });
            self.nodes[id] = Some(Node { block, leaving, custody, sites: Vec::new(), arrivals: 0 });
            nodes.insert((leaving, block), id);
        }
        nodes
    }

    fn describe(
        &mut self,
        shape: &Shape,
        part: &Part,
        nodes: &Nodes,
        waiting: &Map<StateId, BlockId>,
        id: BlockId,
    ) {
        let Node { block, leaving, .. } = *self.node(id);
        let next_blocks = &(if leaving { &part.leaving } else { &part.running })[&block];
        let (sites, events) = self.events(shape, part, block, next_blocks).into_iter().unzip();
        let arrivals = self.arriving_values(shape, block).count();
        let node = self.nodes[id].as_mut().expect("a block with code");
        (node.sites, node.arrivals) = (sites, arrivals);

        let described = &mut self.coroutine.blocks[id];
        described.events = events;
        described.successors = next_blocks.iter().map(|&next| nodes[&(leaving, next)]).collect();
        described.calls =
            block.instructions().any(|call| call.as_call().is_some_and(|call| !call.calls_intrinsic()));
        described.ends_in_call = block.terminator().opcode().is_call();
        if leaving {
            return;
        }
        let suspended = state_after(shape, block).map(|state| waiting[&state]);
        described.successors.splice(0..0, suspended);
        match shape.ending(block) {
            Some(Ending::Save(state)) => described.publishes = waiting.get(&state).copied(),
            Some(Ending::Unwind(_)) => described.publishes = suspended,
            Some(Ending::Suspend(state)) if leaves_by_returning(shape, state, part.is_ramp()) => {
                described.successors.push(nodes[&(true, shape.suspends[state].after)]);
            }
            _ => {}
        }
    }

    fn arriving_values(&self, shape: &Shape, block: Block) -> impl Iterator<Item = ValueId> {
        let parameters = shape.function.parameters().filter(move |_| block == shape.function.entry());
        parameters
            .chain(result_arriving_in(block).map(Instruction::value))
            .filter_map(|value| self.values.id(value))
    }

    fn events(
        &self,
        shape: &Shape,
        part: &Part,
        block: Block,
        next_blocks: &Set<Block>,
    ) -> Vec<(Instruction, Event)> {
        let mut events = Vec::new();
        let first = block.instructions().next().expect("a terminator at least");
        events.extend(self.arriving_values(shape, block).map(|id| (first, Event::Define(id))));

        let from_elsewhere = |value: Value| {
            let is_here = value.as_instruction().is_some_and(|definition| definition.block() == block);
            self.values.id(value).filter(|_| !is_here).map(Event::Use)
        };
        for instruction in block.instructions().filter(|instruction| part.needed.contains(instruction)) {
            let mut used = inputs(shape, instruction, next_blocks.len() > 1, part.is_ramp());
            if instruction.is_terminator() {
                let on_edges = next_blocks.iter().flat_map(|&next| shape.values_on_edge(block, next));
                used.extend(on_edges.filter(|(phi, _)| part.needed.contains(phi)).map(|&(_, value)| value));
            }
            let mut own: Vec<_> = used.into_iter().filter_map(from_elsewhere).collect();
            own.extend(self.locals.events(instruction));
            if instruction == *shape.begin {
                own.extend(self.early_locals.iter().map(|&local| Event::Access(local)));
                own.extend(
                    self.early_pointers
                        .iter()
                        .flat_map(|&pointer| [Event::Use(pointer), Event::Define(pointer)]),
                );
            }
            if !instruction.is_terminator() || !instruction.opcode().is_call() {
                own.extend(self.values.id(*instruction).map(Event::Define));
            }
            events.extend(own.into_iter().map(|event| (instruction, event)));
        }
        events
    }
}
