//! A second source of programs: Csmith's, turned into coroutines.
//!
//! They are rich in what the other generators lack: pointers, static arrays, unions, bit-fields and
//! gotos. The oracle is the same program with ordinary functions, which must print the same checksum.

mod rewrite;
mod toolchain;

use anyhow::{Result, bail, ensure};
use fastrand::Rng;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use toolchain::{Outcome, PLAIN_FLAGS, RUNTIME, Toolchain};

/// What may follow `-O`.
const LEVELS: [&str; 6] = ["0", "1", "2", "3", "s", "z"];
/// How often each is drawn. Most rewrites happen only when optimising for speed.
const LEVEL_WEIGHTS: [usize; 6] = [1, 1, 4, 2, 1, 1];
/// The most bytes of source that a program may have.
const SIZE_LIMIT: usize = 20_000;
/// Far more than a seed needs, unless no program can be built or run at all.
const MOST_DRAWS: usize = 200;

/// Judges seeds, on any number of threads.
pub struct Judge {
    compiler: String,
    /// `None` for the compiler's own lowering.
    plugin: Option<PathBuf>,
    plain: Toolchain,
    /// One for each of `LEVELS`, made when a seed first needs it.
    at_level: [OnceLock<Result<Toolchain>>; LEVELS.len()],
}

#[derive(Debug)]
pub enum Verdict {
    Agreed,
    /// The program is at fault, since the compiler's own lowering at `-O0` goes wrong in the same way.
    Skipped(String),
    Failed {
        symptom: String,
        /// A whole translation unit, whose first lines say how to build it.
        source: String,
    },
}

impl Judge {
    pub fn new(compiler: &str, plugin: Option<PathBuf>) -> Result<Self> {
        if let Some(plugin) = &plugin {
            ensure!(plugin.is_file(), "there is no plugin at {}", plugin.display());
        }
        let plain = Toolchain::new(compiler, PLAIN_FLAGS)?;
        Ok(Self { compiler: compiler.to_owned(), plugin, plain, at_level: Default::default() })
    }

    /// The seed chooses the program, its task types, where it suspends, and the optimisation level.
    pub fn judge(&self, seed: u64) -> Result<Verdict> {
        let mut rng = Rng::with_seed(seed);
        let levels = LEVEL_WEIGHTS.iter().enumerate().flat_map(|(level, &weight)| vec![level; weight]);
        let level = rewrite::pick(&mut rng, &Vec::from_iter(levels));
        let directory = tempfile::tempdir()?;
        let file = directory.path().join("program.cpp");
        let expected = self.draw(&mut rng, &file)?;
        let outcome = self.toolchain(level)?.run(&file, self.plugin.as_deref())?;
        let symptom = match &outcome {
            Outcome::Printed(printed) if *printed == expected => return Ok(Verdict::Agreed),
            Outcome::Printed(printed) => format!("prints `{printed}` instead of `{expected}`"),
            Outcome::RunFailed(messages) => format!("crashes or hangs: {messages}"),
            Outcome::BuildFailed(messages) => format!("does not build: {messages}"),
        };
        let symptom = format!("at -O{} it {symptom}", LEVELS[level]);
        if self.is_fault_of_program(&file, &outcome, &expected)? {
            return Ok(Verdict::Skipped(symptom));
        }
        let source = format!(
            "// With -std=c++20 -Wno-c++11-narrowing -O{} it must print what it does with -DPLAIN:\n\
             // {expected}\n\n{RUNTIME}\n{}",
            LEVELS[level],
            fs::read_to_string(file)?
        );
        Ok(Verdict::Failed { symptom, source })
    }

    /// Writes programs to `file` until one builds, does some work and ends. Returns what it prints.
    fn draw(&self, rng: &mut Rng, file: &Path) -> Result<String> {
        let mut last = None;
        for _ in 0..MOST_DRAWS {
            let plain = toolchain::generate(rng.u32(..), &file.with_file_name(""))?;
            if plain.len() > SIZE_LIMIT || rewrite::count_functions(&plain) < 2 {
                continue;
            }
            fs::write(file, rewrite::as_coroutines(&plain, rng))?;
            match self.plain.run(file, None)? {
                Outcome::Printed(checksum) => return Ok(checksum),
                failure => last = Some(failure),
            }
        }
        bail!("none of {MOST_DRAWS} programs works without coroutines; the last gave {last:?}")
    }

    /// Nothing that stock does excuses a crash of the plugin, and only a wrong checksum excuses another.
    fn is_fault_of_program(&self, file: &Path, outcome: &Outcome, expected: &str) -> Result<bool> {
        let stock = self.toolchain(0)?;
        if let Outcome::BuildFailed(_) = outcome {
            return Ok(!stock.accepts(file)?);
        }
        Ok(match (outcome, stock.run(file, None)?) {
            (Outcome::Printed(_), Outcome::Printed(printed)) => printed != expected,
            (Outcome::RunFailed(_), Outcome::RunFailed(_)) => true,
            _ => false,
        })
    }

    fn toolchain(&self, level: usize) -> Result<&Toolchain> {
        let make = || Toolchain::new(&self.compiler, &format!("-O{}", LEVELS[level]));
        self.at_level[level].get_or_init(make).as_ref().map_err(|error| anyhow::anyhow!("{error:#}"))
    }
}
