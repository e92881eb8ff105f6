//! What all the tests share. Each runs in a directory of its own, and fails by panicking.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use libtest_mimic::Trial;
use xshell::{Cmd, Shell, cmd};

use crate::llvm::tool;

pub const COROLITH: &str = env!("CARGO_BIN_EXE_corolith");
pub const ALL_LEVELS: [&str; 6] = ["-O0", "-O1", "-O2", "-O3", "-Os", "-Oz"];

/// A test, named after its module, that runs in an empty directory.
pub fn trial(module: &str, name: &str, test: impl FnOnce(&Shell) + Send + 'static) -> Trial {
    let module = module.trim_start_matches("integration::");
    Trial::test(format!("{module}::{}", name.trim_end()), move || {
        let directory = tempfile::tempdir()?;
        let sh = Shell::new()?;
        sh.change_dir(directory.path());
        test(&sh);
        Ok(())
    })
}

/// Whether the slow variants were asked for.
pub fn exhaustive() -> bool {
    std::env::var_os("COROLITH_TEST_EXHAUSTIVE").is_some_and(|value| value == "1")
}

/// A path under the `tests` directory at the root of the workspace.
pub fn fixture(path: &str) -> PathBuf {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2);
    root.unwrap().join("tests").join(path)
}

pub fn plugin() -> &'static str {
    static PATH: LazyLock<String> = LazyLock::new(|| {
        let sh = Shell::new().unwrap();
        let printed = cmd!(sh, "{COROLITH} plugin-path").succeeds();
        printed.stdout.trim_end().to_owned()
    });
    &PATH
}

/// Another process writes it: while a file is open for writing here, other threads' children inherit it,
/// and it cannot be run.
pub fn write_script(sh: &Shell, name: &str, body: &str) {
    cmd!(sh, "install /dev/stdin {name}").stdin(format!("#!/bin/sh\n{body}\n")).succeeds();
}

#[derive(Clone, Copy, Debug)]
pub enum Compiler {
    Corolith,
    Stock,
    Gcc,
}

impl Compiler {
    /// A C++20 command with the support headers in reach, and `flags` split at white space.
    pub fn cxx<'a>(self, sh: &'a Shell, flags: &str) -> Cmd<'a> {
        let clang = ["-fuse-ld=lld", "-fno-crash-diagnostics", "-fverify-intermediate-code"];
        let driver = match self {
            Self::Corolith => cmd!(sh, "{COROLITH} c++ {clang...}"),
            Self::Stock => sh.cmd(tool("clang++")).args(clang),
            Self::Gcc => cmd!(sh, "g++"),
        };
        driver.args(["-std=c++20", "-w", "-I"]).arg(fixture("support")).args(flags.split_whitespace())
    }
}

/// `opt` with the plugin loaded, printing text.
pub fn opt<'a>(sh: &'a Shell, passes: &str) -> Cmd<'a> {
    let (opt, plugin) = (tool("opt"), plugin());
    cmd!(sh, "{opt} -load-pass-plugin={plugin} -passes={passes} -S")
}

/// The IR of `source` as clang's front end makes it, before any pass.
pub fn front_end_ir(sh: &Shell, source: &Path, flags: &str) -> String {
    let flags = format!("{flags} -Xclang -disable-llvm-passes -S -emit-llvm -o -");
    let clang = Compiler::Stock.cxx(sh, &flags);
    clang.arg(source).succeeds().stdout
}

pub struct Printed {
    pub stdout: String,
    pub stderr: String,
}

pub trait Outcome: Sized {
    /// Runs the command and asserts its exit status.
    fn exits_with(self, status: i32) -> Printed;

    #[track_caller]
    fn succeeds(self) -> Printed {
        self.exits_with(0)
    }
}

impl Outcome for Cmd<'_> {
    #[track_caller]
    fn exits_with(self, status: i32) -> Printed {
        let command = self.ignore_status();
        let output = command.output().unwrap();
        let [stdout, stderr] =
            [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes).into());
        assert!(
            output.status.code() == Some(status),
            "`{command}` ended with {}, expected {status}\n{stdout}{stderr}",
            output.status
        );
        Printed { stdout, stderr }
    }
}

/// Runs the self-checking program that was just linked.
#[track_caller]
pub fn assert_program_passes(sh: &Shell) {
    assert_program_passes_under(sh, "");
}

/// The same, with the words of `emulator` in front of the program's name.
#[track_caller]
pub fn assert_program_passes_under(sh: &Shell, emulator: &str) {
    let emulator = emulator.split_whitespace();
    // A miscompiled coroutine can loop for ever.
    let stdout = cmd!(sh, "timeout 120 {emulator...} ./a.out").succeeds().stdout;
    assert!(stdout.trim_end().ends_with("ok"), "no `ok` in:\n{stdout}");
}

/// Checks that `ir` holds no coroutine, compiles it without optimising it, and runs it.
#[track_caller]
pub fn assert_ir_passes(sh: &Shell, ir: &str, linked: Option<PathBuf>) {
    assert_lowered(ir);
    // Parts of libstdc++ exist only as always_inline definitions.
    let inline = sh.cmd(tool("opt")).args(["-passes=always-inline", "-o", "lowered.bc"]);
    inline.stdin(ir).succeeds();
    let back_end = Compiler::Stock.cxx(sh, "-Xclang -disable-llvm-passes lowered.bc");
    back_end.args(linked).succeeds();
    assert_program_passes(sh);
}

#[track_caller]
pub fn assert_contains(text: &str, expected: &str) {
    assert!(text.contains(expected), "no `{expected}` in:\n{text}");
}

#[track_caller]
pub fn assert_lowered(ir: &str) {
    assert_contains(ir, "define ");
    let left: Vec<_> =
        ir.lines().filter(|line| line.contains("llvm.coro.") || line.contains("presplitcoroutine")).collect();
    assert!(left.is_empty(), "not lowered:\n{}", left.join("\n"));
}
