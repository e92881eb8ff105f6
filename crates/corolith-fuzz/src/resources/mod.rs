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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::recipe::{Feature::*, Profile, Recipe};

    /// At -O0, stock clang puts every frame on the heap, and every local in its frame.
    fn plain_clang() -> Compiler {
        Compiler {
            command: corolith_version::tool("clang++"),
            plugin: None,
            level: "0".into(),
            flags: Vec::new(),
        }
    }

    /// Bulky cases that share a build, and that stock clang gets right.
    fn cases(count: usize) -> Vec<Case> {
        let recipe =
            Recipe { profile: Profile::Bulky, without: vec![Rethrow, OverAlignment], ..Recipe::default() };
        (0..).step_by(10).take(count).map(|seed| Case::generate(seed, &recipe)).collect()
    }

    #[test]
    fn the_meter_sees_the_calls_and_the_frames_that_the_oracle_does() {
        const RETURN_ADDRESS_AND_FRAME_POINTER: u64 = 16;
        let (cases, [compiler, _]) = (cases(10), measuring(&plain_clang()));
        let passed = compiler.run(&cases).unwrap().passed;
        let (mut deepest_nesting, mut most_blocks) = (0, 0);
        for case in &cases {
            for (run, usage) in case.runs.iter().zip(usages(case, &passed[&case.seed]).unwrap()) {
                assert!(usage.deepest_stack >= run.course.nesting * RETURN_ADDRESS_AND_FRAME_POINTER);
                deepest_nesting = deepest_nesting.max(run.course.nesting);
                for rest in &usage.rests {
                    assert!(rest.heap() <= usage.peak_heap && rest.driver_stack < usage.deepest_stack);
                    most_blocks = most_blocks.max(rest.blocks.iter().map(|blocks| blocks.count).sum());
                }
            }
        }
        assert!(deepest_nesting > 900 && most_blocks >= 8, "{deepest_nesting} calls, {most_blocks} blocks");
    }

    #[test]
    fn a_program_that_stock_gets_wrong_has_no_baseline() {
        let mut cases = cases(2);
        cases[1].runs[1].events.push(1);
        let Verdicts { failures, without_baseline } = check(&plain_clang(), &cases).unwrap();
        let [failure] = &failures[..] else { panic!("{failures:?}") };
        assert_eq!((failure.symptom, without_baseline), (Symptom::RunFailed, 1));
        assert!(failure.output.starts_with("input "), "{}", failure.output);
    }
}
