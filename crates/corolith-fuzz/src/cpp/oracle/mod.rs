//! Interprets a program by the rules of C++, and refuses one that breaks them.
//!
//! Each coroutine is a Rust future over its syntax tree. Destroying one resumes it with
//! [`Exit::Destroyed`], which unwinds its scopes like an exception that nothing catches.

mod cleanup;
mod coroutine;
mod course;
mod expr;
mod handles;
mod jumps;
mod latch;
mod machine;
mod memory;
mod multitudes;
mod owners;
mod stmt;
mod when_all;

use crate::case::Observation;
use crate::cpp::syntax::Program;
use coroutine::Activation;
use machine::Machine;
use std::rc::Rc;

/// Runs the driver. Returns `None` if the run is undefined or unspecified, leaks, or is too long.
pub fn interpret(program: &Program, input: u64) -> Option<Observation> {
    let machine = Rc::new(Machine::new(program));
    let result = Activation::drive(&machine, input);
    machine.finish().filter(|_| result.is_ok())
}

/// A way to leave a statement other than by its end.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Exit {
    Break,
    Continue,
    Return,
    Throw(Exception),
    /// A `longjmp`.
    Jump,
    Destroyed,
    /// The run has no single defined outcome, or exceeds a limit.
    Invalid,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Exception {
    code: u64,
    /// Whether its destructor calls the program's hook.
    hooked: bool,
}

impl Exit {
    fn error(code: u64) -> Self {
        Self::Throw(Exception { code, hooked: false })
    }
}

type Flow<T = ()> = Result<T, Exit>;

fn require(condition: bool) -> Flow {
    condition.then_some(()).ok_or(Exit::Invalid)
}
