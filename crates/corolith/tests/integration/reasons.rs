//! Why a call allocates or is not fused. Every file in `tests/reasons` is a test; `tests/README.md` has their format.

use std::fs;
use std::path::Path;

use libtest_mimic::Trial;
use serde_json::Value;
use xshell::{Shell, cmd};

use crate::support::Compiler::Corolith;
use crate::support::{COROLITH, Outcome, assert_contains, fixture, trial};

pub fn trials() -> Vec<Trial> {
    let files = fs::read_dir(fixture("reasons")).unwrap().map(|entry| entry.unwrap().path());
    let of_files = files.map(|file| {
        let name = file.file_stem().unwrap().to_str().unwrap().to_owned();
        trial(module_path!(), &name, move |sh| is_explained(sh, &file))
    });
    let others = trials![
        a_call_gets_one_remark_in_the_function_that_makes_it,
        a_returned_handle_is_explained_where_it_ends_up,
        the_report_has_notes_and_advice,
        explain_shows_notes_and_advice,
        asking_changes_no_code("programs/medley.cpp"),
        asking_changes_no_code("programs/fusion.cpp"),
        asking_changes_no_code("reasons/container.cpp"),
        asking_changes_no_code("reasons/unfused-join.cpp"),
    ];
    of_files.chain(others).collect()
}

/// The remarks on the calls of the coroutine `child`, each with its notes.
fn remarks_on_child(printed: &str) -> Vec<&str> {
    let remarks = printed.split("remark: ").filter_map(|remark| remark.split_once(" [-Rpass"));
    remarks
        .map(|(remark, _)| remark)
        .filter(|remark| remark.split(' ').next().unwrap().contains("5child"))
        .collect()
}

/// Returns the remarks, and how often the program has allocated.
fn build_and_run(sh: &Shell, file: &Path, flags: &str) -> (String, u32) {
    let clang = Corolith.cxx(sh, &format!("-O2 -Rpass=corolith -Rpass-missed=corolith {flags}"));
    let printed = clang.arg(file).succeeds().stderr;
    (printed, cmd!(sh, "./a.out").succeeds().stdout.trim().parse().unwrap())
}

fn is_explained(sh: &Shell, file: &Path) {
    let source = fs::read_to_string(file).unwrap();
    let header = |key: &str| source.lines().find_map(|line| line.strip_prefix(&format!("// {key}: ")));
    let (verb, reason) = match header("allocated") {
        Some(reason) => ("allocates its frame", reason),
        None => ("stays a call", header("not fused").expect("a reason")),
    };
    let (printed, allocations) = build_and_run(sh, file, header("before").unwrap_or(""));
    let is_it = |remark: &&str| remark.contains(verb) && remark.lines().next().unwrap().contains(reason);
    let remark = remarks_on_child(&printed).into_iter().find(is_it);
    let remark = remark.unwrap_or_else(|| panic!("no `{reason}` in:\n{printed}"));
    for (index, _) in source.lines().enumerate().filter(|(_, line)| line.ends_with("// note")) {
        assert_contains(remark, &format!("\n{}:{}:", file.display(), index + 1));
    }

    let help = remark.split_once("\nhelp: ").map(|(_, help)| help);
    assert_eq!(help.is_some(), header("help").is_some(), "{remark}");
    let Some((help, expected)) = help.zip(header("help")) else { return };
    assert_contains(help, expected);
    let (printed, left) = build_and_run(sh, file, &format!("-DADVISED {}", header("after").unwrap_or("")));
    let remarks = remarks_on_child(&printed).join("\n");
    assert!(!remarks.contains(verb), "{remarks}");
    match header("allocated") {
        Some(_) => {
            assert!(left < allocations && remarks.contains("elided"), "{left} of {allocations}:\n{printed}")
        }
        None => assert_contains(&remarks, "fused into"),
    }
}

fn missed(sh: &Shell, source: &str) -> String {
    sh.write_file("a.cpp", format!("#include \"coroutines.hpp\"\n{source}")).unwrap();
    Corolith.cxx(sh, "-O2 -c -Rpass-missed=corolith a.cpp").succeeds().stderr
}

fn a_call_gets_one_remark_in_the_function_that_makes_it(sh: &Shell) {
    let printed = missed(
        sh,
        "static LazyJob child() { co_return; }
        void post(std::coroutine_handle<>);
        static void start() { post(child().h); }
        void plain() { start(), start(); }
        Job parent() { for (;;) { start(); co_await std::suspend_always(); start(); } }
        Job other() { co_await std::suspend_always(); post(child().h); }",
    );
    assert_eq!(remarks_on_child(&printed).len(), 2, "{printed}");
    assert_contains(&printed, "a.cpp:4:36: remark: '_ZL5childv' allocates its frame in '_ZL5startv'");
    assert_contains(&printed, "a.cpp:7:60: remark: '_ZL5childv' allocates its frame in '_Z5otherv'");
    assert_contains(&printed, "a.cpp:4:31: note: the handle is passed to 'post' here");
}

fn a_returned_handle_is_explained_where_it_ends_up(sh: &Shell) {
    let printed = missed(
        sh,
        "static Generator child() { co_yield 1; }
        static Generator make() { return child(); }
        void look(Generator&);
        void lends() { Generator owner = make(); look(owner); }
        Generator* boxes() { return new Generator(make()); }",
    );
    assert_eq!(remarks_on_child(&printed).len(), 2, "{printed}");
    assert_contains(
        &printed,
        "a.cpp:5:42: remark: '_ZL5childv' allocates its frame in '_Z5lendsv': its owner is given",
    );
    assert_contains(
        &printed,
        "'_Z5boxesv': its handle is stored in a container or another object on the heap",
    );
}

fn the_report_has_notes_and_advice(sh: &Shell) {
    let call_in = |file: &str| {
        let clang = Corolith.cxx(sh, "-O2 -g -c -mllvm -corolith-report=report.json");
        clang.arg(fixture(file)).succeeds();
        let report: Value = serde_json::from_str(&sh.read_file("report.json").unwrap()).unwrap();
        report["calls"].as_array().unwrap().iter().find(|call| call["callee"] == "child()").unwrap().clone()
    };
    let call = call_in("reasons/owner-lent.cpp");
    assert_contains(call["reason"].as_str().unwrap(), "its owner is given to unknown code");
    assert_contains(call["notes"][0]["message"].as_str().unwrap(), "the owner is passed");
    assert_contains(call["notes"][0]["location"]["file"].as_str().unwrap(), "owner-lent.cpp");
    assert_contains(call["advice"].as_str().unwrap(), "give other code the handle");

    let call = call_in("reasons/unfused-in-callee.cpp");
    assert!(call["outcome"] == "embedded" && call["reason"].is_null(), "{call}");
    assert_contains(call["not_fused"].as_str().unwrap(), "resumed in a function that is not inlined");
}

fn explain_shows_notes_and_advice(sh: &Shell) {
    let (file, support) = (fixture("reasons/owner-lent.cpp"), fixture("support"));
    let printed = cmd!(sh, "{COROLITH} explain {file} -- -O2 -I {support}").succeeds().stdout;
    let words = printed.split_whitespace().collect::<Vec<_>>().join(" ");
    assert_contains(
        &words,
        "could take or replace the handle (see owner-lent.cpp:11); give other code the handle",
    );
}

fn asking_changes_no_code(sh: &Shell, file: &str) {
    let ir = |flags: &str| {
        let clang = Corolith.cxx(sh, &format!("-O2 -gline-tables-only -S -emit-llvm -o - {flags}"));
        clang.arg(fixture(file)).succeeds().stdout
    };
    let plain = ir("");
    assert!(plain == ir("-Rpass-missed=corolith"), "remarks change the code");
    assert!(plain == ir("-mllvm -corolith-report=report.json"), "a report changes the code");
}
