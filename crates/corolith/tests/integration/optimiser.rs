//! Corolith among LLVM's other passes: single ones, link-time and profile-guided optimisation.

use libtest_mimic::Trial;
use xshell::{Shell, cmd};

use crate::support::Compiler::Corolith;
use crate::support::{
    COROLITH, Outcome, assert_contains, assert_ir_passes, assert_program_passes, fixture, opt,
};

const IDENTITIES: [&str; 4] = [
    "call ptr @pthread_self()",
    "call ptr @__errno_location()",
    "call ptr @llvm.threadlocal.address.p0(ptr @slot)",
    "call ptr @helper()",
];

pub fn trials() -> Vec<Trial> {
    trials![
        keeps_thread_identity_from("early-cse"),
        keeps_thread_identity_from("early-cse<memssa>"),
        keeps_thread_identity_from("gvn"),
        keeps_thread_identity_from("newgvn"),
        keeps_thread_identity_from("gvn-hoist"),
        keeps_thread_identity_from("gvn-sink"),
        keeps_thread_identity_from("simplifycfg<hoist-common-insts;sink-common-insts>"),
        keeps_thread_identity_from("loop-mssa(licm)"),
        keeps_thread_identity_from("instcombine<no-verify-fixpoint>"),
        merges_thread_identity_where_it_cannot_change,
        orders_shared_bytes_under("-flto"),
        orders_shared_bytes_under("-flto=thin"),
        uses_its_own_profile("-fprofile"),
        uses_its_own_profile("-fprofile-instr"),
    ]
}

fn keeps_thread_identity_from(sh: &Shell, pass: &str) {
    let program = sh.read_file(fixture("programs/thread-identity.ll")).unwrap();
    let passes = format!("corolith-prepare,function({pass}),corolith-split,corolith-cleanup");
    for identity in IDENTITIES {
        let lowered = opt(sh, &passes).stdin(program.replace(IDENTITIES[0], identity)).succeeds().stdout;
        assert_ir_passes(sh, &lowered, Some(fixture("support/check.ll")));
    }
}

fn merges_thread_identity_where_it_cannot_change(sh: &Shell) {
    let compile = Corolith.cxx(sh, "-O2 -S -emit-llvm -o -");
    let ir = compile.arg(fixture("programs/repeated-identity.cpp")).succeeds().stdout;
    // Counts in a function and in its continuations.
    let calls = |function: &str, callee: &str| {
        let bodies = ir.split("\ndefine ").filter_map(|rest| Some(rest.split_once("\n}\n")?.0));
        let bodies = bodies.filter(|body| body.lines().next().is_some_and(|head| head.contains(function)));
        bodies.map(|body| body.matches(callee).count()).sum::<usize>()
    };
    for callee in ["@pthread_self(", "@__errno_location("] {
        assert_eq!((calls("@ordinary", callee), calls("@coroutine", callee)), (1, 2), "{callee} in:\n{ir}");
    }
}

fn orders_shared_bytes_under(sh: &Shell, lto: &str) {
    let sources = ["main", "accessors"].map(|name| fixture(&format!("programs/shared-bytes/{name}.cpp")));
    Corolith.cxx(sh, &format!("-O2 {lto} -Wl,--gc-sections")).args(sources).succeeds();
    assert_program_passes(sh);
    let symbols = cmd!(sh, "llvm-nm-22 a.out").succeeds().stdout;
    for accessor in ["read_long", "write_long", "read_double", "write_double"] {
        assert!(!symbols.contains(accessor), "{accessor} was not inlined");
    }
}

fn uses_its_own_profile(sh: &Shell, option: &str) {
    let (source, support) = (fixture("programs/medley.cpp"), fixture("support"));
    Corolith.cxx(sh, &format!("-O2 {option}-generate")).arg(&source).succeeds();
    {
        let _destination = sh.push_env("LLVM_PROFILE_FILE", "run.profraw");
        assert_program_passes(sh);
    }
    cmd!(sh, "llvm-profdata-22 merge run.profraw -o run.profdata").succeeds();

    // Warnings stay on: one is all that a profile that does not match would cause.
    let optimise = cmd!(sh, "{COROLITH} c++ -std=c++20 -O2 {option}-use=run.profdata -I {support} {source}");
    let printed = optimise.args(["-fverify-intermediate-code", "-S", "-emit-llvm", "-o", "-"]).succeeds();
    assert_eq!(printed.stderr, "");
    assert_contains(&printed.stdout, "function_entry_count");
    assert_ir_passes(sh, &printed.stdout, None);
}
