//! The `corolith` command.

mod clang;
mod inspect;
mod lower;
mod output;
mod plugin;

use std::ffi::OsString;
use std::io::{self, Write};
use std::os::unix::ffi::OsStringExt;
use std::process::ExitCode;

use anyhow::Result;
use clap::{Parser, Subcommand};

/// Coroutine lowering for clang 22 and LLVM 22.
#[derive(Parser)]
#[command(version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Print the plugin's absolute path, for -fpass-plugin= and -load-pass-plugin=
    PluginPath,
    /// Run clang++-22 with the plugin, passing on all arguments
    #[command(name = "c++")]
    Cxx { args: Vec<OsString> },
    /// Run clang-22 with the plugin, passing on all arguments
    Cc { args: Vec<OsString> },
    /// Lower every coroutine in an LLVM IR module
    Lower(lower::Options),
    #[command(flatten)]
    Inspect(inspect::Command),
}

impl Command {
    /// Clang's arguments bypass clap, which would take `--help` and `--` for itself.
    fn from_command_line() -> Self {
        let mut args = std::env::args_os().skip(1);
        let name = args.next().unwrap_or_default();
        let args = args.collect();
        match name.to_str() {
            Some("c++") => Self::Cxx { args },
            Some("cc") => Self::Cc { args },
            _ => Cli::parse().command,
        }
    }

    fn run(self) -> Result<ExitCode> {
        match self {
            Self::PluginPath => {
                let mut line = plugin::path()?.into_os_string().into_vec();
                line.push(b'\n');
                output::write(None, &line)?;
                Ok(ExitCode::SUCCESS)
            }
            Self::Cxx { args } => clang::exec("clang++-22", args),
            Self::Cc { args } => clang::exec("clang-22", args),
            Self::Lower(options) => lower::run(&options),
            Self::Inspect(command) => Ok(command.run()),
        }
    }
}

fn main() -> ExitCode {
    Command::from_command_line().run().unwrap_or_else(|error| {
        report(&format!("corolith: error: {error:#}"));
        ExitCode::FAILURE
    })
}

/// Prints to standard error. Unlike `eprintln!`, it does not panic when nobody reads.
fn report(message: &str) {
    let _ = writeln!(io::stderr(), "{message}");
}
