//! What both commands take, and the units of work that it names.

use std::fs;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::database;
use crate::plugin::LEVELS;

#[derive(clap::Args)]
pub struct Inputs {
    /// C++ sources, or LLVM IR (.ll, .bc). With -p: the files or directories to keep to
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

/// One file, and how it is compiled.
#[derive(Clone)]
pub struct Unit {
    /// An absolute path.
    pub file: PathBuf,
    /// Where the compiler runs.
    pub directory: PathBuf,
    /// As they were given, less the compiler's name.
    pub flags: Vec<String>,
    /// Whether the flags were meant for another compiler than clang.
    pub is_foreign: bool,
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
    pub fn units(&self) -> Result<Vec<Unit>> {
        if let Some(path) = &self.database {
            return self.select(database::read(path)?);
        }
        let directory = std::env::current_dir().context("cannot find the working directory")?;
        let units = self.files.iter().map(|file| {
            ensure!(
                !file.is_dir(),
                "{0} is a directory; for a build directory, use `-p {0}`",
                file.display()
            );
            ensure!(
                !has_extension(file, &["json"]),
                "{0} is not a source file; for a compilation database, use `-p {0}`",
                file.display()
            );
            // Clang's default standard has no coroutines. A later -std= wins.
            let flags = vec!["-std=gnu++20".into()];
            Ok(Unit { file: directory.join(file), directory: directory.clone(), flags, is_foreign: false })
        });
        let units = units.collect::<Result<Vec<_>>>()?;
        ensure!(
            self.flags.is_empty() || !units.iter().all(Unit::is_ir),
            "the flags after `--` are for source files; for LLVM IR, use -O and --option"
        );
        Ok(units)
    }

    /// Those of a database's units that the command line names, or all if it names none.
    fn select(&self, mut units: Vec<Unit>) -> Result<Vec<Unit>> {
        let is_under =
            |unit: &Unit, path: &Path| fs::canonicalize(&unit.file).is_ok_and(|file| file.starts_with(path));
        let mut wanted = Vec::new();
        for file in &self.files {
            let path = fs::canonicalize(file).with_context(|| format!("cannot read {}", file.display()))?;
            ensure!(
                units.iter().any(|unit| is_under(unit, &path)),
                "the compilation database has no C++ entry for {}",
                file.display()
            );
            wanted.push(path);
        }
        units.retain(|unit| wanted.is_empty() || wanted.iter().any(|path| is_under(unit, path)));
        Ok(units)
    }
}
