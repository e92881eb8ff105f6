//! The `report` option: writes what a pipeline has found to a file, as JSON.

use crate::{Options, findings};
use corolith_llvm::Host;
use corolith_report::{LINK_REPORT_VARIABLE, Report};
use std::env;
use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

pub fn begin() {
    if destination().is_some() {
        findings::begin();
    }
}

/// Returns false if it has given up. The report stays, since a library call returns it too.
pub fn write(host: Host) -> bool {
    let Some(path) = destination() else { return true };
    let mut written = Ok(());
    findings::record(|report| written = save(report, &path));
    written
        .map_err(|error| host.give_up(&format!("cannot write the report {}: {error}", path.display())))
        .is_ok()
}

fn destination() -> Option<PathBuf> {
    Options::current().report.or_else(|| env::var_os(LINK_REPORT_VARIABLE).map(PathBuf::from))
}

fn save(report: &Report, path: &Path) -> io::Result<()> {
    let json = serde_json::to_vec(report)?;
    let mut file = File::create(path)?;
    // Half a report would be worse than an empty one.
    file.write_all(&json).inspect_err(|_| drop(file.set_len(0)))
}
