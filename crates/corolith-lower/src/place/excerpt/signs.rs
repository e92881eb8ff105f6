//! The fields by which the state of a frame is known.

use crate::ir::tags::Sign;
use corolith_llvm::{Builder, Function, Module, Predicate, Value};

/// The offset and the value of each.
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

    /// Has a continuation store the state that it is in anyway, so that the optimiser drops the other states.
    pub fn assume(&self, continuation: Function) {
        let (builder, frame) = (Builder::at_entry(continuation), continuation.parameter(0));
        self.0.iter().for_each(|&(offset, value)| _ = builder.store(value, builder.offset(frame, offset)));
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
