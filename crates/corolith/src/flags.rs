//! The flags that make clang use Corolith, and `corolith flags`, which prints them.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::process::ExitCode;

use anyhow::Result;

use crate::plugin::Plugin;
use crate::{linker, llvm, output, plugin_file};

/// What comes before an option's name on LLVM's command line.
const OPTION_PREFIX: &str = "-corolith-";
pub const PAST_DRIVER: &str = "-Xclang=";

#[derive(clap::Args)]
pub struct Options {
    /// Set one of the options that `corolith lower --list-options` prints. May be repeated
    #[arg(long = "option", value_name = "NAME=VALUE")]
    settings: Vec<String>,
}

/// Each of `settings` is `NAME=VALUE`, or the name of a switch. `for_link` go to the driver as they are.
pub fn for_clang(settings: &[OsString], for_link: &[OsString]) -> Result<Vec<OsString>> {
    // The brackets keep -Werror quiet in runs that compile nothing, or link nothing.
    let mut flags = vec!["--start-no-unused-arguments".into()];
    flags.extend(for_compile_job(settings)?.iter().map(past_driver));
    flags.extend_from_slice(for_link);
    flags.push("--end-no-unused-arguments".into());
    Ok(flags)
}

/// The flags for `clang -cc1`.
pub fn for_compile_job(settings: &[OsString]) -> Result<Vec<OsString>> {
    let plugin = plugin_file::path()?;
    let mut flags = vec![joined("-fpass-plugin=", &plugin)];
    if llvm::READS_OPTIONS_BEFORE_PASS_PLUGINS {
        flags.extend(["-load".into(), plugin.into()]);
    }
    flags.extend(settings.iter().flat_map(|setting| ["-mllvm".into(), joined(OPTION_PREFIX, setting)]));
    Ok(flags)
}

/// Sends `word` straight to the compile job. The driver would drop `-fpass-plugin=` as clang-cl, and give `-mllvm`
/// to the assembler too, which loads no plugin and so knows none of its options.
pub fn past_driver(word: impl AsRef<OsStr>) -> OsString {
    joined(PAST_DRIVER, word)
}

/// The `NAME=VALUE` of `-corolith-NAME=VALUE`. LLVM takes two dashes too.
pub fn setting_in(word: &OsStr) -> Option<&OsStr> {
    after(OPTION_PREFIX, word).or_else(|| after(OPTION_PREFIX, after("-", word)?))
}

/// Whether `settings` leave `defer-to-link` on.
pub fn defers<'a>(settings: impl IntoIterator<Item = &'a OsStr>) -> bool {
    let last = settings.into_iter().filter_map(|setting| after("defer-to-link", setting)).last();
    last.is_some_and(|value| value != "=false" && value != "=0")
}

/// Spells each `-mllvm -corolith-NAME=VALUE` among `args` so that only the compiler gets it.
pub fn with_options_for_compiler(args: Vec<OsString>) -> Vec<OsString> {
    let is_option = |word: &OsStr| setting_in(word).is_some();
    let mut args = args.into_iter().peekable();
    let mut respelt = Vec::new();
    while let Some(word) = args.next_if(|word| word != "--") {
        let option = match after("-mllvm=", &word) {
            Some(value) => is_option(value).then(|| value.to_owned()),
            None => args.next_if(|value| word == "-mllvm" && is_option(value)),
        };
        match option {
            Some(option) => respelt.extend([past_driver("-mllvm"), past_driver(option)]),
            None => respelt.push(word),
        }
    }
    respelt.extend(args);
    respelt
}

pub fn joined(prefix: &str, rest: impl AsRef<OsStr>) -> OsString {
    OsString::from_iter([OsStr::new(prefix), rest.as_ref()])
}

/// What [`joined`] has put after `prefix`.
pub fn after<'a>(prefix: &str, word: &'a OsStr) -> Option<&'a OsStr> {
    word.as_bytes().strip_prefix(prefix.as_bytes()).map(OsStr::from_bytes)
}

pub fn run(Options { settings }: &Options) -> Result<ExitCode> {
    // One error now is better than one from each compile.
    if !settings.is_empty() {
        Plugin::load()?.options("0", settings)?;
    }
    let settings = Vec::from_iter(settings.iter().map(OsString::from));
    let mut for_link = Vec::new();
    if defers(settings.iter().map(OsString::as_os_str)) {
        for_link = vec![linker::CHOOSE_LLD.into(), linker::load_plugin()?];
    }
    let words = for_clang(&settings, &for_link)?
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
