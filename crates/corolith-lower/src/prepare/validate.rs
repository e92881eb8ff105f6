//! The rules that a front end's coroutine must keep.

use super::contracts::{asynchronous, retcon};
use crate::Set;
use crate::ir::graph::{closure, is_in_loop, preceding};
use crate::ir::intrinsic::{Calls, Intrinsic, flag, funclet_of, save_of};
use crate::report::diagnostics::{Result, malformed};
use corolith_llvm::{Block, Call, Dominators, Function, Instruction, Opcode, Use, Value};

/// No address space has room for a larger local, and the sizes in a frame add up without overflow.
const LOCAL_SIZE_LIMIT: u64 = 1 << 47;

/// Returns the `coro.begin`, if the function is a coroutine at all.
pub fn coroutine(function: Function, calls: &Calls) -> Result<Option<Call>> {
    let mut ids = calls.iter().filter(|(intrinsic, _)| intrinsic.is_id());
    let id = ids.next();
    if let Some((_, other)) =
        id.and_then(|(kind, _)| calls.iter().find(|&(intrinsic, call)| !belongs_to(kind, intrinsic, call)))
    {
        return malformed(*other, "it mixes the intrinsics of two ABIs");
    }
    if let Some((_, second)) = ids.next() {
        return malformed(*second, "it has a second coro.id");
    }
    if let Some(second) = calls.to(Intrinsic::Begin).nth(1) {
        return malformed(*second, "it has a second coro.begin");
    }
    let needing_frame = calls.iter().filter(|&(intrinsic, _)| {
        intrinsic.is_await()
            || matches!(intrinsic, Intrinsic::Suspend | Intrinsic::Yield | Intrinsic::Save | Intrinsic::Frame)
    });
    let begin = calls.first(Intrinsic::Begin);
    let dominators = Dominators::of(function);
    for (intrinsic, call) in needing_frame {
        let what = if intrinsic == Intrinsic::Frame { "coro.frame" } else { "a suspend" };
        match begin {
            None => return malformed(*call, &format!("{what} needs a coro.begin, and there is none")),
            Some(begin) if !dominators.dominates(*begin, *call) => {
                return malformed(*call, &format!("coro.begin must dominate {what}"));
            }
            Some(_) => {}
        }
    }
    if let Some(begin) = begin.filter(|begin| !Intrinsic::of(begin.operand(0)).is_some_and(Intrinsic::is_id))
    {
        return malformed(*begin, "the first operand of coro.begin must be a coro.id");
    }
    for (intrinsic, call) in calls.iter() {
        operands(intrinsic, call)?;
        token_users(intrinsic, call)?;
    }
    if let Some(begin) = begin {
        frame_is_made_once(begin, calls, &dominators)?;
        function.instructions().try_for_each(can_be_split)?;
    }
    match id {
        Some((Intrinsic::RetconId, id)) => retcon::Contract::of(id)?.validate(function, calls)?,
        Some((Intrinsic::AsyncId, id)) => asynchronous::Contract::of(id)?.validate(calls)?,
        _ => {}
    }
    Ok(begin)
}

fn frame_is_made_once(begin: Call, calls: &Calls, dominators: &Dominators) -> Result<()> {
    if is_in_loop(begin.block()) {
        return malformed(*begin, "coro.begin cannot be in a loop");
    }
    // In the other ABIs, an end releases the frame.
    let is_switch = calls.first(Intrinsic::Id).is_some();
    match calls.to(Intrinsic::End).find(|end| !is_switch && !dominators.dominates(*begin, **end)) {
        Some(end) => malformed(*end, "coro.begin must dominate coro.end in a retcon or async coroutine"),
        None => Ok(()),
    }
}

/// Refuses what is tied to the one function that it stands in, and what no frame could hold.
fn can_be_split(instruction: Instruction) -> Result<()> {
    let follows_suspend = || {
        let earlier = closure([instruction], preceding);
        earlier
            .iter()
            .any(|other| matches!(Intrinsic::of(**other), Some(Intrinsic::Suspend | Intrinsic::Yield)))
    };
    // LLVM's C API gives 0 for the largest alignment, 2^32.
    let is_vast = || instruction.alignment() == 0 || instruction.allocated_size() > Some(LOCAL_SIZE_LIMIT);
    let rule = match instruction.as_call() {
        Some(call) if call.is_must_tail() => "a coroutine cannot make a musttail call",
        Some(call) if call.is_intrinsic("llvm.localescape") => "a coroutine cannot use llvm.localescape",
        Some(call) if call.is_intrinsic("llvm.structured.alloca") => {
            "a coroutine cannot use llvm.structured.alloca"
        }
        Some(call) if call.is_intrinsic("llvm.va_start") && follows_suspend() => {
            "the variable arguments are gone after a suspend"
        }
        None if instruction.opcode() == Opcode::Alloca && is_vast() => {
            "the size or the alignment of this local is too large for a frame"
        }
        _ => return Ok(()),
    };
    malformed(instruction, rule)
}

/// Whether a coroutine that has the `coro.id` of this kind may make `call`.
fn belongs_to(id: Intrinsic, intrinsic: Intrinsic, call: Call) -> bool {
    use Intrinsic::*;
    match intrinsic {
        Id | RetconId | AsyncId => intrinsic == id,
        Suspend | Save | AwaitVoid | AwaitBool | AwaitHandle => id == Id,
        Yield if call.is_intrinsic("llvm.coro.suspend.async") => id == AsyncId,
        Yield | EndResults => id == RetconId,
        End if call.is_intrinsic("llvm.coro.end.async") => id == AsyncId,
        AsyncResume => id == AsyncId,
        _ => true,
    }
}

fn operands(intrinsic: Intrinsic, call: Call) -> Result<()> {
    let rule = match intrinsic {
        Intrinsic::Id if !is_alignment(call.operand(0)) => {
            "the alignment of coro.id must be a constant, zero or a power of two"
        }
        Intrinsic::Suspend | Intrinsic::End if call.operand(1).as_integer().is_none() => {
            "the second operand of this intrinsic must be a constant"
        }
        Intrinsic::Suspend
            if save_of(call).is_some_and(|save| Intrinsic::of(*save) != Some(Intrinsic::Save)) =>
        {
            "the first operand of coro.suspend must be a coro.save or none"
        }
        Intrinsic::End
            if flag(call) && funclet_of(call).is_some_and(|pad| pad.opcode() == Opcode::CatchPad) =>
        {
            "an unwinding coro.end belongs in a cleanup funclet, not in a handler"
        }
        Intrinsic::AllocaAlloc if !is_alignment(call.operand(1)) => {
            "the alignment of coro.alloca.alloc must be a constant, zero or a power of two"
        }
        Intrinsic::AllocaGet | Intrinsic::AllocaFree
            if Intrinsic::of(call.operand(0)) != Some(Intrinsic::AllocaAlloc) =>
        {
            "the operand of this intrinsic must be a coro.alloca.alloc"
        }
        Intrinsic::Save if call.uses().len() > 1 => "a coro.save belongs to one coro.suspend only",
        _ if intrinsic.is_await()
            && call.operand(2).as_function().is_none_or(|wrapper| !fits(intrinsic, wrapper)) =>
        {
            "the third operand of coro.await.suspend must be a function that takes the awaiter and the handle, \
             and returns what the intrinsic's name says"
        }
        _ if !intrinsic.is_await() && call.opcode() != Opcode::Call => "this intrinsic cannot be invoked",
        _ => return Ok(()),
    };
    malformed(*call, rule)
}

/// The split removes the intrinsic that gives a token, so each user must be one that it removes too.
fn token_users(intrinsic: Intrinsic, call: Call) -> Result<()> {
    use Intrinsic::*;
    let takers: &[Intrinsic] = match intrinsic {
        Id | RetconId | AsyncId => &[Alloc, Begin, Free],
        Save => &[Suspend],
        AllocaAlloc => &[AllocaGet, AllocaFree],
        EndResults => &[End],
        _ => return Ok(()),
    };
    let is_taken = |used: &Use| {
        let is_argument = used.user.as_call().is_some_and(|user| used.index < user.argument_count());
        is_argument && Intrinsic::of(*used.user).is_some_and(|user| takers.contains(&user))
    };
    match call.uses().into_iter().find(|used| !is_taken(used)) {
        Some(used) => {
            let giver = call.called_function().expect("an intrinsic");
            malformed(used.user, &format!("this instruction cannot take the token of {}", giver.name()))
        }
        None => Ok(()),
    }
}

/// Zero stands for the default.
fn is_alignment(operand: Value) -> bool {
    operand.as_integer().is_some_and(|align| align == 0 || align.is_power_of_two())
}

fn fits(intrinsic: Intrinsic, wrapper: Function) -> bool {
    let module = wrapper.module();
    let result = match intrinsic {
        Intrinsic::AwaitVoid => module.void(),
        Intrinsic::AwaitBool => module.integer(1),
        _ => module.pointer(),
    };
    wrapper.signature() == result.function(&[module.pointer(); 2])
}

/// Several suspends may be final only if they go on in the same blocks.
pub fn final_suspends(calls: &Calls) -> Result<()> {
    let targets = |suspend: Call| -> Set<Block> { suspend.block().successors().collect() };
    let mut finals = calls.to(Intrinsic::Suspend).filter(|&suspend| flag(suspend));
    let first = finals.next().map(targets);
    match finals.find(|&other| Some(targets(other)) != first) {
        Some(other) => malformed(*other, "it has two final suspends that lead to different blocks"),
        None => Ok(()),
    }
}
