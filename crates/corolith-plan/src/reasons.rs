//! Says why each item is in the frame.

use crate::occupancy::Tenant;
use crate::{Coroutine, Event, Frame, Item, LocalId, Reason, Stack, Tenancy};
use cranelift_entity::SecondaryMap;
use std::collections::BTreeMap;

pub fn find(
    coroutine: &Coroutine,
    frame: &Frame,
    stack: &Stack,
    tenants: Vec<Tenant>,
) -> BTreeMap<Item, Tenancy> {
    let mut captures = SecondaryMap::<LocalId, Option<Reason>>::new();
    for (id, block) in &coroutine.blocks {
        for (index, &event) in block.events.iter().enumerate() {
            if let Event::Capture(local) = event {
                captures[local].get_or_insert(Reason::Captured(id, index));
            }
        }
    }
    let mut pointers = SecondaryMap::<LocalId, Option<Reason>>::new();
    for &item in frame.offsets.keys() {
        if let Item::Value(value) = item {
            coroutine.values[value]
                .points_into
                .iter()
                .for_each(|&local| pointers[local] = Some(Reason::PointedTo(value)));
        }
    }
    let count = coroutine.blocks.keys().filter(|&block| coroutine.is_suspended(block)).count() as u32;
    let tenancy = |tenant: Tenant| {
        let reason = match tenant.item {
            Item::Field(_) => Some(Reason::Required),
            Item::Local(local) if stack.kept.contains(&local) => Some(Reason::StackBudget),
            Item::Local(local) if tenant.is_captured => captures[local],
            Item::Local(local) if tenant.suspends.is_empty() => pointers[local].or(captures[local]),
            _ => None,
        };
        let is_always_there = tenant.stay(frame.economy).is_none();
        let suspends =
            if is_always_there { Vec::from_iter((count > 0).then_some(0..count)) } else { tenant.suspends };
        (tenant.item, Tenancy { reason: reason.unwrap_or(Reason::UsedLater), suspends })
    };
    tenants.into_iter().filter(|tenant| frame.offsets.contains_key(&tenant.item)).map(tenancy).collect()
}
