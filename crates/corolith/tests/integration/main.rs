//! Tests of the command and the plugin, as their users run them. See `tests/README.md` at the root.

/// Makes a trial of each function, or of each call, which gets a fresh sandbox as first argument.
macro_rules! trials {
    ($($test:ident $(($($argument:expr),*))?),* $(,)?) => {
        vec![$({
            let arguments: &[String] = &[$($(format!("{:?}", $argument)),*)?];
            let name = format!("{} {}", stringify!($test), arguments.join(" ").replace('"', ""));
            crate::support::trial(module_path!(), &name, move |sh| $test(sh $($(, $argument)*)?))
        }),*]
    };
}

mod abis;
mod analyses;
mod builds;
mod cache;
mod cases;
mod cmake;
mod cmake_subproject;
mod command;
mod compilers;
mod debugger;
mod expectations;
mod flags;
mod freestanding;
mod fusion;
mod inspect;
mod inspect_across;
mod inspect_chains;
mod inspect_commands;
mod inspect_saved;
mod install;
mod interop;
mod interrupts;
mod library;
mod limits;
mod llvm;
mod lower;
mod malformed;
mod nests;
mod optimiser;
mod options;
mod package_managers;
mod plugin;
mod profiles;
mod project;
mod reasons;
mod remarks;
mod rewrites;
mod scale;
mod short_circuits;
mod sleepers;
mod support;
mod targets;
mod transfers;
mod verify;
mod windows;

use std::process::ExitCode;

use libtest_mimic::Arguments;

fn main() -> ExitCode {
    // The plugin's come first, so that the long Asio build overlaps with the rest.
    let trials = [
        plugin::trials(),
        inspect::trials(),
        inspect_across::trials(),
        inspect_chains::trials(),
        inspect_commands::trials(),
        inspect_saved::trials(),
        interrupts::trials(),
        install::trials(),
        builds::trials(),
        cmake::trials(),
        cmake_subproject::trials(),
        package_managers::trials(),
        command::trials(),
        compilers::trials(),
        flags::trials(),
        lower::trials(),
        library::trials(),
        malformed::trials(),
        optimiser::trials(),
        options::trials(),
        fusion::trials(),
        reasons::trials(),
        nests::trials(),
        profiles::trials(),
        cache::trials(),
        limits::trials(),
        rewrites::trials(),
        verify::trials(),
        analyses::trials(),
        debugger::trials(),
        sleepers::trials(),
        interop::trials(),
        targets::trials(),
        transfers::trials(),
        windows::trials(),
        abis::trials(),
        scale::trials(),
        short_circuits::trials(),
        cases::trials(),
    ];
    let trials = trials.into_iter().flatten().collect();
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}
