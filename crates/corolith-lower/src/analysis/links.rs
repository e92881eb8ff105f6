//! Proves that an unsplit coroutine's frame is known only to its own code, though it and some locals point to each
//! other, as a promise and its return object do.
//!
//! It takes the objects to be private, follows their addresses through the fields that hold them until nothing
//! is new, and gives up at the first use that would let one out.
//!
//! Assumes that the attributes of a call say all that it does with a pointer, and that the frame's allocator keeps
//! no pointer to it.

use super::own_frame::{base_and_offset, may_touch, visible_uses};
use super::pointers::role;
use crate::Set;
use crate::ir::intrinsic::Intrinsic;
use crate::ir::marker::Marker;
use crate::limits::OWNER_DEPTH;
use corolith_llvm::{Call, Instruction, Opcode, Use, Value};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Place {
    object: Value,
    /// `None` for anywhere in it, or elsewhere.
    offset: Option<i64>,
}

/// A field of one of the objects that points into one of them.
pub struct Link {
    pub store: Instruction,
    /// All that read it.
    pub loads: Vec<Instruction>,
    /// Whether `store` is all that writes it.
    pub is_constant: bool,
    target: Place,
}

pub struct Private {
    /// The instructions that are given a pointer into one of the objects.
    pub users: Set<Instruction>,
    pub links: Vec<Link>,
}

pub fn private_frame(begin: Call) -> Option<Private> {
    let start = |object: Value| (object, Place { object, offset: Some(0) });
    let mut roots = Set::from_iter([start(begin.value())]);
    for _ in 0..OWNER_DEPTH {
        let uses: Vec<_> = roots.iter().flat_map(|&(root, place)| uses_of(root, place)).collect();
        let count = roots.len();
        let mut links = Vec::new();
        for &(used, target) in uses.iter().filter(|&&(used, place)| lets_out(begin, used, place)) {
            let store = Some(used.user)
                .filter(|user| user.opcode() == Opcode::Store && used.get().ty().is_pointer())?;
            let (holder, offset) = base_and_offset(store.operand(1));
            (holder == begin.value() || holder.as_instruction()?.is_static_alloca()).then_some(())?;
            let link = read_link(
                begin,
                Link { store, loads: Vec::new(), is_constant: true, target },
                holder,
                offset,
                &uses,
            )?;
            let loaded = Place { offset: link.target.offset.filter(|_| link.is_constant), ..link.target };
            roots.extend(link.loads.iter().map(|load| (**load, loaded)).chain([start(holder)]));
            links.push(link);
        }
        if roots.len() == count {
            return Some(Private { users: uses.iter().map(|(used, _)| used.user).collect(), links });
        }
    }
    None
}

fn uses_of(root: Value, place: Place) -> impl Iterator<Item = (Use, Place)> {
    visible_uses(root).into_iter().map(move |used| {
        let (base, further) = base_and_offset(used.get());
        let offset = place.offset.filter(|_| base == root).map(|offset| offset.wrapping_add(further));
        (used, Place { offset, ..place })
    })
}

/// The intrinsics that make up the coroutine, and its destroy of itself, run only its own code.
fn is_structure(begin: Call, used: Use, place: Place) -> bool {
    let destroys = Marker::of(*used.user) == Some(Marker::Destroy)
        && place == Place { object: begin.value(), offset: Some(0) };
    destroys || Intrinsic::of(*used.user).is_some_and(|intrinsic| !intrinsic.is_await())
}

fn lets_out(begin: Call, used: Use, place: Place) -> bool {
    role(used).captures && !is_structure(begin, used, place)
}

/// Fails if the field may be read as anything but that pointer.
fn read_link(begin: Call, mut link: Link, holder: Value, offset: i64, uses: &[(Use, Place)]) -> Option<Link> {
    let store = link.store;
    for &(used, place) in uses.iter().filter(|(used, place)| place.object == holder && used.user != store) {
        let (user, role) = (used.user, role(used));
        // Each capture is a link of its own.
        if role.captures || is_structure(begin, used, place) || !may_touch(used, place.offset, offset) {
            continue;
        }
        if role.reads {
            let is_whole = place.offset == Some(offset) && user.ty() == link.store.operand(0).ty();
            (user.opcode() == Opcode::Load && is_whole && !user.is_ordered()).then_some(())?;
            link.loads.push(user);
        }
        link.is_constant &= !role.writes;
    }
    Some(link)
}
