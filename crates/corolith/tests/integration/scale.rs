//! Coroutines that are too large to keep as files.

#[path = "../../../corolith-bench/src/children/shape.rs"]
mod children;

use libtest_mimic::Trial;
use xshell::{Shell, cmd};

use crate::support::{COROLITH, Compiler, Outcome, assert_contains, assert_ir_passes, fixture, trial};

const SIZE: usize = 20_000;

pub fn trials() -> Vec<Trial> {
    let mut trials = trials![
        lowers_on_a_small_stack("deep"),
        lowers_on_a_small_stack("wide"),
        keeps_a_path_that_has_no_frame
    ];
    trials.extend(children::SHAPES.into_iter().map(|shape| {
        let name = format!("children_agree_with_stock {shape}");
        trial(module_path!(), &name, move |sh| children_agree_with_stock(sh, shape))
    }));
    trials
}

/// Branches nested `SIZE` deep, or a switch with `SIZE` arms, that yield `%n + 1` in `%out`.
fn control_flow(shape: &str) -> String {
    let each = |line: &dyn Fn(usize) -> String| (0..SIZE).map(line).collect::<String>();
    if shape == "wide" {
        let cases = each(&|i| format!("i64 {i}, label %arm{i}\n"));
        let arms = each(&|i| format!("arm{i}:\n %v{i} = add i64 %n, 1\n br label %join\n"));
        let phi = each(&|i| format!("[%v{i}, %arm{i}], "));
        return format!(
            "switch i64 %n, label %join [{cases}]\n{arms}join:\n %out = phi i64 {phi}[0, %work]\n"
        );
    }
    let levels = each(&|i| {
        let next = i + 1;
        format!(
            "in{i}:\n %c{i} = icmp ugt i64 %n, {i}\n br i1 %c{i}, label %in{next}, label %up{i}\n\
             up{i}:\n %p{i} = phi i64 [0, %in{i}], [%v{next}, %up{next}]\n %v{i} = add i64 %p{i}, 1\n br label %{}\n",
            i.checked_sub(1).map_or("join".into(), |outer| format!("up{outer}"))
        )
    });
    format!(
        "br label %in0\n{levels}in{SIZE}:\n br label %up{SIZE}\nup{SIZE}:\n %v{SIZE} = add i64 0, 1\n \
         br label %up{}\njoin:\n %out = add i64 %v0, 0\n",
        SIZE - 1
    )
}

fn lowers_on_a_small_stack(sh: &Shell, shape: &str) {
    let template = sh.read_file(fixture("programs/large-control-flow.ll")).unwrap();
    sh.write_file("in.ll", template.replace("; CONTROL FLOW", &control_flow(shape))).unwrap();
    let lowered = cmd!(sh, "prlimit --stack=524288 {COROLITH} lower in.ll").succeeds().stdout;
    assert_ir_passes(sh, &lowered, Some(fixture("support/check.ll")));
}

fn keeps_a_path_that_has_no_frame(sh: &Shell) {
    let template = sh.read_file(fixture("programs/large-before-begin.ll")).unwrap();
    let line = template.lines().find(|line| line.ends_with("; repeated")).unwrap();
    let lower = cmd!(sh, "{COROLITH} lower -O2").stdin(template.replace(line, &[line; 5000].join("\n")));
    assert_ir_passes(sh, &lower.succeeds().stdout, Some(fixture("support/check.ll")));
}

/// A program of the benchmark suite `children`, at a size that compiles quickly.
fn children_agree_with_stock(sh: &Shell, shape: children::Shape) {
    sh.write_file("in.cpp", shape.source(6)).unwrap();
    let [stock, corolith] = [Compiler::Stock, Compiler::Corolith].map(|compiler| {
        compiler.cxx(sh, "-O2 in.cpp").succeeds();
        cmd!(sh, "timeout 120 ./a.out").succeeds().stdout
    });
    assert_contains(&stock, "checksum=");
    assert_eq!(corolith, stock);
}
