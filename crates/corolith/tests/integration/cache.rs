//! The cache of freed frames: where it is on, and what it survives.

use std::path::PathBuf;

use libtest_mimic::Trial;
use xshell::{Cmd, Shell, cmd};

use crate::support::Compiler::{Corolith, Stock};
use crate::support::{Outcome, assert_contains, fixture, plugin};
use crate::targets::AARCH64;

const ON: &str = "on\n";
const OFF: &str = "off\n";

/// The trials of `hazards.cpp` that any tool can run.
const SOUND: &str = "bound change_of_size exact_sizes other_allocator indirect_free end_of_thread \
    other_threads thread_local_destructor after_draining static_destructor early_frames forking";
/// Those that a tool which watches the heap cannot follow.
const UNWATCHED: &str = "fibers stale_resume second_destroy";

pub fn trials() -> Vec<Trial> {
    let mut trials = trials![
        is_on_with(""),
        is_on_with("-O1 -g -fuse-ld=bfd -Wl,--gc-sections,--as-needed"),
        is_on_with("-fno-pic -no-pie"),
        is_on_with("-fno-pic -no-pie -fuse-ld=bfd"),
        is_on_with("-stdlib=libc++"),
        is_on_with("-fno-sized-deallocation -fno-exceptions"),
        is_on_with("-DFORWARDS=24"),
        is_on_with("-flto"),
        is_on_with("-flto=thin"),
        is_on_with("-femulated-tls"),
        is_on_with("-masm=intel -fno-integrated-as"),
        is_off_with("-static"),
        is_off_with("-static-pie -fuse-ld=bfd"),
        is_off_with("-static-libstdc++"),
        is_off_with_a_sanitizer_in_the_link,
        is_off_if_glibc_is_to_overwrite_freed_blocks,
        is_on_in_a_library_that_the_program_starts_with("-fPIC"),
        is_on_in_a_library_that_the_program_starts_with("-fPIE"),
        is_on_in_a_library_that_the_program_starts_with("-fPIE -fuse-ld=bfd"),
        is_off_if_the_program_replaces("NEW", "_Znwm"),
        is_off_if_the_program_replaces("DELETE", "_ZdlPv"),
        is_off_if_the_program_replaces("DELETE", "_ZdlPvm"),
        is_off_if_the_program_replaces("NEW", "malloc"),
        is_off_if_the_program_replaces("DELETE", "free"),
        is_off_with_a_hidden_replacement,
        leaves_a_released_arena_alone("-O0"),
        leaves_a_released_arena_alone("-O2"),
        is_off_if_the_linker_wraps("_Znwm"),
        is_off_if_the_linker_wraps("malloc"),
        is_shared_by_the_files_of_a_program,
        is_in_a_small_file_only_for_frames_that_are_made_often,
        lets_a_library_be_unloaded,
        needs_no_library("-static -fuse-ld=lld"),
        needs_no_library("-static -fuse-ld=bfd"),
        needs_no_library("-shared -Wl,-z,defs"),
        takes_one_key_when_the_link_splits,
        survives_hazards(""),
        survives_hazards("-fPIC -flto"),
        survives_hazards_on_aarch64,
        survives_hazards_under_thread_sanitizer,
        lets_valgrind_see_every_free,
    ];
    for benchmark in ["core/task-recursive", "hard/fork-join-queens", "hard/tree-elements"] {
        trials.extend(trials![keeps_below_twice_the_code_of_stock(benchmark)]);
    }
    for function in ["getenv", "calloc", "pthread_key_create", "pthread_setspecific"] {
        trials.extend(trials![never_calls_a_mock_of(function)]);
    }
    for flags in [
        "-mllvm -corolith-cache=false",
        "-O0",
        "-Os",
        "-Oz",
        "-fsanitize=address",
        "-fsanitize=thread",
        "-fsanitize=undefined",
        "-ffreestanding",
        "-include replacement.cpp -DNEW=\"_Znwm\"",
    ] {
        trials.extend(trials![is_left_out_with(flags)]);
    }
    trials
}

fn source(name: &str) -> PathBuf {
    fixture(&format!("programs/cache/{name}.cpp"))
}

fn compile<'a>(sh: &'a Shell, name: &str, flags: &str) -> Cmd<'a> {
    Corolith.cxx(sh, &format!("-O2 {flags}")).arg("-I").arg(fixture("programs/cache")).arg(source(name))
}

/// Builds `replacement.cpp` so that it defines `symbol` as a function of this kind.
fn replace<'a>(sh: &'a Shell, kind: &str, symbol: &str, flags: &str) -> Cmd<'a> {
    Stock.cxx(sh, &format!("-fPIC -D{kind}=\"{symbol}\" {flags}")).arg(source("replacement"))
}

fn program(sh: &Shell) -> Cmd<'_> {
    run(sh, "", "")
}

#[track_caller]
fn assert_prints(program: Cmd, expected: &str) {
    assert_eq!(program.succeeds().stdout, expected);
}

fn is_on_with(sh: &Shell, flags: &str) {
    compile(sh, "probe", flags).succeeds();
    assert_prints(program(sh), ON);
}

fn is_off_with(sh: &Shell, flags: &str) {
    compile(sh, "probe", flags).succeeds();
    assert_prints(program(sh), OFF);
}

fn is_left_out_with(sh: &Shell, flags: &str) {
    let ir = compile(sh, "probe", &format!("-S -emit-llvm -o - {flags}")).succeeds().stdout;
    assert_contains(&ir, "@probe(");
    assert!(!ir.contains("corolith.cache"), "{ir}");
}

/// It can report the second free of a block only if it has seen the first.
fn is_off_with_a_sanitizer_in_the_link(sh: &Shell) {
    compile(sh, "hazards", "-DWATCHED -c").succeeds();
    Stock.cxx(sh, "-fsanitize=address hazards.o").succeeds();
    assert_contains(&program(sh).arg("second_free").exits_with(1).stderr, "attempting double-free");
}

fn is_off_if_glibc_is_to_overwrite_freed_blocks(sh: &Shell) {
    compile(sh, "probe", "").succeeds();
    assert_prints(program(sh).env("MALLOC_PERTURB_", "85"), OFF);
}

fn build_library(sh: &Shell, flags: &str) {
    compile(sh, "probe", &format!("-DLIBRARY -fPIC -shared -Wl,-z,defs -o libprobe.so {flags}")).succeeds();
}

fn build_host(sh: &Shell) {
    Stock.cxx(sh, "./libprobe.so").arg(source("host")).succeeds();
}

fn is_on_in_a_library_that_the_program_starts_with(sh: &Shell, flags: &str) {
    build_library(sh, flags);
    build_host(sh);
    assert_prints(program(sh), ON);
}

/// In another file, and in a library that is preloaded.
fn is_off_if_the_program_replaces(sh: &Shell, kind: &str, symbol: &str) {
    compile(sh, "probe", "-c").succeeds();
    replace(sh, kind, symbol, "probe.o").succeeds();
    assert_prints(program(sh), OFF);

    replace(sh, kind, symbol, "-shared -o libreplacement.so").succeeds();
    Stock.cxx(sh, "probe.o").succeeds();
    assert_prints(program(sh), ON);
    assert_prints(program(sh).env("LD_PRELOAD", "./libreplacement.so"), OFF);
}

fn is_off_with_a_hidden_replacement(sh: &Shell) {
    replace(sh, "NEW", "_Znwm", "-DVISIBILITY=\"hidden\" -c").succeeds();
    build_library(sh, "replacement.o");
    build_host(sh);
    assert_prints(program(sh), OFF);
}

fn leaves_a_released_arena_alone(sh: &Shell, level: &str) {
    Stock.cxx(sh, "-DOPERATORS -c -o operators.o").arg(source("arena")).succeeds();
    compile(sh, "arena", &format!("{level} operators.o")).succeeds();
    assert_prints(program(sh), "ok\n");
}

fn is_off_if_the_linker_wraps(sh: &Shell, symbol: &str) {
    replace(sh, "NEW", &format!("__wrap_{symbol}"), "-c").succeeds();
    is_off_with(sh, &format!("replacement.o -Wl,--wrap={symbol}"));
}

fn never_calls_a_mock_of(sh: &Shell, function: &str) {
    Stock.cxx(sh, &format!("-DWRAPPED=\"{function}\" -c")).arg(source("mocked")).succeeds();
    is_off_with(sh, &format!("mocked.o -Wl,--wrap={function}"));
}

fn is_in_a_small_file_only_for_frames_that_are_made_often(sh: &Shell) {
    let ir = |flags: &str| compile(sh, "small", &format!("-S -emit-llvm -o - {flags}")).succeeds().stdout;
    let (once, often) = (ir(""), ir("-DOFTEN"));
    assert_contains(&once, "@_Znwm(");
    assert!(!once.contains("corolith.cache"), "{once}");
    // There is no room to inline, and no need for the other form of `operator delete`.
    assert!(often.lines().any(|line| line.contains(" call ") && line.contains(".new(")), "{often}");
    assert!(!often.contains(".delete("), "{often}");
}

fn keeps_below_twice_the_code_of_stock(sh: &Shell, benchmark: &str) {
    let [stock, own] = [Stock, Corolith].map(|compiler| {
        compiler.cxx(sh, "-O2 -c -o a.o").arg(fixture(&format!("../bench/{benchmark}.cpp"))).succeeds();
        cmd!(sh, "size -A a.o").succeeds().stdout
    });
    let code = |sections: &str| -> u64 {
        let rows = sections.lines().filter(|row| row.starts_with(".text"));
        rows.map(|row| row.split_whitespace().nth(1).unwrap().parse::<u64>().unwrap()).sum()
    };
    assert_contains(&own, "corolith.cache");
    assert!(code(&own) <= 2 * code(&stock), "{own}{stock}");
}

/// The linker keeps the copy of the first file, which frees its frames with the other `operator delete`.
fn is_shared_by_the_files_of_a_program(sh: &Shell) {
    compile(sh, "probe", "-DLIBRARY -Dprobe=other -fno-sized-deallocation -c -o other.o").succeeds();
    is_on_with(sh, "other.o");
    assert_eq!(cmd!(sh, "nm a.out").succeeds().stdout.matches(".start\n").count(), 1);
}

fn lets_a_library_be_unloaded(sh: &Shell) {
    build_library(sh, "");
    Stock.cxx(sh, "-ldl").arg(source("unloading")).succeeds();
    assert_prints(program(sh), &OFF.repeat(3));
}

fn needs_no_library(sh: &Shell, flags: &str) {
    compile(sh, "bare", "-fno-exceptions -DRUNTIME -c -o runtime.o").succeeds();
    compile(sh, "bare", &format!("-fno-exceptions -fPIC -nostdlib runtime.o {flags}")).succeeds();
    assert_contains(&cmd!(sh, "nm a.out").succeeds().stdout, "corolith.cache");
    if flags.contains("-static") {
        program(sh).succeeds();
    }
}

/// Each file that the linker compiles has its own copy of the constructor.
fn takes_one_key_when_the_link_splits(sh: &Shell) {
    let deferred = "-flto=thin -mllvm -corolith-defer-to-link -c";
    compile(sh, "probe", &format!("{deferred} -DLIBRARY -Dprobe=other -o other.o")).succeeds();
    compile(sh, "probe", &format!("{deferred} -DLIBRARY")).succeeds();
    let link = Stock.cxx(sh, "-O2 -flto=thin probe.o other.o -Wl,-u,other -DKEYS=1").arg(source("host"));
    link.arg(format!("-Wl,--load-pass-plugin={}", plugin())).succeeds();
    assert_prints(program(sh), ON);
}

/// `runner` has the words in front of the program's name.
fn run<'a>(sh: &'a Shell, runner: &str, arguments: &str) -> Cmd<'a> {
    let (runner, arguments) = (runner.split_whitespace(), arguments.split_whitespace());
    cmd!(sh, "timeout 120 {runner...} ./a.out {arguments...}").env_remove("MALLOC_PERTURB_")
}

fn survives_hazards(sh: &Shell, flags: &str) {
    compile(sh, "hazards", flags).succeeds();
    assert_prints(run(sh, "", &format!("{SOUND} {UNWATCHED} exhaustion")), "ok\n");
}

/// The emulator ignores a limit on memory.
fn survives_hazards_on_aarch64(sh: &Shell) {
    compile(sh, "hazards", &AARCH64.flags("-mbranch-protection=standard")).succeeds();
    assert_prints(run(sh, &AARCH64.emulator(), &format!("{SOUND} {UNWATCHED}")), "ok\n");
}

fn survives_hazards_under_thread_sanitizer(sh: &Shell) {
    compile(sh, "hazards", "-DWATCHED -fsanitize=thread").succeeds();
    assert_prints(run(sh, "", SOUND).env("TSAN_OPTIONS", "atexit_sleep_ms=0"), "ok\n");
}

fn lets_valgrind_see_every_free(sh: &Shell) {
    let valgrind = "valgrind --quiet --error-exitcode=9 --leak-check=full --show-leak-kinds=definite";
    compile(sh, "hazards", "-DWATCHED").succeeds();
    assert_prints(run(sh, valgrind, SOUND), "ok\n");
    assert_contains(&run(sh, valgrind, "stale_read").exits_with(1).stderr, "Invalid read");
}
