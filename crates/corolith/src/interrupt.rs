//! Child processes and temporary directories that do not outlast the command, even if a signal ends it.

use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::sync::{Mutex, MutexGuard, Once, PoisonError};
use std::{fs, io, mem, ptr, thread};

use anyhow::{Context, Result};
use libc::{SIGHUP, SIGINT, SIGKILL, SIGQUIT, SIGTERM, c_int, pid_t};
use signal_hook::iterator::Signals;
use signal_hook::low_level::emulate_default_handler;

/// What a signal must clear away.
struct Leftovers {
    /// Each leads a process group, which has whatever it has started in turn.
    children: Vec<pid_t>,
    directories: Vec<PathBuf>,
}

/// A signal waits until this is unlocked. It then keeps the lock, which stops all threads that come here.
fn leftovers() -> MutexGuard<'static, Leftovers> {
    static LEFTOVERS: Mutex<Leftovers> =
        Mutex::new(Leftovers { children: Vec::new(), directories: Vec::new() });
    static WATCHING: Once = Once::new();
    // If that fails, signals end the command at once, as they do by default.
    WATCHING.call_once(|| _ = watch_for_signals());
    LEFTOVERS.lock().unwrap_or_else(PoisonError::into_inner)
}

fn watch_for_signals() -> io::Result<()> {
    let mut signals = Signals::new([0; 0])?;
    let handle = signals.handle();
    thread::Builder::new().spawn(move || signals.forever().for_each(end_by))?;
    let mut wanted = [SIGHUP, SIGINT, SIGQUIT, SIGTERM].into_iter().filter(|&signal| !is_ignored(signal));
    wanted.try_for_each(|signal| handle.add_signal(signal))
}

/// As `nohup` leaves SIGHUP.
fn is_ignored(signal: c_int) -> bool {
    // SAFETY: all zeros are a valid `sigaction`, and without a new action the call only fills it.
    unsafe {
        let mut action: libc::sigaction = mem::zeroed();
        libc::sigaction(signal, ptr::null(), &mut action) == 0 && action.sa_sigaction == libc::SIG_IGN
    }
}

fn end_by(signal: c_int) {
    let leftovers = leftovers();
    for &child in &leftovers.children {
        // SAFETY: neither call is given memory.
        unsafe {
            libc::killpg(child, SIGKILL);
            libc::waitpid(child, ptr::null_mut(), 0);
        }
    }
    leftovers.directories.iter().for_each(|directory| _ = fs::remove_dir_all(directory));
    // A shell stops its script only if the command has died of the signal.
    let _ = emulate_default_handler(signal);
}

/// Runs `work`, which must be brief and use nothing else of this module, before any signal takes effect.
pub fn postponed<T>(work: impl FnOnce() -> T) -> T {
    let _lock = leftovers();
    work()
}

/// As [`Command::output`]. The child gets no chance to tidy up, so it must write only into a [`Scratch`].
pub fn output(command: &mut Command) -> Result<Output> {
    command.process_group(0).stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut run = || {
        let mut before = leftovers();
        let child = command.spawn()?;
        let id = child.id().cast_signed();
        before.children.push(id);
        drop(before);
        let output = child.wait_with_output();
        leftovers().children.retain(|&other| other != id);
        output
    };
    run().with_context(|| format!("cannot run {}", command.get_program().display()))
}

/// A temporary directory.
pub struct Scratch(PathBuf);

impl Scratch {
    pub fn new() -> Result<Self> {
        let mut leftovers = leftovers();
        let path = tempfile::tempdir().context("cannot make a temporary directory; check TMPDIR")?.keep();
        leftovers.directories.push(path.clone());
        Ok(Self(path))
    }

    pub fn path(&self) -> &Path {
        &self.0
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        let mut leftovers = leftovers();
        let _ = fs::remove_dir_all(&self.0);
        leftovers.directories.retain(|other| *other != self.0);
    }
}
