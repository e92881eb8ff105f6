//! Runs clang on one file, with the plugin for its report or without it for stock clang's remarks.

use std::ffi::{OsStr, OsString};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use corolith_report::Report;

use super::compile_job::{CompileJob, NO_OUTPUT};
use super::driver::{self, Answer};
use super::inputs::{CXX_EXTENSIONS, Inputs, Origin, Unit, has_extension};
use super::link::Bitcode;
use super::stock::{self, Stock};
use super::{database, foreign};
use crate::flags::{defers, for_compile_job, joined};
use crate::interrupt::Scratch;

/// Without the second, a class whose constructor is in another file is named but not described.
const DEBUG: [&str; 2] = ["-g", "-fstandalone-debug"];
const NO_CODE: &str = "clang generates no code for it; for an unusual extension, add `-- -x c++`; \
    LLVM IR must end in .ll or .bc, and a saved report in .json";

pub struct Compilation<'a> {
    unit: &'a Unit,
    inputs: &'a Inputs,
    /// The unit's command up to any `--`, and then the user's flags.
    words: Vec<OsString>,
    /// The input files after a `--`.
    files: Vec<OsString>,
    /// The precompiled module whose source this is, if the command is that of an importer.
    interface_of: Option<&'a Path>,
    /// The flags of another compiler that clang has refused.
    pub ignored: Vec<String>,
    /// What [`Self::report`] has left for a link, if the flags defer the split to one.
    pub bitcode: Option<Bitcode>,
}

impl<'a> Compilation<'a> {
    pub fn new(unit: &'a Unit, inputs: &'a Inputs) -> Result<Self> {
        ensure!(unit.directory.is_dir(), "its directory {} does not exist", unit.directory.display());
        let expand = |words: &[String]| {
            let words = if unit.is_ir() { &[] } else { words };
            driver::expand_response_files(words.iter().map(OsString::from).collect(), &unit.directory)
        };
        let mut words = expand(&unit.flags)?;
        ensure!(!words.iter().any(|word| word == "--driver-mode=cl"), database::MSVC);
        let mut files = words.split_off(words.iter().position(|word| word == "--").unwrap_or(words.len()));
        files.retain(|word| word != "--");
        if unit.origin == Origin::CommandLine {
            files.push(unit.file.clone().into());
        }
        if unit.origin == Origin::OtherCompiler {
            words.extend(foreign::equivalents(&words));
        }
        words.extend(expand(&inputs.flags)?);
        words.extend(inputs.level.iter().map(|level| joined("-O", level)));
        Ok(Self { unit, inputs, words, files, interface_of: None, ignored: Vec::new(), bitcode: None })
    }

    /// Makes an importer's flags fit for the source of the module `precompiled`.
    pub fn for_interface_of(mut self, precompiled: &'a Path) -> Self {
        self.words.extend(["-fno-lto", "-xc++-module"].map(OsString::from));
        Self { interface_of: Some(precompiled), ..self }
    }

    /// If clang cannot say, the extension decides whether the user is to hear why.
    pub fn is_cxx(unit: &Unit, inputs: &Inputs) -> bool {
        let verdict = |own: &Compilation| match own.job(&[]) {
            // The file is named again, since it may have been taken for a refused flag.
            Err(_) if own.ask(&[], Some(&unit.file))?.has_other_language(&unit.file) => Ok(Some(false)),
            job => Ok(job?.map(|job| job.compiles_cxx())),
        };
        let verdict = Compilation::new(unit, inputs).and_then(|mut own| own.mending(verdict));
        verdict.ok().flatten().unwrap_or_else(|| has_extension(&unit.file, CXX_EXTENSIONS))
    }

    pub fn report(&mut self) -> Result<Report> {
        let (report, bitcode) = self.mending(Self::compile)?;
        self.bitcode = bitcode;
        Ok(report)
    }

    /// What LLVM's own lowering does.
    pub fn stock(&self) -> Result<Stock> {
        // Under ThinLTO it would leave the split to the linker.
        let job = self.job(&["-fno-lto"])?.context(NO_CODE)?;
        let finished = job.run(&[stock::REMARKS.into(), NO_OUTPUT.into()])?.checked()?;
        Ok(Stock::from_remarks(&finished.messages))
    }

    /// The job that the command amounts to.
    pub fn plain_job(&mut self) -> Result<CompileJob> {
        self.mending(|own| own.job(&[])?.context(NO_CODE))
    }

    /// If `attempt` fails on another compiler's command, it is made again without the flags that clang refuses.
    fn mending<T>(&mut self, attempt: impl Fn(&Self) -> Result<T>) -> Result<T> {
        let first = attempt(self);
        if first.is_ok() || self.unit.origin != Origin::OtherCompiler {
            return first;
        }
        self.ignored = foreign::take_refused(&mut self.words, &self.unit.directory)?;
        if self.ignored.is_empty() { first } else { attempt(self) }
    }

    fn compile(&self) -> Result<(Report, Option<Bitcode>)> {
        let mut job = self.job(&DEBUG)?.context(NO_CODE)?;
        let scratch = Scratch::new()?;
        let [report, bitcode] = ["report.json", "unit.bc"].map(|name| scratch.path().join(name));
        let mut settings = job.settings.clone();
        settings.extend(self.inputs.settings.iter().map(OsString::from));
        settings.push(joined("report=", &report));
        let may_defer = job.values("-flto=").last().is_some_and(|kind| kind == "thin")
            && defers(settings.iter().map(OsString::as_os_str));

        let mut own = for_compile_job(&settings)?;
        if may_defer {
            job.drop_flags(&["-ffat-lto-objects"]);
            own.extend(["-emit-llvm-bc".into(), "-o".into(), bitcode.clone().into()]);
        } else {
            own.push(NO_OUTPUT.into());
        }
        let report = job.run(&own)?.report(&report)?.context(NO_CODE)?;
        let level = job.values("-O").last().and_then(OsStr::to_str);
        Ok((report, may_defer.then(|| Bitcode::new(scratch, bitcode, level))))
    }

    /// `own` are flags for the driver. `None` means that clang would not compile the file.
    fn job(&self, own: &[&str]) -> Result<Option<CompileJob>> {
        let file = &self.unit.file;
        let mut job = self.ask(own, None)?.job_for(file)?;
        if job.is_none() {
            // The command names another file, or none.
            job = self.ask(own, Some(file))?.job_for(file)?;
        }
        if let Some((job, precompiled)) = job.as_mut().zip(self.interface_of) {
            job.drop_import_of(precompiled);
        }
        Ok(job)
    }

    fn ask(&self, own: &[&str], further_file: Option<&Path>) -> Result<Answer<'a>> {
        let mut words = self.words.clone();
        words.extend(own.iter().chain(&["--"]).map(OsString::from));
        words.extend(self.files.iter().cloned().chain(further_file.map(OsString::from)));
        let answer = driver::ask(&words, &self.unit.directory)?;
        Ok(if self.unit.origin == Origin::CommandLine { answer } else { answer.without_absent_inputs() })
    }
}
