//! `setjmp` and `longjmp`.

use super::{Builder, Owner};
use crate::cpp::design::Design;
use crate::cpp::syntax::*;
use crate::recipe::Feature;

impl Builder<'_> {
    /// `body` must call [`Self::jump_or_disarm`] before it suspends, or makes an object with a destructor.
    fn landing(&mut self, body: impl FnOnce(&mut Self), handler: impl FnOnce(&mut Self)) {
        let armed = if self.chance(40) { Expr::Const(1) } else { self.condition() };
        let body = self.scope(|this| {
            this.context.frozen = this.visible.len();
            body(this);
        });
        let handler = self.scope(handler);
        self.emit(Stmt::Landing { armed, body, handler });
    }

    fn jump_or_disarm(&mut self) {
        let jump = if self.tries(Feature::Allocators, 80) { Stmt::PlacementNew } else { Stmt::Jump };
        self.block.extend([jump, Stmt::Disarm]);
    }

    /// An array that only the handler reads, and another that is written before the jump.
    pub(super) fn recover_by_jump(&mut self) {
        let block = self.scope(|this| {
            let (element, len) = (this.scalar(), this.array_len());
            let older = this.declare_array(element, len);
            this.suspend();
            let body = |this: &mut Self| {
                let newer = this.declare_array(element, len);
                this.jump_or_disarm();
                this.statements(0..2);
                this.suspend();
                this.trace_element(newer);
            };
            this.landing(body, |this| this.filled(|this| this.trace_element(older)));
        });
        self.emit(Stmt::Scope(block));
    }

    /// Whether the coroutine can be found in a slot, once its creator is gone.
    pub(super) fn can_abandon(&self, callee: usize) -> bool {
        let signature = &self.signatures[callee];
        let parks = matches!(signature.design, Design::Task(_))
            && !signature.synchronous
            && !signature.design.detaches();
        parks && signature.self_contained() && self.allows(Feature::RawHandles)
    }

    /// Jumps out of a function that holds a bare handle. The handler takes over the coroutine.
    pub(super) fn abandon_by_jump(&mut self, callee: usize) {
        let look = |this: &mut Self, owner: Owner| {
            if this.chance(60) {
                this.in_function(|this| this.emit(Stmt::Trace(Expr::Status(HandleExpr::Owned(owner.var)))));
            }
        };
        self.emit(Stmt::ForgetParked);
        self.landing(
            |this| {
                this.context.can_throw = false;
                this.in_function(|this| this.hold_raw(callee, Self::jump_or_disarm, look));
            },
            |this| this.block.extend([Stmt::KeepParked, Stmt::StepKept, Stmt::DropKept]),
        );
        self.emit(Stmt::ForgetParked);
    }
}
