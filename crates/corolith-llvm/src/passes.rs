//! Running as a pass inside LLVM's pass manager.

use crate::bridge::*;
use crate::handle::Scope;
use crate::{Block, Function, Instruction, Location, Module, Value};
use llvm_sys::prelude::LLVMValueRef;
use std::ffi::CStr;

/// When a pass runs.
#[derive(Clone, Copy)]
#[repr(u32)]
pub enum Hook {
    /// Only where a pipeline names it.
    ByName,
    /// Before anything else, in every standard pipeline.
    ModuleStart,
    /// On each function, callees first, between inlining and simplification.
    AfterInlining,
    /// When inlining is over, before the late optimisations.
    ModuleEnd,
    /// Soon after the start, and only in the compile step of ThinLTO.
    BeforeThinLink,
    /// On each function, several times in its simplification, and first before any loop is optimised.
    Peephole,
}

/// What a pass does. It returns whether it changed anything, and must not panic.
enum Work {
    OnModule(Box<dyn Fn(Host, Module) -> bool>),
    OnFunction(Box<dyn Fn(Host, Function) -> bool>),
}

/// The layout is that of `ForeignPass` in the bridge.
#[repr(C)]
pub struct Pass {
    name: Text,
    hook: Hook,
    optimizes: bool,
    enter: extern "C" fn(&Pass, Host, Module, LLVMValueRef) -> bool,
    work: Box<Work>,
}

/// `function` is null for a pass over the module.
extern "C" fn enter(pass: &Pass, host: Host, module: Module, function: LLVMValueRef) -> bool {
    let _scope = Scope::of(module, host.0);
    match (&*pass.work, Value::nullable(function).and_then(Value::as_function)) {
        (Work::OnModule(run), None) => run(host, module),
        (Work::OnFunction(run), Some(function)) => run(host, function),
        _ => false,
    }
}

impl Pass {
    pub fn on_module(hook: Hook, run: impl Fn(Host, Module) -> bool + 'static) -> Pass {
        Pass::new(hook, Work::OnModule(Box::new(run)))
    }

    pub fn on_function(hook: Hook, run: impl Fn(Host, Function) -> bool + 'static) -> Pass {
        Pass::new(hook, Work::OnFunction(Box::new(run)))
    }

    fn new(hook: Hook, work: Work) -> Pass {
        Pass { name: Text::of(""), hook, optimizes: false, enter, work: Box::new(work) }
    }

    /// Gives it a name for `-passes=`.
    pub fn named(self, name: &'static str) -> Pass {
        Pass { name: Text::of(name), ..self }
    }

    /// Has it run as at `-O2` where a pipeline names it.
    pub fn optimizing(self) -> Pass {
        Pass { optimizes: true, ..self }
    }
}

/// Passes that the bridge owns, until it calls `release`. The layout is that of its `ForeignPasses`.
#[repr(C)]
pub(crate) struct Passes {
    first: *mut Pass,
    count: usize,
    release: unsafe extern "C" fn(*mut Pass, usize),
}

impl From<Vec<Pass>> for Passes {
    fn from(passes: Vec<Pass>) -> Passes {
        unsafe extern "C" fn release(first: *mut Pass, count: usize) {
            // SAFETY: the bridge gives back the slice that was boxed below, once.
            drop(unsafe { Box::from_raw(std::ptr::slice_from_raw_parts_mut(first, count)) });
        }
        let count = passes.len();
        Passes { first: Box::into_raw(passes.into_boxed_slice()).cast(), count, release }
    }
}

/// What LLVM hands to a plugin.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct PassBuilder(Object);

impl PassBuilder {
    pub fn register(self, passes: Vec<Pass>) {
        llvm!(bridge_register(self.0, std::ptr::from_ref(&Passes::from(passes)).cast()));
    }

    /// Whether a pipeline may have a pass of this name.
    pub fn knows_pass(self, name: &str) -> bool {
        llvm!(bridge_knows_pass(self.0, Text::of(name)))
    }
}

/// The pass manager's services, for the length of one run of a pass.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Host(Object);

#[derive(Clone, Copy)]
#[repr(u32)]
pub enum RemarkKind {
    Passed,
    Missed,
    Analysis,
}

pub struct Remark<'a> {
    pub pass: &'static CStr,
    pub name: &'a str,
    pub kind: RemarkKind,
    pub function: Function,
    pub place: Option<Instruction>,
    /// Where it is shown, if not at the function.
    pub location: Option<Location>,
    /// The message is the values joined. The keys appear in optimisation records.
    pub parts: &'a [(&'a str, &'a str)],
}

fn raw_or_null(place: Option<Instruction>) -> LLVMValueRef {
    place.map_or(std::ptr::null_mut(), Instruction::raw)
}

impl Host {
    fn raw(self) -> Object {
        #[cfg(debug_assertions)]
        crate::watch::check_host(self.0);
        self.0
    }

    /// 0 for `-O0` up to 3 for `-O3`; 2 when optimising for size.
    pub fn speed_level(self) -> u32 {
        llvm!(bridge_speed_level(self.raw()))
    }

    /// Enters a function that was split off the current one in the call graph, and has it visited.
    /// Among such functions, each may call only those that were adopted before it.
    pub fn adopt(self, function: Function) {
        function.check_finished();
        llvm!(bridge_adopt(self.raw(), function.raw()));
    }

    /// Has the current function go through inlining and simplification again.
    pub fn revisit(self) {
        llvm!(bridge_revisit(self.raw()));
    }

    /// Erases a function that is unused and not in a call graph that is being walked.
    pub fn erase(self, function: Function) {
        assert!(!function.is_used_outside(function), "the function is still used");
        llvm!(bridge_erase_function(self.raw(), function.raw()));
    }

    /// Runs LLVM's function simplification pipeline. The speed level is above 0.
    pub fn simplify(self, function: Function) {
        self.run(function, "");
    }

    /// Runs function passes, written as for `opt -passes=`.
    pub fn run(self, function: Function, passes: &'static str) {
        function.check_finished();
        assert!(!passes.is_empty() || self.speed_level() > 0, "there is no simplification at -O0");
        let is_known = llvm!(bridge_run_passes(self.raw(), function.raw(), Text::of(passes)));
        assert!(is_known, "{passes:?} is no pipeline of function passes");
    }

    /// Drops LLVM's cached analyses of `function`. To be called between changing it and asking about it.
    pub fn invalidate(self, function: Function) {
        llvm!(bridge_invalidate(self.raw(), function.raw()));
    }

    /// Whether every way to `second` passes `first`, by LLVM's cached tree.
    pub fn dominates(self, first: Instruction, second: Instruction) -> bool {
        assert!(first.function() == second.function());
        llvm!(bridge_cached_dominates(self.raw(), first.raw(), second.raw()))
    }

    /// Whether `block` can run again in one call of its function, by LLVM's cached cycles.
    pub fn is_in_loop(self, block: Block) -> bool {
        llvm!(bridge_is_in_cycle(self.raw(), block.raw()))
    }

    /// How often `block` has run, if its function has a profile. LLVM works it out from the branch weights.
    pub fn count_of(self, block: Block) -> Option<u64> {
        block.function().entry_count().map(|_| llvm!(bridge_block_count(self.raw(), block.raw())))
    }

    /// To be called after adding `llvm.assume` calls to `function`, or moving them.
    pub fn forget_assumptions(self, function: Function) {
        llvm!(bridge_forget_assumptions(self.raw(), function.raw()));
    }

    /// Drops what LLVM has found out about the uses of global variables, which no pass invalidates. It finds
    /// that out again at the end of the next pass over the module.
    pub fn forget_variables(self) {
        llvm!(bridge_forget_variables(self.raw()));
    }

    /// Whether the body of `callee` would be valid in `caller`, whatever it costs. A dynamic alloca would not be: an
    /// exception would leave it on the stack, and a constant size would make it a local for good.
    pub fn can_inline(self, caller: Function, callee: Function) -> bool {
        !callee.is_declaration()
            && !callee.is_interposable()
            && llvm!(bridge_can_inline(self.raw(), caller.raw(), callee.raw()))
            && !callee.instructions().any(|instruction| instruction.is_dynamic_alloca())
    }

    /// Whether LLVM knows `callee` as part of the C or C++ library.
    pub fn is_library_function(self, caller: Function, callee: Function) -> bool {
        llvm!(bridge_is_library_function(self.raw(), caller.raw(), callee.raw()))
    }

    /// Whether the target says that it has tail calls, with the features of `function`. Some say so wrongly.
    pub fn supports_tail_calls(self, function: Function) -> bool {
        llvm!(bridge_supports_tail_calls(self.raw(), function.raw()))
    }

    /// Whether such remarks of `pass` are shown or recorded.
    pub fn wants_remarks(self, pass: &CStr, kind: RemarkKind, function: Function) -> bool {
        llvm!(bridge_wants_remarks(pass.as_ptr(), kind as u32, function.raw()))
    }

    pub fn remark(self, remark: Remark<'_>) {
        let parts: Vec<_> =
            remark.parts.iter().flat_map(|&(key, value)| [Text::of(key), Text::of(value)]).collect();
        let (pass, name, place) = (remark.pass.as_ptr(), Text::of(remark.name), raw_or_null(remark.place));
        assert!(!remark.function.is_declaration(), "the function has no body");
        llvm!(bridge_remark(
            pass,
            name,
            remark.kind as u32,
            remark.function.raw(),
            place,
            remark.location.map_or(std::ptr::null_mut(), |location| location.0),
            parts.as_ptr(),
            parts.len()
        ));
    }

    /// Reports an error after which the IR cannot be trusted. A host compiler exits, as LLVM does. Under
    /// [`Optimizer`](crate::Optimizer) every function loses its body, and the pass must return `false` at once.
    pub fn give_up(self, message: &str) {
        llvm!(bridge_give_up(self.raw(), Text::of(message)));
    }

    /// Fails the compilation. The pipeline may still run to its end.
    pub fn error(self, function: Function, place: Option<Instruction>, message: &str) {
        llvm!(bridge_error(function.raw(), raw_or_null(place), Text::of(message)));
    }
}
