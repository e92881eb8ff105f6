//! What a value may point to.

use crate::analysis::footprint::{Fact, Offset};
use corolith_llvm::{Instruction, Value};

/// A static alloca, a frame marker, an internal variable or a function. It stands for all its instances.
pub type Object = Value;

/// With no place and nothing unknown, the value is null or a constant number.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Targets {
    objects: Vec<(Object, Fact)>,
    /// It may point to memory that unknown code can reach, and that is no object or one that has escaped.
    pub is_unknown: bool,
}

impl Targets {
    pub const UNKNOWN: Targets = Targets { objects: Vec::new(), is_unknown: true };

    pub fn at(object: Object, offset: Offset) -> Targets {
        Targets {
            objects: vec![(object, Fact { offsets: vec![offset], ..Fact::default() })],
            is_unknown: false,
        }
    }

    pub fn objects(&self) -> impl Iterator<Item = Object> {
        self.objects.iter().map(|&(object, _)| object)
    }

    pub fn places(&self) -> impl Iterator<Item = (Object, Offset)> {
        self.objects.iter().flat_map(|(object, fact)| fact.offsets.iter().map(|&offset| (*object, offset)))
    }

    /// Returns whether it changed.
    pub fn join(&mut self, new: &Targets) -> bool {
        let mut changed = new.is_unknown && !std::mem::replace(&mut self.is_unknown, true);
        for (object, fact) in &new.objects {
            changed |= match self.objects.iter_mut().find(|(own, _)| own == object) {
                Some((_, own)) => own.join(fact),
                None => {
                    self.objects.push((*object, fact.clone()));
                    true
                }
            };
        }
        changed
    }

    pub fn after_step(&self, step: Instruction) -> Targets {
        let objects = self.objects.iter().map(|(object, fact)| (*object, fact.after_step(step))).collect();
        Targets { objects, is_unknown: self.is_unknown }
    }

    /// What arithmetic may make of it.
    pub fn scrambled(&self) -> Targets {
        self.objects().map(|object| Targets::at(object, Offset::ANY)).chain([Targets::UNKNOWN]).collect()
    }
}

impl FromIterator<Targets> for Targets {
    fn from_iter<I: IntoIterator<Item = Targets>>(all: I) -> Targets {
        let mut union = Targets::default();
        all.into_iter().for_each(|one| _ = union.join(&one));
        union
    }
}
