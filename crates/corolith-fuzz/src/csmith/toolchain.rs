//! Runs Csmith, and builds and runs one program in one way.

use anyhow::{Context, Result, ensure};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use tempfile::TempDir;

pub const RUNTIME: &str = include_str!("runtime.hpp");

/// Small programs: the cost of a build grows faster than what it can find.
const CSMITH_FLAGS: &str = "--lang-cpp --concise --no-argc --no-packed-struct --no-volatiles --max-funcs 5 \
    --max-block-depth 3 --max-expr-complexity 4 --max-array-dim 2 --max-array-len-per-dim 4 --max-struct-fields 5";
const COMMON_FLAGS: &str = "-std=c++20 -w -Wno-c++11-narrowing -fno-crash-diagnostics";
/// The plain program counts its blocks, to stop an endless loop.
pub const PLAIN_FLAGS: &str = "-O0 -DPLAIN -fsanitize-coverage=trace-pc -fno-sanitize-link-runtime";
/// Has glibc overwrite every block that is allocated or freed.
const POISONED_HEAP: &str = "glibc.malloc.tcache_count=0:glibc.malloc.perturb=165";
const BUILD_SECONDS: &str = "120";
/// A correct program takes milliseconds, since its plain form has run at most a million blocks.
const RUN_SECONDS: &str = "5";

/// Csmith writes a file of its own into `directory`.
pub fn generate(seed: u32, directory: &Path) -> Result<String> {
    let mut csmith = Command::new("csmith");
    csmith.args(CSMITH_FLAGS.split_whitespace()).args(["--seed", &seed.to_string()]).current_dir(directory);
    let output = csmith.output().context("cannot run csmith; install it with `apt install csmith`")?;
    ensure!(output.status.success(), "csmith --seed {seed} failed: {}", complaint(&output));
    Ok(String::from_utf8(output.stdout)?)
}

/// What came of a program. A failure holds the messages and the exit status.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Outcome {
    BuildFailed(String),
    RunFailed(String),
    Printed(String),
}

/// A compiler with its flags, and the runtime precompiled for them.
pub struct Toolchain {
    compiler: String,
    flags: Vec<String>,
    directory: TempDir,
}

impl Toolchain {
    pub fn new(compiler: &str, flags: &str) -> Result<Self> {
        let flags = [COMMON_FLAGS, flags].join(" ").split_whitespace().map(String::from).collect();
        let toolchain = Self { compiler: compiler.to_owned(), flags, directory: tempfile::tempdir()? };
        let header = toolchain.directory.path().join("runtime.hpp");
        fs::write(&header, RUNTIME)?;
        let mut precompile = toolchain.command();
        let output = precompile.arg(header).arg("-o").arg(toolchain.precompiled()).output()?;
        ensure!(
            output.status.success(),
            "`{compiler}` cannot compile the runtime, which needs libcsmith-dev:\n{}",
            complaint(&output)
        );
        Ok(toolchain)
    }

    /// The executable is put beside `source`.
    pub fn run(&self, source: &Path, plugin: Option<&Path>) -> Result<Outcome> {
        let executable = source.with_extension("");
        let mut build = self.command();
        build.args(plugin.map(|path| format!("-fpass-plugin={}", path.display())));
        build.arg("-include-pch").arg(self.precompiled());
        let built = build.args(["-fuse-ld=lld", "-o"]).arg(&executable).arg(source).output()?;
        if !built.status.success() {
            return Ok(Outcome::BuildFailed(complaint(&built)));
        }
        let ran = within(RUN_SECONDS).arg(executable).env("GLIBC_TUNABLES", POISONED_HEAP).output()?;
        Ok(match ran.status.success() {
            true => Outcome::Printed(String::from_utf8_lossy(&ran.stdout).trim_end().to_owned()),
            false => Outcome::RunFailed(complaint(&ran)),
        })
    }

    /// Whether the front end takes `source`.
    pub fn accepts(&self, source: &Path) -> Result<bool> {
        let mut parse = self.command();
        parse.arg("-include-pch").arg(self.precompiled()).arg("-fsyntax-only").arg(source);
        Ok(parse.output()?.status.success())
    }

    fn command(&self) -> Command {
        let mut command = within(BUILD_SECONDS);
        command.arg(&self.compiler).args(&self.flags);
        command
    }

    fn precompiled(&self) -> PathBuf {
        self.directory.path().join("runtime.pch")
    }
}

fn within(seconds: &str) -> Command {
    let mut command = Command::new("timeout");
    command.arg(seconds);
    command
}

fn complaint(output: &Output) -> String {
    format!("{}{}", String::from_utf8_lossy(&output.stderr), output.status)
}
