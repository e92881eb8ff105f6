//! A signal ends the command, the compilers that it has started, and its temporary files.

use std::fs::File;
use std::io::{ErrorKind, Write};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command, Stdio};

use libc::{SIGHUP, SIGINT, SIGTERM, c_int};
use libtest_mimic::Trial;
use xshell::{Shell, cmd};

use crate::project::CLANG;
use crate::support::{COROLITH, Outcome, write_script};

pub fn trials() -> Vec<Trial> {
    trials![
        leaves_nothing("explain waits.cpp", SIGINT),
        leaves_nothing("explain waits.cpp", SIGTERM),
        leaves_nothing("check waits.cpp", SIGHUP),
        leaves_nothing("doctor", SIGTERM),
        goes_on_under_nohup,
    ]
}

/// Starts the command, and returns once clang is reading a header that ends only when the file is closed.
fn start(sh: &Shell, arguments: &str, on_hangup: libc::sighandler_t) -> (Child, File) {
    let header = sh.current_dir().join("endless.hpp");
    cmd!(sh, "mkfifo {header}").succeeds();
    sh.write_file("waits.cpp", "").unwrap();
    // With no `exec`, so that clang is not the command's own child.
    write_script(sh, "compiler", &format!("{CLANG} -include '{}' \"$@\"; exit $?", header.display()));
    let mut command = Command::new(COROLITH);
    command.args(arguments.split(' ')).current_dir(sh.current_dir()).stdout(Stdio::null());
    command.env("COROLITH_CXX", "./compiler").env("TMPDIR", sh.create_dir("temporary").unwrap());
    // SAFETY: `signal` may be called between fork and exec.
    unsafe {
        // The tests themselves may run in the background, where these are ignored.
        command.pre_exec(move || {
            libc::signal(SIGINT, libc::SIG_DFL);
            libc::signal(SIGHUP, on_hangup);
            Ok(())
        });
    }
    let mut child = command.spawn().unwrap();
    let opening = std::thread::spawn(move || File::options().write(true).open(header).unwrap());
    while !opening.is_finished() {
        assert_eq!(child.try_wait().unwrap(), None, "it has ended before clang read the header");
        std::thread::sleep(std::time::Duration::from_millis(10));
    }
    (child, opening.join().unwrap())
}

fn send(signal: c_int, child: &Child) {
    // SAFETY: the call is given no memory.
    assert_eq!(unsafe { libc::kill(child.id().cast_signed(), signal) }, 0);
}

fn leaves_nothing(sh: &Shell, arguments: &str, signal: c_int) {
    let (mut child, mut header) = start(sh, arguments, libc::SIG_DFL);
    assert!(!sh.read_dir("temporary").unwrap().is_empty());
    send(signal, &child);
    assert_eq!(child.wait().unwrap().signal(), Some(signal));
    assert!(sh.read_dir("temporary").unwrap().is_empty());
    // It is more than a pipe holds, so only a clang that still runs could take it all.
    let written = header.write_all(&vec![b' '; 4 << 20]);
    assert_eq!(written.map_err(|error| error.kind()), Err(ErrorKind::BrokenPipe));
}

fn goes_on_under_nohup(sh: &Shell) {
    let (mut child, header) = start(sh, "explain waits.cpp", libc::SIG_IGN);
    send(SIGHUP, &child);
    drop(header);
    assert!(child.wait().unwrap().success());
}
