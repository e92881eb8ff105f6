//! Builds the ramp and the continuations as the plan says, by copying the blocks that each reaches.

mod bindings;
mod debug;
mod frame_type;
mod memory;
mod operands;

use super::abi::{Abi, Entry};
use super::counts::Counts;
use super::read::regions::{Part, state_after};
use super::read::values::is_settled;
use super::read::{Node, Nodes, Reading, inputs, result_arriving_in};
use super::run_off::{self, RunOff};
use super::shape::{Ending, Shape};
use crate::ir::dialect::scope_object;
use crate::ir::intrinsic::{Intrinsic, results_of};
use crate::ir::marker::is_transfer;
use crate::ir::memory::is_scope_marker;
use crate::ir::tags::OWN_LOCAL;
use crate::prepare::old_facts;
use crate::{Map, Set};
use corolith_llvm::{Block, Builder, Copier, Function, Instruction, Opcode, Value};
use corolith_plan::{Action, BlockId, BlockKind, LocalId, Plan, Position, Step};
use debug::{Variables, Whereabouts};
use frame_type::FrameType;
use operands::{Operand, Registers};

/// Replaces the body of the coroutine by its ramp, and fills in its continuations.
pub fn emit(
    shape: &Shape,
    reading: &Reading,
    plan: &Plan,
    abi: &dyn Abi,
    continuations: Vec<Function>,
    counts: Option<&Counts>,
) {
    let original: Vec<_> = shape.function.blocks().collect();
    let has_invariant_groups = old_facts::has_invariant_groups(shape.function);
    let run_offs = run_off::places(shape);
    let mut variables = Variables::of(shape, reading, plan);
    FrameType { shape, reading, plan, abi }.declare(&mut variables);
    for ((part, nodes), function) in
        reading.parts.iter().zip([shape.function].into_iter().chain(continuations))
    {
        let entry = function.append_block("entry");
        let mut emitter = Emitter {
            shape,
            reading,
            plan,
            abi,
            part,
            nodes,
            function,
            copier: Copier::new(shape.function, function),
            entry,
            blocks: nodes
                .iter()
                .map(|(&(_, block), &id)| (id, function.append_block(block.value().name_bytes())))
                .collect(),
            has_invariant_groups,
            run_offs: &run_offs,
            frame: None,
            given: Map::default(),
            variables: &variables,
            whereabouts: Whereabouts::default(),
            stack: if part.is_ramp() { reading.locals.parameters.clone() } else { Map::default() },
            twinned: Set::default(),
            registers: Registers::default(),
            phis: Map::default(),
            incoming: Vec::new(),
            current: nodes.values().next().copied().unwrap_or(reading.coroutine.entry()),
        };
        emitter.emit_part(counts);
    }
    shape.function.delete_blocks(&original);
    abi.complete();
}

struct Emitter<'a> {
    shape: &'a Shape,
    reading: &'a Reading,
    plan: &'a Plan,
    abi: &'a dyn Abi,
    part: &'a Part,
    nodes: &'a Nodes,
    function: Function,
    copier: Copier,
    /// Holds the allocas and the dispatch. It stays open until the rest is built.
    entry: Block,
    blocks: Map<BlockId, Block>,
    has_invariant_groups: bool,
    run_offs: &'a Map<Block, RunOff>,
    frame: Option<Value>,
    given: Map<Value, Value>,
    variables: &'a Variables,
    whereabouts: Whereabouts,
    /// This function's copies of the allocas.
    stack: Map<LocalId, Value>,
    /// Locals in the frame that this function also needs when the frame may be gone.
    twinned: Set<LocalId>,
    registers: Registers,
    phis: Map<(BlockId, Instruction), Instruction>,
    /// What to add to each phi once all blocks exist.
    incoming: Vec<((BlockId, Instruction), Block, Operand)>,
    current: BlockId,
}

impl<'a> Emitter<'a> {
    fn node(&self) -> &'a Node {
        self.reading.node(self.current)
    }

    fn block(&self) -> Block {
        self.blocks[&self.current]
    }

    fn frame(&self) -> Value {
        self.frame.expect("coro.begin dominates every use of the frame")
    }

    fn holds_frame(&self) -> bool {
        self.reading.coroutine.blocks[self.current].kind == BlockKind::Running
    }

    fn emit_part(&mut self, counts: Option<&Counts>) {
        let entry = Builder::at_end(self.entry);
        Entry { frame: self.frame, given: self.given } =
            self.abi.enter(&entry, self.part.continuation.as_ref());
        self.find_twins();
        self.define_undefined();
        for &id in self.nodes.values() {
            self.current = id;
            self.emit_block();
        }
        self.declare_variables();

        let start = |block: Block| self.blocks[&self.nodes[&(false, block)]];
        match &self.part.continuation {
            None => _ = entry.jump(start(self.shape.function.entry())),
            Some(continuation) => {
                let entries: Vec<_> = continuation
                    .states
                    .iter()
                    .map(|&state| (state, start(self.shape.suspends[state].after)))
                    .collect();
                self.abi.dispatch(&entry, self.frame(), &entries);
                counts.into_iter().for_each(|counts| counts.give_to(self.function, continuation, &entries));
            }
        }
        for (phi, from, operand) in std::mem::take(&mut self.incoming) {
            let phi = self.phis[&phi];
            let used = phi.add_incoming(phi.ty().poison(), from);
            self.registers.bind(used, operand);
        }
        for (&(leaving, _), &id) in self.nodes {
            self.current = id;
            self.run_off_on_edges(leaving);
        }
        self.resolve_registers();
    }

    fn run_off(&self) -> Option<&'a RunOff> {
        self.run_offs.get(&self.node().block).filter(|_| self.holds_frame())
    }

    /// An edge to an exception pad can hold no code. All that is lost is that a debugger may list the frame.
    fn run_off_on_edges(&self, leaving: bool) {
        let Some(run_off) = self.run_off() else { return };
        let sources = run_off.only_from.iter().flatten().filter_map(|&from| self.nodes.get(&(leaving, from)));
        for jump in sources.map(|source| self.blocks[source].terminator()) {
            let edges: Vec<_> = jump.successors().enumerate().filter(|&(_, to)| to == self.block()).collect();
            for edge in edges.into_iter().filter_map(|(index, _)| jump.split_edge(index)) {
                self.abi.run_off(&Builder::before(edge.terminator()), self.frame(), run_off);
            }
        }
    }

    fn emit_block(&mut self) {
        let (node, builder) = (self.node(), Builder::at_end(self.block()));
        self.enter_block();
        let mut steps = self.plan.steps[self.current].as_slice();
        let (mut events_done, first_free_place) = (node.arrivals, node.block.first_free_place());
        for instruction in node.block.instructions() {
            builder
                .set_location(self.copier.location_of(instruction).or(self.function.artificial_location()));
            let events_before = events_done;
            events_done += node.sites[events_done..].iter().take_while(|&&site| site == instruction).count();
            if Some(instruction) == first_free_place {
                self.begin_tracking();
            }
            if !instruction.opcode().leads_block() {
                let is_due = |step: &Step| match (step.at, step.action) {
                    (Position::After(events), Action::Store(_)) => events <= events_before,
                    (Position::After(events), _) => events < events_done,
                    (Position::End, _) => false,
                };
                let due = if instruction.is_terminator() {
                    steps.len()
                } else {
                    steps.iter().take_while(|step| is_due(step)).count()
                };
                self.copy_records(instruction);
                for (index, step) in steps[..due].iter().enumerate() {
                    self.act(&builder, step.action);
                    self.track_step(step.action, steps[index + 1..].iter().map(|later| later.action));
                }
                steps = &steps[due..];
                debug_assert!(!steps.iter().any(is_due), "a step waits behind one that is not due");
            }
            if Some(instruction) == first_free_place
                && let Some(run_off) = self.run_off().filter(|run_off| run_off.only_from.is_none())
            {
                self.abi.run_off(&builder, self.frame(), run_off);
            }
            if instruction.is_terminator() {
                self.take_snapshots(&builder);
                self.emit_terminator(&builder, instruction);
            } else if self.part.needed.contains(&instruction) && !self.is_rebuilt_or_dropped(instruction) {
                self.emit_instruction(&builder, instruction);
            }
            if !instruction.is_terminator() && !instruction.opcode().leads_block() {
                self.track_locals(events_before..events_done);
            }
        }
    }

    /// Defines the values that arrive with control.
    fn enter_block(&mut self) {
        let Node { block, leaving, .. } = *self.node();
        self.registers.enter_block();
        if block == self.shape.function.entry() {
            self.shape.function.parameters().for_each(|parameter| self.define(parameter, parameter));
        }
        if let Some(call) = result_arriving_in(block) {
            let copy = self.blocks[&self.nodes[&(leaving, call.block())]].terminator();
            self.define(*call, *copy);
        }
    }

    fn is_rebuilt_or_dropped(&self, instruction: Instruction) -> bool {
        let locals = &self.reading.locals;
        if is_scope_marker(instruction) {
            let local = locals.addresses.get(&scope_object(instruction)).and_then(|address| address.local);
            // In a continuation, a scope that began before the suspend would seem never to have.
            let is_lost = |local| {
                self.frame_offset(local).is_some()
                    || !self.part.is_ramp() && self.plan.interrupted.contains(&local)
            };
            return local.is_none_or(is_lost);
        }
        is_settled(*instruction)
            || self.fills_parameter(instruction)
            || locals.addresses.contains_key(&*instruction) && instruction != *self.shape.begin
    }

    fn emit_instruction(&mut self, builder: &Builder, instruction: Instruction) {
        let result = match (Intrinsic::of(*instruction), instruction.opcode()) {
            _ if is_transfer(instruction) => return,
            (Some(Intrinsic::End), _) => return,
            (_, Opcode::Freeze) if self.given.contains_key(&*instruction) => self.given[&*instruction],
            (Some(intrinsic), _) => {
                let operands = self.values_now(builder, inputs(self.shape, instruction, false, true));
                let may_lack_frame = self.part.is_ramp() && self.shape.frameless.contains(&self.node().block);
                let frame = self.frame.filter(|_| intrinsic == Intrinsic::Begin || !may_lack_frame);
                let result =
                    self.lower(builder, instruction.as_call().expect("an intrinsic"), &operands, frame);
                if intrinsic == Intrinsic::Begin {
                    self.frame = Some(result);
                    return self.move_early_locals(builder);
                }
                result
            }

            (_, Opcode::Phi) => {
                let phi = builder.phi(instruction.ty());
                phi.set_name(instruction.name_bytes());
                self.phis.insert((self.current, instruction), phi);
                *phi
            }
            (_, opcode) => {
                let copy = self.copy(builder, instruction);
                if opcode == Opcode::Alloca {
                    copy.set_tagged(OWN_LOCAL, false);
                }
                *copy
            }
        };
        self.define(*instruction, result);
    }

    /// Appends a copy of `instruction` with the operands of this function.
    fn copy(&mut self, builder: &Builder, instruction: Instruction) -> Instruction {
        let operands: Vec<_> = (instruction.operand_uses().filter(|used| used.get().is_local()))
            .map(|used| (used.index, self.operand(builder, used.get())))
            .collect();
        let copy = self.copier.append(instruction, self.block());
        for (index, operand) in operands {
            self.registers.bind(corolith_llvm::Use { user: copy, index }, operand);
        }
        self.adapt_to_frame(instruction, copy);
        copy
    }

    fn emit_terminator(&mut self, builder: &Builder, terminator: Instruction) {
        let Node { block, leaving, .. } = *self.node();
        if self.emit_ending(builder) {
            return;
        }
        let next_blocks = &(if leaving { &self.part.leaving } else { &self.part.running })[&block];
        let target = |emitter: &Self, next: Block| emitter.blocks[&emitter.nodes[&(leaving, next)]];
        let mut edge_counts = Map::<Block, usize>::default();
        let is_plain_jump = next_blocks.len() == 1 && terminator.condition().is_some();
        let edges: Vec<_> = if is_plain_jump { vec![next_blocks[0]] } else { block.successors().collect() };
        edges
            .iter()
            .filter(|next| next_blocks.contains(*next))
            .for_each(|&next| *edge_counts.entry(next).or_default() += 1);
        for (next, count) in edge_counts {
            for &(phi, value) in self
                .shape
                .values_on_edge(block, next)
                .iter()
                .filter(|(phi, _)| self.part.needed.contains(phi))
            {
                let arrival =
                    ((self.nodes[&(leaving, next)], phi), self.block(), self.operand(builder, value));
                self.incoming.extend(std::iter::repeat_n(arrival, count));
            }
        }

        if is_plain_jump {
            builder.jump(target(self, edges[0]));
        } else if terminator.opcode() == Opcode::Return && !self.part.is_ramp() {
            self.abi.finish(builder, &[]);
        } else {
            let copy = self.copy(builder, terminator);
            if terminator.opcode() == Opcode::CatchSwitch {
                self.define(*terminator, *copy);
            }
            let mut nowhere = None;
            for (index, next) in edges.into_iter().enumerate() {
                let destination = match next_blocks.contains(&next) {
                    true => target(self, next),
                    false => *nowhere.get_or_insert_with(|| {
                        Builder::at_end(self.function.append_block("unreachable")).unreachable().block()
                    }),
                };
                copy.set_successor(index, destination);
            }
        }
    }

    /// Emits what the coroutine's structure calls for at the end of the block, and tells whether that ended it.
    fn emit_ending(&mut self, builder: &Builder) -> bool {
        let Node { block, leaving, .. } = *self.node();
        let in_ramp = self.part.is_ramp();
        match self.shape.ending(block) {
            Some(Ending::Save(_) | Ending::Suspend(_)) if leaving => _ = builder.unreachable(),
            Some(Ending::Save(state)) => {
                if self.reading.coroutine.blocks[self.current].publishes.is_some() {
                    self.abi.publish(builder, self.frame(), Some(state));
                }
                return false;
            }
            Some(Ending::Suspend(state)) => {
                let suspend = &self.shape.suspends[state];
                let transferred = suspend.transfer.is_some_and(|transfer| {
                    let operands = self.values_now(builder, transfer.arguments());
                    self.abi.depart(builder, state, &operands)
                });
                if !transferred {
                    builder.jump(self.blocks[&self.nodes[&(true, suspend.after)]]);
                }
            }
            Some(Ending::Finish) => {
                let end = block.terminator().previous().and_then(|end| end.as_call()).expect("normalised");
                let results = self.values_now(builder, results_of(end));
                return self.abi.finish(builder, &results);
            }
            Some(Ending::Unwind(funclet)) => {
                if !leaving && (!in_ramp || !self.shape.frameless.contains(&block)) {
                    self.abi.publish(builder, self.frame(), state_after(self.shape, block));
                }
                let Some(pad) = funclet.filter(|_| !in_ramp) else { return false };
                builder.cleanup_return(self.value_now(builder, pad));
            }
            _ => return false,
        }
        true
    }
}
