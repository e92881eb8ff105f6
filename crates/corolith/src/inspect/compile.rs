//! Runs clang on one file, with the plugin for its report or without it for stock clang's remarks.

use std::ffi::OsString;
use std::path::Path;
use std::process::Command;
use std::sync::LazyLock;

use anyhow::{Context, Result, ensure};
use corolith_report::Report;
use regex_lite::Regex;
use tempfile::TempDir;

use super::flags::{self, Flag};
use super::inputs::{Inputs, Unit};
use super::link::Bitcode;
use super::stock::{self, Stock};
use super::tool::{self, Finished};
use crate::clang;
use crate::flags::{OPTION_PREFIX, for_clang, joined};

/// Its value is `FILE` or `MODULE=FILE`.
pub const MODULE_FILE: &str = "-fmodule-file=";
const OUTPUT: &str = "unit.bc";

pub struct Compilation<'a> {
    unit: &'a Unit,
    flags: Vec<Flag>,
    /// Whatever clang names after its output lands here.
    scratch: TempDir,
    /// The flags of another compiler that clang has refused.
    pub ignored: Vec<String>,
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

    pub fn report(&mut self) -> Result<Report> {
        let path = self.scratch.path().join("report.json");
        let own = for_clang(&[joined("report=", &path)], &[])?;
        let mut finished = self.run(true, &own)?;
        while !finished.status.success() && self.unit.is_foreign && self.drop_refused(&finished.messages) {
            finished = self.run(true, &own)?;
        }
        finished.report(&path)?.context(
            "clang generated no code for it; for a header or an unusual extension, add `-- -x c++`; \
             LLVM IR must end in .ll or .bc, and a saved report in .json",
        )
    }

    /// What [`Self::report`] has left for a link, if the flags defer the split to one.
    pub fn into_bitcode(self) -> Option<Bitcode> {
        let level = self.last_flag(|name| name.starts_with("-O")).map(String::from);
        self.may_defer().then(|| Bitcode::new(self.scratch, OUTPUT, level.as_deref()))
    }

    /// The values of the flags that begin with `prefix`.
    pub fn values(&self, prefix: &str) -> impl Iterator<Item = &str> {
        self.flags.iter().filter_map(move |flag| flag.words[0].strip_prefix(prefix))
    }

    /// Makes an importer's flags fit for the source of the module `precompiled`.
    pub fn for_interface_of(mut self, precompiled: &Path) -> Self {
        let directory = &self.unit.directory;
        let imports = |flag: &Flag| {
            flag.words[0].strip_prefix(MODULE_FILE).is_some_and(|file| directory.join(file) == precompiled)
        };
        self.flags.retain(|flag| !imports(flag));
        let own = ["-fno-lto", "-xc++-module"];
        self.flags.extend(own.map(|word| Flag { words: vec![word.into()], needs_plugin: false }));
        self
    }

    /// What LLVM's own lowering does.
    pub fn stock(&self) -> Result<Stock> {
        // Under ThinLTO it would leave the split to the linker.
        let finished = self.run(false, &[stock::REMARKS, "-fno-lto"].map(OsString::from))?.checked()?;
        Ok(Stock::from_remarks(&finished.messages))
    }

    fn run(&self, with_plugin: bool, own: &[OsString]) -> Result<Finished> {
        let flags = self.flags.iter().filter(|flag| with_plugin || !flag.needs_plugin);
        let keeps_bitcode = with_plugin && self.may_defer();
        // -emit-llvm-only stops after the optimiser.
        let output: &[_] =
            if keeps_bitcode { &["-fno-fat-lto-objects"] } else { &["-Xclang", "-emit-llvm-only"] };
        // Without the second, a class whose constructor is in another file is named but not described.
        let debug: &[_] = if with_plugin { &["-g", "-fstandalone-debug"] } else { &[] };
        tool::run(
            Command::new(clang::CXX.find()?)
                .current_dir(&self.unit.directory)
                .args(flags.flat_map(|flag| &flag.words))
                .args(own)
                .args([debug, output].concat())
                // -w disarms -Werror.
                .args(["-w", "-fno-crash-diagnostics", "-c", "-emit-llvm", "-o"])
                .arg(self.scratch.path().join(OUTPUT))
                .arg(&self.unit.file),
        )
    }

    fn may_defer(&self) -> bool {
        let kinds = ["-flto", "-flto=full", "-flto=auto", "-flto=jobserver", "-flto=thin", "-fno-lto"];
        let defers = |flag: &Flag| flag.needs_plugin && flag.words.concat().contains("defer-to-link");
        self.last_flag(|name| kinds.contains(&name)) == Some("-flto=thin") && self.flags.iter().any(defers)
    }

    fn last_flag(&self, is_wanted: impl Fn(&str) -> bool) -> Option<&str> {
        self.flags.iter().map(|flag| flag.words[0].as_str()).rfind(|name| is_wanted(name))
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
