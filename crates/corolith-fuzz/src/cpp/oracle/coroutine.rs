//! The life of one call: its parameters, variables and cleanups, and how its body ends.

use super::machine::{Frame, Handle, Machine, Task, Then, poll_once};
use super::memory::{Mortal, Numbers, Storage};
use super::{Exit, Flow};
use crate::cpp::design::{Design, Errors};
use crate::cpp::syntax::{Arg, Call, Object, Param, Var};
use std::cell::Cell;
use std::collections::HashMap;
use std::rc::Rc;
use std::task::Poll;

/// A task or generator object. It is empty once moved from.
pub type Owner = Rc<Mortal<Option<Handle>>>;

/// The destructor of a local, a parameter or a temporary.
pub enum Cleanup {
    EndLifetime(Storage),
    Destroy(Owner),
    Record(u64),
    RecordElement(Storage),
    Unexpose,
    /// Of an awaiter: holds the slot to empty while it still waits.
    Cancel(u64, Rc<Cell<Option<usize>>>),
}

/// An evaluated argument.
enum Passed {
    Number(u64),
    Address(Storage),
    Owned(Option<Handle>),
    Lent(Owner),
}

pub struct Activation<'p> {
    pub machine: Rc<Machine<'p>>,
    /// `None` in the driver.
    this: Option<(Handle, Rc<Frame>)>,
    /// A pointer maps to what it points to.
    pub storage: HashMap<Var, Storage>,
    owners: HashMap<Var, Owner>,
    pub cleanups: Vec<Cleanup>,
}

impl<'p> Activation<'p> {
    fn new(machine: &Rc<Machine<'p>>) -> Self {
        Self {
            machine: machine.clone(),
            this: None,
            storage: HashMap::new(),
            owners: HashMap::new(),
            cleanups: Vec::new(),
        }
    }

    pub fn drive(machine: &Rc<Machine<'p>>, input: u64) -> Flow {
        let mut driver = Self::new(machine);
        driver.declare(machine.program.input, input);
        match poll_once(&mut driver.block(&machine.program.driver)) {
            Poll::Ready(result) => result,
            Poll::Pending => unreachable!("the driver has no frame to suspend"),
        }
    }

    pub fn this(&self) -> Flow<(Handle, Rc<Frame>)> {
        self.this.clone().ok_or(Exit::Invalid)
    }

    pub fn declare(&mut self, object: Object, first: u64) -> Storage {
        let storage = Mortal::new(Numbers::progression(object.element, object.len, first));
        self.storage.insert(object.var, storage.clone());
        self.cleanups.push(Cleanup::EndLifetime(storage.clone()));
        storage
    }

    pub fn storage(&self, object: Object) -> Flow<Storage> {
        self.storage.get(&object.var).cloned().ok_or(Exit::Invalid)
    }

    /// Destroys the coroutine when the current scope or full-expression ends.
    pub fn own(&mut self, handle: Option<Handle>) -> Owner {
        let owner = Mortal::new(handle);
        self.cleanups.push(Cleanup::Destroy(owner.clone()));
        owner
    }

    pub fn declare_owner(&mut self, var: Var, handle: Option<Handle>) {
        let owner = self.own(handle);
        self.owners.insert(var, owner);
    }

    pub fn owner(&self, var: Var) -> Flow<Owner> {
        self.owners.get(&var).cloned().ok_or(Exit::Invalid)
    }

    pub fn handle(&self, var: Var) -> Flow<Handle> {
        self.owner(var)?.access(|handle| *handle)?.ok_or(Exit::Invalid)
    }

    pub fn guard(&mut self, id: u64) {
        self.machine.record(id);
        self.cleanups.push(Cleanup::Record(!id));
    }

    /// Runs the cleanups pushed since there were `mark` of them, and passes `flow` on.
    pub fn unwind<T>(&mut self, mark: usize, flow: Flow<T>) -> Flow<T> {
        if matches!(flow, Err(Exit::Invalid)) {
            return flow;
        }
        let machine = &self.machine;
        for cleanup in self.cleanups.drain(mark..).rev() {
            match cleanup {
                Cleanup::EndLifetime(storage) => drop(storage.end()?),
                Cleanup::Destroy(owner) => machine.destroy(owner.end()?)?,
                Cleanup::Record(event) => machine.record(event),
                Cleanup::RecordElement(storage) => machine.record(storage.access(|numbers| numbers.get(0))?),
                Cleanup::Unexpose => drop(machine.exposed.take()),
                Cleanup::Cancel(value, waiting) => {
                    machine.record(value);
                    if let Some(slot) = waiting.get() {
                        machine.slots[slot].set(None);
                    }
                }
            }
        }
        flow
    }

    /// Calls a coroutine. Returns the handle unless the coroutine owns itself.
    pub fn call<'a>(&'a mut self, call: &'p Call) -> Task<'a, Option<Handle>> {
        Box::pin(async move {
            let mut args = Vec::new();
            for arg in &call.args {
                args.push(match arg {
                    Arg::Number(value) => Passed::Number(self.evaluate(value).await?),
                    Arg::Address(address) => Passed::Address(self.address(address).await?),
                    Arg::Move(var) => Passed::Owned(self.owner(*var)?.access(Option::take)?),
                    Arg::Lend(var) => Passed::Lent(self.owner(*var)?),
                    Arg::Temporary(call) => Passed::Owned(self.call(call).await?),
                });
            }
            self.ramp(call.callee, args)
        })
    }

    fn ramp(&self, index: usize, args: Vec<Passed>) -> Flow<Option<Handle>> {
        let coroutine = &self.machine.program.coroutines[index];
        let mut callee = Self::new(&self.machine);
        for (param, arg) in coroutine.params.iter().zip(args) {
            callee.bind(param, arg);
        }
        let handle = self.machine.allocate(coroutine.design, |handle, frame| {
            callee.this = Some((handle, frame));
            Box::pin(callee.live(index))
        });
        // Compilers disagree on who frees what when an exception leaves a ramp.
        self.machine.resume(handle).or(Err(Exit::Invalid))?;
        Ok((!matches!(coroutine.design, Design::Detached(_))).then_some(handle))
    }

    fn bind(&mut self, param: &Param, arg: Passed) {
        match (param, arg) {
            (Param::Value(object) | Param::Depth(object) | Param::Record(object), Passed::Number(first)) => {
                self.declare(*object, first);
            }
            (Param::Token(_), Passed::Number(id)) => self.guard(id),
            (Param::Pointer(pointer), Passed::Address(target)) => {
                self.storage.insert(pointer.var, target);
            }
            (Param::Owned { var, .. }, Passed::Owned(handle)) => self.declare_owner(*var, handle),
            (Param::Lent { var, .. }, Passed::Lent(owner)) => {
                self.owners.insert(*var, owner);
            }
            _ => unreachable!("an argument does not fit {param:?}"),
        }
    }

    /// Everything from the initial suspend to the destruction of the parameters.
    async fn live(mut self, index: usize) -> Flow {
        match self.run(index).await {
            Ok(()) | Err(Exit::Destroyed) => self.unwind(0, Ok(())),
            Err(_) => Err(Exit::Invalid),
        }
    }

    async fn run(&mut self, index: usize) -> Flow {
        let (_, frame) = self.this()?;
        if frame.design.is_lazy() {
            frame.suspend(Then::Transfer(None)).await?;
        }
        self.machine.entered.borrow_mut()[index] = true;
        let program = self.machine.program;
        let error = match self.block(&program.coroutines[index].body).await {
            Ok(()) | Err(Exit::Return) => None,
            Err(Exit::Throw(code)) => Some(code),
            Err(other) => return Err(other),
        };
        if let Design::Detached(_) = frame.design {
            error.into_iter().for_each(|code| self.machine.record(code));
            return Ok(());
        }
        frame.done.set(true);
        match (error, frame.design.errors()) {
            (Some(_), Errors::Abort) => return Err(Exit::Invalid),
            (Some(code), Errors::Rethrow) => return frame.suspend(Then::Throw(code)).await,
            _ => frame.error.set(error),
        }
        frame.suspend(Then::Transfer(frame.parent.get())).await
    }
}
