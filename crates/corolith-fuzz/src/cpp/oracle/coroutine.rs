//! The life of one call: its parameters, variables and cleanups, and how its body ends.

use super::cleanup::Cleanup;
use super::handles::HandleValue;
use super::machine::{Frame, Handle, Machine, Task, Then, poll_once};
use super::memory::Storage;
use super::owners::Owner;
use super::{Exception, Exit, Flow};
use crate::cpp::design::{Allocator, Design, Ending, Errors};
use crate::cpp::syntax::{Arg, Block, Call, Object, Param, Var};
use std::collections::HashMap;
use std::rc::Rc;
use std::task::Poll;

/// An evaluated argument.
enum Passed {
    Number(u64),
    Address(Storage),
    Owned(Option<Handle>),
    Lent(Owner),
}

pub struct Activation<'p> {
    pub machine: Rc<Machine<'p>>,
    /// `None` in the driver and the hook.
    this: Option<(Handle, Rc<Frame>)>,
    /// A pointer maps to what it points to.
    pub storage: HashMap<Var, Storage>,
    pub owners: HashMap<Var, Owner>,
    pub groups: HashMap<Var, Vec<Owner>>,
    pub handles: HashMap<Var, HandleValue>,
    pub cleanups: Vec<Cleanup<'p>>,
    /// How many suspend points it has reached.
    pub awaits: u32,
}

impl<'p> Activation<'p> {
    pub fn new(machine: &Rc<Machine<'p>>) -> Self {
        Self {
            machine: machine.clone(),
            this: None,
            storage: HashMap::new(),
            owners: HashMap::new(),
            groups: HashMap::new(),
            handles: HashMap::new(),
            cleanups: Vec::new(),
            awaits: 0,
        }
    }

    /// That of a coroutine of the library.
    pub fn of(machine: &Rc<Machine<'p>>, handle: Handle, frame: Rc<Frame>) -> Self {
        Self { this: Some((handle, frame)), ..Self::new(machine) }
    }

    pub fn drive(machine: &Rc<Machine<'p>>, input: u64) -> Flow {
        let mut driver = Self::new(machine);
        driver.declare(machine.program.input, input)?;
        driver.run_to_end(&machine.program.driver)
    }

    /// Runs a block of an ordinary function.
    pub fn run_to_end(&mut self, block: &'p Block) -> Flow {
        self.machine.log.note_function(block);
        match poll_once(&mut self.block(block)) {
            Poll::Ready(result) => result,
            Poll::Pending => unreachable!("an ordinary function has no suspends"),
        }
    }

    pub fn this(&self) -> Flow<(Handle, Rc<Frame>)> {
        self.this.clone().ok_or(Exit::Invalid)
    }

    pub fn begin_await(&mut self) -> Flow<(Handle, Rc<Frame>)> {
        self.awaits += 1;
        self.this()
    }

    pub fn declare(&mut self, object: Object, first: u64) -> Flow<Storage> {
        let storage = Storage::zeros(object.element, object.len);
        storage.fill(object.len, first)?;
        self.storage.insert(object.var, storage.clone());
        self.cleanups.push(Cleanup::EndLifetime(storage.clone()));
        Ok(storage)
    }

    pub fn storage(&self, object: Object) -> Flow<Storage> {
        let local = self.storage.get(&object.var).cloned();
        local.or_else(|| self.machine.static_storage(object.var)).ok_or(Exit::Invalid)
    }

    pub fn guard(&mut self, id: u64) {
        self.machine.record(id);
        self.cleanups.push(Cleanup::Record(!id));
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
        self.call_allocator(coroutine.design)?;
        let mut callee = Self::new(&self.machine);
        for (param, arg) in coroutine.params.iter().zip(args) {
            callee.bind(param, arg)?;
        }
        let handle = self.machine.allocate(coroutine.design, |handle, frame| {
            callee.this = Some((handle, frame));
            Box::pin(callee.live(index))
        });
        // Compilers disagree on who frees what when an exception leaves a ramp.
        self.machine.resume(handle).or(Err(Exit::Invalid))?;
        Ok((!matches!(coroutine.design, Design::Detached(_))).then_some(handle))
    }

    /// What a program can see of a frame's `operator new` or `operator delete`.
    fn call_allocator(&self, design: Design) -> Flow {
        match design.allocator() {
            Allocator::Hooked => self.machine.call_hook().or(Err(Exit::Invalid)),
            Allocator::Global | Allocator::Custom => Ok(()),
        }
    }

    fn bind(&mut self, param: &Param, arg: Passed) -> Flow {
        match (param, arg) {
            (Param::Value(object) | Param::Depth(object) | Param::Record(object), Passed::Number(first)) => {
                self.declare(*object, first)?;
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
        Ok(())
    }

    /// Everything from the initial suspend to the release of the frame.
    async fn live(mut self, index: usize) -> Flow {
        match self.run(index).await {
            Ok(()) | Err(Exit::Destroyed) => self.unwind(0, Ok(()))?,
            Err(_) => return Err(Exit::Invalid),
        }
        self.call_allocator(self.machine.program.coroutines[index].design)
    }

    async fn run(&mut self, index: usize) -> Flow {
        let (_, frame) = self.this()?;
        let coroutine = &self.machine.program.coroutines[index];
        frame.has_children.set(coroutine.has_children);
        if frame.design.is_lazy() {
            frame.suspend(Then::Transfer(None)).await?;
        }
        self.machine.entered.borrow_mut()[index] = true;
        frame.started.set(true);
        self.machine.log.note_function(&coroutine.body);
        match self.block(&coroutine.body).await {
            Ok(()) | Err(Exit::Return) => {}
            Err(Exit::Throw(exception)) => self.unhandled_exception(&frame, exception).await?,
            Err(other) => return Err(other),
        }
        self.final_suspend().await
    }

    pub async fn unhandled_exception(&self, frame: &Frame, exception: Exception) -> Flow {
        match (frame.design, frame.design.errors()) {
            (Design::Detached(_), _) => self.machine.record(exception.code),
            (_, Errors::Store) => frame.error.set(Some(exception.code)),
            (_, Errors::Abort) => return Err(Exit::Invalid),
            (_, Errors::Rethrow) => {
                frame.done.set(true);
                return frame.suspend(Then::Throw(exception)).await;
            }
        }
        self.machine.end_catch(exception)
    }

    async fn final_suspend(&self) -> Flow {
        let (_, frame) = self.this()?;
        if matches!(frame.design, Design::Detached(_)) || frame.detached.get() {
            return Ok(());
        }
        frame.done.set(true);
        let parent = frame.parent.get();
        let Some(receiver) = frame.receiver.take() else {
            return frame.suspend(Then::Transfer(parent)).await;
        };
        receiver.access(Option::take)?;
        let slot = &self.machine.slots[0];
        let posts = frame.design.ending() == Ending::FreesAndPosts && frame.result.get() % 2 == 1;
        let next = if posts && slot.get().is_none() { slot.replace(parent) } else { parent };
        frame.suspend(Then::DestroyAndTransfer(next)).await
    }
}
