//! Lowers every input, in parallel, and gathers what that finds.

use std::collections::{BTreeSet, HashMap};
use std::num::NonZeroUsize;
use std::{fs, thread};

use anyhow::{Context, Result, bail};
use corolith_report::Report;
use indicatif::{ProgressBar, ProgressStyle};
use rayon::ThreadPoolBuilder;
use rayon::prelude::*;

use super::compile::Compilation;
use super::inputs::{Inputs, Unit};
use super::sources::shown_path;
use super::survey::{Failure, Survey};
use crate::plugin::Plugin;
use crate::{messages, plugin_file};

/// LLVM recurses deeply, and a thread's default stack is a quarter of a process's.
const STACK_BYTES: usize = 64 << 20;

/// What one unit gives.
struct Examined {
    report: Report,
    stock_sizes: Result<HashMap<String, u64>>,
    ignored_flags: Vec<String>,
}

/// A unit that fails is reported, and the others go on.
pub fn survey(inputs: &Inputs, compare: bool) -> Result<Survey> {
    let units = inputs.units()?;
    // Without the plugin every unit would fail alike.
    plugin_file::path()?;
    let plugin = units.iter().any(Unit::is_ir).then(Plugin::load).transpose()?;
    let results = in_parallel(&units, inputs.jobs, |unit| examine(unit, inputs, plugin.as_ref(), compare))?;

    let mut survey = Survey { compared: compare, ..Survey::default() };
    let mut ignored_flags = BTreeSet::new();
    for (unit, result) in units.iter().zip(results) {
        let input = shown_path(&unit.file);
        match result {
            Ok(examined) => {
                let stock_sizes = examined.stock_sizes.unwrap_or_else(|error| {
                    messages::warn(&format!("{input} has no stock sizes: {error:#}"));
                    HashMap::new()
                });
                ignored_flags.extend(examined.ignored_flags);
                survey.add(input, &unit.directory, examined.report, &stock_sizes);
            }
            Err(error) => {
                messages::error(&format!("{input}: {error:#}"));
                survey.failures.push(Failure { input, message: format!("{error:#}") });
            }
        }
    }
    if !ignored_flags.is_empty() {
        messages::warn(&format!(
            "ignored flags that clang does not take: {}",
            Vec::from_iter(ignored_flags).join(" ")
        ));
    }
    survey.rank();
    Ok(survey)
}

fn examine(unit: &Unit, inputs: &Inputs, plugin: Option<&Plugin>, compare: bool) -> Result<Examined> {
    fs::metadata(&unit.file).context("cannot read it")?;
    let mut compilation = Compilation::new(unit, inputs)?;
    let report = match plugin {
        Some(plugin) if unit.is_ir() => lower(unit, inputs, plugin)?,
        _ => compilation.report()?,
    };
    let wants_stock = compare && !report.coroutines.is_empty();
    let stock_sizes = if wants_stock { compilation.stock_sizes() } else { Ok(HashMap::new()) };
    Ok(Examined { report, stock_sizes, ignored_flags: compilation.ignored })
}

fn lower(unit: &Unit, inputs: &Inputs, plugin: &Plugin) -> Result<Report> {
    let options = plugin.options(inputs.level.as_deref().unwrap_or("0"), &inputs.settings)?;
    let name = shown_path(&unit.file);
    let report =
        plugin.lower(&fs::read(&unit.file).context("cannot read it")?, &name, true, &options)?.report;
    // A malformed coroutine is a finding. Any other error, such as one of syntax, means that nothing was seen.
    let mut errors = report.diagnostics.iter().filter(|diagnostic| diagnostic.is_error());
    if let Some(error) = errors.find(|error| !error.message.starts_with(corolith_report::CANNOT_LOWER)) {
        bail!("LLVM cannot take it\n{}", messages::headline(error, &name));
    }
    Ok(report)
}

/// The results are in the order of `units`. The progress bar shows only on a terminal.
fn in_parallel<T: Send>(
    units: &[Unit],
    jobs: Option<NonZeroUsize>,
    work: impl Fn(&Unit) -> T + Sync,
) -> Result<Vec<T>> {
    let jobs = jobs.or(thread::available_parallelism().ok()).map_or(1, NonZeroUsize::get);
    let pool = ThreadPoolBuilder::new().num_threads(jobs.min(units.len())).stack_size(STACK_BYTES).build();
    let pool = pool.context("cannot start a thread; try a lower --jobs")?;
    let style = ProgressStyle::with_template("{bar:30} {pos}/{len} {wide_msg}")?;
    let bar = ProgressBar::new(units.len() as u64).with_style(style);
    let with_progress = |unit: &Unit| {
        bar.set_message(shown_path(&unit.file));
        let result = work(unit);
        bar.inc(1);
        result
    };
    // One at a time, since files differ too much in cost to be shared out in runs.
    let results = pool.install(|| units.par_iter().with_max_len(1).map(with_progress).collect());
    bar.finish_and_clear();
    Ok(results)
}
