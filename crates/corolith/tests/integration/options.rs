//! The options that steer elision and fusion, and deferring the split to the link.

use libtest_mimic::Trial;
use xshell::{Cmd, Shell, cmd};

use crate::support::Compiler::{self, Corolith, Stock};
use crate::support::{Outcome, assert_contains, assert_program_passes, fixture};

const DEFER: &str = "-flto=thin -mllvm -corolith-defer-to-link";

pub fn trials() -> Vec<Trial> {
    let mut trials = trials![
        turns_off("elide=false", "elided in", "Split"),
        turns_off("fuse=false", "fused into", "elided in"),
        turns_off("fusion-limit=1", "fused into", "elided in"),
        turns_off("stack-budget=8", "elided in 'main'", "elided in"),
        turns_off("frame-budget=8", "'_ZL6squarel' elided in '_Z14sum_of_squaresll'", "elided in 'main'"),
        fuses_across_files_when_deferred,
        passes_options_on_to_the_link,
        links_two_files("declared", Corolith),
        links_two_files("thread", Corolith),
        links_two_files("rethrow", Stock),
        passes_when_deferred("alloca-dynamic-across-suspends", "-Wl,--wrap=malloc,--wrap=free"),
        lowers_stock_bitcode_in_the_link("allocator-replaced-delete"),
        says_that_a_link_lacks_the_plugin(""),
        says_that_a_link_lacks_the_plugin("-shared"),
        says_that_a_link_lacks_the_plugin("-O0"),
    ];
    for level in ["-O0", "-O2"] {
        trials.extend(trials![leaves_one_function_to_stock(level)]);
    }
    for case in ["rethrow-then-destroy", "relay-pipeline", "fusion-exception-bypasses-parent"] {
        trials.extend(trials![passes_when_deferred(case, "")]);
    }
    trials.extend(trials![passes_when_deferred("thread-identity", "-DERRNO")]);
    trials
}

/// Builds the two files as one.
fn remarks(sh: &Shell, flags: &str) -> String {
    let clang = Corolith.cxx(sh, &format!("-Rpass=coro -Rpass-missed=corolith {flags} -include"));
    let printed = clang
        .arg(fixture("programs/deferred/tasks.cpp"))
        .arg(fixture("programs/deferred/main.cpp"))
        .succeeds();
    assert_program_passes(sh);
    printed.stderr
}

fn turns_off(sh: &Shell, option: &str, gone: &str, kept: &str) {
    // A task that never really suspends needs no place in its parent's frame once it is fused.
    let base = if option.starts_with("frame") { "-O2 -mllvm -corolith-fuse=false" } else { "-O2" };
    assert_contains(&remarks(sh, base), gone);
    let limited = remarks(sh, &format!("{base} -mllvm -corolith-{option}"));
    assert!(!limited.contains(gone), "{limited}");
    assert_contains(&limited, kept);
}

fn leaves_one_function_to_stock(sh: &Shell, level: &str) {
    let printed = remarks(sh, &format!("{level} -mllvm -corolith-leave-to-stock=count_to,_ZL6squarel"));
    for symbol in ["_Z8count_tol", "_ZL6squarel"] {
        assert_contains(&printed, &format!("Left '{symbol}' alone"));
    }
    assert_eq!(printed.matches("[-Rpass=coro-split]").count(), 2, "{printed}");
}

fn link<'a>(sh: &'a Shell, flags: &str) -> Cmd<'a> {
    Corolith.cxx(sh, &format!("-O2 -flto=thin {flags}"))
}

fn compile_deferred(sh: &Shell, flags: &str) {
    let sources = ["main", "tasks"].map(|name| fixture(&format!("programs/deferred/{name}.cpp")));
    Corolith.cxx(sh, &format!("-O2 -fPIC -c {DEFER} {flags}")).args(sources).succeeds();
}

fn fuses_across_files_when_deferred(sh: &Shell) {
    compile_deferred(sh, "");
    let remarks = link(sh, "main.o tasks.o -Rpass=corolith").succeeds();
    for callee in ["_Z14sum_of_squaresll", "_Z8count_tol"] {
        assert_contains(&(remarks.stdout.clone() + &remarks.stderr), &format!("'{callee}' fused into"));
    }
    assert_eq!(cmd!(sh, "./a.out").succeeds().stdout, "0 allocations\nok\n");
}

fn passes_options_on_to_the_link(sh: &Shell) {
    compile_deferred(sh, "-mllvm -corolith-fuse=false -mllvm -corolith-leave-to-stock=_ZL6squarel");
    let printed = link(sh, "main.o tasks.o -Rpass=corolith").succeeds();
    let remarks = printed.stdout + &printed.stderr;
    assert_contains(&remarks, "'_Z8count_tol' elided in");
    assert!(!remarks.contains("fused into") && !remarks.contains("Split '_ZL6squarel"), "{remarks}");
}

fn says_that_a_link_lacks_the_plugin(sh: &Shell, flags: &str) {
    compile_deferred(sh, "");
    let link = Stock.cxx(sh, &format!("-O2 -flto=thin main.o tasks.o {flags}"));
    assert_contains(&link.exits_with(1).stderr, "needs -Wl,--load-pass-plugin");
}

fn passes_when_deferred(sh: &Shell, case: &str, flags: &str) {
    Corolith
        .cxx(sh, &format!("-O2 -c -o a.o {DEFER} {flags}"))
        .arg(fixture(&format!("cases/{case}.cpp")))
        .succeeds();
    link(sh, &format!("a.o {flags}")).succeeds();
    assert_program_passes(sh);
}

/// The file is built twice: as the callee, which is deferred, and by `compiler` as the caller.
fn links_two_files(sh: &Shell, name: &str, compiler: Compiler) {
    let source = fixture(&format!("programs/deferred/{name}.cpp"));
    Corolith.cxx(sh, &format!("-O2 -c -o callee.o -DCALLEE {DEFER}")).arg(&source).succeeds();
    let flags = if matches!(compiler, Corolith) { DEFER } else { "-flto=thin" };
    compiler.cxx(sh, &format!("-O2 -c -o caller.o {flags}")).arg(&source).succeeds();
    link(sh, "caller.o callee.o").succeeds();
    assert_program_passes(sh);
}

fn lowers_stock_bitcode_in_the_link(sh: &Shell, case: &str) {
    Stock.cxx(sh, "-O2 -flto=thin -c -o a.o").arg(fixture(&format!("cases/{case}.cpp"))).succeeds();
    link(sh, "a.o").succeeds();
    assert_program_passes(sh);
}
