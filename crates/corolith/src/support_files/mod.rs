//! `corolith support-files`: what CMake, pkg-config, man, the shells and the debuggers need to know of Corolith.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap_complete::{Generator, Shell};

use crate::{flags, llvm, output, plugin_file};

const TEMPLATES: [(&str, &str); 4] = [
    ("lib/cmake/Corolith/CorolithConfig.cmake", include_str!("CorolithConfig.cmake.in")),
    ("lib/cmake/Corolith/CorolithConfigVersion.cmake", include_str!("CorolithConfigVersion.cmake.in")),
    ("lib/cmake/Corolith/CorolithPlugin.cmake", include_str!("../../../../cmake/CorolithPlugin.cmake")),
    ("lib/pkgconfig/corolith.pc", include_str!("corolith.pc.in")),
];

const COMPLETIONS: [(Shell, &str); 3] = [
    (Shell::Bash, "share/bash-completion/completions/corolith"),
    (Shell::Fish, "share/fish/vendor_completions.d/corolith.fish"),
    (Shell::Zsh, "share/zsh/vendor-completions/_corolith"),
];

/// Each name, with the text of that file in the workspace's `share`.
macro_rules! shared_files {
    ($($name:literal),* $(,)?) => {
        &[$(($name, include_str!(concat!("../../../../share/", $name)))),*]
    };
}

const DEBUGGER_SCRIPTS: &[(&str, &str)] = shared_files![
    "corolith-gdb.py",
    "corolith_lldb.py",
    "corolith_debug/__init__.py",
    "corolith_debug/census.py",
    "corolith_debug/chains.py",
    "corolith_debug/commands.py",
    "corolith_debug/debugger.py",
    "corolith_debug/elf.py",
    "corolith_debug/frames.py",
    "corolith_debug/gdb_adapter.py",
    "corolith_debug/kinds.py",
    "corolith_debug/links.py",
    "corolith_debug/lldb_adapter.py",
    "corolith_debug/names.py",
    "corolith_debug/progress.py",
    "corolith_debug/stacks.py",
];

#[derive(clap::Args)]
pub struct Options {
    /// The directory that holds bin/corolith, such as ~/.cargo
    prefix: PathBuf,
}

pub fn run(Options { prefix }: &Options, mut interface: clap::Command) -> Result<ExitCode> {
    let manuals = prefix.join("share/man/man1");
    make_directory(&manuals)?;
    clap_mangen::generate_to(interface.clone(), &manuals)
        .with_context(|| format!("cannot write to {}", manuals.display()))?;

    interface.set_bin_name("corolith");
    interface.build();
    for (shell, file) in COMPLETIONS {
        let mut script = Vec::new();
        shell.generate(&interface, &mut script);
        write(&prefix.join(file), &script)?;
    }

    for (name, text) in DEBUGGER_SCRIPTS {
        write(&prefix.join("share/corolith").join(name), text.as_bytes())?;
    }

    let plugin = plugin_for_pkg_config(prefix)?;
    let flags = flags_for_pkg_config()?;
    let values = [
        ("@VERSION@", env!("CARGO_PKG_VERSION")),
        ("@LLVM_MAJOR@", llvm::MAJOR),
        ("@LLVM_LIBRARY@", llvm::LIBRARY),
        ("@CXX@", llvm::CXX),
        ("@CLANG_PACKAGE@", llvm::CLANG_PACKAGE),
        ("@LIBRARY_PACKAGE@", llvm::LIBRARY_PACKAGE),
        ("@FLAGS@", &flags),
        ("@PLUGIN@", &plugin),
    ];
    for (file, template) in TEMPLATES {
        let text = values.iter().fold(template.to_owned(), |text, (name, value)| text.replace(name, value));
        write(&prefix.join(file), text.as_bytes())?;
    }
    Ok(ExitCode::SUCCESS)
}

/// A plugin inside the prefix moves with it.
fn plugin_for_pkg_config(prefix: &Path) -> Result<String> {
    let plugin = plugin_file::path()?;
    let inside = plugin.strip_prefix(fs::canonicalize(prefix)?).map(|rest| Path::new("${prefix}").join(rest));
    Ok(inside.as_ref().unwrap_or(&plugin).display().to_string().replace(' ', "\\ "))
}

/// Those of `corolith flags`, with the file's variable for the plugin.
fn flags_for_pkg_config() -> Result<String> {
    let line = flags::for_clang(&[], &[])?.join(OsStr::new(" "));
    Ok(line.to_string_lossy().replace(&*plugin_file::path()?.to_string_lossy(), "${plugin}"))
}

fn write(file: &Path, bytes: &[u8]) -> Result<()> {
    make_directory(file.parent().unwrap_or(file))?;
    output::write(Some(file), bytes)
}

fn make_directory(path: &Path) -> Result<()> {
    fs::create_dir_all(path).with_context(|| format!("cannot make the directory {}", path.display()))
}
