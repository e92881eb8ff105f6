//! What the objects may hold at any time, and which of them unknown code can reach.

use super::targets::{Object, Targets};
use crate::analysis::footprint::{Offset, overlap};
use crate::limits::MEMBERS;
use crate::{Map, Set};
use std::ops::Range;

#[derive(Default)]
pub struct Memory {
    contents: Map<Object, Map<Range<i64>, Targets>>,
    escaped: Set<Object>,
    /// The variables that have been given the address of a followed object. All their users must be read.
    pub opened: Set<Object>,
    /// Whether anything has grown since this was last cleared.
    pub has_news: bool,
}

impl Memory {
    /// Whether all code that can have a pointer to `object` is read.
    pub fn is_followed(&self, object: Object) -> bool {
        !self.escaped.contains(&object) && (object.is_local() || self.opened.contains(&object))
    }

    pub fn leads_inside(&self, value: &Targets) -> bool {
        value.objects().any(|object| self.is_followed(object))
    }

    pub fn escape(&mut self, value: &Targets) {
        let mut pending: Vec<_> = value.objects().collect();
        while let Some(object) = pending.pop() {
            if self.is_followed(object) {
                self.escaped.insert(object);
                self.has_news = true;
                pending.extend(
                    self.contents.get(&object).into_iter().flat_map(Map::values).flat_map(Targets::objects),
                );
            }
        }
    }

    /// Each write that a read of `size` bytes may see, with its bytes.
    fn writes_seen(
        &self,
        object: Object,
        offset: Offset,
        size: Option<u64>,
    ) -> impl Iterator<Item = (&Range<i64>, &Targets)> {
        let writes = self.contents.get(&object).into_iter().flatten();
        writes.filter(move |(written, _)| overlap(written, &offset.bytes(size).0))
    }

    /// Whether it may lead to bytes that unknown code writes, or that a variable begins with.
    fn may_be_foreign(&self, pointer: &Targets) -> bool {
        pointer.is_unknown || pointer.objects().any(|object| !object.is_local() || !self.is_followed(object))
    }

    pub fn read(&self, pointer: &Targets, size: Option<u64>) -> Targets {
        let mut found = if self.may_be_foreign(pointer) { Targets::UNKNOWN } else { Targets::default() };
        for (object, offset) in pointer.places() {
            self.writes_seen(object, offset, size).for_each(|(_, value)| _ = found.join(value));
        }
        found
    }

    pub fn write(&mut self, pointer: &Targets, size: Option<u64>, value: &Targets) {
        if pointer.is_unknown {
            self.escape(value);
        }
        for (object, offset) in pointer.places() {
            self.put(object, offset.bytes(size).0, value);
        }
    }

    fn put(&mut self, object: Object, bytes: Range<i64>, value: &Targets) {
        if object.is_internal_variable() && self.leads_inside(value) {
            self.has_news |= self.opened.insert(object);
        }
        match self.is_followed(object) {
            true => {
                let members = self.contents.entry(object).or_default();
                let has_room = members.len() < MEMBERS || members.contains_key(&bytes);
                let bytes = if has_room { bytes } else { Offset::ANY.bytes(None).0 };
                self.has_news |= members.entry(bytes).or_default().join(value);
            }
            false => self.escape(value),
        }
    }

    pub fn copy(&mut self, to: &Targets, from: &Targets, size: Option<u64>) {
        let only = |pointer: &Targets| match pointer.places().collect::<Vec<_>>()[..] {
            [(object, Offset::At(start))] if !self.may_be_foreign(pointer) => Some((object, start)),
            _ => None,
        };
        let (Some((target, start)), Some((source, origin)), Some(_)) = (only(to), only(from), size) else {
            return self.write(to, size, &self.read(from, size));
        };
        let (copied, _) = Offset::At(origin).bytes(size);
        let moved = |(bytes, value): (&Range<i64>, &Targets)| {
            let [first, last] =
                [bytes.start.max(copied.start), bytes.end.min(copied.end)].map(|at| at - origin + start);
            (first..last, value.clone())
        };
        for (bytes, value) in
            self.writes_seen(source, Offset::At(origin), size).map(moved).collect::<Vec<_>>()
        {
            self.put(target, bytes, &value);
        }
    }
}
