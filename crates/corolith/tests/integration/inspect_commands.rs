//! The commands of a compilation database, which mean to `explain -p` what they mean to their compiler.

use std::os::unix::fs::symlink;

use libtest_mimic::Trial;
use serde_json::{Value, json};
use xshell::{Shell, cmd};

use crate::inspect::{corolith, explained, names, sizes, write_server};
use crate::project::CLANG;
use crate::support::{COROLITH, Outcome, assert_contains, fixture};

pub fn trials() -> Vec<Trial> {
    trials![
        understands("server.cpp", "clang++ --include bytes.hpp --std=c++20 -c server.cpp"),
        understands("server.cpp", "clang++ -DBYTES=300 -std=c++20 -c server.cpp -x c"),
        understands("server.c", "clang --driver-mode=g++ -DBYTES=300 -std=c++20 -c server.c"),
        understands("server.txt", "clang @language.rsp -DBYTES=300 -c server.txt"),
        understands("server.cpp", "clang++ @escapes.rsp -std=c++20 -c -- server.cpp"),
        understands("server.cpp", "clang++ --config ./server.cfg -c server.cpp"),
        understands("server.cpp", "clang++ -DBYTES=300 -std=c++20 main.cpp server.cpp -o app"),
        understands("server.cpp", "g++ -DBYTES=300 -std=c++17 -fcoroutines -c server.cpp"),
        understands(
            "server.cpp",
            "g++ -include concept.hpp -std=c++17 -fcoroutines -fconcepts -c server.cpp"
        ),
        reads_a_response_file_as_clang_does,
        leaves_out_what_clang_refuses,
        keeps_a_flag_that_needs_a_later_one,
        blames_no_flag_for_an_error_in_a_header,
        skips_other_languages,
        follows_the_printed_flags,
        writes_nothing_for_any_spelling,
    ]
}

/// Each name has a coroutine whose frame holds `BYTES` bytes.
fn write_sources(sh: &Shell) {
    write_server(sh);
    let source = sh.read_file("server.cpp").unwrap().replace("300", "BYTES");
    for (name, text) in [
        ("server.cpp", &*source),
        ("server.c", &source),
        ("server.txt", &source),
        ("main.cpp", "void send(void *) noexcept {}\nint main() {}"),
        ("bytes.hpp", "#define BYTES 300\n"),
        ("concept.hpp", "template <class> concept Any = true;\n#define BYTES 300\n"),
        ("language.rsp", "-x c++ -std=c++20"),
        // A shell would keep the backslash between single quotes.
        ("escapes.rsp", r#"'-DBYTES=sizeof(\"a\ b\")*75'"#),
        ("server.cfg", "# A comment.\n-std=c++20 -DBYTES=300\n"),
    ] {
        sh.write_file(name, text).unwrap();
    }
}

fn write_database(sh: &Shell, entries: &[(&str, &str)]) {
    let entry = |(file, command): &(&str, &str)| json!({"directory": ".", "file": file, "command": command});
    sh.write_file("compile_commands.json", Value::from_iter(entries.iter().map(entry)).to_string()).unwrap();
}

fn build(sh: &Shell, command: &str) {
    let (compiler, flags) = command.split_once(' ').unwrap();
    let compiler = if compiler.starts_with("clang") { crate::llvm::tool(compiler) } else { compiler.into() };
    sh.cmd(compiler).args(flags.split_whitespace()).succeeds();
}

#[track_caller]
fn assert_has_buffer(document: &Value) {
    let size = sizes(document, "size")["_Z5servei"];
    assert!((300..400).contains(&size), "{size}");
}

fn understands(sh: &Shell, file: &str, command: &str) {
    write_sources(sh);
    build(sh, command);
    write_database(sh, &[(file, command)]);
    assert_has_buffer(&explained(sh, "-p ."));
}

fn reads_a_response_file_as_clang_does(sh: &Shell) {
    write_sources(sh);
    sh.write_file("#include/bytes.hpp", "#define BYTES 300\n").unwrap();
    sh.remove_path("bytes.hpp").unwrap();
    sh.write_file("flags.rsp", "-I #include -include bytes.hpp -std=c++20 '-DNOTE=two\nlines $\\\\'\r\n")
        .unwrap();
    build(sh, "clang++ @flags.rsp -c server.cpp");
    write_database(sh, &[("server.cpp", "clang++ @flags.rsp -c server.cpp")]);
    assert_has_buffer(&explained(sh, "-p ."));
}

fn leaves_out_what_clang_refuses(sh: &Shell) {
    write_sources(sh);
    let refused = "-fexec-charset=latin1 -fno-gnu-unique -fplugin=annobin -fprofile-use -fsanitize=bounds-strict \
        -march=nano-x2 -mfpmath=both -mtune=intel";
    sh.write_file("flags.rsp", refused.replace(' ', " -I . -fno-rtti ")).unwrap();
    let command = |file| {
        format!(
            "g++ -Werror -fdiagnostics-color=always -std=c++20 -O2 @flags.rsp --param max-inline-insns-auto=9 -D BYTES=300 -c {file}"
        )
    };
    write_database(sh, &[("server.cpp", &command("server.cpp")), ("server.c", &command("server.c"))]);
    let printed = corolith(sh, "explain -p . -j1 --compare --format json").succeeds();
    assert_eq!(
        printed.stderr,
        format!("corolith: warning: ignored flags that clang does not take: {refused}\n")
    );
    let document = serde_json::from_str(&printed.stdout).unwrap();
    assert_has_buffer(&document);
    assert_eq!(document["inputs"], json!(["server.cpp", "server.c"]));
}

fn keeps_a_flag_that_needs_a_later_one(sh: &Shell) {
    sh.write_file("empty.cpp", "").unwrap();
    let flags = "-march=i686 -mfpmath=sse -O2 -g -Wall -Wextra -pipe -fPIC -msse2 -mtune=intel";
    write_database(sh, &[("empty.cpp", &format!("i686-linux-gnu-g++ {flags} -c empty.cpp"))]);
    let warning = corolith(sh, "explain -p .").succeeds().stderr;
    assert!(warning.ends_with("take: -mtune=intel\n"), "{warning}");
}

fn blames_no_flag_for_an_error_in_a_header(sh: &Shell) {
    write_sources(sh);
    sh.write_file("broken.hpp", "#error on purpose").unwrap();
    write_database(sh, &[("main.cpp", "g++ -mtune=intel -include broken.hpp -c main.cpp")]);
    assert_contains(&corolith(sh, "explain -p .").exits_with(2).stderr, "error: on purpose");
}

fn skips_other_languages(sh: &Shell) {
    write_sources(sh);
    for file in ["start.S", "solver.f90", "kernel.cpp"] {
        sh.write_file(file, "no C++").unwrap();
    }
    write_database(
        sh,
        &[
            ("server.c", "gcc -fno-gnu-unique -std=c11 -c server.c -x c++"),
            ("server.cpp", "clang++ -x c -c server.cpp"),
            ("task.hpp", "g++ -std=c++20 -x c++-header -c task.hpp"),
            ("start.S", "clang++ -c start.S"),
            ("solver.f90", "gfortran -c solver.f90"),
            ("kernel.cpp", "nvcc -forward-unknown-to-host-compiler -x cu -c kernel.cpp"),
            ("main.cpp", "cc main.cpp unbuilt.o -o app"),
        ],
    );
    assert_eq!(explained(sh, "-p .")["inputs"], json!(["main.cpp"]));
    assert_contains(&corolith(sh, "explain -p . server.c").exits_with(2).stderr, "no C++ entry for server.c");
}

fn follows_the_printed_flags(sh: &Shell) {
    let flags =
        cmd!(sh, "{COROLITH} flags --option defer-to-link --option report=own.json").succeeds().stdout;
    let command = |name| {
        let file = fixture(&format!("programs/deferred/{name}.cpp")).display().to_string();
        let support = fixture("support");
        (
            file.clone(),
            format!("clang++ {flags} -std=c++20 -O2 -flto=thin -I '{}' -c '{file}'", support.display()),
        )
    };
    let [main, tasks] = ["main", "tasks"].map(command);
    write_database(sh, &[(&main.0, &main.1), (&tasks.0, &tasks.1)]);
    corolith(sh, "check -p . --deny-alloc ^total").succeeds();
    assert!(!sh.path_exists("own.json"));
}

fn writes_nothing_for_any_spelling(sh: &Shell) {
    write_sources(sh);
    sh.write_file("writes.rsp", "--output=server.o --write-dependencies --save-temps=obj -MJ a.json")
        .unwrap();
    sh.write_file("module.modulemap", "module bytes { header \"bytes.hpp\" }").unwrap();
    sh.write_file("server.o", "as it was").unwrap();
    sh.write_file("task.hpp.pch", "stale").unwrap();
    let flags = "-std=c++20 -O2 -flto=thin -fthin-link-bitcode=b.bc @writes.rsp --serialize-diagnostics c.dia \
        -fmodules -fmodules-cache-path=modules --include=task.hpp -include bytes.hpp -I. -ftest-coverage \
        -Xclang=-dependency-dot -Xclang=d.dot -Xclang -header-include-file -Xclang e.txt -Xclang -stats-file=f.json \
        -gen-cdb-fragment-path g -fproc-stat-report=h.csv -gen-reproducer -fcrash-diagnostics-dir=i -c server.cpp";
    // The second is refused at first, by the driver and by the job.
    let commands =
        ["clang++", "g++ -fno-gnu-unique -mtune=intel"].map(|compiler| format!("{compiler} {flags}"));
    write_database(sh, &commands.each_ref().map(|command| ("server.cpp", command.as_str())));

    let elsewhere = sh.create_temp_dir().unwrap();
    symlink(which::which("ccache").unwrap(), elsewhere.path().join(CLANG)).unwrap();
    sh.set_var("COROLITH_CXX", elsewhere.path().join(CLANG));
    sh.set_var("CCACHE_DIR", elsewhere.path());
    sh.set_var("COROLITH_CACHE_DIR", elsewhere.path());
    let before = sh.read_dir(".").unwrap();
    assert_eq!(names(&explained(sh, "-p . --compare --option defer-to-link")), ["serve(int)", "tick()"]);
    assert_eq!(sh.read_dir(".").unwrap(), before);
    assert_eq!(sh.read_file("server.o").unwrap(), "as it was");
}
