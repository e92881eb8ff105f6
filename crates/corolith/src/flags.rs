//! The flags that make clang use Corolith, and `corolith flags`, which prints them.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::process::ExitCode;

use anyhow::Result;

use crate::plugin::Plugin;
use crate::{llvm, output, plugin_file};

/// What comes before an option's name on LLVM's command line.
pub const OPTION_PREFIX: &str = "-corolith-";

#[derive(clap::Args)]
pub struct Options {
    /// Set one of the options that `corolith lower --list-options` prints
    #[arg(long = "option", value_name = "NAME=VALUE")]
    settings: Vec<String>,
}

/// Each of `settings` is `NAME=VALUE`, or the name of a switch. `others` are the rest of the command line.
pub fn for_clang(settings: &[OsString], others: &[OsString]) -> Result<Vec<OsString>> {
    let plugin = plugin_file::path()?;
    // The brackets keep -Werror quiet in runs that compile nothing.
    let mut flags = vec!["--start-no-unused-arguments".into(), joined("-fpass-plugin=", &plugin)];
    let is_option =
        |word: &[u8]| word.strip_prefix(b"-mllvm=").unwrap_or(word).starts_with(OPTION_PREFIX.as_bytes());
    let has_options = !settings.is_empty() || others.iter().any(|word| is_option(word.as_bytes()));
    // Only where it is needed, since distccd refuses it.
    if has_options && llvm::READS_OPTIONS_BEFORE_PASS_PLUGINS {
        flags.push(joined("-fplugin=", &plugin));
    }
    flags.extend(settings.iter().flat_map(|setting| ["-mllvm".into(), joined(OPTION_PREFIX, setting)]));
    flags.push("--end-no-unused-arguments".into());
    Ok(flags)
}

pub fn joined(prefix: &str, rest: impl AsRef<OsStr>) -> OsString {
    OsString::from_iter([OsStr::new(prefix), rest.as_ref()])
}

pub fn run(Options { settings }: &Options) -> Result<ExitCode> {
    // One error now is better than one from each compile.
    if !settings.is_empty() {
        Plugin::load()?.options("0", settings)?;
    }
    let words = for_clang(&Vec::from_iter(settings.iter().map(OsString::from)), &[])?
        .iter()
        .map(|flag| quoted(flag.as_bytes()))
        .collect::<Result<Vec<_>>>()?;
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
