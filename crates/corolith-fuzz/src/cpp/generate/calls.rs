//! Calls of coroutines, and what becomes of the tasks and generators that they return.

use super::{Builder, Owner, Rule, Visible, when};
use crate::cpp::design::{Allocator, Design};
use crate::cpp::syntax::*;
use crate::recipe::Feature;

impl Builder<'_> {
    /// The coroutines that the current function must use.
    pub(super) fn dependants(&self) -> Vec<usize> {
        let all = 0..self.signatures.len();
        all.filter(|&index| self.signatures[index].user == self.current).collect()
    }

    /// Later coroutines only, so that every cycle of calls goes through [`Self::recurse`].
    fn callable(&self) -> Vec<usize> {
        let later = self.current.map_or(0, |index| index + 1)..self.signatures.len();
        later.filter(|_| !self.context.makes_no_coroutines).collect()
    }

    pub(super) fn can_await(&self, callee: usize) -> bool {
        let callee = &self.signatures[callee];
        let can_wait = self.signature().is_some_and(|caller| !caller.synchronous);
        self.context.can_suspend
            && matches!(callee.design, Design::Task(_))
            && (can_wait || callee.synchronous)
    }

    pub(super) fn recurse(&mut self, depth: Object) {
        let this_and_earlier = 0..=self.current.expect("the driver has no depth");
        let recursive = this_and_earlier.filter(|&index| self.signatures[index].depth().is_some());
        let callee = self.pick(recursive.collect()).expect("the current coroutine is one");
        let then = self.scope(|this| {
            for _ in 0..this.rng.u32(1..3) {
                this.context.positive_depth = Some(depth);
                this.use_coroutine(callee);
            }
        });
        self.emit(Stmt::If(Expr::load(depth), then, Vec::new()));
    }

    pub(super) fn has_twin(&self, index: usize) -> bool {
        self.allows(Feature::Twins) && index + 1 == self.signatures.len()
    }

    /// Repeats `usage` for a twin, and gives each of the two a frame that cannot be elided as well.
    pub(super) fn with_twin(&mut self, callee: usize, usage: impl Fn(&mut Self)) {
        if !self.has_twin(callee) {
            return usage(self);
        }
        for calls_twins in [false, true] {
            let body = self.scope(|this| {
                this.context.calls_twins = calls_twins;
                usage(this);
                if !matches!(this.signatures[callee].design, Design::Detached(_)) {
                    let owner = this.create(callee);
                    this.block.extend([Stmt::Keep(owner.var), Stmt::Poke, Stmt::DropKept]);
                }
            });
            self.emit(Stmt::Scope(body));
        }
    }

    pub(super) fn use_any_coroutine(&mut self) {
        if let Some(callee) = self.pick(self.callable()) {
            self.use_coroutine(callee);
        }
    }

    pub(super) fn use_coroutine(&mut self, callee: usize) {
        if self.signatures[callee].throws && (!self.context.can_throw || self.chance(25)) {
            self.catching(|this| this.use_in_setting(callee));
        } else {
            self.use_in_setting(callee);
        }
    }

    /// Uses the coroutine here, in an arena, or in an ordinary function.
    fn use_in_setting(&mut self, callee: usize) {
        if self.tries(Feature::Arenas, 70) {
            self.in_arena(|this| this.use_unguarded(callee));
        } else if self.tries(Feature::Functions, if self.can_await(callee) { 15 } else { 60 }) {
            self.in_function(|this| this.use_unguarded(callee));
        } else {
            self.use_unguarded(callee);
        }
    }

    fn use_unguarded(&mut self, callee: usize) {
        let design = self.signatures[callee].design;
        let received = self.signature().is_some_and(|signature| signature.receives(callee));
        let existing = self.owner_from(callee).filter(|_| received || self.chance(30));
        if existing.is_none() {
            if matches!(design, Design::Detached(_)) || self.chance(if design.detaches() { 30 } else { 2 }) {
                return self.spawn(callee);
            }
            if self.can_await(callee) && self.tries(Feature::WhenAll, 75) {
                return self.when_all(callee);
            }
            if self.can_await(callee) && self.tries(Feature::RarePaths, 55) {
                return self.await_and_keep(callee);
            }
            if self.try_elaborate_use(callee, Self::use_owner) {
                return;
            }
            if self.can_await(callee)
                && !self.tries(Feature::Interrupts, 85)
                && self.chance(self.rate(55, 70))
            {
                let value = Expr::AwaitCall(self.call(callee));
                return self.consume(value);
            }
        }
        let owner = existing.unwrap_or_else(|| self.create(callee));
        self.statements(0..2);
        if self.tries(Feature::Inspection, 30) {
            self.inspect();
        }
        if self.owners().iter().any(|live| live.var == owner.var) {
            self.use_owner(owner);
        }
    }

    fn spawn(&mut self, callee: usize) {
        let call = self.call(callee);
        self.emit(Stmt::Spawn(call));
        // The next one to park would take its slot.
        if self.signatures[callee].design.detaches()
            && !self.signatures[callee].synchronous
            && self.chance(60)
        {
            self.emit(Stmt::Wake(DETACHED_SLOT));
        }
    }

    pub(super) fn use_owner(&mut self, owner: Owner) {
        let maker = &self.signatures[owner.maker];
        let generator = matches!(maker.design, Design::Generator(_));
        let spendable = self.can_spend(owner);
        let escapes = spendable && maker.self_contained() && self.allows(Feature::Escapes);
        let awaitable = spendable && self.can_await(owner.maker);
        let choices: &[(u32, Rule<Self, Owner, ()>)] = &[
            (
                when(awaitable && self.can_pause() && self.allows(Feature::Interrupts), 400),
                Self::await_interruptibly,
            ),
            (when(generator, 60), |this, owner| this.for_each(owner, None)),
            (when(awaitable, 60), |this, owner| {
                let value = Expr::AwaitTask(this.spend(owner));
                this.consume(value);
            }),
            (when(!generator, 8), |this, owner| {
                this.emit(Stmt::Step(owner.var));
                this.consume(Expr::Outcome(owner.var));
            }),
            (when(escapes, self.rate(40, 20)), |this, owner| {
                this.conditionally(|this| this.emit(Stmt::Keep(owner.var)));
                this.spend(owner);
            }),
            (2, |_, _| {}),
        ];
        self.weighted(choices)(self, owner);
    }

    /// Consumes a generator, abandoning it after `limit` items.
    pub(super) fn for_each(&mut self, owner: Owner, limit: Option<Expr>) {
        let abandon = self.signatures[owner.maker].endless || self.chance(25);
        let limit = limit.or_else(|| abandon.then(|| self.pure(0).masked(3)));
        let remaining = limit.map(|limit| {
            let remaining = self.single(Scalar::U64);
            self.emit(Stmt::Declare(remaining, limit));
            remaining
        });
        let (item, body) = self.loop_body(|this| {
            let item = this.readable_objects().pop().expect("the item is in scope");
            if let Some(object) = remaining {
                this.emit(Stmt::If(Expr::load(object), Vec::new(), vec![Stmt::Break]));
                let fewer = Expr::load(object).with(Operator::Subtract, Expr::Const(1));
                let place = this.place(object, 0);
                this.emit(Stmt::Assign(place, fewer));
            }
            this.filled(|this| {
                let yields = this.context.can_suspend && matches!(this.design(), Some(Design::Generator(_)));
                if yields && this.chance(70) {
                    let value = Expr::load(item).with(Operator::Add, this.pure(0));
                    this.emit(Stmt::Yield(value));
                } else {
                    this.consume(Expr::load(item));
                }
            });
        });
        let generator = owner.var;
        self.emit(Stmt::ForEach { generator, item, body });
    }

    pub(super) fn awaitable_tasks(&self) -> Vec<usize> {
        let mut tasks = self.callable();
        tasks.retain(|&task| {
            self.can_await(task) && (self.context.can_throw || !self.signatures[task].throws)
        });
        tasks
    }

    pub(super) fn await_any_task(&mut self) -> Option<Expr> {
        let callee = self.pick(self.awaitable_tasks())?;
        Some(match self.owner_from(callee) {
            Some(owner) if self.can_spend(owner) => Expr::AwaitTask(self.spend(owner)),
            _ => Expr::AwaitCall(self.call(callee)),
        })
    }

    fn owner_from(&mut self, maker: usize) -> Option<Owner> {
        let mut owners = self.owners();
        owners.retain(|owner| owner.maker == maker);
        self.pick(owners)
    }

    /// Whether no later turn of a loop could find the owner empty.
    pub(super) fn can_spend(&self, owner: Owner) -> bool {
        owner.loops == Some(self.context.loops)
    }

    pub(super) fn spend(&mut self, owner: Owner) -> Var {
        for visible in &mut self.visible {
            if matches!(visible, Visible::Owner(other) if other.var == owner.var) {
                *visible = Visible::Spent;
            }
        }
        owner.var
    }

    /// A call whose arguments do not suspend.
    pub(super) fn direct_call(&mut self, callee: usize) -> Call {
        let can_suspend = std::mem::replace(&mut self.context.can_suspend, false);
        let call = self.call(callee);
        self.context.can_suspend = can_suspend;
        call
    }

    pub(super) fn call(&mut self, callee: usize) -> Call {
        self.has_called = true;
        let params = self.signatures[callee].params.clone();
        let mut args = Vec::new();
        for param in &params {
            let has_temporary = args.iter().any(|arg| matches!(arg, Arg::Temporary(_)));
            args.push(match *param {
                Param::Depth(_) => Arg::Number(self.depth_for(callee)),
                // With no other argument, the order of evaluation cannot matter.
                Param::Value(_) if params.len() == 1 && self.chance(10) => Arg::Number(self.effectful(0)),
                Param::Value(_) | Param::Record(_) | Param::Token(_) => Arg::Number(self.pure(1)),
                Param::Pointer(Object { element, len, .. }) => {
                    let existing = self.address_among(self.writable_objects(), element, len);
                    Arg::Address(existing.unwrap_or_else(|| Address::Of(self.declare_array(element, len))))
                }
                Param::Lent { maker, .. } => {
                    Arg::Lend(self.owner_from(maker).unwrap_or_else(|| self.create(maker)).var)
                }
                Param::Owned { maker, .. } => self.owned_argument(maker, has_temporary),
            });
        }
        Call { callee, of_twin: self.context.calls_twins && self.has_twin(callee), args }
    }

    fn depth_for(&mut self, callee: usize) -> Expr {
        match self.context.positive_depth {
            Some(depth) if Some(callee) <= self.current => {
                Expr::load(depth).with(Operator::Subtract, Expr::Const(1))
            }
            _ if self.current.is_some() => self.pure(0).masked(1),
            _ => self.pure(0).masked(3),
        }
    }

    fn owned_argument(&mut self, maker: usize, has_temporary: bool) -> Arg {
        let design = self.signatures[maker].design;
        let runs_no_code = design.is_lazy() && design.allocator() != Allocator::Hooked;
        let owner = match self.owner_from(maker) {
            Some(owner) if self.can_spend(owner) && self.chance(50) => owner,
            // A suspend among its arguments would be unordered against the outer ones.
            _ if !has_temporary && runs_no_code && self.chance(60) => {
                return Arg::Temporary(self.direct_call(maker));
            }
            _ => self.create(maker),
        };
        Arg::Move(self.spend(owner))
    }
}
