//! Symmetric transfer on each kind of target: by a tail call where that is guaranteed, and else through the trampoline.

use libtest_mimic::Trial;
use xshell::{Shell, cmd};

use crate::llvm::tool;
use crate::support::Compiler::{self, Corolith, Stock};
use crate::support::{
    Outcome, assert_contains, assert_lowered, assert_program_passes, assert_program_passes_under, exhaustive,
    fixture,
};
use crate::targets::POWERPC;
use crate::{freestanding, interop};

const WITH_TAIL_CALLS: [&str; 24] = [
    "aarch64_be-linux-gnu",
    "arm64_32-apple-watchos",
    "arm64ec-pc-windows-msvc",
    "armebv7-none-eabi",
    "armv4t-none-eabi",
    "armv6-linux-gnueabihf",
    "i386-linux-gnu",
    "loongarch32",
    "loongarch64-linux-gnu",
    "m68k-linux-gnu",
    "powerpc64le-linux-gnu -mcpu=power10",
    "riscv32",
    "riscv64",
    "s390x-linux-gnu",
    "sparc-linux-gnu",
    "sparcel",
    "sparcv9-linux-gnu",
    "thumbv7-pc-windows-msvc",
    "thumbv7m-none-eabi",
    "thumbv8.1m.main-none-eabi",
    "thumbv8m.base-none-eabi",
    "wasm32 -mtail-call",
    "x86_64-linux-gnu",
    "x86_64-linux-gnux32",
];

const WITHOUT_TAIL_CALLS: [&str; 25] = [
    "armv5te-linux-gnueabi -mthumb",
    "hexagon",
    "lanai",
    "mips-linux-gnu",
    "mips64-linux-gnuabi64",
    "mips64el-linux-gnuabi64",
    "mipsel-linux-gnu",
    // Clang's own IR for it does not verify, but the lowered IR does.
    "msp430 -fno-verify-intermediate-code",
    "nvptx64",
    "powerpc-linux-gnu",
    "powerpc64-ibm-aix",
    "powerpc64-linux-gnu -mcpu=power10",
    "powerpc64le-linux-gnu",
    "powerpc64le-linux-gnu -mcpu=power10 -mcmodel=large",
    "powerpc64le-linux-gnu -mcpu=power10 -mno-prefixed",
    "powerpcle",
    "s390x-ibm-zos",
    "sparc-linux-gnu -fno-optimize-sibling-calls",
    "thumbv6m-none-eabi",
    "ve",
    "wasm32",
    "wasm64",
    "x86_64-linux-gnu -mllvm -corolith-trampoline",
    "xcore",
    "xtensa",
];

/// A target without tail calls, for programs that have no library.
#[derive(Clone, Copy, Debug)]
enum Bare {
    Wasm32,
    Thumb1,
    Mips,
    PowerPc64,
}

const TRAMPOLINE: &str = "__corolith_trampoline";
const FORCED: &str = "-mllvm -corolith-trampoline";

pub fn trials() -> Vec<Trial> {
    let mut trials = trials![is_a_plain_call_where_frames_may_be_odd, needs_no_room_for_a_destruction];
    for level in ["-O0", "-O2"] {
        for (targets, has_tail_calls) in [(&WITH_TAIL_CALLS[..], true), (&WITHOUT_TAIL_CALLS, false)] {
            trials.extend(targets.iter().flat_map(|&it| trials![compiles(it, level, has_tail_calls)]));
        }
        for target in [Bare::Wasm32, Bare::Thumb1, Bare::Mips, Bare::PowerPc64] {
            trials.extend(trials![links_with_stock(target, level)]);
            let more = ["abi-frame-built-by-hand", "relay-pipeline", "symmetric-transfer-deep-recursion"];
            let more = more.into_iter().filter(|_| exhaustive() || matches!(target, Bare::Wasm32));
            for case in more.chain(["symmetric-transfer-through-trampoline"]) {
                trials.extend(trials![runs(case, target, level)]);
            }
        }
        trials.extend(trials![
            is_bounded_across_files(level, ""),
            is_bounded_across_files(level, "-shared -fPIC -fvisibility-inlines-hidden"),
            takes_about_the_stack_of_stock(level),
        ]);
    }
    trials
}

fn lowered(sh: &Shell, flags: &str) -> (String, String) {
    let clang = Corolith.cxx(sh, &format!("{flags} -fno-exceptions -S -emit-llvm -o - -nostdinc -I"));
    let printed =
        clang.arg(fixture("support/freestanding")).arg(fixture("programs/targets/transfer.cpp")).succeeds();
    assert_lowered(&printed.stdout);
    (printed.stdout, printed.stderr)
}

fn compiles(sh: &Shell, target: &str, level: &str, has_tail_calls: bool) {
    let (ir, _) = lowered(sh, &format!("--target={target} {level}"));
    assert_eq!(ir.contains("musttail call"), has_tail_calls);
    assert_eq!(ir.contains(TRAMPOLINE), !has_tail_calls);
    sh.cmd(tool("llc")).args([level, "-o", "lowered.s"]).stdin(ir).succeeds();
}

/// Clang's own IR for AVR does not verify.
fn is_a_plain_call_where_frames_may_be_odd(sh: &Shell) {
    let flags = "--target=avr -mmcu=atmega328p -O2 -fno-verify-intermediate-code -Rpass-missed=corolith";
    let (ir, remarks) = lowered(sh, flags);
    assert!(!ir.contains("musttail") && !ir.contains(TRAMPOLINE), "{ir}");
    assert_contains(&remarks, "uses stack: the target has no tail calls");
}

impl Bare {
    fn flags(self, sh: &Shell, level: &str) -> String {
        let target = match self {
            Bare::Wasm32 => "wasm32",
            Bare::Thumb1 => "thumbv6m-none-eabi",
            // Nothing sets the global pointer.
            Bare::Mips => "mipsel-linux-gnu -fno-pic -mno-abicalls -mno-gpopt",
            Bare::PowerPc64 => "powerpc64le-linux-gnu",
        };
        let library = freestanding::prepare(sh);
        format!("--target={target} {level} {library} -DBARE -fno-exceptions -static -Wl,-e,_start")
    }

    fn emulator(self) -> &'static str {
        match self {
            Bare::Wasm32 => "node node.mjs",
            Bare::Thumb1 => "qemu-arm",
            Bare::Mips => "qemu-mipsel",
            Bare::PowerPc64 => "qemu-ppc64le",
        }
    }
}

fn runs(sh: &Shell, case: &str, target: Bare, level: &str) {
    let clang = Corolith.cxx(sh, &format!("{} bare.cpp", target.flags(sh, level)));
    clang.arg(fixture(&format!("cases/{case}.cpp"))).succeeds();
    assert_program_passes_under(sh, target.emulator());
}

/// Stock clang cannot compile a transfer for Thumb-1 or MIPS, so there both files are Corolith's.
fn links_with_stock(sh: &Shell, target: Bare, level: &str) {
    let other = if matches!(target, Bare::Thumb1 | Bare::Mips) { Corolith } else { Stock };
    let flags = target.flags(sh, level);
    interop::compile_sides(sh, other, &flags);
    interop::check_both_link_orders(sh, &flags, Some("bare.cpp"), target.emulator());
}

fn is_bounded_across_files(sh: &Shell, level: &str, library_flags: &str) {
    let source = fixture("programs/targets/stack.cpp");
    let kind = if library_flags.is_empty() { "-c" } else { library_flags };
    Corolith.cxx(sh, &format!("{level} {FORCED} {kind} -DCHILD -o child")).arg(&source).succeeds();
    Corolith.cxx(sh, &format!("{level} {FORCED} -DBOUNDED ./child")).arg(&source).succeeds();
    assert_program_passes(sh);
}

/// The bytes of stack for each level of nested resumptions, and for each turn of a chain whose child is stock's.
fn stack_taken(sh: &Shell, parent: Compiler, level: &str) -> Vec<u64> {
    let source = fixture("programs/targets/stack.cpp");
    parent.cxx(sh, &POWERPC.flags(&format!("{level} child.o"))).arg(source).succeeds();
    let emulator = POWERPC.emulator();
    let emulator = emulator.split(' ');
    let printed = cmd!(sh, "timeout 120 {emulator...} ./a.out").succeeds().stdout;
    printed.split_whitespace().take(2).map(|bytes| bytes.parse().unwrap()).collect()
}

fn takes_about_the_stack_of_stock(sh: &Shell, level: &str) {
    let child = Stock.cxx(sh, &POWERPC.flags(&format!("{level} -DCHILD -c -o child.o")));
    child.arg(fixture("programs/targets/stack.cpp")).succeeds();
    let [ours, stock] = [Corolith, Stock].map(|parent| stack_taken(sh, parent, level));
    assert!(ours[0] <= stock[0] && ours[1] <= stock[1], "{ours:?} against stock's {stock:?}");
}

fn needs_no_room_for_a_destruction(sh: &Shell) {
    let source = fixture("programs/targets/stack.cpp");
    Corolith.cxx(sh, &POWERPC.flags("-O2 -DCHILD -c -o child.o")).arg(&source).succeeds();
    Corolith.cxx(sh, &POWERPC.flags("-O2 -g -DBULKY child.o")).arg(&source).succeeds();
    assert_program_passes_under(sh, &POWERPC.emulator());
}
