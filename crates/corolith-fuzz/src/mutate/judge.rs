//! Runs LLVM's tools on a mutant, and says what came of it.

use anyhow::{Context, Result, ensure};
use std::io::{Seek, Write};
use std::path::PathBuf;
use std::process::{Command, Output};

const OPT: &str = "opt";
const CLANG: &str = "clang";
/// Seconds after which a tool counts as hung.
const TIME_LIMIT: &str = "20";
/// The status with which `timeout` reports that.
const TIMED_OUT: i32 = 124;
const REFUSAL: &str = "cannot lower coroutine";
/// What a tool prints if it goes wrong, even if it then exits as it does after a refusal.
const ALARMS: [&str; 5] = ["panicked at", "internal error", "LLVM ERROR", "fatal error", "PLEASE submit"];
/// Front ends lower these intrinsics themselves.
const LEFT_ALONE: &str = "@llvm.coro.async.context.";

pub struct Judge {
    pub plugin: PathBuf,
    /// What follows `-O`.
    pub levels: Vec<String>,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Verdict {
    /// LLVM's parser or verifier rejects the mutant, so nothing is asked of the plugin.
    Invalid,
    Lowered,
    /// At one level at least.
    Refused,
    /// With what was seen.
    Failed(String),
}

impl Judge {
    pub fn new(plugin: PathBuf) -> Judge {
        Judge { plugin, levels: vec!["0".into(), "2".into()] }
    }

    pub fn verdict(&self, ir: &str) -> Result<Verdict> {
        let plugin = self.plugin.display();
        let mut verdict = Verdict::Lowered;
        for level in &self.levels {
            let load = format!("-load-pass-plugin={plugin}");
            let mut output = run(OPT, &["-S", &load, &format!("-passes=default<O{level}>")], ir)?;
            if is_refusal(&output) {
                verdict = Verdict::Refused;
                // `opt` stops at an error. Clang goes on, so LLVM's passes get what the plugin has left.
                let (load, level) = (format!("-fpass-plugin={plugin}"), format!("-O{level}"));
                let target = ir.lines().find_map(|line| line.strip_prefix("target triple = "));
                let target = target.map(|triple| format!("--target={}", triple.trim_matches('"')));
                let mut flags = vec!["-xir", "-", "-w", "-S", "-emit-llvm", "-o-", &load, &level];
                flags.extend(["-fno-crash-diagnostics", "-fverify-intermediate-code"]);
                flags.extend(target.as_deref());
                output = run(CLANG, &flags, ir)?;
            }
            let Some(symptom) = symptom(&output) else { continue };
            let is_valid = !is_rejection(&output) && run(OPT, &["-disable-output"], ir)?.status.success();
            return Ok(if is_valid {
                Verdict::Failed(format!("-O{level}: {symptom}"))
            } else {
                Verdict::Invalid
            });
        }
        Ok(verdict)
    }
}

/// Prints `ir` with a name for every value and block.
pub fn name_values(ir: &str) -> Result<String> {
    // The pass would skip a function that is `optnone`.
    let output = run(OPT, &["-S", "-force-remove-attribute=optnone", "-passes=forceattrs,instnamer"], ir)?;
    ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    Ok(String::from_utf8(output.stdout)?)
}

fn run(tool: &str, arguments: &[&str], ir: &str) -> Result<Output> {
    let mut input = tempfile::tempfile()?;
    input.write_all(ir.as_bytes())?;
    input.rewind()?;
    let mut command = Command::new("timeout");
    command.args([TIME_LIMIT, &corolith_version::tool(tool)]).args(arguments).stdin(input);
    command.env("LLVM_DISABLE_SYMBOLIZATION", "1").env("RUST_BACKTRACE", "0");
    command.output().context("cannot run `timeout`")
}

/// Whether `opt` has stopped at its input, before any pass.
fn is_rejection(output: &Output) -> bool {
    let said = String::from_utf8_lossy(&output.stderr);
    said.contains("input module is broken") || said.contains(": <stdin>:")
}

fn is_refusal(output: &Output) -> bool {
    let said = String::from_utf8_lossy(&output.stderr);
    output.status.code() == Some(1)
        && said.contains(REFUSAL)
        && !ALARMS.iter().any(|alarm| said.contains(alarm))
}

/// What is wrong, unless the tool has lowered every coroutine or refused one. The tools verify their output.
fn symptom(output: &Output) -> Option<String> {
    match output.status.code() {
        Some(0) => {
            let printed = String::from_utf8_lossy(&output.stdout);
            let is_left = |line: &&str| {
                line.starts_with(' ') && line.contains("@llvm.coro.") && !line.contains(LEFT_ALONE)
            };
            printed.lines().find(is_left).map(|line| format!("not lowered:{line}"))
        }
        Some(TIMED_OUT) => Some("it hangs".into()),
        _ if is_refusal(output) => None,
        _ => {
            let said = String::from_utf8_lossy(&output.stderr);
            let is_telling = |line: &&str| !line.is_empty() && !line.starts_with([' ', '#']);
            Some(format!(
                "{}\n{}",
                output.status,
                said.lines().filter(is_telling).take(8).collect::<Vec<_>>().join("\n")
            ))
        }
    }
}
