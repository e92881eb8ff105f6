//! The LLVM that the tests run on: the one that the build is for.

use std::fs;
use std::path::{Path, PathBuf};

use corolith_version::NUMBER;
pub use corolith_version::{MAJOR, tool};
use xshell::Shell;

/// Whether its IR has the types `b8` to `b64`, and `llvm.structured.alloca`.
pub const HAS_BYTES: bool = NUMBER >= 23;

/// The text of a test program. Each `since VERSION:` in front of a header line is dropped if this LLVM is so recent.
pub fn read_for_headers(program: &Path) -> String {
    let text = fs::read_to_string(program).unwrap();
    (1..=NUMBER).fold(text, |text, version| text.replace(&format!(" since {version}: "), " "))
}

/// A file with the IR of `source`, which is written for LLVM 22, as this LLVM spells it.
pub fn respell(sh: &Shell, source: &Path) -> PathBuf {
    let ir = corolith_version::respell(sh.read_file(source).unwrap());
    let copy = sh.current_dir().join(source.file_name().unwrap());
    sh.write_file(&copy, ir).unwrap();
    copy
}
