//! Random statements.

use super::signature::Signature;
use super::{Builder, Emitter, Visible, when};
use crate::cpp::design::Design;
use crate::cpp::syntax::*;
use crate::recipe::Feature;

const MAX_NESTING: u32 = 4;

/// Something that a body must do, so that no part of the program is dead.
enum Duty<B> {
    Use(usize),
    Recurse(Object),
    Suspend,
    /// Uses one of the features of the program.
    Show(Emitter<B>),
}

impl Builder<'_> {
    /// The statements that show a feature. They fit in any function.
    const SHOWCASES: [(Feature, Emitter<Self>); 14] = [
        (Feature::Interrupts, Self::interrupt_openly),
        (Feature::Statics, Self::keep_reference),
        (Feature::ThreadLocals, Self::keep_reference),
        (Feature::Inspection, Self::inspect),
        (Feature::HandmadeFrames, Self::resume_handmade_frame),
        (Feature::Destructors, Self::defer),
        (Feature::ExceptionDestructors, Self::throw_and_catch),
        (Feature::Allocators, |this| this.emit(Stmt::PlacementNew)),
        (Feature::Longjmp, |this| {
            if !this.tries(Feature::RawHandles, 70) {
                this.recover_by_jump()
            }
        }),
        (Feature::AddressOrder, Self::keep_order),
        (Feature::SeparateStorage, Self::assume_separate),
        (Feature::Virtuals, Self::disjoint_scopes),
        (Feature::ComputedGoto, Self::trace_dispatch),
        (Feature::Functions, |this| this.in_function(|this| this.filled(Self::some_statement))),
    ];

    pub(super) fn body(&mut self, signature: &Signature) {
        if self.current == Some(0) && self.allows(Feature::Relays) {
            self.relay_stage(|this| this.do_duties(signature));
        } else {
            self.do_duties(signature);
        }
        if self.current == Some(0) && self.tries(Feature::Crowds, 75) {
            self.linger();
        }
        if signature.endless {
            self.repeat(Expr::Const(ENDLESS), Self::yield_value);
        }
        self.trace_locals(0);
        if matches!(signature.design, Design::Task(_)) {
            self.leave();
        }
    }

    fn do_duties(&mut self, signature: &Signature) {
        let mut duties: Vec<_> = self.dependants().into_iter().map(Duty::Use).collect();
        duties.extend(signature.depth().map(Duty::Recurse));
        let generator = matches!(signature.design, Design::Generator(_));
        let bulky = self.allows(Feature::LargeLocals);
        // A large parent hides what it wastes on a child.
        if self.tries(Feature::LargeLocals, if duties.is_empty() { 90 } else { 25 }) {
            duties.push(Duty::Show(Self::use_large_local));
        }
        if !generator && signature.user.is_some() && self.tries(Feature::RarePaths, 90) {
            duties.push(Duty::Show(Self::rare_path));
        } else if generator || !signature.synchronous && (bulky || duties.is_empty() || self.chance(40)) {
            duties.push(Duty::Suspend);
        }
        // About one coroutine of the program shows each, which keeps programs small. It is more often
        // one that another uses, and that may be elided or fused.
        let share = if signature.user.is_some() { 150 } else { 100 };
        let percent = share / self.plan.coroutines as u32;
        for (feature, show) in Self::SHOWCASES {
            if self.tries(feature, percent) {
                duties.push(Duty::Show(show));
            }
        }
        let repeats = if self.allows(Feature::Arenas) || self.plan.is_hard_to_fuse() { 70 } else { 15 };
        self.rng.shuffle(&mut duties);
        for duty in duties {
            self.statements(0..3);
            match duty {
                Duty::Use(callee) if bulky => self.use_at_times(callee),
                Duty::Use(callee) => self
                    .with_twin(callee, |this| this.maybe_in_loop(repeats, |this| this.use_coroutine(callee))),
                Duty::Show(show) => show(self),
                Duty::Recurse(depth) => self.recurse(depth),
                Duty::Suspend => self.maybe_in_loop(if generator { 60 } else { 20 }, Self::suspend),
            }
        }
        while self.budget > 0 {
            self.statements(1..2);
        }
    }

    pub(super) fn statements(&mut self, count: std::ops::Range<u32>) {
        for _ in 0..self.rng.u32(count) {
            if self.budget > 0 {
                self.budget -= 1;
                self.statement();
            }
        }
    }

    fn statement(&mut self) {
        let context = self.context;
        let nests = context.nesting < MAX_NESTING;
        let yields = context.can_suspend && matches!(self.design(), Some(Design::Generator(_)));
        let choices: &[(u32, Emitter<Self>)] = &[
            (10, |this| {
                let value = this.value(30, 2);
                this.declare(value);
            }),
            (2, Self::declare_many),
            (6, Self::declare_any_array),
            (5, Self::declare_pointer),
            (8, |this| {
                let value = this.value(30, 2);
                this.assign(value);
            }),
            (3, Self::write_through_address),
            (6, |this| {
                let value = this.effectful(2);
                this.consume(value);
            }),
            (7, Self::declare_observer),
            (when(self.plan.opaque, 1), |this| this.emit(Stmt::Poke)),
            (when(yields, 8), Self::yield_value),
            (5, Self::use_any_coroutine),
            (when(!self.plan.fusable, 1), |this| {
                let slot = this.rng.usize(..SLOTS);
                this.emit(Stmt::Wake(slot));
            }),
            (if context.can_break { 10 } else { 4 }, Self::leave_early),
            (when(nests, 4), Self::disjoint_scopes),
            (when(nests, 6), Self::branch),
            (when(nests && context.loops < 2, 5), |this| this.maybe_in_loop(100, Self::some_statement)),
            (when(nests, 2), Self::switch),
            (when(nests && self.allows(Feature::Exceptions), 3), |this| {
                this.catching(|this| this.filled(Self::leave_early));
            }),
            (when(context.can_throw, 2), |this| this.conditionally(Self::throw)),
        ];
        let showcases = Self::SHOWCASES.map(|(feature, show)| (when(nests && self.allows(feature), 4), show));
        self.weighted(&[choices, &showcases].concat())(self);
    }

    /// One statement, even if the budget is spent.
    pub(super) fn some_statement(&mut self) {
        let value = self.value(50, 1);
        self.consume(value);
    }

    /// Surrounds `core` with other statements, and then observes the locals among them.
    pub(super) fn filled(&mut self, core: impl FnOnce(&mut Self)) {
        let start = self.visible.len();
        self.statements(0..3);
        core(self);
        self.statements(0..2);
        self.trace_locals(start);
    }

    /// Keeps most of the variables declared since `start` live up to here.
    pub(super) fn trace_locals(&mut self, start: usize) {
        let mut digest: Option<Expr> = None;
        for index in start..self.visible.len() {
            if let Visible::Object(object) = self.visible[index]
                && self.chance(75)
            {
                let value = Expr::Load(self.place(object, 1));
                digest = Some(match digest {
                    Some(digest) => {
                        digest.with(Operator::Multiply, Expr::Const(5)).with(Operator::Add, value)
                    }
                    None => value,
                });
            }
        }
        self.block.extend(digest.map(Stmt::Trace));
    }

    /// Makes a value observable, now or later.
    pub(super) fn consume(&mut self, value: Expr) {
        match self.rng.u32(..4) {
            0 => self.declare(value),
            1 => self.assign(value),
            _ => self.emit(Stmt::Trace(value)),
        }
    }

    fn declare(&mut self, value: Expr) {
        let element = self.scalar();
        self.declare_as(element, value);
    }

    pub(super) fn declare_as(&mut self, element: Scalar, value: Expr) -> Object {
        let object = self.single(element);
        self.emit(Stmt::Declare(object, value));
        self.visible.push(Visible::Object(object));
        object
    }

    fn declare_many(&mut self) {
        for _ in 0..self.rng.u32(3..9) {
            let value = self.pure(1);
            self.declare(value);
        }
    }

    fn assign(&mut self, value: Expr) {
        let stmt = match self.pick(self.writable_objects()) {
            Some(object) => Stmt::Assign(self.place(object, 1), value),
            None => Stmt::Trace(value),
        };
        self.emit(stmt);
    }

    fn fill(&mut self, len: usize) -> Fill {
        // To unroll a long loop takes much of the compiler's time.
        let inline = len < 8 && (!self.plan.opaque || self.chance(50));
        Fill { first: self.pure(1), inline }
    }

    pub(super) fn declare_array(&mut self, element: Scalar, len: usize) -> Object {
        let array = self.object(element, len, Shape::Array);
        let over_aligned = when(self.allows(Feature::OverAlignment), 1);
        let stmt = Stmt::DeclareArray {
            array,
            alignment: self.weighted(&[
                (16, None),
                (2, Some(16)),
                (over_aligned, Some(32)),
                (over_aligned, Some(64)),
            ]),
            checked: self.plan.opaque && self.chance(30),
            fill: self.fill(len),
        };
        self.emit(stmt);
        self.visible.push(Visible::Object(array));
        array
    }

    pub(super) fn array_len(&mut self) -> usize {
        self.weighted(&[(8, 2), (8, 3), (5, 5), (3, 8), (1, 37)])
    }

    pub(super) fn declare_any_array(&mut self) {
        let (element, len) = (self.scalar(), self.array_len());
        self.declare_array(element, len);
        // A twin gives pointers something to choose between.
        if self.chance(25) {
            self.declare_array(element, len);
            self.declare_pointer();
        }
    }

    fn declare_pointer(&mut self) {
        let Some(target) = self.any_address() else {
            return;
        };
        let extent = target.extent();
        let pointer = self.object(extent.element, extent.len, Shape::Pointer);
        self.emit(Stmt::DeclarePointer(pointer, target));
        self.visible.push(Visible::Object(pointer));
    }

    fn write_through_address(&mut self) {
        let mut older = self.writable_objects();
        let newest_pointer = older.iter().rposition(|object| object.shape == Shape::Pointer);
        if let Some(position) = newest_pointer
            && self.chance(60)
        {
            // Only older objects are sure to outlive the pointer.
            let pointer = older[position];
            older.truncate(position);
            let target = self.address_among(older, pointer.element, pointer.len);
            self.block.extend(target.map(|target| Stmt::Repoint(pointer, target)));
        } else if let Some(target) = self.any_address() {
            let fill = self.fill(target.extent().len);
            self.emit(Stmt::Refill(target, fill));
        }
    }

    fn declare_observer(&mut self) {
        let var = self.var();
        let stmt = match (self.rng.u32(..4), self.any_address()) {
            (0, Some(target)) => Stmt::Watch(var, target),
            (1, Some(target)) => Stmt::Expose(var, target),
            _ => Stmt::Guard(var, self.pure(1)),
        };
        self.emit(stmt);
    }

    /// Has a suspend point here, unless this is an ordinary function.
    pub(super) fn suspend(&mut self) {
        match self.design().filter(|_| self.context.can_suspend) {
            Some(Design::Generator(_)) => self.yield_value(),
            Some(_) => {
                let value = self.awaiter();
                self.consume(value);
            }
            None => {}
        }
    }

    fn yield_value(&mut self) {
        let value = self.value(10, 1);
        // A generator may yield an address, which must not be one of a thread that then ends.
        let copies = self.allows(Feature::ThreadLocals);
        self.emit(Stmt::Yield(if copies { value.with(Operator::Add, Expr::Const(0)) } else { value }));
    }

    pub(super) fn trace_dispatch(&mut self) {
        let value = Expr::Dispatch { code: Box::new(self.load(0)), value: Box::new(self.pure(0)) };
        self.emit(Stmt::Trace(value));
    }
}
