//! Writes results so that a failure never leaves a file half written.

use std::fs::{self, File, Permissions};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use anyhow::{Context, Result};

use crate::interrupt;

/// On the command line, `-` stands for a standard stream.
pub fn file_unless_dash(path: &Path) -> Option<&Path> {
    (path.as_os_str() != "-").then_some(path)
}

/// Writes `bytes` to `file`, or to standard output.
pub fn write(file: Option<&Path>, bytes: &[u8]) -> Result<()> {
    let written = match file {
        Some(file) => write_file(file, bytes),
        None => {
            let mut stdout = io::stdout();
            stdout.write_all(bytes).and_then(|()| stdout.flush())
        }
    };
    let name = file.unwrap_or(Path::new("to standard output"));
    match written {
        // The reader has all that it wanted, as in `corolith lower x.ll | head`.
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        _ => written.with_context(|| format!("cannot write {}", name.display())),
    }
}

fn write_file(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let existing = match fs::metadata(path) {
        Ok(metadata) => Some(metadata),
        Err(error) if error.kind() == ErrorKind::NotFound => None,
        Err(error) => return Err(error),
    };
    let path = std::path::absolute(path)?;
    let directory = fs::canonicalize(path.parent().unwrap_or(&path))?;
    // Devices and pipes cannot be replaced. Nor can an open descriptor, even of a regular file:
    // /dev/stdout leads into /proc, and whoever holds the descriptor would miss the new file.
    if existing.as_ref().is_some_and(|file| !file.is_file()) || directory.starts_with("/proc") {
        return File::options().append(true).open(path)?.write_all(bytes);
    }
    // One link at a time, since the last may dangle. A cycle has failed `metadata` above.
    if let Ok(target) = fs::read_link(&path) {
        return write_file(&directory.join(target), bytes);
    }

    interrupt::postponed(|| {
        let mut replacement = tempfile::Builder::new()
            .permissions(Permissions::from_mode(0o666)) // Less the umask, as for any new file.
            .tempfile_in(directory)?;
        if let Some(existing) = existing {
            let file = replacement.as_file();
            file.set_permissions(existing.permissions())?;
        }
        replacement.write_all(bytes)?;
        replacement.persist(path)?;
        Ok(())
    })
}
