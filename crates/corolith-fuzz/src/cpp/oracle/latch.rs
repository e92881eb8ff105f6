//! The latches of `library/latches.hpp`. Both kinds behave as one frame whose parent is the waiter.

use super::cleanup::Cleanup;
use super::coroutine::Activation;
use super::machine::{Frame, Machine, Then};
use super::memory::Storage;
use super::{Exit, Flow};
use crate::cpp::design::LATCH_COUNTER;
use crate::cpp::syntax::{Object, Scalar, Shape, Var};
use std::rc::Rc;

impl Activation<'_> {
    pub fn declare_latch(&mut self, var: Var) -> Flow {
        let pending = self.declare(pending_count(var), 1)?;
        let counter = |_, frame| Box::pin(count(self.machine.clone(), frame, pending.clone())) as _;
        let handle = self.machine.allocate(LATCH_COUNTER, counter);
        self.machine.resume(handle)?;
        self.declare_owner(var, Some(handle));
        self.cleanups.push(Cleanup::RecordElement(pending));
        Ok(())
    }

    pub fn signal(&self, latch: Var) -> Flow {
        self.storage(pending_count(latch))?.add(1)?;
        self.machine.resume(self.handle(latch)?)
    }

    pub fn launch(&self, latch: Var, task: Var, is_lazy: bool) -> Flow {
        let handle = self.handle(task)?;
        let child = self.machine.frame(handle)?;
        if child.done.get() {
            return Ok(());
        }
        self.storage(pending_count(latch))?.add(1)?;
        child.parent.set(Some(self.handle(latch)?));
        if is_lazy { self.machine.resume(handle) } else { Ok(()) }
    }

    pub async fn join(&mut self, latch: Var) -> Flow {
        let (this, frame) = self.begin_await()?;
        self.machine.frame(self.handle(latch)?)?.parent.set(Some(this));
        match self.storage(pending_count(latch))?.add(-1)? {
            0 => Ok(()),
            _ => frame.suspend(Then::Transfer(None)).await,
        }
    }
}

fn pending_count(var: Var) -> Object {
    Object { var, element: Scalar::U64, len: 1, shape: Shape::Single }
}

async fn count(machine: Rc<Machine<'_>>, frame: Rc<Frame>, pending: Storage) -> Flow {
    let mut next = None;
    while frame.suspend(Then::Transfer(next)).await != Err(Exit::Destroyed) {
        machine.record(pending.get()?);
        next = if pending.add(-1)? == 0 { frame.parent.get() } else { None };
    }
    Ok(())
}
