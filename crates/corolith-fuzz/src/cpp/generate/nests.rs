//! Generators that yield in nested loops, and consumers that add up what they yield.
//!
//! Neither calls anything, since Corolith restores only such loops once it has fused them.

use super::{Builder, Emitter, INPUT, Visible};
use crate::cpp::design::{Allocator, Design, Errors};
use crate::cpp::syntax::*;

/// Leaves at most 5 of any input, though the compiler can see no bound.
const SMALL: u64 = !0x3A;
const MAX_LOOPS: u32 = 3;

impl Builder<'_> {
    /// Adds a pipeline of generators to `coroutines`, and returns the driver's statement that runs it.
    pub(super) fn sum_of_nests(&mut self, coroutines: &mut Vec<Coroutine>) -> Stmt {
        let mut source = None;
        for _ in 0..self.weighted(&[(2, 1), (1, 2)]) {
            coroutines.push(self.nested_generator(source));
            source = Some(coroutines.len() - 1);
        }
        Stmt::Scope(self.scope(|this| {
            let sum = this.declare_as(Scalar::U64, Expr::Const(0));
            this.each_item(source.expect("a generator"), Expr::load(INPUT).masked(SMALL), |this, item| {
                if this.chance(25) {
                    this.conditionally(Self::leave_loop);
                }
                let total =
                    Expr::load(sum).with(Operator::Multiply, Expr::Const(3)).with(Operator::Add, item);
                let place = this.place(sum, 0);
                this.emit(Stmt::Assign(place, total));
            });
            this.emit(Stmt::Trace(Expr::load(sum)));
        }))
    }

    fn nested_generator(&mut self, source: Option<usize>) -> Coroutine {
        let is_plain = |design: &Design| {
            matches!(design, Design::Generator(_))
                && design.allocator() != Allocator::Hooked
                && design.errors() != Errors::Rethrow
        };
        let design = self.pick(Design::all().filter(is_plain).collect()).expect("a plain generator");
        let size = self.single(Scalar::U64);
        let body = self.scope(|this| {
            this.visible.push(Visible::ReadOnly(size));
            match source {
                Some(source) => this.each_item(source, Expr::load(size), |this, _| this.yields()),
                None => (0..this.rng.u32(1..3)).for_each(|_| this.counted_loop()),
            }
        });
        Coroutine {
            design,
            linkage: Linkage::Static,
            noinline: false,
            has_twin: false,
            has_children: source.is_some(),
            params: vec![Param::Value(size)],
            body,
        }
    }

    fn each_item(&mut self, callee: usize, size: Expr, contents: impl FnOnce(&mut Self, Expr)) {
        let generator = self.var();
        let call = Call { callee, of_twin: false, args: vec![Arg::Number(size)] };
        self.emit(Stmt::Create(generator, Home::Local, call));
        let (item, body) = self.loop_body(|this| {
            let item = this.readable_objects().pop().expect("the item is in scope");
            contents(this, Expr::load(item));
        });
        self.emit(Stmt::ForEach { generator, item, body });
    }

    /// Its count is the size, an outer counter or a constant.
    fn counted_loop(&mut self) {
        let count = if self.chance(15) { Expr::Const(self.rng.u64(2..5)) } else { self.load(0) };
        self.repeat(count, |this| {
            if this.context.loops < MAX_LOOPS && this.chance(100 / (this.context.loops + 1)) {
                if this.chance(25) {
                    this.yields();
                }
                return this.counted_loop();
            }
            this.yields();
        });
    }

    fn yields(&mut self) {
        let choices: &[(u32, Emitter<Self>)] = &[
            (6, Self::yield_sum),
            (3, |this| this.conditionally(Self::yield_sum)),
            (2, |this| (0..2).for_each(|_| this.yield_sum())),
            (2, |this| {
                this.conditionally(Self::leave_loop);
                this.yield_sum();
            }),
        ];
        self.weighted(choices)(self);
    }

    fn yield_sum(&mut self) {
        let newest = self.readable_objects().pop().expect("a counter or an item");
        let other = self.load(0).with(Operator::Multiply, Expr::Const(7));
        self.emit(Stmt::Yield(Expr::load(newest).with(Operator::Add, other)));
    }

    fn leave_loop(&mut self) {
        let exit = if self.chance(50) { Stmt::Break } else { Stmt::Continue };
        self.emit(exit);
    }
}
