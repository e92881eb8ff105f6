//! What was measured, and what follows from it: speed ratios and problems.

use std::collections::{BTreeMap, BTreeSet};
use std::process::ExitCode;

use anyhow::Result;

use crate::allocator::Allocator;
use crate::build::Build;
use crate::memory::Memory;
use crate::variant::Variant;

pub struct Measurement {
    pub build: Build,
    /// The distinct outputs of all runs: one, in a correct program.
    pub checksums: BTreeSet<String>,
    pub memory: Memory,
    pub best_seconds: BTreeMap<Allocator, f64>,
}

/// One program's results.
pub struct Row {
    pub program: String,
    pub groups: Vec<String>,
    pub outcomes: BTreeMap<Variant, Result<Measurement>>,
}

pub enum Outcome<'a> {
    /// The program has no such variant.
    Absent,
    Failed,
    WrongChecksum,
    Measured(&'a Measurement),
}

pub struct Problem {
    pub message: String,
    pub is_fatal: bool,
}

/// Prints them all, and fails if one is fatal.
pub fn report_problems(problems: impl Iterator<Item = Problem>) -> ExitCode {
    let mut status = ExitCode::SUCCESS;
    for problem in problems {
        let severity = if problem.is_fatal { "error" } else { "warning" };
        eprintln!("{severity}: {}", problem.message);
        if problem.is_fatal {
            status = ExitCode::FAILURE;
        }
    }
    status
}

impl Row {
    pub fn outcome(&self, variant: Variant) -> Outcome<'_> {
        match self.outcomes.get(&variant) {
            None => Outcome::Absent,
            Some(Err(_)) => Outcome::Failed,
            Some(Ok(measurement)) if self.mismatch(measurement).is_some() => Outcome::WrongChecksum,
            Some(Ok(measurement)) => Outcome::Measured(measurement),
        }
    }

    /// `quantity` of `variant` over that of stock, if both ran correctly.
    pub fn relative_to_stock(&self, variant: Variant, quantity: impl Fn(&Measurement) -> f64) -> Option<f64> {
        match (self.outcome(variant), self.outcome(Variant::Stock)) {
            (Outcome::Measured(this), Outcome::Measured(stock)) => Some(quantity(this) / quantity(stock)),
            _ => None,
        }
    }

    pub fn problems(&self) -> impl Iterator<Item = Problem> {
        self.outcomes.iter().filter_map(|(variant, outcome)| {
            let (reason, is_fatal) = match outcome {
                Ok(measurement) => (self.mismatch(measurement)?, true),
                Err(error) => (format!("{error:#}"), variant.must_work()),
            };
            let message = format!("{} ({variant}): {}", self.program, reason.trim_end());
            Some(Problem { message, is_fatal })
        })
    }

    fn mismatch(&self, measurement: &Measurement) -> Option<String> {
        let found = &measurement.checksums;
        if found.len() > 1 {
            return Some(format!("the checksum varies between runs: {found:?}"));
        }
        let stock = self.outcomes.get(&Variant::Stock)?.as_ref().ok()?;
        let (found, expected) = (found.first()?, stock.checksums.first()?);
        (found != expected).then(|| format!("the checksum is {found}, but stock's is {expected}"))
    }
}

/// `None` if there are no values or one is missing: a mean over fewer programs would mislead.
pub fn geometric_mean(values: impl IntoIterator<Item = Option<f64>>) -> Option<f64> {
    let logarithms: Vec<f64> = values.into_iter().map(|value| value.map(f64::ln)).collect::<Option<_>>()?;
    (!logarithms.is_empty()).then(|| (logarithms.iter().sum::<f64>() / logarithms.len() as f64).exp())
}

#[cfg(test)]
pub mod tests {
    use anyhow::anyhow;

    use super::*;

    /// A row in which each variant printed these checksums and took these seconds.
    pub fn row(runs: &[(Variant, &[&str], f64)]) -> Row {
        let outcomes = runs.iter().map(|&(variant, checksums, seconds)| {
            let measurement = Measurement {
                build: Build { executable: "program".into(), frames: None, code_bytes: 100 },
                checksums: checksums.iter().map(ToString::to_string).collect(),
                memory: Memory::default(),
                best_seconds: [(Allocator::Glibc, seconds)].into(),
            };
            (variant, Ok(measurement))
        });
        Row { program: "chain".into(), groups: Vec::new(), outcomes: outcomes.collect() }
    }

    fn fatal_problems(row: &Row) -> Vec<String> {
        row.problems().filter(|problem| problem.is_fatal).map(|problem| problem.message).collect()
    }

    #[test]
    fn geometric_mean_needs_every_value() {
        assert!((geometric_mean([Some(0.5), Some(8.0)]).unwrap() - 2.0).abs() < 1e-12);
        assert_eq!(geometric_mean([Some(2.0), None]), None);
        assert_eq!(geometric_mean([]), None);
    }

    #[test]
    fn a_checksum_unlike_stocks_is_fatal() {
        let row = row(&[
            (Variant::Stock, &["7"], 1.0),
            (Variant::Corolith, &["8"], 1.0),
            (Variant::Gcc, &["7"], 1.0),
        ]);
        assert_eq!(fatal_problems(&row), ["chain (Corolith): the checksum is 8, but stock's is 7"]);
    }

    #[test]
    fn a_checksum_that_varies_is_fatal() {
        let row = row(&[(Variant::Stock, &["7"], 1.0), (Variant::Corolith, &["7", "8"], 1.0)]);
        assert_eq!(fatal_problems(&row).len(), 1);
    }

    #[test]
    fn only_gcc_may_crash() {
        let mut row = row(&[(Variant::Stock, &["7"], 1.0)]);
        row.outcomes.insert(Variant::Corolith, Err(anyhow!("crashed")));
        row.outcomes.insert(Variant::Gcc, Err(anyhow!("crashed")));
        assert_eq!(row.problems().count(), 2);
        assert_eq!(fatal_problems(&row), ["chain (Corolith): crashed"]);
    }
}
