//! Prints programs as LLVM IR.

mod asynchronous;
mod builder;
mod expr;
mod retcon;
mod stmt;

use super::syntax::*;
use crate::case::Case;
use crate::recipe::Abi;
use builder::{Builder, Edge, Operand, list};
use std::fmt::{self, Display, Formatter};

const PRELUDE: &str = include_str!("../prelude.ll");

/// A module that, linked with the run-time support, prints a verdict for each seed.
pub fn module(cases: &[(&Case, &Program)]) -> String {
    let mut text = PRELUDE.to_owned();
    let mut entries = Vec::new();
    for (case @ Case { seed, runs, .. }, program) in cases {
        text += &format!("\n; seed {seed}\n");
        for index in 0..program.functions.len() {
            text += &Printer::new(case.seed, program, index).print();
        }
        let count = runs.len();
        let runs =
            list(runs.iter().map(|run| format!("%Run {{ i64 {}, i64 {} }}", run.input, run.checksum())));
        text += &format!("@seed{seed}.runs = private constant [{count} x %Run] [{runs}]\n");
        entries.push(format!(
            "\n  %Case {{ i64 {seed}, ptr @seed{seed}.driver, ptr @seed{seed}.runs, i32 {count} }}"
        ));
    }
    let count = entries.len();
    text += &format!(
        "\n@case_count = constant i32 {count}\n@cases = constant [{count} x %Case] [{}]\n",
        list(entries)
    );
    corolith_version::respell(text)
}

/// Prints one function, with the declarations and helpers that belong to it.
struct Printer<'a> {
    seed: u64,
    program: &'a Program,
    index: usize,
    function: &'a Function,
    code: Builder,
    /// What an early exit must undo, innermost last.
    cleanups: Vec<Cleanup<'a>>,
    /// The enclosing loops, innermost last.
    loops: Vec<Loop>,
    /// The edges to the shared `coro.end`.
    returns: Vec<Edge>,
}

struct Loop {
    cleanups_outside: usize,
    exit: String,
    breaks: Vec<Edge>,
}

#[derive(Clone)]
enum Cleanup<'a> {
    Local(Local),
    Coroutine(retcon::Suspended<'a>),
}

impl<'a> Printer<'a> {
    fn new(seed: u64, program: &'a Program, index: usize) -> Self {
        let function = &program.functions[index];
        let mut variables = Operand::parameters(function.parameters());
        variables.extend(function.variables[variables.len()..].iter().map(Operand::zero));
        let code = Builder::new(variables);
        Self {
            seed,
            program,
            index,
            function,
            code,
            cleanups: Vec::new(),
            loops: Vec::new(),
            returns: Vec::new(),
        }
    }

    fn print(mut self) -> String {
        if self.function.error_slot == Some(ErrorSlot::Alloca) {
            self.code.alloca("%error", "swifterror ptr", 8);
            self.code.line("store ptr null, ptr %error");
        }
        let head = match self.program.abi {
            Abi::Async => self.begin_async(),
            _ if self.index == 0 => format!("define void @seed{}.driver(i64 %p0)", self.seed),
            _ => self.begin_retcon(),
        };
        self.block(&self.function.body);
        self.leave();
        if !self.returns.is_empty() {
            self.code.join("end", &self.returns);
            self.end();
        }
        self.code.finish(&head)
    }

    fn name(&self, index: usize) -> String {
        format!("@seed{}.f{index}", self.seed)
    }

    fn begin(&mut self, id: impl Display) {
        self.code.line(format_args!("%id = call token {id}"));
        self.code.line("%handle = call ptr @llvm.coro.begin(token %id, ptr null)");
    }

    fn leave(&mut self) {
        self.clean_up_to(0);
        if self.function.shares_end {
            self.returns.push(self.code.jump("end"));
        } else {
            self.end();
        }
    }

    fn end(&mut self) {
        let results =
            self.function.results.iter().map(|&variable| self.code.variables[variable].clone()).collect();
        match self.program.abi {
            Abi::Async => self.end_async(results),
            _ if self.index == 0 => return self.code.line("ret void"),
            _ => self.end_retcon(results),
        }
        self.code.line("unreachable");
    }

    fn clean_up_to(&mut self, depth: usize) {
        for position in (depth..self.cleanups.len()).rev() {
            match self.cleanups[position].clone() {
                Cleanup::Local(local) => self.close_scope(local),
                Cleanup::Coroutine(suspended) => self.abandon(&suspended),
            }
        }
    }
}

impl Display for Convention {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::C => "ccc",
            Self::Swift => "swiftcc",
            Self::SwiftTail => "swifttailcc",
        })
    }
}
