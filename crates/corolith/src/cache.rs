//! The user's cache directory. Files appear in it whole, so parallel compiles need no lock.

use std::env;
use std::fs::{self, DirBuilder, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, PermissionsExt};
use std::path::{self, Path, PathBuf};

use anyhow::{Context, Result};

const MEND: &str = "set COROLITH_CACHE_DIR to a directory that you can write to";

pub fn directory() -> Result<PathBuf> {
    let variable = |name| env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
    if let Some(chosen) = variable("COROLITH_CACHE_DIR") {
        return Ok(path::absolute(chosen)?);
    }
    let caches = [variable("XDG_CACHE_HOME"), env::home_dir().map(|home| home.join(".cache"))];
    let caches = caches.into_iter().flatten().find(|path| path.is_absolute());
    Ok(caches.with_context(|| format!("there is no home directory; {MEND}"))?.join("corolith"))
}

/// As XDG asks, a new cache is private. One that exists keeps its mode, and so may be shared.
fn create(cache: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(cache)
}

/// A place in the cache for another program to make and fill.
pub fn subdirectory(name: &str) -> Result<PathBuf> {
    let cache = directory()?;
    create(&cache).with_context(|| format!("cannot make {}; {MEND}", cache.display()))?;
    Ok(cache.join(name))
}

/// Makes `path`, which is in the cache, hold `bytes`. A process that has the old file open keeps it.
pub fn store(path: &Path, bytes: &[u8]) -> Result<()> {
    let cache = directory()?;
    let replace = || -> io::Result<()> {
        create(&cache)?;
        let directory = path.parent().unwrap_or(path);
        fs::create_dir_all(directory)?;
        let mut file =
            tempfile::Builder::new().permissions(Permissions::from_mode(0o644)).tempfile_in(directory)?;
        file.write_all(bytes)?;
        // Or a crash could leave the name with half of the contents.
        file.as_file().sync_all()?;
        file.persist(path)?;
        Ok(())
    };
    replace().with_context(|| format!("cannot write {}; {MEND}", path.display()))
}

/// A fact about `file` that is too slow to `learn` for each compile. It is kept until the file changes.
pub fn remembered(fact: &str, file: &Path, learn: impl FnOnce() -> Result<String>) -> Result<String> {
    let (Ok(directory), Ok(file)) = (directory(), fs::metadata(file)) else { return learn() };
    let (device, inode, size) = (file.dev(), file.ino(), file.size());
    let name = format!("{fact}-{device}-{inode}-{size}-{}.{}", file.ctime(), file.ctime_nsec());
    let note = directory.join("notes").join(name);
    if let Ok(known) = fs::read_to_string(&note) {
        return Ok(known);
    }
    let learnt = learn()?;
    // Without the note, the next run is only slower.
    let _ = store(&note, learnt.as_bytes());
    Ok(learnt)
}
