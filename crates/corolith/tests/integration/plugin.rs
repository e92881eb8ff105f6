//! The plugin inside clang and opt.

use std::collections::BTreeSet;

use libtest_mimic::Trial;
use xshell::{Shell, cmd};

use crate::support::Compiler::{self, Corolith, Stock};
use crate::support::{
    Outcome, assert_contains, assert_ir_passes, assert_lowered, assert_program_passes, exhaustive, fixture,
    front_end_ir, opt, plugin,
};

const MEDLEY: &str = "programs/medley.cpp";

pub fn trials() -> Vec<Trial> {
    let mut trials = trials![
        runs_an_asio_server("-O2"),
        imports_no_stock_coroutine_pass,
        names_each_stage,
        lowers_by_stages("corolith-prepare,corolith-split,corolith-cleanup"),
        lowers_by_stages("corolith-prepare,corolith-split,corolith-elide,corolith-cleanup"),
        leaves_the_stock_passes_nothing_to_do("-O2 -flto=thin"),
        leaves_other_files_alone("-O2 -g"),
        leaves_other_files_alone("-O2 -flto"),
        leaves_other_files_alone("-O2 -flto=thin"),
        optimises_for_size("-Os"),
        optimises_for_size("-Oz"),
    ];
    for level in ["-O0", "-O2"] {
        trials.extend(trials![
            remarks_on_each_coroutine(level),
            leaves_the_stock_passes_nothing_to_do(level),
            leaves_other_files_alone(level),
            emits_valid_debug_info(level),
            is_deterministic(level),
        ]);
    }
    if exhaustive() {
        trials.extend(trials![
            runs_an_asio_server("-O0"),
            runs_an_asio_server("-O2 -g -fsanitize=address,undefined -fno-sanitize-recover=all"),
        ]);
    }
    trials
}

fn build_and_run(sh: &Shell, program: &str, flags: &str) {
    Corolith.cxx(sh, flags).arg(fixture(program)).succeeds();
    assert_program_passes(sh);
}

fn object(sh: &Shell, compiler: Compiler, program: &str, flags: &str) -> Vec<u8> {
    let compile = compiler.cxx(sh, &format!("{flags} -c -o out.o"));
    compile.arg(fixture(program)).succeeds();
    sh.read_binary_file("out.o").unwrap()
}

fn runs_an_asio_server(sh: &Shell, flags: &str) {
    build_and_run(sh, "programs/asio-echo.cpp", &format!("{flags} -pthread"));
}

fn optimises_for_size(sh: &Shell, level: &str) {
    build_and_run(sh, MEDLEY, level);
}

fn imports_no_stock_coroutine_pass(sh: &Shell) {
    let list = cmd!(sh, "llvm-nm-22 --dynamic --undefined-only --demangle");
    let imports = list.arg(plugin()).succeeds().stdout;
    assert_contains(&imports, "llvm::");
    let stock: Vec<_> =
        imports.lines().filter(|symbol| symbol.to_lowercase().contains("llvm::coro")).collect();
    assert!(stock.is_empty(), "{stock:#?}");
}

fn names_each_stage(sh: &Shell) {
    let mut ir = front_end_ir(sh, &fixture(MEDLEY), "-O2");
    // The IR goes through text between stages, so each must leave all that the next one needs.
    for (stage, split) in [
        ("corolith-prepare", false),
        ("corolith-split", true),
        ("corolith-elide", true),
        ("corolith-cleanup", true),
    ] {
        ir = opt(sh, stage).stdin(ir).succeeds().stdout;
        assert_eq!(!ir.contains("@llvm.coro.suspend(token %"), split, "{stage}");
    }
    assert_lowered(&ir);
}

fn lowers_by_stages(sh: &Shell, passes: &str) {
    let ir = front_end_ir(sh, &fixture(MEDLEY), "-O2");
    let lowered = opt(sh, passes).stdin(ir).succeeds().stdout;
    assert_ir_passes(sh, &lowered, None);
}

fn remarks_on_each_coroutine(sh: &Shell, level: &str) {
    let build = || Corolith.cxx(sh, level).arg(fixture("programs/frame-sizes.cpp"));
    assert_eq!(build().succeeds().stderr, "");
    let printed = build().arg("-Rpass=corolith").succeeds().stderr;
    let mut remarks: Vec<_> = printed
        .lines()
        .filter_map(|line| Some(line.split_once("remark: ")?.1))
        .filter(|remark| remark.starts_with("Split "))
        .collect();
    remarks.sort_unstable();

    let allocated = cmd!(sh, "./a.out").succeeds().stdout;
    let expected: Vec<_> = std::iter::zip(["_Z5largev", "_Z5smallv"], allocated.lines())
        .map(|(name, size)| format!("Split '{name}' (frame_size={size}, align=8) [-Rpass=corolith]"))
        .collect();
    assert_eq!(expected.len(), 2);
    assert_eq!(remarks, expected);
}

/// The stock coroutine passes that change the IR while the medley is compiled and linked.
fn stock_passes_at_work(sh: &Shell, compiler: Compiler, flags: &str) -> BTreeSet<String> {
    let passes = "coro-early,coro-split,coro-elide,coro-annotation-elide,coro-cleanup";
    let mut build = compiler.cxx(sh, flags).arg(fixture(MEDLEY));
    for option in ["-print-changed=quiet", &format!("-filter-passes={passes}")] {
        // Once for the compiler, and once for the passes that run in the linker under LTO.
        build = build.args(["-mllvm", option, "-Xlinker", "-mllvm", "-Xlinker", option]);
    }
    let printed = build.arg("-Rpass=coro-annotation-elide").succeeds().stderr;
    // That pass edits callers outside the unit that it runs on, where -print-changed does not look.
    let remarked = printed.contains("[-Rpass=coro-annotation-elide]").then_some("CoroAnnotationElidePass");
    let dumped =
        printed.lines().filter_map(|line| line.strip_prefix("*** IR Dump After ")?.split(' ').next());
    dumped.chain(remarked).map(str::to_owned).collect()
}

fn leaves_the_stock_passes_nothing_to_do(sh: &Shell, flags: &str) {
    let mut control = vec!["CoroCleanupPass", "CoroEarlyPass", "CoroSplitPass"];
    if flags == "-O2" {
        control.extend(["CoroElidePass", "CoroAnnotationElidePass"]);
    }
    let without_plugin = stock_passes_at_work(sh, Stock, flags);
    for pass in control {
        assert!(without_plugin.contains(pass), "{pass}: {without_plugin:?}");
    }
    assert_eq!(stock_passes_at_work(sh, Corolith, flags), BTreeSet::new());
}

fn leaves_other_files_alone(sh: &Shell, flags: &str) {
    let [with, without] =
        [Corolith, Stock].map(|compiler| object(sh, compiler, "programs/no-coroutine.cpp", flags));
    assert!(with == without, "the plugin changed the output");
}

fn emits_valid_debug_info(sh: &Shell, level: &str) {
    let flags = format!("{level} -g");
    object(sh, Corolith, MEDLEY, &format!("{flags} -emit-llvm"));
    // Broken debug info is only a warning to opt, which then strips it.
    let verified = cmd!(sh, "opt-22 -passes=verify -S out.o").succeeds();
    assert_eq!(verified.stderr, "");
    assert_contains(&verified.stdout, "!DILocalVariable(name: \"totals\"");

    build_and_run(sh, MEDLEY, &flags);
    cmd!(sh, "llvm-dwarfdump-22 --verify a.out").succeeds();
}

fn is_deterministic(sh: &Shell, level: &str) {
    let flags = format!("{level} -g -fno-discard-value-names -S -emit-llvm");
    let first = object(sh, Corolith, MEDLEY, &flags);
    for _ in 0..2 {
        let again = object(sh, Corolith, MEDLEY, &flags);
        assert!(again == first, "two runs differ");
    }
}
