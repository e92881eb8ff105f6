//! Lowers every input, in parallel, and gathers what that finds.

use std::collections::{BTreeSet, HashMap};
use std::fs;

use anyhow::{Context, Result, bail};
use corolith_report::{Diagnostic, Report};

use super::compile::Compilation;
use super::crossing::Definitions;
use super::inputs::{Inputs, Unit};
use super::link::{Bitcode, Linker};
use super::modules;
use super::sources::shown_path;
use super::survey::{Failure, FileReport, Survey};
use super::workers::in_parallel;
use crate::plugin::Plugin;
use crate::{messages, plugin_file};

/// What one unit gives.
struct Examined<'a> {
    unit: &'a Unit,
    file: FileReport,
    stock_sizes: Result<HashMap<String, u64>>,
    ignored_flags: Vec<String>,
    /// It is there if the unit takes part in a link that does the split.
    bitcode: Option<Bitcode>,
}

/// A unit that fails is reported, and the others go on.
pub fn survey(inputs: &Inputs, compare: bool) -> Result<Survey> {
    let units = inputs.units()?;
    // Without the plugin every unit would fail alike.
    plugin_file::path()?;
    let plugin = units.iter().any(Unit::is_ir).then(Plugin::load).transpose()?;
    let mut results =
        in_parallel(&units, |unit| unit, inputs, |unit| examine(unit, inputs, plugin.as_ref(), compare))?;
    link_deferred(&mut results, inputs)?;

    let mut survey = Survey { compared: compare, ..Survey::default() };
    let mut examined = Vec::new();
    for (unit, result) in units.iter().zip(results) {
        match result {
            Ok(one) => examined.push(one),
            Err(error) => {
                let input = shown_path(&unit.file);
                messages::error(&format!("{input}: {error:#}"));
                survey.failures.push(Failure { input, message: format!("{error:#}") });
            }
        }
    }
    let imported = imported_modules(&examined, &units, inputs)?;
    let definitions = Definitions::of(examined.iter().map(|one| &one.file).chain(&imported));
    for Examined { file, stock_sizes, .. } in &examined {
        if let Err(error) = stock_sizes {
            messages::warn(&format!("{} has no stock sizes: {error:#}", file.input));
        }
        survey.add(file, &definitions, stock_sizes.as_ref().unwrap_or(&HashMap::new()));
    }
    let ignored_flags: BTreeSet<_> = examined.iter().flat_map(|one| one.ignored_flags.clone()).collect();
    if !ignored_flags.is_empty() {
        messages::warn(&format!(
            "ignored flags that clang does not take: {}",
            Vec::from_iter(ignored_flags).join(" ")
        ));
    }
    survey.rank();
    Ok(survey)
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
    let wants_stock = compare && (report.deferred || !report.coroutines.is_empty());
    let stock_sizes = if wants_stock { compilation.stock_sizes() } else { Ok(HashMap::new()) };
    // A link could inline a ramp that is split already, and its allocation would then go unreported.
    let is_linkable = report.coroutines.is_empty() && !report.diagnostics.iter().any(Diagnostic::is_error);
    let ignored_flags = compilation.ignored.clone();
    let bitcode = compilation.into_bitcode().filter(|_| is_linkable);
    Ok(Examined { unit, file: FileReport::new(unit, report), stock_sizes, ignored_flags, bitcode })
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
        (index, linker.report(bitcode, &one.file.report).map(|report| FileReport::new(one.unit, report)))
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
        let names: BTreeSet<_> =
            definitions.undefined(&one.file.report).flat_map(modules::named_in).collect();
        wanted.extend(names.into_iter().map(|name| (one.unit, name)));
    }
    let interfaces = modules::interfaces(&wanted, units, inputs)?;
    let reports =
        in_parallel(&interfaces, |interface| &interface.unit, inputs, |interface| interface.report(inputs))?;
    let mut files = Vec::new();
    for (modules::Interface { unit, .. }, report) in interfaces.iter().zip(reports) {
        match report {
            Ok(report) => files.push(FileReport::new(unit, report)),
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
