//! The `report` option: writes what a pipeline has found to a file, as JSON.

use crate::context::Context;
use corolith_report::{LINK_REPORT_VARIABLE, Report, Versioned};
use std::env;
use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

pub fn begin(cx: Context) {
    if destination(cx).is_some() {
        cx.shared.begin_report();
    }
}

/// Returns false if it has given up. The report stays, since a library call returns it too.
pub fn write(cx: Context) -> bool {
    let Some(path) = destination(cx) else { return true };
    let mut written = Ok(());
    cx.record(|report| written = save(report, &path));
    written
        .map_err(|error| cx.give_up(&format!("cannot write the report {}: {error}", path.display())))
        .is_ok()
}

fn destination(cx: Context) -> Option<PathBuf> {
    cx.options().report.clone().or_else(|| env::var_os(LINK_REPORT_VARIABLE).map(PathBuf::from))
}

fn save(report: &Report, path: &Path) -> io::Result<()> {
    let json = serde_json::to_vec(&Versioned::new(report))?;
    let mut file = File::create(path)?;
    // Half a report would be worse than an empty one.
    file.write_all(&json).inspect_err(|_| drop(file.set_len(0)))
}
