//! Makes a command that was meant for g++ fit for clang.
//!
//! Clang refuses a flag in many wordings, of which some do not name it, and some only once it compiles. So the
//! flags are tried on an empty file.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::ops::Range;
use std::path::Path;
use std::sync::{Mutex, MutexGuard, PoisonError};

use anyhow::Result;

use super::compile_job::NO_OUTPUT;
use super::driver;
use crate::flags::{after, past_driver};

const EMPTY_FILE: &str = "/dev/null";
/// Without these, the results would be those of some other program.
const ESSENTIAL: [&str; 4] = ["--target=", "-target", "-x", "--driver-mode="];

/// The flags that make clang accept the code that g++ does with `words`.
pub fn equivalents(words: &[OsString]) -> Vec<OsString> {
    let is_on = |feature: &str| {
        let is_about =
            |word: &&OsString| after("-fno-", word).or(after("-f", word)).is_some_and(|name| name == feature);
        words.iter().rfind(is_about).is_some_and(|word| after("-fno-", word).is_none())
    };
    // Clang makes errors of some things that g++ only warns of.
    let mut flags = vec!["-Wno-everything".into()];
    if is_on("coroutines") {
        // Before C++20, the driver drops the flag and nothing defines the macro that <coroutine> asks for.
        flags.extend([past_driver("-fcoroutines"), "-D__cpp_impl_coroutine=201902L".into()]);
    }
    let standard = words.iter().rev().find_map(|word| after("-std=", word)?.to_str());
    if is_on("concepts") && standard.is_none_or(|standard| standard.contains("++1")) {
        flags.push("-std=gnu++20".into());
    }
    flags
}

/// Takes out of `words` the flags that clang refuses, and returns them.
pub fn take_refused(words: &mut Vec<OsString>, directory: &Path) -> Result<Vec<String>> {
    let answer = driver::ask(words, directory)?;
    let unknown = Vec::from_iter(words.extract_if(.., |word| answer.is_unknown(word)));
    let mut search = Search { words, directory, dropped: Vec::new() };
    search.run()?;
    let found = search.dropped.iter().map(|flag| words_of(&search.words[flag.clone()]));
    let refused = unknown.chunks(1).map(words_of).chain(found).collect();
    *words = search.kept(search.words.len());
    Ok(refused)
}

fn words_of(flag: &[OsString]) -> String {
    flag.join(" ".as_ref()).to_string_lossy().into_owned()
}

/// The flags that were refused in other commands. Dropping them first saves most of a search.
fn suspects() -> MutexGuard<'static, BTreeSet<Vec<OsString>>> {
    static SUSPECTS: Mutex<BTreeSet<Vec<OsString>>> = Mutex::new(BTreeSet::new());
    SUSPECTS.lock().unwrap_or_else(PoisonError::into_inner)
}

struct Search<'a> {
    words: &'a [OsString],
    directory: &'a Path,
    /// Each is a flag with its value.
    dropped: Vec<Range<usize>>,
}

impl Search<'_> {
    fn run(&mut self) -> Result<()> {
        let all = self.words.len();
        for suspect in suspects().iter() {
            let starts = (0..all).filter(|&start| self.words[start..].starts_with(suspect));
            self.dropped.extend(starts.map(|start| start..start + suspect.len()));
        }
        while let Some(end) = self.refusal_within(all)? {
            let flag = self.first_refused(end)?;
            let Some(name) = self.words.get(flag.start) else { return Ok(()) };
            if ESSENTIAL.iter().any(|start| after(start, name).is_some()) || self.dropped.contains(&flag) {
                return Ok(());
            }
            self.dropped.push(flag);
        }
        // A flag may have been refused only for want of a later one, or only in another command.
        for _ in 0..self.dropped.len() {
            let flag = self.dropped.remove(0);
            if self.refusal_within(all)?.is_some() {
                suspects().insert(self.words[flag.clone()].to_vec());
                self.dropped.push(flag);
            }
        }
        Ok(())
    }

    /// Bisects the words before `end`, which are refused, for the flag with which that begins.
    fn first_refused(&self, mut end: usize) -> Result<Range<usize>> {
        let (mut accepted, mut refused) = (0, end);
        while accepted + 1 < refused {
            let middle = accepted.midpoint(refused);
            match self.refusal_within(middle)? {
                Some(whole) => (refused, end) = (middle, whole),
                None => accepted = middle,
            }
        }
        Ok(accepted..end)
    }

    /// Tries the words before `end`, with any value that the last of them takes. If clang refuses them, it returns
    /// where they end.
    fn refusal_within(&self, end: usize) -> Result<Option<usize>> {
        let input = ["-xc++", EMPTY_FILE, "-xnone"].map(OsString::from);
        let answer = driver::ask(&[&input[..], &self.kept(end)].concat(), self.directory)?;
        if answer.lacks_a_value() && end < self.words.len() {
            return self.refusal_within(end + 1);
        }
        let Ok(Some(mut job)) = answer.without_absent_inputs().job_for(Path::new(EMPTY_FILE)) else {
            return Ok(Some(end));
        };
        // An error in those is the program's.
        job.drop_preludes();
        Ok((!job.run(&[NO_OUTPUT.into()])?.status.success()).then_some(end))
    }

    fn kept(&self, end: usize) -> Vec<OsString> {
        let is_kept = |index: &usize| !self.dropped.iter().any(|flag| flag.contains(index));
        (0..end).filter(is_kept).map(|index| self.words[index].clone()).collect()
    }
}
