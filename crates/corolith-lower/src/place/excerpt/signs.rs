//! The fields by which the state of a frame is known.

use crate::analysis::budget::Budget;
use crate::analysis::stored;
use crate::ir::marker::Marker;
use crate::ir::tags::Sign;
use corolith_llvm::{Builder, Function, Instruction, Module, Opcode, Predicate, Value};

/// The offset and the value of each.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Signs(Vec<(i64, Value)>);

impl Signs {
    /// There are none if they name a function that is gone.
    pub fn of(module: Module, signs: Vec<Sign>) -> Option<Signs> {
        let spell = |sign: Sign| match sign {
            Sign::NoResumeFunction => Some((0, module.code_pointer().null())),
            Sign::ResumeFunction(name) => Some((0, module.function(&name)?.value())),
            Sign::Index { offset, bits, state } => {
                Some((offset as i64, module.integer(bits).constant(state)))
            }
        };
        signs.into_iter().map(spell).collect::<Option<_>>().map(Signs)
    }

    /// Those of the state that an embedded frame seems to be in at `place`. `self` are those of any one state.
    pub fn at(&self, budget: &mut Budget, place: Instruction, frame: Instruction) -> Option<Signs> {
        let is_destroy = |call: Instruction| Marker::of(*call) == Some(Marker::Destroy);
        let held = |&(offset, other): &(i64, Value)| {
            Some((
                offset,
                stored::before(budget, place, frame, offset, other.ty(), is_destroy)
                    .filter(|held| held.is_constant())?,
            ))
        };
        // An index that shares its bytes means nothing unless the frame is done.
        let known: Vec<_> = self.0.iter().map_while(held).collect();
        let is_waiting = known.first().is_some_and(|&(offset, held)| offset == 0 && !held.is_null());
        let count = if is_waiting { 1 } else { self.0.len() };
        Some(Signs(known.get(..count)?.to_vec()))
    }

    /// Leaves a continuation only the code for this state. `tidy` finds that, as the state is stored first.
    pub fn specialize(&self, continuation: Function, tidy: impl FnOnce()) {
        let (builder, frame) = (Builder::at_entry(continuation), continuation.parameter(0));
        self.0.iter().for_each(|&(offset, value)| _ = builder.store(value, builder.offset(frame, offset)));
        tidy();
        let is_sign = |store: &Instruction| {
            let (base, offset) = continuation.module().base_and_offset(store.operand(1));
            !store.is_ordered() && base == frame && self.0.contains(&(offset, store.operand(0)))
        };
        let writes = continuation
            .entry()
            .instructions()
            .filter(|inner| !matches!(inner.opcode(), Opcode::Alloca | Opcode::ElementPointer));
        let stores: Vec<_> =
            writes.take_while(|write| write.opcode() == Opcode::Store && is_sign(write)).collect();
        stores.into_iter().for_each(Instruction::erase);
    }

    /// Whether `frame` holds them all.
    pub fn test(&self, builder: &Builder, frame: Value) -> Value {
        let (never, always) = (builder.module().boolean(false), builder.module().boolean(true));
        self.0.iter().fold(always, |so_far, &(offset, value)| {
            let held = builder.load(value.ty(), builder.offset(frame, offset));
            builder.select(so_far, builder.compare(Predicate::Equal, *held, value), never)
        })
    }
}
