//! Executes statements.

use super::coroutine::{Activation, Cleanup};
use super::machine::{Task, Then};
use super::{Exit, Flow};
use crate::cpp::syntax::{Block, DETACHED_SLOT, Expr, Object, Stmt, Var};

impl<'p> Activation<'p> {
    pub fn block<'a>(&'a mut self, block: &'p Block) -> Task<'a> {
        Box::pin(async move {
            let mark = self.cleanups.len();
            let mut flow = self.machine.count_step();
            for stmt in block {
                if flow.is_err() {
                    break;
                }
                flow = self.statement(stmt).await;
            }
            self.unwind(mark, flow)
        })
    }

    async fn statement(&mut self, stmt: &'p Stmt) -> Flow {
        let machine = self.machine.clone();
        let mark = self.cleanups.len();
        match stmt {
            Stmt::Declare(object, value) => {
                let value = self.full_expression(value).await?;
                self.declare(*object, value);
            }
            Stmt::DeclareArray { array, fill, .. } => {
                let first = self.evaluate(&fill.first).await?;
                self.declare(*array, first);
            }
            Stmt::DeclarePointer(pointer, target) | Stmt::Repoint(pointer, target) => {
                let target = self.address(target).await?;
                self.storage.insert(pointer.var, target);
            }
            Stmt::Assign(place, value) => {
                let value = self.evaluate(value).await?;
                let (storage, index) = self.place(place).await?;
                self.unwind(mark, storage.access(|numbers| numbers.set(index, value)))?;
            }
            Stmt::Refill(target, fill) => {
                let first = self.evaluate(&fill.first).await?;
                let storage = self.address(target).await?;
                storage.access(|numbers| numbers.fill(target.extent().len, first))?;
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
            Stmt::Throw(code) => return Err(Exit::Throw(self.evaluate(code).await?)),
            Stmt::Try(body, handler) => match self.block(body).await {
                Err(Exit::Throw(code)) => {
                    machine.record(code);
                    self.block(handler).await?;
                }
                other => other?,
            },
            Stmt::Yield(value) => {
                let (_, frame) = self.this()?;
                frame.item.set(Some(self.evaluate(value).await?));
                let flow = frame.suspend(Then::Transfer(None)).await;
                frame.item.set(None);
                self.unwind(mark, flow)?;
            }
            Stmt::Create(var, call) => {
                let handle = self.call(call).await?;
                self.unwind(mark, Ok(()))?;
                self.declare_owner(*var, handle);
            }
            Stmt::Spawn(call) => {
                machine.destroy(self.call(call).await?)?;
                self.unwind(mark, Ok(()))?;
            }
            Stmt::ForEach { generator, item, body } => {
                while let Some(value) = self.next_item(*generator)? {
                    if !self.iteration(*item, value, body).await? {
                        break;
                    }
                }
            }
            Stmt::Step(var) => machine.step(self.owner(*var)?.access(|handle| *handle)?)?,
            Stmt::Keep(var) => {
                let handle = self.owner(*var)?.access(Option::take)?;
                machine.destroy(machine.kept.replace(handle))?;
            }
            Stmt::StepKept => machine.step(machine.kept.get())?,
            Stmt::DropKept => machine.destroy(machine.kept.take())?,
            Stmt::Wake(slot) => {
                if let Some(handle) = machine.slots[*slot].take() {
                    machine.resume(handle)?;
                }
            }
            Stmt::Drain { limit, on_thread } => machine.drain(self.evaluate(limit).await?, *on_thread)?,
            Stmt::ForgetParked => machine.slots[..DETACHED_SLOT].iter().for_each(|slot| slot.set(None)),
        }
        Ok(())
    }

    /// Runs a loop's body once. Returns whether the loop goes on.
    async fn iteration(&mut self, variable: Object, value: u64, body: &'p Block) -> Flow<bool> {
        let mark = self.cleanups.len();
        self.declare(variable, value);
        let flow = self.block(body).await;
        match self.unwind(mark, flow) {
            Ok(()) | Err(Exit::Continue) => Ok(true),
            Err(Exit::Break) => Ok(false),
            Err(other) => Err(other),
        }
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
