//! LLVM's coroutine intrinsics.

use corolith_llvm::{Builder, Call, Function, Instruction, Module, Opcode, Value};

/// The operand bundle by which a call names the funclet that it is in.
pub const FUNCLET_BUNDLE: &str = "funclet";
/// On a coroutine, until it is split.
pub const UNSPLIT: &str = "presplitcoroutine";
/// On a local that the front end wants on the stack.
pub const OUTSIDE_FRAME: &str = "coro.outside.frame";

/// What `coro.suspend` yields.
pub const RESUMED: u64 = 0;
pub const DESTROYED: u64 = 1;
pub const SUSPENDED: u64 = 0xFF;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Intrinsic {
    Id,
    Alloc,
    Begin,
    Free,
    /// Says that a frame is gone, as a hint for LLVM's own elision.
    Dead,
    Size,
    Align,
    Frame,
    Save,
    Suspend,
    AwaitVoid,
    AwaitBool,
    AwaitHandle,
    End,
    InRamp,
    Resume,
    Destroy,
    Done,
    Promise,
    Noop,
    /// The address of the resume or destroy function, in IR that LLVM's own passes have seen.
    FunctionAddress,
    /// Also for `retcon.once`.
    RetconId,
    AsyncId,
    /// A suspend of the retcon or the async ABI.
    Yield,
    EndResults,
    AsyncResume,
    SizeReplace,
    /// `coro.prepare.*`, which hides the address of a coroutine until it is split.
    Prepare,
    AllocaAlloc,
    AllocaGet,
    AllocaFree,
    /// The `coro.begin` of a coroutine that belongs to another plugin.
    CustomBegin,
}

impl Intrinsic {
    pub fn declared_by(function: Function) -> Option<Intrinsic> {
        use Intrinsic::*;
        if !function.is_intrinsic() {
            return None;
        }
        Some(match &*function.name_after("llvm.coro.")? {
            b"id" => Id,
            b"alloc" => Alloc,
            b"begin" => Begin,
            b"free" => Free,
            b"dead" => Dead,
            b"frame" => Frame,
            b"save" => Save,
            b"suspend" => Suspend,
            b"await.suspend.void" => AwaitVoid,
            b"await.suspend.bool" => AwaitBool,
            b"await.suspend.handle" => AwaitHandle,
            b"end" => End,
            b"is_in_ramp" => InRamp,
            b"resume" => Resume,
            b"destroy" => Destroy,
            b"done" => Done,
            b"promise" => Promise,
            b"noop" => Noop,
            b"subfn.addr" => FunctionAddress,
            name if name.starts_with(b"size.") => Size,
            name if name.starts_with(b"align.") => Align,
            b"id.retcon" | b"id.retcon.once" => RetconId,
            b"id.async" => AsyncId,
            b"end.async" => End,
            b"end.results" => EndResults,
            b"async.resume" => AsyncResume,
            b"async.size.replace" => SizeReplace,
            b"prepare.retcon" | b"prepare.async" => Prepare,
            b"alloca.get" => AllocaGet,
            b"alloca.free" => AllocaFree,
            b"begin.custom.abi" => CustomBegin,
            name if name.starts_with(b"alloca.alloc.") => AllocaAlloc,
            name if name.starts_with(b"suspend.") => Yield,
            // The allocation of async contexts is left to the front end.
            _ => return None,
        })
    }

    pub fn of(value: Value) -> Option<Intrinsic> {
        Intrinsic::declared_by(value.as_call()?.called_function()?)
    }

    pub fn is_id(self) -> bool {
        matches!(self, Intrinsic::Id | Intrinsic::RetconId | Intrinsic::AsyncId)
    }

    pub fn is_await(self) -> bool {
        matches!(self, Intrinsic::AwaitVoid | Intrinsic::AwaitBool | Intrinsic::AwaitHandle)
    }
}

/// The coroutine intrinsics that one function calls.
pub struct Calls(Vec<(Intrinsic, Call)>);

impl Calls {
    pub fn of(function: Function) -> Calls {
        Calls(
            function
                .calls()
                .into_iter()
                .filter_map(|call| Some((Intrinsic::of(call.value())?, call)))
                .collect(),
        )
    }

    pub fn iter(&self) -> impl Iterator<Item = (Intrinsic, Call)> {
        self.0.iter().copied()
    }

    pub fn to(&self, wanted: Intrinsic) -> impl Iterator<Item = Call> {
        self.iter().filter(move |&(intrinsic, _)| intrinsic == wanted).map(|(_, call)| call)
    }

    pub fn first(&self, wanted: Intrinsic) -> Option<Call> {
        self.to(wanted).next()
    }
}

pub fn declarations(module: Module) -> Vec<(Intrinsic, Function)> {
    module
        .functions()
        .into_iter()
        .filter_map(|function| Some((Intrinsic::declared_by(function)?, function)))
        .collect()
}

/// Whether a suspend is final, or a `coro.end` is on an unwind path.
pub fn flag(call: Call) -> bool {
    call.operand(1).as_integer() == Some(1)
}

/// What a `coro.end` passes on: the results of a `retcon.once`, or an async tail call.
pub fn results_of(end: Call) -> Vec<Value> {
    match end.arguments().nth(2) {
        Some(token) if token.ty().is_token() => {
            token.as_call().map_or_else(Vec::new, |results| results.arguments().collect())
        }
        _ => end.arguments().skip(2).collect(),
    }
}

/// The pad of the funclet that a `coro.end` is in.
pub fn funclet_of(end: Call) -> Option<Instruction> {
    let mut bundled = end.operands().skip(end.argument_count() as usize).filter_map(Value::as_instruction);
    bundled.find(|pad| matches!(pad.opcode(), Opcode::CleanupPad | Opcode::CatchPad))
}

/// Builds a `coro.suspend` that has no save.
pub fn call_suspend(builder: &Builder, is_final: bool) -> Call {
    let module = builder.module();
    builder.call_intrinsic("llvm.coro.suspend", &[], &[module.token().null(), module.boolean(is_final)])
}

pub fn is_suspend(instruction: Instruction) -> bool {
    Intrinsic::of(*instruction) == Some(Intrinsic::Suspend)
}

pub fn is_await(instruction: Instruction) -> bool {
    Intrinsic::of(*instruction).is_some_and(Intrinsic::is_await)
}

/// The `coro.id`, of any ABI, that a `coro.begin` names.
pub fn id_of(begin: Call) -> Call {
    begin.operand(0).as_call().expect("validated")
}

/// The function that an await intrinsic stands for.
pub fn wrapper_of(call: Call) -> Function {
    call.operand(2).as_function().expect("validated")
}

/// The `coro.save` of a suspend.
pub fn save_of(suspend: Call) -> Option<Instruction> {
    suspend.operand(0).as_instruction()
}

pub fn is_of_switch_abi(coroutine: Function) -> bool {
    Calls::of(coroutine).first(Intrinsic::Id).is_some()
}
