//! Prints syntax trees as C++.

mod expr;
mod names;
mod owners;
mod stmt;

use crate::case::Case;
use crate::cpp::design::{Allocator, Design};
use crate::cpp::syntax::*;
use std::fmt::Display;

const RUNTIME: &str = concat!(include_str!("../runtime.hpp"), include_str!("../meter.hpp"));
const LIBRARY: &str = concat!(
    include_str!("../library/values.hpp"),
    include_str!("../library/handles.hpp"),
    include_str!("../library/awaiters.hpp"),
    include_str!("../library/coroutines.hpp"),
    include_str!("../library/containers.hpp"),
    include_str!("../library/latches.hpp"),
    include_str!("../library/when_all.hpp"),
    include_str!("../library/user_code.hpp"),
    include_str!("../library/nesting.hpp"),
);

/// A self-contained C++ program that checks each case, and prints a verdict for its seed.
pub fn translation_unit(cases: &[(&Case, &Program)]) -> String {
    let programs = joined(cases.iter().map(|(case, program)| namespace(case, program)), "");
    let entries = cases.iter().map(|(Case { seed, runs, .. }, _)| {
        let count = runs.len();
        format!("  {{{seed}ul, seed{seed}::driver, seed{seed}::runs, {count}}},\n")
    });
    format!(
        "{RUNTIME}{LIBRARY}{programs}\n#if IN_FILE(1)\nconst Case cases[] = {{\n{}}};\n\
         int main() {{ return check_cases(cases, {}); }}\n#endif\n",
        joined(entries, ""),
        cases.len()
    )
}

fn namespace(case: &Case, program: &Program) -> String {
    let mut printer = Printer { seed: case.seed, program, text: String::new(), depth: 0 };
    printer.line(format_args!("\n// Built {}.\nnamespace seed{} {{", case.style, case.seed));
    printer.program();
    let runs = case.runs.iter();
    let runs = runs.map(|run| format!("{{{}, {}ul}}", run.input, run.checksum()));
    printer.line(format_args!("const Run runs[] = {{{}}};", joined(runs, ", ")));
    printer.line("}");
    printer.text
}

fn joined(items: impl Iterator<Item = String>, separator: &str) -> String {
    items.collect::<Vec<_>>().join(separator)
}

fn function_name(index: usize, is_twin: bool) -> String {
    format!("f{index}{}", if is_twin { "_twin" } else { "" })
}

struct Printer<'a> {
    seed: u64,
    program: &'a Program,
    text: String,
    depth: usize,
}

impl Printer<'_> {
    fn line(&mut self, line: impl Display) {
        self.text += &format!("{:indent$}{line}\n", "", indent = 2 * self.depth);
    }

    fn braces(&mut self, head: impl Display, contents: impl FnOnce(&mut Self)) {
        self.line(format!("{head} {{").trim_start());
        self.depth += 1;
        contents(self);
        self.depth -= 1;
        self.line("}");
    }

    fn block(&mut self, head: impl Display, block: &Block) {
        self.braces(head, |this| this.statements(block));
    }

    fn program(&mut self) {
        let program = self.program;
        let tracing = if program.opaque_trace { "opaque" } else { "inline" };
        self.line(format_args!("using namespace {tracing}_trace;"));
        self.line("struct Tag;");
        for (index, coroutine) in program.coroutines.iter().enumerate() {
            self.line(format_args!("using R{index} = {};", coroutine.design));
        }
        let originals = (0..program.coroutines.len()).map(|index| (index, false));
        let twins = originals.clone().filter(|&(index, _)| program.coroutines[index].has_twin);
        let functions: Vec<_> = originals.chain(twins.map(|(index, _)| (index, true))).collect();
        for &(index, is_twin) in &functions {
            self.line(format_args!("{};", self.signature(index, is_twin)));
        }
        for Static { object: Object { var, element, len, .. }, thread_local } in &program.statics {
            let storage = if *thread_local { "thread_local " } else { "" };
            self.line(format_args!("LOCAL {storage}{element} {var}[{len}];"));
        }
        self.block("LOCAL void hook() noexcept", &program.hook);
        for (index, is_twin) in functions {
            let coroutine = &program.coroutines[index];
            let define =
                |this: &mut Self| this.braces(this.signature(index, is_twin), |this| this.body(coroutine));
            match coroutine.linkage {
                Linkage::External { in_second_file } => self.in_file(1 + u8::from(in_second_file), define),
                Linkage::Static | Linkage::Inline => define(self),
            }
        }
        if program.shares_dispatch {
            let call = self.dispatch("code", "value");
            self.in_file(2, |this| {
                this.line(format_args!("u64 other_user(u64 code, u64 value) {{ return {call}; }}"))
            });
        }
        self.in_file(1, Self::driver);
    }

    fn in_file(&mut self, number: u8, contents: impl FnOnce(&mut Self)) {
        self.line(format_args!("#if IN_FILE({number})"));
        contents(self);
        self.line("#endif");
    }

    fn driver(&mut self) {
        let program = self.program;
        self.braces(format_args!("void driver(u64 {})", program.input.var), |this| {
            if program.coroutines.iter().any(|coroutine| coroutine.design.allocator() == Allocator::Hooked) {
                this.line("world.hook = hook;");
            }
            for Static { object: Object { var, .. }, .. } in &program.statics {
                this.line(format_args!("__builtin_memset({var}, 0, sizeof {var});"));
            }
            this.statements(&program.driver);
        });
    }

    fn signature(&self, index: usize, is_twin: bool) -> String {
        let coroutine = &self.program.coroutines[index];
        let linkage = match coroutine.linkage {
            Linkage::Static => "LOCAL ",
            Linkage::Inline => "inline ",
            Linkage::External { .. } => "",
        };
        let noinline = if coroutine.noinline { "NOINLINE " } else { "" };
        let params = joined(coroutine.params.iter().map(Param::to_string), ", ");
        format!("{linkage}{noinline}R{index} {}({params})", function_name(index, is_twin))
    }

    fn body(&mut self, coroutine: &Coroutine) {
        for param in &coroutine.params {
            if let Param::Record(Object { var, .. }) = param {
                self.line(format_args!("auto& {var} = {var}_record.items;"));
            }
        }
        self.statements(&coroutine.body);
        match (coroutine.body.last(), coroutine.design) {
            (Some(Stmt::Return(_)), _) => {}
            (_, Design::Task(_)) => self.line("co_return 0;"),
            _ => self.line("co_return;"),
        }
    }
}
