//! The `corolith` command.

mod cache;
mod clang;
mod doctor;
mod flags;
mod inspect;
mod interrupt;
mod jobs;
mod linker;
mod llvm;
mod lower;
mod messages;
mod output;
mod plugin;
mod plugin_file;
mod support_files;

use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;
use std::process::ExitCode;

use anyhow::Result;
use clap::{CommandFactory, Parser, Subcommand};

#[derive(Parser)]
#[command(version, about = format!("Coroutine lowering for clang {0} and LLVM {0}", llvm::MAJOR))]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Print the plugin's absolute path, for -fpass-plugin= and -load-pass-plugin=
    PluginPath,
    /// Print the flags that make clang use the plugin, for both the compile step and the link
    Flags(flags::Options),
    #[command(name = "c++", about = runs(llvm::CXX))]
    Cxx { args: Vec<OsString> },
    #[command(about = runs(llvm::CC))]
    Cc { args: Vec<OsString> },
    /// Lower every coroutine in an LLVM IR module
    Lower(lower::Options),
    #[command(flatten)]
    Inspect(inspect::Command),
    /// Check the compiler, the plugin and a trial compile, and say how to mend what is wrong
    Doctor,
    /// Write the CMake package, the pkg-config file, man pages, shell completions and the debuggers' scripts
    SupportFiles(support_files::Options),
}

fn runs(compiler: &str) -> String {
    format!("Run {compiler} with the plugin, passing on all arguments")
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
                let mut line = plugin_file::path()?.into_os_string().into_vec();
                line.push(b'\n');
                output::write(None, &line)?;
                Ok(ExitCode::SUCCESS)
            }
            Self::Flags(options) => flags::run(&options),
            Self::Cxx { args } => clang::CXX.exec(args),
            Self::Cc { args } => clang::CC.exec(args),
            Self::Lower(options) => lower::run(&options),
            Self::Inspect(command) => Ok(command.run()),
            Self::Doctor => doctor::run(),
            Self::SupportFiles(options) => support_files::run(&options, Cli::command()),
        }
    }
}

fn main() -> ExitCode {
    Command::from_command_line().run().unwrap_or_else(|error| {
        messages::error(&format!("{error:#}"));
        ExitCode::FAILURE
    })
}
