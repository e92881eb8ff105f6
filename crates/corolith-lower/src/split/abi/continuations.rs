//! What the ABIs have in common in making their functions.

use super::Continuation;
use crate::ir::marker::Marker;
use crate::ir::tags::PART_OF;
use crate::split::shape::StateId;
use crate::{Map, prepare};
use corolith_llvm::{Builder, Function, Type, Value};

/// What holds for the first call of a coroutine, but not for the later ones.
const RAMP_ONLY: [&str; 15] = [
    "presplitcoroutine",
    "coro_only_destroy_when_complete",
    "alwaysinline",
    "memory",
    "noreturn",
    "willreturn",
    "norecurse",
    "nosync",
    "nofree",
    "speculatable",
    "allocsize",
    "allockind",
    "alloc-family",
    "builtin",
    "returns_twice",
];

/// An empty function that is like `ramp` in all that a later call of the coroutine must be.
pub fn add(ramp: Function, suffix: &str, signature: Type) -> Function {
    let function = ramp.module().add_function([ramp.name_bytes(), suffix.as_bytes()].concat(), signature);
    function.make_internal();
    function.copy_properties_of(ramp);
    prepare::unmark(function);
    PART_OF.set(function.attributes(), &ramp.name().to_string());
    RAMP_ONLY.iter().for_each(|name| function.attributes().remove(name));
    if ramp.has_personality() {
        // Even `noexcept` does not keep an exception from leaving a resumption.
        function.attributes().remove("nounwind");
    }
    function
}

/// The functions of an ABI that has one for each state.
#[derive(Default)]
pub struct PerState(Map<StateId, Function>);

impl PerState {
    /// `add` is given each state and its number.
    pub fn new(continuations: &[&Continuation], mut add: impl FnMut(StateId, usize) -> Function) -> PerState {
        let states = continuations.iter().map(|continuation| continuation.states[0]);
        PerState(states.enumerate().map(|(number, state)| (state, add(state, number))).collect())
    }

    pub fn all(&self) -> Vec<Function> {
        self.0.values().copied().collect()
    }

    /// The address of the function for `state`, or null if it cannot be reached. No call of it is direct
    /// before LLVM's call graph knows of it.
    pub fn address(&self, builder: &Builder, state: StateId) -> Value {
        let pointer = builder.module().pointer();
        let hide = |function: &Function| {
            Marker::Hidden.call(builder, &[builder.cast_pointer(function.value(), pointer)])
        };
        self.0.get(&state).map_or(pointer.null(), |function| hide(function).value())
    }
}

/// The value of type `ty` that is made of `parts`: nothing, the only one, or a struct of them. What is
/// missing is poison, or zero if the function that is being built promises a defined result.
pub fn bundle(builder: &Builder, ty: Type, parts: &[Value]) -> Option<Value> {
    if ty.is_void() {
        return None;
    }
    let is_defined = builder.block().function().result_attributes().has("noundef");
    let nothing = if is_defined { ty.null() } else { ty.poison() };
    Some(match parts {
        [only] if only.ty() == ty => *only,
        _ => (0..).zip(parts).fold(nothing, |whole, (index, &part)| builder.insert(whole, part, index)),
    })
}
