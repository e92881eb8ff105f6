//! Destructors, and the leaving of scopes.

use super::coroutine::Activation;
use super::memory::{HeapBlock, Mortal, Storage};
use super::owners::Owner;
use super::{Exit, Flow, require};
use crate::cpp::syntax::Block;
use std::cell::Cell;
use std::rc::Rc;

/// The destructor of a local, a parameter or a temporary.
pub enum Cleanup<'p> {
    /// The only one that is trivial in C++.
    EndLifetime(Storage),
    /// Of the counter of a `when_all`.
    EndCount(Rc<Mortal<usize>>),
    Destroy(Owner),
    Free(HeapBlock),
    Record(u64),
    RecordElement(Storage),
    Unexpose,
    StopListening,
    /// Of an awaiter: holds the slot to empty while it still waits.
    Cancel(u64, Rc<Cell<Option<usize>>>),
    Run(&'p Block),
    /// Holds the first block of the arena.
    ResetArena(HeapBlock),
}

impl<'p> Activation<'p> {
    /// Runs the cleanups pushed since there were `mark` of them, and passes `flow` on.
    pub fn unwind<T>(&mut self, mark: usize, flow: Flow<T>) -> Flow<T> {
        if matches!(flow, Err(Exit::Invalid)) {
            return flow;
        }
        for cleanup in self.cleanups.split_off(mark).into_iter().rev() {
            require(!matches!(flow, Err(Exit::Jump)) || matches!(cleanup, Cleanup::EndLifetime(_)))?;
            // Nothing may leave a destructor but by its end.
            self.clean(cleanup).or(Err(Exit::Invalid))?;
        }
        flow
    }

    fn clean(&mut self, cleanup: Cleanup<'p>) -> Flow {
        let machine = &self.machine;
        match cleanup {
            Cleanup::EndLifetime(storage) => storage.end()?,
            Cleanup::EndCount(count) => drop(count.end()?),
            Cleanup::Destroy(owner) => machine.dispose(owner.end()?)?,
            Cleanup::Free(block) => machine.heap.free(block),
            Cleanup::Record(event) => machine.record(event),
            Cleanup::RecordElement(storage) => machine.record(storage.get()?),
            Cleanup::Unexpose => drop(machine.exposed.take()),
            Cleanup::StopListening => machine.listener.set(None),
            Cleanup::Cancel(value, waiting) => {
                machine.record(value);
                if let Some(slot) = waiting.get() {
                    machine.slots[slot].set(None);
                }
            }
            Cleanup::Run(block) => self.run_to_end(block)?,
            Cleanup::ResetArena(first) => machine.heap.require_free_from(first)?,
        }
        Ok(())
    }
}
