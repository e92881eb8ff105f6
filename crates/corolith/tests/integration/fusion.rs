//! What elision and fusion leave of a coroutine, and what they say about it.

use libtest_mimic::Trial;
use xshell::Shell;

use crate::support::Compiler::Corolith;
use crate::support::{Outcome, Printed, assert_contains, assert_program_passes, fixture};

pub fn trials() -> Vec<Trial> {
    trials![
        leaves_no_frame("generators"),
        leaves_no_frame("throwing_stages"),
        leaves_no_frame("tasks"),
        minds_a_release_before_a_rethrow_in_libcxx,
        says_what_is_elided_and_why_not,
        records_each_slot,
        warns_of_kept_thread_locals("-O0"),
        warns_of_kept_thread_locals("-O2")
    ]
}

fn compile(sh: &Shell, flags: &str) -> Printed {
    Corolith
        .cxx(sh, &format!("-O2 -S -emit-llvm -o - {flags}"))
        .arg(fixture("programs/fusion.cpp"))
        .succeeds()
}

fn leaves_no_frame(sh: &Shell, function: &str) {
    let ir = compile(sh, "").stdout;
    let (_, from_name) = ir.split_once(&format!(" @{function}(")).unwrap();
    let (body, _) = from_name.split_once("\n}").unwrap();
    for remnant in ["alloca", "@_Znwm", ".resume", ".destroy"] {
        assert!(!body.contains(remnant), "`{remnant}` is left in:\n{body}");
    }
}

/// Only libc++'s `exception_ptr` gives this case the shape that it is about.
fn minds_a_release_before_a_rethrow_in_libcxx(sh: &Shell) {
    Corolith.cxx(sh, "-O2 -stdlib=libc++").arg(fixture("cases/fusion-release-before-rethrow.cpp")).succeeds();
    assert_program_passes(sh);
}

fn says_what_is_elided_and_why_not(sh: &Shell) {
    let remarks = compile(sh, "-Rpass=corolith -Rpass-missed=corolith").stderr;
    assert_contains(&remarks, "'_ZL6squarel' elided in '_ZL7squaresl'");
    assert_contains(&remarks, "'_ZL6squarel' fused into '_ZL7squaresl'");
    assert_contains(
        &remarks,
        "'_ZL3jobv' allocates its frame in 'keeps': its handle is stored in a global variable",
    );
    assert_eq!(remarks.matches("allocates its frame").count(), 1, "{remarks}");
}

fn records_each_slot(sh: &Shell) {
    let flags = "-O2 -g -c -o a.o -fsave-optimization-record -foptimization-record-passes=corolith";
    Corolith.cxx(sh, flags).arg(fixture("programs/debugged.cpp")).succeeds();
    let record = sh.read_file("a.opt.yaml").unwrap();
    let slot = record.split("--- !Analysis").find(|remark| remark.contains(" first\n")).expect("a slot");
    for fact in ["Slot", "'32'", "long[4]", "address passed to `fill`", "debugged.cpp:"] {
        assert_contains(slot, fact);
    }
}

fn warns_of_kept_thread_locals(sh: &Shell, level: &str) {
    let clang = Corolith.cxx(sh, &format!("{level} -c -Rpass-analysis=corolith"));
    let remarks = clang.arg(fixture("programs/thread-local-kept.cpp")).succeeds().stderr;
    assert_contains(&remarks, "`counter` is kept across a suspend in 'keeps_counter()'");
    assert_contains(&remarks, "`errno` is kept across a suspend in 'keeps_errno()'");
    assert_eq!(remarks.matches("is kept across").count(), 2, "{remarks}");
}
