//! How variables, types and handles are spelled.

use crate::cpp::design::{Design, Join};
use crate::cpp::syntax::*;
use std::fmt::{self, Display, Formatter};

impl Display for Var {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        write!(f, "v{}", self.0)
    }
}

impl Display for Scalar {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match self {
            Self::LongDouble => f.write_str("long double"),
            _ => f.write_str(&format!("{self:?}").to_lowercase()),
        }
    }
}

impl Display for Param {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match self {
            Self::Value(object) | Self::Depth(object) => {
                write!(f, "{} {}", object.element, object.var)
            }
            Self::Record(object) => write!(f, "Record {}_record", object.var),
            Self::Pointer(object) => write!(f, "{}* {}", object.element, object.var),
            Self::Token(var) => write!(f, "Objects::Token {var}"),
            Self::Owned { var, maker } => write!(f, "R{maker} {var}"),
            Self::Lent { var, maker } => write!(f, "R{maker}& {var}"),
        }
    }
}

impl Display for Design {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match self {
            Self::Task(task) => write!(
                f,
                "{}<Start::{:?}, Awaiting::{:?}, Ending::{:?}, Errors::{:?}, Allocator::{:?}, {}, {}>",
                if task.elidable { "ElidableTask" } else { "Task" },
                task.start,
                task.awaiting,
                task.ending,
                task.errors,
                task.allocator,
                task.optional_result,
                task.wrapped_handle
            ),
            Self::Generator(generator) => write!(
                f,
                "Generator<Errors::{:?}, Allocator::{:?}, {}, {}>",
                generator.errors, generator.allocator, generator.by_pointer, generator.wrapped_handle
            ),
            Self::Detached(allocator) => write!(f, "Detached<Allocator::{allocator:?}>"),
        }
    }
}

impl Display for Join {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let Self { atomic, launching, waking, meddling, opaque } = self;
        let choices = format!("Launching::{launching:?}, Waking::{waking:?}, Meddling::{meddling:?}");
        write!(f, "JoinDesign{{{atomic}, {choices}, {opaque}}}")
    }
}

impl Display for HandleExpr {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match self {
            Self::Local(var) => write!(f, "{var}"),
            Self::Owned(var) => write!(f, "Handle({var}.handle())"),
            Self::Parked(slot) => write!(f, "world.slots[{slot}]"),
            Self::Kept => f.write_str("world.kept"),
        }
    }
}
