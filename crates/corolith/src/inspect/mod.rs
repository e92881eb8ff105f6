//! `corolith explain` and `corolith check`. See `docs/inspecting.md`.

mod abbreviate;
mod awaits;
mod baseline;
mod chains;
mod check;
mod compile;
mod compile_job;
mod cost;
mod crossing;
mod database;
mod diagnostics;
mod directory;
mod driver;
mod examine;
mod explain;
mod foreign;
mod gather;
mod html;
mod inputs;
mod json;
mod labels;
mod link;
mod modules;
mod names;
mod rules;
mod saved;
mod sources;
mod stock;
mod survey;
mod table;
mod text;
mod tool;
mod unity;
mod workers;

use std::process::ExitCode;

use crate::messages;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Show what each coroutine's frame holds, and which calls allocate
    Explain(explain::Options),
    /// Fail on malformed coroutines, large or grown frames and unwanted allocations
    Check(check::Options),
}

/// The exit status.
#[derive(Clone, Copy)]
enum Status {
    Clean = 0,
    Findings = 1,
    CouldNotRun = 2,
}

impl Command {
    pub fn run(&self) -> ExitCode {
        let status = match self {
            Self::Explain(options) => explain::run(options),
            Self::Check(options) => check::run(options),
        };
        let status = status.unwrap_or_else(|error| {
            messages::error(&format!("{error:#}"));
            Status::CouldNotRun
        });
        ExitCode::from(status as u8)
    }
}
