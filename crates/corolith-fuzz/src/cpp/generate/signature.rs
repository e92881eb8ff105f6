//! Plans the coroutines of a program before any body is written.

use super::{Builder, Rule, when};
use crate::cpp::design::{Allocator, Design, Ending, Errors};
use crate::cpp::syntax::{Object, Param, RECORD_LEN, Scalar, Shape};
use crate::recipe::Feature;

#[derive(Clone)]
pub struct Signature {
    pub design: Design,
    pub params: Vec<Param>,
    /// The earlier coroutine that is sure to use this one; `None` for the driver.
    pub user: Option<usize>,
    /// Never waits for the driver, so that a generator can await it.
    pub synchronous: bool,
    pub throws: bool,
    /// A generator that only its consumer can stop.
    pub endless: bool,
    pub in_second_file: bool,
}

impl Signature {
    pub fn depth(&self) -> Option<Object> {
        self.params.iter().find_map(|param| match param {
            Param::Depth(depth) => Some(*depth),
            _ => None,
        })
    }

    /// Whether it can outlive its caller's locals.
    pub fn self_contained(&self) -> bool {
        let borrows = |param: &Param| matches!(param, Param::Pointer(_) | Param::Lent { .. });
        !self.params.iter().any(borrows)
    }

    /// Whether a parameter is a task or generator that coroutine `index` makes.
    pub fn receives(&self, index: usize) -> bool {
        self.params.iter().any(|param| {
            matches!(param, Param::Owned { maker, .. } | Param::Lent { maker, .. } if *maker == index)
        })
    }
}

impl Builder<'_> {
    pub(super) fn plan_signatures(&mut self) {
        for index in 0..self.plan.coroutines {
            let user = (index > 0 && self.chance(92)).then(|| self.rng.usize(index.saturating_sub(2)..index));
            let design = self.random_design(user.is_none());
            let generator = matches!(design, Design::Generator(_));
            let inherited = user.is_some_and(|user| self.signatures[user].synchronous);
            let user_in_second_file = user.is_some_and(|user| self.signatures[user].in_second_file);
            let signature = Signature {
                design,
                params: self.plain_params(design),
                user,
                synchronous: generator
                    || inherited
                    || design.ending() != Ending::FreesAndPosts
                        && self.chance(self.synchronous_rate(user.is_none())),
                throws: self.allows(Feature::Exceptions)
                    && design.errors() != Errors::Abort
                    && self.chance(50),
                endless: generator && self.chance(15),
                in_second_file: self.chance(if user.is_none() || user_in_second_file { 60 } else { 40 }),
            };
            self.signatures.push(signature);
            if let Some(user) = user
                && self.chance(if generator { 35 } else { 12 })
            {
                self.pass_as_parameter(index, user);
            }
        }
    }

    pub(super) fn abandons(&self) -> bool {
        self.allows(Feature::Longjmp) && self.allows(Feature::RawHandles)
    }

    fn synchronous_rate(&self, is_root: bool) -> u32 {
        match () {
            // Of the coroutines that a driver multiplies, only a crowd waits for it.
            _ if self.signatures.is_empty() && self.multiplies() => when(!self.allows(Feature::Crowds), 100),
            // An interrupted parent pauses.
            _ if is_root && self.allows(Feature::Interrupts) => 0,
            // A child can sleep only if its parent can.
            _ if self.allows(Feature::RarePaths) => when(!is_root, 25),
            // A child that parks is not fused, and its parent keeps a suspend.
            _ if self.plan.needs_fusion() => 70,
            // Nor is a join with such a child.
            _ if !is_root && self.allows(Feature::WhenAll) => 70,
            // Only a coroutine that parks is found again after a jump.
            _ if self.abandons() => 0,
            _ => self.rate(10, 35),
        }
    }

    fn random_design(&mut self, is_root: bool) -> Design {
        // Coroutines of one type may have continuations that are equal.
        if let Some(earlier) = self.signatures.last().map(|signature| signature.design)
            && self.chance(15)
        {
            return earlier;
        }
        let designs: Vec<_> = Design::all().map(|design| (self.weight(design, is_root), design)).collect();
        self.weighted(&designs)
    }

    fn weight(&self, design: Design, is_root: bool) -> u32 {
        let with = |feature, weight| when(self.allows(feature), weight);
        let needs_fusion = self.plan.needs_fusion();
        let kind = match design {
            Design::Task(task) if self.plan.is_hard_to_fuse() && task.is_fusable() && !task.elidable => 50,
            Design::Task(task) if task.elidable => with(Feature::Elidable, 3),
            Design::Task(task) if needs_fusion && !is_root && task.is_fusable() => 12,
            Design::Task(_) => 2,
            Design::Generator(_) if needs_fusion || self.abandons() => 1,
            Design::Generator(_) => 3,
            Design::Detached(_) if self.allows(Feature::ShortCircuits) => with(Feature::SelfFreeing, 500),
            // It may have no suspend left once its children are fused into it.
            Design::Detached(Allocator::Global) if is_root && needs_fusion => with(Feature::SelfFreeing, 120),
            Design::Detached(Allocator::Global) => with(Feature::SelfFreeing, 40),
            Design::Detached(_) => with(Feature::SelfFreeing, 8),
        };
        let ending = match design.ending() {
            Ending::Plain => 1,
            Ending::Inspects => with(Feature::Inspection, 8),
            Ending::FreesItself | Ending::FreesAndPosts | Ending::Detaches => with(Feature::SelfFreeing, 4),
        };
        let errors = if design.errors() == Errors::Rethrow { with(Feature::Rethrow, 1) } else { 1 };
        let allocator =
            if design.allocator() == Allocator::Hooked { with(Feature::Allocators, 1) } else { 1 };
        let fitness = if self.signatures.is_empty() { self.fitness_to_multiply(design) } else { 1 };
        kind * ending * errors * allocator * fitness
    }

    fn plain_params(&mut self, design: Design) -> Vec<Param> {
        let mut params = Vec::new();
        if self.tries(Feature::Recursion, 55) {
            params.push(Param::Depth(self.single(Scalar::U64)));
        }
        let can_borrow = !design.detaches() && !self.is_gathered(self.signatures.len());
        for _ in 0..self.weighted(&[(5, 1), (3, 2), (1, 3)]) {
            let choices: &[(u32, Rule<Self, Scalar, Param>)] = &[
                (12, |this, element| Param::Value(this.single(element))),
                (3, |this, _| Param::Token(this.var())),
                (1, |this, _| Param::Record(this.object(Scalar::U64, RECORD_LEN, Shape::Array))),
                (when(can_borrow, 2), |this, element| {
                    let len = this.rng.usize(1..4);
                    Param::Pointer(this.object(element, len, Shape::Pointer))
                }),
            ];
            let element = self.scalar();
            params.push(self.weighted(choices)(self, element));
        }
        params
    }

    /// Makes `user` receive the coroutine from its caller, instead of calling it.
    fn pass_as_parameter(&mut self, maker: usize, user: usize) {
        let var = self.var();
        let outlives_caller = self.signatures[user].design.detaches() || self.is_gathered(user);
        let can_move = !outlives_caller || self.signatures[maker].self_contained();
        let lend = !outlives_caller && self.chance(40);
        let param = match self.signatures[maker].design {
            Design::Generator(_) if lend => Param::Lent { var, maker },
            Design::Generator(_) | Design::Task(_) if can_move => Param::Owned { var, maker },
            _ => return,
        };
        let params = &mut self.signatures[user].params;
        params.insert(self.rng.usize(..=params.len()), param);
    }
}
