//! Runs programs of the language under the JIT.

use std::process::Command;

/// What the program printed, on one line, and its standard error.
#[track_caller]
fn run(source: &str, level: &str, status: i32) -> (String, String) {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, source).unwrap();
    let output =
        Command::new(env!("CARGO_BIN_EXE_generator-language")).arg(file.path()).arg(level).output().unwrap();
    let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    assert_eq!(output.status.code(), Some(status), "{stderr}");
    (stdout.trim().replace('\n', " "), stderr)
}

#[test]
fn runs_the_sample_at_every_level() {
    for level in ["0", "1", "2", "3", "s", "z"] {
        let (values, frames) = run(include_str!("../fibonacci.gen"), level, 0);
        assert_eq!(values, "0 1 2 4 7 12 20 33 54 88 143 232");
        for name in ["gen.fibonacci: ", "gen.below: ", "gen.main: "] {
            assert!(frames.contains(name), "{frames}");
        }
    }
}

#[test]
fn abandons_a_recursive_generator() {
    let source = "
        gen ruler(depth) {
            if 0 < depth {
                for mark in ruler(depth - 1) { yield mark; }
                yield depth;
                for mark in ruler(depth - 1) { yield mark; }
            }
        }
        gen main() {
            let left = 6;
            for mark in ruler(4) {
                yield 1 + (mark - 1) * 10;
                left = left - 1;
                if left < 1 { break; }
            }
        }";
    for level in ["0", "2"] {
        assert_eq!(run(source, level, 0).0, "1 11 1 21 1 11");
    }
}

#[test]
fn names_the_cause_and_the_line_of_an_error() {
    for (source, expected) in [
        ("gen main() {\n yield 1\n}", "line 3: expected `;`, found `}`"),
        ("gen main() {", "line 1: expected a statement, found the end"),
        ("gen main() { if 1 { let x = 1; }\n yield x; }", "line 2: there is no variable `x`"),
        ("gen main() { for x in other() {} }", "line 1: there is no generator `other`"),
        ("gen main() { for x in main(1) {} }", "line 1: `main` takes 0 arguments, not 1"),
        ("gen main() { break; }", "line 1: `break` is in no loop"),
        ("gen main() {}\ngen main() {}", "line 2: `main` is defined twice"),
        ("", "no `gen main()`"),
    ] {
        let (_, error) = run(source, "0", 1);
        assert!(error.contains(expected), "{error}");
    }
}
