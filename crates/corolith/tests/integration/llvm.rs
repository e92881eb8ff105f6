//! The LLVM that the tests run on: the one that the build is for.

use std::fs;
use std::path::{Path, PathBuf};

use corolith_version::{HAS_CAPTURES, HAS_IN_RAMP, HAS_SIZED_SCOPES, NUMBER};
pub use corolith_version::{MAJOR, tool};
use xshell::Shell;

/// Whether this LLVM needs it, a piece of LLVM 22's IR, and the older spelling.
const RESPELLINGS: [(bool, &str, &str); 5] = [
    (!HAS_IN_RAMP, "call void @llvm.coro.end(", "call i1 @llvm.coro.end("),
    (!HAS_IN_RAMP, "void (ptr, i1, ...) @llvm.coro.end.async(", "i1 (ptr, i1, ...) @llvm.coro.end.async("),
    (HAS_SIZED_SCOPES, "@llvm.lifetime.start.p0(ptr", "@llvm.lifetime.start.p0(i64 -1, ptr"),
    (HAS_SIZED_SCOPES, "@llvm.lifetime.end.p0(ptr", "@llvm.lifetime.end.p0(i64 -1, ptr"),
    (!HAS_CAPTURES, "captures(none)", "nocapture"),
];

/// Whether its IR has the types `b8` to `b64`, and `llvm.structured.alloca`.
pub const HAS_BYTES: bool = NUMBER >= 23;

/// The text of a test program. Each `since VERSION:` in front of a header line is dropped if this LLVM is so recent.
pub fn read_for_headers(program: &Path) -> String {
    let text = fs::read_to_string(program).unwrap();
    (1..=NUMBER).fold(text, |text, version| text.replace(&format!(" since {version}: "), " "))
}

/// A file with the IR of `source`, which is written for LLVM 22, as this LLVM spells it.
pub fn respell(sh: &Shell, source: &Path) -> PathBuf {
    let needed = RESPELLINGS.iter().filter(|(is_needed, ..)| *is_needed);
    let ir = needed.fold(sh.read_file(source).unwrap(), |ir, (_, new, old)| ir.replace(new, old));
    let copy = sh.current_dir().join(source.file_name().unwrap());
    sh.write_file(&copy, ir).unwrap();
    copy
}
