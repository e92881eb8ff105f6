//! Each limit that stops an elision or a fusion says so. The inputs are far beyond them, whatever their exact values.

use libtest_mimic::Trial;
use xshell::Shell;

use crate::remarks;
use crate::remarks::Fate::{self, Allocated, StaysCall};
use crate::support::Compiler::Corolith;
use crate::support::Outcome;

const PRELUDE: &str = r#"
#include "coroutines.hpp"
void use(char*) noexcept;
void work(long) noexcept;
template <int Bytes> static Generator buffered() { char b[Bytes]; use(b); co_yield 1; use(b); }
template <int Bytes> static Task waits() { char b[Bytes]; use(b); co_await std::suspend_always{}; use(b); co_return 1; }
"#;

const DRAINS: &str = "for (Generator g = source(); g.next();) work(g.value());";

pub fn trials() -> Vec<Trial> {
    trials![
        stack_stops_an_elision,
        stack_stops_a_fusion,
        slack_at_a_sleep_stops_an_elision,
        slack_of_a_rare_child_stops_an_elision,
        bytes_of_an_idle_parent_stop_an_elision,
        frame_budget_stops_an_elision,
        fusion_limit_stops_a_fusion,
        growth_stops_an_elision,
        growth_stops_a_fusion,
        compile_time_stops_an_elision,
        compile_time_stops_a_fusion,
    ]
}

#[track_caller]
fn assert_says(sh: &Shell, flags: &str, source: &str, fate: Fate, reason: &str) {
    let clang = Corolith.cxx(sh, &format!("-O2 -c -emit-llvm -o a.bc {} {flags} -x c++ -", remarks::FLAGS));
    let printed = clang.stdin(format!("{PRELUDE}{source}")).succeeds().stderr;
    let says = remarks::read(sh, &printed).iter().any(|it| it.fate == fate && it.reason.contains(reason));
    assert!(says, "no {fate:?} for `{reason}` in:\n{printed}");
}

fn calls(count: usize) -> String {
    (0..count).map(|number| format!("work({number});")).collect()
}

/// Functions that each make and run one `source()`.
fn users(count: usize) -> String {
    (0..count).map(|number| format!("void user{number}() {{ {DRAINS} }}\n")).collect()
}

fn stack_stops_an_elision(sh: &Shell) {
    let source = "long first() { Generator g = buffered<1 << 20>(); return g.next(); }";
    assert_says(sh, "", source, Allocated, "too large for the native stack");
}

fn stack_stops_a_fusion(sh: &Shell) {
    let source = "[[gnu::noinline]] static void fill(char* b) { opaque(b)[0] = 1; }
        static Generator scratch() { for (;;) { { char b[16384]; fill(b); } co_yield 1; } }
        long walk(long n) { Generator g = scratch(); return g.next() && n ? opaque(walk(n - 1)) : 0; }";
    assert_says(sh, "", source, StaysCall, "native stack");
}

fn slack_at_a_sleep_stops_an_elision(sh: &Shell) {
    let source = "Task parent() { co_await waits<2048>(); co_await std::suspend_always{}; co_return 0; }";
    assert_says(sh, "", source, Allocated, "a parent that waits while it is not alive");
}

fn slack_of_a_rare_child_stops_an_elision(sh: &Shell) {
    let source = "Task parent(bool rare) { co_return rare ? co_await waits<2048>() : 0; }";
    assert_says(sh, "", source, Allocated, "a parent that may not run it");
}

fn bytes_of_an_idle_parent_stop_an_elision(sh: &Shell) {
    let source = "Task parent() { co_return co_await waits<30000>(); }";
    assert_says(sh, "", source, Allocated, "a parent that has not started or is done");
}

fn frame_budget_stops_an_elision(sh: &Shell) {
    let source = "Task parent() { co_return co_await waits<128>(); }";
    assert_says(sh, "-mllvm -corolith-frame-budget=128", source, Allocated, "the option frame-budget");
}

fn fusion_limit_stops_a_fusion(sh: &Shell) {
    let source = format!("static Generator source() {{ {} co_yield 1; }}\n{}", calls(20), users(1));
    assert_says(sh, "-mllvm -corolith-fusion-limit=20", &source, StaysCall, "the option fusion-limit");
}

/// Each elision takes a copy of the ramp, which is too large for LLVM to inline.
fn growth_stops_an_elision(sh: &Shell) {
    let users: String =
        (0..40).map(|number| format!("void user{number}() {{ eager().h.destroy(); }}\n")).collect();
    let source = format!("Job eager() {{ {} co_return; }}\n{users}", calls(150));
    assert_says(sh, "", &source, Allocated, "limit on the growth of code");
}

fn growth_stops_a_fusion(sh: &Shell) {
    let source = format!("static Generator source() {{ {} co_yield 1; }}\n{}", calls(150), users(40));
    assert_says(sh, "", &source, StaysCall, "limit on the growth of code");
}

/// The walk that follows each handle meets all the calls, so all the walks together are quadratic.
fn compile_time_stops_an_elision(sh: &Shell) {
    let owners: String = (0..100).map(|number| format!("Generator g{number} = buffered<1>();")).collect();
    let source = format!("void crowd() noexcept {{ {owners} {} }}", calls(3000));
    assert_says(sh, "-fno-exceptions", &source, Allocated, "limit on compile time");
}

/// Each stage comes into sight only once the whole function has been simplified again.
fn compile_time_stops_a_fusion(sh: &Shell) {
    let pipeline = format!("{}buffered<1>(){}", "stage(".repeat(24), ")".repeat(24));
    let source = format!(
        "static Generator stage(Generator in) {{ while (in.next()) co_yield in.value() + 1; }}
        int main() {{ {} {} }}",
        calls(3000),
        DRAINS.replace("source()", &pipeline)
    );
    assert_says(sh, "-fno-exceptions", &source, StaysCall, "limit on compile time");
}
