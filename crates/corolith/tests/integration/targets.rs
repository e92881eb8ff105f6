//! Targets other than the host. Some are run under an emulator, and the rest compiled for. `windows` and `transfers` run more.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use libtest_mimic::Trial;
use xshell::{Cmd, Shell, cmd};

use crate::support::Compiler::{Corolith, Stock};
use crate::support::{
    Outcome, assert_contains, assert_lowered, assert_program_passes_under, exhaustive, fixture, opt, trial,
};
use crate::{cases, interop};

/// An architecture that runs Linux.
#[derive(Clone, Copy)]
pub struct Emulated {
    /// As a case's `targets:` line has it.
    name: &'static str,
    /// Debian's, under which it installs the libraries.
    triple: &'static str,
    qemu: &'static str,
    flags: &'static str,
}

pub const AARCH64: Emulated =
    Emulated { name: "aarch64", triple: "aarch64-linux-gnu", qemu: "aarch64", flags: "" };
pub const X86_32: Emulated = Emulated { name: "i686", triple: "i686-linux-gnu", qemu: "i386", flags: "" };
const ARMV7: Emulated =
    Emulated { name: "armv7", triple: "arm-linux-gnueabihf", qemu: "arm", flags: "-march=armv7-a -mthumb" };
const RISCV64: Emulated =
    Emulated { name: "riscv64", triple: "riscv64-linux-gnu", qemu: "riscv64", flags: "" };
/// It has no tail calls. lld makes only the secure kind of PLT, and clang would pick the host's 32-bit libraries.
pub const POWERPC: Emulated = Emulated {
    name: "powerpc",
    triple: "powerpc-linux-gnu",
    qemu: "ppc",
    flags: "-msecure-plt -L/usr/powerpc-linux-gnu/lib",
};
const EMULATED: [Emulated; 5] = [AARCH64, X86_32, ARMV7, RISCV64, POWERPC];

/// The cases that depend most on sizes, alignments and calling conventions.
const REPRESENTATIVE: [&str; 11] = [
    "align-promise-64",
    "alloca-dynamic-across-suspends",
    "await-suspend-forms",
    "bloat-narrow-integers",
    "fusion-exception-two-levels-down",
    "param-byval-alignment",
    "recursion-two-children-alive",
    "relay-pipeline",
    "rethrow-then-destroy",
    "symmetric-transfer-deep-recursion",
    "symmetric-transfer-through-trampoline",
];

const WINDOWS_32: &str = "i686-pc-windows-msvc";

pub fn trials() -> Vec<Trial> {
    let mut trials = trials![
        refuses_a_suspend_among_arguments_built_in_place,
        fills_the_frame_before_an_exclusive_store_publishes_it,
        destroys_an_abandoned_coroutine_outside_its_funclet,
    ];
    for level in ["-O0", "-O2"] {
        for target in EMULATED {
            let name = format!("links_with_stock {} {level}", target.name);
            trials.push(trial(module_path!(), &name, move |sh| target.links_with_stock(sh, level)));
            trials.extend(target.cases(level));
        }
        for debug in ["-g0", "-g"] {
            trials.extend(trials![
                compiles("x86_64-pc-windows-msvc", level, debug, true),
                compiles(WINDOWS_32, level, debug, true),
                compiles("arm64-apple-macosx", level, debug, true),
                compiles("wasm32 -fno-exceptions", level, debug, false),
                compiles("wasm32 -fno-exceptions -mtail-call", level, debug, true),
                compiles("wasm32 -fwasm-exceptions", level, debug, false),
                compiles("wasm32 -fwasm-exceptions -mtail-call", level, debug, true),
            ]);
        }
    }
    for passes in ["corolith", "default<O0>", "default<O2>"] {
        trials.extend(trials![
            respects_address_spaces("A5", passes),
            respects_address_spaces("p5:32:32-A5", passes),
            respects_address_spaces("P1-A5", passes),
        ]);
    }
    trials
}

/// How many of a case's variants are run on another target.
pub fn most_variants() -> usize {
    if exhaustive() { usize::MAX } else { 1 }
}

/// Whether `case` is C++, and is not meant only for other targets than the one called `target`.
pub fn suits(case: &Path, target: &str) -> bool {
    let names_it = |line: &String| line.split_whitespace().any(|name| name == target);
    let is_excepted = cases::header_lines(case, "except").iter().any(names_it);
    !cases::is_ir(case) && !is_excepted && cases::header_lines(case, "targets").iter().all(names_it)
}

impl Emulated {
    pub fn flags(self, others: &str) -> String {
        format!("--target={} {} {others}", self.triple, self.flags)
    }

    pub fn emulator(self) -> String {
        let root = format!("/usr/{}", self.triple);
        // Otherwise the loader may find the host's own 32-bit libc, with which threads hang.
        format!("qemu-{} -L {root} -E LD_LIBRARY_PATH={root}/lib", self.qemu)
    }

    fn runs(self, case: &Path) -> bool {
        let is_chosen = exhaustive() || REPRESENTATIVE.iter().any(|&name| case.file_stem().unwrap() == name);
        is_chosen && suits(case, self.name)
    }

    fn cases(self, level: &str) -> Vec<Trial> {
        let mut trials = Vec::new();
        for case in cases::all().into_iter().filter(|case| self.runs(case)) {
            for variant in cases::variants(&case)
                .into_iter()
                .filter(|flags| !cases::needs_runtime(flags))
                .take(most_variants())
            {
                let (case, flags) = (case.clone(), format!("{level} {variant}"));
                let name = format!("{} {} {flags}", case.file_name().unwrap().display(), self.name);
                trials.push(trial(module_path!(), &name, move |sh| {
                    Corolith.cxx(sh, &self.flags(&flags)).arg(case).succeeds();
                    assert_program_passes_under(sh, &self.emulator());
                }));
            }
        }
        trials
    }

    fn links_with_stock(self, sh: &Shell, level: &str) {
        interop::compile_sides(sh, Stock, &self.flags(level));
        interop::check_both_link_orders(sh, &self.flags(level), None, &self.emulator());
    }
}

/// Makes IR of a program in `programs/targets`, with no headers but our own.
fn freestanding<'a>(sh: &'a Shell, program: &str, flags: &str) -> Cmd<'a> {
    let clang =
        Corolith.cxx(sh, &format!("{flags} -fno-discard-value-names -S -emit-llvm -o - -nostdinc -I"));
    clang.arg(fixture("support/freestanding")).arg(fixture("programs/targets").join(program))
}

fn compiles(sh: &Shell, target: &str, level: &str, debug: &str, has_tail_calls: bool) {
    let flags = format!("--target={target} {level} {debug}");
    let ir = freestanding(sh, "freestanding.cpp", &flags).succeeds().stdout;
    assert_lowered(&ir);
    assert_eq!(ir.contains("musttail call"), has_tail_calls);
    assert_eq!(ir.contains("__corolith_trampoline"), !has_tail_calls);
    assert_eq!(
        ir.contains("= catchswitch"),
        target.contains("windows") || target.contains("wasm-exceptions")
    );
    assert_eq!(ir.contains("alloca inalloca"), target == WINDOWS_32);
    for definition in ir.split("\ndefine ").skip(1) {
        let (body, _) = definition.split_once("\n}").unwrap();
        assert_calls_name_their_funclets(body);
        assert_stack_operands_are_allocas(body);
    }

    let back_end = Stock.cxx(sh, &format!("{flags} -Xclang -disable-llvm-passes -c -x ir - -o lowered.o"));
    back_end.stdin(ir).succeeds();
    assert_contains(&cmd!(sh, "llvm-nm-22 lowered.o").succeeds().stdout, ".resume");
}

/// The verifier accepts a call that does not, and the back end then deletes it.
fn assert_calls_name_their_funclets(body: &str) {
    let blocks: BTreeMap<_, _> = body.split("\n\n").filter_map(|block| block.split_once(':')).collect();
    let is_pad = |code: &str| code.contains("= catchpad") || code.contains("= cleanuppad");
    let mut pending: Vec<_> = blocks.values().copied().filter(|code| is_pad(code)).collect();
    let mut seen = BTreeSet::new();
    while let Some(code) = pending.pop() {
        for line in code.lines().filter(|line| !line.contains("catchret ")) {
            let is_call = line.contains(" call ") || line.contains(" invoke ");
            let is_bound = ["\"funclet\"(", "@llvm.", " asm "].iter().any(|text| line.contains(text));
            assert!(!is_call || is_bound, "no funclet bundle on `{line}` in:\n{body}");
            let labels = line.split("label %").skip(1).filter_map(|rest| rest.split([' ', ',', ']']).next());
            pending.extend(labels.filter(|&label| seen.insert(label)).map(|label| blocks[label]));
        }
    }
}

/// The back end takes a caught object or an argument block to be on the stack, wherever the operand points.
fn assert_stack_operands_are_allocas(body: &str) {
    for line in body.lines().skip(1) {
        let operand = match line.split_once("(ptr inalloca(").or(line.split_once("= catchpad within")) {
            Some((_, rest)) if line.contains("inalloca") => rest.split_once("}>) ").map(|(_, rest)| rest),
            Some((_, rest)) => rest.split_once('[').map(|(_, rest)| rest),
            None => None,
        };
        let local = operand.and_then(|rest| rest.split([')', ']']).next()?.rsplit_once('%'));
        if let Some((_, name)) = local {
            assert_contains(body, &format!("%{name} = alloca "));
        }
    }
}

fn refuses_a_suspend_among_arguments_built_in_place(sh: &Shell) {
    for level in ["-O0", "-O2"] {
        let clang = freestanding(sh, "argument-block.cpp", &format!("--target={WINDOWS_32} {level}"));
        assert_contains(&clang.exits_with(1).stderr, "arguments of a call cannot live across a suspend");
    }
}

/// No emulator on x86-64 shows the race, so this reads the order of the stores.
fn fills_the_frame_before_an_exclusive_store_publishes_it(sh: &Shell) {
    let ir =
        freestanding(sh, "exclusive-store.cpp", "--target=aarch64-linux-gnu -fno-exceptions -O2").succeeds();
    let back_end =
        Stock.cxx(sh, "--target=aarch64-linux-gnu -O2 -Xclang -disable-llvm-passes -S -x ir - -o -");
    let assembly = back_end.stdin(ir.stdout).succeeds().stdout;
    let (ramp, _) = assembly.split_once("\njob:").and_then(|(_, rest)| rest.split_once("\tret")).unwrap();
    let (before, after) = ramp.split_once("\tstlxr").unwrap_or_else(|| panic!("no `stlxr` in:\n{ramp}"));
    let stores =
        |code: &str| code.lines().filter(|line| line.starts_with("\tst") && !line.contains("[sp")).count();
    assert!(stores(before) > 0 && stores(after) == 0, "the frame is not filled first:\n{ramp}");
}

/// Profiling adds calls before the split, and binds them to the funclet that they seem to be in.
fn destroys_an_abandoned_coroutine_outside_its_funclet(sh: &Shell) {
    let flags = "--target=x86_64-pc-windows-msvc -O2 -fprofile-generate";
    let ir = freestanding(sh, "abandoned.cpp", flags).succeeds().stdout;
    let is_destroy = |definition: &&str| definition.lines().next().unwrap().contains("job.destroy");
    let (destroy, _) =
        ir.split("\ndefine ").find(is_destroy).and_then(|rest| rest.split_once("\n}")).unwrap();
    assert_contains(destroy, "@__llvm_profile_instrument_memop");
    assert!(!destroy.contains("\"funclet\""), "{destroy}");
}

fn respects_address_spaces(sh: &Shell, layout: &str, passes: &str) {
    let lowering = opt(sh, passes).args(["-data-layout", layout]);
    let ir = lowering.arg(fixture("programs/targets/address-spaces.ll")).succeeds().stdout;
    assert_lowered(&ir);
    let code = if layout.contains("P1") { "ptr addrspace(1)" } else { "ptr" };
    assert_contains(&ir, &format!("store {code} @body.resume"));
    assert_contains(&ir, &format!("load {code}, ptr %h"));
    assert_contains(&ir, "to ptr addrspace(5)");
}
