//! Which value each variable of the source has, at the start of each block of the unsplit coroutine.

use crate::split::shape::Shape;
use crate::{Map, Set};
use corolith_llvm::{Block, Instruction, Piece, Record};

/// The most blocks times variables that are followed. Past that, debuggers lose values at suspends.
const LIMIT: usize = 2_000_000;

/// For each piece of a variable, the record that holds for it.
pub type Bound = Vec<Option<Record>>;

#[derive(Default)]
pub struct Bindings {
    pieces: Set<Piece>,
    /// For each piece, those that have bits in common with it.
    overlapping: Vec<Vec<usize>>,
    on_entry: Map<Block, Bound>,
}

fn value_records(block: Block) -> impl Iterator<Item = Record> {
    block.instructions().flat_map(Instruction::records).filter(|record| !record.is_declaration())
}

impl Bindings {
    pub fn of(shape: &Shape) -> Bindings {
        let pieces: Set<Piece> =
            shape.blocks.iter().flat_map(|&block| value_records(block)).filter_map(Record::piece).collect();
        if pieces.is_empty() || pieces.len() * shape.blocks.len() > LIMIT {
            return Bindings::default();
        }
        let mut siblings = Map::<_, Vec<usize>>::default();
        pieces
            .iter()
            .enumerate()
            .for_each(|(index, piece)| siblings.entry(piece.instance).or_default().push(index));
        let overlapping = |piece: &Piece| {
            siblings[&piece.instance].iter().copied().filter(|&other| piece.overlaps(pieces[other])).collect()
        };
        let mut bindings = Bindings {
            overlapping: pieces.iter().map(overlapping).collect(),
            pieces,
            on_entry: Map::default(),
        };
        bindings.on_entry.insert(shape.blocks[0], vec![None; bindings.pieces.len()]);
        while shape.blocks.iter().fold(false, |changed, &block| changed | bindings.pass_on(block)) {}
        bindings
    }

    /// Returns whether that changes what is known on entry to any successor.
    fn pass_on(&mut self, block: Block) -> bool {
        let mut bound = self.on_entry(block);
        value_records(block).for_each(|record| self.note(&mut bound, record));
        let mut changed = false;
        for next in block.successors() {
            let known = self.on_entry.entry(next).or_insert_with(|| bound.clone());
            for (known, arriving) in known.iter_mut().zip(&bound) {
                changed |= known
                    .take_if(|known| !arriving.is_some_and(|arriving| arriving.says_the_same(*known)))
                    .is_some();
            }
        }
        changed
    }

    pub fn on_entry(&self, block: Block) -> Bound {
        self.on_entry.get(&block).cloned().unwrap_or_default()
    }

    /// Brings `bound` up to date with `record`.
    pub fn note(&self, bound: &mut Bound, record: Record) {
        if let Some(index) = record
            .piece()
            .filter(|_| !record.is_declaration())
            .and_then(|piece| self.pieces.get_index_of(&piece))
        {
            self.overlapping[index].iter().for_each(|&other| bound[other] = None);
            bound[index] = Some(record).filter(|record| !record.operands().is_empty());
        }
    }
}
