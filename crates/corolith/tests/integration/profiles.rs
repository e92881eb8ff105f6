//! Builds that use a profile: the counts of the parts, and what they decide.

use libtest_mimic::Trial;
use xshell::Shell;

use crate::llvm::tool;
use crate::support::Compiler::Corolith;
use crate::support::{Outcome, Printed, assert_contains, assert_program_passes, fixture};

const PROGRAM: &str = "programs/profiled.cpp";

pub fn trials() -> Vec<Trial> {
    trials![
        give_each_part_its_count("-fprofile"),
        give_each_part_its_count("-fprofile-instr"),
        weigh_the_dispatch("-fprofile"),
        weigh_the_dispatch("-fprofile-instr"),
        choose_what_is_fused("-fprofile"),
        choose_what_is_fused("-fprofile-instr"),
        of_samples_never_make_a_part_cold
    ]
}

/// Builds and runs the program with counters, and returns the flags that use the result.
fn train(sh: &Shell, kind: &str) -> String {
    Corolith.cxx(sh, &format!("-O2 {kind}-generate")).arg(fixture(PROGRAM)).succeeds();
    let _raw = sh.push_env("LLVM_PROFILE_FILE", "raw");
    assert_program_passes(sh);
    sh.cmd(tool("llvm-profdata")).args(["merge", "raw", "-o", "merged"]).succeeds();
    format!("{kind}-use=merged")
}

/// Builds and runs the program, and returns its IR and the remarks.
fn build(sh: &Shell, flags: &str) -> Printed {
    let compile =
        |output: &str| Corolith.cxx(sh, &format!("-O2 {flags} {output}")).arg(fixture(PROGRAM)).succeeds();
    compile("");
    assert_program_passes(sh);
    compile("-S -emit-llvm -o - -Rpass=corolith -Rpass-missed=corolith")
}

/// The text of a function, from its name on.
fn definition<'a>(ir: &'a str, function: &str) -> &'a str {
    let is_named = |text: &&str| text.lines().next().unwrap().contains(&format!(" @{function}("));
    ir.split("\ndefine ").skip(1).find(is_named).unwrap_or_else(|| panic!("no {function} in:\n{ir}"))
}

/// The numbers of the `!prof` node that `line` names, if any.
fn numbers(ir: &str, line: &str) -> Vec<u64> {
    let Some((_, rest)) = line.split_once("!prof ") else { return Vec::new() };
    let start = format!("{} = ", rest.split([' ', ',']).next().unwrap());
    let node = ir.lines().find_map(|line| line.strip_prefix(&start)).unwrap();
    node.split([' ', ',', '}']).filter_map(|word| word.parse().ok()).collect()
}

fn entry_count(ir: &str, function: &str) -> Option<u64> {
    numbers(ir, definition(ir, function).lines().next().unwrap()).first().copied()
}

/// Clang adds 1 to each count of a branch, so those that come from weights are not exact.
#[track_caller]
fn assert_about(count: u64, expected: u64, what: &str) {
    assert!(count.abs_diff(expected) <= expected / 100, "{what} has the count {count}, not {expected}");
}

fn give_each_part_its_count(sh: &Shell, kind: &str) {
    let ir = build(sh, &train(sh, kind)).stdout;
    let parts = [
        ("_Z6stagesl", 1000),
        ("_Z6stagesl.resume.0", 1000),
        ("_Z6stagesl.resume.1", 1000),
        ("_Z6stagesl.resume.2", 100_000),
        ("_Z6stagesl.destroy", 1000),
        ("_Z6halvesl.resume.1", 750),
    ];
    for (part, expected) in parts {
        assert_about(entry_count(&ir, part).expect(part), expected, part);
    }
}

fn weigh_the_dispatch(sh: &Shell, kind: &str) {
    let ir = build(sh, &train(sh, kind)).stdout;
    let resume = definition(&ir, "_Z5evensl.resume");
    let dispatch = resume.lines().skip(1).find(|line| line.contains("!prof")).expect(resume);
    let mut weights = numbers(&ir, dispatch);
    weights.sort();
    assert_eq!(weights.len(), 2, "{resume}");
    assert_about(weights[0], 1000, "the start");
    assert_about(weights[1], 50_000, "the loop");
    assert_about(entry_count(&ir, "_Z5evensl.resume").expect(resume), 51_000, "the resume function");
}

fn choose_what_is_fused(sh: &Shell, kind: &str) {
    let remarks = build(sh, &train(sh, kind)).stderr;
    assert_contains(&remarks, "'_ZL7numbersl' fused into 'called_once'");
    assert_contains(&remarks, "stays a call in 'never_called': the profile says that the call never runs");
}

/// Samples go by lines from the start of a function. Only `stages` has any in its body.
fn of_samples_never_make_a_part_cold(sh: &Shell) {
    let samples = "_Z6stagesl:400000:100000\n 0: 100000\n 1: 100000\n 2: 100000\n 3: 100000\n\
                   _Z6halvesl:1:1\n 0: 1\n";
    sh.write_file("samples", samples).unwrap();
    let printed = build(sh, "-gline-tables-only -fprofile-sample-use=samples -fprofile-sample-accurate");
    assert!(entry_count(&printed.stdout, "_Z6stagesl.resume.0").is_some_and(|count| count >= 100_000));
    assert_eq!(entry_count(&printed.stdout, "_Z6halvesl.resume.0"), None);
    assert_contains(&printed.stderr, "'_ZL7numbersl' fused into 'never_called'");
}
