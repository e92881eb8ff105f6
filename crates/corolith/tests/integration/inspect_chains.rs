//! `corolith explain --compare` along chains of awaits, and what makes the output of a real program legible.

use libtest_mimic::Trial;
use serde_json::{Value, json};
use xshell::{Shell, cmd};

use crate::inspect::{assert_matches, check, corolith, explained, names, seen_in_page};
use crate::inspect_saved::{copy_saved, read_json};
use crate::support::{Compiler, Outcome, assert_contains, fixture};

pub fn trials() -> Vec<Trial> {
    trials![
        a_chain_costs_what_the_program_allocates("-O2"),
        a_chain_costs_what_the_program_allocates("-O2 -DTASK_ATTRIBUTE=[[clang::coro_await_elidable]]"),
        tells_awaits_from_spawns_joins_and_recursion,
        lists_few_of_very_many_chains,
        the_page_compares,
        names_suspends_and_lambdas,
        keeps_to_one_file_of_a_unity_build,
    ]
}

/// The labels along each chain.
fn paths(document: &Value) -> Vec<String> {
    let path = |chain: &Value| {
        let labels = chain["links"].as_array().unwrap().iter().map(|link| link["label"].as_str().unwrap());
        Vec::from_iter(labels).join(" ")
    };
    document["chains"].as_array().unwrap().iter().map(path).collect()
}

fn a_chain_costs_what_the_program_allocates(sh: &Shell, flags: &str) {
    let source = fixture("programs/chain.cpp");
    let document = explained(sh, &format!("'{}' --compare -- {flags}", source.display()));
    assert_eq!(paths(&document), ["top() middle() apart() leaf()"]);
    for (compiler, prefix) in [(Compiler::Corolith, ""), (Compiler::Stock, "stock_")] {
        compiler.cxx(sh, flags).arg(&source).succeeds();
        let measured = cmd!(sh, "./a.out").succeeds().stdout;
        for cost in [&document["chains"][0], &document["totals"]] {
            let [bytes, allocations] = ["bytes", "allocations"].map(|name| &cost[format!("{prefix}{name}")]);
            assert_eq!(format!("{bytes} {allocations}"), measured, "{compiler:?}");
        }
    }
}

fn tells_awaits_from_spawns_joins_and_recursion(sh: &Shell) {
    copy_saved(sh);
    let code = "#include \"task.hpp\"
        Sleep both(Task &&, Task &&);
        Task a() { co_await Sleep{}; }
        Task b() { co_await a(); }
        Task spawned() { co_return; }
        Task again(int n) { if (n) co_await again(n - 1); }
        Task root() {
          spawn(spawned());
          co_await both(a(), b());
          Task later = again(3);
          co_await later;
        }";
    sh.write_file("kinds.cpp", code).unwrap();
    // Nothing is elided at -O0, so the lines alone must tell.
    corolith(sh, "explain kinds.cpp -O0 --compare --format json -o kinds.json").succeeds();
    let document = read_json(sh, "kinds.json");
    let mut found = paths(&document);
    found.sort();
    assert_eq!(found, ["root() a()", "root() again(int) again(int)", "root() b() a()", "spawned()"]);
    let text = corolith(sh, "explain kinds.json").succeeds().stdout;
    assert_matches(&text, r" 4 +4  root\(\):9 > a\(\) \(\+1\)\n");
    assert_matches(&text, r" 3 +3  root\(\):10 > again\(int\):6 > again\(int\) \(and so on\)\n");
    assert_matches(&text, r"\n +5 +5 +same  allocations along the worst chain from each of 2 roots\n");
    assert_matches(&text, r"kinds.cpp:9:25 +a\(\) in root");
    let chosen = explained(sh, "kinds.json -c 'b()'");
    assert_eq!((paths(&chosen), &chosen["totals"]), (vec!["root() b() a()".to_owned()], &document["totals"]));
    assert_eq!(chosen["chains"][0]["links"][1]["coroutine"], 0);
}

/// A report in which each of `count` coroutines awaits the next two.
fn write_ladder(sh: &Shell, count: usize) {
    copy_saved(sh);
    let mut report = read_json(sh, "0.1.0/explain.json");
    let (frame, call) = (report["coroutines"][1].take(), report["calls"][1].take());
    let renamed = |model: &Value, fields: [(&str, usize); 2]| {
        let mut copy = model.clone();
        fields.iter().for_each(|(field, number)| copy[field] = json!(format!("f{number}")));
        (copy["location"], copy["callee_location"]) = (Value::Null, Value::Null);
        copy
    };
    let steps =
        (0..count).flat_map(|from| [from + 1, from + 2].map(|to| (from, to))).filter(|&(_, to)| to < count);
    report["coroutines"] =
        (0..count).map(|number| renamed(&frame, [("name", number), ("symbol", number)])).collect();
    report["calls"] = steps.map(|(from, to)| renamed(&call, [("caller", from), ("callee", to)])).collect();
    sh.write_file("ladder.json", report.to_string()).unwrap();
}

fn lists_few_of_very_many_chains(sh: &Shell) {
    write_ladder(sh, 300);
    let document = explained(sh, "ladder.json");
    assert_eq!(paths(&document).len(), 16);
    assert_eq!(document["chains"][0]["bytes"], 300 * 96);
    assert_eq!(document["chains"][1]["bytes"], 299 * 96);
    assert_eq!(document["totals"]["chains"], u64::MAX);
}

fn the_page_compares(sh: &Shell) {
    const MARKUP: &str = "<img src=x></script>";
    write_ladder(sh, 210);
    let ladder = sh.read_file("ladder.json").unwrap().replace("\"f1\"", &format!("\"{MARKUP}\""));
    sh.write_file("ladder.json", ladder).unwrap();
    corolith(sh, "explain ladder.json --format html -o page.html").succeeds();
    let probe = r##"
        const seen = { totals: texts(".total b"), first: texts("#list a").length, images: document.images.length };
        document.querySelector("#list .more").click();
        seen.all = texts("#list a").length;
        seen.costs = texts("tr:has(.chain) .number").slice(0, 4);
        seen.links = texts(".chain a").slice(0, 3);"##;
    let expected = json!({
        "totals": ["20,160", "210", "417"],
        "first": 200,
        "all": 210,
        "images": 0,
        "costs": ["20160", "20160", "210", "210"],
        "links": ["f0", MARKUP, "f2"],
    });
    assert_eq!(seen_in_page(sh, probe), expected);
}

fn names_suspends_and_lambdas(sh: &Shell) {
    copy_saved(sh);
    let code = "#include \"task.hpp\"
        template <class T> concept Small = sizeof(T) < 9;
        void SET_UP() { spawn([]<class T>(T) -> Task requires Small<T> { co_await Sleep{}; use(0); }(1)); }
        void f() { spawn([](Small auto, Small auto) -> Task { co_return; }(1, 'a')); }";
    sh.write_file("lambdas.cpp", code).unwrap();
    let text = corolith(sh, "explain lambdas.cpp -O2 -c operator").succeeds().stdout;
    assert_contains(&text, "Task SET_UP()::$_0::operator()<int>(T) const requires Small<T>\n");
    assert_contains(&text, "Task f()::$_0::operator()<int, char>(T, T0) const\n");
    assert_matches(
        &text,
        r"0  lambdas.cpp:3:\d+ \(initial\)\n +1  lambdas.cpp:3:\d+\n +2  lambdas.cpp:3:\d+ \(final\)\n +3  lambdas.cpp:3[:\d]* \(if unhandled_exception throws\)\n",
    );
}

fn keeps_to_one_file_of_a_unity_build(sh: &Shell) {
    copy_saved(sh);
    let other = "#include \"task.hpp\"\nTask called() { co_return; }\nTask unrelated() { co_return; }\n\
        void elsewhere() { spawn(unrelated()); }";
    sh.write_file("other.cpp", other).unwrap();
    sh.write_file(
        "wanted.cpp",
        "#include \"task.hpp\"\nTask called();\nTask wanted() { co_await called(); }",
    )
    .unwrap();
    // CMake writes the first form, and Meson the second.
    let unity = format!("#include \"{}/other.cpp\"\n#include<../wanted.cpp>\n", sh.current_dir().display());
    sh.write_file("build/Unity/unity_0_cxx.cxx", unity).unwrap();
    let entries = ["Unity/unity_0_cxx.cxx", "../session.cpp"]
        .map(|file| json!({"directory": ".", "file": file, "command": format!("clang++ -std=c++20 -O2 -I. -c {file}")}));
    sh.write_file("build/compile_commands.json", json!(entries).to_string()).unwrap();
    let document = explained(sh, "-p build wanted.cpp");
    let mut kept = names(&document);
    kept.sort();
    assert_eq!(kept, ["called()", "wanted()"]);
    assert_eq!(paths(&document), ["wanted() called()"]);
    assert_eq!(document["calls"].as_array().unwrap().len(), 1);
    assert_contains(&check(sh, "-p build task.hpp", 2), "no C++ entry for task.hpp");
}
