//! The join of `library/when_all.hpp`.

use super::cleanup::Cleanup;
use super::coroutine::Activation;
use super::machine::{Frame, Handle, Then};
use super::memory::Mortal;
use super::owners::Owner;
use super::{Exit, Flow};
use crate::cpp::design::{BRANCH, Join, Launching, Meddling, Waking};
use crate::cpp::syntax::Call;
use std::rc::Rc;

/// What the wrappers point to.
struct Countdown {
    design: Join,
    waiter: Handle,
    left: Rc<Mortal<usize>>,
    handles: Vec<Owner>,
}

impl Countdown {
    /// Returns whether this was the last to arrive.
    fn arrive(&self) -> Flow<bool> {
        let left = self.left.access(|left| {
            *left = left.wrapping_sub(1);
            *left
        })?;
        Ok(left == 0)
    }
}

impl<'p> Activation<'p> {
    pub async fn when_all(&mut self, design: Join, calls: &'p [Call]) -> Flow<u64> {
        let mut tasks = Vec::new();
        for call in calls {
            let task = self.call(call).await?;
            tasks.push(self.own(task));
        }
        let (waiter, frame) = self.begin_await()?;
        let transfers = design.launching == Launching::TransfersToLast;
        let left = Mortal::new(tasks.len() + usize::from(!transfers));
        self.cleanups.push(Cleanup::EndCount(left.clone()));
        // The first is destroyed first.
        let mut handles: Vec<_> = tasks.iter().map(|_| self.own(None)).collect();
        handles.reverse();
        let countdown = Rc::new(Countdown { design, waiter, left, handles });

        let mut wrappers = Vec::new();
        for (index, task) in tasks.iter().enumerate() {
            let (task, is_last) = (task.access(Option::take)?, index + 1 == tasks.len());
            let wrapper = self.machine.allocate(BRANCH, |handle, frame| {
                let activation = Self::of(&self.machine, handle, frame);
                Box::pin(activation.wrap(task, countdown.clone(), is_last))
            });
            self.machine.resume(wrapper)?;
            countdown.handles[index].access(|held| *held = Some(wrapper))?;
            wrappers.push(wrapper);
        }
        let last = wrappers.pop_if(|_| transfers);
        wrappers.into_iter().try_for_each(|wrapper| self.machine.resume(wrapper))?;
        if transfers || !countdown.arrive()? {
            frame.suspend(Then::Transfer(last)).await?;
        }

        countdown.handles.iter().try_fold(0u64, |total, owner| match owner.access(|held| *held)? {
            Some(wrapper) => {
                Ok(total.wrapping_mul(3).wrapping_add(self.machine.promise(wrapper)?.outcome()?))
            }
            None => Ok(total),
        })
    }

    /// The life of a wrapper.
    async fn wrap(mut self, task: Option<Handle>, countdown: Rc<Countdown>, is_last: bool) -> Flow {
        let ((_, frame), task) = (self.this()?, self.own(task));
        frame.has_children.set(true);
        match self.run_branch(&frame, task, &countdown, is_last).await {
            Err(Exit::Destroyed) => self.unwind(0, Ok(())),
            _ => Err(Exit::Invalid),
        }
    }

    async fn run_branch(&mut self, frame: &Frame, task: Owner, countdown: &Countdown, is_last: bool) -> Flow {
        frame.suspend(Then::Transfer(None)).await?;
        frame.started.set(true);
        let mark = self.cleanups.len();
        let result = self.await_task(task).await.map(|value| frame.result.set(value));
        match self.unwind(mark, result) {
            Err(Exit::Throw(exception)) => self.unhandled_exception(frame, exception).await?,
            other => other?,
        }
        frame.done.set(true);
        if is_last {
            self.meddle(countdown)?;
        }
        let next = countdown.arrive()?.then_some(countdown.waiter);
        let then = match countdown.design.waking {
            Waking::Transfer => Then::Transfer(next),
            Waking::Nested => Then::Resume(next),
        };
        frame.suspend(then).await
    }

    fn meddle(&self, countdown: &Countdown) -> Flow {
        let [first, .., last] = &countdown.handles[..] else { unreachable!("a join has two tasks at least") };
        match countdown.design.meddling {
            Meddling::Nothing => Ok(()),
            Meddling::Steal => self.machine.keep(first.access(Option::take)?),
            Meddling::Swap => {
                let taken = first.access(Option::take)?;
                let other = last.access(|held| std::mem::replace(held, taken))?;
                first.access(|held| *held = other)
            }
        }
    }
}
