//! What must work with each version of LLVM, beside the cases: finding it, loading into it, and the command.

use corolith_version::{CAN_DEFER_SPLIT, SUPPORTED};
use libtest_mimic::Trial;
use regex_lite::Regex;
use xshell::{Cmd, Shell, cmd};

use crate::interop;
use crate::llvm::{HAS_BYTES, MAJOR, tool};
use crate::support::Compiler::{Corolith, Stock};
use crate::support::{
    COROLITH, Outcome, assert_contains, assert_lowered, assert_program_passes, fixture, front_end_ir, plugin,
    write_script,
};

const SMALL: &str = "programs/frame-sizes.cpp";

pub fn trials() -> Vec<Trial> {
    let mut trials = trials![
        a_build_finds_the_best_llvm_that_will_do,
        refuses_a_clang_of_another_version,
        refuses_a_host_that_has_none_of_the_cxx_symbols,
        has_no_key_of_its_own,
        passes_the_doctor,
        takes_an_option_from_flags,
        explains_a_frame,
        lowers_a_module("-O2"),
        lowers_a_module("-Os"),
        lowers_a_module("-Oz"),
        has_the_convention_of_stock,
        shares_coroutines_with_stock("-O0"),
        shares_coroutines_with_stock("-O2"),
        shares_coroutines_with_stock("-O2 -flto"),
        copies_debug_information,
        defers_to_the_link_or_refuses,
    ];
    if HAS_BYTES {
        trials.extend(trials![
            keeps_an_address_in_bytes("-O0"),
            keeps_an_address_in_bytes("-O2"),
            refuses_a_structured_alloca
        ]);
    }
    trials
}

/// Runs the build script of `corolith-version` on machines that have more and more of LLVM.
fn a_build_finds_the_best_llvm_that_will_do(sh: &Shell) {
    let script = fixture("../crates/corolith-version/build.rs");
    cmd!(sh, "rustc --edition 2024 {script} -o find").succeeds();
    sh.write_file("include/llvm/IR/Module.h", "").unwrap();
    let find = || cmd!(sh, "./find").env("PATH", sh.current_dir()).env_remove("LLVM_CONFIG");
    assert_contains(&find().succeeds().stdout, "cargo::error=no llvm-config is on PATH");
    for (program, version, headers, expected) in [
        ("llvm-config", "14.0.6", "include", "cargo::error=llvm-config reports version '14.0.6'"),
        ("llvm-config", "20.1.8", "include", "major=20"),
        ("llvm-config-19", "19.1.7", "include", "major=19"),
        ("llvm-config-22", "22.1.8", "nowhere", "major=19"),
        ("llvm-config-21", "21.1.8", "include", "major=21"),
        ("llvm-config-23", "23.1.4", "include", "major=23"),
    ] {
        write_script(sh, program, &format!("printf '%s\\n' {version} {headers} lib bin -std=c++17"));
        assert_contains(&find().succeeds().stdout, expected);
    }
    for (chosen, expected) in [
        ("llvm-config-19", "major=19"),
        ("llvm-config-22", "cargo::error=LLVM's headers are not in nowhere"),
        ("missing", "cargo::error=LLVM_CONFIG names missing"),
    ] {
        assert_contains(&find().env("LLVM_CONFIG", chosen).succeeds().stdout, expected);
    }
    write_script(sh, "llvm-config-22", "printf '%s\\n' 22.1.8 include lib bin '-std=c++17 -stdlib=libc++'");
    let found = find().succeeds().stdout;
    assert_contains(&found, "major=22");
    assert_contains(&found, "libcxx=true");
}

/// C that defines `LLVMGetVersion`.
fn claim(major: &str) -> String {
    format!(
        "void LLVMGetVersion(int *major, int *minor, int *patch) {{ *major = {major}, *minor = 1, *patch = 2; }}"
    )
}

fn compile_c<'a>(sh: &'a Shell, source: &str) -> Cmd<'a> {
    sh.cmd(tool("clang")).args(["-x", "c", "-"]).stdin(source)
}

fn refuses_a_clang_of_another_version(sh: &Shell) {
    compile_c(sh, &claim("99")).args(["-shared", "-fPIC", "-o", "other.so"]).succeeds();
    let clang = Corolith.cxx(sh, "-c").arg(fixture(SMALL)).env("LD_PRELOAD", "./other.so");
    let printed = clang.exits_with(1).stderr;
    assert_contains(&printed, &format!("built for LLVM {MAJOR}, but was loaded into LLVM 99.1.2"));
    assert_contains(&printed, SUPPORTED);
}

/// A later LLVM keeps its C API, but may drop any C++ symbol. This host has dropped them all.
fn refuses_a_host_that_has_none_of_the_cxx_symbols(sh: &Shell) {
    let list =
        sh.cmd(tool("llvm-nm")).args(["--dynamic", "--undefined-only", "--just-symbol-name", plugin()]);
    let imports = list.succeeds().stdout;
    let c_api = imports.lines().filter(|name| name.starts_with("LLVM") && *name != "LLVMGetVersion");
    let mut host: String = c_api.map(|name| format!("void {name}(void) {{}}\n")).collect();
    host += &sh.read_file(fixture("programs/plugin-host.c")).unwrap();
    for (major, expected) in [("99", "but was loaded into LLVM 99.1.2"), (MAJOR, "lacks the symbol _Z")] {
        compile_c(sh, &(claim(major) + &host)).args(["-rdynamic", "-ldl"]).succeeds();
        assert_contains(&cmd!(sh, "./a.out").arg(plugin()).exits_with(1).stderr, expected);
    }
}

/// LLVM tells analyses and types apart by the address of a static member, so a copy in the plugin never matches.
fn has_no_key_of_its_own(sh: &Shell) {
    let symbols = sh.cmd(tool("llvm-nm")).args(["--demangle", plugin()]).succeeds().stdout;
    let key = Regex::new(r"(?m) (\w) llvm::.*::(Key|SetKey|ID|Id)$").unwrap();
    let (imported, own): (Vec<_>, Vec<_>) = key.captures_iter(&symbols).partition(|found| &found[1] == "w");
    assert!(!imported.is_empty() && own.is_empty(), "{own:#?}");
}

fn passes_the_doctor(sh: &Shell) {
    assert_contains(&cmd!(sh, "{COROLITH} doctor").succeeds().stdout, &format!("is clang {MAJOR}."));
}

fn takes_an_option_from_flags(sh: &Shell) {
    let flags = cmd!(sh, "{COROLITH} flags --option report=report.json").succeeds().stdout;
    Stock.cxx(sh, "-O2 -c").args(shlex::split(&flags).unwrap()).arg(fixture(SMALL)).succeeds();
    assert_contains(&sh.read_file("report.json").unwrap(), "_Z5largev");
}

fn explains_a_frame(sh: &Shell) {
    let (source, headers) = (fixture(SMALL), fixture("support"));
    let explain = cmd!(sh, "{COROLITH} explain {source} --compare --coroutine large -- -O2 -I {headers}");
    let printed = explain.succeeds().stdout;
    assert_contains(&printed, "buffer");
    assert_contains(&printed, "stock");
}

fn lowers_a_module(sh: &Shell, level: &str) {
    sh.write_file("in.ll", front_end_ir(sh, &fixture(SMALL), "-O2")).unwrap();
    cmd!(sh, "{COROLITH} lower in.ll {level} -o out.ll").succeeds();
    assert_lowered(&sh.read_file("out.ll").unwrap());
}

/// On x86-64 a program runs with either.
fn has_the_convention_of_stock(sh: &Shell) {
    let definition = Regex::new(r"define (.*)@_Z5largev\.destroy\(").unwrap();
    let [own, stock] = [Corolith, Stock].map(|compiler| {
        let ir = compiler.cxx(sh, "-S -emit-llvm -o -").arg(fixture(SMALL)).succeeds().stdout;
        definition.captures(&ir).expect("a destroy function")[1].to_owned()
    });
    assert_eq!(own, stock);
}

fn shares_coroutines_with_stock(sh: &Shell, flags: &str) {
    interop::compile_sides(sh, Stock, flags);
    interop::check_both_link_orders(sh, flags, None, "");
}

fn keeps_an_address_in_bytes(sh: &Shell, level: &str) {
    Corolith
        .cxx(sh, level)
        .args(["programs/address-in-bytes.ll", "support/check.ll"].map(fixture))
        .succeeds();
    assert_program_passes(sh);
}

fn refuses_a_structured_alloca(sh: &Shell) {
    let lower = cmd!(sh, "{COROLITH} lower").arg(fixture("programs/malformed/structured-alloca.ll"));
    assert_contains(&lower.exits_with(1).stderr, "a coroutine cannot use llvm.structured.alloca");
}

/// Each part has its own copy of a variable, and all share the unit and the types.
fn copies_debug_information(sh: &Shell) {
    Corolith.cxx(sh, "-O2 -g -S -emit-llvm -o out.ll").arg(fixture(SMALL)).succeeds();
    // Broken debug information is only a warning to opt.
    let verified = sh.cmd(tool("opt")).args(["-passes=verify", "-S", "out.ll"]).succeeds();
    assert_eq!(verified.stderr, "");
    let count = |text: &str| verified.stdout.matches(text).count();
    assert!(count("!DILocalVariable(name: \"buffer\"") > 1);
    assert_eq!(count("!DICompileUnit("), 1);
    assert_eq!(count("DW_TAG_structure_type, name: \"BasicJob<"), 1);
}

fn defers_to_the_link_or_refuses(sh: &Shell) {
    let build = |option: &str| {
        let clang = Corolith.cxx(sh, &format!("-O2 -flto=thin -mllvm -corolith-{option}"));
        clang.arg(format!("-Wl,--load-pass-plugin={}", plugin())).arg(fixture("programs/medley.cpp"))
    };
    if CAN_DEFER_SPLIT {
        build("defer-to-link").succeeds();
    } else {
        let refusal = format!("option 'defer-to-link' cannot work with LLVM {MAJOR}");
        assert_contains(&build("defer-to-link").exits_with(1).stderr, &refusal);
        assert_contains(&cmd!(sh, "{COROLITH} flags --option defer-to-link").exits_with(1).stderr, &refusal);
        build("defer-to-link=false").succeeds();
    }
    assert_program_passes(sh);
}
