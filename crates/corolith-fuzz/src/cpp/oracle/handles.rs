//! Handles as values, which a program compares and asks whether they are done.

use super::coroutine::Activation;
use super::machine::{Handle, Machine};
use super::{Exit, Flow, require};
use crate::cpp::syntax::{HandleExpr, HandleSource};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum HandleValue {
    Null,
    Noop,
    Frame(Handle),
}

impl Machine<'_> {
    /// What `status` in `library/handles.hpp` returns.
    pub fn status(&self, handle: HandleValue) -> Flow<u64> {
        Ok(match handle {
            HandleValue::Null => 0,
            HandleValue::Noop => 1,
            HandleValue::Frame(handle) => 1 + u64::from(self.frame(handle)?.done.get()),
        })
    }

    /// A freed frame's address may be used again, and two no-op handles may or may not be equal.
    pub fn are_same(&self, handles: [HandleValue; 2]) -> Flow<bool> {
        require(handles != [HandleValue::Noop; 2])?;
        for handle in handles {
            if let HandleValue::Frame(handle) = handle {
                self.promise(handle)?;
            }
        }
        Ok(handles[0] == handles[1])
    }
}

impl Activation<'_> {
    pub fn handle_value(&self, expr: HandleExpr) -> Flow<HandleValue> {
        let handle = match expr {
            HandleExpr::Local(var) => return self.handles.get(&var).copied().ok_or(Exit::Invalid),
            HandleExpr::Owned(var) => self.held(var)?,
            HandleExpr::Parked(slot) => self.machine.slots[slot].get(),
            HandleExpr::Kept => self.machine.kept.get(),
        };
        Ok(handle.map_or(HandleValue::Null, HandleValue::Frame))
    }

    pub fn find_handle(&mut self, source: HandleSource) -> Flow<HandleValue> {
        match source {
            HandleSource::Own => Ok(HandleValue::Frame(self.begin_await()?.0)),
            HandleSource::Parent => {
                Ok(self.begin_await()?.1.parent.get().map_or(HandleValue::Noop, HandleValue::Frame))
            }
            HandleSource::Copy(expr) => self.handle_value(expr),
        }
    }
}
