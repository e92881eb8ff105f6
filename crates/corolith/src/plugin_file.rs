//! Finds the plugin, and gives it a path that changes whenever its contents do.
//!
//! Compiler caches hash the text of `-fpass-plugin=PATH` and not the file. Make and Ninja do no better.

use std::borrow::Cow;
use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use xxhash_rust::xxh3::xxh3_64;

use crate::cache;

const FILE_NAME: &str = "libcorolith_plugin.so";
/// Empty in a build that carries none. See `build.rs`.
static CARRIED: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/carried-plugin"));

/// The absolute path of the plugin: the one beside the executable, its package's, or the one it carries.
pub fn path() -> Result<PathBuf> {
    let executable =
        env::current_exe().and_then(fs::canonicalize).context("cannot locate the corolith executable")?;
    let beside = executable.with_file_name(FILE_NAME);
    if beside.is_file() {
        let read = || fs::read(&beside).with_context(|| format!("cannot read {}", beside.display()));
        return cached_copy(&beside, || read().map(Cow::Owned));
    }
    // A package has a link to a directory that is named as in the cache.
    if let Ok(packaged) = fs::canonicalize(executable.with_file_name("../lib/corolith").join(FILE_NAME)) {
        return Ok(packaged);
    }
    ensure!(
        !CARRIED.is_empty(),
        "the plugin is missing: {}\n\
         `cargo build --release` builds it; when you move corolith, keep {FILE_NAME} beside it",
        beside.display()
    );
    // Unlike the executable's path, this names the running file even while an upgrade replaces it.
    cached_copy(Path::new("/proc/self/exe"), || Ok(Cow::Borrowed(CARRIED)))
}

/// A copy and not a link, so that a build which still has an old path still gets the old plugin.
fn cached_copy(holder: &Path, contents: impl Fn() -> Result<Cow<'static, [u8]>>) -> Result<PathBuf> {
    let directory = cache::directory()?;
    let place = |digest: &str| directory.join(digest).join(FILE_NAME);
    let copy = || {
        let contents = contents()?;
        let digest = digest_of(&contents);
        if !fs::read(place(&digest)).is_ok_and(|present| present == *contents) {
            cache::store(&place(&digest), &contents)?;
        }
        Ok(digest)
    };
    let digest = cache::remembered("digest", holder, copy)?;
    let known = place(&digest);
    // The copy is read again only if it has changed.
    let present = cache::remembered("digest", &known, || Ok(digest_of(&fs::read(&known)?)));
    if present.is_ok_and(|present| present == digest) { Ok(known) } else { Ok(place(&copy()?)) }
}

fn digest_of(contents: &[u8]) -> String {
    format!("{:016x}", xxh3_64(contents))
}
