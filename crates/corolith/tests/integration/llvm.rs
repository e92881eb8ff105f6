//! The LLVM that the cases run on: the one that `LLVM_CONFIG` chose for the build.

use std::path::{Path, PathBuf};

use xshell::Shell;

pub const MAJOR: &str = env!("LLVM_MAJOR");

/// The name of one of its programs.
pub fn tool(name: &str) -> String {
    format!("{name}-{MAJOR}")
}

/// A file with the IR of `source`, which is written for LLVM 22, as this LLVM spells it.
pub fn respell(sh: &Shell, source: &Path) -> PathBuf {
    if MAJOR != "21" {
        return source.to_owned();
    }
    let ir = (sh.read_file(source).unwrap())
        .replace("call void @llvm.coro.end(", "call i1 @llvm.coro.end(")
        .replace(
            "call void (ptr, i1, ...) @llvm.coro.end.async(",
            "call i1 (ptr, i1, ...) @llvm.coro.end.async(",
        )
        .replace("@llvm.lifetime.start.p0(ptr", "@llvm.lifetime.start.p0(i64 -1, ptr")
        .replace("@llvm.lifetime.end.p0(ptr", "@llvm.lifetime.end.p0(i64 -1, ptr");
    let copy = sh.current_dir().join(source.file_name().unwrap());
    sh.write_file(&copy, ir).unwrap();
    copy
}
