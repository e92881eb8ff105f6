//! Reads, chooses and applies the stand-ins for the locals of a function into which code has been fused.

use super::account::Account;
use super::read::seclusion::{self, Seclusion};
use super::{apply, choose};
use crate::analysis::budget::Budget;
use crate::analysis::effects::calls_setjmp;
use crate::analysis::frames::Known;
use crate::limits::SECLUDED_BYTES;
use corolith_llvm::Instruction;
use corolith_place::{Form, Run};

/// Returns whether anything changed.
pub fn locals(account: &mut Account) -> bool {
    let (cx, function) = (account.cx, account.function);
    let is_small = |local: &Instruction| local.allocated_size().is_some_and(|size| size <= SECLUDED_BYTES);
    let mut locals: Vec<_> =
        function.entry().instructions().filter(|local| local.is_static_alloca()).filter(is_small).collect();
    locals.retain(|local| Known::at(**local).is_some() && !calls_setjmp(function));
    let (mut budget, mut changed) = (Budget::of(function), false);
    for local in locals {
        let Ok(Some(seclusion)) = seclusion::read(&mut budget, local) else { continue };
        let runs = account.offer(vec![run(account, &seclusion)], u64::MAX);
        let edit = || {
            apply::seclude::apply(cx, &seclusion);
            true
        };
        let title = || format!("keep {} in values", apply::claims::describe(local));
        if choose(cx, &runs)[0].is_ok() && cx.rewrite(function, title, edit) {
            account.grow(runs.runs[0].forms[0].growth as i64);
            changed = true;
        }
    }
    changed
}

/// Each exit repeats the stores, of which one set goes.
fn run(account: &Account, seclusion: &Seclusion) -> Run {
    let fields: crate::Set<i64> = seclusion.accesses.iter().map(|&(_, offset)| offset).collect();
    let growth = (fields.len() * seclusion.exits.len()).saturating_sub(seclusion.accesses.len()) as u64;
    let is_hot = seclusion.accesses.first().is_some_and(|(used, _)| account.is_hot(used.user));
    Run { is_hot, forms: vec![Form { growth, ..Form::default() }] }
}
