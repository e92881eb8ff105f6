//! Coroutines that break a rule get an error, and never a crash.
//!
//! In each file of `programs/malformed`, the first line quotes the rule, the function is `@broken`,
//! and the instruction to blame is `%culprit`, or uses that if it has no result.

use libtest_mimic::Trial;
use xshell::{Cmd, Shell, cmd};

use crate::support::{COROLITH, Outcome, assert_contains, assert_lowered, fixture, opt};

pub fn trials() -> Vec<Trial> {
    trials![
        is_diagnosed("token-across-suspend"),
        is_diagnosed("suspend-without-begin"),
        is_diagnosed("two-final-suspends"),
        is_diagnosed("suspend-not-dominated"),
        is_diagnosed("mixed-abis"),
        is_diagnosed("retcon-wrong-yield"),
        is_diagnosed("retcon-tiny-buffer"),
        is_diagnosed("async-foreign-descriptor"),
        is_diagnosed("async-without-resume"),
        is_diagnosed("suspend-repeated-without-save"),
        is_diagnosed("foreign-token"),
        is_diagnosed("musttail-in-body"),
        is_diagnosed("begin-in-loop"),
        is_diagnosed("vast-local"),
        is_diagnosed("promise-behind-load"),
        is_diagnosed("retcon-end-before-begin"),
        is_diagnosed("va-start-after-suspend"),
        leaves_a_custom_abi_to_its_plugin,
        drops_the_mark_from_an_ordinary_function,
        refuses_what_another_version_has_prepared,
    ]
}

/// Each way to lower a module on standard input.
fn lowerings(sh: &Shell) -> [Cmd<'_>; 3] {
    [cmd!(sh, "{COROLITH} lower"), opt(sh, "corolith"), opt(sh, "default<O0>")]
}

fn is_diagnosed(sh: &Shell, name: &str) {
    let ir = sh.read_file(fixture(&format!("programs/malformed/{name}.ll"))).unwrap();
    let rule = ir.lines().next().and_then(|line| line.strip_prefix("; rule: ")).unwrap();
    for lowering in lowerings(sh) {
        let printed = lowering.stdin(&ir).exits_with(1);
        let (_, error) = printed.stderr.split_once("error: ").expect("an error");
        let (headline, instruction) = error.split_once('\n').unwrap();
        assert_contains(headline, "'broken'");
        assert_contains(headline, rule);
        assert_contains(instruction.lines().next().unwrap(), "%culprit");
        assert!(!instruction.contains("error: "), "more than one error:\n{}", printed.stderr);
    }
}

fn drops_the_mark_from_an_ordinary_function(sh: &Shell) {
    for lowering in lowerings(sh) {
        let printed = lowering.stdin("define i32 @f() presplitcoroutine {\n  ret i32 7\n}\n").succeeds();
        assert_eq!(printed.stderr, "");
        assert_lowered(&printed.stdout);
        assert_contains(&printed.stdout, "ret i32 7");
    }
}

fn refuses_what_another_version_has_prepared(sh: &Shell) {
    for lowering in lowerings(sh) {
        let ir = "define void @f() presplitcoroutine \"corolith-prepared\"=\"8,8\" {\n  ret void\n}\n";
        assert_contains(&lowering.stdin(ir).exits_with(1).stderr, "'f': another version of Corolith");
    }
}

fn leaves_a_custom_abi_to_its_plugin(sh: &Shell) {
    let custom = fixture("programs/custom-abi.ll");
    let printed = opt(sh, "corolith").arg("-pass-remarks-missed=corolith").arg(&custom).succeeds();
    assert_contains(&printed.stderr, "Left 'custom' alone");
    assert_eq!(printed.stdout, opt(sh, "verify").arg(&custom).succeeds().stdout);
    // No other plugin is there to finish it.
    assert_contains(&cmd!(sh, "{COROLITH} lower {custom}").exits_with(1).stderr, "'custom'");
}
