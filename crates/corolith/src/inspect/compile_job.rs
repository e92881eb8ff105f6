//! A run of `clang -cc1`, less all that would write a file. The driver has given each flag one spelling.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;

use super::inputs::has_extension;
use super::tool::{self, Finished};
use crate::cache;
use crate::flags::{after, joined, setting_in};
use crate::jobs::Job;

/// Runs the optimiser, and writes nothing.
pub const NO_OUTPUT: &str = "-emit-llvm-only";
/// Its value is `FILE` or `MODULE=FILE`.
pub const MODULE_FILE: &str = "-fmodule-file=";
const MODULE_CACHE: &str = "-fmodules-cache-path=";

/// The flags that are dropped. A `*` at the end stands for anything, and a `_` for the next word.
const DROPPED: &[&str] = &[
    // They write a file.
    "-o_ -dependency-file_ -dependency-dot_ -header-include-file_ -module-dependency-dir_ -split-dwarf-output_",
    "-opt-record-file_ -opt-record-passes_ -opt-record-format_ -serialize-diagnostic-file_ -diagnostic-log-file_",
    "-stack-usage-file_ -index-store-path_ -stats-file* -save-temps* -ftime-trace* -coverage-notes-file=*",
    "-fmodule-output* -fmodules-reduced-bmi -fexperimental-modules-reduced-bmi -fthin-link-bitcode=*",
    "-fverify-debuginfo-preserve* -emit-symbol-graph --symbol-graph-dir=*",
    // They change the messages, which are read.
    "-v -H -R* -fdiagnostics-format_ -fcolor-diagnostics -ftime-report*",
    // They hide where the sources are.
    "-fdebug-prefix-map=* -fdebug-compilation-dir=* -fdebug-compilation-dir_",
];

/// The flags that bring in code before the input's.
const PRELUDES: &[&str] = &["-include_ -include-pch_ -imacros_ -fmodule-file=* -fmodule-map-file=*"];

pub struct CompileJob {
    program: OsString,
    /// Where it runs.
    directory: PathBuf,
    /// None of them concerns Corolith.
    flags: Vec<OsString>,
    /// The `NAME=VALUE` of each option that the command gives Corolith, but for `report`.
    pub settings: Vec<OsString>,
    language: OsString,
    input: OsString,
}

impl CompileJob {
    /// `None` if `job` runs some other program.
    pub fn of(Job { program, args }: &Job, directory: &Path) -> Option<Self> {
        let [mode, flags @ .., x, language, input] = &args[..] else { return None };
        (mode == "-cc1" && x == "-x").then(|| {
            let mut job = Self {
                program: program.clone(),
                directory: directory.to_owned(),
                flags: flags.to_vec(),
                settings: Vec::new(),
                language: language.clone(),
                input: input.clone(),
            };
            job.drop_flags(DROPPED);
            job.take_out_corolith();
            job.read_headers_as_source();
            job
        })
    }

    pub fn input(&self) -> PathBuf {
        self.resolve(&self.input)
    }

    /// A precompiled header does not count: its code is generated in the files that use it.
    pub fn compiles_cxx(&self) -> bool {
        let language = self.language.to_string_lossy();
        language.contains("c++") && !language.contains("header")
    }

    /// The values of the flags that begin with `prefix`.
    pub fn values(&self, prefix: &str) -> impl Iterator<Item = &OsStr> {
        self.flags.iter().filter_map(move |flag| after(prefix, flag))
    }

    /// Where a path in a flag leads.
    pub fn resolve(&self, path: impl AsRef<Path>) -> PathBuf {
        let working = self.flags.windows(2).rfind(|pair| pair[0] == "-working-directory");
        self.directory.join(working.map_or(OsStr::new(""), |pair| &pair[1])).join(path)
    }

    pub fn drop_flags(&mut self, patterns: &[&str]) {
        let patterns = Vec::from_iter(patterns.iter().flat_map(|group| group.split_whitespace()));
        let mut words = std::mem::take(&mut self.flags).into_iter();
        while let Some(word) = words.next() {
            let matches = |pattern: &&&str| match pattern.strip_suffix('*') {
                Some(start) => after(start, &word).is_some(),
                None => word == pattern.trim_end_matches('_'),
            };
            match patterns.iter().find(matches) {
                Some(pattern) if pattern.ends_with('_') => _ = words.next(),
                Some(_) => {}
                None => self.flags.push(word),
            }
        }
    }

    pub fn drop_preludes(&mut self) {
        self.drop_flags(PRELUDES);
    }

    pub fn drop_import_of(&mut self, precompiled: &Path) {
        let imports =
            |flag: &OsString| after(MODULE_FILE, flag).is_some_and(|file| self.resolve(file) == precompiled);
        self.flags = self.flags.iter().filter(|flag| !imports(flag)).cloned().collect();
    }

    /// `own` follow the command's flags. They must say what to do, as [`NO_OUTPUT`] does.
    pub fn run(&self, own: &[OsString]) -> Result<Finished> {
        let mut clang = Command::new(&self.program);
        clang.current_dir(&self.directory).arg("-cc1").args(&self.flags).args(own);
        if self.values(MODULE_CACHE).next().is_some() {
            clang.arg(joined(MODULE_CACHE, cache::subdirectory("modules")?));
        }
        tool::run(clang.arg("-x").arg(&self.language).arg(&self.input))
    }

    fn take_out_corolith(&mut self) {
        let is_plugin = |path: &OsStr| {
            Path::new(path).file_name().is_some_and(|name| name.to_string_lossy().contains("corolith"))
        };
        let mut words = std::mem::take(&mut self.flags).into_iter().peekable();
        while let Some(word) = words.next() {
            if let Some(option) = words.next_if(|next| word == "-mllvm" && setting_in(next).is_some()) {
                let setting = setting_in(&option).filter(|setting| after("report=", setting).is_none());
                self.settings.extend(setting.map(OsStr::to_owned));
            } else if words.next_if(|next| word == "-load" && is_plugin(next)).is_none()
                && !after("-fpass-plugin=", &word).is_some_and(is_plugin)
            {
                self.flags.push(word);
            }
        }
    }

    /// A precompiled header may be unbuilt, stale or another compiler's. It is kept only for want of its source.
    fn read_headers_as_source(&mut self) {
        let Some(at) = self.flags.windows(2).position(|pair| pair[0] == "-include-pch") else { return };
        let precompiled = self.resolve(&self.flags[at + 1]);
        let header = precompiled.with_extension("");
        // CMake names the header too.
        let is_included =
            self.flags.windows(2).any(|pair| pair[0] == "-include" && self.resolve(&pair[1]) == header);
        if !is_included && has_extension(&precompiled, &["pch", "gch"]) && header.is_file() {
            self.flags.splice(at..at + 2, ["-include".into(), header.into()]);
        } else if is_included || !precompiled.exists() {
            self.flags.drain(at..at + 2);
        }
    }
}
