//! Branches, loops, handlers, and the statements that leave them.

use super::{Builder, Emitter, Visible, when};
use crate::cpp::design::Design;
use crate::cpp::syntax::*;
use crate::recipe::Feature;

impl Builder<'_> {
    pub(super) fn throw(&mut self) {
        let (code, hooked) = (self.pure(1), self.tries(Feature::ExceptionDestructors, 85));
        self.emit(Stmt::Throw { code, hooked });
    }

    pub(super) fn leave(&mut self) {
        let has_result = matches!(self.design(), Some(Design::Task(_)));
        let value = has_result.then(|| self.value(12, 1));
        self.emit(Stmt::Return(value));
    }

    pub(super) fn leave_early(&mut self) {
        let context = self.context;
        let choices: &[(u32, Emitter<Self>)] = &[
            (when(context.can_break, 6), |this| this.emit(Stmt::Break)),
            (when(context.can_continue, 5), |this| this.emit(Stmt::Continue)),
            (when(context.can_return, 3), Self::leave),
            (when(context.can_throw, 5), Self::throw),
            (1, Self::some_statement),
        ];
        let exit = self.weighted(choices);
        self.conditionally(exit);
    }

    pub(super) fn conditionally(&mut self, contents: impl FnOnce(&mut Self)) {
        let condition = self.condition();
        let then = self.scope(contents);
        self.emit(Stmt::If(condition, then, Vec::new()));
    }

    pub(super) fn branch(&mut self) {
        let condition = if self.chance(20) { self.effectful(1).masked(2) } else { self.condition() };
        let then = self.scope(|this| this.filled(Self::some_statement));
        let otherwise = self.scope(|this| this.filled(|_| {}));
        self.emit(Stmt::If(condition, then, otherwise));
    }

    pub(super) fn switch(&mut self) {
        let selector = self.value(20, 0);
        let cases = (0..self.rng.u32(2..5)).map(|_| {
            self.scope(|this| {
                this.context.can_break = true;
                this.statements(0..2);
                this.some_statement();
                if this.chance(65) {
                    this.emit(Stmt::Break);
                }
            })
        });
        let cases = cases.collect();
        self.emit(Stmt::Switch(selector, cases));
    }

    pub(super) fn catching(&mut self, contents: impl FnOnce(&mut Self)) {
        let body = self.scope(|this| {
            this.context.can_throw = true;
            contents(this);
        });
        let handler = self.scope(|this| {
            this.context.can_suspend = false;
            this.statements(0..2);
        });
        let typed = self.chance(if self.allows(Feature::ExceptionDestructors) { 25 } else { 80 });
        self.emit(Stmt::Try { body, typed, handler });
    }

    pub(super) fn maybe_in_loop(&mut self, percent: u32, core: impl FnOnce(&mut Self)) {
        if !self.chance(percent) {
            return core(self);
        }
        let count = if self.chance(30) {
            Expr::Const(self.rng.u64(2..5))
        } else {
            self.value(5, 0).masked(3).with(Operator::Add, Expr::Const(self.rng.u64(..2)))
        };
        self.repeat(count, |this| this.filled(core));
    }

    pub(super) fn repeat(&mut self, count: Expr, contents: impl FnOnce(&mut Self)) {
        let (counter, body) = self.loop_body(contents);
        self.emit(Stmt::Loop(counter, count, body));
    }

    /// Returns the loop's variable and its body.
    pub(super) fn loop_body(&mut self, contents: impl FnOnce(&mut Self)) -> (Object, Block) {
        let variable = self.single(Scalar::U64);
        let body = self.turn(|this| {
            this.visible.push(Visible::ReadOnly(variable));
            contents(this);
        });
        (variable, body)
    }

    /// The body of any loop.
    pub(super) fn turn(&mut self, contents: impl FnOnce(&mut Self)) -> Block {
        self.scope(|this| {
            this.context.loops += 1;
            this.context.can_break = true;
            this.context.can_continue = true;
            contents(this);
        })
    }
}
