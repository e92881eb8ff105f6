//! What a function's result says about whether it is a coroutine. Nothing else in a C++ declaration does.

use corolith_llvm::{Attributes, Call, Function, SourceType};

/// How many levels of fields are searched for a handle.
const DEPTH_LIMIT: usize = 4;

/// The class that `function` returns, without scope or template arguments.
pub fn of_function(function: Function) -> Option<String> {
    match function.source_result_type() {
        Some(ty) => ty?.class_name()?.split('<').next().map(String::from),
        None => returned_in_memory(function),
    }
}

/// The same from the IR alone, which names only a class that is returned in memory.
pub fn returned_in_memory(function: Function) -> Option<String> {
    (0..function.parameter_count()).find_map(|index| class_behind(function.parameter_attributes(index)))
}

pub fn received_in_memory(call: Call) -> Option<String> {
    (0..call.argument_count()).find_map(|index| class_behind(call.argument_attributes(index)))
}

fn class_behind(parameter: Attributes) -> Option<String> {
    parameter.ty("sret")?.name().rsplit("::").next().map(String::from)
}

/// Whether `function` returns a class that holds a handle or a promise, or an empty one, as a task that nobody
/// waits for is. Clang describes a declaration only when optimising; else any class or pointer may be one.
pub fn suggests_coroutine(function: Function) -> bool {
    if let Some(result) = function.source_result_type() {
        let class = result.filter(|ty| ty.class_name().is_some());
        return class.is_some_and(|class| class.is_bare() || holds_coroutine(class, DEPTH_LIMIT));
    }
    let name = function.demangled_name();
    let is_cxx = name != function.name();
    let is_of_library = ["std::", "__", "operator new"].iter().any(|start| name.starts_with(start));
    is_cxx
        && !is_of_library
        && (function.result_type().is_pointer() || returned_in_memory(function).is_some())
}

fn holds_coroutine(ty: SourceType, depth: usize) -> bool {
    let name = ty.innermost().class_name().unwrap_or_default().to_lowercase();
    ["coroutine_handle", "promise"].iter().any(|word| name.contains(word))
        || depth > 0 && ty.members().iter().any(|member| holds_coroutine(member.ty, depth - 1))
}
