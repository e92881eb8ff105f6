//! Turns the text of a Csmith program into coroutines, spelled with the macros of `runtime.hpp`.
//!
//! Every function becomes a task and every call an await. Csmith prints one statement on each line, so
//! no parser is needed.

use fastrand::Rng;
use regex_lite::{Captures, Regex};
use std::collections::BTreeSet;
use std::sync::LazyLock;

/// The task types of `runtime.hpp`. Any of them can await any other.
const DESIGNS: [&str; 6] = ["Lazy", "Elidable", "Eager", "Nested", "Blocking", "SelfFreeing"];

macro_rules! patterns {
    ($($name:ident = $pattern:literal;)*) => {
        $(static $name: LazyLock<Regex> = LazyLock::new(|| Regex::new($pattern).expect("it is valid"));)*
    };
}

patterns! {
    FUNCTION = r"(?ms)^(static [^\n]*\bfunc_\d+\([^\n]*\))\n\{[^\n]*\n(.*?)^\}";
    SIGNATURE = r"(?m)^static (.+?) *\b(func_(\d+)\()";
    CALL = r"\bfunc_\d+\(";
    GLOBAL = r"\bg_\d+\b";
    ASSIGNMENT = r"^( +)((?:[(+-]|[glp]_).*);$";
    CONDITION = r"^( +)if (\(.*\))$";
}

/// The chances that the lines of one function are rewritten with.
struct Style {
    /// That a suspend follows a statement.
    pause: f32,
    /// That a statement's value goes into the checksum, which would otherwise see only the globals.
    note: f32,
    /// That a branch may go against its condition. Many are constant, and would leave most code dead.
    waver: f32,
    /// That a global is also reached through a reference which lives across the suspends.
    alias: f32,
}

pub fn as_coroutines(plain: &str, rng: &mut Rng) -> String {
    let most_pauses = pick(rng, &[0.0, 0.1, 0.3, 0.3, 0.7]);
    let program = FUNCTION.replace_all(plain, |function: &Captures| {
        let style = Style {
            pause: most_pauses * pick(rng, &[0.0, 0.5, 1.0, 1.0]),
            note: pick(rng, &[0.2, 1.0]),
            waver: pick(rng, &[0.0, 0.5, 1.0]),
            alias: pick(rng, &[0.0, 0.3, 1.0]),
        };
        let attribute = if rng.u8(..8) == 0 { "[[gnu::noinline]]\n" } else { "" };
        format!("{attribute}{}\n{{\n{}}}", &function[1], style.body(&function[2], rng))
    });
    let designs: Vec<_> = (0..pick(rng, &[1, 1, 2, 5])).map(|_| pick(rng, &DESIGNS)).collect();
    let program = SIGNATURE.replace_all(&program, |signature: &Captures| {
        // By the function's number, so that its declaration and its definition agree.
        let number: usize = signature[3].parse().expect("it is all digits");
        format!("static TASK({}, {}) {}", designs[number % designs.len()], &signature[1], &signature[2])
    });
    program
        .replace("#include \"csmith.h\"", "")
        .replace("NULL", "nullptr")
        .replace("\n    func_1();", "\n    RUN(func_1());")
}

pub fn count_functions(plain: &str) -> usize {
    FUNCTION.find_iter(plain).count()
}

pub fn pick<T: Copy>(rng: &mut Rng, choices: &[T]) -> T {
    choices[rng.usize(..choices.len())]
}

impl Style {
    fn body(&self, plain: &str, rng: &mut Rng) -> String {
        let mut aliased: BTreeSet<_> = GLOBAL.find_iter(plain).map(|global| global.as_str()).collect();
        aliased.retain(|_| rng.f32() < self.alias);
        let mut body: String =
            aliased.iter().map(|global| format!("    auto &to_{global} = ALIAS({global});\n")).collect();
        for line in plain.lines() {
            let line = self.statement(line, rng).replace(" return ", " RETURN ");
            let line = CALL.replace_all(&line, "AWAIT $0");
            body += &GLOBAL.replace_all(&line, |global: &Captures| {
                let prefix = if aliased.contains(&global[0]) && rng.bool() { "to_" } else { "" };
                format!("{prefix}{}", &global[0])
            });
            body.push('\n');
        }
        body
    }

    fn statement(&self, line: &str, rng: &mut Rng) -> String {
        if let Some(assignment) = ASSIGNMENT.captures(line) {
            let note = if rng.f32() < self.note { "note" } else { "" };
            let pause = if rng.f32() < self.pause { " PAUSE" } else { "" };
            // The braces keep it one statement, as the body of a loop.
            format!("{}{{ {note}(({}));{pause} }}", &assignment[1], &assignment[2])
        } else if rng.f32() < self.waver {
            CONDITION.replace(line, "${1}if (waver($2))").into_owned()
        } else {
            line.to_owned()
        }
    }
}
