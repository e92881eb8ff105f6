//! For the tests that read Corolith's own source.

use std::fs;
use std::path::{Path, PathBuf};

/// All files in a directory and in those within it.
pub fn below(path: &Path) -> Vec<PathBuf> {
    match fs::read_dir(path) {
        Ok(entries) => entries.flat_map(|entry| below(&entry.unwrap().path())).collect(),
        Err(_) => vec![path.to_owned()],
    }
}
