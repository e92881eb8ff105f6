//! Reads the calls of ramps. A frame can be embedded only where its ramp is inlined.

use super::is_discardable;
use crate::analysis::code_size::weight;
use crate::analysis::stack;
use crate::ir::tags::{HELD, is_noinline};
use crate::limits::{RAMP_SIZE, SMALL_RAMP_SIZE};
use crate::place::account::Account;
use crate::place::counts;
use crate::report::obstacle::Obstacle;
use corolith_llvm::{Call, Function};
use corolith_place::{Form, Reason, Run, Runs};

pub struct Ramps {
    pub runs: Runs,
    /// One for each run.
    pub calls: Vec<Call>,
    /// The calls that the placer is not asked about.
    pub barred: Vec<(Call, Obstacle)>,
}

pub fn read(account: &Account, all: &[Call]) -> Ramps {
    let function = account.function;
    let (mut runs, mut calls, mut barred) = (Vec::new(), Vec::new(), Vec::new());
    for &call in all {
        let ramp = call.called_function().expect("a direct call");
        let is_vouched = call.attributes().has(HELD);
        let obstacle = match () {
            _ if is_noinline(call) => Obstacle::NoInline,
            _ if !account.cx.options().elide => Obstacle::TurnedOff,
            _ if !ramp.has_at_most(RAMP_SIZE as usize) => Obstacle::Placer(Reason::SizeLimit),
            _ if ramp == function || !account.cx.can_inline(function, ramp) => Obstacle::NotInlined,
            _ if !is_vouched && is_returned(call) => Obstacle::Placer(Reason::Escapes),
            _ if !is_vouched && counts::is_never_made(account.cx, call, ramp) => Obstacle::NeverRun,
            _ => {
                let largest = ramp.instructions().count() as u64;
                let growth = if is_only_call_of(ramp) { 0 } else { weight(ramp) };
                let forms = vec![Form { growth, largest, stack: stack::bytes(ramp), displaced: 0 }];
                runs.push(Run { is_hot: is_vouched || account.is_hot(*call), forms });
                calls.push(call);
                continue;
            }
        };
        barred.push((call, obstacle));
    }
    let size_limit = if function.attributes().has("optsize") { SMALL_RAMP_SIZE } else { RAMP_SIZE };
    Ramps { runs: account.offer(runs, size_limit), calls, barred }
}

pub fn is_only_call_of(ramp: Function) -> bool {
    is_discardable(ramp) && ramp.has_one_use()
}

fn is_returned(call: Call) -> bool {
    call.argument_count() > 0 && call.argument_attributes(0).has("sret") && call.operand(0).is_argument()
}
