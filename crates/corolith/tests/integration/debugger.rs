//! What gdb and lldb show of a coroutine.

use libtest_mimic::Trial;
use xshell::{Shell, cmd};

use crate::support::Compiler::Corolith;
use crate::support::{Outcome, assert_contains, fixture};

const PROGRAM: &str = "programs/debugged.cpp";

pub fn trials() -> Vec<Trial> {
    let mut trials = trials![
        keeps_the_index_if_asked,
        a_member_coroutine_survives_lto("-flto"),
        a_member_coroutine_survives_lto("-flto=thin")
    ];
    for level in ["-O0", "-O2"] {
        trials.extend(trials![
            gdb_shows_locals_after_a_resume(level),
            gdb_shows_a_suspended_coroutine(level),
            lldb_shows_the_promise_through_a_handle(level),
            debug_information_verifies(level, PROGRAM),
            debug_information_verifies(level, "programs/medley.cpp"),
        ]);
    }
    for program in [
        PROGRAM,
        "programs/fusion.cpp",
        "programs/sleepers/mixed.cpp",
        "cases/relay-pipeline.cpp",
        "cases/bloat-dead-fields.cpp",
    ] {
        trials.extend(trials![debug_information_changes_no_code(program)]);
    }
    trials
}

fn build(sh: &Shell, flags: &str) {
    Corolith.cxx(sh, &format!("-g {flags}")).arg(fixture(PROGRAM)).succeeds();
}

fn gdb(sh: &Shell, commands: &[&str]) -> String {
    let script = fixture("../share/corolith-gdb.py");
    let commands = commands.iter().flat_map(|command| ["-ex", command]);
    cmd!(sh, "gdb -nx -batch -x {script} {commands...} a.out").succeeds().stdout
}

/// Where the program has this comment.
fn place(sh: &Shell, comment: &str) -> String {
    let source = sh.read_file(fixture(PROGRAM)).unwrap();
    format!(
        "debugged.cpp:{}\n",
        source.lines().position(|line| line.contains(&format!("// {comment}"))).unwrap() + 1
    )
}

fn gdb_shows_locals_after_a_resume(sh: &Shell, level: &str) {
    build(sh, level);
    let shown = gdb(
        sh,
        &["break checkpoint", "run", "up", "info args", "info locals", "print __coro_frame.__promise.value"],
    );
    for local in [
        "amount = 7",
        "doubled = 14",
        "small = -1",
        "pair = {a = 8, b = 9}",
        "first = {11, ",
        "__promise = {value = 0",
        "$1 = 0",
    ] {
        assert_contains(&shown, &format!("\n{local}"));
    }
    // It takes over the bytes of `first` later.
    assert!(!shown.contains("second = {11"), "{shown}");
}

fn gdb_shows_a_suspended_coroutine(sh: &Shell, level: &str) {
    build(sh, level);
    let print = "coro print handle";
    let commands = [
        "break inspect",
        "run",
        print,
        "coro chain handle",
        "print $coro_var(handle, \"pair.b\")",
        "continue",
        print,
        "continue",
        print,
    ];
    let shown = gdb(sh, &commands);
    let [_, first, second, embedded] = shown.split("\nBreakpoint 1, ").collect::<Vec<_>>()[..] else {
        panic!("{shown}")
    };
    for fact in [
        &place(sh, "first wait"),
        "  amount = 7",
        "  small = -1",
        "  first = {11, ",
        "\n#1 ",
        "outer() waits",
        &place(sh, "outer wait"),
        "$1 = 9",
    ] {
        assert_contains(first, fact);
    }
    assert_contains(second, &place(sh, "second wait"));
    assert_contains(second, "  second = {22, ");
    assert!(!first.contains("second = ") && !second.contains("first = "), "{shown}");
    assert_contains(embedded, &place(sh, "yield"));
    assert_contains(embedded, "  i = 5");
}

fn lldb_shows_the_promise_through_a_handle(sh: &Shell, level: &str) {
    build(sh, level);
    let commands = ["breakpoint set -n checkpoint", "run", "target variable --ptr-depth 2 parked"]
        .map(|command| ["-o", command])
        .concat();
    // A container may not let a debugger turn off address randomisation.
    let randomise = "settings set target.disable-aslr false";
    let shown =
        cmd!(sh, "lldb-22 --no-lldbinit --batch -O {randomise} {commands...} a.out").succeeds().stdout;
    for fact in ["inner(long) (.destroy)", "value = 42", "doubled = 14"] {
        assert_contains(&shown, fact);
    }
}

fn keeps_the_index_if_asked(sh: &Shell) {
    let has_index = |flags: &str| {
        build(sh, &format!("-O2 -DAPART {flags}"));
        let frame = cmd!(sh, "llvm-dwarfdump-22 --name=_ZL7counterl.coro_frame_ty --show-children a.out");
        let members = frame.succeeds().stdout;
        assert_contains(&members, "__resume_fn");
        members.contains("__coro_index")
    };
    assert!(has_index("-mllvm -corolith-keep-index"));
    assert!(!has_index(""));
    let shown = gdb(sh, &["break inspect", "run", "continue 2", "coro print handle"]);
    assert_contains(&shown, &place(sh, "yield"));
}

fn debug_information_verifies(sh: &Shell, level: &str, program: &str) {
    Corolith.cxx(sh, &format!("-g {level} -c -o a.o")).arg(fixture(program)).succeeds();
    assert_contains(&cmd!(sh, "llvm-dwarfdump-22 --verify a.o").succeeds().stdout, "No errors.");
}

fn a_member_coroutine_survives_lto(sh: &Shell, lto: &str) {
    let clang = Corolith.cxx(sh, &format!("-g -O2 {lto}"));
    assert_eq!(clang.arg(fixture("cases/elide-frame-outlives-creator.cpp")).succeeds().stderr, "");
    assert_contains(
        &cmd!(sh, "llvm-dwarfdump-22 a.out").succeeds().stdout,
        "_ZN6Holder11start_asyncEv.resume",
    );
}

fn debug_information_changes_no_code(sh: &Shell, program: &str) {
    let code = |flag: &str| {
        Corolith.cxx(sh, &format!("-O2 {flag} -c -o a.o")).arg(fixture(program)).succeeds();
        cmd!(sh, "llvm-objdump-22 --disassemble a.o").succeeds().stdout
    };
    assert!(code("-g") == code(""), "the code differs");
}
