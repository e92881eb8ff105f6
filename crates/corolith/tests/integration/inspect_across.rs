//! `corolith explain` and `corolith check` on what one compile step cannot see: calls into other files and
//! modules, a split in the link, and questions that the inputs do not answer.

use libtest_mimic::Trial;
use serde_json::{Value, json};
use xshell::Shell;

use crate::inspect::{assert_matches, check, corolith, explained, names, sizes, write_server};
use crate::support::{Compiler, Outcome, assert_contains, fixture, plugin};

const DEFER: &str = "-O2 -flto=thin -mllvm -corolith-defer-to-link";

pub fn trials() -> Vec<Trial> {
    trials![
        follows_a_call_into_another_file("-O0"),
        follows_a_call_into_another_file("-O2"),
        follows_a_call_into_a_module("-fmodule-file=net.io=net.io.pcm"),
        follows_a_call_into_a_module("-fmodule-file=net.io.pcm"),
        follows_a_call_into_a_module("-fprebuilt-module-path=."),
        shows_what_a_deferred_link_does,
        checks_each_program_of_a_deferred_build,
        reports_that_a_compile_step_has_deferred,
        knows_a_caller_that_was_inlined,
        knows_who_gets_a_coroutine_from_a_factory,
        fails_without_a_coroutine,
        fails_for_a_pattern_with_nothing_to_check,
        fails_for_a_coroutine_left_to_stock,
        fails_for_a_callee_without_a_body,
        fails_for_a_call_through_a_pointer,
        fails_for_a_call_of_another_abi,
    ]
}

/// Writes `server.cpp`, and `client.cpp` with `code`.
fn write_client(sh: &Shell, code: &str) {
    write_server(sh);
    sh.write_file("client.cpp", format!("#include \"task.hpp\"\n{code}\n")).unwrap();
}

fn follows_a_call_into_another_file(sh: &Shell, level: &str) {
    write_client(
        sh,
        "Task serve(int); void stays();\nvoid hot() { serve(1).handle.destroy(); }\nvoid cold() { stays(); }",
    );
    let files = format!("client.cpp server.cpp {level}");
    assert_contains(
        &check(sh, &format!("{files} --deny-alloc ^hot"), 1),
        "client.cpp:3:14: error: 'serve(int)' allocates its frame in 'hot()': its body is in another file",
    );
    check(sh, &format!("{files} --deny-alloc ^cold"), 0);
    let text = corolith(sh, &format!("explain {files} --coroutine serve")).succeeds().stdout;
    assert_matches(&text, r"\nallocated +client.cpp:3 +serve\(int\) in hot\(\)");
}

fn follows_a_call_into_a_module(sh: &Shell, import: &str) {
    write_server(sh);
    let interface = "module;\n#include \"task.hpp\"\nexport module net.io;\n\
        export Task serve() { co_return; }\nexport Task idle() { return {}; }";
    sh.write_file("io.cppm", interface).unwrap();
    sh.write_file("client.cpp", "import net.io;\nvoid hot() { serve(); }\nvoid cold() { idle(); }").unwrap();
    Compiler::Stock.cxx(sh, "-O2 -std=gnu++20 -c io.cppm -fmodule-output=net.io.pcm").succeeds();
    let allocates = "client.cpp:2:14: error: 'serve@net.io()' allocates its frame in 'hot()'";
    assert_contains(&check(sh, &format!("client.cpp --deny-alloc ^hot -- -O2 {import}"), 1), allocates);
    check(sh, &format!("client.cpp --deny-alloc ^cold -- -O2 {import}"), 0);

    let entry = |file, flags| {
        let command = format!("clang++ -std=gnu++20 -O2 {flags} -c {file}");
        json!({"directory": ".", "file": file, "command": command})
    };
    let database = json!([entry("io.cppm", "-fmodule-output=net.io.pcm"), entry("client.cpp", import)]);
    sh.write_file("compile_commands.json", database.to_string()).unwrap();
    assert_contains(&check(sh, "-p . --deny-alloc ^hot", 1), allocates);
}

fn shows_what_a_deferred_link_does(sh: &Shell) {
    for name in ["main.cpp", "tasks.cpp"] {
        sh.copy_file(fixture(&format!("programs/deferred/{name}")), name).unwrap();
    }
    Compiler::Corolith.cxx(sh, &format!("-c {DEFER} main.cpp tasks.cpp")).succeeds();
    let link = Compiler::Corolith.cxx(sh, "-O2 -flto=thin main.o tasks.o -Rpass=corolith");
    let linked = link.arg(format!("-Wl,--load-pass-plugin={}", plugin())).succeeds();

    let support = format!("-I '{}'", fixture("support").display());
    let document = explained(sh, &format!("main.cpp tasks.cpp --compare -- {support} {DEFER}"));
    let mut found = names(&document);
    found.sort();
    assert_eq!(
        found,
        ["count_to(long)", "fails(bool)", "square(long)", "sum_of_squares(long, long)", "total(long)"]
    );
    assert_eq!(sizes(&document, "stock_size").len(), 5);
    let size = sizes(&document, "size")["_ZL5totall"];
    assert_contains(&(linked.stdout + &linked.stderr), &format!("'_ZL5totall' (frame_size={size},"));

    let with = |rules: &str, flags: &str| format!("main.cpp tasks.cpp {rules} -- {support} {flags}");
    check(sh, &with("--deny-alloc ^total", DEFER), 0);
    check(sh, &with("--deny-alloc ^total", "-O2 -flto=thin"), 1);
    assert_contains(
        &check(sh, &with(&format!("--max-frame {}", size - 1), DEFER), 1),
        "frame of 'total(long)'",
    );
}

fn checks_each_program_of_a_deferred_build(sh: &Shell) {
    write_server(sh);
    for name in ["first", "second"] {
        let code = format!(
            "#include \"task.hpp\"\nTask serve(int);\nTask {name}() {{ co_return; }}\n\
             int main() {{ send(serve(1).handle.address()); }}"
        );
        sh.write_file(format!("{name}.cpp"), code).unwrap();
    }
    let files = "first.cpp second.cpp server.cpp";
    let found = check(sh, &format!("{files} --deny-alloc ^main -- -fvisibility=hidden {DEFER}"), 1);
    for file in ["first", "second"] {
        assert_matches(
            &found,
            &format!(r"{file}.cpp:4:\d+: error: 'serve\(int\)' allocates its frame in 'main'"),
        );
    }
    assert_contains(&found, "Checked 4 coroutines in 3 files");
}

fn reports_that_a_compile_step_has_deferred(sh: &Shell) {
    write_server(sh);
    Compiler::Corolith
        .cxx(sh, &format!("-c server.cpp {DEFER} -mllvm -corolith-report=report.json"))
        .succeeds();
    let report: Value = serde_json::from_str(&sh.read_file("report.json").unwrap()).unwrap();
    assert_eq!(report["deferred"], true);
    assert_eq!(report["skipped"][0]["name"], "serve(int)");
}

fn knows_a_caller_that_was_inlined(sh: &Shell) {
    write_client(
        sh,
        "static void hot() { send(tick().handle.address()); }\nvoid outer() { hot(); }\n\
         void hot_too() { tick().handle.destroy(); }",
    );
    assert_contains(
        &check(sh, "client.cpp -O2 --deny-alloc ^hot", 1),
        "'tick()' allocates its frame in 'hot()', inlined into 'outer()'",
    );
}

fn knows_who_gets_a_coroutine_from_a_factory(sh: &Shell) {
    write_client(
        sh,
        "Task escapes();\n[[gnu::noinline]] static Task forwards() { return escapes(); }\n\
         void hot() { forwards().handle.destroy(); }",
    );
    assert_contains(
        &check(sh, "client.cpp server.cpp -O2 --deny-alloc ^hot", 1),
        "server.cpp:8:25: error: 'serve(int)' allocates its frame in 'escapes()', on behalf of 'hot()'",
    );
    assert_contains(&check(sh, "client.cpp -O2 --deny-alloc ^hot", 2), "'forwards()' calls 'escapes()'");
}

fn fails_without_a_coroutine(sh: &Shell) {
    write_client(sh, "");
    assert_contains(
        &check(sh, "client.cpp --max-frame 100", 2),
        "cannot check: no coroutine was found in 1 file",
    );
    check(sh, "client.cpp --max-frame 100 --allow-empty", 0);
    let printed = corolith(sh, "check client.cpp --format json").exits_with(2).stdout;
    let document: Value = serde_json::from_str(&printed).unwrap();
    assert_contains(document["unchecked"][0]["message"].as_str().unwrap(), "no coroutine was found");
}

fn fails_for_a_pattern_with_nothing_to_check(sh: &Shell) {
    write_client(sh, "Task uncalled() { co_return; }");
    let typo = "client.cpp -O2 --deny-alloc tpyo";
    assert_contains(&check(sh, typo, 2), "'tpyo' matches no call of a coroutine, and no function");
    assert_contains(&check(sh, &format!("{typo} --allow-empty"), 0), "warning: --deny-alloc 'tpyo'");
    assert_contains(
        &check(sh, "client.cpp -O2 --deny-alloc uncalled", 2),
        "add the files that call 'uncalled()'",
    );
    // A broken rule is an answer, whatever else is open.
    check(sh, &format!("{typo} --max-frame 1"), 1);
}

fn fails_for_a_coroutine_left_to_stock(sh: &Shell) {
    write_server(sh);
    let left = "server.cpp -O2 --option leave-to-stock=serve";
    let reason = "Corolith does not lower 'serve(int)': the option leave-to-stock names it";
    assert_contains(&check(sh, &format!("{left} --max-frame 100"), 2), reason);
    assert_contains(
        &check(sh, &format!("{left} --deny-alloc ^escapes"), 2),
        "whether 'serve(int)' allocates",
    );
    check(sh, &format!("{left} --deny-alloc ^stays"), 0);
    check(sh, &format!("{left} --max-frame 100 --allow-unseen ^serve"), 0);
    assert_contains(&corolith(sh, &format!("explain {left}")).succeeds().stderr, reason);
}

fn fails_for_a_callee_without_a_body(sh: &Shell) {
    write_client(
        sh,
        "struct Stream { Stream(); ~Stream(); using Handle = std::coroutine_handle<>; Handle handle; };\n\
         struct Detached { struct promise_type; };\nstruct Text { ~Text(); char *start; };\n\
         Task task(); Stream stream(); Detached detached(); Text text(); char *pointer();\n\
         void a() { task(); }\nvoid b() { stream(); }\nvoid c() { detached(); }\n\
         void plain() { text(); send(pointer()); tick().handle.destroy(); }",
    );
    let found = check(sh, "client.cpp -O2 --deny-alloc .", 2);
    for call in ["'a()' calls 'task()'", "'b()' calls 'stream()'", "'c()' calls 'detached()'"] {
        assert_contains(&found, &format!("{call}, which may be a coroutine, and no input has its body"));
    }
    assert_contains(&found, "The check is incomplete, with 3 gaps.");
    check(sh, "client.cpp -O2 --deny-alloc ^plain", 0);
    check(sh, "client.cpp -O2 --deny-alloc . --allow-unseen 'task|stream|detached'", 0);
    assert_contains(&check(sh, "client.cpp -O0 --deny-alloc '^a\\('", 2), "'a()' calls 'task()'");
}

fn fails_for_a_call_through_a_pointer(sh: &Shell) {
    write_client(
        sh,
        "struct Service { virtual Task run(); virtual int size(); };\nTask Service::run() { co_return; }\n\
         void hot(Service &service) { service.run(); }\nint cold(Service &service) { return service.size(); }",
    );
    assert_contains(
        &check(sh, "client.cpp -O2 --deny-alloc ^hot", 2),
        "'hot(Service&)' calls through a pointer, which may lead to the coroutine 'Service::run()'",
    );
    assert_contains(
        &check(sh, "client.cpp -O2 --deny-alloc ::run", 2),
        "the address of 'Service::run()' is taken",
    );
    check(sh, "client.cpp -O2 --deny-alloc ^cold", 0);
}

fn fails_for_a_call_of_another_abi(sh: &Shell) {
    sh.copy_file(fixture("cases/ir-retcon-once-results.ll"), "retcon.ll").unwrap();
    assert_contains(
        &check(sh, "retcon.ll -O2 --deny-alloc ^main", 2),
        "allocates its frame in 'main': calls are followed only",
    );
}
