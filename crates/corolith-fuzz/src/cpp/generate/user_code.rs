//! Code outside coroutines: ordinary functions, destructors and allocators.

use super::{Builder, Context, when};
use crate::cpp::syntax::*;
use crate::recipe::Feature;

impl Builder<'_> {
    /// The body of an ordinary function that sees the variables around it.
    fn function_body(&mut self, can_throw: bool, contents: impl FnOnce(&mut Self)) -> Block {
        self.scope(|this| {
            this.context = Context {
                can_break: false,
                can_continue: false,
                can_return: false,
                can_suspend: false,
                can_throw,
                ..this.context
            };
            contents(this);
        })
    }

    pub(super) fn in_function(&mut self, contents: impl FnOnce(&mut Self)) {
        let can_throw = self.context.can_throw;
        let body = self.function_body(can_throw, contents);
        let (noinline, noexcept) = (self.chance(80), !can_throw && self.chance(85));
        self.emit(Stmt::Function { noinline, noexcept, body });
    }

    pub(super) fn hook(&mut self) -> Block {
        if !self.allows(Feature::Allocators) && !self.allows(Feature::ExceptionDestructors) {
            return Block::new();
        }
        self.budget = self.rng.u32(..2);
        self.function_body(false, |this| {
            this.context.makes_no_coroutines = true;
            this.meddle();
            if this.tries(Feature::Longjmp, 90) {
                this.emit(Stmt::Jump);
            }
        })
    }

    /// Does what a compiler might not expect of a destructor or an allocator.
    fn meddle(&mut self) {
        self.filled(Self::some_statement);
        let slot = self.rng.usize(..SLOTS);
        let escapes = when(self.allows(Feature::Escapes), 2);
        let choices = [
            (when(self.allows(Feature::Interrupts), 30), Some(&Stmt::Interrupt)),
            (2, Some(&Stmt::Wake(slot))),
            (escapes, Some(&Stmt::StepKept)),
            (escapes, Some(&Stmt::DropKept)),
            (3, None),
        ];
        let stmt = self.weighted(&choices).cloned();
        self.block.extend(stmt);
    }

    /// Rare in a program that can interrupt from hidden code, since an open call prevents fusion.
    pub(super) fn interrupt_openly(&mut self) {
        let hidden = [Feature::Destructors, Feature::ExceptionDestructors, Feature::Allocators];
        if !hidden.into_iter().any(|feature| self.allows(feature)) || self.chance(10) {
            self.emit(Stmt::Interrupt);
        }
    }

    pub(super) fn defer(&mut self) {
        let (var, body) = (self.var(), self.function_body(false, Self::meddle));
        self.emit(Stmt::Defer(var, body));
    }

    pub(super) fn throw_and_catch(&mut self) {
        self.catching(|this| if this.chance(60) { this.throw() } else { this.conditionally(Self::throw) });
    }

    pub(super) fn in_arena(&mut self, contents: impl FnOnce(&mut Self)) {
        let body = self.scope(|this| {
            let (start, arena) = (this.visible.len(), this.var());
            this.emit(Stmt::Arena(arena));
            contents(this);
            this.trace_locals(start);
        });
        self.emit(Stmt::Scope(body));
    }
}
