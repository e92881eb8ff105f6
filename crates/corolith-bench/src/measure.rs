//! Builds every variant, runs each once for memory, then times them in interleaved rounds.

use std::collections::BTreeMap;
use std::num::NonZeroU32;
use std::process::Command;

use anyhow::{Result, ensure};

use crate::allocator::Allocator;
use crate::build::{Build, Builder};
use crate::memory::MemoryProbe;
use crate::packages::Packages;
use crate::results::{Measurement, Row};
use crate::suite::Program;
use crate::variant::Variant;

/// A variant that fails is recorded in its row, and the others go on.
pub fn measure(
    programs: &[Program],
    variants: &[Variant],
    allocators: &[Allocator],
    builder: &Builder,
    probe: &MemoryProbe,
    runs: NonZeroU32,
) -> Result<Vec<Row>> {
    let mut rows = Vec::new();
    for program in programs {
        eprintln!("Building {}", program.name);
        let packages = Packages::find(&builder.packages, &program.packages)?;
        let mut outcomes = BTreeMap::new();
        for &variant in variants {
            if let Some(source) = variant.source(program) {
                let build = builder.build(program, &packages, variant, source);
                outcomes.insert(variant, build.and_then(|build| run_untimed(build, probe)));
            }
        }
        rows.push(Row { program: program.name.clone(), groups: program.groups.clone(), outcomes });
    }

    // Each round covers the whole suite, so that a burst of noise cannot spoil all runs of one build.
    for round in 1..=runs.get() {
        eprintln!("Timing, round {round} of {runs}");
        for outcome in rows.iter_mut().flat_map(|row| row.outcomes.values_mut()) {
            if let Ok(measurement) = outcome
                && let Err(error) =
                    allocators.iter().try_for_each(|allocator| run_timed(measurement, allocator))
            {
                *outcome = Err(error);
            }
        }
    }
    Ok(rows)
}

fn run_untimed(build: Build, probe: &MemoryProbe) -> Result<Measurement> {
    let (checksum, memory) = probe.run(&build.executable)?;
    ensure!(!checksum.is_empty(), "printed no checksum");
    Ok(Measurement { build, checksums: [checksum].into(), memory, best_seconds: BTreeMap::new() })
}

fn run_timed(measurement: &mut Measurement, allocator: &Allocator) -> Result<()> {
    let finished = allocator.run(&mut Command::new(&measurement.build.executable))?;
    measurement.checksums.insert(finished.stdout);
    let best = measurement.best_seconds.entry(allocator.clone()).or_insert(f64::INFINITY);
    *best = best.min(finished.cpu_time.as_secs_f64());
    Ok(())
}
