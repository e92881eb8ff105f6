//! Copies blocks within a function, and leads some edges to the copies.
//!
//! An edge only ever moves from a block to a copy of that block, so each run does what it did before. That assumes
//! that an instruction means the same in any block, which `can_copy` sees to, and that no metadata speaks of one
//! iteration of a loop, which is why some is dropped.

use crate::analysis::code_size::weight_of;
use crate::ir::graph::place_of;
use crate::ir::memory::{calls, is_scope_marker, moves_bytes};
use crate::{Map, Set};
use corolith_llvm::{Block, Builder, Copier, Instruction, Opcode, SsaUpdater, Use, Value};
use std::hash::Hash;

/// A block of the function, or the copy with this number.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Node {
    Original(Block),
    Copy(usize),
}

/// The copies to make. An edge that has no route leads to the original block, also from a copy.
pub struct Copies {
    originals: Vec<Block>,
    routes: Map<(Node, Block), usize>,
}

/// Whether `block` only computes and branches. A call would also keep its loop from being vectorised.
pub fn can_copy(block: Block) -> bool {
    let is_plain = |instruction: Instruction| match instruction.opcode() {
        Opcode::Branch | Opcode::Switch | Opcode::Phi => true,
        Opcode::Call => {
            instruction.is_speculatable() && !instruction.as_call().is_some_and(|call| call.is("convergent"))
                || is_scope_marker(instruction)
                || moves_bytes(instruction)
                || calls(instruction, "llvm.assume")
        }
        opcode => opcode != Opcode::Alloca && !opcode.leads_block() && !instruction.is_terminator(),
    };
    let fits_variable = |instruction: Instruction| instruction.ty().is_void() || instruction.ty().is_sized();
    block.address().is_none()
        && block.instructions().all(|instruction| is_plain(instruction) && fits_variable(instruction))
}

pub fn weight_of_blocks(blocks: impl IntoIterator<Item = Block>) -> u64 {
    let instructions = blocks.into_iter().flat_map(Block::instructions);
    instructions.filter(|instruction| instruction.opcode() != Opcode::Phi).map(weight_of).sum()
}

impl Copies {
    /// Plans a copy of a block for each key with which it is reached, by way of the edges `entries`. `route` gives
    /// the key of an edge's target from that of its source, or none for the original. There is no plan if it would
    /// take more than `limit` copies.
    pub fn plan<K: Clone + Eq + Hash>(
        entries: impl IntoIterator<Item = (Block, Block)>,
        limit: usize,
        route: impl Fn(Option<&K>, Block, Block) -> Option<K>,
    ) -> Option<Copies> {
        let (mut copies, mut routes) = (Set::<(Block, K)>::default(), Map::default());
        for (from, to) in entries {
            if let Some(key) = route(None, from, to) {
                routes.insert((Node::Original(from), to), copies.insert_full((to, key)).0);
            }
        }
        let mut number = 0;
        while let Some((from, key)) = copies.get_index(number).cloned() {
            if number == limit {
                return None;
            }
            for to in from.successors() {
                if let Some(key) = route(Some(&key), from, to) {
                    routes.insert((Node::Copy(number), to), copies.insert_full((to, key)).0);
                }
            }
            number += 1;
        }
        Some(Copies { originals: copies.into_iter().map(|(block, _)| block).collect(), routes })
    }

    /// The original of each copy.
    pub fn originals(&self) -> &[Block] {
        &self.originals
    }

    pub fn weight(&self) -> u64 {
        weight_of_blocks(self.originals.iter().copied())
    }

    /// Originals that no edge leads to any more stay in the function.
    pub fn make(self) {
        let copies: Vec<_> = self.originals.iter().map(|&original| Copied::of(original)).collect();
        for (number, copy) in copies.iter().enumerate() {
            for (index, to) in copy.original.successors().enumerate() {
                match self.routes.get(&(Node::Copy(number), to)) {
                    Some(&target) => copies[target].receive(copy.block, index, copy.original),
                    None => to.copy_edge(copy.original, copy.block),
                }
            }
        }
        for (&(node, to), &target) in &self.routes {
            let Node::Original(from) = node else { continue };
            for (index, _) in from.successors().enumerate().filter(|&(_, next)| next == to) {
                copies[target].receive(from, index, from);
                to.forget_edge_from(from);
            }
        }
        let mut definitions = Map::<Instruction, Vec<Instruction>>::default();
        for (&original, &copy) in copies.iter().flat_map(|copy| &copy.values) {
            definitions.entry(original).or_default().push(copy);
        }
        mend_uses(definitions);
    }
}

struct Copied {
    original: Block,
    block: Block,
    /// The copy of each instruction.
    values: Map<Instruction, Instruction>,
}

impl Copied {
    /// Its phis are empty, and it still names the values of other original blocks.
    fn of(original: Block) -> Copied {
        let function = original.function();
        let (copier, block) =
            (Copier::new(function, function), function.append_block(original.value().name_bytes()));
        let mut values = Map::<Instruction, Instruction>::default();
        for instruction in original.instructions() {
            if instruction.opcode() == Opcode::Phi {
                values.insert(instruction, Builder::at_end(block).phi(instruction.ty()));
                continue;
            }
            let own = |value: Value| values.get(&value.as_instruction()?).map(|copy| copy.value());
            for record in instruction.records().into_iter().filter(|record| record.variable().is_some()) {
                let copy = copier.append_record(record, block);
                for (index, operand) in copy.operands().into_iter().enumerate() {
                    own(operand).into_iter().for_each(|value| copy.set_operand(index, value, 0));
                }
            }
            let copy = copier.append(instruction, block);
            copy.operand_uses()
                .for_each(|used| own(used.get()).into_iter().for_each(|value| used.set(value)));
            ["alias.scope", "noalias", "llvm.access.group"]
                .iter()
                .for_each(|kind| copy.set_tagged(kind, false));
            values.insert(instruction, copy);
        }
        Copied { original, block, values }
    }

    /// Becomes the successor `index` of `from`, which is `source` or a copy of it.
    fn receive(&self, from: Block, index: usize, source: Block) {
        from.terminator().set_successor(index, self.block);
        for phi in self.original.phis() {
            self.values[&phi].add_incoming(phi.incoming_from(source).expect("an edge"), from);
        }
    }
}

/// Has each use of an original take whichever of it and its copies ran last.
///
/// All go through variables at once. `SsaUpdater` would reuse a phi whose operands look right, but are mended later.
fn mend_uses(copies: Map<Instruction, Vec<Instruction>>) {
    let Some(function) = copies.keys().next().map(|original| original.function()) else { return };
    let values = copies.into_iter().filter(|(original, _)| !original.ty().is_void());
    let values: Vec<_> = values.map(|(original, copies)| Repeated::of(original, copies)).collect();
    let variables: Vec<_> = values.iter().filter_map(Repeated::pass_through_variable).collect();
    function.promote(&variables);
    values.iter().for_each(Repeated::mend_records);
}

/// A value that several blocks define.
struct Repeated {
    original: Instruction,
    definitions: Map<Block, Instruction>,
    /// Its uses in all other blocks.
    distant: Vec<Use>,
}

impl Repeated {
    /// Mends the uses in a block that defines the value. Each comes after the definition.
    fn of(original: Instruction, copies: Vec<Instruction>) -> Repeated {
        let definitions: Map<_, _> =
            copies.into_iter().chain([original]).map(|it| (it.block(), it)).collect();
        let mut distant = Vec::new();
        for used in original.uses() {
            match definitions.get(&used.block()) {
                Some(definition) => used.set(definition.value()),
                None => distant.push(used),
            }
        }
        Repeated { original, definitions, distant }
    }

    fn pass_through_variable(&self) -> Option<Instruction> {
        let ty = self.distant.first()?.get().ty();
        let variable = Builder::at_entry(self.original.function()).variable(ty);
        for (block, definition) in &self.definitions {
            Builder::before(block.terminator()).store(definition.value(), *variable);
        }
        self.distant.iter().for_each(|used| used.set(*Builder::before(place_of(*used)).load(ty, *variable)));
        Some(variable)
    }

    /// A debug record gets the value that its block has anyway, so that it changes no code.
    fn mend_records(&self) {
        let updater = SsaUpdater::new(self.original.ty());
        self.definitions.iter().for_each(|(&block, definition)| updater.define(block, definition.value()));
        self.distant.iter().for_each(|used| updater.define(used.block(), used.get()));
        updater.mend_records(self.original);
    }
}
