//! Reads the user's files, and names them.

use std::collections::HashMap;
use std::path::Path;
use std::{env, fs};

use anyhow::{Context, Result};

/// The text of a file, less a byte order mark. What is not UTF-8 is replaced.
pub fn read_text(path: &Path) -> Result<String> {
    let bytes = fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
    Ok(String::from_utf8_lossy(&bytes).trim_start_matches('\u{FEFF}').to_owned())
}

/// The one name that a file has in all output: relative if it is under the working directory.
pub fn shown_path(path: &Path) -> String {
    let path = fs::canonicalize(path).unwrap_or_else(|_| path.components().collect());
    let relative = env::current_dir().ok().and_then(|here| path.strip_prefix(here).ok());
    relative.unwrap_or(&path).to_string_lossy().into_owned()
}

/// Source files, each read once.
#[derive(Default)]
pub struct Sources(HashMap<String, Vec<String>>);

impl Sources {
    /// As clang counts them. There are none if the file cannot be read, as for IR from another machine.
    pub fn lines(&mut self, file: &str) -> &[String] {
        self.0.entry(file.to_owned()).or_insert_with(|| {
            let text =
                Some(Path::new(file)).filter(|path| path.is_file()).and_then(|path| read_text(path).ok());
            text.unwrap_or_default()
                .replace("\r\n", "\n")
                .split_terminator(['\n', '\r'])
                .map(Into::into)
                .collect()
        })
    }
}
