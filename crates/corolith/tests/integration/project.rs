//! Builds `tests/project`, which only Corolith can compile, with an installed copy of the command.

use std::env;
use std::path::{Path, PathBuf};

use xshell::{Shell, cmd};

use crate::support::{COROLITH, Outcome, fixture, plugin};

pub const OBJECTS: [&str; 3] = ["count.o", "main.o", "squares.o"];
pub const CLANG: &str = concat!("clang++-", env!("LLVM_MAJOR"));

/// Copies the project here, and puts `prefix` on the search paths.
pub fn prepare(sh: &Shell, prefix: &Path) {
    cmd!(sh, "cp -r").arg(fixture("project/.")).arg(".").succeeds();
    put_on_path(sh, &prefix.join("bin"));
    sh.set_var("PKG_CONFIG_PATH", prefix.join("lib/pkgconfig"));
    sh.set_var("CXX", CLANG);
}

/// The same, with the command and the plugin side by side in a new prefix, and an empty cache.
pub fn prepare_with_own_copy(sh: &Shell, name: &str) -> PathBuf {
    let prefix = sh.current_dir().join(name);
    cmd!(sh, "install -D -t {prefix}/bin {COROLITH}").arg(plugin()).succeeds();
    sh.set_var("COROLITH_CACHE_DIR", prefix.join("cache"));
    prepare(sh, &prefix);
    prefix
}

/// The same, with the support files. The prefix has a space in its name, which must survive each tool's quoting.
pub fn install(sh: &Shell) -> PathBuf {
    let prefix = prepare_with_own_copy(sh, "my prefix");
    cmd!(sh, "corolith support-files {prefix}").succeeds();
    prefix
}

pub fn put_on_path(sh: &Shell, directory: &Path) {
    let rest = sh.var_os("PATH").unwrap();
    let path = [directory.to_owned()].into_iter().chain(env::split_paths(&rest));
    sh.set_var("PATH", env::join_paths(path).unwrap());
}

/// Gives the plugin of such a copy other contents.
pub fn replace_plugin(sh: &Shell, prefix: &Path) {
    cmd!(sh, "truncate --size=+1 {prefix}/bin/libcorolith_plugin.so").succeeds();
}

/// Writes `plain.s` and `preprocessed.S`.
pub fn write_assembly(sh: &Shell) {
    for file in ["plain.s", "preprocessed.S"] {
        sh.write_file(file, ".section .note.GNU-stack, \"\", %progbits\n").unwrap();
    }
}

pub fn build_with_make(sh: &Shell, variables: &[&str]) {
    cmd!(sh, "make --always-make {variables...}").succeeds();
    assert_runs(sh, "./app");
}

pub fn build_with_cmake(sh: &Shell, arguments: &[&str]) {
    cmd!(sh, "cmake -G Ninja -S . -B build {arguments...}").succeeds();
    cmd!(sh, "cmake --build build").succeeds();
    assert_runs(sh, "build/app");
}

/// Builds what is configured in `build`, and counts the files that this compiles.
pub fn recompiled_by_cmake(sh: &Shell) -> usize {
    cmd!(sh, "cmake --build build").succeeds().stdout.matches("Building CXX").count()
}

/// CMake breaks the lines of its messages.
pub fn unwrapped(message: &str) -> String {
    Vec::from_iter(message.split_whitespace()).join(" ")
}

#[track_caller]
pub fn assert_runs(sh: &Shell, program: &str) {
    assert_eq!(cmd!(sh, "timeout 120 {program}").succeeds().stdout, "ok\n");
}

pub fn objects(sh: &Shell) -> [Vec<u8>; 3] {
    OBJECTS.map(|object| sh.read_binary_file(object).unwrap())
}

/// The one block of code in `docs/build-systems.md` that has these words.
pub fn from_the_guide(sh: &Shell, words: &str) -> String {
    let guide = sh.read_file(fixture("../docs/build-systems.md")).unwrap();
    let blocks = guide.split("```").skip(1).step_by(2).filter(|block| block.contains(words));
    let [block] = Vec::from_iter(blocks)[..] else { panic!("not exactly one block has `{words}`") };
    let (_language, code) = block.split_once('\n').unwrap();
    code.to_owned()
}
