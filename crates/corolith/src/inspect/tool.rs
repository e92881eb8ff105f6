//! Runs the compiler or the linker, and reads the report that the plugin in it has written.

use std::fs;
use std::path::Path;
use std::process::{Command, ExitStatus};

use anyhow::{Result, anyhow};
use corolith_report::{Diagnostic, Report};

use crate::interrupt;

pub struct Finished {
    program: String,
    pub status: ExitStatus,
    pub output: String,
    pub messages: String,
}

pub fn run(command: &mut Command) -> Result<Finished> {
    let path = Path::new(command.get_program()).to_owned();
    let output = interrupt::output(command)?;
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
    Ok(Finished {
        program: path.file_name().unwrap_or_default().display().to_string(),
        status: output.status,
        output: text(&output.stdout),
        messages: text(&output.stderr),
    })
}

impl Finished {
    pub fn checked(self) -> Result<Self> {
        if self.status.success() { Ok(self) } else { Err(self.failure()) }
    }

    /// The report at `path`, or `None` if the tool succeeded and wrote none. A malformed coroutine fails the
    /// tool, but is an error in the report and not of this call.
    pub fn report(&self, path: &Path) -> Result<Option<Report>> {
        let report = fs::read(path).ok().and_then(|json| serde_json::from_slice::<Report>(&json).ok());
        let has_error = report.iter().flat_map(|report| &report.diagnostics).any(Diagnostic::is_error);
        if self.status.success() || has_error { Ok(report) } else { Err(self.failure()) }
    }

    fn failure(&self) -> anyhow::Error {
        // After a crash, pages of stack dump follow the cause.
        let cause = self.messages.split("PLEASE submit a bug report").next().unwrap_or_default();
        anyhow!("{} failed ({})\n{}", self.program, self.status, cause.trim_end())
    }
}
