//! Random expressions.

use super::{Builder, Rule, when};
use crate::cpp::design::Design;
use crate::cpp::syntax::*;
use crate::recipe::Feature;

impl Builder<'_> {
    /// An expression with no effects, nested up to `depth`.
    pub(super) fn pure(&mut self, depth: u32) -> Expr {
        let threads = self.allows(Feature::Threads);
        let choices: &[(u32, Rule<Self, u32, Expr>)] = &[
            (3, |this, _| this.constant()),
            (16, Self::load),
            (when(depth > 0, 16), Self::binary),
            (when(depth > 0, 1), |this, depth| {
                let condition = Box::new(this.condition());
                Expr::Conditional(condition, Box::new(this.pure(depth - 1)), Box::new(this.pure(depth - 1)))
            }),
            (when(depth > 0 && self.plan.opaque, 2), |this, _| {
                this.any_address().map_or(Expr::Const(0), Expr::Digest)
            }),
            (when(threads, 3), |_, _| Expr::ThreadLocal),
            (when(threads && self.plan.opaque, 3), |_, _| Expr::ThreadIdentity),
        ];
        self.weighted(choices)(self, depth)
    }

    fn constant(&mut self) -> Expr {
        Expr::Const(if self.chance(80) { self.rng.u64(..20) } else { self.rng.u64(..) })
    }

    fn binary(&mut self, depth: u32) -> Expr {
        use Operator::*;
        let operator = self.weighted(&[(4, Add), (2, Subtract), (2, Multiply), (3, Xor), (1, ShiftRight)]);
        self.load(depth - 1).with(operator, self.pure(depth - 1))
    }

    pub(super) fn load(&mut self, depth: u32) -> Expr {
        match self.pick(self.readable_objects()) {
            Some(object) => Expr::Load(self.place(object, depth)),
            None => self.constant(),
        }
    }

    pub(super) fn place(&mut self, object: Object, depth: u32) -> Place {
        let dynamic = object.len > 1 && depth > 0 && self.chance(60);
        let index = Box::new(if dynamic { self.load(0) } else { self.constant() });
        Place { object, index }
    }

    /// A pure expression that is zero about half of the time.
    pub(super) fn condition(&mut self) -> Expr {
        let value = self.load(0);
        if self.chance(20) {
            value.with(Operator::Less, self.load(0))
        } else {
            value.masked(1 << self.rng.u32(..3))
        }
    }

    /// An address of at least `len` elements, among `objects`.
    pub(super) fn address_among(
        &mut self,
        mut objects: Vec<Object>,
        element: Scalar,
        len: usize,
    ) -> Option<Address> {
        objects.retain(|object| object.element == element && object.len >= len);
        let first = self.pick(objects.clone())?;
        objects.retain(|object| object.var != first.var);
        Some(match self.pick(objects) {
            Some(second) if self.chance(60) => Address::Select(Box::new(self.condition()), first, second),
            _ if self.plan.opaque && self.chance(35) => Address::Laundered(first),
            _ => Address::Of(first),
        })
    }

    pub(super) fn any_address(&mut self) -> Option<Address> {
        let model = self.pick(self.writable_objects())?;
        self.address_among(self.writable_objects(), model.element, model.len)
    }

    /// An expression that suspends, where that is allowed.
    pub(super) fn effectful(&mut self, depth: u32) -> Expr {
        if !self.context.can_suspend {
            return self.pure(1);
        }
        let compound = depth > 0;
        let branches = compound && self.allows(Feature::ConditionalAwait);
        let choices: &[(u32, Rule<Self, u32, Expr>)] = &[
            (10, |this, _| this.awaiter()),
            (3, |this, _| this.await_any_task().unwrap_or_else(|| this.awaiter())),
            (when(compound, 3), |this, depth| {
                Expr::Pair(this.operand(depth), Box::new(this.effectful(depth - 1)))
            }),
            (when(branches, 2), |this, depth| {
                let condition = Box::new(this.operand(depth).masked(1));
                Expr::Conditional(condition, Box::new(this.effectful(depth - 1)), this.operand(depth))
            }),
            (when(branches, 1), |this, depth| {
                Expr::And(Box::new(this.condition()), Box::new(this.effectful(depth - 1)))
            }),
            (when(compound, 1), |this, depth| {
                Expr::Guarded(Box::new(this.pure(0)), Box::new(this.effectful(depth - 1)))
            }),
        ];
        self.weighted(choices)(self, depth)
    }

    fn operand(&mut self, depth: u32) -> Box<Expr> {
        Box::new(self.value(30, depth - 1))
    }

    /// An expression that suspends with the given chance.
    pub(super) fn value(&mut self, percent: u32, depth: u32) -> Expr {
        if self.chance(percent) { self.effectful(depth) } else { self.pure(2) }
    }

    pub(super) fn awaiter(&mut self) -> Expr {
        let signature = self.signature().expect("the driver does not suspend");
        let waits = !signature.synchronous;
        let task = matches!(signature.design, Design::Task(_));
        let (detached, ownerless) =
            (signature.design.detaches(), matches!(signature.design, Design::Detached(_)));
        let (reenters, throws) = (self.allows(Feature::Reentry), self.context.can_throw);
        // One await of another kind is enough to keep a coroutine's suspends.
        let fails = when(ownerless && self.allows(Feature::ShortCircuits), 300);
        let action = self.weighted(&[
            (fails, Action::DestroySelf),
            (fails, Action::DestroyIfOdd),
            (when(self.can_pause(), 4), Action::Pause),
            (when(waits, 24), Action::Park),
            (when(waits, 8), Action::ParkIfOdd),
            (when(waits, 4), Action::Swap),
            (if self.plan.needs_fusion() { 15 } else { 5 }, Action::Decline),
            (5, Action::TransferToSelf),
            (when(self.allows(Feature::HandmadeFrames), 15), Action::TransferViaProxy),
            (when(waits && task, 2), Action::TransferToParent),
            (when(reenters, self.rate(8, 3)), Action::ResumeSelf),
            (when(reenters && waits && task, 5), Action::ResumeParent),
            (when(reenters && self.plan.opaque && self.allows(Feature::Threads), 15), Action::ResumeOnThread),
            (when(reenters && ownerless, 5), Action::DestroySelf),
            (when(throws, 2), Action::Throw),
        ]);
        let extra = self.weighted(&[
            (10, Extra::Nothing),
            (when(self.plan.opaque || self.allows(Feature::RarePaths), 5), Extra::OpaqueCall),
            (4, Extra::Cancel),
            (when(self.allows(Feature::Inspection), 15), Extra::Inspect),
            (when(throws, 2), Extra::ThrowIfEven),
        ]);
        let ready = match self.rng.u32(..10) {
            0 => Expr::Const(1),
            1..4 => self.condition(),
            4..9 if fails > 0 && action == Action::DestroySelf => self.condition(),
            _ => Expr::Const(0),
        };
        Expr::Await(Awaiter {
            action,
            extra,
            slot: if detached { DETACHED_SLOT } else { self.rng.usize(..DETACHED_SLOT) },
            ready: Box::new(ready),
            value: Box::new(self.pure(1)),
        })
    }
}
