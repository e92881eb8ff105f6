//! Compiles and runs cases, and pins each failure to a seed.

use crate::case::Case;
use crate::source::Source;
use crate::style::{Linking, Style};
use anyhow::{Context, Result, bail, ensure};
use corolith_version::{CAN_DEFER_SPLIT, PARSES_OPTIONS_FIRST};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

/// Seconds after which a compiler counts as hung: a base, and more for each case.
const TIME_LIMIT: (usize, usize) = (60, 5);

/// A way to build programs.
#[derive(Clone, Debug)]
pub struct Compiler {
    pub command: String,
    /// `None` for the compiler's own lowering.
    pub plugin: Option<PathBuf>,
    /// What follows `-O`.
    pub level: String,
    pub flags: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Symptom {
    /// The front end rejects the source: a fault of the generator, or a bad flag.
    IllFormed,
    /// The compiler crashed, hung or reported an error after the front end.
    BuildFailed,
    /// A wrong trace, a misuse of the heap, a crash or a hang.
    RunFailed,
    /// More heap than the bounds allow beside stock's.
    TooMuchHeap,
    /// The same for the native stack.
    TooMuchStack,
}

#[derive(Clone, Debug)]
pub struct Failure {
    /// One seed, unless a build fails only when several share a translation unit.
    pub seeds: Vec<u64>,
    pub symptom: Symptom,
    pub output: String,
}

#[derive(Default)]
pub(crate) struct Outcome {
    pub failures: Vec<Failure>,
    /// What each case that passed has printed, by its seed.
    pub passed: BTreeMap<u64, String>,
}

impl Outcome {
    fn and(mut self, more: Self) -> Self {
        self.failures.extend(more.failures);
        self.passed.extend(more.passed);
        self
    }
}

impl Compiler {
    /// The same without the plugin, and without the plugin's options, which it would refuse.
    pub fn stock(&self) -> Self {
        let mut flags: Vec<String> = Vec::new();
        for flag in &self.flags {
            if flag.starts_with("-corolith-") {
                flags.pop_if(|previous| previous == "-mllvm");
            } else if !flag.starts_with("-mllvm=-corolith-") {
                flags.push(flag.clone());
            }
        }
        Self { plugin: None, flags, ..self.clone() }
    }

    /// Checks the cases. Neighbours of one style share a build.
    pub fn check(&self, cases: &[Case]) -> Result<Vec<Failure>> {
        Ok(self.run(cases)?.failures)
    }

    pub(crate) fn run(&self, cases: &[Case]) -> Result<Outcome> {
        let mut builds = cases.chunk_by(|left, right| left.style == right.style);
        builds
            .try_fold(Outcome::default(), |sum, cases| Ok(sum.and(self.run_together(cases, cases[0].style)?)))
    }

    /// Builds the cases as one program, which is halved for as long as it does not build.
    fn run_together(&self, cases: &[Case], style: Style) -> Result<Outcome> {
        let directory = tempfile::tempdir()?;
        let source = Source::new(cases);
        let executable = directory.path().join("cases");
        let mut files = Vec::new();
        for (name, text) in source.files() {
            let file = directory.path().join(name);
            std::fs::write(&file, text)?;
            files.push(file);
        }
        let build = self.build(files.clone(), cases.len(), style, &executable)?;
        if build.status.success() {
            return execute(&executable, cases.len());
        }
        if cases.len() > 1 {
            let (left, right) = cases.split_at(cases.len() / 2);
            let outcome = self.run(left)?.and(self.run(right)?);
            if !outcome.failures.is_empty() {
                return Ok(outcome);
            }
        }
        let parse = self.invoke(&files[..1], cases.len(), |command| {
            command.args(source.parse_only_flags());
        })?;
        let failure = Failure {
            seeds: cases.iter().map(|case| case.seed).collect(),
            symptom: if parse.status.success() { Symptom::BuildFailed } else { Symptom::IllFormed },
            output: format!("{}{}", String::from_utf8_lossy(&build.stderr), build.status),
        };
        Ok(Outcome { failures: vec![failure], ..Outcome::default() })
    }

    /// Fails unless a program with no cases builds, so that a bad setup is not blamed on seeds.
    pub(crate) fn probe(&self) -> Result<()> {
        if let Some(failure) = self.run_together(&[], Style::default())?.failures.first() {
            bail!("`{}` cannot build an empty program:\n{}", self.command, failure.output);
        }
        Ok(())
    }

    /// Returns the output of the last step, which is the one that failed if any did.
    fn build(
        &self,
        mut files: Vec<PathBuf>,
        cases: usize,
        style: Style,
        executable: &Path,
    ) -> Result<Output> {
        let flags = if self.is_clang() { style.flags() } else { Vec::new() };
        let plugin = |option: &str| self.plugin.as_ref().map(|path| format!("{option}={}", path.display()));
        let early = plugin("-fplugin").filter(|_| PARSES_OPTIONS_FIRST);
        let load = Vec::from_iter(plugin("-fpass-plugin").into_iter().chain(early));
        let defers = style.linking == Linking::Deferred && self.plugin.is_some() && CAN_DEFER_SPLIT;
        if style.linking != Linking::OneFile {
            let sources = std::mem::take(&mut files);
            // The linker keeps the first copy of an inline function, so a stock one wins.
            for number in [2, 1] {
                let object = executable.with_extension(format!("{number}.o"));
                let is_stock = style.linking == Linking::WithStock && number == 2;
                let compiler = if is_stock { &self.stock() } else { self };
                let output = compiler.invoke(&sources, cases, |command| {
                    command
                        .args(&flags)
                        .arg(format!("-DFILE_NUMBER={number}"))
                        .args(["-c", "-o"])
                        .arg(&object);
                    if is_stock {
                        command.arg("-O0");
                    } else {
                        command.args(&load);
                    }
                    if defers {
                        command.args(["-mllvm", "-corolith-defer-to-link"]);
                    }
                })?;
                if !output.status.success() {
                    return Ok(output);
                }
                files.push(object);
            }
        }
        self.invoke(&files, cases, |command| {
            command.args(&flags).args(&load).args(["-pthread", "-o"]).arg(executable);
            // Not for all builds: lld loses the unwind table of a function that follows an empty one.
            if self.is_clang() && style.linking == Linking::Deferred {
                command.args(["-fuse-ld=lld", "-Wl,--threads=1,--thinlto-jobs=1"]);
            }
            command.args(plugin("-Wl,--load-pass-plugin").filter(|_| defers));
        })
    }

    fn is_clang(&self) -> bool {
        self.command.contains("clang")
    }

    fn invoke(&self, files: &[PathBuf], cases: usize, finish: impl FnOnce(&mut Command)) -> Result<Output> {
        let mut command = Command::new("timeout");
        command.arg((TIME_LIMIT.0 + TIME_LIMIT.1 * cases).to_string());
        command.args([&self.command, "-std=c++20", "-w", &format!("-O{}", self.level)]);
        if self.is_clang() {
            command.arg("-fno-crash-diagnostics");
        }
        command.args(files).args(&self.flags);
        finish(&mut command);
        command.output().context("cannot run `timeout`")
    }
}

/// Reads the verdicts that `check_cases` in `cpp/runtime.hpp` prints.
fn execute(executable: &Path, cases: usize) -> Result<Outcome> {
    // One pipe for both streams keeps a sanitizer's report next to its verdict.
    let (reader, writer) = std::io::pipe()?;
    let mut child = Command::new(executable).stdout(writer.try_clone()?).stderr(writer).spawn()?;
    let text = std::io::read_to_string(reader);
    let status = child.wait()?;
    let (mut outcome, mut verdicts, mut output) = (Outcome::default(), 0, String::new());
    for line in text?.lines() {
        let Some((seed, verdict)) = line.strip_prefix("seed ").and_then(|rest| rest.split_once(' ')) else {
            output = output + line + "\n";
            continue;
        };
        verdicts += 1;
        let output = std::mem::take(&mut output);
        if verdict == "passed" {
            outcome.passed.insert(seed.parse()?, output);
        } else {
            let (seeds, symptom) = (vec![seed.parse()?], Symptom::RunFailed);
            outcome.failures.push(Failure { seeds, symptom, output });
        }
    }
    ensure!(verdicts == cases, "the harness stopped early ({status}):\n{output}");
    Ok(outcome)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn stock_gets_every_flag_but_those_of_the_plugin() {
        let flags = "-g -mllvm -corolith-elide=false -mllvm -inline-threshold=9 -mllvm=-corolith-fuse=false";
        let flags = flags.split(' ').map(String::from).collect();
        let compiler =
            Compiler { command: "clang".into(), plugin: Some("x.so".into()), level: "2".into(), flags };
        let stock = compiler.stock();
        assert_eq!(stock.plugin, None);
        assert_eq!(stock.flags, ["-g", "-mllvm", "-inline-threshold=9"]);
    }
}
