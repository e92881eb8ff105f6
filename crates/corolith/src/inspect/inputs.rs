//! What both commands take, and the units of work that it names.

use std::collections::HashSet;
use std::fs;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::compile::Compilation;
use super::sources::shown_path;
use super::workers::in_parallel;
use super::{database, unity};
use crate::clang;
use crate::plugin::LEVELS;

pub const CXX_EXTENSIONS: &[&str] =
    &["cpp", "cc", "cxx", "c++", "cp", "C", "CC", "CPP", "ii", "mm", "cppm", "ccm", "cxxm", "ixx"];

#[derive(clap::Args)]
pub struct Inputs {
    /// C++ sources, LLVM IR (.ll, .bc) or saved reports (.json). With -p: the files or directories to keep to
    #[arg(value_name = "FILE", required_unless_present = "database")]
    files: Vec<PathBuf>,
    /// Take files and flags from a compile_commands.json, or the directory that holds one
    #[arg(short = 'p', value_name = "BUILD_DIR")]
    database: Option<PathBuf>,
    /// The optimisation level [default: that of a source's flags; 0 for IR]
    #[arg(short = 'O', value_parser = LEVELS)]
    pub level: Option<String>,
    /// Set an option of the lowering, as for `corolith lower`. May be repeated
    #[arg(long = "option", value_name = "NAME=VALUE")]
    pub settings: Vec<String>,
    /// How many files to compile at once [default: one per processor]
    #[arg(short, long)]
    pub jobs: Option<NonZeroUsize>,
    /// Flags for clang. With -p they follow each file's own
    #[arg(last = true, value_name = "FLAGS")]
    pub flags: Vec<String>,
}

/// What the command line names.
#[derive(Default)]
pub struct Work {
    pub units: Vec<Unit>,
    /// The sources that are compiled only because they share a unit of a unity build, as they are shown.
    pub bystanders: HashSet<String>,
}

/// One file, and how it is compiled.
#[derive(Clone)]
pub struct Unit {
    /// An absolute path.
    pub file: PathBuf,
    /// Where the compiler runs.
    pub directory: PathBuf,
    /// As they were given, less the compiler's name.
    pub flags: Vec<String>,
    pub origin: Origin,
}

/// Where a unit's flags come from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Origin {
    CommandLine,
    /// An entry of a database that runs clang.
    Clang,
    /// An entry whose compiler is not called clang.
    OtherCompiler,
}

impl Unit {
    pub fn is_ir(&self) -> bool {
        has_extension(&self.file, &["ll", "bc"])
    }
}

pub fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    path.extension().is_some_and(|own| extensions.iter().any(|extension| own == *extension))
}

impl Inputs {
    pub fn saved_reports(&self) -> impl Iterator<Item = &PathBuf> {
        self.files.iter().filter(|file| self.database.is_none() && is_report(file))
    }

    pub fn work(&self) -> Result<Work> {
        if let Some(path) = &self.database {
            let work = self.select(database::read(path)?)?;
            ensure!(!work.units.is_empty(), "{} has no entry that compiles C++", path.display());
            return Ok(work);
        }
        let directory = std::env::current_dir().context("cannot find the working directory")?;
        let units = self.files.iter().filter(|file| !is_report(file)).map(|file| {
            ensure!(
                !file.is_dir(),
                "{0} is a directory; for a build directory, use `-p {0}`",
                file.display()
            );
            // Clang's default standard has no coroutines. A later -std= wins.
            let flags = vec!["-std=gnu++20".into()];
            Ok(Unit {
                file: directory.join(file),
                directory: directory.clone(),
                flags,
                origin: Origin::CommandLine,
            })
        });
        let units = units.collect::<Result<Vec<_>>>()?;
        ensure!(
            !units.is_empty() || (self.flags.is_empty() && self.level.is_none() && self.settings.is_empty()),
            "a saved report is not compiled again, so -O, --option and the flags after `--` cannot change it"
        );
        ensure!(
            self.flags.is_empty() || !units.iter().all(Unit::is_ir),
            "the flags after `--` are for source files; for LLVM IR, use -O and --option"
        );
        Ok(Work { units, ..Work::default() })
    }

    /// Those of a database's units that compile C++ and what the command line names, or all if it names nothing.
    fn select(&self, units: Vec<Unit>) -> Result<Work> {
        if self.files.is_empty() {
            return Ok(Work { units: self.keep_cxx(units, |unit| unit)?, ..Work::default() });
        }
        let canonical = |file: &PathBuf| {
            fs::canonicalize(file).with_context(|| format!("cannot read {}", file.display()))
        };
        let wanted = self.files.iter().map(canonical).collect::<Result<Vec<_>>>()?;
        let is_wanted = |source: &PathBuf| wanted.iter().any(|path| source.starts_with(path));
        // A source that has an entry of its own is compiled by that, whoever includes it too.
        let entries = HashSet::<_>::from_iter(units.iter().flat_map(|unit| canonical(&unit.file)));
        let with_sources = |unit: Unit| {
            let members = unity::members(&unit).into_iter().filter(|file| !entries.contains(file));
            let sources = Vec::from_iter(canonical(&unit.file).into_iter().chain(members));
            sources.iter().any(is_wanted).then_some((unit, sources))
        };
        let chosen = self.keep_cxx(units.into_iter().filter_map(with_sources).collect(), |(unit, _)| unit)?;
        for (file, path) in self.files.iter().zip(&wanted) {
            ensure!(
                chosen.iter().flat_map(|(_, sources)| sources).any(|source| source.starts_with(path)),
                "the compilation database has no C++ entry for {}",
                file.display()
            );
        }
        let mut work = Work::default();
        for (unit, sources) in chosen {
            // The first source is the unit's own file.
            if !is_wanted(&sources[0]) {
                let others = sources.iter().filter(|source| !is_wanted(source));
                work.bystanders.extend(others.map(|source| shown_path(source)));
            }
            work.units.push(unit);
        }
        Ok(work)
    }

    fn keep_cxx<Item: Sync>(&self, items: Vec<Item>, unit_of: fn(&Item) -> &Unit) -> Result<Vec<Item>> {
        // Without clang every unit would fail alike.
        clang::CXX.find()?;
        let verdicts = in_parallel(&items, unit_of, self, |item| Compilation::is_cxx(unit_of(item), self))?;
        Ok(items.into_iter().zip(verdicts).filter_map(|(item, is_cxx)| is_cxx.then_some(item)).collect())
    }
}

fn is_report(file: &Path) -> bool {
    has_extension(file, &["json", "JSON"])
}
