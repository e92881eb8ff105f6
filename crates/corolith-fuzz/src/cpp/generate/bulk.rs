//! Large locals, and the drivers that multiply what a misplaced frame costs.

use super::owners::Usage;
use super::{Builder, Context, Emitter, INPUT, Rule, Visible, when};
use crate::cpp::design::Design;
use crate::cpp::syntax::*;
use crate::recipe::Feature;

/// The slot in which each stage of a relay finds the one before it.
const RELAY_SLOT: usize = 0;
/// Divided by a program's bulk, the levels for each unit of input. The oracle bounds their product.
const LEVEL_BYTES: u64 = 48 << 10;

impl Builder<'_> {
    /// Declares a large local, whose contents may or may not be needed across a suspend.
    pub(super) fn use_large_local(&mut self) {
        let uses: &[(u32, Rule<Self, Object, ()>)] = &[
            (5, |this, _| this.suspend()),
            (2, |_, _| {}),
            (2, |this, array| {
                this.trace_element(array);
                this.suspend();
                let first = this.pure(1);
                this.emit(Stmt::Refill(Address::Of(array), Fill { first, inline: false }));
            }),
        ];
        let usage = self.weighted(uses);
        let whole = |this: &mut Self| {
            let array = this.declare_large_array();
            usage(this, array);
            this.trace_element(array);
        };
        if self.chance(50) {
            return whole(self);
        }
        let body = self.scope(whole);
        self.emit(Stmt::Scope(body));
    }

    fn declare_large_array(&mut self) -> Object {
        // On both sides of each bound: 256 bytes of a block, and 512 bytes or 32 KiB of the stack.
        let (least, most) =
            self.weighted(&[(3, (200, 700)), (5, (700, 2000)), (3, (2000, 8000)), (3, (8000, 40000))]);
        let bytes = self.rng.usize(least..most);
        let (element, size) =
            self.weighted(&[(4, (Scalar::U64, 8)), (1, (Scalar::I32, 4)), (1, (Scalar::Double, 8))]);
        self.bulk += bytes as u64;
        self.declare_array(element, bytes / size)
    }

    /// Uses a child in one of the ways that leave its bytes idle while the parent sleeps.
    pub(super) fn use_at_times(&mut self, callee: usize) {
        let scoped = |this: &mut Self| {
            let body = this.scope(|this| this.use_coroutine(callee));
            this.emit(Stmt::Scope(body));
        };
        match self.rng.u32(..10) {
            0..3 => scoped(self),
            3..5 => {
                let is_rare = self.load(0).masked(7).with(Operator::Less, Expr::Const(1));
                let then = self.scope(|this| this.use_coroutine(callee));
                self.emit(Stmt::If(is_rare, then, Vec::new()));
            }
            5..7 => (0..self.rng.u32(2..5)).for_each(|_| scoped(self)),
            7..9 => self.maybe_in_loop(100, |this| {
                scoped(this);
                if this.chance(60) {
                    this.suspend();
                }
            }),
            _ => self.use_coroutine(callee),
        }
    }

    /// Makes the coroutine a stage: it parks, runs `work` once woken, and resumes the stage before it.
    pub(super) fn relay_stage(&mut self, work: impl FnOnce(&mut Self)) {
        let previous = self.var();
        self.emit(Stmt::DeclareHandle(previous, HandleSource::Copy(HandleExpr::Parked(RELAY_SLOT))));
        self.park(RELAY_SLOT);
        // What is out of scope by then can have been on the native stack.
        let body = self.scope(work);
        self.block.extend([Stmt::Scope(body), Stmt::PassOn(previous)]);
    }

    /// Keeps a member of a crowd from finishing as soon as its children have.
    pub(super) fn linger(&mut self) {
        if let Some(Design::Generator(_)) = self.design() {
            return self.suspend();
        }
        let slot = self.rng.usize(..DETACHED_SLOT);
        self.park(slot);
    }

    fn park(&mut self, slot: usize) {
        let (ready, value) = (Box::new(Expr::Const(0)), Box::new(self.pure(0)));
        let awaiter = Awaiter { action: Action::Park, extra: Extra::Nothing, slot, ready, value };
        self.emit(Stmt::Trace(Expr::Await(awaiter)));
    }

    /// How much the first coroutine wants a design, given what the driver will do with it.
    pub(super) fn fitness_to_multiply(&self, design: Design) -> u32 {
        match design {
            _ if !self.multiplies() => 1,
            _ if design.detaches() => 0,
            Design::Generator(_) if self.allows(Feature::Descents) => 5,
            Design::Generator(_) => when(self.allows(Feature::Crowds), 1),
            _ => 1,
        }
    }

    /// Whether the driver makes many of the first coroutine.
    pub(super) fn multiplies(&self) -> bool {
        [Feature::Crowds, Feature::Descents, Feature::Relays].into_iter().any(|feature| self.allows(feature))
    }

    /// Whether the driver keeps the coroutine beyond the turn of the loop that makes it.
    pub(super) fn is_gathered(&self, index: usize) -> bool {
        index == 0 && (self.allows(Feature::Crowds) || self.allows(Feature::Relays))
    }

    pub(super) fn run_many(&mut self) {
        let drivers: &[(u32, Emitter<Self>)] = &[
            (when(self.allows(Feature::Crowds), 1), Self::run_crowd),
            (when(self.allows(Feature::Descents), 1), Self::run_descent),
            (when(self.allows(Feature::Relays), 1), Self::run_relay),
        ];
        self.weighted(drivers)(self);
    }

    /// Leaves each member as far on as the input says.
    fn run_crowd(&mut self) {
        let count = Expr::Const(self.rng.u64(MANY..3 * MANY));
        self.gather(count, |this, owner| {
            let limit = Expr::load(INPUT).masked(7);
            if let Design::Generator(_) = this.signatures[0].design {
                return this.for_each(owner, Some(limit));
            }
            this.start(owner);
            this.drain(limit);
            this.emit(Stmt::ForgetParked);
        });
        self.drain(Expr::Const(0));
    }

    fn run_relay(&mut self) {
        self.gather(self.levels(), Self::start);
        self.drain(Expr::Const(1));
    }

    /// Makes `count` of the first coroutine, and keeps those that `usage` leaves unfinished.
    fn gather(&mut self, count: Expr, usage: Usage<Self>) {
        let crowd = self.var();
        self.emit(Stmt::DeclareCrowd { var: crowd, maker: 0, capacity: count.clone() });
        self.repeat(count, |this| {
            let owner = this.create(0);
            usage(this, owner);
            this.emit(Stmt::Enlist { crowd, member: owner.var });
        });
    }

    fn run_descent(&mut self) {
        let (level, count) = (self.single(Scalar::U64), self.levels());
        let body = self.scope(|this| {
            this.context = Context { can_throw: this.context.can_throw, ..Context::default() };
            this.visible.push(Visible::ReadOnly(level));
            // Its destructor keeps the recursion from becoming a loop.
            let guard = this.var();
            this.emit(Stmt::Guard(guard, Expr::load(level)));
            let usage = |this: &mut Self| {
                let owner = this.create(0);
                if let Design::Generator(_) = this.signatures[0].design {
                    return this.for_each(owner, Some(Expr::load(level).masked(3)));
                }
                this.start(owner);
                this.emit(Stmt::Trace(Expr::Outcome(owner.var)));
            };
            if this.chance(50) {
                return usage(this);
            }
            let over_before_the_call = this.scope(usage);
            this.emit(Stmt::Scope(over_before_the_call));
        });
        let by_callback = self.chance(30);
        self.emit(Stmt::Descend { level, count, by_callback, body });
    }

    /// The smaller the frames, the more levels it takes to show them.
    fn levels(&self) -> Expr {
        let factor = (LEVEL_BYTES / self.bulk.max(1)).clamp(1, 16);
        Expr::load(INPUT).with(Operator::Multiply, Expr::Const(factor))
    }
}
