//! Turns cases into the text that a compiler takes.

use crate::case::{Case, Program};
use crate::{cpp, ir};

/// The C++ that a module of cases in LLVM IR is linked with.
pub const IR_RUNTIME: &str = concat!(include_str!("cpp/runtime.hpp"), include_str!("ir/runtime.hpp"));

pub(crate) enum Source {
    Cpp(String),
    Ir(String),
}

impl Source {
    /// The cases must be in one language.
    pub(crate) fn new(cases: &[Case]) -> Self {
        let (mut in_cpp, mut in_ir) = (Vec::new(), Vec::new());
        for case in cases {
            match &case.program {
                Program::Cpp(program) => in_cpp.push((case, program)),
                Program::Ir(program) => in_ir.push((case, program)),
            }
        }
        assert!(in_cpp.is_empty() || in_ir.is_empty(), "C++ and LLVM IR cannot share a translation unit");
        if in_ir.is_empty() {
            Self::Cpp(cpp::translation_unit(&in_cpp))
        } else {
            Self::Ir(ir::module(&in_ir))
        }
    }

    /// The name and the text of each file to compile. The first has the cases.
    pub(crate) fn files(&self) -> Vec<(&str, &str)> {
        match self {
            Self::Cpp(text) => vec![("cases.cpp", text)],
            Self::Ir(text) => vec![("cases.ll", text), ("runtime.cpp", IR_RUNTIME)],
        }
    }

    /// The flags that stop the compiler once it has read and checked the first file.
    pub(crate) fn parse_only_flags(&self) -> &[&str] {
        match self {
            Self::Cpp(_) => &["-fsyntax-only"],
            Self::Ir(_) => &["-c", "-emit-llvm", "-Xclang", "-disable-llvm-passes", "-o", "-"],
        }
    }
}

/// A program that checks each case and prints a verdict for its seed: self-contained C++, or
/// LLVM IR that needs [`IR_RUNTIME`].
pub fn translation_unit(cases: &[Case]) -> String {
    let (Source::Cpp(text) | Source::Ir(text)) = Source::new(cases);
    text
}
