//! `setjmp` and `longjmp`.

use super::cleanup::Cleanup;
use super::coroutine::Activation;
use super::{Exit, Flow, require};
use crate::cpp::syntax::{Block, Goal};
use std::cell::Cell;

/// The program's one `jmp_buf`.
#[derive(Default)]
pub struct Landing {
    pub armed: Cell<bool>,
    times_set: Cell<u32>,
}

impl Landing {
    pub fn jump_if_armed(&self) -> Flow {
        if self.armed.take() { Err(Exit::Jump) } else { Ok(()) }
    }
}

impl<'p> Activation<'p> {
    pub async fn landing(&mut self, armed: bool, body: &'p Block, handler: &'p Block) -> Flow {
        let landing = &self.machine.landing;
        landing.armed.set(armed);
        landing.times_set.set(landing.times_set.get() + 1);
        let before = self.must_not_change()?;
        match self.block(body).await {
            Err(Exit::Jump) => {
                require(self.must_not_change()? == before)?;
                self.machine.meet(Goal::Land);
                self.block(handler).await
            }
            other => other,
        }
    }

    /// Between `setjmp` and `longjmp`, the buffer must not be set again and the caller must not
    /// suspend. A local that is written has an indeterminate value afterwards.
    fn must_not_change(&self) -> Flow<(u32, u32, u64)> {
        let writes = self.cleanups.iter().map(|cleanup| match cleanup {
            Cleanup::EndLifetime(storage) => storage.writes(),
            _ => Ok(0),
        });
        Ok((self.machine.landing.times_set.get(), self.awaits, writes.sum::<Flow<u64>>()?))
    }
}
