//! `corolith doctor`.

use std::fs;
use std::path::Path;
use std::process::{Command, ExitCode};

use anyhow::{Context, Result, ensure};

use crate::interrupt::{self, Scratch};
use crate::llvm::{LIBRARY, MAJOR};
use crate::plugin::Plugin;
use crate::{clang, flags, output, plugin_file};

pub fn run() -> Result<ExitCode> {
    let compiler = clang::CXX.locate().and_then(|path| Ok((clang::CXX.checked_version(&path)?, path)));
    let compiler =
        show("compiler", compiler, |(version, path)| format!("{} is clang {version}", path.display()))?;
    let plugin = show("plugin", plugin_file::path(), |path| path.display().to_string())?;
    let (Some((_, compiler)), Some(_)) = (compiler, plugin) else { return Ok(ExitCode::FAILURE) };
    let library = show("library", Plugin::load(), |_| format!("the plugin loads with {LIBRARY}"))?;
    let trial = show("trial", try_a_coroutine(&compiler), |()| "a coroutine is lowered, and runs".into())?;
    Ok(if library.is_some() && trial.is_some() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

/// Prints the outcome of one check, and gives its value if it passed.
fn show<T>(check: &str, outcome: Result<T>, describe: impl FnOnce(&T) -> String) -> Result<Option<T>> {
    let line = match &outcome {
        Ok(value) => format!("ok      {check}: {}\n", describe(value)),
        Err(error) => format!("FAILED  {check}: {}\n", format!("{error:#}").replace('\n', "\n        ")),
    };
    output::write(None, line.as_bytes())?;
    Ok(outcome.ok())
}

fn try_a_coroutine(compiler: &Path) -> Result<()> {
    let scratch = Scratch::new()?;
    let (source, program) = (scratch.path().join("trial.cpp"), scratch.path().join("trial"));
    fs::write(&source, include_str!("trial.cpp")).context("cannot write the program; check TMPDIR")?;
    let compile = || {
        let mut command = Command::new(compiler);
        command.env("TMPDIR", scratch.path());
        command.args(["-std=c++20", "-O2", "-fno-crash-diagnostics"]).arg(&source).arg("-o").arg(&program);
        command
    };
    let rebuild = format!("build Corolith with LLVM_CONFIG set to the llvm-config of this clang {MAJOR}");

    // Without the plugin first, to tell whose fault a failure is.
    messages_of(&mut compile()).context(
        "clang cannot build C++20 even without Corolith; `apt install g++` brings a library and a linker",
    )?;
    let remarks = messages_of(compile().args(flags::for_clang(&[], &[])?).arg("-Rpass=corolith"))
        .with_context(|| format!("clang fails with the plugin; {rebuild}"))?;
    ensure!(remarks.contains("[-Rpass=corolith"), "clang did not run the plugin; {rebuild}");
    messages_of(&mut Command::new(&program))
        .context("the program fails; if TMPDIR lets programs run, please report this as a bug")?;
    Ok(())
}

/// The standard error of a command that must succeed.
fn messages_of(command: &mut Command) -> Result<String> {
    let output = interrupt::output(command)?;
    let messages = String::from_utf8_lossy(&output.stderr).into_owned();
    ensure!(output.status.success(), "{}\n{}", output.status, messages.trim_end());
    Ok(messages)
}
