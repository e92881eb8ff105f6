//! Works out the constant that a value is, and so the way that a branch goes, from an analysis's premises.
//!
//! It only folds operations whose operands are constant, so its answers hold wherever the premises do.

use crate::Set;
use crate::limits::FOLD_DEPTH;
use corolith_llvm::{Block, Instruction, Opcode, Value};

pub enum Premise {
    Is(Value),
    Varies,
    /// It is what its operands make it.
    None,
}

pub trait Premises {
    fn about(&mut self, value: Instruction) -> Premise;

    /// Whether what is known of `value` is still true where `block` uses it.
    fn hold_in(&mut self, _value: Instruction, _block: Block) -> bool {
        true
    }
}

/// The constant that `value` is in `block`.
pub fn constant(premises: &mut impl Premises, value: Value, block: Block) -> Option<Value> {
    evaluate(premises, value, block, FOLD_DEPTH)
}

fn evaluate(premises: &mut impl Premises, value: Value, block: Block, depth: u32) -> Option<Value> {
    let Some(instruction) = value.as_instruction() else {
        return Some(value).filter(|value| value.is_constant() && !value.is_undefined());
    };
    let found = match premises.about(instruction) {
        Premise::Is(constant) => constant,
        Premise::None if depth > 0 => {
            fold(instruction, |operand| evaluate(premises, operand, instruction.block(), depth - 1))?
        }
        _ => return None,
    };
    premises.hold_in(instruction, block).then_some(found)
}

pub fn is_foldable(instruction: Instruction) -> bool {
    use Opcode::*;
    matches!(instruction.opcode(), Compare | Cast | Arithmetic | Select | Freeze)
}

/// The integer that `instruction` yields, given the constants that its operands are.
pub fn fold(instruction: Instruction, mut constant: impl FnMut(Value) -> Option<Value>) -> Option<Value> {
    let folded = match instruction.opcode() {
        Opcode::Select => {
            let condition = constant(instruction.operand(0))?;
            constant(selected(instruction, condition)?)?
        }
        _ if is_foldable(instruction) => {
            instruction.fold(&instruction.operands().map(constant).collect::<Option<Vec<_>>>()?)?
        }
        _ => return None,
    };
    folded.as_integer().map(|_| folded)
}

/// The operand that a select yields for a constant condition.
pub fn selected(select: Instruction, condition: Value) -> Option<Value> {
    Some(select.operand(if condition.as_integer()? == 1 { 1 } else { 2 }))
}

/// The blocks that can run after `block`.
pub fn successors(premises: &mut impl Premises, block: Block) -> Set<Block> {
    let terminator = block.terminator();
    let condition = terminator.condition().and_then(|condition| constant(premises, condition, block));
    match condition.and_then(|condition| terminator.successor_for(condition)) {
        Some(only) => Set::from_iter([only]),
        None => block.successors().collect(),
    }
}

/// The blocks in which a change of the premise about `value` may change an answer.
pub fn dependents(value: Instruction) -> Set<Block> {
    let (mut blocks, mut values) = (Set::default(), Set::from_iter([value]));
    for _ in 0..=FOLD_DEPTH {
        let uses: Vec<_> = values.iter().flat_map(|value| value.uses()).collect();
        blocks.extend(uses.iter().map(|used| used.block()));
        values = uses.into_iter().map(|used| used.user).filter(|&user| is_foldable(user)).collect();
    }
    blocks
}
