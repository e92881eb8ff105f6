//! Global state, and the operations on coroutine handles.

use super::coroutine::Activation;
use super::course::Log;
use super::jumps::Landing;
use super::memory::{Heap, HeapBlock, Storage};
use super::owners::Owner;
use super::{Exception, Exit, Flow, require};
use crate::case::Observation;
use crate::cpp::design::{Design, Ending};
use crate::cpp::syntax::{Goal, MANY, Program, SLOTS, Var};
use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::pin::Pin;
use std::rc::Rc;
use std::task::{Context, Poll, Waker};

const MAX_STEPS: u32 = 2000;
const MAX_DEPTH: u32 = 32;
/// For a program that must have many frames or calls at once.
const MAX_STEPS_OF_MULTITUDE: u32 = 40_000;
/// Bounds a run's frames times the program's bulk, so that it fits the arena and the native stack.
const MAX_BULK: u64 = 7 << 20;

pub type Task<'a, T = ()> = Pin<Box<dyn Future<Output = Flow<T>> + 'a>>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Handle(usize);

/// What happens once a coroutine counts as suspended. It may be resumed or destroyed by this.
#[derive(Clone, Copy)]
pub enum Then {
    /// `None` returns to the resumer.
    Transfer(Option<Handle>),
    Resume(Option<Handle>),
    /// As `Resume`, but to any depth, and with an event afterwards.
    PassOn(Option<Handle>),
    ResumeOnThread,
    DestroyAndTransfer(Option<Handle>),
    Throw(Exception),
}

/// A frame's promise and state.
pub struct Frame {
    pub design: Design,
    pub parent: Cell<Option<Handle>>,
    pub result: Cell<u64>,
    pub error: Cell<Option<u64>>,
    /// Set while a generator is suspended in `co_yield`.
    pub item: Cell<Option<u64>>,
    pub done: Cell<bool>,
    /// Whether it has left its initial suspend.
    pub started: Cell<bool>,
    /// Whether its body calls a coroutine.
    pub has_children: Cell<bool>,
    /// Whether its owner has left it to free itself.
    pub detached: Cell<bool>,
    /// The awaiter that owns a task which frees itself.
    pub receiver: Cell<Option<Owner>>,
    block: HeapBlock,
    then: Cell<Option<Then>>,
    destroying: Cell<bool>,
}

impl Frame {
    pub async fn suspend(&self, then: Then) -> Flow {
        self.then.set(Some(then));
        // The machine takes `then` before it polls again.
        std::future::poll_fn(|_| match self.then.get() {
            Some(_) => Poll::Pending,
            None if self.destroying.get() => Poll::Ready(Err(Exit::Destroyed)),
            None => Poll::Ready(Ok(())),
        })
        .await
    }

    pub fn outcome(&self) -> Flow<u64> {
        let error = self.error.get();
        error.map_or(Ok(self.result.get()), |code| Err(Exit::error(code)))
    }
}

enum State<'p> {
    Suspended(Task<'p>),
    Running,
    Freed,
}

pub struct Machine<'p> {
    pub program: &'p Program,
    pub slots: [Cell<Option<Handle>>; SLOTS],
    pub kept: Cell<Option<Handle>>,
    pub listener: Cell<Option<Handle>>,
    pub landing: Landing,
    pub heap: Heap,
    pub log: Log,
    pub exposed: RefCell<Option<Storage>>,
    pub thread: Cell<u64>,
    pub entered: RefCell<Vec<bool>>,
    goals_met: RefCell<Vec<bool>>,
    frames: RefCell<Vec<(Rc<Frame>, State<'p>)>>,
    /// By variable and thread. What all threads share belongs to the first.
    statics: RefCell<HashMap<(Var, u64), Storage>>,
    events: RefCell<Vec<u64>>,
    threads_started: Cell<u64>,
    steps: Cell<u32>,
    depth: Cell<u32>,
}

impl<'p> Machine<'p> {
    pub fn new(program: &'p Program) -> Self {
        Self {
            program,
            slots: Default::default(),
            kept: Cell::default(),
            listener: Cell::default(),
            landing: Landing::default(),
            heap: Heap::default(),
            log: Log::default(),
            exposed: RefCell::default(),
            thread: Cell::default(),
            entered: RefCell::new(vec![false; program.coroutines.len()]),
            goals_met: RefCell::new(vec![false; program.goals.len()]),
            frames: RefCell::default(),
            statics: RefCell::default(),
            events: RefCell::default(),
            threads_started: Cell::default(),
            steps: Cell::default(),
            depth: Cell::default(),
        }
    }

    /// Returns `None` if a frame leaked. Drops the futures, which refer back to the machine.
    pub fn finish(&self) -> Option<Observation> {
        let frames = self.frames.take();
        let all_freed = frames.iter().all(|(_, state)| matches!(state, State::Freed));
        let course = self.log.finish();
        if course.nesting >= MANY {
            self.meet(Goal::Nest);
        }
        let reached = [self.entered.take(), self.goals_met.take()].concat();
        all_freed.then(|| Observation { events: self.events.take(), reached, course })
    }

    pub fn meet(&self, goal: Goal) {
        if let Some(index) = self.program.goals.iter().position(|&wanted| wanted == goal) {
            self.goals_met.borrow_mut()[index] = true;
        }
    }

    pub fn record(&self, event: u64) {
        self.events.borrow_mut().push(event);
    }

    pub fn count_step(&self) -> Flow {
        self.steps.set(self.steps.get() + 1);
        let is_multitude = self.program.goals.iter().any(|goal| matches!(goal, Goal::Crowd | Goal::Nest));
        require(self.steps.get() <= if is_multitude { MAX_STEPS_OF_MULTITUDE } else { MAX_STEPS })?;
        require(self.frames.borrow().len() as u64 * self.program.bulk <= MAX_BULK)
    }

    pub fn static_storage(&self, var: Var) -> Option<Storage> {
        let found = self.program.statics.iter().find(|found| found.object.var == var)?;
        let thread = if found.thread_local { self.thread.get() } else { 0 };
        let zeros = || Storage::zeros(found.object.element, found.object.len);
        Some(self.statics.borrow_mut().entry((var, thread)).or_insert_with(zeros).clone())
    }

    /// The hook is `noexcept`, but it may jump.
    pub fn call_hook(self: &Rc<Self>) -> Flow {
        let flow = self.nested(|| Activation::new(self).run_to_end(&self.program.hook));
        flow.map_err(|exit| if exit == Exit::Jump { exit } else { Exit::Invalid })
    }

    /// Destroys an exception whose handler is left.
    pub fn end_catch(self: &Rc<Self>, exception: Exception) -> Flow {
        if exception.hooked { self.call_hook().or(Err(Exit::Invalid)) } else { Ok(()) }
    }

    /// Makes a frame that is suspended before the start of `body`.
    pub fn allocate(&self, design: Design, body: impl FnOnce(Handle, Rc<Frame>) -> Task<'p>) -> Handle {
        let frame = Rc::new(Frame {
            design,
            parent: Cell::default(),
            result: Cell::default(),
            error: Cell::default(),
            item: Cell::default(),
            done: Cell::default(),
            started: Cell::default(),
            has_children: Cell::default(),
            detached: Cell::default(),
            receiver: Cell::default(),
            block: self.heap.allocate(),
            then: Cell::default(),
            destroying: Cell::default(),
        });
        let mut frames = self.frames.borrow_mut();
        let handle = Handle(frames.len());
        frames.push((frame.clone(), State::Suspended(body(handle, frame))));
        handle
    }

    /// The frame of a suspended coroutine. `done()` is undefined on any other.
    pub fn frame(&self, handle: Handle) -> Flow<Rc<Frame>> {
        let (frame, state) = &self.frames.borrow()[handle.0];
        require(matches!(state, State::Suspended(_)))?;
        Ok(frame.clone())
    }

    /// The frame of a coroutine that may be running, but whose destruction has not begun.
    pub fn promise(&self, handle: Handle) -> Flow<Rc<Frame>> {
        let (frame, state) = &self.frames.borrow()[handle.0];
        require(!matches!(state, State::Freed) && !frame.destroying.get())?;
        Ok(frame.clone())
    }

    /// Runs a coroutine until it suspends or frees itself.
    fn advance(&self, handle: Handle) -> Flow<Then> {
        self.count_step()?;
        let frame = self.frame(handle)?;
        let enter = |state| std::mem::replace(&mut self.frames.borrow_mut()[handle.0].1, state);
        let State::Suspended(mut task) = enter(State::Running) else {
            unreachable!("`frame` has checked the state");
        };
        match poll_once(&mut task) {
            Poll::Ready(result) => {
                enter(State::Freed);
                self.heap.free(frame.block);
                result.map(|()| Then::Transfer(None))
            }
            Poll::Pending => {
                enter(State::Suspended(task));
                Ok(frame.then.take().expect("only `suspend` is ever pending"))
            }
        }
    }

    pub fn resume(self: &Rc<Self>, handle: Handle) -> Flow {
        self.nested(|| self.follow_transfers(handle))
    }

    /// Bounds the depth of the native stack.
    fn nested(&self, call: impl FnOnce() -> Flow) -> Flow {
        let depth = self.depth.get();
        require(depth < MAX_DEPTH)?;
        self.depth.set(depth + 1);
        let result = self.log.nested(call);
        self.depth.set(depth);
        result
    }

    fn follow_transfers(self: &Rc<Self>, mut handle: Handle) -> Flow {
        loop {
            require(!self.frame(handle)?.done.get())?;
            return match self.advance(handle)? {
                Then::Transfer(Some(next)) => {
                    handle = next;
                    continue;
                }
                Then::Transfer(None) | Then::Resume(None) => Ok(()),
                Then::Resume(Some(other)) => self.resume_and_catch(other),
                Then::PassOn(next) => self.pass_on(next),
                Then::ResumeOnThread => self.resume_on_thread(handle),
                Then::DestroyAndTransfer(next) => {
                    self.destroy(Some(handle))?;
                    let Some(next) = next else { return Ok(()) };
                    handle = next;
                    continue;
                }
                Then::Throw(exception) => Err(Exit::Throw(exception)),
            };
        }
    }

    pub fn destroy(&self, handle: Option<Handle>) -> Flow {
        let Some(handle) = handle else { return Ok(()) };
        self.frame(handle)?.destroying.set(true);
        self.advance(handle).map(drop)
    }

    /// What the destructor of an owner does.
    pub fn dispose(&self, handle: Option<Handle>) -> Flow {
        let Some(handle) = handle else { return Ok(()) };
        let frame = self.frame(handle)?;
        frame.detached.set(frame.design.ending() == Ending::Detaches && !frame.done.get());
        if frame.detached.get() { Ok(()) } else { self.destroy(Some(handle)) }
    }

    pub fn keep(&self, handle: Option<Handle>) -> Flow {
        self.destroy(self.kept.replace(handle))
    }

    /// Empties a global, and resumes the coroutine that was in it.
    pub fn wake(self: &Rc<Self>, global: &Cell<Option<Handle>>) -> Flow {
        global.take().map_or(Ok(()), |handle| self.resume(handle))
    }

    pub fn step(self: &Rc<Self>, handle: Option<Handle>) -> Flow {
        match handle {
            Some(handle) if !self.frame(handle)?.done.get() => self.resume(handle),
            _ => Ok(()),
        }
    }

    fn resume_and_catch(self: &Rc<Self>, handle: Handle) -> Flow {
        self.catch(self.resume(handle))
    }

    fn pass_on(self: &Rc<Self>, next: Option<Handle>) -> Flow {
        next.map_or(Ok(()), |next| self.catch(self.log.nested(|| self.follow_transfers(next))))?;
        self.record(0);
        Ok(())
    }

    fn catch(self: &Rc<Self>, resumption: Flow) -> Flow {
        match resumption {
            Err(Exit::Throw(exception)) => {
                self.record(exception.code);
                self.end_catch(exception)
            }
            other => other,
        }
    }

    fn resume_on_thread(self: &Rc<Self>, handle: Handle) -> Flow {
        self.threads_started.set(self.threads_started.get() + 1);
        let joiner = self.thread.replace(self.threads_started.get());
        let result = self.resume_and_catch(handle);
        let ended = self.thread.replace(joiner);
        let statics = self.statics.borrow();
        statics
            .iter()
            .filter(|((_, thread), _)| *thread == ended)
            .try_for_each(|(_, storage)| storage.end())?;
        result
    }

    pub fn drain(self: &Rc<Self>, mut limit: u64, on_thread: bool) -> Flow {
        self.rest();
        for slot in self.slots.iter().cycle() {
            if limit == 0 || self.slots.iter().all(|slot| slot.get().is_none()) {
                break;
            }
            let Some(handle) = slot.take() else { continue };
            limit -= 1;
            self.poke()?;
            if on_thread {
                self.resume_on_thread(handle)?;
            } else {
                self.resume_and_catch(handle)?;
            }
            self.rest();
        }
        Ok(())
    }

    /// Before and after its body, a frame may have room for children that are not alive.
    fn rest(&self) {
        let frames = self.frames.borrow();
        let live = frames.iter().filter(|(_, state)| !matches!(state, State::Freed));
        let is_in_body = |frame: &Frame| frame.started.get() && !frame.done.get();
        let is_bounded = live.clone().all(|(frame, _)| is_in_body(frame) || !frame.has_children.get());
        self.log.note_rest(is_bounded);
        if is_bounded && live.count() as u64 >= MANY {
            self.meet(Goal::Crowd);
        }
    }

    pub fn poke(&self) -> Flow {
        let Some(exposed) = &*self.exposed.borrow() else {
            return Ok(());
        };
        self.record(exposed.get()?);
        exposed.add(1).map(drop)
    }
}

pub fn poll_once(task: &mut Task) -> Poll<Flow> {
    task.as_mut().poll(&mut Context::from_waker(Waker::noop()))
}
