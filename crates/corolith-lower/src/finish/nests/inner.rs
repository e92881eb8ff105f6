//! Finds the innermost loops that are tangled in a cycle, and gives each one header and one way in.
//!
//! A loop is known by its test: a branch that compares a counter, and after which the counter goes on in only one
//! direction. The loop is the ways from there back to the test on which the counter is not set anew and its bound stays.
//! Its header is the block after the test, so that it comes out rotated. Fusion enters it in the middle, after the
//! first yield, so the rest of that first iteration is copied.
//!
//! A loop with a second exit, or with no counter, is left alone: it would not be vectorised, and the copy can slow it.

use super::Cycles;
use super::copies::{Copies, can_copy, weight_of_blocks};
use crate::Set;
use crate::context::Context;
use crate::ir::graph::{closure, nearby};
use crate::limits::{INNER_LOOP_WEIGHT, NEST_BLOCKS, SHORT_LOOP};
use corolith_llvm::{Block, Instruction, Opcode, Value};

pub struct Loop {
    header: Block,
    /// It ends with the test.
    latch: Block,
    blocks: Set<Block>,
}

/// Loops that share no block, and that LLVM does not see as they are. The lightest come first.
pub fn find(cx: Context, cycles: &Cycles) -> Vec<Loop> {
    let mut loops: Vec<_> = cycles.keys().filter_map(|&latch| Loop::tested_in(latch, cycles)).collect();
    loops.sort_by_cached_key(Loop::weight);
    let mut taken = Set::default();
    loops.retain(|found| {
        let is_free = found.blocks.is_disjoint(&taken);
        taken.extend(found.blocks.iter().copied().filter(|_| is_free));
        is_free && !found.is_in_form(cx)
    });
    loops
}

impl Loop {
    fn tested_in(latch: Block, cycles: &Cycles) -> Option<Loop> {
        let test = latch.terminator();
        let comparison = test.condition()?.as_instruction().filter(|it| it.opcode() == Opcode::Compare)?;
        let is_inside = |block: Block| cycles.get(&block) == cycles.get(&latch);
        let mut loops =
            test.successors().filter_map(|header| Loop::counting(comparison, header, latch, is_inside));
        let only = loops.next().filter(|_| loops.next().is_none())?;
        let is_simple =
            only.weight() <= INNER_LOOP_WEIGHT && only.blocks.iter().all(|&block| can_copy(block));
        (is_simple && only.has_one_exit() && only.is_acyclic_without(only.header)).then_some(only)
    }

    fn counting(
        comparison: Instruction,
        header: Block,
        latch: Block,
        is_inside: impl Fn(Block) -> bool,
    ) -> Option<Loop> {
        let all = Loop::between(header, latch, is_inside)?;
        let operands = [comparison.operand(0), comparison.operand(1)];
        let webs = operands.map(|operand| all.web(operand));
        let resets: Set<_> = webs.iter().flat_map(|web| all.resets(web)).collect();
        let steady =
            Loop::between(header, latch, |block| all.blocks.contains(&block) && !resets.contains(&block))?;
        let is_step =
            |member: &Instruction| matches!(member.opcode(), Opcode::Arithmetic | Opcode::ElementPointer);
        let counts = |operand| steady.web(operand).iter().any(is_step);
        operands.into_iter().any(counts).then_some(steady)
    }

    /// The ways from `header` to `latch` through allowed blocks.
    fn between(header: Block, latch: Block, is_allowed: impl Fn(Block) -> bool) -> Option<Loop> {
        let is_allowed = &is_allowed;
        let ahead = nearby(is_allowed(header).then_some(header), NEST_BLOCKS, |block| {
            block.successors().filter(move |&next| block != latch && is_allowed(next))
        });
        let ahead = &ahead;
        let blocks = closure(ahead.get(&latch).copied(), |block| {
            block.predecessors().filter(move |&earlier| block != header && ahead.contains(&earlier))
        });
        blocks.contains(&header).then_some(Loop { header, latch, blocks })
    }

    /// Whether the loop has this edge. Of those from the latch it has only the one to the header.
    fn has_edge(&self, from: Block, to: Block) -> bool {
        self.blocks.contains(&from)
            && self.blocks.contains(&to)
            && (from == self.latch) == (to == self.header)
    }

    /// The instructions that carry `value` around the loop: phis, and the steps that change it.
    fn web(&self, value: Value) -> Set<Instruction> {
        let inside = |value: Value| value.as_instruction().filter(|it| self.blocks.contains(&it.block()));
        let sources = |member: Instruction| -> Vec<_> {
            match member.opcode() {
                Opcode::Phi => self.arrivals(member).filter_map(|(value, _)| inside(value)).collect(),
                _ => member.operands().take(1).filter_map(inside).collect(),
            }
        };
        let widened = inside(value).filter(|cast| cast.opcode() == Opcode::Cast);
        let Some(start) = inside(widened.map_or(value, |cast| cast.operand(0))) else {
            return Set::default();
        };
        let earlier = nearby(sources(start), NEST_BLOCKS, sources);
        closure(earlier.get(&start).copied(), |member| {
            earlier.iter().copied().filter(move |&later| sources(later).contains(&member))
        })
    }

    fn arrivals(&self, phi: Instruction) -> impl Iterator<Item = (Value, Block)> {
        phi.incoming().filter(move |&(_, from)| self.has_edge(from, phi.block()))
    }

    /// The blocks from which `web` gets a value that is not its own.
    fn resets(&self, web: &Set<Instruction>) -> Vec<Block> {
        let phis = web.iter().filter(|member| member.opcode() == Opcode::Phi);
        let is_own = |value: Value| value.as_instruction().is_some_and(|member| web.contains(&member));
        phis.flat_map(|&phi| self.arrivals(phi))
            .filter(|&(value, _)| !is_own(value))
            .map(|(_, from)| from)
            .collect()
    }

    fn exits(&self, block: Block) -> bool {
        block.successors().any(|next| !self.blocks.contains(&next))
    }

    fn has_one_exit(&self) -> bool {
        self.blocks.iter().all(|&block| block == self.latch || !self.exits(block))
    }

    fn is_acyclic_without(&self, removed: Block) -> bool {
        let mut left = self.blocks.clone();
        left.swap_remove(&removed);
        while let Some(index) =
            left.iter().position(|block| block.successors().all(|next| !left.contains(&next)))
        {
            left.swap_remove_index(index);
        }
        left.is_empty()
    }

    fn weight(&self) -> u64 {
        weight_of_blocks(self.blocks.iter().copied())
    }

    fn is_short(&self) -> bool {
        let comparison = self.latch.terminator().condition().and_then(Value::as_instruction);
        let bound = comparison.and_then(|comparison| comparison.operands().nth(1)?.as_integer());
        bound.is_some_and(|bound| (1..=SHORT_LOOP).contains(&bound))
    }

    fn entries(&self) -> impl Iterator<Item = (Block, Block)> {
        let edges = self.blocks.iter().flat_map(|&to| to.predecessors().map(move |from| (from, to)));
        edges.filter(|(from, _)| !self.blocks.contains(from))
    }

    /// Whether it is an innermost loop for LLVM already, and rotated or ready to be.
    fn is_in_form(&self, cx: Context) -> bool {
        let entered: Set<_> = self.entries().map(|(_, to)| to).collect();
        let Some(&top) = entered.first().filter(|_| entered.len() == 1) else { return false };
        let is_own_edge = |(from, _): (Block, Block)| cx.dominates(top.terminator(), from.terminator());
        let mut latches = top.predecessors().filter(|block| self.blocks.contains(block));
        self.is_acyclic_without(top)
            && !self.entries().any(is_own_edge)
            && (top == self.latch || latches.all(|latch| self.exits(latch)))
    }

    /// The copies that lead from each entry to the header. A short loop is copied whole, so that its counter has
    /// one start in each copy, and LLVM can unroll both.
    fn first_iteration(&self) -> Copies {
        let route = |has_passed_header: Option<&bool>, _, to: Block| match has_passed_header {
            _ if !self.blocks.contains(&to) => None,
            _ if to == self.header => has_passed_header.filter(|_| self.is_short()).map(|_| true),
            _ => Some(has_passed_header == Some(&true)),
        };
        Copies::plan(self.entries(), usize::MAX, route).expect("no limit")
    }

    pub fn growth(&self) -> u64 {
        self.first_iteration().weight()
    }

    pub fn restore(self) {
        // The accesses of different iterations may have been independent only in the loop as it was.
        let instructions = self.blocks.iter().flat_map(|block| block.instructions());
        instructions.for_each(|instruction| instruction.set_tagged("llvm.access.group", false));
        self.first_iteration().make();
        // The header's phis stay behind, and join all the ways in. SimplifyCFG keeps such a block before a loop.
        let body = self.header.first_free_place().expect("a plain block").split_before();
        let is_inside = |block: &Block| *block == body || self.blocks.contains(block);
        let back_edges = self.header.predecessors().filter(is_inside).map(|from| (from, self.header));
        let route = |copied: Option<&()>, _, _| copied.is_none().then_some(());
        Copies::plan(back_edges, usize::MAX, route).expect("no limit").make();
    }
}
