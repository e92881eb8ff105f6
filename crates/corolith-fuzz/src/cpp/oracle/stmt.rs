//! Executes statements.

use super::cleanup::Cleanup;
use super::coroutine::Activation;
use super::machine::{Task, Then};
use super::memory::Mortal;
use super::{Exception, Exit, Flow, require};
use crate::cpp::syntax::{Block, DETACHED_SLOT, Expr, Goal, Object, Stmt, Var};

impl<'p> Activation<'p> {
    pub fn block<'a>(&'a mut self, block: &'p Block) -> Task<'a> {
        Box::pin(async move {
            let mark = self.cleanups.len();
            let flow = self.statements(block).await;
            self.unwind(mark, flow)
        })
    }

    /// Runs a block, and leaves its locals alive.
    pub fn statements<'a>(&'a mut self, block: &'p Block) -> Task<'a> {
        Box::pin(async move {
            self.machine.count_step()?;
            for stmt in block {
                self.statement(stmt).await?;
            }
            Ok(())
        })
    }

    async fn statement(&mut self, stmt: &'p Stmt) -> Flow {
        let machine = self.machine.clone();
        let mark = self.cleanups.len();
        match stmt {
            Stmt::Declare(object, value) => {
                let value = self.full_expression(value).await?;
                self.declare(*object, value)?;
            }
            Stmt::DeclareArray { array, fill, .. } => {
                let first = self.evaluate(&fill.first).await?;
                self.declare(*array, first)?;
            }
            Stmt::DeclarePointer(pointer, target) | Stmt::Repoint(pointer, target) => {
                let target = self.address(target).await?;
                self.storage.insert(pointer.var, target);
            }
            Stmt::Assign(place, value) => {
                let value = self.evaluate(value).await?;
                self.place(place).await?.set(value)?;
                self.unwind(mark, Ok(()))?;
            }
            Stmt::Refill(target, fill) => {
                let first = self.evaluate(&fill.first).await?;
                self.address(target).await?.fill(target.extent().len, first)?;
            }
            Stmt::Trace(event) => {
                machine.record(self.evaluate(event).await?);
                self.unwind(mark, Ok(()))?;
            }
            Stmt::Guard(_, id) => {
                let id = self.evaluate(id).await?;
                self.guard(id);
            }
            Stmt::Watch(_, target) => {
                let target = self.address(target).await?;
                self.cleanups.push(Cleanup::RecordElement(target));
            }
            Stmt::Expose(_, target) => {
                machine.exposed.replace(Some(self.address(target).await?));
                self.cleanups.push(Cleanup::Unexpose);
            }
            Stmt::Poke => machine.poke()?,
            Stmt::Scope(body) => self.block(body).await?,
            Stmt::If(condition, then, otherwise) => {
                let taken = self.full_expression(condition).await? != 0;
                self.block(if taken { then } else { otherwise }).await?;
            }
            Stmt::Loop(counter, count, body) => {
                let count = self.full_expression(count).await?;
                for remaining in (1..=count).rev() {
                    if !self.iteration(*counter, remaining, body).await? {
                        break;
                    }
                }
            }
            Stmt::Switch(selector, cases) => self.switch(selector, cases).await?,
            Stmt::Break => return Err(Exit::Break),
            Stmt::Continue => return Err(Exit::Continue),
            Stmt::Return(value) => {
                if let Some(value) = value {
                    let value = self.evaluate(value).await?;
                    self.this()?.1.result.set(value);
                }
                return Err(Exit::Return);
            }
            Stmt::Throw { code, hooked } => {
                return Err(Exit::Throw(Exception { code: self.evaluate(code).await?, hooked: *hooked }));
            }
            Stmt::Try { body, typed, handler } => match self.block(body).await {
                Err(Exit::Throw(exception)) => self.catch(exception, *typed, handler).await?,
                other => other?,
            },
            Stmt::Yield(value) => {
                let (_, frame) = self.begin_await()?;
                frame.item.set(Some(self.evaluate(value).await?));
                let flow = frame.suspend(Then::Transfer(None)).await;
                frame.item.set(None);
                self.unwind(mark, flow)?;
            }
            Stmt::Create(var, home, call) => {
                let owner = self.create(*home, call).await?;
                self.owners.insert(*var, owner);
            }
            Stmt::CreateRaw(var, call) => {
                let handle = self.full_call(call).await?;
                self.owners.insert(*var, Mortal::new(handle));
            }
            Stmt::DestroyRaw(var) => machine.destroy(self.held(*var)?)?,
            Stmt::Adopt { var, raw, .. } => self.declare_owner(*var, self.held(*raw)?),
            Stmt::CreateGroup(group, members) => self.create_group(*group, members).await?,
            Stmt::Walk { group, count, member, body } => {
                for index in 0..self.evaluate(count).await? {
                    self.pick(*group, index, *member)?;
                    if !goes_on(self.block(body).await)? {
                        break;
                    }
                }
            }
            Stmt::Pick { group, index, member } => {
                let index = self.evaluate(index).await? % group.len as u64;
                self.pick(*group, index, *member)?;
            }
            Stmt::DeclareCrowd { var, capacity, .. } => {
                let capacity = self.evaluate(capacity).await?;
                self.declare_crowd(*var, capacity);
            }
            Stmt::Enlist { crowd, member } => self.enlist(*crowd, *member)?,
            Stmt::DeclareLatch { var, .. } => self.declare_latch(*var)?,
            Stmt::Launch { latch, task, is_lazy } => self.launch(*latch, *task, *is_lazy)?,
            Stmt::Signal(latch) => self.signal(*latch)?,
            Stmt::Join(latch) => self.join(*latch).await?,
            Stmt::Spawn(call) => {
                machine.dispose(self.call(call).await?)?;
                self.unwind(mark, Ok(()))?;
            }
            Stmt::ForEach { generator, item, body } => {
                while let Some(value) = self.next_item(*generator)? {
                    if !self.iteration(*item, value, body).await? {
                        break;
                    }
                }
            }
            Stmt::Step(var) => machine.step(self.held(*var)?)?,
            Stmt::Keep(var) => machine.keep(self.owner(*var)?.access(Option::take)?)?,
            Stmt::StepKept => machine.step(machine.kept.get())?,
            Stmt::DropKept => machine.keep(None)?,
            Stmt::Wake(slot) => machine.wake(&machine.slots[*slot])?,
            Stmt::Drain { limit, on_thread } => machine.drain(self.evaluate(limit).await?, *on_thread)?,
            Stmt::ForgetParked => machine.slots[..DETACHED_SLOT].iter().for_each(|slot| slot.set(None)),
            Stmt::KeepParked => {
                if let Some(handle) = machine.slots[..DETACHED_SLOT].iter().find_map(|slot| slot.take()) {
                    machine.meet(Goal::Recover);
                    machine.keep(Some(handle))?;
                }
            }
            Stmt::DeclareHandle(var, source) => {
                let handle = self.find_handle(*source)?;
                self.handles.insert(*var, handle);
            }
            Stmt::Listen(_) => {
                machine.listener.set(Some(self.begin_await()?.0));
                self.cleanups.push(Cleanup::StopListening);
            }
            Stmt::Interrupt => {
                if machine.listener.get().is_some() {
                    machine.meet(Goal::Interrupt);
                }
                machine.wake(&machine.listener)?;
            }
            Stmt::Function { noexcept, body, .. } => match self.run_to_end(body) {
                Err(Exit::Throw(_)) if *noexcept => return Err(Exit::Invalid),
                other => other?,
            },
            Stmt::Descend { level, count, body, .. } => {
                let count = self.evaluate(count).await?;
                self.descend(*level, count, body).await?;
            }
            Stmt::PassOn(handle) => self.pass_on(*handle).await?,
            Stmt::Defer(_, body) => self.cleanups.push(Cleanup::Run(body)),
            Stmt::PlacementNew => machine.call_hook()?,
            Stmt::Arena(_) => self.cleanups.push(Cleanup::ResetArena(machine.heap.next_block())),
            Stmt::Landing { armed, body, handler } => {
                let armed = self.evaluate(armed).await? != 0;
                self.landing(armed, body, handler).await?;
            }
            Stmt::Jump => machine.landing.jump_if_armed()?,
            Stmt::Disarm => machine.landing.armed.set(false),
            Stmt::NoteOrder(..) | Stmt::AssumeSeparate(_) => {}
        }
        Ok(())
    }

    /// Runs a loop's body once. Returns whether the loop goes on.
    async fn iteration(&mut self, variable: Object, value: u64, body: &'p Block) -> Flow<bool> {
        let mark = self.cleanups.len();
        self.declare(variable, value)?;
        let flow = self.block(body).await;
        goes_on(self.unwind(mark, flow))
    }

    async fn catch(&mut self, exception: Exception, typed: bool, handler: &'p Block) -> Flow {
        if typed {
            self.machine.record(exception.code);
        }
        let flow = self.block(handler).await;
        // A jump would skip the destruction of the exception.
        require(!matches!(flow, Err(Exit::Jump | Exit::Invalid)))?;
        self.machine.end_catch(exception)?;
        flow
    }

    async fn switch(&mut self, selector: &'p Expr, cases: &'p [Block]) -> Flow {
        let first = self.full_expression(selector).await? % cases.len() as u64;
        for case in &cases[first as usize..] {
            match self.block(case).await {
                Err(Exit::Break) => break,
                other => other?,
            }
        }
        Ok(())
    }

    fn next_item(&self, generator: Var) -> Flow<Option<u64>> {
        let handle = self.handle(generator)?;
        if self.machine.frame(handle)?.done.get() {
            return Ok(None);
        }
        self.machine.resume(handle)?;
        let frame = self.machine.frame(self.handle(generator)?)?;
        frame.outcome()?;
        if frame.done.get() {
            return Ok(None);
        }
        // A generator that is suspended anywhere but in `co_yield` has no item to read.
        frame.item.get().map(Some).ok_or(Exit::Invalid)
    }
}

/// Whether a loop goes on after a turn that ended so.
fn goes_on(turn: Flow) -> Flow<bool> {
    match turn {
        Ok(()) | Err(Exit::Continue) => Ok(true),
        Err(Exit::Break) => Ok(false),
        Err(other) => Err(other),
    }
}
