//! The programs that clang's driver would run for a command, as it prints them for `-###`.

use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;

/// Makes the driver print its jobs, and run none.
pub const DRY_RUN: &str = "-###";

pub struct Job {
    pub program: OsString,
    pub args: Vec<OsString>,
}

/// The jobs in the driver's standard error. Each is a line of quoted words, with a space before each.
pub fn parse(mut printed: &[u8]) -> Vec<Job> {
    let mut jobs = Vec::new();
    while !printed.is_empty() {
        let mut words = std::iter::from_fn(|| take_word(&mut printed));
        if let Some(program) = words.next() {
            jobs.push(Job { program, args: words.collect() });
        }
        printed = printed.splitn(2, |&byte| byte == b'\n').nth(1).unwrap_or_default();
    }
    jobs
}

/// A word may hold a line break, so the text cannot be split into lines first.
fn take_word(text: &mut &[u8]) -> Option<OsString> {
    let mut rest = text.strip_prefix(b" \"")?.iter();
    let mut word = Vec::new();
    loop {
        match *rest.next()? {
            b'"' => break,
            b'\\' => word.push(*rest.next()?),
            byte => word.push(byte),
        }
    }
    *text = rest.as_slice();
    Some(OsString::from_vec(word))
}
