//! What the command says on standard error.

use std::io::{self, Write};

use corolith_report::{Diagnostic, Severity};

/// Unlike `eprintln!`, it does not panic when nobody reads.
pub fn print(message: &str) {
    let _ = writeln!(io::stderr(), "{message}");
}

pub fn error(message: &str) {
    print(&format!("corolith: error: {message}"));
}

pub fn warn(message: &str) {
    print(&format!("corolith: warning: {message}"));
}

/// A diagnostic that has no place of its own is put down to the input as a whole.
pub fn headline(diagnostic: &Diagnostic, input: &str) -> String {
    let place = diagnostic.location.as_ref().map_or(input.to_owned(), ToString::to_string);
    let severity = match diagnostic.severity {
        Severity::Error => "error",
        Severity::Warning => "warning",
    };
    format!("{place}: {severity}: {}", diagnostic.message)
}
