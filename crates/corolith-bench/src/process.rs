//! Runs a child process to its end, and takes its CPU time.

use std::os::unix::process::CommandExt;
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use nix::sys::resource::{Resource, UsageWho, getrusage, setrlimit};
use nix::sys::time::TimeValLike;

/// Ends a program that was miscompiled into an endless loop.
const CPU_SECONDS_LIMIT: u64 = 300;

pub struct Finished {
    pub stdout: String,
    pub stderr: String,
    /// User plus system time, which other load disturbs less than it does the wall clock.
    pub cpu_time: Duration,
}

/// Fails unless the command succeeds. The time is right only while no other child is running.
pub fn run(command: &mut Command) -> Result<Finished> {
    let limit_cpu_time = || {
        // This fails only under a stricter limit, which serves as well.
        let _ = setrlimit(Resource::RLIMIT_CPU, CPU_SECONDS_LIMIT, CPU_SECONDS_LIMIT);
        Ok(())
    };
    // SAFETY: between fork and exec, the closure makes one system call and takes no lock.
    unsafe { command.pre_exec(limit_cpu_time) };

    let before = cpu_time_of_children()?;
    let output =
        command.output().with_context(|| format!("cannot run {}", command.get_program().display()))?;
    let cpu_time = cpu_time_of_children()? - before;
    let stdout = String::from_utf8_lossy(&output.stdout).trim().to_owned();
    let stderr = String::from_utf8_lossy(&output.stderr).into_owned();
    ensure!(output.status.success(), "{} from {command:?}\n{stderr}", output.status);
    Ok(Finished { stdout, stderr, cpu_time })
}

fn cpu_time_of_children() -> Result<Duration> {
    let usage = getrusage(UsageWho::RUSAGE_CHILDREN)?;
    let microseconds = (usage.user_time() + usage.system_time()).num_microseconds();
    Ok(Duration::from_micros(microseconds.try_into()?))
}
