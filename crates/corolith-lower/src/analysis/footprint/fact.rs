//! What a value or a field may be, as far as one object is concerned.

use crate::analysis::pointers::chosen_offsets;
use crate::limits::OFFSETS;
use corolith_llvm::Instruction;
use corolith_llvm::Value;
use std::ops::Range;

/// Beyond any real offset.
const FAR: i64 = 1 << 40;

/// Where in the object a pointer may point.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Offset {
    At(i64),
    From(i64),
}

impl Offset {
    pub const ANY: Offset = Offset::From(-FAR);

    pub fn start(self) -> i64 {
        let (Offset::At(start) | Offset::From(start)) = self;
        start
    }

    pub fn plus(self, bytes: i64) -> Offset {
        match self {
            _ if bytes.unsigned_abs() >= FAR as u64 => Offset::ANY,
            Offset::At(start) => Offset::At(start + bytes),
            Offset::From(start) => Offset::From((start + bytes).max(-FAR)),
        }
    }

    /// The bytes that an access of `size` may touch, and whether it touches just those.
    pub fn bytes(self, size: Option<u64>) -> (Range<i64>, bool) {
        match (self, size) {
            (Offset::At(start), Some(size)) if size < FAR as u64 => (start..start + size as i64, true),
            _ => (self.start()..FAR, false),
        }
    }
}

/// The union of three possibilities.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Fact {
    pub offsets: Vec<Offset>,
    pub constant: Option<Value>,
    /// Anything that is not a pointer into the object.
    pub other: bool,
}

impl Fact {
    pub const OTHER: Fact = Fact { offsets: Vec::new(), constant: None, other: true };

    pub fn constant(value: Value) -> Fact {
        Fact { constant: Some(value), ..Fact::default() }
    }

    /// Returns whether it changed.
    pub fn join(&mut self, new: &Fact) -> bool {
        let before = self.clone();
        self.other |= new.other || self.constant.zip(new.constant).is_some_and(|(own, other)| own != other);
        self.constant = self.constant.or(new.constant).filter(|_| !self.other);
        for &offset in &new.offsets {
            let is_covered = |&own: &Offset| {
                own == offset || matches!(own, Offset::From(start) if start <= offset.start())
            };
            if self.offsets.iter().any(is_covered) {
                continue;
            }
            let lowest =
                self.offsets.iter().map(|own| own.start()).min().filter(|&lowest| lowest <= offset.start());
            match self.offsets[..] {
                [Offset::From(_)] if lowest.is_none() => self.offsets = vec![Offset::ANY],
                _ if self.offsets.len() < OFFSETS => self.offsets.push(offset),
                _ => self.offsets = vec![lowest.map_or(Offset::ANY, Offset::From)],
            }
        }
        *self != before
    }

    /// The result of a `getelementptr` from it.
    pub fn after_step(&self, step: Instruction) -> Fact {
        let [(base, before), (same_base, after)] =
            [step.operand(0), *step].map(|pointer| step.module().base_and_offset(pointer));
        let distances =
            if base == same_base { Some(vec![after.wrapping_sub(before)]) } else { chosen_offsets(step) };
        let moved = self.offsets.iter().flat_map(|offset| match &distances {
            Some(distances) => distances.iter().map(|&distance| offset.plus(distance)).collect(),
            None if step.never_steps_back() => vec![Offset::From(offset.start())],
            None => vec![Offset::ANY],
        });
        // A step from null is no more valid than null.
        let mut result = Fact {
            constant: self.constant.filter(|_| self.is_sure()),
            other: !self.is_sure(),
            ..Fact::default()
        };
        result.join(&Fact { offsets: moved.collect(), ..Fact::default() });
        result
    }

    pub fn is_inside(&self) -> bool {
        !self.offsets.is_empty()
    }

    /// Whether it points into the object unless it is null.
    pub fn is_sure(&self) -> bool {
        self.is_inside() && !self.other && self.constant.is_none_or(Value::is_null)
    }

    /// The one place that it points to, unless it is null.
    pub fn fixed(&self) -> Option<i64> {
        match self.offsets[..] {
            [Offset::At(offset)] if self.is_sure() => Some(offset),
            _ => None,
        }
    }

    pub fn as_constant(&self) -> Option<Value> {
        self.constant.filter(|_| !self.is_inside())
    }
}
