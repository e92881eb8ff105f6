//! Handles as values: looked at, compared, built by hand, and resumed out of turn.

use super::{Builder, Owner, Visible, when};
use crate::cpp::design::Design;
use crate::cpp::syntax::*;
use crate::recipe::Feature;

impl Builder<'_> {
    /// Asks whether a handle is done, here or in an awaiter, or compares two.
    ///
    /// Neither counts as pure, since a handle changes when its owner is moved into an argument.
    pub(super) fn inspect(&mut self) {
        if self.chance(30) {
            return self.suspend();
        }
        if self.chance(60) {
            self.declare_handle();
        }
        let value = if self.chance(60) {
            Expr::Status(self.handle(false))
        } else {
            Expr::SameHandle(self.handle(true), self.handle(true))
        };
        self.consume(value);
    }

    fn declare_handle(&mut self) {
        let (awaits, copy) = (self.context.can_suspend, self.handle(false));
        let has_parent = awaits && matches!(self.design(), Some(Design::Task(_)));
        let source = self.weighted(&[
            (when(awaits, 2), HandleSource::Own),
            (when(has_parent, 6), HandleSource::Parent),
            (1, HandleSource::Copy(copy)),
        ]);
        let var = self.var();
        self.emit(Stmt::DeclareHandle(var, source));
        self.visible.push(if let HandleSource::Own = source {
            Visible::OwnHandle(var)
        } else {
            Visible::Handle(var)
        });
    }

    fn handle(&mut self, may_be_running: bool) -> HandleExpr {
        let slot = self.rng.usize(..SLOTS);
        let mut choices =
            vec![(1, HandleExpr::Parked(slot)), (when(self.allows(Feature::Escapes), 1), HandleExpr::Kept)];
        choices.extend(self.visible.iter().filter_map(|visible| match *visible {
            Visible::Owner(owner) => Some((4, HandleExpr::Owned(owner.var))),
            Visible::Handle(var) => Some((12, HandleExpr::Local(var))),
            Visible::OwnHandle(var) => Some((when(may_be_running, 6), HandleExpr::Local(var))),
            _ => None,
        }));
        self.weighted(&choices)
    }

    pub(super) fn resume_handmade_frame(&mut self) {
        let latch = self.declare_latch(true);
        self.statements(0..2);
        self.maybe_in_loop(20, |this| this.emit(Stmt::Signal(latch)));
    }

    /// Whether the current coroutine can leave its resumption to its owner.
    pub(super) fn can_pause(&self) -> bool {
        self.signature().is_some_and(|signature| {
            !signature.synchronous
                && matches!(signature.design, Design::Task(_))
                && !signature.design.detaches()
        })
    }

    /// Awaits a task that may resume this coroutine early. The pause then keeps the task alive.
    pub(super) fn await_interruptibly(&mut self, owner: Owner) {
        let (listener, task) = (self.var(), self.spend(owner));
        self.emit(Stmt::Scope(vec![Stmt::Listen(listener), Stmt::Trace(Expr::AwaitTask(task))]));
        self.pause();
    }

    pub(super) fn pause(&mut self) {
        let (ready, value) = (Box::new(Expr::Const(0)), Box::new(self.pure(0)));
        self.consume(Expr::Await(Awaiter {
            action: Action::Pause,
            extra: Extra::Nothing,
            slot: 0,
            ready,
            value,
        }));
    }
}
