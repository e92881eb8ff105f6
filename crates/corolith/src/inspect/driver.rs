//! Asks clang's driver what a command means. It is never allowed to run it.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};

use super::compile_job::CompileJob;
use crate::flags::{PAST_DRIVER, after};
use crate::jobs::{self, DRY_RUN, Job};
use crate::{clang, interrupt};

/// It makes one job of each source, which has all the flags that decide the code.
const ONE_JOB: &str = "-fsyntax-only";

/// How the flags begin that the driver is not shown, less their dashes.
const DROPPED: &[&str] = &[
    // They split a job in two.
    "save-temps no-integrated-cpp precompile",
    // It writes files even in a dry run.
    "gen-reproducer",
    // They change its messages, which are read.
    "fdiagnostics- fcolor-diagnostics fmessage-length=",
];

/// What the driver has said of a command.
pub struct Answer<'a> {
    directory: &'a Path,
    jobs: Vec<Job>,
    errors: Vec<String>,
}

/// `words` are a command less its program, with no response file.
pub fn ask<'a>(words: &[OsString], directory: &'a Path) -> Result<Answer<'a>> {
    // -w disarms -Werror.
    let own = [DRY_RUN, ONE_JOB, "-w", "-fno-crash-diagnostics"];
    answer(Command::new(clang::CXX.find()?).args(own).args(without_driver_effects(words)), directory)
}

fn without_driver_effects(words: &[OsString]) -> Vec<&OsString> {
    let (mut words, mut kept) = (words.iter(), Vec::new());
    while let Some(word) = words.next() {
        let name = after("--", word).or(after("-", word)).unwrap_or_default();
        if name == "serialize-diagnostics" {
            // The driver would write its own messages there.
            words.next();
        } else if name == "Xclang" || name == "Xlinker" {
            kept.extend([word].into_iter().chain(words.next()));
        } else if !DROPPED.iter().flat_map(|group| group.split(' ')).any(|start| after(start, name).is_some())
        {
            kept.push(word);
        }
    }
    kept
}

/// Replaces each `@FILE` by the words that the driver reads from it.
pub fn expand_response_files(words: Vec<OsString>, directory: &Path) -> Result<Vec<OsString>> {
    const EDGE: &str = "edge of the words";
    if words.iter().all(|word| after("@", word).is_none()) {
        return Ok(words);
    }
    // The driver applies these edits once it has read the files. They hand each word on to a job, unread.
    let edits = format!("# s/^/{PAST_DRIVER}/ +{DRY_RUN} +{ONE_JOB} +-xc++ +/dev/null");
    let mut driver = Command::new(clang::CXX.find()?);
    let answer =
        answer(driver.env("CCC_OVERRIDE_OPTIONS", edits).arg(EDGE).args(words).arg(EDGE), directory)?;
    answer.check()?;
    let echo = answer.jobs.first().and_then(|job| job.args.split(|word| word == EDGE).nth(1));
    let words = echo.context("clang does not say what is in the response files")?;
    if let Some(name) = words.iter().find_map(|word| after("@", word)) {
        bail!("there is no response file {}", directory.join(name).display());
    }
    Ok(words.to_vec())
}

fn answer<'a>(driver: &mut Command, directory: &'a Path) -> Result<Answer<'a>> {
    // Clang's name may lead to ccache, which would take the question for a compilation.
    let output = interrupt::output(driver.current_dir(directory).env("CCACHE_DISABLE", "1"))?;
    let jobs = jobs::parse(&output.stderr);
    let messages = String::from_utf8_lossy(&output.stderr);
    let messages = || messages.lines().filter(|line| !line.starts_with(" \""));
    let mut errors =
        Vec::from_iter(messages().filter_map(|line| Some(line.split_once("error: ")?.1.to_owned())));
    if errors.is_empty() && !output.status.success() {
        errors.extend([output.status.to_string()].into_iter().chain(messages().map(String::from)));
    }
    Ok(Answer { directory, jobs, errors })
}

impl Answer<'_> {
    /// Accepts that the command's other inputs, such as objects and libraries, are not built.
    pub fn without_absent_inputs(mut self) -> Self {
        self.errors
            .retain(|error| !error.starts_with("no such file or directory: ") && error != "no input files");
        self
    }

    /// Whether the driver has never heard of `word`.
    pub fn is_unknown(&self, word: &OsStr) -> bool {
        let forms = [": '", " '"].map(|gap| format!("unknown argument{gap}{}'", word.display()));
        self.errors.iter().any(|error| forms.iter().any(|form| error.starts_with(form)))
    }

    /// Whether the last word is a flag that takes the next as its value.
    pub fn lacks_a_value(&self) -> bool {
        self.errors.iter().any(|error| error.starts_with("argument to '") && error.contains("' is missing"))
    }

    /// Whether `file` is not C++, whatever is wrong with the command.
    pub fn has_other_language(&self, file: &Path) -> bool {
        self.errors.iter().any(|error| error.starts_with("language not recognized"))
            || self.find_job(file).is_some_and(|job| !job.compiles_cxx())
    }

    /// The job that compiles `file`, if the command is sound and has one.
    pub fn job_for(&self, file: &Path) -> Result<Option<CompileJob>> {
        self.check()?;
        Ok(self.find_job(file))
    }

    fn find_job(&self, file: &Path) -> Option<CompileJob> {
        let file = fs::canonicalize(file).ok()?;
        let mut jobs = self.jobs.iter().filter_map(|job| CompileJob::of(job, self.directory));
        jobs.find(|job| fs::canonicalize(job.input()).is_ok_and(|input| input == file))
    }

    fn check(&self) -> Result<()> {
        ensure!(self.errors.is_empty(), "clang does not take its command: {}", self.errors.join("\n"));
        Ok(())
    }
}
