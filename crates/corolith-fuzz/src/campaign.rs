//! Checks a range of seeds in parallel.

use crate::case::Case;
use crate::compiler::{Compiler, Failure, Symptom};
use crate::recipe::Recipe;
use anyhow::Result;
use rayon::ThreadPoolBuilder;
use rayon::prelude::*;
use std::fmt::{self, Display, Formatter};
use std::num::NonZero;
use std::ops::Range;

const MAX_OUTPUT_LINES: usize = 12;

pub struct Campaign {
    pub recipe: Recipe,
    pub seeds: Range<u64>,
    /// Each program is built in each of these ways.
    pub compilers: Vec<Compiler>,
    /// The number of programs in a translation unit.
    pub batch: NonZero<usize>,
    pub jobs: NonZero<usize>,
}

/// A failure, with the way to see it again.
pub struct Finding {
    pub failure: Failure,
    pub compiler: Compiler,
    /// The seeds that must share a translation unit: neighbours change what is inlined.
    pub context: Range<u64>,
    recipe: Recipe,
}

impl Campaign {
    /// Calls `report` with each finding as it is made, and returns their number.
    pub fn run(&self, report: impl Fn(&Finding) + Sync) -> Result<usize> {
        self.compilers.iter().try_for_each(Compiler::probe)?;
        let batch = |start: u64| start..start.saturating_add(self.batch.get() as u64).min(self.seeds.end);
        let batches = self.seeds.clone().step_by(self.batch.get()).map(batch);
        let counts = batches.par_bridge().map(|seeds| self.check_batch(seeds, &report));
        let pool = ThreadPoolBuilder::new().num_threads(self.jobs.get()).build()?;
        pool.install(|| counts.try_reduce(|| 0, |sum, count| Ok(sum + count)))
    }

    fn check_batch(&self, seeds: Range<u64>, report: impl Fn(&Finding)) -> Result<usize> {
        let cases: Vec<_> = seeds.clone().map(|seed| Case::generate(seed, &self.recipe)).collect();
        let mut count = 0;
        for compiler in &self.compilers {
            for failure in compiler.check(&cases)? {
                let first = failure.seeds[0];
                let suspects = &cases[(first - seeds.start) as usize..][..failure.seeds.len()];
                let needs_batch = failure.symptom == Symptom::RunFailed
                    && cases.len() > 1
                    && compiler.check(suspects)?.is_empty();
                count += 1;
                report(&Finding {
                    context: if needs_batch { seeds.clone() } else { first..first + suspects.len() as u64 },
                    failure,
                    compiler: compiler.clone(),
                    recipe: self.recipe.clone(),
                });
            }
        }
        Ok(count)
    }
}

impl Finding {
    fn command(&self) -> String {
        let Compiler { command, plugin, level, flags } = &self.compiler;
        let count = self.context.end - self.context.start;
        let mut words = vec![
            "cargo run -p corolith-fuzz --".to_owned(),
            format!("--seed={} --count={count} --levels={level}", self.context.start),
            format!("--compiler={command}"),
        ];
        words.extend((count > 1).then(|| format!("--batch={count}")));
        words.extend(self.recipe.options());
        words.extend(plugin.iter().map(|path| format!("--plugin={}", path.display())));
        words.extend(flags.iter().map(|flag| format!("--flag={flag}")));
        words.join(" ")
    }
}

impl Display for Finding {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let seeds: Vec<_> = self.failure.seeds.iter().map(u64::to_string).collect();
        let what = match self.failure.symptom {
            Symptom::IllFormed => "is ill-formed",
            Symptom::BuildFailed => "does not build",
            Symptom::RunFailed => "runs wrongly",
        };
        writeln!(f, "seed {} {what} at -O{}", seeds.join(", "), self.compiler.level)?;
        for line in self.failure.output.lines().take(MAX_OUTPUT_LINES) {
            writeln!(f, "    {line}")?;
        }
        write!(f, "  reproduce: {}", self.command())
    }
}
