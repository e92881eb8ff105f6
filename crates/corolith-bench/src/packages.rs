//! Turns the conda environments that a program names into compiler flags.

use std::env::consts::ARCH;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

pub struct Packages {
    prefixes: Vec<PathBuf>,
}

/// A GCC that an environment brings. It replaces the system's g++, and gives clang its libstdc++.
pub struct Gcc {
    pub driver: PathBuf,
    pub install_directory: PathBuf,
}

impl Packages {
    pub fn find(root: &Path, names: &[String]) -> Result<Self> {
        let prefixes: Vec<_> = names.iter().map(|name| root.join(name)).collect();
        for prefix in &prefixes {
            ensure!(
                prefix.is_dir(),
                "{} is missing: `scripts/bench --suite libraries` installs it",
                prefix.display()
            );
        }
        Ok(Self { prefixes })
    }

    pub fn search_flags(&self) -> impl Iterator<Item = String> {
        self.prefixes.iter().map(|prefix| prefix.display()).flat_map(|prefix| {
            [
                format!("-isystem{prefix}/include"),
                format!("-L{prefix}/lib"),
                format!("-Wl,-rpath,{prefix}/lib"),
            ]
        })
    }

    pub fn gcc(&self) -> Option<Gcc> {
        let triple = format!("{ARCH}-conda-linux-gnu");
        self.prefixes.iter().find_map(|prefix| {
            let mut versions = fs::read_dir(prefix.join("lib/gcc").join(&triple)).ok()?;
            let install_directory = versions.next()?.ok()?.path();
            let driver = prefix.join(format!("bin/{triple}-g++"));
            driver.is_file().then_some(Gcc { driver, install_directory })
        })
    }
}
