//! What a compiler believes about objects and their addresses, tested across a suspend.

use super::{Builder, Visible};
use crate::cpp::syntax::*;
use crate::recipe::Feature;

/// The number of classes with virtual functions.
const CLASSES: u8 = 4;

impl Builder<'_> {
    /// They stay visible in all functions.
    pub(super) fn statics(&mut self) -> Vec<Static> {
        let mut statics = Vec::new();
        for (feature, thread_local) in [(Feature::Statics, false), (Feature::ThreadLocals, true)] {
            for _ in 0..if self.allows(feature) { self.rng.u32(1..3) } else { 0 } {
                let (element, len) = (self.scalar(), self.rng.usize(3..5));
                let object = self.object(element, len, Shape::Array);
                self.visible.push(Visible::Object(object));
                statics.push(Static { object, thread_local });
            }
        }
        statics
    }

    /// Keeps a pointer to one element of an array, which may be static.
    pub(super) fn keep_reference(&mut self) {
        let mut arrays = self.writable_objects();
        arrays.retain(|object| object.shape == Shape::Array);
        let Some(array) = self.pick(arrays) else { return };
        // An address that takes two steps to work out is kept in the frame, and not worked out again.
        let row = if array.len > 2 && self.chance(80) { self.slice(array, 2) } else { array };
        let cell = self.slice(row, 1);
        self.statements(0..2);
        self.suspend();
        self.overwrite([array, cell]);
    }

    /// Declares a pointer that only its caller uses.
    fn slice(&mut self, whole: Object, len: usize) -> Object {
        let (start, pointer) = (Box::new(self.load(0)), self.object(whole.element, len, Shape::Pointer));
        self.emit(Stmt::DeclarePointer(pointer, Address::Slice { whole, start, len }));
        pointer
    }

    /// Writes two places that may be one, and reads the first back.
    fn overwrite(&mut self, mut objects: [Object; 2]) {
        self.rng.shuffle(&mut objects);
        let places = objects.map(|object| self.place(object, 1));
        for place in places.clone() {
            let value = self.pure(0);
            self.emit(Stmt::Assign(place, value));
        }
        let [first, _] = places;
        self.emit(Stmt::Trace(Expr::Load(first)));
    }

    pub(super) fn trace_element(&mut self, object: Object) {
        let index = Box::new(self.load(0));
        self.emit(Stmt::Trace(Expr::Load(Place { object, index })));
    }

    pub(super) fn assume_separate(&mut self) {
        let element = self.scalar();
        let pair = [2, 3].map(|len| self.declare_array(element, len));
        self.suspend();
        self.emit(Stmt::AssumeSeparate(pair));
        let others = [pair[0], pair[self.rng.usize(..2)]];
        self.overwrite(others);
        self.trace_element(pair[1]);
    }

    /// Compares the addresses of two locals, which need not keep their values over the suspend.
    pub(super) fn keep_order(&mut self) {
        let element = self.scalar();
        let pair = [(); 2].map(|()| {
            let value = self.pure(0);
            self.declare_as(element, value)
        });
        let note = self.var();
        self.emit(Stmt::NoteOrder(note, pair));
        // The order of their uses may decide where they go on the stack.
        for (pair, suspends) in [(pair, true), ([pair[1], pair[0]], false)] {
            for object in pair {
                let (place, value) = (self.place(object, 0), Expr::Const(self.rng.u64(..100)));
                self.emit(Stmt::Assign(place, value));
            }
            self.block.extend(pair.map(|object| Stmt::Trace(Expr::Digest(Address::Of(object)))));
            if suspends {
                self.suspend();
            }
        }
        let again = self.chance(40).then_some(pair);
        self.emit(Stmt::Trace(Expr::SameOrder(note, again)));
    }

    /// Objects that can share frame bytes, each live across a suspend or only between two.
    pub(super) fn disjoint_scopes(&mut self) {
        for _ in 0..2 {
            let body = self.scope(|this| {
                let start = this.visible.len();
                if this.tries(Feature::Virtuals, 85) {
                    return this.use_virtual_object();
                }
                this.declare_any_array();
                this.statements(0..2);
                if this.chance(75) {
                    let value = this.effectful(0);
                    this.consume(value);
                }
                this.trace_locals(start);
            });
            self.emit(Stmt::Scope(body));
        }
    }

    fn use_virtual_object(&mut self) {
        let (shape, value) = (Shape::Virtual(self.rng.u8(..CLASSES)), self.pure(0));
        let object = self.object(Scalar::U64, 1, shape);
        self.emit(Stmt::Declare(object, value));
        self.visible.push(Visible::ReadOnly(object));
        let [before, after] = self.weighted(&[(1, [true, false]), (1, [false, true]), (1, [true, true])]);
        self.block.extend(before.then(|| Stmt::Trace(Expr::load(object))));
        self.suspend();
        self.statements(0..2);
        self.block.extend(after.then(|| Stmt::Trace(Expr::load(object))));
    }
}
