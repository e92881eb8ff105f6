//! What elision and fusion leave of a coroutine, and what they say about it.

use libtest_mimic::Trial;
use xshell::Shell;

use crate::support::Compiler::Corolith;
use crate::support::{Outcome, Printed, assert_contains, fixture};

pub fn trials() -> Vec<Trial> {
    trials![
        leaves_no_frame("generators"),
        leaves_no_frame("throwing_stages"),
        leaves_no_frame("tasks"),
        says_what_is_elided_and_why_not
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

fn says_what_is_elided_and_why_not(sh: &Shell) {
    let remarks = compile(sh, "-Rpass=corolith -Rpass-missed=corolith").stderr;
    assert_contains(&remarks, "'_ZL6squarel' elided in '_ZL7squaresl'");
    assert_contains(&remarks, "'_ZL3jobv' allocates its frame in 'keeps': its handle is returned, or kept");
    assert_eq!(remarks.matches("allocates its frame").count(), 1, "{remarks}");
}
