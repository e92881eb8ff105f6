//! The places that owners live in, and the loops and joins that go over them.

use super::{Builder, Owner, Rule, Visible};
use crate::cpp::design::Design;
use crate::cpp::syntax::*;
use crate::recipe::Feature;

/// What to do with a task or generator.
pub(super) type Usage<B> = Rule<B, Owner, ()>;

impl Builder<'_> {
    /// Uses the coroutine through something other than one local owner. Returns whether it did.
    pub(super) fn try_elaborate_use(&mut self, callee: usize, usage: Usage<Self>) -> bool {
        let is_task = matches!(self.signatures[callee].design, Design::Task(_));
        if self.can_abandon(callee) && self.tries(Feature::Longjmp, 70) {
            self.abandon_by_jump(callee);
        } else if is_task && self.tries(Feature::Joins, if self.can_await(callee) { 80 } else { 15 }) {
            self.join(callee);
        } else if self.tries(Feature::Containers, 65) {
            self.use_group(callee, usage);
        } else if self.tries(Feature::RawHandles, 40) {
            self.hold_raw(callee, |this| this.statements(0..2), usage);
        } else {
            return false;
        }
        true
    }

    fn home(&mut self) -> Home {
        if self.tries(Feature::Boxes, 50) { Home::Boxed } else { Home::Local }
    }

    fn add_owner(&mut self, var: Var, maker: usize) -> Owner {
        let owner = Owner { var, maker, loops: Some(self.context.loops) };
        self.visible.push(Visible::Owner(owner));
        owner
    }

    pub(super) fn create(&mut self, maker: usize) -> Owner {
        let (home, var) = (self.home(), self.var());
        // A compiler may allocate the box before or after a suspend among the arguments.
        let call = if home == Home::Boxed { self.direct_call(maker) } else { self.call(maker) };
        self.emit(Stmt::Create(var, home, call));
        self.add_owner(var, maker)
    }

    /// Holds a bare handle during `meanwhile`, and then destroys it or gives it an owner.
    pub(super) fn hold_raw(&mut self, maker: usize, meanwhile: impl FnOnce(&mut Self), usage: Usage<Self>) {
        let (call, raw) = (self.direct_call(maker), self.var());
        self.emit(Stmt::CreateRaw(raw, call));
        if self.signatures[maker].design.is_lazy() && self.chance(80) {
            self.emit(Stmt::Step(raw));
        }
        meanwhile(self);
        if self.chance(40) {
            return self.emit(Stmt::DestroyRaw(raw));
        }
        let var = self.var();
        self.emit(Stmt::Adopt { var, raw, maker });
        let owner = self.add_owner(var, maker);
        usage(self, owner);
    }

    fn create_group(&mut self, maker: usize) -> Group {
        let layout = self.weighted(&[
            (5, Layout::Array),
            (2, Layout::Vector),
            (3, Layout::List),
            (2, Layout::Pointers),
        ]);
        let len = self.weighted(&[(6, 2), (3, 3), (1, 4)]);
        let members = (0..len).map(|index| {
            let home = match layout {
                Layout::Array | Layout::Vector => Home::Local,
                Layout::List | Layout::Pointers if index > 0 && self.chance(50) => Home::Boxed,
                Layout::List | Layout::Pointers => self.home(),
            };
            (home, self.direct_call(maker))
        });
        let members = members.collect();
        let group = Group { var: self.var(), maker, layout, len };
        self.emit(Stmt::CreateGroup(group, members));
        group
    }

    fn use_group(&mut self, maker: usize, usage: Usage<Self>) {
        let group = self.create_group(maker);
        self.statements(0..2);
        if self.chance(80) {
            return self.walk(group, usage);
        }
        let (index, member) = (self.load(0), self.var());
        self.emit(Stmt::Pick { group, index, member });
        let owner = self.add_owner(member, maker);
        usage(self, owner);
    }

    fn walk(&mut self, group: Group, usage: impl FnOnce(&mut Self, Owner)) {
        // A count that the compiler cannot know keeps the loop from being unrolled.
        let skipped = if self.chance(75) { self.load(0).masked(1) } else { Expr::Const(0) };
        let count = Expr::Const(group.len as u64).with(Operator::Subtract, skipped);
        let member = self.var();
        let body = self.turn(|this| {
            let owner = this.add_owner(member, group.maker);
            usage(this, owner);
        });
        self.emit(Stmt::Walk { group, count, member, body });
    }

    pub(super) fn declare_latch(&mut self, handmade: bool) -> Var {
        let var = self.var();
        self.emit(Stmt::DeclareLatch { var, handmade });
        var
    }

    /// Starts several tasks, and waits for them all if it can.
    fn join(&mut self, maker: usize) {
        let group = self.tries(Feature::Containers, 70).then(|| self.create_group(maker));
        let singles: Vec<_> = (0..if group.is_some() { 0 } else { 2 }).map(|_| self.create(maker)).collect();
        let singles: Vec<_> = singles.into_iter().map(|owner| self.spend(owner)).collect();
        let for_all = |this: &mut Self, stmt: &dyn Fn(Var) -> Stmt| match group {
            Some(group) => this.walk(group, |this, owner| this.emit(stmt(owner.var))),
            None => this.block.extend(singles.iter().copied().map(stmt)),
        };
        let handmade = self.tries(Feature::HandmadeFrames, 80);
        let latch = self.declare_latch(handmade);
        let is_lazy = self.signatures[maker].design.is_lazy();
        for_all(self, &|task| Stmt::Launch { latch, task, is_lazy });
        self.statements(0..2);
        if self.can_await(maker) {
            self.emit(Stmt::Join(latch));
        }
        for_all(self, &|task| Stmt::Trace(Expr::Outcome(task)));
    }
}
