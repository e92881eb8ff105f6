//! Evaluates expressions, `co_await` among them.

use super::cleanup::Cleanup;
use super::coroutine::Activation;
use super::machine::{Task, Then};
use super::memory::{Storage, mix};
use super::owners::Owner;
use super::{Exit, Flow, require};
use crate::cpp::design::{Awaiting, Design, Start};
use crate::cpp::syntax::{Action, Address, Awaiter, Expr, Extra, Operator, Place};
use std::cell::Cell;
use std::rc::Rc;

impl<'p> Activation<'p> {
    /// Evaluates an expression, and destroys its temporaries.
    pub async fn full_expression(&mut self, expr: &'p Expr) -> Flow<u64> {
        let mark = self.cleanups.len();
        let value = self.evaluate(expr).await;
        self.unwind(mark, value)
    }

    pub fn evaluate<'a>(&'a mut self, expr: &'p Expr) -> Task<'a, u64> {
        Box::pin(async move {
            Ok(match expr {
                Expr::Const(value) => *value,
                Expr::Load(place) => self.place(place).await?.get()?,
                Expr::Binary(operator, left, right) => {
                    apply(*operator, self.evaluate(left).await?, self.evaluate(right).await?)
                }
                Expr::Pair(left, right) => mix(self.evaluate(left).await?, self.evaluate(right).await?),
                Expr::And(left, right) => {
                    u64::from(self.evaluate(left).await? != 0 && self.evaluate(right).await? != 0)
                }
                Expr::Conditional(condition, a, b) => {
                    let chosen = if self.evaluate(condition).await? != 0 { a } else { b };
                    self.evaluate(chosen).await?
                }
                Expr::Digest(address) => self.address(address).await?.digest(address.extent().len)?,
                Expr::ThreadLocal | Expr::ThreadIdentity => self.machine.thread.get(),
                Expr::Guarded(id, value) => {
                    let id = self.evaluate(id).await?;
                    self.guard(id);
                    self.evaluate(value).await?
                }
                Expr::Await(awaiter) => self.await_awaiter(awaiter).await?,
                Expr::AwaitCall(call) => {
                    let child = self.call(call).await?;
                    let temporary = self.own(child);
                    self.await_task(temporary).await?
                }
                Expr::AwaitTask(var) => self.await_task(self.owner(*var)?).await?,
                Expr::WhenAll(design, calls) => self.when_all(*design, calls).await?,
                Expr::Outcome(var) => self.machine.promise(self.handle(*var)?)?.outcome()?,
                Expr::Status(handle) => self.machine.status(self.handle_value(*handle)?)?,
                Expr::SameHandle(left, right) => {
                    self.machine.are_same([self.handle_value(*left)?, self.handle_value(*right)?])?.into()
                }
                Expr::SameOrder(..) => 1,
                Expr::Dispatch { code, value } => {
                    dispatch(self.evaluate(code).await?, self.evaluate(value).await?)
                }
            })
        })
    }

    pub async fn place(&mut self, place: &'p Place) -> Flow<Storage> {
        let index = self.evaluate(&place.index).await? % place.object.len as u64;
        Ok(self.storage(place.object)?.at(index as usize))
    }

    pub async fn address(&mut self, address: &'p Address) -> Flow<Storage> {
        let object = match address {
            Address::Of(object) | Address::Laundered(object) => object,
            Address::Slice { whole, start, len } => {
                let start = self.evaluate(start).await? % (whole.len - len + 1) as u64;
                return Ok(self.storage(*whole)?.at(start as usize));
            }
            Address::Select(condition, a, b) => {
                if self.evaluate(condition).await? != 0 {
                    a
                } else {
                    b
                }
            }
        };
        self.storage(*object)
    }

    async fn await_awaiter(&mut self, awaiter: &'p Awaiter) -> Flow<u64> {
        let ready = self.evaluate(&awaiter.ready).await? != 0;
        let mut value = self.evaluate(&awaiter.value).await?;
        if !ready {
            value = value.wrapping_mul(3).wrapping_add(1);
        }
        let waiting = Rc::new(Cell::new((!ready).then_some(awaiter.slot)));
        match awaiter.extra {
            Extra::Cancel => self.cleanups.push(Cleanup::Cancel(value, waiting.clone())),
            Extra::OpaqueCall if !ready => self.machine.record(value),
            _ => {}
        }
        if !ready {
            self.await_suspend(awaiter, value).await?;
        }
        waiting.set(None);
        if awaiter.extra == Extra::ThrowIfEven && value.is_multiple_of(2) {
            return Err(Exit::error(value));
        }
        Ok(value)
    }

    async fn await_suspend(&mut self, awaiter: &Awaiter, value: u64) -> Flow {
        let (this, frame) = self.begin_await()?;
        let park = || self.machine.slots[awaiter.slot].replace(Some(this));
        let then = match awaiter.action {
            Action::Decline => return Ok(()),
            Action::ParkIfOdd | Action::DestroyIfOdd if value.is_multiple_of(2) => return Ok(()),
            Action::Throw => return Err(Exit::error(value)),
            Action::Pause => Then::Transfer(None),
            Action::Park | Action::ParkIfOdd => {
                park();
                Then::Transfer(None)
            }
            Action::Swap => Then::Transfer(park()),
            Action::TransferToSelf | Action::TransferViaProxy => Then::Transfer(Some(this)),
            Action::TransferToParent => Then::Transfer(frame.parent.get()),
            Action::ResumeSelf => Then::Resume(Some(this)),
            Action::ResumeParent => Then::Resume(frame.parent.get()),
            Action::ResumeOnThread => Then::ResumeOnThread,
            Action::DestroySelf | Action::DestroyIfOdd => Then::DestroyAndTransfer(None),
        };
        frame.suspend(then).await
    }

    pub async fn await_task(&mut self, mut owner: Owner) -> Flow<u64> {
        let (this, frame) = self.begin_await()?;
        let handle = owner.access(|handle| *handle)?.ok_or(Exit::Invalid)?;
        let child = self.machine.frame(handle)?;
        let Design::Task(task) = child.design else {
            unreachable!("only tasks are awaited");
        };
        if matches!(task.awaiting, Awaiting::Consuming | Awaiting::Receiving) {
            owner = self.own(owner.access(Option::take)?);
        }
        let checks_done =
            task.start == Start::Eager || matches!(task.awaiting, Awaiting::Separate | Awaiting::Receiving);
        let mut ready = checks_done && child.done.get();
        if !ready && task.start == Start::Nested {
            self.machine.resume(handle)?;
            ready = self.machine.frame(handle)?.done.get();
        }
        if !ready {
            child.parent.set(Some(this));
            child.receiver.set((task.awaiting == Awaiting::Receiving).then(|| owner.clone()));
            let next = (task.start == Start::Transfer).then_some(handle);
            frame.suspend(Then::Transfer(next)).await?;
        }
        match owner.access(|held| *held)? {
            // The child has handed over its outcome, and is gone.
            None if task.awaiting == Awaiting::Receiving => return child.outcome(),
            // An awaiter that borrows has a copy of the handle.
            None => require(task.awaiting == Awaiting::Separate)?,
            Some(_) => {}
        }
        let outcome = self.machine.promise(handle)?.outcome();
        if task.awaiting == Awaiting::Consuming {
            self.machine.destroy(owner.access(Option::take)?)?;
        }
        outcome
    }
}

/// What `dispatch` in `library/values.hpp` returns.
fn dispatch(code: u64, value: u64) -> u64 {
    let step = |value: u64, bit: u32| {
        if code >> bit & 1 == 0 { value.wrapping_add(code) } else { value.wrapping_mul(3) }
    };
    (0..4).fold(value, step)
}

fn apply(operator: Operator, left: u64, right: u64) -> u64 {
    match operator {
        Operator::Add => left.wrapping_add(right),
        Operator::Subtract => left.wrapping_sub(right),
        Operator::Multiply => left.wrapping_mul(right),
        Operator::Xor => left ^ right,
        Operator::BitAnd => left & right,
        Operator::ShiftRight => left >> (right % 8),
        Operator::Less => u64::from(left < right),
    }
}
