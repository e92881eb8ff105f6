//! Skips the store with which a coroutine registers itself where it is registered already.
//!
//! A coroutine that awaits one source again and again stores its handle in the same place each
//! time, and its resumer loads it from there. That makes each resumption wait for the one before.
//! Comparing first replaces the wait by a branch that is easy to predict.
//!
//! Assumes that a place which may be written may be read, and that skipping a plain store of the value that
//! is there cannot be noticed.

use crate::Map;
use crate::context::Context;
use crate::ir::graph::run_only_if;
use crate::ir::intrinsic::{Calls, Intrinsic};
use corolith_llvm::{Function, Instruction, Opcode, Predicate};

pub fn skip_repeats(cx: Context, coroutine: Function) {
    let is_unwanted = ["optsize", "sanitize_memory"].iter().any(|name| coroutine.attributes().has(name));
    let Some(begin) = Calls::of(coroutine).first(Intrinsic::Begin).filter(|_| !is_unwanted) else { return };
    let module = coroutine.module();
    let mut by_place = Map::<_, Vec<Instruction>>::default();
    for store in coroutine.instructions().filter(|store| store.opcode() == Opcode::Store) {
        by_place.entry(module.base_and_offset(store.operand(1))).or_default().push(store);
    }
    let registers = |store: &Instruction| store.operand(0) == begin.value() && !store.is_ordered();
    let is_own = |base: corolith_llvm::Value| {
        base.as_instruction().is_some_and(|base| base == *begin || base.opcode() == Opcode::Alloca)
    };
    by_place.retain(|&(base, _), stores| stores.len() > 1 && stores.iter().all(registers) && !is_own(base));
    if by_place.is_empty() {
        return;
    }

    cx.invalidate(coroutine);
    let repeats: Vec<_> = by_place
        .values()
        .flat_map(|stores| stores.iter().filter(|&&store| cx.dominates(stores[0], store)))
        .collect();
    for &store in repeats {
        let differs = |builder: &corolith_llvm::Builder| {
            let present = builder.load(begin.ty(), store.operand(1));
            present.set_alignment(store.alignment());
            builder.compare(Predicate::NotEqual, builder.freeze(*present), begin.value())
        };
        cx.rewrite(
            coroutine,
            || "skip a repeated store of its handle".into(),
            || {
                run_only_if(differs, store, store);
                true
            },
        );
    }
}
