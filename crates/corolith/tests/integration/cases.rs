//! Builds and runs every program in `tests/cases`.

use std::fs;
use std::path::{Path, PathBuf};

use libtest_mimic::Trial;
use xshell::Shell;

use crate::expectations::{self, Expectation};
use crate::llvm::{read_for_headers, respell};
use crate::remarks;
use crate::support::{
    ALL_LEVELS, Compiler, Outcome, assert_ir_passes, assert_program_passes, exhaustive, fixture,
    front_end_ir, opt, trial,
};

/// Builds and runs a case with some flags.
type Test = Box<dyn FnOnce(&Shell, &Path, &str) + Send>;

pub fn all() -> Vec<PathBuf> {
    let entries = fs::read_dir(fixture("cases")).unwrap();
    let mut cases: Vec<_> = entries.map(|entry| entry.unwrap().path()).collect();
    cases.retain(|case| is_ir(case) || case.extension().is_some_and(|suffix| suffix == "cpp"));
    cases.sort();
    assert!(!cases.is_empty(), "tests/cases holds no program");
    cases
}

pub fn trials() -> Vec<Trial> {
    let mut trials = Vec::new();
    for case in &all() {
        let mut add = |label: &str, flags: String, test: Test| {
            let name = format!("{}{label} {flags}", case.file_name().unwrap().display());
            let case = case.clone();
            trials.push(trial(module_path!(), &name, move |sh| {
                test(sh, &if is_ir(&case) { respell(sh, &case) } else { case }, &flags);
            }));
        };
        for variant in variants(case) {
            for configuration in configurations(case) {
                let expected =
                    if configuration == "-O2" { expectations::of(case, &variant) } else { Vec::new() };
                let test =
                    move |sh: &Shell, case: &Path, flags: &str| through_clang(sh, case, flags, &expected);
                add("", format!("{configuration} {variant}"), Box::new(test));
            }
            let mut flags = variant.split_whitespace();
            if (is_ir(case) || exhaustive()) && flags.all(|flag| flag.starts_with("-D")) {
                add(" opt", variant, Box::new(through_opt_alone));
            }
        }
    }
    trials
}

pub fn is_ir(case: &Path) -> bool {
    case.extension().is_some_and(|suffix| suffix == "ll")
}

/// What follows `key:` in each comment line that starts so.
pub fn header_lines(case: &Path, key: &str) -> Vec<String> {
    let marker = format!("{} {key}:", if is_ir(case) { ";" } else { "//" });
    let text = read_for_headers(case);
    text.lines().filter_map(|line| Some(line.strip_prefix(&marker)?.trim().to_owned())).collect()
}

/// The case's `flags:` lines, or one empty line if it has none.
pub fn variants(case: &Path) -> Vec<String> {
    let mut variants = header_lines(case, "flags");
    if variants.is_empty() {
        variants.push(String::new());
    }
    variants
}

/// The runtimes of sanitizers and profilers are installed for the host alone.
pub fn needs_runtime(flags: &str) -> bool {
    flags.contains("-fsanitize") || flags.contains("-fprofile")
}

fn configurations(case: &Path) -> Vec<String> {
    if !exhaustive() {
        return vec!["-O0".into(), "-O2".into()];
    }
    let mut all = ALL_LEVELS.map(String::from).to_vec();
    if !is_ir(case) {
        all.extend(ALL_LEVELS.map(|level| format!("{level} -stdlib=libc++")));
    }
    all
}

fn linked_support(case: &Path) -> Option<PathBuf> {
    is_ir(case).then(|| fixture("support/check.ll"))
}

pub fn through_clang(sh: &Shell, case: &Path, flags: &str, expected: &[Expectation]) {
    let asked = if expected.is_empty() { "" } else { remarks::FLAGS };
    let clang = Compiler::Corolith.cxx(sh, &format!("{flags} {asked}"));
    let printed = clang.arg(case).args(linked_support(case)).succeeds();
    assert_program_passes(sh);
    if !expected.is_empty() {
        expectations::assert_met(sh, expected, &printed.stderr);
    }
}

/// With every other pass off, only Corolith can have lowered the coroutines.
fn through_opt_alone(sh: &Shell, case: &Path, flags: &str) {
    // -O2 brings lifetime markers, but the bounds on size and allocations assume an optimiser.
    let ir = front_end_ir(sh, case, &format!("-O2 -U__OPTIMIZE__ {flags}"));
    let lowered = opt(sh, "corolith").stdin(ir).succeeds().stdout;
    assert_ir_passes(sh, &lowered, linked_support(case));
}
