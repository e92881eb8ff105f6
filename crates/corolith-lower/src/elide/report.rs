//! Remarks on the calls of coroutines.
//!
//! A frame that stays on the heap may yet be elided once its creator is inlined, so the obstacle
//! is only noted on the call, and reported when inlining is over.

use super::frames::Site;
use super::verdict::Obstacle;
use crate::diagnostics;
use crate::marker::{Marker, RAMP};
use crate::recursion::TENANT;
use corolith_llvm::{Call, Function, Host};

const OBSTACLE: &str = "corolith-obstacle";

pub fn elided(host: Host, site: Site) {
    let (caller, size) = (site.0.function(), site.extent().size.to_string());
    let parts = [
        ("String", "'"),
        ("callee", &site.name()),
        ("String", "' elided in '"),
        ("caller", &caller.name()),
        ("String", "' ("),
        ("bytes", &size),
        ("String", " bytes)"),
    ];
    diagnostics::passed(host, "Elided", caller, Some(*site.0), &parts);
}

pub fn recycled(host: Host, site: Site) {
    let caller = site.0.function();
    let parts = [
        ("String", "'"),
        ("callee", &site.name()),
        ("String", "' reuses its last block in '"),
        ("caller", &caller.name()),
        ("String", "'"),
    ];
    diagnostics::passed(host, "Reused", caller, Some(*site.0), &parts);
}

pub fn note_obstacle(call: Call, obstacle: Obstacle) {
    call.attributes().set_text(OBSTACLE, obstacle.explanation());
}

/// Reports `call` if it allocates a frame on behalf of a caller, and removes the note from it.
pub fn allocation(host: Host, call: Call) {
    let caller = call.function();
    let (callee, fallback) = match call.called_function() {
        Some(ramp) if ramp.attributes().has(RAMP) => (
            ramp.name().into_owned(),
            if call.is("noinline") { Obstacle::NoInline } else { Obstacle::Escapes },
        ),
        _ if Marker::of(call.value()) == Some(Marker::Frame) => (Site(call).name(), Obstacle::Escapes),
        _ => return call.attributes().remove(OBSTACLE),
    };
    let noted = call.attributes().text(OBSTACLE);
    call.attributes().remove(OBSTACLE);
    if callee == caller.name() && Marker::of(call.value()).is_some() || call.attributes().has(TENANT) {
        return;
    }
    let fallback = if is_part_of(caller, &callee) { Obstacle::Recursive } else { fallback };
    let parts = [
        ("String", "'"),
        ("callee", &callee),
        ("String", "' allocates its frame in '"),
        ("caller", &caller.name()),
        ("String", "': "),
        ("reason", noted.as_deref().unwrap_or(fallback.explanation())),
    ];
    diagnostics::missed(host, "Allocated", caller, Some(*call), &parts);
}

fn is_part_of(function: Function, coroutine: &str) -> bool {
    function.name().strip_prefix(coroutine).is_some_and(|suffix| suffix.is_empty() || suffix.starts_with('.'))
}
