//! The ordinary function that runs a program's coroutines.
//!
//! Its input bounds the number of resumptions, so the inputs between them destroy the coroutines
//! at many different suspends.

use super::{Builder, INPUT, Owner, Visible};
use crate::cpp::design::Design;
use crate::cpp::syntax::*;
use crate::recipe::Feature;

/// Enough resumptions for any detached coroutine to finish.
const FINAL_DRAIN: u64 = 200;

impl Builder<'_> {
    pub(super) fn driver(&mut self) -> Block {
        self.current = None;
        self.budget = self.rng.u32(..self.plan.statements.end.min(3));
        self.scope(|this| {
            this.visible.push(Visible::ReadOnly(INPUT));
            if this.allows(Feature::ComputedGoto) {
                this.trace_dispatch();
            }
            for root in this.dependants() {
                this.with_twin(root, |this| this.finishing(|this| this.run_root(root)));
            }
            if this.allows(Feature::Escapes) {
                this.finishing(|this| {
                    this.emit(Stmt::StepKept);
                    this.drain(Expr::load(INPUT));
                    this.emit(Stmt::DropKept);
                });
            }
            if this.allows(Feature::SelfFreeing) {
                this.drain(Expr::Const(FINAL_DRAIN));
                this.emit(Stmt::DropKept);
            }
            this.trace_locals(0);
        })
    }

    /// Lets no exception and no dangling handle out of `contents`.
    fn finishing(&mut self, contents: impl FnOnce(&mut Self)) {
        if self.allows(Feature::Exceptions) {
            self.catching(contents);
        } else {
            let body = self.scope(contents);
            self.emit(Stmt::Scope(body));
        }
        self.emit(Stmt::ForgetParked);
    }

    fn run_root(&mut self, root: usize) {
        if root == 0 && self.multiplies() {
            return self.run_many();
        }
        if let Design::Detached(_) = self.signatures[root].design {
            let call = self.call(root);
            self.emit(Stmt::Spawn(call));
            return self.drain(Expr::Const(FINAL_DRAIN));
        }
        if !self.try_elaborate_use(root, Self::drive) {
            let owner = self.create(root);
            self.drive(owner);
        }
    }

    fn drive(&mut self, owner: Owner) {
        let limit = Expr::load(INPUT);
        if let Design::Generator(_) = self.signatures[owner.maker].design {
            return self.for_each(owner, Some(limit));
        }
        self.start(owner);
        if self.tries(Feature::Inspection, 30) {
            self.inspect();
        }
        let steps = |this: &mut Self| this.repeat(Expr::load(INPUT), |this| this.emit(Stmt::Step(owner.var)));
        match self.rng.u32(..10) {
            _ if self.signatures[owner.maker].synchronous => {}
            0 => steps(self),
            ..6 if self.allows(Feature::Interrupts) => steps(self),
            1 => self.repeat(limit, |this| this.block.extend((0..SLOTS).map(Stmt::Wake))),
            _ => self.drain(limit),
        }
        self.emit(Stmt::Trace(Expr::Outcome(owner.var)));
    }

    pub(super) fn start(&mut self, task: Owner) {
        if self.signatures[task.maker].design.is_lazy() {
            self.emit(Stmt::Step(task.var));
        }
    }

    pub(super) fn drain(&mut self, limit: Expr) {
        let on_thread = self.tries(Feature::Threads, 50);
        self.emit(Stmt::Drain { limit, on_thread });
    }
}
