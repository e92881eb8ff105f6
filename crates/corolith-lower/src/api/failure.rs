//! Why a module was not lowered.

use corolith_report::Diagnostic;
use std::fmt;

/// Why a module was not lowered. It prints as its errors, each from a new line.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Failure {
    /// At least one is an error.
    pub diagnostics: Vec<Diagnostic>,
}

impl Failure {
    /// One error, which has no place.
    pub fn new(message: String) -> Failure {
        Failure { diagnostics: vec![Diagnostic::error(message, None)] }
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let errors = self.diagnostics.iter().filter(|diagnostic| diagnostic.is_error());
        let lines = errors.map(|Diagnostic { location, message, .. }| match location {
            Some(location) => format!("{location}: {message}"),
            None => message.clone(),
        });
        out.write_str(&lines.collect::<Vec<_>>().join("\n"))
    }
}

impl std::error::Error for Failure {}
