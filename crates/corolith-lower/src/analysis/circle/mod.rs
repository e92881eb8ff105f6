//! Lists all that can happen to a local whose address is kept in other objects, as a join's counter is in the
//! promises of its children. Those objects are its *circle*.
//!
//! It follows every pointer to a local, a frame or an internal variable, through values, memory and calls. A function
//! is read once for each set of arguments that leads into the circle. An object *escapes* when unknown code could
//! get its address, and then all that it points to does. Facts only grow, and all code is read again until none
//! does. So by induction on a run of the program, each access of an object that has not escaped has been seen.
//!
//! Assumes:
//! - No pointer to an object exists but those made from it, and comparing pointers reveals none. An object
//!   whose address is computed with as a number escapes.
//! - A frame's allocator does not look into it, and nor does other code into the locals of the function at hand.
//! - A callee is the one that runs, once the reliance is kept.

mod memory;
mod targets;

use super::budget::{Budget, OutOfBudget};
use super::effects::{Reliance, is_trusted};
use super::footprint::{Access, Footprint, Offset};
use super::frames::{Known, Site};
use super::pointers::role;
use crate::ir::graph::reverse_postorder;
use crate::ir::header::Slot;
use crate::ir::intrinsic::{Intrinsic, UNSPLIT, wrapper_of};
use crate::ir::marker::Marker;
use crate::ir::memory::{calls, is_scope_marker, moves_bytes};
use crate::ir::runtime;
use crate::ir::tags::{CHECKING, DETOUR, FENCE, STATE_INDEX};
use crate::{Map, Set};
use corolith_llvm::{Call, Function, Instruction, Module, Opcode, Value};
use memory::Memory;
use targets::Targets;

pub struct Circle {
    module: Module,
    local: Instruction,
    memory: Memory,
    runs: Map<(Function, Vec<Targets>), Run>,
    accesses: Set<Access>,
    reliance: Reliance,
    /// If there is one, the wrappers of all other awaits, detours and what is transferred to count as unknown code:
    /// they may run beside their coroutine.
    only_await: Option<Call>,
}

/// One function with one set of arguments.
#[derive(Default)]
struct Run {
    values: Map<Value, Targets>,
    result: Targets,
    /// Whether unknown code may be the caller.
    is_root: bool,
}

impl Run {
    fn targets(&self, module: Module, value: Value) -> Targets {
        if value.is_local() {
            return self.values.get(&value).cloned().unwrap_or_default();
        }
        if value.is_null() || value.is_undefined() || value.as_integer().is_some_and(|number| number < 4096) {
            return Targets::default();
        }
        match Some(value)
            .filter(|value| value.ty().is_pointer())
            .map(|pointer| module.base_and_offset(pointer))
        {
            Some((base, offset)) if base.is_internal_variable() || base.as_function().is_some() => {
                Targets::at(base, Offset::At(0).plus(offset))
            }
            _ => Targets::UNKNOWN,
        }
    }
}

impl Circle {
    /// There is none if `local` escapes.
    pub fn footprint(budget: &mut Budget, local: Instruction) -> Result<Option<Footprint>, OutOfBudget> {
        let circle = Circle::of(budget, local, None)?;
        Ok(circle.map(|Circle { accesses, reliance, .. }| Footprint {
            accesses,
            reliance,
            is_lent: true,
            ..Footprint::default()
        }))
    }

    /// The locals that no code can touch but that of their own coroutine, of the wrapper of `wait`, and of what those
    /// call. None of that code runs beside the coroutine. There are none unless its `awaiter` is among them.
    pub fn confined(
        budget: &mut Budget,
        wait: Call,
        awaiter: Instruction,
    ) -> Option<(Set<Instruction>, Reliance)> {
        let circle = Circle::of(budget, awaiter, Some(wait)).ok()??;
        let locals = awaiter.function().entry().instructions().filter(|local| local.is_static_alloca());
        let confined = locals.filter(|local| circle.memory.is_followed(**local)).collect();
        circle.memory.opened.is_empty().then_some((confined, circle.reliance))
    }

    fn of(
        budget: &mut Budget,
        local: Instruction,
        only_await: Option<Call>,
    ) -> Result<Option<Circle>, OutOfBudget> {
        let mut circle = Circle {
            module: local.module(),
            local,
            memory: Memory::default(),
            runs: Map::default(),
            accesses: Set::default(),
            reliance: Reliance::default(),
            only_await,
        };
        circle.add_root(local.function());
        let mut rooted = 0;
        while std::mem::take(&mut circle.memory.has_news) {
            let mut index = 0;
            while index < circle.runs.len() {
                circle.read(budget, index)?;
                if !circle.memory.is_followed(*local) {
                    return Ok(None);
                }
                index += 1;
            }
            while let Some(&variable) = circle.memory.opened.get_index(rooted) {
                match variable.using_functions() {
                    Some(users) => users.into_iter().for_each(|user| circle.add_root(user)),
                    None => circle.memory.escape(&Targets::at(variable, Offset::ANY)),
                }
                rooted += 1;
            }
        }
        Ok(Some(circle))
    }

    fn add_root(&mut self, function: Function) {
        self.run_of(function, vec![Targets::UNKNOWN; function.parameter_count() as usize]).is_root = true;
    }

    fn run_of(&mut self, function: Function, arguments: Vec<Targets>) -> &mut Run {
        let key = (function, arguments);
        self.memory.has_news |= !self.runs.contains_key(&key);
        self.runs.entry(key).or_insert_with_key(|(_, arguments)| Run {
            values: function.parameters().zip(arguments.iter().cloned()).collect(),
            ..Run::default()
        })
    }

    fn read(&mut self, budget: &mut Budget, index: usize) -> Result<(), OutOfBudget> {
        let function = self.runs.get_index(index).expect("in range").0.0;
        for instruction in reverse_postorder(function).into_iter().flat_map(|block| block.instructions()) {
            budget.spend(1)?;
            let run = &self.runs[index];
            let operands: Vec<_> =
                instruction.operands().map(|operand| run.targets(self.module, operand)).collect();
            let result = self.evaluate(instruction, &operands);
            let run = &mut self.runs[index];
            if instruction.opcode() == Opcode::Return {
                self.memory.has_news |= run.result.join(&result);
                if run.is_root {
                    self.memory.escape(&result);
                }
            } else if !instruction.ty().is_void() {
                self.memory.has_news |= run.values.entry(*instruction).or_default().join(&result);
            }
        }
        Ok(())
    }

    fn evaluate(&mut self, instruction: Instruction, operands: &[Targets]) -> Targets {
        let union = |operands: &[Targets]| operands.iter().cloned().collect::<Targets>();
        let size = |value: Value| instruction.module().stored_size(value.ty());
        match instruction.opcode() {
            Opcode::Alloca if instruction.is_static_alloca() => Targets::at(*instruction, Offset::At(0)),
            Opcode::Load => {
                let found = self.access(instruction, &operands[0], size(*instruction), true, None);
                if instruction.is_tagged(STATE_INDEX) { Targets::default() } else { found }
            }
            Opcode::Store => self.access(
                instruction,
                &operands[1],
                size(instruction.operand(0)),
                false,
                Some(&operands[0]),
            ),
            Opcode::Atomic => {
                let size = size(instruction.operand(1));
                let written = [self.memory.read(&operands[0], size), union(&operands[1..])];
                self.access(instruction, &operands[0], size, true, Some(&union(&written).scrambled()))
            }
            Opcode::ElementPointer if instruction.ty().is_pointer() => {
                let strays = operands[0] == Targets::default() && !instruction.never_steps_back();
                let index = self.as_number(&union(&operands[1..]));
                union(&[operands[0].after_step(instruction), if strays { index } else { Targets::default() }])
            }
            Opcode::Select => union(&operands[1..]),
            Opcode::Phi
            | Opcode::Freeze
            | Opcode::Aggregate
            | Opcode::Cast
            | Opcode::PointerToInteger
            | Opcode::Return => union(operands),
            Opcode::Compare
                if instruction.operand(0).ty().is_pointer() || instruction.operand(1).is_null() =>
            {
                Targets::default()
            }
            Opcode::Compare | Opcode::Branch | Opcode::Switch => {
                self.as_number(&union(operands));
                Targets::default()
            }
            Opcode::Arithmetic => self.as_number(&union(operands)),
            Opcode::Call | Opcode::Invoke => self.call(instruction.as_call().expect("a call"), operands),
            _ => {
                self.memory.escape(&union(operands));
                Targets::UNKNOWN
            }
        }
    }

    /// Any code may learn the digits of a number, by way of tables and branches. Returns what is made of it.
    fn as_number(&mut self, value: &Targets) -> Targets {
        self.memory.escape(value);
        value.scrambled()
    }

    /// Returns what a read finds.
    fn access(
        &mut self,
        instruction: Instruction,
        pointer: &Targets,
        size: Option<u64>,
        reads: bool,
        written: Option<&Targets>,
    ) -> Targets {
        self.note(instruction, pointer, size, reads, written.is_some());
        let found = if reads { self.memory.read(pointer, size) } else { Targets::default() };
        written.into_iter().for_each(|written| self.memory.write(pointer, size, written));
        found
    }

    fn note(
        &mut self,
        instruction: Instruction,
        pointer: &Targets,
        size: Option<u64>,
        reads: bool,
        writes: bool,
    ) {
        for (_, offset) in pointer.places().filter(|&(object, _)| object == *self.local) {
            let is_plain = matches!(instruction.opcode(), Opcode::Load | Opcode::Store)
                && !instruction.is_ordered()
                && !instruction.is_tagged(CHECKING);
            let is_of_field = is_plain && {
                let (value, address) = if reads {
                    (*instruction, instruction.operand(0))
                } else {
                    (instruction.operand(0), instruction.operand(1))
                };
                value.ty() == self.module.pointer() && self.module.base_and_offset(address).0 == *self.local
            };
            self.accesses.insert(Access {
                instruction,
                bytes: offset.bytes(size).0,
                reads,
                writes,
                is_of_field,
            });
        }
    }

    fn call(&mut self, call: Call, operands: &[Targets]) -> Targets {
        let (arguments, word) =
            (&operands[..call.argument_count() as usize], Some(self.module.pointer_size()));
        match (Marker::of(call.value()), Intrinsic::of(call.value())) {
            (Some(Marker::Resume), _) => self.through_header(call, &arguments[0], Slot::Resume),
            (Some(Marker::Transfer), _) => self.transfer(call, &arguments[0]),
            (Some(Marker::Destroy), _) => self.through_header(call, &arguments[0], Slot::Destroy),
            (Some(Marker::Frame), _) => {
                let slot = Targets::at(call.value(), Offset::At(self.module.pointer_size() as i64));
                let functions = Site(call).functions()[1..]
                    .iter()
                    .map(|&function| Targets::at(function, Offset::At(0)))
                    .collect();
                self.memory.write(&slot, word, &functions);
                // Where the frame lies in another object, that one's accesses would not be seen to be its own.
                self.memory.escape(&arguments[0]);
                return Targets::at(call.value(), Offset::At(0));
            }
            (Some(Marker::Hidden), _) => return arguments[0].clone(),
            (Some(Marker::Allocated | Marker::Owns | Marker::Own), _) => {}
            (_, Some(intrinsic))
                if intrinsic.is_await() && self.only_await.is_none_or(|only| only == call) =>
            {
                let next = self.enter(call, Some(wrapper_of(call)), &arguments[..2]);
                if intrinsic == Intrinsic::AwaitHandle {
                    self.transfer(call, &next);
                }
            }
            _ if self.only_await.is_some() && call.attributes().has(DETOUR) => {
                arguments.iter().for_each(|argument| self.memory.escape(argument))
            }
            _ if is_scope_marker(*call)
                || call.is_intrinsic("llvm.assume")
                || call.attributes().has(FENCE) => {}
            _ if moves_bytes(*call) => {
                let size = call.operand(2).as_integer();
                self.note(*call, &arguments[0], size, false, true);
                if calls(*call, "llvm.memset") || calls(*call, "llvm.memset.inline") {
                    let fill =
                        if call.operand(1).is_null() { Targets::default() } else { arguments[1].scrambled() };
                    self.memory.write(&arguments[0], size, &fill);
                } else {
                    self.note(*call, &arguments[1], size, true, false);
                    self.memory.copy(&arguments[0], &arguments[1], size);
                }
            }
            _ if runtime::takes_exception_pointers(*call) && !call.is_used() => {
                arguments
                    .iter()
                    .for_each(|pointer| _ = self.access(*call, pointer, word, true, Some(&Targets::UNKNOWN)));
            }
            _ => {
                let bundled = &operands[arguments.len()..];
                bundled.iter().for_each(|operand| self.memory.escape(operand));
                return self.enter(call, call.called_function(), arguments);
            }
        }
        Targets::UNKNOWN
    }

    fn transfer(&mut self, call: Call, handle: &Targets) {
        match self.only_await {
            Some(_) => self.memory.escape(handle),
            None => self.through_header(call, handle, Slot::Resume),
        }
    }

    fn through_header(&mut self, call: Call, handle: &Targets, slot: Slot) {
        let size = self.module.pointer_size();
        for (object, offset) in handle.places() {
            let frame = Targets::at(object, offset);
            let functions = match Known::at(object).filter(|_| offset == Offset::At(0)) {
                Some(known) => Targets::at(known.function(slot).value(), Offset::At(0)),
                None => self.access(
                    *call,
                    &Targets::at(object, offset.plus(slot as i64 * size as i64)),
                    Some(size),
                    true,
                    None,
                ),
            };
            // What shares those bytes at another time is not called.
            let callees = functions.objects().filter_map(Value::as_function).map(Some);
            for callee in callees.chain(functions.is_unknown.then_some(None)).collect::<Vec<_>>() {
                self.enter(call, callee, std::slice::from_ref(&frame));
            }
        }
    }

    /// Returns the callee's result.
    fn enter(&mut self, call: Call, callee: Option<Function>, arguments: &[Targets]) -> Targets {
        if !arguments.iter().any(|argument| self.memory.leads_inside(argument)) {
            return Targets::UNKNOWN;
        }
        let is_readable = |callee: &Function| {
            let copies =
                (0..callee.parameter_count()).any(|index| callee.parameter_attributes(index).has("byval"));
            let takes_all = callee.parameter_count() as usize == arguments.len() && !copies;
            takes_all && is_trusted(*callee) && !callee.attributes().has(UNSPLIT)
        };
        if let Some(callee) = callee.filter(is_readable) {
            self.reliance.extend(Some(callee).filter(|callee| !callee.is_exact()));
            return self.run_of(callee, arguments.to_vec()).result.clone();
        }
        for (used, argument) in call.operand_uses().zip(arguments) {
            let role = role(used);
            if role.captures
                || role.derives
                || Marker::of(call.value()).is_some()
                || Intrinsic::of(call.value()).is_some()
            {
                self.memory.escape(argument);
                continue;
            }
            let anywhere = argument.scrambled();
            let found =
                self.access(*call, &anywhere, None, role.reads, role.writes.then_some(&Targets::UNKNOWN));
            self.memory.escape(&found);
        }
        Targets::UNKNOWN
    }
}
