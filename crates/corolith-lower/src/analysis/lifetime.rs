//! Proves that a coroutine is destroyed on every way out of the function that holds its handle.
//!
//! It walks forward from a point at which the coroutine is alive, and keeps track of which
//! values are the handle and which branches are decided on the paths where it still is.
//!
//! Assumes that a destroy of the handle ends the coroutine, that no path goes on past `unreachable`, and
//! that a frame which has taken the handle over is destroyed after it. A handle in memory is not followed,
//! so the destroy of a copy ends nothing.

use super::effects::{Contained, is_quiet};
use super::frames::Known;
use crate::ir::dialect::scope_object;
use crate::ir::graph::closure;
use crate::ir::intrinsic::{DESTROYED, Intrinsic, RESUMED, flag};
use crate::ir::marker::Marker;
use crate::ir::memory::{self, SCOPE_END};
use crate::ir::runtime;
use crate::ir::tags::IN_DESTRUCTOR;
use crate::{Map, Set};
use corolith_llvm::{Block, Call, Dominators, Instruction, Opcode, Predicate, Value};

/// How many different sets of values may be the handle on entry to one block.
const VARIANT_LIMIT: usize = 8;
const FOLD_DEPTH: u32 = 4;

/// Why there is no proof.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Gap {
    Returns,
    Recreated,
    /// That is undefined, but it works with an allocator that never takes memory back, and some programs
    /// have come to rely on it.
    DestroyedTwice,
    TooComplex,
}

/// What happens while the coroutine is alive.
#[derive(Default)]
pub struct Lifetime {
    /// Where it ends, and whether it ends there on every path that has it alive.
    pub ends: Map<Instruction, bool>,
    pub crosses_suspend: bool,
    /// An exception can leave the function.
    pub may_unwind: bool,
    /// The calls that might never come back, as `longjmp` does not.
    pub risky_calls: Set<Instruction>,
    /// The edges that are taken.
    pub edges: Map<Block, Set<Block>>,
    /// The blocks that would wait if they ran in a loop: for another thread, or for ever.
    pub polling: Set<Block>,
}

impl Lifetime {
    /// Proves that no other code can put off the end for as long as it likes.
    pub fn ends_promptly(&self) -> Option<Contained> {
        let onward = |block: Block| self.edges.get(&block).into_iter().flatten().copied();
        let spins = |&block: &Block| closure(onward(block), onward).contains(&block);
        let may_stall = self.crosses_suspend || self.may_unwind || self.polling.iter().any(spins);
        (!may_stall)
            .then(|| Contained::of(self.risky_calls.iter().copied()))?
            .filter(Contained::must_progress)
    }
}

#[derive(Clone, PartialEq)]
struct Path {
    /// The handle, or that of the frame which has taken it over, and then its copies. Each has
    /// its distance from the start of the frame.
    handles: Vec<(Value, i64)>,
    constants: Map<Value, Value>,
    /// Once the coroutine is gone, the path is followed only to see whether it is destroyed again.
    is_over: bool,
}

/// Follows `handle`, which points `offset` bytes into the frame, from just after `start`.
/// If `start` is a suspend, it is followed as resumed and as destroyed.
pub fn follow(
    dominators: &Dominators,
    handle: Value,
    offset: i64,
    start: Instruction,
) -> Result<Lifetime, Gap> {
    let mut walk =
        Walk { dominators, handle, lifetime: Lifetime::default(), seen: Map::default(), pending: Vec::new() };
    let path = Path { handles: vec![(handle, offset)], constants: Map::default(), is_over: false };
    match Intrinsic::of(*start) {
        Some(Intrinsic::Suspend) => walk.wake(start, &path),
        _ => walk.pending.extend(start.next().map(|next| (next, path))),
    }
    while let Some((first, path)) = walk.pending.pop() {
        walk.run(first, path)?;
    }
    Ok(walk.lifetime)
}

struct Walk<'a> {
    dominators: &'a Dominators,
    handle: Value,
    lifetime: Lifetime,
    seen: Map<(Block, bool), Vec<Path>>,
    pending: Vec<(Instruction, Path)>,
}

impl Path {
    /// How far into the frame `pointer` points, if it does.
    fn offset(&self, pointer: Value) -> Option<i64> {
        let (base, further) =
            pointer.as_instruction().map_or((pointer, 0), |step| step.module().base_and_offset(pointer));
        self.handles.iter().find(|&&(copy, _)| copy == base).map(|&(_, offset)| offset.wrapping_add(further))
    }

    fn stop(&self, gap: Gap) -> Result<(), Gap> {
        if self.is_over { Ok(()) } else { Err(gap) }
    }

    fn is_handle(&self, pointer: Value) -> bool {
        self.offset(pointer) == Some(0)
    }

    fn constant(&self, value: Value, depth: u32) -> Option<Value> {
        let Some(instruction) = value.as_instruction() else { return value.is_constant().then_some(value) };
        if let Some(&known) = self.constants.get(&value) {
            return Some(known);
        }
        let operand = |index| self.constant(instruction.operand(index), depth + 1);
        match (instruction.opcode(), instruction.predicate()) {
            _ if depth == FOLD_DEPTH => None,
            (_, Some(predicate))
                if self.offset(instruction.operand(0)).is_some() && predicate != Predicate::UnsignedLess =>
            {
                operand(1)
                    .filter(|other| other.is_null())
                    .map(|_| instruction.module().boolean(predicate == Predicate::NotEqual))
            }
            (Opcode::Select, _) => operand(if operand(0)?.as_integer()? == 1 { 1 } else { 2 }),
            (Opcode::Compare | Opcode::Cast | Opcode::Arithmetic | Opcode::Freeze, _) => {
                instruction.fold(&(0..instruction.operand_count()).map(operand).collect::<Option<Vec<_>>>()?)
            }
            _ => None,
        }
    }

    /// The same for the result of a select or a freeze.
    fn offset_of_copy(&self, instruction: Instruction) -> Option<i64> {
        let offset = |index| self.offset(instruction.operand(index));
        match instruction.opcode() {
            Opcode::Freeze => offset(0),
            Opcode::Select => match self.constant(instruction.operand(0), 0).and_then(Value::as_integer) {
                Some(condition) => offset(if condition == 1 { 1 } else { 2 }),
                None => offset(1).filter(|&first| offset(2) == Some(first)),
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

impl Walk<'_> {
    fn run(&mut self, first: Instruction, mut path: Path) -> Result<(), Gap> {
        for instruction in std::iter::once(first).chain(first.following()) {
            if instruction.opcode() == Opcode::Phi {
                continue;
            }
            if *instruction == self.handle || *instruction == path.handles[0].0 {
                return path.stop(Gap::Recreated);
            }
            path.handles.retain(|&(copy, _)| copy != *instruction);
            path.handles.extend(path.offset_of_copy(instruction).map(|offset| (*instruction, offset)));
            if !self.step(instruction, &mut path)? {
                return Ok(());
            }
        }
        self.leave(first.block(), &path)
    }

    /// Returns whether the path goes on in this block.
    fn step(&mut self, instruction: Instruction, path: &mut Path) -> Result<bool, Gap> {
        let ends_scope =
            memory::calls(instruction, SCOPE_END) && Known::at(scope_object(instruction)).is_some();
        match (Marker::of(*instruction), Intrinsic::of(*instruction)) {
            (Some(Marker::Destroy), _) if path.is_over && path.is_handle(instruction.operand(0)) => {
                return Err(Gap::DestroyedTwice);
            }
            _ if path.is_over => return Ok(!ends_scope || !path.is_handle(scope_object(instruction))),
            (marker, _) if ends_scope || matches!(marker, Some(Marker::Destroy | Marker::Allocated)) => {
                let ends = path.is_handle(if ends_scope {
                    scope_object(instruction)
                } else {
                    instruction.operand(0)
                });
                *self.lifetime.ends.entry(instruction).or_insert(true) &= ends;
                if ends {
                    path.is_over = !ends_scope
                        && !instruction.as_call().is_some_and(|end| end.attributes().has(IN_DESTRUCTOR));
                    return Ok(path.is_over);
                }
            }
            (Some(Marker::Owns), _)
                if path.is_handle(instruction.operand(1)) && Known::at(instruction.operand(0)).is_some() =>
            {
                path.handles = vec![(instruction.operand(0), 0)];
            }
            (Some(Marker::Transfer), _) => return Ok(true),
            (_, Some(Intrinsic::Free | Intrinsic::End)) => return Err(Gap::Returns),
            (_, Some(Intrinsic::Suspend)) => {
                self.lifetime.crosses_suspend = true;
                self.wake(instruction, path);
                return Ok(false);
            }
            (_, Some(intrinsic)) if !intrinsic.is_await() => return Ok(true),
            _ => {}
        }
        if instruction.opcode() == Opcode::Return
            || instruction.as_call().is_some_and(|call| call.is_must_tail())
        {
            return Err(Gap::Returns);
        }
        self.lifetime.may_unwind |= instruction.may_throw();
        if instruction.opcode().is_call() && !instruction.will_return() && !runtime::comes_back(instruction) {
            self.lifetime.risky_calls.insert(instruction);
        }
        if polls(instruction) {
            self.lifetime.polling.insert(instruction.block());
        }
        Ok(true)
    }

    /// Goes on from `suspend` with each outcome that it can have.
    fn wake(&mut self, suspend: Instruction, path: &Path) {
        let is_final = suspend.as_call().is_some_and(flag);
        for outcome in [DESTROYED, RESUMED].into_iter().take(if is_final { 1 } else { 2 }) {
            let mut path = path.clone();
            path.constants.insert(*suspend, suspend.ty().constant(outcome));
            self.pending.extend(suspend.next().map(|next| (next, path)));
        }
    }

    fn leave(&mut self, block: Block, path: &Path) -> Result<(), Gap> {
        let terminator = block.terminator();
        let decided = terminator
            .condition()
            .and_then(|condition| terminator.successor_for(path.constant(condition, 0)?));
        let targets: Set<_> =
            decided.map_or_else(|| block.successors().collect(), |next| Set::from_iter([next]));
        targets.into_iter().try_for_each(|next| self.enter(block, next, path))
    }

    fn enter(&mut self, from: Block, block: Block, before: &Path) -> Result<(), Gap> {
        if !before.is_over {
            self.lifetime.edges.entry(from).or_default().insert(block);
        }
        let first = block.instructions().next().expect("a terminator at least");
        let is_available = |value: Value| {
            value.as_instruction().is_none_or(|definition| self.dominators.dominates(definition, first))
        };
        let mut path = before.clone();
        let tracked = before.handles[0].0;
        path.handles.retain(|&(handle, _)| handle == tracked || is_available(handle));
        path.constants.retain(|&value, _| is_available(value));
        for phi in block.phis() {
            let incoming = phi.incoming_from(from).expect("an edge");
            if *phi == self.handle {
                return path.stop(Gap::Recreated);
            } else if let Some(offset) = before.offset(incoming) {
                path.handles.push((*phi, offset));
            } else if let Some(constant) = before.constant(incoming, 0) {
                path.constants.insert(*phi, constant);
            }
        }

        let variants = self.seen.entry((block, path.is_over)).or_default();
        match variants.iter().position(|known| known.handles == path.handles) {
            Some(index) => {
                path.constants
                    .retain(|value, constant| variants[index].constants.get(value) == Some(constant));
                if path == variants[index] {
                    return Ok(());
                }
                variants[index] = path.clone();
            }
            None if variants.len() == VARIANT_LIMIT => return path.stop(Gap::TooComplex),
            None => variants.push(path.clone()),
        }
        self.pending.push((first, path));
        Ok(())
    }
}
