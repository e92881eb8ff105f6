//! LangRef's rules for a `musttail` call, which relate it to the function that makes it.

use corolith_llvm::{Attributes, Call, Convention};

/// The attributes of a parameter that change how it is passed, and that `tailcc` allows.
const FLEXIBLE: [&str; 5] = ["sret", "byval", "alignstack", "swiftself", "swiftasync"];
/// Those that it forbids.
const RIGID: [&str; 5] = ["inalloca", "inreg", "swifterror", "preallocated", "byref"];

/// Whether the verifier accepts `call` as `musttail`, given that a return follows it.
pub fn can_be_guaranteed(call: Call) -> bool {
    let caller = call.function();
    if call.convention() != caller.convention()
        || call.signature().is_variadic()
        || caller.signature().is_variadic()
    {
        return false;
    }
    let taken = (0..caller.parameter_count()).map(|index| caller.parameter_attributes(index));
    let passed = (0..call.argument_count()).map(|index| call.argument_attributes(index));
    if Convention::TAIL_CALLING.contains(&caller.convention()) {
        return taken.chain(passed).all(|parameter| !RIGID.iter().any(|name| parameter.has(name)));
    }
    let is_passed_alike = |(taken, passed): (Attributes, Attributes)| {
        let is_copied = taken.has("byval") || taken.has("byref");
        let mut names = FLEXIBLE.into_iter().chain(RIGID).chain(is_copied.then_some("align"));
        names.all(|name| taken.agree_on(passed, name))
    };
    call.signature() == caller.signature() && taken.zip(passed).all(is_passed_alike)
}
