//! The allocators under which an executable is timed. All of them run the same build.

use std::fmt;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, ensure};

use crate::process::{self, Finished};

/// In the order of the report's columns.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Allocator {
    Glibc,
    /// With the shared library to preload.
    Tcmalloc(PathBuf),
}

impl Allocator {
    pub fn tcmalloc(packages: &Path) -> Result<Self> {
        let library = packages.join("tcmalloc/lib/libtcmalloc_minimal.so");
        ensure!(
            library.is_file(),
            "{} is missing: `scripts/bench --tcmalloc` installs it",
            library.display()
        );
        Ok(Self::Tcmalloc(library))
    }

    /// Preloads nothing else, whatever the environment says: code may take a slower path once
    /// `malloc` or `operator new` is replaced.
    pub fn run(&self, command: &mut Command) -> Result<Finished> {
        match self {
            Self::Glibc => command.env_remove("LD_PRELOAD"),
            Self::Tcmalloc(library) => command.env("LD_PRELOAD", library),
        };
        let finished = process::run(command)?;
        // The loader only warns, and goes on with glibc's malloc.
        ensure!(!finished.stderr.contains("cannot be preloaded"), "{}", finished.stderr);
        Ok(finished)
    }
}

impl fmt::Display for Allocator {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(match self {
            Self::Glibc => "glibc",
            Self::Tcmalloc(_) => "tcmalloc",
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn preloaded(allocator: &Allocator) -> Result<String> {
        let mut command = Command::new("sh");
        command.args(["-c", "echo $LD_PRELOAD"]).env("LD_PRELOAD", "libdl.so.2");
        Ok(allocator.run(&mut command)?.stdout)
    }

    #[test]
    fn only_the_allocator_is_preloaded() {
        assert_eq!(preloaded(&Allocator::Glibc).unwrap(), "");
        assert_eq!(preloaded(&Allocator::Tcmalloc("libm.so.6".into())).unwrap(), "libm.so.6");
    }

    #[test]
    fn a_library_that_is_missing_or_does_not_load_is_an_error() {
        let packages = tempfile::tempdir().unwrap();
        assert!(Allocator::tcmalloc(packages.path()).is_err());
        assert!(preloaded(&Allocator::Tcmalloc(packages.path().join("absent.so"))).is_err());
    }
}
