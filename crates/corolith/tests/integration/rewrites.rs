//! The options that find a faulty rewrite: `rewrite-limit` and `dump-rewrite`.

use libtest_mimic::Trial;
use xshell::Shell;

use crate::support::Compiler::Corolith;
use crate::support::{Outcome, assert_contains, assert_program_passes, fixture, front_end_ir};

const ALL: &str = "-mllvm -corolith-rewrite-limit=1000000";

pub fn trials() -> Vec<Trial> {
    trials![may_stop_after_any_rewrite, says_that_the_limit_has_stopped_an_elision, dumps_one_rewrite]
}

/// The front end takes most of the time of a build, so it runs only once.
fn write_program(sh: &Shell) {
    sh.write_file("in.ll", front_end_ir(sh, &fixture("programs/rewrites.cpp"), "-O2")).unwrap();
}

/// Returns the standard error.
fn build(sh: &Shell, flags: &str) -> String {
    Corolith.cxx(sh, &format!("-O2 in.ll {flags}")).succeeds().stderr
}

/// The number and the line of the first rewrite whose title starts so.
fn find<'a>(list: &'a str, title: &str) -> (usize, &'a str) {
    let found = (1..).zip(list.lines()).find(|(_, line)| line.contains(&format!("': {title}")));
    found.unwrap_or_else(|| panic!("no `{title}` in:\n{list}"))
}

fn may_stop_after_any_rewrite(sh: &Shell) {
    write_program(sh);
    let list = build(sh, ALL);
    for title in ["embed", "fuse the resumes of", "fuse a transfer to"] {
        find(&list, title);
    }
    let all: Vec<_> = list.lines().collect();
    for (number, line) in (1..).zip(&all) {
        assert!(line.starts_with(&format!("corolith: rewrite {number} in '")), "{list}");
    }
    for limit in 0..=all.len() {
        let made = build(sh, &format!("-mllvm -corolith-rewrite-limit={limit}"));
        assert_eq!(made.lines().collect::<Vec<_>>(), all[..limit]);
        assert_program_passes(sh);
    }
}

fn says_that_the_limit_has_stopped_an_elision(sh: &Shell) {
    write_program(sh);
    let (number, _) = find(&build(sh, &format!("-c {ALL}")), "embed");
    let remarks =
        build(sh, &format!("-c -Rpass-missed=corolith -mllvm -corolith-rewrite-limit={}", number - 1));
    assert_contains(&remarks, "the option rewrite-limit stops here");
}

fn dumps_one_rewrite(sh: &Shell) {
    write_program(sh);
    let list = build(sh, &format!("-c {ALL}"));
    let (number, title) = find(&list, "embed");
    let dump = build(sh, &format!("-mllvm -corolith-dump-rewrite={number}"));
    assert_program_passes(sh);

    let functions = dump.strip_prefix(&format!("{title}\n; before\n"));
    let (before, after) = functions.and_then(|both| both.split_once("\n; after\n")).expect(&dump);
    assert!(!after.contains("corolith: rewrite"), "{dump}");
    let name = title.split('\'').nth(1).unwrap();
    for function in [before, after] {
        assert_contains(function.lines().find(|line| line.starts_with("define ")).expect(&dump), name);
    }
    let frames_on_heap = |function: &str| function.matches("@corolith.frame(").count();
    assert_eq!(frames_on_heap(before), frames_on_heap(after) + 1, "{dump}");
}
