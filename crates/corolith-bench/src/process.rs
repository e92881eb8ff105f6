//! Runs a child process to its end, and takes its CPU time and peak memory.

use std::fs::File;
use std::io::{self, Read, Seek};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::Duration;
use std::{fmt, mem};

use anyhow::{Context, Result, anyhow, ensure};
use nix::libc;
use nix::sys::resource::{Resource, setrlimit};
use nix::sys::time::{TimeVal, TimeValLike};

/// Ends a program that was miscompiled into an endless loop.
const CPU_SECONDS_LIMIT: u64 = 300;

pub struct Finished {
    pub stdout: String,
    pub stderr: String,
    /// User plus system time, which other load disturbs less than it does the wall clock.
    pub cpu_time: Duration,
    /// At least what the fork copied from this process, so too coarse for a small program.
    pub peak_resident_bytes: u64,
}

/// The error of a command that was ended at its limit, in seconds of CPU time.
#[derive(Debug)]
pub struct OutOfTime(pub u64);

impl fmt::Display for OutOfTime {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "over {} s", self.0)
    }
}

/// Fails unless the command succeeds within the usual limit on CPU time.
pub fn run(command: &mut Command) -> Result<Finished> {
    run_within(command, CPU_SECONDS_LIMIT)
}

/// Fails unless the command succeeds, and with `OutOfTime` if it needs more CPU time.
pub fn run_within(command: &mut Command, seconds: u64) -> Result<Finished> {
    let limit_cpu_time = move || {
        // This fails only under a stricter limit, which serves as well.
        let _ = setrlimit(Resource::RLIMIT_CPU, seconds, seconds);
        Ok(())
    };
    // SAFETY: between fork and exec, the closure makes one system call and takes no lock.
    unsafe { command.pre_exec(limit_cpu_time) };
    run_to_end(command, Some(seconds))
}

/// Fails unless the command succeeds.
pub fn run_without_limit(command: &mut Command) -> Result<Finished> {
    run_to_end(command, None)
}

fn run_to_end(command: &mut Command, limit: Option<u64>) -> Result<Finished> {
    // Files, because a pipe would fill up while this process waits.
    let (stdout, stderr) = (tempfile::tempfile()?, tempfile::tempfile()?);
    command.stdin(Stdio::null()).stdout(stdout.try_clone()?).stderr(stderr.try_clone()?);
    let child = command.spawn().with_context(|| format!("cannot run {}", command.get_program().display()))?;
    let (status, usage) = wait(child)?;

    let stderr = text_of(stderr)?;
    let cpu_time = TimeVal::from(usage.ru_utime) + TimeVal::from(usage.ru_stime);
    let cpu_time = Duration::from_micros(cpu_time.num_microseconds().try_into()?);
    if !status.success() {
        let error = anyhow!("{status} from {command:?}\n{stderr}");
        // A lack of memory sends the same signal. The limit counts whole ticks, so it can strike early.
        let was_reached = |&seconds: &u64| {
            status.signal() == Some(libc::SIGKILL) && cpu_time >= Duration::from_secs(seconds) / 2
        };
        return Err(match limit.filter(was_reached) {
            Some(seconds) => error.context(OutOfTime(seconds)),
            None => error,
        });
    }
    Ok(Finished {
        stdout: text_of(stdout)?.trim().to_owned(),
        stderr,
        cpu_time,
        peak_resident_bytes: u64::try_from(usage.ru_maxrss)? * 1024,
    })
}

/// Only `wait4` gives the peak of one child: `getrusage` gives the largest of all so far.
fn wait(child: Child) -> Result<(ExitStatus, libc::rusage)> {
    let id = child.id().try_into()?;
    let mut status = 0;
    // SAFETY: `rusage` holds only integers, for which zero is valid.
    let mut usage = unsafe { mem::zeroed() };
    // SAFETY: both pointers are to live locals of the types that `wait4` writes.
    while unsafe { libc::wait4(id, &mut status, 0, &mut usage) } == -1 {
        let error = io::Error::last_os_error();
        ensure!(error.kind() == io::ErrorKind::Interrupted, "cannot wait for a child: {error}");
    }
    Ok((ExitStatus::from_raw(status), usage))
}

fn text_of(mut file: File) -> io::Result<String> {
    let mut bytes = Vec::new();
    file.rewind()?;
    file.read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shell(script: &str) -> Result<Finished> {
        run(Command::new("sh").args(["-c", script]))
    }

    #[test]
    fn a_failure_carries_the_diagnostics() {
        let message = shell("echo $((6 * 7)) >&2; exit 3").err().unwrap().to_string();
        assert!(message.starts_with("exit status: 3") && message.ends_with("42\n"), "{message}");
    }

    #[test]
    fn the_limit_is_told_from_another_kill() {
        let endless = run_within(Command::new("sh").args(["-c", "while :; do :; done"]), 1);
        assert!(endless.err().unwrap().is::<OutOfTime>());
        assert!(!shell("kill -KILL $$").err().unwrap().is::<OutOfTime>());
    }

    #[test]
    fn each_child_has_its_own_peak() {
        let large = shell("dd if=/dev/zero of=/dev/null bs=64M count=1").unwrap();
        let small = shell("true").unwrap();
        assert!(large.peak_resident_bytes >= 64 << 20);
        assert!(small.peak_resident_bytes < 64 << 20);
    }
}
