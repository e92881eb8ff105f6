//! Measures memory use by preloading a counter into the very executable that is timed, so that
//! counting cannot change what the optimiser does.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use crate::build::CLANG;
use crate::process;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Memory {
    pub allocations: u64,
    pub bytes_requested: u64,
    pub peak_resident_bytes: u64,
}

pub struct MemoryProbe {
    library: PathBuf,
}

impl MemoryProbe {
    pub fn build(directory: &Path) -> Result<Self> {
        let source = directory.join("memory_probe.c");
        let library = source.with_extension("so");
        fs::write(&source, include_str!("memory_probe.c"))?;
        let mut compile = Command::new(CLANG);
        compile.args(["--driver-mode=gcc", "-O2", "-shared", "-fPIC", "-o"]).args([&library, &source]);
        process::run(&mut compile).context("cannot build the memory probe; has scripts/setup run?")?;
        Ok(Self { library })
    }

    /// Returns what the program printed, and what it used.
    pub fn run(&self, executable: &Path) -> Result<(String, Memory)> {
        let finished = process::run(Command::new(executable).env("LD_PRELOAD", &self.library))?;
        let memory = finished.stderr.lines().find_map(parse_report);
        Ok((finished.stdout, memory.context("the memory probe reported nothing")?))
    }
}

fn parse_report(line: &str) -> Option<Memory> {
    let mut fields = line.strip_prefix("memory-probe:")?.split_whitespace();
    let mut next = || fields.next()?.parse().ok();
    Some(Memory { allocations: next()?, bytes_requested: next()?, peak_resident_bytes: next()? })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_complete_report_parses() {
        let memory = Memory { allocations: 2, bytes_requested: 96, peak_resident_bytes: 4096 };
        assert_eq!(parse_report("memory-probe: 2 96 4096"), Some(memory));
        assert_eq!(parse_report("memory-probe: 2 96"), None);
        assert_eq!(parse_report("2 96 4096"), None);
    }
}
