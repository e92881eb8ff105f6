//! The C API, and the options that it shares with the command and the plugin.
//! The Rust API's tests are in `corolith-link`, since they link LLVM.

use std::path::Path;

use libtest_mimic::Trial;
use xshell::{Cmd, Shell, cmd};

use crate::support::{
    COROLITH, Outcome, assert_contains, assert_ir_passes, assert_lowered, fixture, opt, plugin,
};

const COUNTER: &str = "programs/library/counter.ll";

pub fn trials() -> Vec<Trial> {
    trials![
        the_c_client_lowers_and_reports,
        the_c_api_keeps_to_its_header,
        the_command_takes_options,
        the_command_lists_options,
        the_plugin_takes_a_bare_flag,
        bad_options_are_errors,
        the_plugin_does_not_link_llvm,
        the_guides_ir_lowers,
    ]
}

/// Builds `a.out` from C, against the plugin and LLVM.
fn build_client(sh: &Shell, source: &str) {
    let (source, include) = (fixture(source), fixture("../include"));
    let directory = Path::new(plugin()).parent().unwrap();
    let llvm = cmd!(sh, "llvm-config-22 --cflags --ldflags").succeeds().stdout;
    cmd!(
        sh,
        "clang-22 -std=c99 -Wall -Wextra -Werror {source} -I{include} -L{directory} -Wl,-rpath,{directory}"
    )
    .args(llvm.split_whitespace())
    .args(["-UNDEBUG", "-lcorolith_plugin", "-lLLVM-22"])
    .succeeds();
}

fn the_c_client_lowers_and_reports(sh: &Shell) {
    build_client(sh, "../examples/c-client/frames.c");
    let client = |input| cmd!(sh, "./a.out").arg(fixture(input)).arg("out.ll");
    let frames = client(COUNTER).succeeds().stdout;
    assert_contains(&frames, "counter: switch, ");
    assert_contains(&frames, "  16+8 promise ");
    assert_contains(&client(COUNTER).arg("colour=red").exits_with(1).stderr, "unknown option 'colour'");
    let printed = client("programs/malformed/two-final-suspends.ll").exits_with(1);
    assert_contains(&printed.stderr, ".ll: error: cannot lower coroutine 'broken'");

    client("cases/ir-array-alloca-constant.ll").arg("level=2").succeeds();
    assert_ir_passes(sh, &sh.read_file("out.ll").unwrap(), Some(fixture("support/check.ll")));
}

fn the_c_api_keeps_to_its_header(sh: &Shell) {
    build_client(sh, "programs/library/c-api.c");
    let printed = cmd!(sh, "./a.out").stdin(sh.read_file(fixture(COUNTER)).unwrap()).succeeds();
    assert_eq!(printed.stdout + &printed.stderr, "ok\n");
}

fn lower_counter(sh: &Shell) -> Cmd<'_> {
    cmd!(sh, "{COROLITH} lower -O2").arg(fixture(COUNTER))
}

fn the_command_takes_options(sh: &Shell) {
    let lowered = |options: &[&str]| lower_counter(sh).args(options).succeeds().stdout;
    let named = lowered(&["--option", "alloca-allocator=take", "--option=alloca-deallocator=give"]);
    assert_contains(&named, "@take(");
    assert_contains(&named, "@give(");
    assert_ne!(lowered(&["--option=keep-index"]), lowered(&[]));
    assert_eq!(lowered(&["--option=keep-index=false"]), lowered(&[]));
}

fn the_command_lists_options(sh: &Shell) {
    let listed = cmd!(sh, "{COROLITH} lower --list-options").succeeds().stdout;
    assert_contains(&listed, "alloca-allocator=malloc\n    Function that allocates");
    let usage = sh.read_file(fixture("../docs/usage.md")).unwrap();
    for (name, _) in
        listed.lines().filter(|line| !line.starts_with(' ')).filter_map(|line| line.split_once('='))
    {
        assert_contains(&usage, &format!("| `{name}"));
    }
}

fn the_plugin_takes_a_bare_flag(sh: &Shell) {
    let counter = fixture(COUNTER);
    let compiled = |options: &[&str]| {
        cmd!(sh, "{COROLITH} cc -w -O2 -S -emit-llvm -o - {options...} {counter}").succeeds().stdout
    };
    assert_ne!(compiled(&["-mllvm", "-corolith-keep-index"]), compiled(&[]));
    assert_eq!(compiled(&["-mllvm", "-corolith-keep-index=false"]), compiled(&[]));
}

fn bad_options_are_errors(sh: &Shell) {
    for (option, expected) in [
        ("keep-index=perhaps", "option 'keep-index' takes true or false, not 'perhaps'"),
        ("alloca-allocator=", "option 'alloca-allocator' takes a name"),
        ("colour=red", "colour"),
    ] {
        assert_contains(&lower_counter(sh).args(["--option", option]).exits_with(1).stderr, expected);
        let in_opt = opt(sh, "corolith").arg(format!("-corolith-{option}")).arg(fixture(COUNTER));
        assert_contains(&in_opt.exits_with(1).stderr, expected);
    }
}

/// A second copy of LLVM would clash with that of a host which has it linked statically.
fn the_plugin_does_not_link_llvm(sh: &Shell) {
    let needed = cmd!(sh, "llvm-readelf-22 --needed-libs").arg(plugin()).succeeds().stdout;
    assert_contains(&needed, "libc.so");
    assert!(!needed.contains("libLLVM"), "{needed}");
}

fn the_guides_ir_lowers(sh: &Shell) {
    let guide = sh.read_file(fixture("../docs/front-ends.md")).unwrap();
    let samples: Vec<_> = guide.split("```").filter_map(|block| block.strip_prefix("llvm\n")).collect();
    assert_eq!(samples.len(), 4, "one for each ABI");
    for sample in samples {
        assert_lowered(&cmd!(sh, "{COROLITH} lower -O2").stdin(sample).succeeds().stdout);
    }
}
