//! `corolith explain`, `corolith check`, and the `report` option that they rest on.

use std::collections::{BTreeMap, BTreeSet};
use std::os::unix::fs::MetadataExt;

use corolith_report::{Coroutine, Report};
use libtest_mimic::Trial;
use regex_lite::Regex;
use serde_json::{Value, json};
use xshell::{Cmd, Shell, cmd};

use crate::inspect_saved::copy_saved;
use crate::support::{COROLITH, Compiler, Outcome, assert_contains, fixture, front_end_ir, plugin};

pub fn trials() -> Vec<Trial> {
    trials![
        accounts_for_every_byte_of_a_real_build,
        ranks_coroutines_and_lists_calls,
        lays_out_one_frame,
        compares_with_stock_clang,
        takes_ir,
        documents_every_json_field,
        takes_a_database_in_any_form,
        leaves_the_build_alone,
        goes_on_after_a_file_that_fails,
        names_what_is_wrong_with_its_input,
        checks_sizes_and_allocations,
        checks_for_malformed_ir,
        warns_of_a_kept_thread_local,
        the_option_writes_a_report,
        the_page_works_and_keeps_text_as_text,
    ]
}

/// What `SERVER` needs of the library, so that it compiles in an instant.
const TASK: &str = r#"#pragma once
#include <coroutine>
struct Task {
  struct promise_type {
    Task get_return_object() { return {std::coroutine_handle<promise_type>::from_promise(*this)}; }
    std::suspend_always initial_suspend() { return {}; }
    std::suspend_always final_suspend() noexcept { return {}; }
    void return_void() {}
    void unhandled_exception() {}
  };
  std::coroutine_handle<promise_type> handle;
};
void send(void *) noexcept;
inline Task tick() { co_return; }
"#;

const SERVER: &str = r#"#include "task.hpp"
Task serve(int id) {
  char buffer[300];
  send(buffer);
  co_await std::suspend_always{};
  send(buffer + id);
}
Task escapes() { return serve(1); }
void stays() { Task task = tick(); task.handle.resume(); task.handle.destroy(); }
"#;

pub fn write_server(sh: &Shell) {
    sh.write_file("task.hpp", TASK).unwrap();
    sh.write_file("server.cpp", SERVER).unwrap();
}

/// `arguments` are split as a shell would.
pub fn corolith<'a>(sh: &'a Shell, arguments: &str) -> Cmd<'a> {
    cmd!(sh, "{COROLITH}").args(shlex::split(arguments).unwrap())
}

/// The messages of a check that must end with `status`.
#[track_caller]
pub fn check(sh: &Shell, arguments: &str, status: i32) -> String {
    corolith(sh, &format!("check {arguments}")).exits_with(status).stderr
}

pub fn explained(sh: &Shell, arguments: &str) -> Value {
    serde_json::from_str(&corolith(sh, &format!("explain --format json {arguments}")).succeeds().stdout)
        .unwrap()
}

pub fn names(document: &Value) -> Vec<&str> {
    document["coroutines"].as_array().unwrap().iter().map(|one| one["name"].as_str().unwrap()).collect()
}

/// A number of each coroutine, by symbol.
pub fn sizes(document: &Value, field: &str) -> BTreeMap<String, u64> {
    let size = |one: &Value| (one["symbol"].as_str().unwrap().to_owned(), one[field].as_u64().unwrap());
    document["coroutines"].as_array().unwrap().iter().map(size).collect()
}

/// The sizes in the remarks of a real compilation.
fn built_sizes(compile: Cmd) -> BTreeMap<String, u64> {
    let remarks = compile.args(["-c", "-Rpass=corolith|coro-split"]).succeeds().stderr;
    let split = Regex::new(r"Split '(.*)' \(frame_size=(\d+)").unwrap();
    split.captures_iter(&remarks).map(|remark| (remark[1].to_owned(), remark[2].parse().unwrap())).collect()
}

#[track_caller]
pub fn assert_matches(text: &str, pattern: &str) {
    assert!(Regex::new(pattern).unwrap().is_match(text), "no match of `{pattern}` in:\n{text}");
}

fn accounts_for_every_byte_of_a_real_build(sh: &Shell) {
    let source = fixture("programs/asio-echo.cpp");
    let document = explained(sh, &format!("'{}' -- -O2 -std=c++20", source.display()));
    assert_legible(sh, document.clone());
    assert_eq!(
        sizes(&document, "size"),
        built_sizes(Compiler::Corolith.cxx(sh, "-O2 -emit-llvm").arg(source))
    );
    let coroutines: Vec<Coroutine> = serde_json::from_value(document["coroutines"].clone()).unwrap();
    assert!(coroutines.len() > 5);
    for Coroutine { name, size, slots, .. } in coroutines {
        let covered = slots.iter().fold(0, |covered, slot| {
            assert!(slot.offset <= covered, "{name} has a gap at {covered}");
            covered.max(slot.offset + slot.size)
        });
        assert_eq!(covered, size, "{name}");
    }
}

/// Asio's names run to thousands of letters, and its templates give many coroutines one place.
fn assert_legible(sh: &Shell, mut document: Value) {
    // So that the chains are printed.
    document["compared"] = json!(true);
    sh.write_file("asio.json", document.to_string()).unwrap();
    let [overview, layouts] =
        ["", "-c ."].map(|flags| corolith(sh, &format!("explain asio.json {flags}")).succeeds().stdout);
    let verdicts = check(sh, "asio.json --max-frame 1", 1);
    // Only the path of this checkout may be long.
    let all = [&*overview, &layouts, &verdicts].concat().replace(fixture("").to_str().unwrap(), "");
    assert_eq!(all.lines().find(|line| line.chars().count() > 250 || line.contains("_Z")), None);
    assert_eq!(overview.lines().find(|line| line.chars().count() > 140), None);
    let coroutines = document["coroutines"].as_array().unwrap();
    let labels = BTreeSet::from_iter(coroutines.iter().map(|one| one["label"].as_str()));
    assert_eq!(labels.len(), coroutines.len());
    for suspends in coroutines.iter().map(|one| one["suspends"].as_array().unwrap()) {
        assert!(suspends.iter().all(|suspend| suspend["location"].is_object()));
        assert!(suspends.iter().filter(|suspend| suspend["kind"] == "final").count() <= 1);
    }
    assert_eq!(layouts.matches(" __promise ").count(), coroutines.len());
    // `async_accept` is an ordinary function that returns a coroutine.
    assert_matches(&overview, r"  accept_all\(.*\):\d+\s+> boost::asio::async_result");
}

fn ranks_coroutines_and_lists_calls(sh: &Shell) {
    write_server(sh);
    let text = corolith(sh, "explain server.cpp -- -O2").succeeds().stdout;
    assert_matches(&text, r"\n +3\d\d +3 +server.cpp:2 +serve\(int\)\n +\d\d +2 +task.hpp:14 +tick\(\)\n");
    assert_matches(&text, r"\nallocated +server.cpp:8 +serve\(int\) in escapes\(\):\s+\w+");
    assert_matches(&text, r"\n(fused|embedded) +server.cpp:9 +tick\(\) in stays\(\)\n");
    sh.write_file("none.cpp", "").unwrap();
    assert_eq!(corolith(sh, "explain none.cpp").succeeds().stdout, "No coroutines in 1 file.\n");
}

fn lays_out_one_frame(sh: &Shell) {
    write_server(sh);
    let text = corolith(sh, "explain server.cpp -O2 --coroutine 'serve(int)'").succeeds().stdout;
    assert_matches(&text, r"\d+ +300 +buffer +char\[300\] +1 +address passed to `send` at server.cpp:4\n");
    assert_matches(&text, "__promise +promise_type ");
    assert_matches(&text, r"\d+ +4 +id +int +0-1 +used after a suspend");
    assert_matches(&text, r"\n +1 +server.cpp:5:3\n");
    assert!(!text.contains("tick"), "{text}");
}

fn compares_with_stock_clang(sh: &Shell) {
    write_server(sh);
    let document = explained(sh, "server.cpp --compare --option keep-index -- -O2 -flto=thin");
    assert_eq!(sizes(&document, "stock_size"), built_sizes(Compiler::Stock.cxx(sh, "-O2 server.cpp")));
    assert_eq!(names(&document).len(), 2);
}

fn takes_ir(sh: &Shell) {
    write_server(sh);
    sh.write_file("server.ll", front_end_ir(sh, "server.cpp".as_ref(), "-O2 -g")).unwrap();
    let of_ir = explained(sh, "server.ll -O2 --compare");
    corolith(sh, "lower server.ll -O2 --option report=lowered.json").succeeds();
    let lowered = serde_json::from_str(&sh.read_file("lowered.json").unwrap()).unwrap();
    assert_eq!(sizes(&of_ir, "size"), sizes(&lowered, "size"));
    assert_eq!(sizes(&of_ir, "stock_size"), built_sizes(Compiler::Stock.cxx(sh, "-O2 server.ll")));
    assert_eq!(of_ir["coroutines"][0]["location"], json!({"file": "server.cpp", "line": 2, "column": 0}));
    assert_eq!(names(&of_ir), ["serve(int)", "tick()"]);
}

fn documents_every_json_field(sh: &Shell) {
    copy_saved(sh);
    write_server(sh);
    let rules = "0.1.0/explain.json --max-frame 1 --option leave-to-stock=tick";
    let printed =
        corolith(sh, &format!("check server.cpp absent.cpp -O2 {rules} --format json")).exits_with(2).stdout;
    assert!(printed.starts_with("{\n  \"version\": 1,"), "{printed}");
    let schema = sh.read_file(fixture("../docs/inspecting.md")).unwrap();
    for field in Regex::new(r#"(?m)^ *"(\w+)":"#).unwrap().captures_iter(&printed) {
        assert_contains(&schema, &format!("`{}`", &field[1]));
    }
}

fn takes_a_database_in_any_form(sh: &Shell) {
    sh.write_file("my include/task.hpp", TASK).unwrap();
    sh.write_file("build/flags.rsp", "-I'../my include' \\\r\n@more.rsp\r\n").unwrap();
    sh.write_file("build/more.rsp", "-std=c++20 -O2").unwrap();
    let compilers = [
        "ccache /usr/bin/g++ -Werror -Wlogical-op -fconcepts-diagnostics-depth=2 -fno-gnu-unique".to_owned(),
        "corolith c++ -mllvm -corolith-keep-index -ffile-prefix-map=/=/elsewhere/".to_owned(),
        format!("sccache clang++ -fpass-plugin=/gone/libcorolith_plugin.so -fpass-plugin={}", plugin()),
        "distcc i686-linux-gnu-g++".to_owned(),
    ];
    let mut entries = vec![json!({"directory": ".", "file": "absent.c", "command": "cc -c absent.c"})];
    for (number, compiler) in compilers.iter().enumerate() {
        // One name and symbol, but a coroutine of its own in each file.
        let own = "static Task own() { co_return; }\nTask (*used[])() = {own, tick};";
        sh.write_file(format!("my src/{number}.cpp"), format!("#include \"task.hpp\"\n{own}")).unwrap();
        let file = format!("../my src/{number}.cpp");
        let command = format!("{compiler} @flags.rsp -c '{file}' -o {number}.o");
        entries.push(match number % 2 {
            0 => json!({"directory": ".", "file": file, "command": command}),
            _ => json!({"directory": sh.current_dir().join("build"), "file": file, "arguments": shlex::split(&command)}),
        });
    }
    sh.write_file("build/compile_commands.json", format!("\u{FEFF}{}", json!(entries))).unwrap();

    let printed = corolith(sh, "explain -p build --compare").succeeds();
    assert_matches(
        &printed.stderr,
        r"^corolith: warning: ignored flags .*-fconcepts-diagnostics-depth=2.*\n$",
    );
    assert_matches(&printed.stdout, r"24 +24 +2 +my include/task.hpp:14 +tick\(\)");
    assert_matches(&printed.stdout, r"12 +12 +2 +my src/3.cpp:2 +own\(\)");
    assert_contains(&printed.stdout, "5 coroutines in 4 files");
    assert_eq!(
        explained(sh, "-p build/compile_commands.json 'my src/1.cpp'")["inputs"],
        json!(["my src/1.cpp"])
    );
}

fn leaves_the_build_alone(sh: &Shell) {
    write_server(sh);
    sh.write_file("server.o", "as it was").unwrap();
    sh.write_file("task.hpp.gch", "another compiler's").unwrap();
    let command = "clang++ -std=c++20 -O2 -c server.cpp -o server.o -MD -MT server.o -MF a.d -Wp,-MMD,b.d -MJ c.json \
        -gsplit-dwarf -fsave-optimization-record -foptimization-record-file=d.yaml -save-temps -ftime-trace=e.json \
        --serialize-diagnostics f.dia --coverage -fstack-usage -fmodule-output=g.pcm -save-stats -include task.hpp \
        -Xclang -dependency-file -Xclang h.d -Xclang -include-pch -Xclang unbuilt.pch -mllvm -corolith-report=i.json";
    let database = json!([{"directory": ".", "file": "server.cpp", "command": command}]);
    sh.write_file("compile_commands.json", database.to_string()).unwrap();
    let before = sh.read_dir(".").unwrap();
    assert_eq!(names(&explained(sh, "-p . --compare")), ["serve(int)", "tick()"]);
    assert_eq!(sh.read_dir(".").unwrap(), before);
    assert_eq!(sh.read_file("server.o").unwrap(), "as it was");
}

fn goes_on_after_a_file_that_fails(sh: &Shell) {
    write_server(sh);
    sh.write_file("broken.cpp", "int x = ;").unwrap();
    let printed = corolith(sh, "explain broken.cpp server.cpp").exits_with(2);
    assert_contains(&printed.stderr, "broken.cpp:1:9: error: expected expression");
    assert_contains(&printed.stdout, "serve(int)");
    let checked = corolith(sh, "check broken.cpp server.cpp --max-frame 100").exits_with(2).stderr;
    assert_contains(&checked, "1 error, 0 warnings. 1 file could not be checked.");
    sh.write_file("page.html", "as it was").unwrap();
    corolith(sh, "explain broken.cpp --format html -o page.html").exits_with(2);
    assert_eq!(sh.read_file("page.html").unwrap(), "as it was");
}

fn names_what_is_wrong_with_its_input(sh: &Shell) {
    sh.write_file("a.cpp", "").unwrap();
    sh.write_file("bad.ll", "\nnonsense").unwrap();
    sh.write_file("loop.rsp", "@loop.rsp").unwrap();
    let fails =
        |arguments, expected| assert_contains(&corolith(sh, arguments).exits_with(2).stderr, expected);
    fails("check absent.cpp", "absent.cpp: cannot read it");
    fails("check bad.ll", "bad.ll:2:1: error: ");
    sh.write_file("wide.ll", b"\xFF\xFE;\0").unwrap();
    fails("check wide.ll", "wide.ll is in UTF-16; save it as UTF-8");
    sh.write_file("upper.LL", "").unwrap();
    fails("check upper.LL", "LLVM IR must end in .ll or .bc");
    fails("check bad.ll -- -O2", "use -O and --option");
    fails("check .", "use `-p .`");
    fails("check -p .", "CMAKE_EXPORT_COMPILE_COMMANDS");
    fails("check a.cpp -- @loop.rsp", "recursive expansion of");
    fails("check a.cpp -- @absent.rsp", "there is no response file");
    fails("check a.cpp -- typo", "no such file or directory: 'typo'");
    fails("check a.cpp -- -fno-such-flag", "unknown argument");
    fails("check a.cpp --deny-alloc '('", "not a regular expression");
    fails("explain a.cpp --coroutine nothing", "no coroutine matches 'nothing'");
    fails("explain a.cpp -o absent/out", "cannot write absent/out");
    for (database, expected) in [
        ("[\n{", "line 2"),
        ("[]", "no entry that compiles C++"),
        (r#"[{"directory": ".", "file": "a.cpp"}]"#, "entry 1 (a.cpp): it has neither"),
        (r#"[{"directory": ".", "file": "a.cpp", "command": "c++ 'a.cpp"}]"#, "unclosed quote"),
        (r#"[{"directory": ".", "file": "a.cpp", "command": "cl.exe /O2 /c a.cpp"}]"#, "MSVC"),
        (r#"[{"directory": ".", "file": "a.cpp", "command": "clang --driver-mode=cl /c a.cpp"}]"#, "MSVC"),
        (r#"[{"directory": ".", "file": "a.cpp", "command": "clang++ -mtune=intel a.cpp"}]"#, "'intel'"),
        (r#"[{"directory": ".", "file": "a.cpp", "command": "no-such-chip-g++ a.cpp"}]"#, "no-such-chip"),
    ] {
        sh.write_file("compile_commands.json", database).unwrap();
        fails("check -p .", expected);
    }
}

fn checks_sizes_and_allocations(sh: &Shell) {
    write_server(sh);
    let size = sizes(&explained(sh, "server.cpp -O2"), "size")["_Z5servei"];
    let check = |rules: &str| corolith(sh, &format!("check server.cpp -O2 {rules}"));
    let clean = check(&format!("--max-frame {size} --deny-alloc tick")).succeeds().stderr;
    assert_eq!(clean, "Checked 2 coroutines in 1 file: 0 errors, 0 warnings.\n");
    let found = check(&format!("--max-frame {} --deny-alloc ^escapes", size - 1)).exits_with(1).stderr;
    assert_contains(&found, &format!("server.cpp:2: error: the frame of 'serve(int)' takes {size} bytes"));
    assert_contains(&found, "server.cpp:8:25: error: 'serve(int)' allocates its frame in 'escapes()': ");
    assert_contains(
        &found,
        "    8 | Task escapes() { return serve(1); }\n      |                         ^\n",
    );
}

fn checks_for_malformed_ir(sh: &Shell) {
    let file = fixture("programs/malformed/two-final-suspends.ll");
    assert_contains(
        &corolith(sh, "check").arg(&file).exits_with(1).stderr,
        "error: cannot lower coroutine 'broken'",
    );
    assert_eq!(corolith(sh, "explain").arg(&file).exits_with(2).stdout, "");
}

fn warns_of_a_kept_thread_local(sh: &Shell) {
    write_server(sh);
    let body = "int *kept = &counter; co_await std::suspend_always{}; ++*kept;";
    sh.write_file(
        "kept.cpp",
        format!("#include \"task.hpp\"\nthread_local int counter;\nTask f() {{ {body} }}"),
    )
    .unwrap();
    assert_matches(
        &corolith(sh, "check kept.cpp -O2").succeeds().stderr,
        r"kept.cpp:3[:\d]*: warning: .*\n +3 \| Task f",
    );
    corolith(sh, "check kept.cpp -O2 --deny-warnings").exits_with(1);
}

fn the_option_writes_a_report(sh: &Shell) {
    let compile = |file: &str| corolith(sh, &format!("cc -w -c -mllvm -corolith-report={file}"));
    let report = || serde_json::from_str::<Report>(&sh.read_file("report.json").unwrap()).unwrap();
    sh.write_file("none.c", "").unwrap();
    compile("report.json").arg("none.c").succeeds();
    assert_eq!(report(), Report::default());
    compile("report.json").arg(fixture("programs/malformed/two-final-suspends.ll")).exits_with(1);
    assert_contains(&report().diagnostics[0].message, "two final suspends");
    corolith(sh, "lower --option report=report.json").arg(fixture("programs/library/counter.ll")).succeeds();
    assert_eq!(report().coroutines[0].name, "counter");
    let unwritable = corolith(sh, "lower --option report=absent/report.json").stdin("").exits_with(1).stderr;
    assert_contains(&unwritable, "cannot write the report absent/report.json");
}

/// Opens `page.html` in a browser, and runs `probe`, which puts what it sees into the variable `seen`.
pub fn seen_in_page(sh: &Shell, probe: &str) -> Value {
    const BEFORE: &str = r#"<script>
const texts = selector => [...document.querySelectorAll(selector)].map(node => node.textContent);
"#;
    const AFTER: &str = r#"
document.documentElement.textContent = "SEEN" + JSON.stringify(seen).replace(/[<>&]/g, c => "\\u00" + c.charCodeAt().toString(16)) + "SEEN";
</script>"#;
    sh.write_file("page.html", sh.read_file("page.html").unwrap() + BEFORE + probe + AFTER).unwrap();
    let flags = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking \
        --disable-component-update --disable-sync --user-data-dir=profile --dump-dom"
        .split_whitespace();
    // Chromium's sandbox refuses root.
    let sandbox = (sh.current_dir().metadata().unwrap().uid() == 0).then_some("--no-sandbox");
    let page = sh.current_dir().join("page.html");
    let dom = cmd!(sh, "timeout 120 chromium {flags...} {sandbox...} file://{page}").succeeds().stdout;
    dom.split("SEEN").nth(1).and_then(|seen| serde_json::from_str(seen).ok()).expect(&dom)
}

/// Uses the page as a reader would.
const PAGE_PROBE: &str = r##"
const seen = { ranked: texts("#list a"), source: texts(".line .text"), scripts: document.scripts.length };
[...document.querySelectorAll(".slot")].find(box => box.textContent.startsWith("buffer")).onmouseenter();
seen.lit = texts(".line.lit .text");
[...document.querySelectorAll("#list button")].at(-1).click();
seen.sorted = texts("#list a");
document.querySelector("#list tbody tr").click();
window.onhashchange();
seen.chosen = texts("h2");
byId("filter").value = "task.hpp";
byId("filter").oninput();
seen.filtered = texts("#list a");"##;

fn the_page_works_and_keeps_text_as_text(sh: &Shell) {
    const MARKUP: &str = "</script><script>document.write('<!--')</script>";
    let source = format!(
        "\u{FEFF}Task big() {{\r\n  char buffer[300]; // {MARKUP}\r\n  send(buffer); // caf#\r\n  \
         co_await std::suspend_always{{}};\r\n}}\r\nstruct script;\r\n\
         template <class> Task small() {{ co_return; }}\r\ntemplate Task small<script>();\r\n"
    );
    let latin1: Vec<_> = source.bytes().map(|byte| if byte == b'#' { 0xE9 } else { byte }).collect();
    sh.write_file("<script>.cpp", latin1).unwrap();
    write_server(sh);
    corolith(sh, "explain '<script>.cpp' --format html -o page.html -- -O2 -include task.hpp").succeeds();
    let (small, send) = ("Task small<script>()", "  send(buffer); // caf\u{FFFD}");
    let buffer = format!("  char buffer[300]; // {MARKUP}");
    let expected = json!({
        "ranked": ["big()", small],
        "source": ["Task big() {", buffer, send, "  co_await std::suspend_always{};", "}"],
        "scripts": 3,
        "lit": [send],
        "sorted": [small, "big()"],
        "chosen": [small],
        "filtered": [],
    });
    assert_eq!(seen_in_page(sh, PAGE_PROBE), expected);
}
