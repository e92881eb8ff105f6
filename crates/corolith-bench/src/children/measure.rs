//! Builds one generated program with stock clang and with the plugin, and compares what the two print.

use std::path::{Path, PathBuf};

use anyhow::{Error, Result};

use super::shape::Shape;
use crate::build::code_bytes;
use crate::compiler::{Compiler, link_and_run};
use crate::process::{self, OutOfTime};
use crate::results::Problem;

pub struct Build {
    pub seconds: f64,
    pub code_bytes: u64,
    pub checksum: String,
}

pub enum Outcome {
    Built(Build),
    NotAskedFor,
    OutOfTime(OutOfTime),
    /// A smaller size ran out of time.
    Skipped,
    DoesNotCompile(Error),
    DoesNotRun(Error),
}

impl Outcome {
    pub fn build(&self) -> Option<&Build> {
        if let Self::Built(build) = self { Some(build) } else { None }
    }

    fn error(&self) -> Option<&Error> {
        if let Self::DoesNotCompile(error) | Self::DoesNotRun(error) = self { Some(error) } else { None }
    }
}

pub struct Row {
    pub shape: &'static str,
    pub size: u64,
    pub stock: Outcome,
    pub corolith: Outcome,
}

impl Row {
    /// `None` unless both programs ran.
    pub fn checksums_agree(&self) -> Option<bool> {
        Some(self.stock.build()?.checksum == self.corolith.build()?.checksum)
    }

    /// A slow compile is a result, and Corolith is not to blame for a program that stock fails on too.
    pub fn problems(&self) -> impl Iterator<Item = Problem> {
        let problem = |is_fatal, text: String| Problem {
            is_fatal,
            message: format!("{} at size {}: {text}", self.shape, self.size),
        };
        let (stock, corolith) = (self.stock.error(), self.corolith.error());
        let differ = self.checksums_agree() == Some(false);
        [
            stock.map(|error| problem(false, format!("stock: {error:#}"))),
            corolith.map(|error| problem(stock.is_none(), format!("Corolith: {error:#}"))),
            differ.then(|| problem(true, "Corolith's checksum is not stock's".into())),
        ]
        .into_iter()
        .flatten()
    }
}

pub struct Measurer {
    pub compiler: Compiler,
    /// Seconds of CPU time for each compile.
    pub timeout: u64,
    pub with_stock: bool,
    pub plugin: Option<PathBuf>,
}

impl Measurer {
    /// `smaller` is the same shape's row for the size before.
    pub fn measure(&self, shape: Shape, size: u64, smaller: Option<&Row>) -> Result<Row> {
        let source = self.compiler.write_source(&format!("{shape}-{size}"), &shape.source(size))?;
        let outcome = |is_asked_for: bool, smaller: Option<&Outcome>, plugin| match smaller {
            _ if !is_asked_for => Ok(Outcome::NotAskedFor),
            Some(Outcome::OutOfTime(_) | Outcome::Skipped) => Ok(Outcome::Skipped),
            _ => self.build(&source, plugin),
        };
        let plugin = self.plugin.as_deref();
        Ok(Row {
            shape: shape.name,
            size,
            stock: outcome(self.with_stock, smaller.map(|row| &row.stock), None)?,
            corolith: outcome(plugin.is_some(), smaller.map(|row| &row.corolith), plugin)?,
        })
    }

    fn build(&self, source: &Path, plugin: Option<&Path>) -> Result<Outcome> {
        let object = source.with_extension(if plugin.is_some() { "plugin.o" } else { "stock.o" });
        let compile = || process::run_within(&mut self.compiler.clang(source, &object, plugin), self.timeout);
        let seconds = match self.compiler.cost(compile) {
            Ok(cost) => cost.seconds,
            Err(error) => {
                return Ok(error.downcast().map_or_else(Outcome::DoesNotCompile, Outcome::OutOfTime));
            }
        };
        Ok(match link_and_run(&object) {
            Ok(checksum) => Outcome::Built(Build { seconds, code_bytes: code_bytes(&object)?, checksum }),
            Err(error) => Outcome::DoesNotRun(error),
        })
    }
}

#[cfg(test)]
pub mod tests {
    use anyhow::anyhow;

    use super::*;

    pub fn built(seconds: f64, code_bytes: u64, checksum: &str) -> Outcome {
        Outcome::Built(Build { seconds, code_bytes, checksum: checksum.into() })
    }

    #[test]
    fn only_a_fault_of_coroliths_own_is_fatal() {
        let is_fatal = |stock, corolith| {
            Row { shape: "a", size: 1, stock, corolith }.problems().any(|problem| problem.is_fatal)
        };
        let (prints, broken) = (|checksum| built(1.0, 1, checksum), || Outcome::DoesNotCompile(anyhow!("")));
        assert!(is_fatal(prints("7"), prints("8")));
        assert!(is_fatal(prints("7"), broken()));
        assert!(is_fatal(Outcome::NotAskedFor, Outcome::DoesNotRun(anyhow!(""))));
        assert!(!is_fatal(prints("7"), prints("7")));
        assert!(!is_fatal(prints("7"), Outcome::OutOfTime(OutOfTime(1))));
        assert!(!is_fatal(broken(), broken()));
    }
}
