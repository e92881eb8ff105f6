//! Proves that an object does not escape, and lists all that can happen to it. The object is a frame, or a
//! local that holds a handle.
//!
//! LLVM gives up on an object as soon as it holds a pointer into itself, as a generator's frame
//! does. This analysis follows such pointers through the object's own fields and into callees.
//! It is optimistic: code that only a value never written to a field would lead to does not count.
//!
//! Each value has a [`Fact`], and the object's bytes have [`Contents`]. Both only grow, and a block is visited
//! again whenever either has news for it. At the fixed point each instruction that can run has been checked
//! against all that its operands may be. So by induction on a run of the program, every pointer into the object
//! is in a value or a field that is known to hold one. Only the last visit of a block counts: an earlier one
//! may take a pointer for sure that is not.
//!
//! Assumes:
//! - No pointer to the object exists but those made from it. One that is stored outside it, turned
//!   into an integer, returned or given to unknown code is an escape.
//! - Bytes that were never written may be taken for anything, until they are frozen.
//! - A frame's header leads to its own coroutine's functions.
//! - A callee is the one that runs, once the footprint's reliance is kept.

mod contents;
mod fact;

pub use contents::overlap;
pub use fact::{Fact, Offset};

use super::budget::{Budget, OutOfBudget};
use super::constants::{self, Premise, Premises, selected};
use super::effects::{Reliance, is_trusted};
use super::frames::Known;
use super::pointers::role;
use crate::ir::graph::reverse_postorder;
use crate::ir::header::Slot;
use crate::ir::intrinsic::{Intrinsic, UNSPLIT};
use crate::ir::marker::Marker;
use crate::ir::memory::{self, is_scope_marker, moves_bytes};
use crate::ir::tags::{BORROWED, CHECKING, FENCE};
use crate::limits::CALL_DEPTH;
use crate::{Map, Set};
use contents::Contents;
use corolith_llvm::{Block, Call, Function, Instruction, Module, Opcode, Predicate, Type, Use, Value};
use std::ops::Range;
use std::rc::Rc;

/// Why there is no footprint.
#[derive(Clone, Copy)]
pub enum Loss {
    Escapes(Instruction),
    OutOfBudget,
}

impl From<OutOfBudget> for Loss {
    fn from(_: OutOfBudget) -> Loss {
        Loss::OutOfBudget
    }
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Access {
    pub instruction: Instruction,
    pub bytes: Range<i64>,
    pub reads: bool,
    pub writes: bool,
    /// It is a plain load or store of a pointer, surely at these bytes, and not made by a callee.
    pub is_of_field: bool,
}

/// The footprint of an object that does not escape.
#[derive(Default)]
pub struct Footprint {
    pub accesses: Set<Access>,
    /// What each field that may point into the object can hold.
    pub fields: Map<i64, Fact>,
    /// The values of the object's own function that point into it, or are constant because of it.
    pub values: Map<Value, Fact>,
    pub fences: Set<Call>,
    /// The destroy markers in its own function. What they do no longer matters.
    pub destroys: Set<Call>,
    /// Whether it is otherwise passed to any other function, or its place among other objects is asked for.
    pub is_lent: bool,
    pub reliance: Reliance,
}

/// Finds the footprints of objects, for as long as no control flow changes.
pub struct Surveyor {
    pub budget: Budget,
    orders: Map<Function, Rc<Set<Block>>>,
}

impl Surveyor {
    pub fn new(function: Function) -> Surveyor {
        Surveyor { budget: Budget::of(function), orders: Map::default() }
    }

    pub fn footprint(&mut self, object: Instruction) -> Result<Footprint, Loss> {
        let module = object.module();
        let mut survey = Survey {
            surveyor: self,
            module,
            frame: Known::at(*object),
            contents: Contents::default(),
            found: Footprint::default(),
            entered: Set::default(),
            has_news: true,
        };
        while std::mem::take(&mut survey.has_news) {
            survey.entered.clear();
            survey.found = Footprint::default();
            let whole = Fact { offsets: vec![Offset::At(0)], ..Fact::default() };
            survey.found.values = survey.explore(object.function(), *object, whole, 0)?;
        }
        for field in survey.contents.self_pointers() {
            let held =
                survey.contents.read(Offset::At(field), Some(module.pointer_size()), Some(module.pointer()));
            survey.found.fields.insert(field, held.ok_or(Loss::Escapes(object))?);
        }
        Ok(survey.found)
    }
}

impl Footprint {
    pub fn accesses_of(&self, bytes: Range<i64>) -> impl Iterator<Item = &Access> {
        self.accesses.iter().filter(move |access| overlap(&access.bytes, &bytes))
    }

    /// The instructions of the object's own function that always yield the same constant.
    pub fn constants(&self) -> impl Iterator<Item = (Value, Value)> {
        self.values
            .iter()
            .filter(|(value, _)| value.is_used())
            .filter_map(|(&value, fact)| Some((value, fact.as_constant()?)))
    }
}

struct Survey<'a> {
    surveyor: &'a mut Surveyor,
    module: Module,
    frame: Option<Known>,
    contents: Contents,
    found: Footprint,
    entered: Set<(Value, Fact)>,
    /// Whether the contents have grown, which outdates all that was concluded from them.
    has_news: bool,
}

/// One call of one function. A value that has no fact has nothing to do with the object.
#[derive(Default)]
struct Activation {
    facts: Map<Value, Fact>,
    /// What the last visit of each block has seen.
    accesses: Map<Block, Vec<Access>>,
    edges: Set<(Block, Block)>,
    /// The blocks in which some value with a fact is used.
    concerned: Set<Block>,
    /// Those of them for which the present visit has news.
    outdated: Vec<Block>,
    depth: u32,
}

impl Activation {
    fn fact(&self, value: Value) -> Fact {
        match self.facts.get(&value) {
            Some(fact) => fact.clone(),
            None if value.is_constant() && !value.is_undefined() => Fact::constant(value),
            None => Fact::OTHER,
        }
    }

    fn learn(&mut self, value: Value, fact: Fact) {
        if !self.facts.contains_key(&value) && fact == Fact::OTHER {
            return;
        }
        if self.facts.entry(value).or_default().join(&fact) {
            let blocks = value.users().map(Instruction::block).collect::<Vec<_>>();
            self.concerned.extend(&blocks);
            self.outdated.extend(blocks);
        }
    }

    /// Notes a load or a store of a `ty`.
    fn record(&mut self, instruction: Instruction, pointer: &Fact, ty: Type) {
        let (module, reads) = (instruction.module(), instruction.opcode() == Opcode::Load);
        let is_of_field = self.depth == 0
            && ty == module.pointer()
            && pointer.fixed().is_some()
            && !instruction.is_ordered()
            && !instruction.is_tagged(CHECKING);
        for offset in &pointer.offsets {
            let (bytes, _) = offset.bytes(module.stored_size(ty));
            let access = Access { instruction, bytes, reads, writes: !reads, is_of_field };
            self.accesses.entry(instruction.block()).or_default().push(access);
        }
    }
}

impl Premises for &Activation {
    fn about(&mut self, value: Instruction) -> Premise {
        self.fact(*value).as_constant().map_or(Premise::Varies, Premise::Is)
    }
}

impl Survey<'_> {
    fn explore(
        &mut self,
        function: Function,
        root: Value,
        fact: Fact,
        depth: u32,
    ) -> Result<Map<Value, Fact>, Loss> {
        let orders = &mut self.surveyor.orders;
        let order = orders.entry(function).or_insert_with(|| Rc::new(reverse_postorder(function))).clone();
        let mut call = Activation { depth, ..Activation::default() };
        call.learn(root, fact);
        let mut reached = Set::from_iter([function.entry()]);
        corolith_flow::try_solve([0], |position, pending| {
            let block = order[position];
            self.surveyor.budget.spend(1)?;
            if call.concerned.contains(&block) {
                call.accesses.get_mut(&block).map(Vec::clear);
                block.instructions().try_for_each(|instruction| self.visit(&mut call, instruction))?;
            }
            for next in constants::successors(&mut &call, block) {
                let is_new = call.edges.insert((block, next));
                if reached.insert(next) || is_new && call.concerned.contains(&next) {
                    call.outdated.push(next);
                }
            }
            let due = call.outdated.drain(..).filter(|block| reached.contains(block));
            pending.extend(due.filter_map(|block| order.get_index_of(&block)));
            Ok::<(), Loss>(())
        })?;
        self.found.accesses.extend(call.accesses.into_values().flatten());
        Ok(call.facts)
    }

    fn visit(&mut self, call: &mut Activation, instruction: Instruction) -> Result<(), Loss> {
        self.surveyor.budget.spend(1)?;
        if !instruction.operands().any(|operand| call.facts.contains_key(&operand)) {
            return Ok(());
        }
        let escapes = Loss::Escapes(instruction);
        let operand = |index| call.fact(instruction.operand(index));
        let result = match instruction.opcode() {
            Opcode::Load => {
                let pointer = operand(0);
                call.record(instruction, &pointer, instruction.ty());
                self.load(instruction, &pointer).ok_or(escapes)?
            }
            Opcode::Store => {
                let (value, pointer) = (operand(0), operand(1));
                call.record(instruction, &pointer, instruction.operand(0).ty());
                return self.store(instruction, &value, &pointer).ok_or(escapes);
            }
            Opcode::ElementPointer if instruction.ty().is_pointer() => operand(0).after_step(instruction),
            Opcode::Phi => {
                let arriving = instruction
                    .incoming()
                    .filter(|&(_, from)| call.edges.contains(&(from, instruction.block())));
                join_all(
                    arriving.filter(|(value, _)| !value.is_undefined()).map(|(value, _)| call.fact(value)),
                )
            }
            Opcode::Select => {
                match operand(0).as_constant().and_then(|condition| selected(instruction, condition)) {
                    Some(chosen) => call.fact(chosen),
                    None => join_all([operand(1), operand(2)]),
                }
            }
            // What was never written may be taken for anything, but not once it is frozen.
            Opcode::Freeze => Fact { constant: None, other: true, ..operand(0) },
            Opcode::Compare => {
                let (left, right) = (operand(0), operand(1));
                let is_with_other =
                    (left.is_inside() || right.is_inside()) && !(left.is_sure() && right.is_sure());
                self.found.is_lent |= is_with_other && !instruction.tests_equality();
                compare(instruction, left, right)
            }
            _ => {
                for used in instruction
                    .operand_uses()
                    .filter(|used| call.facts.get(&used.get()).is_some_and(Fact::is_inside))
                {
                    self.pass(
                        instruction.as_call().ok_or(escapes)?,
                        used,
                        call.fact(used.get()),
                        call.depth,
                    )?;
                }
                folded(constants::fold(instruction, |operand| call.fact(operand).as_constant()))
            }
        };
        call.learn(*instruction, result);
        Ok(())
    }

    fn load(&mut self, load: Instruction, pointer: &Fact) -> Option<Fact> {
        let size = self.module.stored_size(load.ty());
        let found = pointer.offsets.iter().map(|&offset| self.contents.read(offset, size, Some(load.ty())));
        let mut value = join_all(found.collect::<Option<Vec<_>>>()?);
        if !pointer.is_sure() || load.is_ordered() || load.is_tagged(CHECKING) {
            value.join(&Fact::OTHER);
        }
        Some(value)
    }

    /// A pointer into the object may be stored in the object alone.
    fn store(&mut self, store: Instruction, value: &Fact, pointer: &Fact) -> Option<()> {
        // A borrower could outlive a frame, and would then be the one to notice that it is gone.
        if self.frame.is_none() && value.is_inside() && !pointer.is_inside() && store.is_tagged(BORROWED) {
            self.found.is_lent = true;
            return self.touch_blindly(store, &[Offset::ANY], None, true, None);
        }
        (pointer.is_sure() || !value.is_inside()).then_some(())?;
        let ty = store.operand(0).ty();
        for &offset in &pointer.offsets {
            self.has_news |= self.contents.write(offset, self.module.stored_size(ty), value)?;
        }
        Some(())
    }

    fn pass(&mut self, call: Call, used: Use, pointer: Fact, depth: u32) -> Result<(), Loss> {
        let escapes = Loss::Escapes(*call);
        let own_frame = self.frame.filter(|_| pointer.fixed() == Some(0)).ok_or(escapes);
        let own_function = |slot: Slot| own_frame.map(|frame| frame.function(slot));
        let callee = match (Marker::of(call.value()), Intrinsic::of(call.value())) {
            (Some(Marker::Resume | Marker::Transfer), _) => Some(own_function(Slot::Resume)?),
            (Some(Marker::Destroy), _) if depth == 0 => {
                // Only a claim reads the frame afterwards.
                if self.found.destroys.insert(call)
                    && own_frame?.summary().is_some_and(|summary| summary.marks_death)
                {
                    let size = Some(self.module.pointer_size());
                    self.has_news |= self.contents.write(Offset::At(0), size, &Fact::OTHER).ok_or(escapes)?;
                }
                return own_frame.map(drop);
            }
            (Some(Marker::Destroy), _) => Some(own_function(Slot::Destroy)?),
            (Some(Marker::Owns), _) => return Ok(()),
            // An allocated frame goes to its deallocator this way, which ends its life.
            (Some(Marker::Allocated), _) => {
                self.found.is_lent = true;
                return Ok(());
            }
            (_, Some(intrinsic)) if intrinsic.is_await() => call.operand(2).as_function(),
            _ if is_scope_marker(*call) || call.is_intrinsic("llvm.assume") => return Ok(()),
            _ if call.attributes().has(FENCE) => {
                // The optimiser may have merged it with the fence of another object.
                self.found.is_lent |= !pointer.is_sure();
                self.found.fences.insert(call);
                return Ok(());
            }
            _ => call.called_function(),
        };
        self.found.is_lent |= !moves_bytes(*call);
        let takes_pointer = |callee: &Function| {
            used.index < callee.parameter_count() && !callee.parameter_attributes(used.index).has("byval")
        };
        match callee
            .filter(|callee| depth < CALL_DEPTH && is_trusted(*callee) && !callee.attributes().has(UNSPLIT))
            .filter(takes_pointer)
        {
            Some(callee) if self.entered.insert((callee.parameter(used.index), pointer.clone())) => {
                self.found.reliance.extend(Some(callee).filter(|callee| !callee.is_exact()));
                self.explore(callee, callee.parameter(used.index), pointer, depth + 1).map(drop)
            }
            Some(_) => Ok(()),
            None => self.pass_blindly(call, used, &pointer).ok_or(escapes),
        }
    }

    /// Goes by the attributes of a call whose code is not known.
    fn pass_blindly(&mut self, call: Call, used: Use, pointer: &Fact) -> Option<()> {
        let role = role(used);
        (!role.captures && !role.derives).then_some(())?;
        let (offsets, size) = match moves_bytes(*call) {
            true => (&pointer.offsets[..], call.operand(2).as_integer()),
            false => (&[Offset::ANY][..], None),
        };
        let is_clearing = memory::calls(*call, "llvm.memset") && call.operand(1).is_null();
        let written = if is_clearing { Fact::constant(call.operand(1)) } else { Fact::OTHER };
        self.touch_blindly(*call, offsets, size, role.reads, role.writes.then_some(written))
    }

    fn touch_blindly(
        &mut self,
        instruction: Instruction,
        offsets: &[Offset],
        size: Option<u64>,
        reads: bool,
        written: Option<Fact>,
    ) -> Option<()> {
        for &offset in offsets {
            if reads {
                self.contents.read(offset, size, None)?;
            }
            if let Some(written) = &written {
                self.has_news |= self.contents.write(offset, size, written)?;
            }
            let (bytes, _) = offset.bytes(size);
            self.found.accesses.insert(Access {
                instruction,
                bytes,
                reads,
                writes: written.is_some(),
                is_of_field: false,
            });
        }
        Some(())
    }
}

fn join_all(facts: impl IntoIterator<Item = Fact>) -> Fact {
    let mut all = Fact::default();
    facts.into_iter().for_each(|fact| _ = all.join(&fact));
    if all == Fact::default() { Fact::OTHER } else { all }
}

fn folded(constant: Option<Value>) -> Fact {
    constant.map_or(Fact::OTHER, Fact::constant)
}

fn compare(comparison: Instruction, left: Fact, right: Fact) -> Fact {
    let is_never_null =
        left.is_sure() && left.constant.is_none() && right.as_constant().is_some_and(Value::is_null);
    folded(match comparison.predicate() {
        Some(Predicate::Equal) if is_never_null => Some(comparison.module().boolean(false)),
        Some(Predicate::NotEqual) if is_never_null => Some(comparison.module().boolean(true)),
        _ => constants::fold(comparison, |operand| {
            if operand == comparison.operand(0) { left.as_constant() } else { right.as_constant() }
        }),
    })
}
