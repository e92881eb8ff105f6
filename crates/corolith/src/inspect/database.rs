//! Reads a `compile_commands.json`.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use anyhow::{Context, Result, bail, ensure};
use regex_lite::Regex;
use serde::Deserialize;

use super::inputs::{CXX_EXTENSIONS, Origin, Unit, has_extension};
use super::sources::read_text;

pub const MSVC: &str = "it has MSVC's flags; only those of clang++ and g++ are understood";

#[derive(Deserialize)]
struct Entry {
    directory: PathBuf,
    file: PathBuf,
    arguments: Option<Vec<String>>,
    command: Option<String>,
}

/// The entries, in whatever language. `path` is the database or its directory.
pub fn read(path: &Path) -> Result<Vec<Unit>> {
    let path = if path.is_dir() { path.join("compile_commands.json") } else { path.to_owned() };
    let name = path.display();
    ensure!(path.exists(), "there is no {name}; CMake writes one with -DCMAKE_EXPORT_COMPILE_COMMANDS=ON");
    let entries: Vec<Entry> = serde_json::from_str(&read_text(&path)?)
        .with_context(|| format!("{name} is not a compilation database (a JSON array, in UTF-8)"))?;
    let home = fs::canonicalize(&path).unwrap_or(path.clone()).with_file_name("");
    let mut units = Vec::new();
    for (index, entry) in entries.iter().enumerate() {
        let place = || format!("{name}: entry {} ({})", index + 1, entry.file.display());
        units.extend(entry.unit(&home).with_context(place)?);
    }
    Ok(units)
}

impl Entry {
    /// A relative `directory` starts at `home`.
    fn unit(&self, home: &Path) -> Result<Option<Unit>> {
        let mut words = match (&self.arguments, &self.command) {
            (Some(arguments), _) => arguments.clone(),
            (None, Some(command)) => shlex::split(command).context("its command has an unclosed quote")?,
            (None, None) => bail!("it has neither `command` nor `arguments`"),
        };
        // Whatever launches the compiler comes before it, as in `ccache g++` or `corolith c++`.
        let is_program = |word: &&String| !word.starts_with(['-', '@']) && !self.is_input(word.as_ref());
        let programs = words.iter().take_while(is_program).count();
        let mut flags = words.split_off(programs);
        let compiler =
            words.last().and_then(|word| word.rsplit('/').next()).context("it names no compiler")?;
        // Its flags begin with a slash, and so have passed for programs.
        let is_msvc = |word: &String| {
            matches!(word.trim_end_matches(".exe").rsplit(['/', '\\']).next(), Some("cl" | "clang-cl"))
        };
        if words.iter().any(is_msvc) {
            ensure!(!has_extension(&self.file, CXX_EXTENSIONS), MSVC);
            return Ok(None);
        }
        // What the compiler's name says, the command's own flags may override.
        let mode = format!("--driver-mode={}", if compiler.contains("++") { "g++" } else { "gcc" });
        let target = cross_target(compiler).map(|triple| format!("--target={triple}"));
        flags.splice(0..0, [mode].into_iter().chain(target));
        let directory = home.join(&self.directory);
        let origin = if compiler.contains("clang") { Origin::Clang } else { Origin::OtherCompiler };
        Ok(Some(Unit { file: directory.join(&self.file), directory, flags, origin }))
    }

    fn is_input(&self, word: &Path) -> bool {
        word.file_name() == self.file.file_name()
            || has_extension(word, CXX_EXTENSIONS)
            || has_extension(word, &["c", "s", "S", "o", "a", "so"])
    }
}

/// The triple in a name such as `aarch64-linux-gnu-g++-12`.
fn cross_target(compiler: &str) -> Option<&str> {
    static NAME: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"^(\w+-[\w.-]+)-(g\+\+|gcc|c\+\+|cc|clang\+\+|clang)(-[\w.]+)?$").expect("it is valid")
    });
    Some(NAME.captures(compiler)?.get(1)?.as_str())
}
