//! Works on many files at once.

use std::num::NonZeroUsize;
use std::thread;

use anyhow::{Context, Result};
use indicatif::{ProgressBar, ProgressStyle};
use rayon::ThreadPoolBuilder;
use rayon::prelude::*;

use super::inputs::{Inputs, Unit};
use super::sources::shown_path;

/// LLVM recurses deeply, and a thread's default stack is a quarter of a process's.
const STACK_BYTES: usize = 64 << 20;

/// The results are in the order of `items`. The progress bar shows only on a terminal.
pub fn in_parallel<'a, Item: Sync, T: Send>(
    items: &'a [Item],
    unit_of: impl Fn(&'a Item) -> &'a Unit + Sync,
    inputs: &Inputs,
    work: impl Fn(&'a Item) -> T + Sync,
) -> Result<Vec<T>> {
    let jobs = inputs.jobs.or(thread::available_parallelism().ok()).map_or(1, NonZeroUsize::get);
    let pool =
        ThreadPoolBuilder::new().num_threads(items.len().clamp(1, jobs)).stack_size(STACK_BYTES).build();
    let pool = pool.context("cannot start a thread; try a lower --jobs")?;
    let style = ProgressStyle::with_template("{bar:30} {pos}/{len} {wide_msg}")?;
    let bar = ProgressBar::new(items.len() as u64).with_style(style);
    let with_progress = |item: &'a Item| {
        bar.set_message(shown_path(&unit_of(item).file));
        let result = work(item);
        bar.inc(1);
        result
    };
    // One at a time, since files differ too much in cost to be shared out in runs.
    let results = pool.install(|| items.par_iter().with_max_len(1).map(with_progress).collect());
    bar.finish_and_clear();
    Ok(results)
}
