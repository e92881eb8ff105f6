//! Crowds of sleeping coroutines, deep recursion and relays.

use super::cleanup::Cleanup;
use super::coroutine::Activation;
use super::handles::HandleValue;
use super::machine::Then;
use super::{Exit, Flow, require};
use crate::cpp::syntax::{Block, HandleExpr, Object, Var};

impl<'p> Activation<'p> {
    /// Keeps the crowd's vacant places as a group, the next one last.
    pub fn declare_crowd(&mut self, var: Var, capacity: u64) {
        self.allocate_for_scope();
        let mut places: Vec<_> = (0..capacity).map(|_| self.own(None)).collect();
        places.reverse();
        self.groups.insert(var, places);
    }

    pub fn enlist(&mut self, crowd: Var, member: Var) -> Flow {
        if self.machine.frame(self.handle(member)?)?.done.get() {
            return Ok(());
        }
        let place = self.groups.get_mut(&crowd).and_then(Vec::pop).ok_or(Exit::Invalid)?;
        let handle = self.owner(member)?.access(Option::take)?;
        place.access(|held| *held = handle)
    }

    pub async fn pass_on(&mut self, handle: Var) -> Flow {
        let next = match self.handle_value(HandleExpr::Local(handle))? {
            HandleValue::Frame(next) => Some(next),
            HandleValue::Null | HandleValue::Noop => None,
        };
        self.begin_await()?.1.suspend(Then::PassOn(next)).await
    }

    /// Runs the levels as a loop whose scopes all end together, which spares the oracle's own stack.
    pub async fn descend(&mut self, level: Object, count: u64, body: &'p Block) -> Flow {
        let (mark, outer) = (self.cleanups.len(), self.machine.log.nesting());
        let flow = self.enter_levels(level, count, body).await;
        self.machine.log.set_nesting(outer);
        // Such a destructor would find the variables of the innermost level.
        require(!self.cleanups[mark..].iter().any(|cleanup| matches!(cleanup, Cleanup::Run(_))))?;
        self.unwind(mark, flow)
    }

    async fn enter_levels(&mut self, level: Object, count: u64, body: &'p Block) -> Flow {
        for number in (1..=count).rev() {
            self.machine.log.set_nesting(self.machine.log.nesting() + 1);
            self.declare(level, number)?;
            self.statements(body).await?;
        }
        Ok(())
    }
}
