//! Tells a debugger which embedded frames are alive.
//!
//! The optimiser removes the last stores to an embedded frame, so a dead one may still look asleep. A debugger
//! therefore believes such a header only where the frame's creator says that it has one. That costs no instruction.

use corolith_llvm::{DebugBuilder, Function, Instruction, Member};

/// The name of a variable, or the start of the name of a member, whose address is that of a live embedded frame.
pub const EMBEDDED_FRAME: &str = "__coro_embedded";

/// Says that `storage` holds a frame from `start` on, until any of `ends`.
pub fn declare_embedded(storage: Instruction, start: Instruction, ends: &[Instruction]) {
    let Some(debug) = DebugBuilder::of(storage.function()) else { return };
    let size = storage.module().pointer_size();
    let header = debug.structure("__coro_header", 2 * size, &header_members(&debug, 0, size));
    let variable = debug.variable(EMBEDDED_FRAME, header);
    let declare_at = |place| {
        let record = debug.declare(variable, *storage, 0, place);
        record.make_temporary();
        record
    };
    declare_at(start);
    ends.iter().for_each(|&end| declare_at(end).kill());
}

/// The two pointers, of `size` bytes each, of a header at `offset`.
pub fn header_members(debug: &DebugBuilder, offset: u64, size: u64) -> [Member; 2] {
    [("__resume_fn", offset), ("__destroy_fn", offset + size)].map(|(name, offset)| Member {
        name: name.into(),
        ty: debug.void_pointer(),
        offset,
        size,
    })
}

/// Says that each frame whose header leads to `destroy` is embedded.
pub fn declare_always_embedded(destroy: Function) {
    if let Some(mut debug) = DebugBuilder::of(destroy) {
        debug.retain(debug.variable("__coro_always_embedded", debug.integer(1, false)));
    }
}
