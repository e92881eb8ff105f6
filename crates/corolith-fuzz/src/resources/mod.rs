//! Compares the heap and the native stack that programs take with the plugin and with stock clang.

mod bounds;
mod usage;

use crate::case::{Case, Course};
use crate::compiler::{Compiler, Failure, Symptom};
use anyhow::{Context, Result, ensure};
use bounds::Breach;
use usage::Usage;

type Bound = fn(&Course, &Usage, &Usage) -> Option<Breach>;

const BOUNDS: [(Symptom, Bound); 2] =
    [(Symptom::TooMuchHeap, bounds::heap), (Symptom::TooMuchStack, bounds::stack)];

#[derive(Default)]
pub struct Verdicts {
    pub failures: Vec<Failure>,
    /// How many programs could not be compared, because stock clang gets them wrong.
    pub without_baseline: usize,
}

/// The compiler and its stock counterpart, both with the meter.
pub(crate) fn measuring(compiler: &Compiler) -> [Compiler; 2] {
    let mut compiler = compiler.clone();
    compiler.flags.push("-DMEASURE".into());
    let stock = compiler.stock();
    [compiler, stock]
}

/// Checks the cases as [`Compiler::check`] does, and holds those that pass to the bounds.
pub(crate) fn check(compiler: &Compiler, cases: &[Case]) -> Result<Verdicts> {
    let [ours, stock] = measuring(compiler);
    let (ours, stock) = (ours.run(cases)?, stock.run(cases)?);
    let mut verdicts = Verdicts { failures: ours.failures, without_baseline: 0 };
    verdicts.failures.iter_mut().for_each(drop_measurements);
    for case in cases {
        match (ours.passed.get(&case.seed), stock.passed.get(&case.seed)) {
            (Some(ours), Some(stock)) => verdicts.failures.extend(compare(case, ours, stock)?),
            (_, None) => verdicts.without_baseline += 1,
            (None, _) => {}
        }
    }
    Ok(verdicts)
}

/// They would bury the reason for the failure.
fn drop_measurements(failure: &mut Failure) {
    let lines = failure.output.split_inclusive('\n');
    failure.output = lines.filter(|line| !line.starts_with(usage::PREFIX)).collect();
}

/// The worst breach of each bound, given what the two builds printed.
fn compare(case: &Case, ours: &str, stock: &str) -> Result<Vec<Failure>> {
    let read = |output| usages(case, output).with_context(|| format!("cannot measure seed {}", case.seed));
    let (ours, stock) = (read(ours)?, read(stock)?);
    let failures = BOUNDS.into_iter().filter_map(|(symptom, bound)| {
        let runs = case.runs.iter().zip(ours.iter().zip(&stock));
        let breaches =
            runs.filter_map(|(run, (ours, stock))| Some((run.input, bound(&run.course, ours, stock)?)));
        let (input, Breach { description, .. }) = breaches.max_by_key(|(_, breach)| breach.excess)?;
        Some(Failure { seeds: vec![case.seed], symptom, output: format!("input {input}: {description}") })
    });
    Ok(failures.collect())
}

fn usages(case: &Case, output: &str) -> Result<Vec<Usage>> {
    let usages = usage::parse(output)?;
    let expected = case.runs.iter().map(|run| run.course.rests.len());
    ensure!(expected.eq(usages.iter().map(|usage| usage.rests.len())), "the oracle expects other rests");
    Ok(usages)
}
