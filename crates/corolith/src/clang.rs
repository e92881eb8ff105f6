//! `corolith c++` and `corolith cc`.

use std::ffi::OsString;
use std::io::ErrorKind;
use std::os::unix::process::CommandExt;
use std::process::{Command, ExitCode};

use anyhow::{Context, Result, bail};

use crate::plugin;

/// Replaces this process with `driver`, so that its output, status and signals are the caller's
/// to see. Returns only on failure.
pub fn exec(driver: &str, args: Vec<OsString>) -> Result<ExitCode> {
    let mut load_plugin = OsString::from("-fpass-plugin=");
    load_plugin.push(plugin::path()?);
    // These come first because everything after a `--` is an input file. The brackets keep
    // -Werror quiet in runs that compile nothing.
    let error = Command::new(driver)
        .arg("--start-no-unused-arguments")
        .arg(load_plugin)
        .arg("--end-no-unused-arguments")
        .args(args)
        .exec();
    if error.kind() == ErrorKind::NotFound {
        bail!("{driver} is not on PATH; install it with `apt install clang-22`");
    }
    Err(error).with_context(|| format!("cannot run {driver}"))
}
