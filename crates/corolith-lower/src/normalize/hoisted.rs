//! Takes the address of a local where it is used, if the optimiser has moved that ahead of its scope.
//!
//! An address that is turned into an integer out there would keep the local's bytes for good.

use crate::Set;
use crate::addresses::{SCOPE_START, calls};
use crate::graph::closure;
use corolith_llvm::{Dominators, Function, Instruction, Opcode, Value};
use std::cell::LazyCell;

/// The most instructions that are moved for one address.
const CHAIN_LIMIT: usize = 12;

pub fn sink_addresses(function: Function) {
    let dominators = LazyCell::new(|| Dominators::of(function));
    let is_early = |cast: &Instruction| {
        let (local, _) = function.module().base_and_offset(cast.operand(0));
        let starts: Vec<_> = local
            .as_instruction()
            .filter(|alloca| alloca.is_static_alloca())
            .into_iter()
            .flat_map(|alloca| alloca.users())
            .filter(|&user| calls(user, SCOPE_START))
            .collect();
        !starts.is_empty() && !starts.iter().any(|&start| dominators.dominates(start, *cast))
    };
    let casts: Vec<_> = function
        .instructions()
        .filter(|cast| cast.opcode() == Opcode::PointerToInteger)
        .filter(is_early)
        .collect();
    casts.into_iter().for_each(sink);
}

fn sink(cast: Instruction) {
    let computes = |user: &Instruction| {
        matches!(
            user.opcode(),
            Opcode::Arithmetic | Opcode::Compare | Opcode::Cast | Opcode::ElementPointer | Opcode::Select
        )
    };
    let chain = closure([cast], |link| link.users().filter(computes));
    if chain.len() > CHAIN_LIMIT {
        return;
    }
    let uses: Vec<_> =
        chain.iter().flat_map(|link| link.uses()).filter(|used| !chain.contains(&used.user)).collect();
    if uses.iter().all(|used| !used.user.opcode().leads_block()) {
        uses.into_iter().for_each(|used| used.set(rebuild(used.get(), &chain, used.user)));
        chain.into_iter().for_each(Instruction::erase);
    }
}

fn rebuild(value: Value, chain: &Set<Instruction>, place: Instruction) -> Value {
    let Some(link) = value.as_instruction().filter(|link| chain.contains(link)) else { return value };
    let copy = link.copy_before(place);
    copy.operand_uses().for_each(|used| used.set(rebuild(used.get(), chain, copy)));
    *copy
}
