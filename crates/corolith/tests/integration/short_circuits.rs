//! Coroutines with many early returns. The cases `short-circuit-*` have the other designs and hazards.

use libtest_mimic::Trial;
use xshell::Shell;

use crate::support::Compiler::Corolith;
use crate::support::{Outcome, assert_contains, assert_ir_passes, fixture};

pub fn trials() -> Vec<Trial> {
    trials![grow_linearly(""), grow_linearly("-DHOLDS"), grow_linearly("-DLATE")]
}

fn grow_linearly(sh: &Shell, flags: &str) {
    let phi_operands = |count: usize| {
        let awaits: String =
            (0..count).map(|index| format!("File file{index}{{co_await open()}};\n")).collect();
        sh.write_file("awaits.inc", awaits).unwrap();
        let flags = format!("-O2 {flags} -I. -DCOUNT={count} -Rpass=corolith -S -emit-llvm -o -");
        let printed = Corolith.cxx(sh, &flags).arg(fixture("programs/many-early-returns.cpp")).succeeds();
        assert_contains(&printed.stderr, "a plain function");
        assert_ir_passes(sh, &printed.stdout, None);
        let phis = printed.stdout.lines().filter(|line| line.contains(" = phi "));
        phis.map(|phi| phi.matches("[ ").count()).sum::<usize>()
    };
    let (few, many) = (phi_operands(30), phi_operands(60));
    assert!(many <= few * 5 / 2, "{few} phi operands for 30 awaits, and {many} for 60");
}
