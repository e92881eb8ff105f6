//! The loops of fused generators, as LLVM's vectoriser sees them. The case itself checks what they compute.

use libtest_mimic::Trial;
use xshell::Shell;

use crate::support::Compiler::Corolith;
use crate::support::{Outcome, assert_contains, fixture};

const CASE: &str = "cases/fusion-loop-nests.cpp";
const TITLES: [&str; 2] = ["thread the states of a fused loop", "restore an inner loop"];

pub fn trials() -> Vec<Trial> {
    trials![are_vectorised, are_restored_only_for_speed, do_not_depend_on_debug_information]
}

fn are_vectorised(sh: &Shell) {
    let flags = "-O2 -c -o a.o -fsave-optimization-record -foptimization-record-passes=loop-vectorize";
    Corolith.cxx(sh, flags).arg(fixture(CASE)).succeeds();
    let record = sh.read_file("a.opt.yaml").unwrap();
    let consumers = [
        ("sum_two_loops", 1),
        ("sum_three_loops", 1),
        ("sum_triangle", 1),
        ("sum_filter", 1),
        ("sum_two_yields", 1),
        ("sum_headings", 1),
        ("sum_loops_in_turn", 2),
        ("sum_int_counters", 1),
        ("sum_short_rows", 1),
        ("store_flattened", 1),
        ("sum_three_passes", 3),
    ];
    let vectorised = |function: &str| {
        let is_about_it = |remark: &&str| remark.contains(&format!(" {function}\n"));
        record.split("--- ").filter(is_about_it).filter(|remark| remark.contains(" Vectorized\n")).count()
    };
    assert_eq!(consumers.map(|(function, _)| (function, vectorised(function))), consumers);
}

fn are_restored_only_for_speed(sh: &Shell) {
    let rewrites = |level: &str| {
        let flags = format!("{level} -S -emit-llvm -o - -mllvm -corolith-rewrite-limit=1000000");
        let printed = Corolith.cxx(sh, &flags).arg(fixture(CASE)).succeeds();
        assert!(!printed.stdout.contains("!corolith"), "a tag is left");
        printed.stderr
    };
    let (for_speed, for_size) = (rewrites("-O2"), rewrites("-Os"));
    for title in TITLES {
        assert_contains(&for_speed, title);
        assert!(!for_size.contains(title), "{for_size}");
    }
}

fn do_not_depend_on_debug_information(sh: &Shell) {
    let code = |flags: &str| {
        Corolith.cxx(sh, &format!("-O2 -c -o a.o {flags}")).arg(fixture(CASE)).succeeds();
        sh.cmd(crate::llvm::tool("llvm-objdump")).args(["-d", "a.o"]).succeeds().stdout
    };
    assert!(code("") == code("-g"), "-g changes the code");
}
