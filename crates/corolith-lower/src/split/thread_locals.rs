//! Finds the addresses of thread-local variables that a coroutine keeps across a suspend.
//!
//! That is what the program asks for, but if the coroutine changes threads it then uses another's variable.

use super::read::Reading;
use super::shape::Shape;
use crate::analysis::pointers::derived;
use corolith_llvm::{Call, Opcode, Value, demangle};
use corolith_plan::{Item, Plan, Reason};

/// The functions that give the address of `errno`, in the common C libraries.
const ERRNO: [&str; 4] = ["__errno_location", "__error", "__errno", "_errno"];
/// The function that C++ calls for the address of a variable that may need initialising.
const WRAPPER_PREFIX: &str = "_ZTW";

/// Each call whose result is kept, and the name of its variable.
pub fn kept(shape: &Shape, reading: &Reading, plan: &Plan) -> Vec<(Call, String)> {
    let holds =
        |item: Item| plan.tenancies.get(&item).is_some_and(|tenancy| tenancy.reason == Reason::UsedLater);
    let is_kept = |pointer: Value| {
        let stores =
            pointer.uses().into_iter().filter(|used| used.user.opcode() == Opcode::Store && used.index == 0);
        let mut holders =
            stores.filter_map(|used| reading.locals.addresses.get(&used.user.operand(1))?.local);
        reading.values.id(pointer).is_some_and(|id| holds(Item::Value(id)))
            || holders.any(|local| holds(Item::Local(local)))
    };
    let sources = shape.function.calls().into_iter().filter_map(|call| Some((call, variable(call)?)));
    sources.filter(|(call, _)| derived(call.value()).into_iter().any(is_kept)).collect()
}

fn variable(call: Call) -> Option<String> {
    let callee = call.called_function()?;
    match callee.name().strip_prefix(WRAPPER_PREFIX) {
        _ if call.is_intrinsic("llvm.threadlocal.address") => Some(demangle(&call.operand(0).name())),
        Some(variable) => Some(demangle(&format!("_Z{variable}"))),
        None => ERRNO.contains(&&*callee.name()).then(|| "errno".into()),
    }
}
