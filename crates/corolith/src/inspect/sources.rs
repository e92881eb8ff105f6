//! Reads the user's files, and names them.

use std::collections::HashMap;
use std::path::Path;
use std::{env, fs};

use anyhow::{Context, Result, bail};
use encoding_rs::UTF_8;

/// The text of a file: UTF-8, unless a byte order mark says otherwise. What is malformed is replaced.
pub fn read_text(path: &Path) -> Result<String> {
    let bytes = fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
    Ok(UTF_8.decode(&bytes).0.into_owned())
}

/// The same, but what is malformed is an error. The caller names the file.
pub fn read_exact_text(path: &Path) -> Result<String> {
    let bytes = fs::read(path).context("cannot read it")?;
    let (text, encoding, is_malformed) = UTF_8.decode(&bytes);
    if is_malformed {
        let line = 1 + text
            .chars()
            .take_while(|&letter| letter != '\u{FFFD}')
            .filter(|&letter| letter == '\n')
            .count();
        bail!("line {line} is not valid {}", encoding.name());
    }
    Ok(text.into_owned())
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
