//! Objects built with and without Corolith resume and destroy each other's coroutines.

use libtest_mimic::Trial;
use xshell::{Shell, cmd};

use crate::support::Compiler::{self, Corolith, Gcc, Stock};
use crate::support::{Outcome, assert_program_passes_under, fixture, plugin};
use crate::targets::X86_32;

pub fn trials() -> Vec<Trial> {
    let mut trials = Vec::new();
    for level in ["-O0", "-O2"] {
        trials.extend(trials![
            links_with(Stock, level),
            links_with(Gcc, level),
            shares_only_the_layout_with_gcc_on_32_bit_x86(level),
            shares_a_table_of_labels(level),
            links_under_lto(Stock, level, "-flto"),
            links_under_lto(Stock, level, "-flto=thin"),
            links_under_lto(Corolith, level, "-flto"),
            links_under_lto(Corolith, level, "-flto=thin"),
        ]);
    }
    trials
}

fn links_with(sh: &Shell, other: Compiler, level: &str) {
    compile_sides(sh, other, level);
    check_both_link_orders(sh, level, None, "");
}

fn shares_only_the_layout_with_gcc_on_32_bit_x86(sh: &Shell, level: &str) {
    let (source, support) = (fixture("programs/interop/x86-32.cpp"), fixture("support"));
    Corolith.cxx(sh, &X86_32.flags(&format!("{level} -c -DFIRST -o first.o"))).arg(&source).succeeds();
    cmd!(sh, "i686-linux-gnu-g++ -std=c++20 {level} -I {support} -c {source} -o second.o").succeeds();
    check_both_link_orders(sh, &X86_32.flags(level), None, &X86_32.emulator());
}

fn shares_a_table_of_labels(sh: &Shell, level: &str) {
    for (source, object) in [("main.cpp", "first.o"), ("other.cpp", "second.o")] {
        let compile = Corolith.cxx(sh, &format!("{level} -c -o {object}"));
        compile.arg(fixture("programs/label-table").join(source)).succeeds();
    }
    check_both_link_orders(sh, level, None, "");
}

fn links_under_lto(sh: &Shell, other: Compiler, level: &str, lto: &str) {
    let flags = format!("{level} {lto}");
    compile_sides(sh, other, &flags);
    check_both_link_orders(sh, &flags, None, "");
    let load_plugin = format!("-Wl,--load-pass-plugin={}", plugin());
    check_both_link_orders(sh, &flags, Some(&load_plugin), "");
}

pub fn compile_sides(sh: &Shell, other: Compiler, flags: &str) {
    let source = fixture("programs/interop/side.cpp");
    for (compiler, side) in [(Corolith, "-DFIRST -o first.o"), (other, "-o second.o")] {
        let compile = compiler.cxx(sh, &format!("{flags} -c {side}"));
        compile.arg(&source).succeeds();
    }
}

/// The order decides whose copy of the shared inline coroutine is kept.
pub fn check_both_link_orders(sh: &Shell, flags: &str, linker_flag: Option<&str>, emulator: &str) {
    for objects in [["first.o", "second.o"], ["second.o", "first.o"]] {
        let link = Stock.cxx(sh, flags).args(linker_flag);
        link.args(objects).succeeds();
        assert_program_passes_under(sh, emulator);
    }
}
