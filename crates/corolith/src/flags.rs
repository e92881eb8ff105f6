//! The flags that make clang use Corolith, and `corolith flags`, which prints them.

use std::ffi::OsString;
use std::os::unix::ffi::OsStrExt;
use std::process::ExitCode;

use anyhow::Result;

use crate::plugin::Plugin;
use crate::{output, plugin_file};

#[derive(clap::Args)]
pub struct Options {
    /// Set one of the options that `corolith lower --list-options` prints
    #[arg(long = "option", value_name = "NAME=VALUE")]
    settings: Vec<String>,
}

/// Each of `settings` is `NAME=VALUE`, or the name of a switch.
pub fn for_clang(settings: &[String]) -> Result<Vec<OsString>> {
    let mut load_plugin = OsString::from("-fpass-plugin=");
    load_plugin.push(plugin_file::path()?);
    // The brackets keep -Werror quiet in runs that compile nothing.
    let mut flags = vec!["--start-no-unused-arguments".into(), load_plugin];
    flags
        .extend(settings.iter().flat_map(|setting| ["-mllvm".into(), format!("-corolith-{setting}").into()]));
    flags.push("--end-no-unused-arguments".into());
    Ok(flags)
}

pub fn run(Options { settings }: &Options) -> Result<ExitCode> {
    // One error now is better than one from each compile.
    if !settings.is_empty() {
        Plugin::load()?.options("0", settings)?;
    }
    let words =
        for_clang(settings)?.iter().map(|flag| quoted(flag.as_bytes())).collect::<Result<Vec<_>>>()?;
    let mut line = words.join(&b' ');
    line.push(b'\n');
    output::write(None, &line)?;
    Ok(ExitCode::SUCCESS)
}

/// Quotes only where it must, since a shell's `$(corolith flags)` would keep the quotes.
fn quoted(word: &[u8]) -> Result<Vec<u8>> {
    let is_plain = !word.iter().any(|byte| b" \t\n\"'\\$`&|;<>()*?[".contains(byte));
    Ok(if is_plain { word.to_vec() } else { shlex::bytes::try_quote(word)?.into_owned() })
}
