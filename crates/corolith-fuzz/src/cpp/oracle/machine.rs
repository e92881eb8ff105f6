//! Global state, and the operations on coroutine handles.

use super::memory::Storage;
use super::{Exit, Flow, require};
use crate::case::Observation;
use crate::cpp::design::Design;
use crate::cpp::syntax::{Program, SLOTS};
use std::cell::{Cell, RefCell};
use std::pin::Pin;
use std::rc::Rc;
use std::task::{Context, Poll, Waker};

const MAX_STEPS: u32 = 2000;
const MAX_NESTED_RESUMES: u32 = 32;

pub type Task<'a, T = ()> = Pin<Box<dyn Future<Output = Flow<T>> + 'a>>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Handle(usize);

/// What happens once a coroutine counts as suspended. It may be resumed or destroyed by this.
#[derive(Clone, Copy)]
pub enum Then {
    /// `None` returns to the resumer.
    Transfer(Option<Handle>),
    Resume(Option<Handle>),
    ResumeOnThread,
    Destroy,
    Throw(u64),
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
        error.map_or(Ok(self.result.get()), |code| Err(Exit::Throw(code)))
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
    pub exposed: RefCell<Option<Storage>>,
    pub thread: Cell<u64>,
    pub entered: RefCell<Vec<bool>>,
    frames: RefCell<Vec<(Rc<Frame>, State<'p>)>>,
    events: RefCell<Vec<u64>>,
    threads_started: Cell<u64>,
    steps: Cell<u32>,
    nested_resumes: Cell<u32>,
}

impl<'p> Machine<'p> {
    pub fn new(program: &'p Program) -> Self {
        Self {
            program,
            slots: Default::default(),
            kept: Cell::default(),
            exposed: RefCell::default(),
            thread: Cell::default(),
            entered: RefCell::new(vec![false; program.coroutines.len()]),
            frames: RefCell::default(),
            events: RefCell::default(),
            threads_started: Cell::default(),
            steps: Cell::default(),
            nested_resumes: Cell::default(),
        }
    }

    /// Returns `None` if a frame leaked. Drops the futures, which refer back to the machine.
    pub fn finish(&self) -> Option<Observation> {
        let frames = self.frames.take();
        let all_freed = frames.iter().all(|(_, state)| matches!(state, State::Freed));
        all_freed.then(|| Observation { events: self.events.take(), entered: self.entered.take() })
    }

    pub fn record(&self, event: u64) {
        self.events.borrow_mut().push(event);
    }

    pub fn count_step(&self) -> Flow {
        self.steps.set(self.steps.get() + 1);
        require(self.steps.get() <= MAX_STEPS)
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
                result.map(|()| Then::Transfer(None))
            }
            Poll::Pending => {
                enter(State::Suspended(task));
                Ok(frame.then.take().expect("only `suspend` is ever pending"))
            }
        }
    }

    pub fn resume(&self, handle: Handle) -> Flow {
        let depth = self.nested_resumes.get();
        require(depth < MAX_NESTED_RESUMES)?;
        self.nested_resumes.set(depth + 1);
        let result = self.follow_transfers(handle);
        self.nested_resumes.set(depth);
        result
    }

    fn follow_transfers(&self, mut handle: Handle) -> Flow {
        loop {
            require(!self.frame(handle)?.done.get())?;
            return match self.advance(handle)? {
                Then::Transfer(Some(next)) => {
                    handle = next;
                    continue;
                }
                Then::Transfer(None) | Then::Resume(None) => Ok(()),
                Then::Resume(Some(other)) => self.resume_and_catch(other),
                Then::ResumeOnThread => self.resume_on_thread(handle),
                Then::Destroy => self.destroy(Some(handle)),
                Then::Throw(code) => Err(Exit::Throw(code)),
            };
        }
    }

    pub fn destroy(&self, handle: Option<Handle>) -> Flow {
        let Some(handle) = handle else { return Ok(()) };
        self.frame(handle)?.destroying.set(true);
        self.advance(handle).map(drop)
    }

    pub fn step(&self, handle: Option<Handle>) -> Flow {
        match handle {
            Some(handle) if !self.frame(handle)?.done.get() => self.resume(handle),
            _ => Ok(()),
        }
    }

    fn resume_and_catch(&self, handle: Handle) -> Flow {
        match self.resume(handle) {
            Err(Exit::Throw(code)) => self.record(code),
            other => other?,
        }
        Ok(())
    }

    fn resume_on_thread(&self, handle: Handle) -> Flow {
        self.threads_started.set(self.threads_started.get() + 1);
        let joiner = self.thread.replace(self.threads_started.get());
        let result = self.resume_and_catch(handle);
        self.thread.set(joiner);
        result
    }

    pub fn drain(&self, mut limit: u64, on_thread: bool) -> Flow {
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
        }
        Ok(())
    }

    pub fn poke(&self) -> Flow {
        let Some(exposed) = &*self.exposed.borrow() else {
            return Ok(());
        };
        exposed.access(|numbers| {
            self.record(numbers.get(0));
            numbers.set(0, numbers.get(0).wrapping_add(1));
        })
    }
}

pub fn poll_once(task: &mut Task) -> Poll<Flow> {
    task.as_mut().poll(&mut Context::from_waker(Waker::noop()))
}
