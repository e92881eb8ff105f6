//! The ways in which a program is built.

use std::fmt;
use std::path::Path;

use crate::suite::{Program, Suite, is_ir};

/// In the order of the report's columns.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Variant {
    Stock,
    Corolith,
    /// Stock clang with `[[clang::coro_await_elidable]]` on the task types.
    Elidable,
    Gcc,
    /// The version without coroutines, built by stock clang.
    ByHand,
}

impl Variant {
    pub fn source(self, program: &Program) -> Option<&Path> {
        match self {
            Self::ByHand => program.by_hand.as_deref(),
            Self::Elidable | Self::Gcc if is_ir(&program.source) => None,
            _ => Some(&program.source),
        }
    }

    /// Whether the benchmark fails when this variant does not build or crashes. g++ may: without
    /// optimisation, for one, its symmetric transfer overflows the stack.
    pub fn must_work(self) -> bool {
        self != Self::Gcc
    }
}

impl fmt::Display for Variant {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(match self {
            Self::Stock => "stock",
            Self::Corolith => "Corolith",
            Self::Elidable => "elidable",
            Self::Gcc => "g++",
            Self::ByHand => "by-hand",
        })
    }
}

pub fn select(suite: &Suite, quick: bool) -> Vec<Variant> {
    let mut variants = vec![Variant::Stock, Variant::Corolith];
    if !quick {
        variants.extend(suite.mentions_elidable.then_some(Variant::Elidable));
        variants.extend([Variant::Gcc, Variant::ByHand]);
    }
    variants
}
