//! Lowers every source, in parallel, opens every saved report, and gathers what that finds.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result, bail};
use corolith_report::{Diagnostic, Report};

use super::compile::Compilation;
use super::crossing::Definitions;
use super::inputs::{Inputs, Unit, Work};
use super::link::{Bitcode, Linker};
use super::saved::{self, Contents, Saved};
use super::sources::shown_path;
use super::stock::Stock;
use super::survey::{Failure, FileReport, Survey};
use super::workers::in_parallel;
use super::{chains, gather, modules, unity};
use crate::plugin::Plugin;
use crate::{messages, plugin_file};

/// What one unit gives.
struct Examined<'a> {
    unit: &'a Unit,
    file: FileReport,
    /// It is there if it was asked for.
    stock: Option<Result<Stock>>,
    ignored_flags: Vec<String>,
    /// It is there if the unit takes part in a link that does the split.
    bitcode: Option<Bitcode>,
}

/// An input that fails is reported, and the others go on.
pub fn survey(inputs: &Inputs, compare: bool) -> Result<Survey> {
    let Work { units, bystanders } = inputs.work()?;
    if !units.is_empty() {
        // Without the plugin every unit would fail alike.
        plugin_file::path()?;
    }
    let mut failures = Vec::new();
    let saved = Vec::from_iter(
        inputs.saved_reports().filter_map(|path| or_fail(saved::open(path), path, &mut failures)),
    );
    saved.iter().for_each(|saved| tell_what_it_lacks(saved, compare));

    let plugin = units.iter().any(Unit::is_ir).then(Plugin::load).transpose()?;
    let mut results =
        in_parallel(&units, |unit| unit, inputs, |unit| examine(unit, inputs, plugin.as_ref(), compare))?;
    link_deferred(&mut results, inputs)?;
    let examined =
        units.iter().zip(results).filter_map(|(unit, result)| or_fail(result, &unit.file, &mut failures));
    let examined = Vec::from_iter(examined);
    let imported = imported_modules(&examined, &units, inputs)?;
    warn_of(&examined);

    let fresh =
        examined.iter().map(|one| (&one.file, one.stock.as_ref().and_then(|stock| stock.as_ref().ok())));
    let mut survey = gather::survey(&Vec::from_iter(fresh), &imported, saved);
    survey.compared |= compare;
    survey.failures.extend(failures);
    if !bystanders.is_empty() {
        unity::leave_out(&mut survey, &bystanders);
    }
    survey.label();
    chains::measure(&mut survey);
    Ok(survey)
}

fn or_fail<T>(result: Result<T>, file: &Path, failures: &mut Vec<Failure>) -> Option<T> {
    let fail = |error| {
        let failure = Failure { input: shown_path(file), message: format!("{error:#}") };
        messages::error(&format!("{}: {}", failure.input, failure.message));
        failures.push(failure);
    };
    result.map_err(fail).ok()
}

fn tell_what_it_lacks(Saved { name, contents, .. }: &Saved, compare: bool) {
    let survey = if let Contents::Survey(survey) = contents { Some(survey) } else { None };
    for Failure { input, message } in survey.iter().flat_map(|survey| &survey.failures) {
        messages::error(&format!("{input} had failed when {name} was saved: {message}"));
    }
    if compare && !survey.is_some_and(|survey| survey.compared) {
        messages::warn(&format!("{name} has no stock sizes: it was not saved by `explain --compare`"));
    }
}

fn warn_of(examined: &[Examined]) {
    for Examined { file, stock, .. } in examined {
        if let Some(Err(error)) = stock {
            messages::warn(&format!("{} has no stock sizes: {error:#}", file.input));
        }
    }
    let ignored_flags: BTreeSet<_> = examined.iter().flat_map(|one| one.ignored_flags.clone()).collect();
    if !ignored_flags.is_empty() {
        messages::warn(&format!(
            "ignored flags that clang does not take: {}",
            Vec::from_iter(ignored_flags).join(" ")
        ));
    }
}

fn examine<'a>(
    unit: &'a Unit,
    inputs: &Inputs,
    plugin: Option<&Plugin>,
    compare: bool,
) -> Result<Examined<'a>> {
    fs::metadata(&unit.file).context("cannot read it")?;
    let mut compilation = Compilation::new(unit, inputs)?;
    let report = match plugin {
        Some(plugin) if unit.is_ir() => lower(unit, inputs, plugin)?,
        _ => compilation.report()?,
    };
    let has_frames = report.deferred || !report.coroutines.is_empty();
    let stock = compare.then(|| if has_frames { compilation.stock() } else { Ok(Stock::default()) });
    // A link could inline a ramp that is split already, and its allocation would then go unreported.
    let is_linkable = report.coroutines.is_empty() && !report.diagnostics.iter().any(Diagnostic::is_error);
    let (ignored_flags, bitcode) = (compilation.ignored, compilation.bitcode.filter(|_| is_linkable));
    Ok(Examined { unit, file: FileReport::of(unit, report), stock, ignored_flags, bitcode })
}

/// Replaces the reports of the compile steps that have left the split to a link by those of the link.
fn link_deferred(results: &mut [Result<Examined>], inputs: &Inputs) -> Result<()> {
    let parts: Vec<_> = (results.iter().enumerate())
        .filter_map(|(index, result)| {
            result.as_ref().ok().and_then(|one| Some((index, one, one.bitcode.as_ref()?)))
        })
        .collect();
    if !parts.iter().any(|(_, one, _)| one.file.report.deferred) {
        return Ok(());
    }
    let linker = Linker::new(parts.iter().map(|&(_, _, bitcode)| bitcode).collect())?;
    let link = |&(index, one, bitcode): &(usize, &Examined, &Bitcode)| {
        (index, linker.report(bitcode, &one.file.report).map(|report| FileReport::of(one.unit, report)))
    };
    for (index, linked) in in_parallel(&parts, |(_, one, _)| one.unit, inputs, link)? {
        match (&mut results[index], linked) {
            (Ok(one), Ok(file)) => one.file = file,
            (result, Err(error)) => *result = Err(error),
            (Err(_), Ok(_)) => {}
        }
    }
    Ok(())
}

/// The reports of the modules that are called into and are not among `units`.
fn imported_modules(examined: &[Examined], units: &[Unit], inputs: &Inputs) -> Result<Vec<FileReport>> {
    let definitions = Definitions::of(examined.iter().map(|one| &one.file));
    let mut wanted = Vec::new();
    for one in examined.iter().filter(|one| !one.unit.is_ir()) {
        let names: BTreeSet<_> = definitions.undefined(&one.file).flat_map(modules::named_in).collect();
        wanted.extend(names.into_iter().map(|name| (one.unit, name)));
    }
    let interfaces = modules::interfaces(&wanted, units, inputs)?;
    let reports =
        in_parallel(&interfaces, |interface| &interface.unit, inputs, |interface| interface.report(inputs))?;
    let mut files = Vec::new();
    for (modules::Interface { unit, .. }, report) in interfaces.iter().zip(reports) {
        match report {
            Ok(report) => files.push(FileReport::of(unit, report)),
            // It is no failure yet: `check` decides whether it needed what is in the module.
            Err(error) => {
                messages::warn(&format!("cannot look into the module {}: {error:#}", shown_path(&unit.file)))
            }
        }
    }
    Ok(files)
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
