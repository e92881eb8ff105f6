//! The rules that a front end's coroutine must keep.

use crate::Set;
use crate::diagnostics::{Result, malformed};
use crate::intrinsic::{Calls, Intrinsic, flag, save_of};
use corolith_llvm::{Block, Call, Dominators, Function, Opcode};

/// Returns the `coro.begin`, if the function is a coroutine at all.
pub fn coroutine(function: Function, calls: &Calls) -> Result<Option<Call>> {
    if let Some(foreign) = calls.first(Intrinsic::Foreign).or(calls.first(Intrinsic::ForeignId)) {
        return malformed(*foreign, "it mixes the intrinsics of the switch ABI with those of another");
    }
    for (intrinsic, rule) in
        [(Intrinsic::Id, "it has a second coro.id"), (Intrinsic::Begin, "it has a second coro.begin")]
    {
        if let Some(second) = calls.to(intrinsic).nth(1) {
            return malformed(*second, rule);
        }
    }
    let needing_frame = calls.iter().filter(|&(intrinsic, _)| {
        intrinsic.is_await() || matches!(intrinsic, Intrinsic::Suspend | Intrinsic::Save | Intrinsic::Frame)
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
    if let Some(begin) = begin.filter(|begin| Intrinsic::of(begin.operand(0)) != Some(Intrinsic::Id)) {
        return malformed(*begin, "the first operand of coro.begin must be a coro.id");
    }
    for (intrinsic, call) in calls.iter() {
        operands(intrinsic, call)?;
    }
    Ok(begin)
}

fn operands(intrinsic: Intrinsic, call: Call) -> Result<()> {
    let rule = match intrinsic {
        Intrinsic::Id
            if call.operand(0).as_integer().is_none_or(|align| align & align.wrapping_sub(1) != 0) =>
        {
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
