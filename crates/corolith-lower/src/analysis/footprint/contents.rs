//! What the object's bytes may hold at any time.

use super::fact::{Fact, Offset};
use crate::Map;
use corolith_llvm::Type;
use std::ops::Range;

pub fn overlap(first: &Range<i64>, second: &Range<i64>) -> bool {
    first.start < second.end && second.start < first.end
}

#[derive(Default)]
pub struct Contents {
    /// Everything that may be written, by the bytes it goes to and whether it fills them exactly.
    writes: Map<(Range<i64>, bool), Fact>,
}

impl Contents {
    /// Returns whether that is news, or `None` if a pointer into the object gets lost.
    pub fn write(&mut self, offset: Offset, size: Option<u64>, value: &Fact) -> Option<bool> {
        let (bytes, is_exact) = offset.bytes(size);
        (is_exact || !value.is_inside())
            .then(|| self.writes.entry((bytes, is_exact)).or_default().join(value))
    }

    /// What a read finds, or `None` if it takes a pointer into the object as something else.
    pub fn read(&self, offset: Offset, size: Option<u64>, ty: Option<Type>) -> Option<Fact> {
        let (bytes, is_exact) = offset.bytes(size);
        let mut found = Fact::default();
        for ((written, was_exact), value) in
            self.writes.iter().filter(|((written, _), _)| overlap(written, &bytes))
        {
            let is_within =
                is_exact && *was_exact && written.start <= bytes.start && bytes.end <= written.end;
            let is_same = is_within && *written == bytes;
            if value.is_inside() && !(is_same && ty.is_some_and(Type::is_pointer)) {
                return None;
            }
            let constant = value.constant.zip(ty).and_then(|(constant, ty)| match () {
                _ if is_within && constant.is_null() => Some(ty.null()),
                _ => Some(constant).filter(|_| is_same && constant.ty() == ty),
            });
            let other = value.other || value.constant.is_some() && constant.is_none();
            found.join(&Fact { offsets: value.offsets.clone(), constant, other });
        }
        Some(if found == Fact::default() { Fact::OTHER } else { found })
    }

    /// The offsets of the fields that may point into the object.
    pub fn self_pointers(&self) -> impl Iterator<Item = i64> {
        self.writes.iter().filter(|(_, value)| value.is_inside()).map(|((bytes, _), _)| bytes.start)
    }
}
