//! LLVM's coroutine intrinsics.

use corolith_llvm::{Call, Function, Instruction, Module, Value};

pub const UNSPLIT: &str = "presplitcoroutine";
pub const OUTSIDE_FRAME: &str = "coro.outside.frame";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Intrinsic {
    Id,
    Alloc,
    Begin,
    Free,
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
    /// `coro.id` or `coro.begin` of another ABI.
    ForeignId,
    /// Anything else of another ABI.
    Foreign,
}

impl Intrinsic {
    pub fn declared_by(function: Function) -> Option<Intrinsic> {
        use Intrinsic::*;
        if !function.is_intrinsic() {
            return None;
        }
        Some(match function.name_bytes().strip_prefix(b"llvm.coro.")? {
            b"id" => Id,
            b"alloc" => Alloc,
            b"begin" => Begin,
            b"free" => Free,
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
            name if name.starts_with(b"id.") || name.starts_with(b"begin.") => ForeignId,
            _ => Foreign,
        })
    }

    pub fn of(value: Value) -> Option<Intrinsic> {
        Intrinsic::declared_by(value.as_call()?.called_function()?)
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

pub fn is_suspend(instruction: Instruction) -> bool {
    Intrinsic::of(*instruction) == Some(Intrinsic::Suspend)
}

/// The `coro.save` of a suspend.
pub fn save_of(suspend: Call) -> Option<Instruction> {
    suspend.operand(0).as_instruction()
}
