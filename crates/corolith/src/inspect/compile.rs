//! Runs clang on one file, with the plugin for its report or without it for the stock sizes.

use std::collections::HashMap;
use std::ffi::OsString;
use std::fs;
use std::process::{Command, ExitStatus};
use std::sync::LazyLock;

use anyhow::{Context, Result, anyhow, ensure};
use corolith_report::{Diagnostic, Report};
use regex_lite::Regex;
use tempfile::TempDir;

use super::flags::{self, Flag};
use super::inputs::{Inputs, Unit};
use crate::flags::{OPTION_PREFIX, for_clang, joined};
use crate::{clang, llvm};

pub struct Compilation<'a> {
    unit: &'a Unit,
    flags: Vec<Flag>,
    /// Whatever clang names after its output lands here.
    scratch: TempDir,
    /// The flags of another compiler that clang has refused.
    pub ignored: Vec<String>,
}

struct Finished {
    status: ExitStatus,
    messages: String,
}

impl<'a> Compilation<'a> {
    pub fn new(unit: &'a Unit, inputs: &Inputs) -> Result<Self> {
        ensure!(unit.directory.is_dir(), "its directory {} does not exist", unit.directory.display());
        let mut words = if unit.is_ir() { Vec::new() } else { [&unit.flags[..], &inputs.flags].concat() };
        words.extend(inputs.level.iter().map(|level| format!("-O{level}")));
        words.extend(
            inputs.settings.iter().flat_map(|setting| ["-mllvm".into(), format!("{OPTION_PREFIX}{setting}")]),
        );
        let flags = flags::reduce(&words, &unit.directory, &unit.file)?;
        let scratch = tempfile::tempdir().context("cannot make a temporary directory")?;
        Ok(Self { unit, flags, scratch, ignored: Vec::new() })
    }

    /// A malformed coroutine fails the compilation, but is an error in the report and not of this call.
    pub fn report(&mut self) -> Result<Report> {
        let path = self.scratch.path().join("report.json");
        let own = for_clang(&[joined("report=", &path)], &[])?;
        let mut finished = self.run(true, &own)?;
        while !finished.status.success() && self.unit.is_foreign && self.drop_refused(&finished.messages) {
            finished = self.run(true, &own)?;
        }
        let report = fs::read(path).ok().and_then(|json| serde_json::from_slice::<Report>(&json).ok());
        let has_error = |report: &Report| report.diagnostics.iter().any(Diagnostic::is_error);
        match report {
            Some(report) if finished.status.success() || has_error(&report) => Ok(report),
            None if finished.status.success() => {
                Err(anyhow!("clang generated no code for it; for a header, add `-- -x c++`"))
            }
            _ => Err(finished.failure()),
        }
    }

    /// The frame sizes of LLVM's own lowering, by symbol.
    pub fn stock_sizes(&self) -> Result<HashMap<String, u64>> {
        static REMARK: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"remark: .*Split '(.*)' \(frame_size=(\d+)").expect("it is valid"));
        // Under ThinLTO it would leave the split to the linker.
        let finished = self.run(false, &["-Rpass=coro-split", "-fno-lto"].map(OsString::from))?;
        if !finished.status.success() {
            return Err(finished.failure());
        }
        let remarks = REMARK.captures_iter(&finished.messages);
        Ok(remarks.filter_map(|remark| Some((remark[1].to_owned(), remark[2].parse().ok()?))).collect())
    }

    fn run(&self, with_plugin: bool, own: &[OsString]) -> Result<Finished> {
        let flags = self.flags.iter().filter(|flag| with_plugin || !flag.needs_plugin);
        let compiler = clang::CXX.find()?;
        let output = Command::new(&compiler)
            .current_dir(&self.unit.directory)
            .args(flags.flat_map(|flag| &flag.words))
            .args(own)
            .args(with_plugin.then_some("-g"))
            // -w disarms -Werror, and -emit-llvm-only stops after the optimiser.
            .args(["-w", "-fno-crash-diagnostics", "-c", "-emit-llvm", "-Xclang", "-emit-llvm-only", "-o"])
            .arg(self.scratch.path().join("unit.bc"))
            .arg(&self.unit.file)
            .output()
            .with_context(|| format!("cannot run {}", compiler.display()))?;
        Ok(Finished { status: output.status, messages: String::from_utf8_lossy(&output.stderr).into_owned() })
    }

    /// Drops the flags that `messages` complain of, and returns whether there were any.
    fn drop_refused(&mut self, messages: &str) -> bool {
        static REFUSAL: LazyLock<Regex> = LazyLock::new(|| {
            let unknown = "(?:unknown argument:?|unsupported option) '([^']+)'";
            let bad_value = "unsupported argument '([^']+)' to option '([^']+)'";
            Regex::new(&format!("error: (?:{unknown}|{bad_value})")).expect("it is valid")
        });
        let before = self.ignored.len();
        for refusal in REFUSAL.captures_iter(messages) {
            let name: String =
                [1, 3, 2].iter().filter_map(|&group| Some(refusal.get(group)?.as_str())).collect();
            let is_refused = |flag: &mut Flag| {
                flag.words[0] == name || (name.ends_with('=') && flag.words[0].starts_with(&name))
            };
            self.ignored.extend(self.flags.extract_if(.., is_refused).map(|flag| flag.words.join(" ")));
        }
        self.ignored.len() > before
    }
}

impl Finished {
    fn failure(&self) -> anyhow::Error {
        // After a crash, pages of stack dump follow the cause.
        let cause = self.messages.split("PLEASE submit a bug report").next().unwrap_or_default();
        anyhow!("{} failed ({})\n{}", llvm::CXX, self.status, cause.trim_end())
    }
}
