//! Finds the imported C++20 modules that are not among the inputs, to learn which of their functions are
//! coroutines. A precompiled module may lack the bodies, so its interface is compiled from source.

use std::collections::{BTreeSet, HashSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use anyhow::{Context, Result};
use corolith_report::Report;
use regex_lite::Regex;

use super::compile::Compilation;
use super::compile_job::MODULE_FILE;
use super::inputs::{Inputs, Unit, has_extension};
use super::sources::shown_path;
use super::tool;
use crate::clang;

/// The source of a module's interface or partition, with the flags of a file that imports it.
pub struct Interface {
    pub unit: Unit,
    precompiled: PathBuf,
}

impl Interface {
    pub fn report(&self, inputs: &Inputs) -> Result<Report> {
        Compilation::new(&self.unit, inputs)?.for_interface_of(&self.precompiled).report()
    }
}

/// The modules that a demangled name mentions, as `net.io` in `serve@net.io(int)`.
pub fn named_in(name: &str) -> impl Iterator<Item = &str> {
    static MODULE: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"@[\w.]+").expect("it is valid"));
    MODULE.find_iter(name).map(|found| &found.as_str()[1..])
}

/// The interfaces of the modules that files want, by name, less those that are among `units`.
pub fn interfaces(wanted: &[(&Unit, &str)], units: &[Unit], inputs: &Inputs) -> Result<Vec<Interface>> {
    let mut sources: HashSet<_> = units.iter().map(|unit| shown_path(&unit.file)).collect();
    let (mut read, mut interfaces) = (HashSet::new(), Vec::new());
    for &(importer, _) in wanted {
        for precompiled in precompiled_modules(importer, inputs)? {
            if !read.insert(precompiled.clone()) {
                continue;
            }
            // Clang has read the modules that the file needs, so one that it cannot read is not among them.
            let Ok((module, source)) = identify(&precompiled) else { continue };
            let file = importer.directory.join(source);
            if wanted.iter().any(|&(_, name)| name == module) && sources.insert(shown_path(&file)) {
                interfaces.push(Interface { unit: Unit { file, ..importer.clone() }, precompiled });
            }
        }
    }
    Ok(interfaces)
}

fn precompiled_modules(importer: &Unit, inputs: &Inputs) -> Result<BTreeSet<PathBuf>> {
    let job = Compilation::new(importer, inputs)?.plain_job()?;
    let named = job.values(MODULE_FILE).filter_map(|value| value.to_str()?.splitn(2, '=').last());
    let directories = job.values("-fprebuilt-module-path=").map(|path| job.resolve(path));
    let listed = directories.flat_map(fs::read_dir).flatten().flatten().map(|entry| entry.path());
    let found = listed.filter(|file| has_extension(file, &["pcm"]));
    Ok(named.map(|file| job.resolve(file)).chain(found).collect())
}

/// The module that `precompiled` belongs to, and its source.
fn identify(precompiled: &Path) -> Result<(String, String)> {
    let mut clang = Command::new(clang::CXX.find()?);
    let info = tool::run(clang.arg("-module-file-info").arg(precompiled))?.checked()?.output;
    let first = |label| info.lines().find_map(|line| line.trim_start().strip_prefix(label));
    let (name, source) =
        first("Module name: ").zip(first("Input file: ")).context("it is no named module")?;
    Ok((name.split_once(':').map_or(name, |(module, _partition)| module).to_owned(), source.to_owned()))
}
