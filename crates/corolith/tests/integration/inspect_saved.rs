//! `corolith explain` and `corolith check` on saved reports, and `check --baseline`.

use libtest_mimic::Trial;
use serde_json::{Value, json};
use xshell::{Shell, cmd};

use crate::inspect::{assert_matches, check, corolith, explained, names, write_server};
use crate::support::{Outcome, assert_contains, fixture};

pub fn trials() -> Vec<Trial> {
    trials![
        opens_all_that_a_release_wrote("0.1.0"),
        opens_all_that_a_release_wrote("bf39893"),
        answers_as_the_sources_do,
        follows_calls_between_the_options_files,
        takes_a_report_as_people_save_it,
        names_what_is_wrong_with_a_report,
        says_what_a_report_lacks,
        a_baseline_holds_while_lines_move,
        a_baseline_tells_what_grew,
        a_baseline_tells_what_began_to_allocate,
        a_baseline_follows_a_call_out_of_line,
    ]
}

/// Copies the old reports here, with their sources.
pub fn copy_saved(sh: &Shell) {
    cmd!(sh, "cp -r").arg(fixture("programs/saved/.")).arg(".").succeeds();
}

pub fn read_json(sh: &Shell, path: &str) -> Value {
    serde_json::from_str(&sh.read_file(path).unwrap()).unwrap()
}

fn save(sh: &Shell, arguments: &str, path: &str) {
    corolith(sh, &format!("explain --format json -o {path} {arguments}")).succeeds();
}

/// Writes `session.cpp`, with `code` after the header.
fn write_session(sh: &Shell, code: &str) {
    sh.write_file("session.cpp", format!("#include \"task.hpp\"\n{code}\n")).unwrap();
}

/// `new` has every value of `old`, in the same place.
#[track_caller]
fn assert_includes(new: &Value, old: &Value, path: &str) {
    match (new, old) {
        (_, Value::Object(fields)) => {
            fields.iter().for_each(|(key, old)| assert_includes(&new[key], old, &format!("{path}.{key}")))
        }
        (Value::Array(new), Value::Array(old)) if new.len() == old.len() => {
            new.iter().zip(old).for_each(|(new, old)| assert_includes(new, old, path))
        }
        _ => assert_eq!(new, old, "at {path}"),
    }
}

fn opens_all_that_a_release_wrote(sh: &Shell, release: &str) {
    copy_saved(sh);
    // Nothing is compiled.
    sh.set_var("COROLITH_CXX", "absent");
    let [explain, checked, option] =
        ["explain", "check", "option"].map(|name| format!("{release}/{name}.json"));
    for file in [&explain, &checked] {
        assert_includes(&explained(sh, file), &read_json(sh, file), file);
    }
    let mut old: Value =
        serde_json::from_str(&sh.read_file(&option).unwrap().replace("./session", "session")).unwrap();
    old["coroutines"].as_array_mut().unwrap().reverse();
    let opened = explained(sh, &option);
    for field in ["coroutines", "calls", "diagnostics"] {
        assert_includes(&opened[field], &old[field], field);
    }
    for file in [&explain, &checked, &option] {
        let layout = corolith(sh, &format!("explain {file} -c receive")).succeeds().stdout;
        assert_matches(&layout, r"\(initial\)\n.*5:3\n.*\(final\)\n +3  \(if unhandled_exception throws\)\n");
        corolith(sh, &format!("explain {file} --format html")).succeeds();
        // The verdicts in `check.json` were those of other rules.
        assert_contains(&check(sh, &format!("{file} --max-frame 128"), 0), "0 errors");
        assert_contains(&check(sh, &format!("{file} --max-frame 127"), 1), "1 error,");
        assert_contains(&check(sh, &format!("{file} --deny-alloc accept"), 1), "'session()' allocates");
        check(sh, &format!("{file} --baseline {explain}"), 0);
        check(sh, &format!("{explain} --baseline {file}"), 0);
    }
    let text = corolith(sh, &format!("explain {explain}")).succeeds().stdout;
    assert_matches(&text, r"\n +128 +136 +1 +2  session\(\):8 > receive\(\)\n");
    assert_contains(&text, "For 2 calls it is not known whether stock clang allocates");
}

fn answers_as_the_sources_do(sh: &Shell) {
    write_server(sh);
    let client = "#include \"task.hpp\"\nTask escapes(), unseen(); void quiet() {}\n\
        void hot() { escapes().handle.destroy(); }\nvoid blind() { unseen().handle.destroy(); }";
    sh.write_file("client.cpp", client).unwrap();
    save(sh, "client.cpp server.cpp -O2 --compare", "saved.json");
    assert_eq!(explained(sh, "saved.json"), read_json(sh, "saved.json"));
    let rules = "--deny-alloc ^hot --deny-alloc ^blind --deny-alloc ^quiet --max-frame 100";
    let found = check(sh, &format!("saved.json {rules}"), 1);
    assert_eq!(found, check(sh, &format!("client.cpp server.cpp -O2 {rules}"), 1));
    assert_contains(&found, "on behalf of 'hot()'");
    assert_contains(&check(sh, "saved.json --deny-alloc ^blind", 2), "'blind()' calls 'unseen()'");
    check(sh, "saved.json --deny-alloc ^quiet", 0);
    check(sh, "saved.json --deny-alloc ^misspelt", 2);
}

fn follows_calls_between_the_options_files(sh: &Shell) {
    write_server(sh);
    sh.write_file("client.cpp", "#include \"task.hpp\"\nTask serve(int);\nvoid hot() { serve(1); }").unwrap();
    for name in ["client", "server"] {
        corolith(sh, &format!("c++ -std=c++20 -O2 -g -c {name}.cpp -mllvm -corolith-report={name}.json"))
            .succeeds();
    }
    assert_eq!(read_json(sh, "client.json")["version"], 1);
    let found = check(sh, "client.json server.json --deny-alloc ^hot", 1);
    assert_contains(&found, "client.cpp:3:14: error: 'serve(int)' allocates its frame in 'hot()'");
    check(sh, "client.cpp server.json -O2 --baseline client.json --baseline server.json", 0);
}

fn takes_a_report_as_people_save_it(sh: &Shell) {
    copy_saved(sh);
    let clean = explained(sh, "0.1.0/explain.json");
    let windows = format!("\u{FEFF}{}", sh.read_file("0.1.0/explain.json").unwrap().replace('\n', "\r\n"));
    let wide = |bytes: fn(u16) -> [u8; 2]| windows.encode_utf16().flat_map(bytes).collect();
    for bytes in [windows.clone().into_bytes(), wide(u16::to_le_bytes), wide(u16::to_be_bytes)] {
        sh.write_file("0.1.0/explain.json", bytes).unwrap();
        assert_eq!(explained(sh, "0.1.0/explain.json"), clean);
        check(sh, "0.1.0/check.json --baseline 0.1.0/explain.json", 0);
    }
}

fn names_what_is_wrong_with_a_report(sh: &Shell) {
    copy_saved(sh);
    let good = sh.read_file("0.1.0/explain.json").unwrap();
    let latin1 = Vec::from_iter(good.chars().map(|letter| letter as u8));
    let line_of = |text| 1 + good.lines().position(|line| line.contains(text)).unwrap();
    for (contents, expected) in [
        (Vec::new(), "it is empty".to_owned()),
        (good[..200].into(), "it is cut short: EOF while parsing .* at line 13".into()),
        ("[]".into(), "use `-p bad.json`".into()),
        ("{}".into(), "not a valid report: missing field `coroutines`".into()),
        (r#"{"version": 2, "inputs": 7}"#.into(), "version 2, and this Corolith reads up to 1".into()),
        (good.replace("\"switch\"", "\"swatch\"").into(), "unknown variant `swatch`.* at line \\d+".into()),
        (
            good.replace("\"size\": 64", &format!("\"size\": {}", u64::MAX)).into(),
            "'receive..' has an impossible".into(),
        ),
        (latin1, format!("line {} is not valid UTF-8", line_of("café"))),
    ] {
        sh.write_file("bad.json", contents).unwrap();
        sh.write_file("page.html", "as it was").unwrap();
        let refusal = corolith(sh, "explain bad.json --format html -o page.html").exits_with(2).stderr;
        assert_matches(&refusal, &format!("^corolith: error: bad.json: .*{expected}"));
        assert_eq!(sh.read_file("page.html").unwrap(), "as it was");
        let refusal = check(sh, "0.1.0/explain.json --baseline bad.json", 2);
        assert_matches(&refusal, &format!("^corolith: error: the baseline bad.json: .*{expected}"));
    }
    let fails =
        |arguments, expected| assert_contains(&corolith(sh, arguments).exits_with(2).stderr, expected);
    fails("check absent.json", "absent.json: cannot read it");
    fails("explain 0.1.0/explain.json -O2", "is not compiled again");
    fails("explain 0.1.0/explain.json -o ./0.1.0/explain.json", "the result would replace it");
    fails("check 0.1.0/explain.json --tolerance 5", "--baseline");
    fails("check 0.1.0/explain.json --baseline 0.1.0/check.json --tolerance 1k", "such as 16 or 2.5%");
    assert_eq!(sh.read_file("0.1.0/explain.json").unwrap(), good);
}

fn says_what_a_report_lacks(sh: &Shell) {
    copy_saved(sh);
    // Saving it anew does not make up for what the release left out.
    save(sh, "0.1.0/explain.json", "anew.json");
    assert_contains(
        &check(sh, "anew.json --deny-alloc receive", 2),
        "did not save which calls it could not follow",
    );
    check(sh, "anew.json --deny-alloc receive --allow-unseen explain.json", 0);
    check(sh, "bf39893/option.json --deny-alloc receive", 0);
    let warning = corolith(sh, "explain 0.1.0/option.json --compare").succeeds().stderr;
    assert_contains(&warning, "0.1.0/option.json has no stock sizes");

    save(sh, "anew.json -c receive", "part.json");
    assert_contains(&check(sh, "part.json", 0), "part.json has only the coroutines that match 'receive'");
    assert_contains(&check(sh, "anew.json --baseline part.json", 0), "warning: 'session()' allocates");
    corolith(sh, "explain anew.json absent.json --format json -o failed.json").exits_with(2);
    assert_contains(&check(sh, "failed.json", 2), "absent.json had failed when failed.json was saved");
    assert_eq!(names(&read_json(sh, "failed.json")), ["session()", "receive()"]);

    sh.write_file("none.json", json!({"coroutines": [], "calls": [], "diagnostics": []}).to_string())
        .unwrap();
    assert_contains(
        &check(sh, "anew.json --baseline none.json", 2),
        "the baseline has none of these coroutines",
    );
}

const RECEIVE: &str = "static Task receive() {\n  char buffer[64];\n  use(buffer);\n  co_await Sleep{};\n}";

fn a_baseline_holds_while_lines_move(sh: &Shell) {
    copy_saved(sh);
    // Two static coroutines of one name and two sizes, and two calls of one with two outcomes.
    let write = |padding: &str, statements: [&str; 2], files: [&str; 2]| {
        let [first, second] = statements;
        write_session(sh, &format!("{padding}{RECEIVE}\nTask session() {{\n{padding}{first}\n{second}\n}}"));
        let other = format!(
            "#include \"task.hpp\"\n{}\nvoid f() {{ spawn(receive()); }}",
            RECEIVE.replace("64", "200")
        );
        sh.write_file("other.cpp", other).unwrap();
        format!("{} -O2", files.join(" "))
    };
    let (awaits, spawns) = ("co_await receive();", "spawn(receive());");
    save(sh, &write("", [awaits, spawns], ["session.cpp", "other.cpp"]), "base.json");
    let moved = write("\n\n  ", [spawns, awaits], ["other.cpp", "session.cpp"]);
    assert_eq!(
        check(sh, &format!("{moved} --baseline base.json"), 0),
        "Since the baseline: 0 frames larger, 0 smaller, 0 new and 0 gone; 0 calls begun to allocate, 0 stopped and \
         0 new that allocate.\nChecked 3 coroutines in 2 files: 0 errors, 0 warnings.\n"
    );
}

fn a_baseline_tells_what_grew(sh: &Shell) {
    copy_saved(sh);
    let grown = RECEIVE.replace("64]", "80], more[16]; use(more)").replace("receive()", "receive(int)");
    write_session(sh, &format!("\n{grown}\nTask session() {{ co_await receive(1); }}"));
    save(sh, "session.cpp -O2", "now.json");
    let against =
        |flags: &str, status| check(sh, &format!("now.json --baseline 0.1.0/explain.json {flags}"), status);
    let found = against("", 1);
    assert_contains(
        &found,
        "session.cpp:3: error: the frame of 'receive(int)' has grown by 32 bytes (33.3%), from 96 to 128: \
         buffer +16, more +16 (new) [--baseline]",
    );
    assert_contains(
        &found,
        "the frame of 'session()' has grown by 32 bytes (25.0%), from 128 to 160: the frame of receive +32",
    );
    against("--tolerance 32", 0);
    against("--tolerance 31", 1);
    against("--tolerance 33.4%", 0);
    assert_contains(&against("--tolerance 25%", 1), "1 error,");
    let shrunk = check(sh, "0.1.0/explain.json --baseline now.json --allow-new-calls", 0);
    assert_contains(&shrunk, "0 frames larger, 2 smaller");
}

fn a_baseline_tells_what_began_to_allocate(sh: &Shell) {
    copy_saved(sh);
    let session = "Task session() {\n  spawn(receive());\n  co_return;\n}\nvoid added() { spawn(session()); }\n\
        void renamed() { spawn(session()); }";
    write_session(sh, &format!("\n{RECEIVE}\n{session}"));
    save(sh, "session.cpp -O2", "now.json");
    let against =
        |flags: &str, status| check(sh, &format!("now.json --baseline 0.1.0/option.json {flags}"), status);
    let found = against("", 1);
    assert_contains(
        &found,
        "session.cpp:9:9: error: 'receive()' has begun to allocate its frame of 96 bytes in 'session()' (it was \
         embedded): ",
    );
    assert_matches(
        &found,
        r"error: 'session\(\)' allocates its frame of \d+ bytes in '\w+\(\)' \(the call is new\)",
    );
    assert_contains(&against("--allow-new-calls", 1), "1 error,");
    against("--alloc-tolerance 1", 1);
    against("--alloc-tolerance 2", 0);
    let printed =
        corolith(sh, "check now.json --baseline 0.1.0/option.json --format json").exits_with(1).stdout;
    assert_eq!(serde_json::from_str::<Value>(&printed).unwrap()["diagnostics"].as_array().unwrap().len(), 2);
}

fn a_baseline_follows_a_call_out_of_line(sh: &Shell) {
    copy_saved(sh);
    let write = |factory: &str| {
        write_session(sh, &format!("{RECEIVE}\n{factory}\nTask session() {{ co_await make(); }}"));
    };
    write("Task make() { return receive(); }");
    save(sh, "session.cpp -O2", "base.json");
    let against = |status| check(sh, "session.cpp -O2 --baseline base.json", status);
    // The copy of `make` that stays out of line allocated before too.
    write("[[gnu::noinline]] Task make() { return receive(); }");
    assert_contains(&against(1), "'receive()' has begun to allocate its frame of 96 bytes in 'make()'");
    write("Task make();");
    assert_contains(&against(2), "cannot check: 'session()' calls 'make()', which may be a coroutine");
}
