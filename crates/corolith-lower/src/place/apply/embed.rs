//! Makes a frame a local of its creator. In a coroutine, the split then finds it a place like any other.

use super::claims::Watch;
use crate::analysis::frames::{Known, Site};
use crate::context::Context;
use crate::ir::debugger;
use crate::ir::dialect::mark_scope;
use crate::ir::graph::after_call;
use crate::ir::header::{self, Slot};
use crate::ir::intrinsic::UNSPLIT;
use crate::ir::marker::Marker;
use crate::ir::memory::{SCOPE_END, SCOPE_START};
use crate::ir::tags::{EMBEDDED, OWN_LOCAL};
use crate::place::read::children::{Children, Grounds, ends_scope};
use crate::report::calls;
use crate::report::diagnosis::allocation::refuse;
use crate::report::obstacle::Obstacle;
use corolith_llvm::{Builder, Call, Function, Instruction, Value};

/// Returns whether anything changed.
pub fn all(cx: Context, function: Function, children: &Children, chosen: &[Site]) -> bool {
    let mut changed = false;
    for &site in chosen {
        let edit = || {
            embed(cx, site, &children.sites[&site]);
            true
        };
        match cx.rewrite(function, || format!("embed '{}'", site.symbol()), edit) {
            true => changed = true,
            false => refuse(cx, site.0, Obstacle::RewriteLimit, None),
        }
    }
    if changed {
        // These calls were promised not to touch the caller's stack.
        function.calls().into_iter().for_each(Call::clear_tail_hint);
    }
    changed
}

fn embed(cx: Context, site: Site, grounds: &Grounds) {
    let (module, function, extent) = (site.0.module(), site.0.function(), site.extent());
    calls::elided(cx, site);
    super::keep(&grounds.reliance);
    let storage = Builder::at_entry(function).alloca(module.integer(8).array(extent.size), extent.align);
    storage.set_name("embedded");
    storage.set_annotation(EMBEDDED, &site.functions());
    storage.set_tagged(OWN_LOCAL, function.attributes().has(UNSPLIT));

    let watch = Watch::begin(cx, site, storage);
    let builder = Builder::before(*site.0);
    mark_scope(&builder, SCOPE_START, storage);
    let mut scope_ends = Vec::new();
    for (&end, &is_sure) in
        grounds.ends.iter().filter(|&(&end, &is_sure)| ends_scope(end) && (is_sure || watch.is_some()))
    {
        let after = after_call(end);
        watch.iter().for_each(|watch| watch.pass_end(end, after, is_sure));
        if is_sure {
            mark_scope(&Builder::before(after), SCOPE_END, storage);
            scope_ends.push(after);
        }
    }
    debugger::declare_embedded(storage, *site.0, &scope_ends);
    watch.into_iter().for_each(Watch::finish);
    let allocates = site.allocates().expect("read");
    settle(site, Builder::before(*site.0).cast_pointer(*storage, module.pointer()), true);
    allocates.replace_with(module.boolean(false));
}

/// Replaces the marker of `site`: the frame is at `frame`, and is embedded or else on the heap.
pub fn settle(site: Site, frame: Value, is_embedded: bool) {
    let [_, destroy, cleanup] = site.functions();
    header::store(
        &Builder::before(*site.0),
        frame,
        Slot::Destroy,
        if is_embedded { cleanup } else { destroy },
    );
    site.0.replace_with(frame);
}

/// Answers the markers that concern embedded frames, and tells whether there were any.
pub fn resolve_markers(function: Function) -> bool {
    let is_embedded = |frame| Known::behind(frame).is_some_and(Known::is_embedded);
    let mut owners = Marker::Owns.calls_in(function);
    owners.retain(|call| call.arguments().any(is_embedded));
    let skipped = skip_frees(function, is_embedded);
    owners.iter().for_each(|call| call.erase());
    skipped || !owners.is_empty()
}

/// Says of each frame that `is_embedded` that it has no memory to free, and tells whether any asked.
pub fn skip_frees(function: Function, is_embedded: impl Fn(Value) -> bool) -> bool {
    let frees = Marker::Allocated.calls_in(function).into_iter();
    free_nothing(frees.filter(|free| is_embedded(free.operand(0))).map(|free| *free))
}

/// The same for those of `users` that ask.
pub fn free_nothing(users: impl Iterator<Item = Instruction>) -> bool {
    let frees: Vec<_> = users.filter(|&user| Marker::of(*user) == Some(Marker::Allocated)).collect();
    frees.iter().for_each(|free| free.replace_with(free.ty().null()));
    !frees.is_empty()
}
