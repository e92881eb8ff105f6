//! Follows what is written and what is read through a function, for up to 64 pieces of memory at once.

use crate::Map;
use corolith_llvm::Instruction;

/// One bit for each piece.
pub type Pieces = u64;

#[derive(Clone, Copy, Default)]
pub struct Effect {
    pub reads: Pieces,
    pub may_write: Pieces,
    /// Nothing that they held before is left.
    pub resets: Pieces,
}

/// The pieces that reach each instruction from one that has them as its `source`, going `onward`.
pub fn spread(
    effects: &Map<Instruction, Effect>,
    source: impl Fn(&Effect) -> Pieces,
    onward: impl Fn(Instruction) -> Vec<Instruction>,
    effort: &mut usize,
) -> Option<Map<Instruction, Pieces>> {
    let mut reached = Map::<Instruction, Pieces>::default();
    let mut pending: Vec<_> = effects.iter().map(|(&place, effect)| (place, source(effect))).collect();
    while let Some((place, pieces)) = pending.pop() {
        for next in onward(place).into_iter().filter(|_| pieces != 0) {
            *effort = effort.checked_sub(1)?;
            let known = reached.entry(next).or_default();
            let new = pieces & !*known;
            *known |= new;
            pending.push((next, new & !effects.get(&next).map_or(0, |effect| effect.resets)));
        }
    }
    Some(reached)
}
