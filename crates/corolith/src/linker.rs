//! Gives the plugin to the linker, which does the split under `defer-to-link`.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::process::Command;

use anyhow::Result;

use crate::flags::{self, after, joined};
use crate::jobs::{self, Job};
use crate::{cache, llvm, plugin_file};

/// No other linker loads pass plugins.
pub const CHOOSE_LLD: &str = "-fuse-ld=lld";

/// Unlike `-Wl,` this keeps a path with a comma whole.
pub fn load_plugin() -> Result<OsString> {
    Ok(joined("--for-linker=--load-pass-plugin=", plugin_file::path()?))
}

/// What `compiler` needs before `args`.
///
/// A link's flags need not say that its objects were deferred, so each link of bitcode gets the plugin if its
/// linker can load it.
pub fn flags_for(compiler: &Path, args: &[OsString]) -> Result<Vec<OsString>> {
    let mut flags = Vec::new();
    if !may_link_bitcode(args) {
        return Ok(flags);
    }
    let settings =
        args.iter().filter_map(|word| flags::setting_in(after(flags::PAST_DRIVER, word).unwrap_or(word)));
    if flags::defers(settings) && args.iter().any(|word| word == "-flto=thin") {
        // A choice among `args` comes later, and wins.
        flags.push(CHOOSE_LLD.into());
    }
    // If the driver fails, the real run says why.
    let answer = Command::new(compiler).arg(jobs::DRY_RUN).args(&flags).args(args).output();
    if answer.is_ok_and(|answer| jobs::parse(&answer.stderr).iter().any(can_load_plugin)) {
        flags.push(load_plugin()?);
    }
    Ok(flags)
}

/// Spares most commands a second run of the driver.
fn may_link_bitcode(args: &[OsString]) -> bool {
    // The linker has a `-S` and an `-E` of its own.
    let is_handed_on = |index: usize| args[..index].last().is_some_and(|word| word == "-Xlinker");
    let stops_early = |(index, word): (usize, &OsString)| {
        ["-c", "-S", "-E"].iter().any(|flag| word == flag) && !is_handed_on(index)
    };
    let response_files = Vec::from_iter(args.iter().filter_map(|word| after("@", word)).map(Path::new));
    // A pipe can be read only once.
    let is_used_up = |file: &&Path| file.exists() && !file.is_file();
    !args.iter().enumerate().any(stops_early)
        && !response_files.iter().any(is_used_up)
        && (!response_files.is_empty() || args.iter().any(|word| after("-flto", word).is_some()))
}

/// Whether `job` runs this version's lld, for ELF.
fn can_load_plugin(Job { program, args }: &Job) -> bool {
    let is_for_mingw = |pair: &[OsString]| {
        pair[0] == "-m" && [&b"pe"[..], b"pep"].iter().any(|end| pair[1].as_bytes().ends_with(end))
    };
    let is_clang = args.first().is_some_and(|first| after("-cc1", first).is_some());
    !is_clang
        && !args.windows(2).any(is_for_mingw)
        && version(program).is_ok_and(|version| {
            version.contains(&format!("LLD {}.", llvm::MAJOR)) && version.contains("GNU linkers")
        })
}

fn version(program: &OsStr) -> Result<String> {
    let program = which::which(program)?;
    // One file is several linkers, by the name that it is run under.
    let fact = format!("version-of-{}", program.file_name().unwrap_or_default().display());
    cache::remembered(&fact, &program, || {
        Ok(String::from_utf8_lossy(&Command::new(&program).arg("--version").output()?.stdout).into_owned())
    })
}
