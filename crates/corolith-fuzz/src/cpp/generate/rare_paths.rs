//! Children that mostly run straight through, and only at times do what needs their parent to be suspended.

use super::{Builder, Emitter, when};
use crate::cpp::syntax::*;
use crate::recipe::Feature;

impl Builder<'_> {
    /// The child outlives a later suspend. It would survive if it woke its parent, so its rare path needs a detour.
    pub(super) fn await_and_keep(&mut self, callee: usize) {
        let owner = self.create(callee);
        if self.can_pause() && self.allows(Feature::Interrupts) {
            return self.await_interruptibly(owner);
        }
        let value = Expr::AwaitTask(self.spend(owner));
        self.consume(value);
        if self.can_pause() { self.pause() } else { self.suspend() }
    }

    /// Locals are live across the rare path, and an array among them may be read at a computed index.
    pub(super) fn rare_path(&mut self) {
        let start = self.visible.len();
        let (element, value) = (self.scalar(), self.pure(1));
        self.declare_as(element, value);
        if self.chance(60) {
            let (element, len) = (self.scalar(), self.rng.usize(2..5));
            self.declare_array(element, len);
        }
        for _ in 0..self.weighted(&[(3, 1), (1, 2)]) {
            self.conditionally(|this| this.filled(Self::rare_statement));
        }
        self.trace_locals(start);
    }

    fn rare_statement(&mut self) {
        let waits = self.signature().is_some_and(|signature| !signature.synchronous);
        let choices: &[(u32, Emitter<Self>)] = &[
            (when(waits, 10), Self::suspend),
            (when(self.context.can_throw, 8), Self::throw),
            (when(self.allows(Feature::Exceptions), 2), Self::throw_and_catch),
            (when(self.allows(Feature::Interrupts), 8), |this| this.emit(Stmt::Interrupt)),
            (2, |this| this.emit(Stmt::Poke)),
            (2, |this| {
                let slot = this.rng.usize(..SLOTS);
                this.emit(Stmt::Wake(slot));
            }),
            (3, |this| {
                let (var, target) = (this.var(), this.any_address());
                this.block.extend(target.map(|target| Stmt::Expose(var, target)));
                this.emit(Stmt::Poke);
            }),
        ];
        self.weighted(choices)(self);
    }
}
