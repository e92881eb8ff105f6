//! Errors and remarks.

use super::source;
use crate::context::Context;
use crate::ir::intrinsic::UNSPLIT;
use corolith_llvm::{Builder, Function, Instruction, Remark, RemarkKind};
use corolith_report::{CANNOT_LOWER, Diagnostic, Severity, Skipped};

const PASS: &std::ffi::CStr = c"corolith";

/// A rule that a coroutine breaks.
pub struct Malformed {
    pub place: Option<Instruction>,
    pub rule: String,
}

pub type Result<T> = std::result::Result<T, Malformed>;

pub fn malformed<T>(place: Instruction, rule: &str) -> Result<T> {
    Err(Malformed { place: Some(place), rule: rule.to_owned() })
}

impl Malformed {
    /// Reports the error and empties the function, so that no later pass trips over it.
    pub fn report(self, cx: Context, function: Function) {
        let culprit = self.place.map(|place| format!("\n  {}", place.value())).unwrap_or_default();
        let message = format!("{CANNOT_LOWER} '{}': {}{culprit}", function.name(), self.rule);
        let location = self.place.and_then(source::location).or_else(|| source::definition(function));
        cx.record(|report| report.diagnostics.push(Diagnostic::error(message.clone(), location)));
        cx.error(function, self.place, &message);
        let body: Vec<_> = function.blocks().collect();
        Builder::at_end(function.append_block("")).trap();
        function.delete_blocks(&body);
        function.attributes().remove(UNSPLIT);
    }
}

fn remark(
    cx: Context,
    kind: RemarkKind,
    name: &str,
    function: Function,
    place: Option<Instruction>,
    parts: &[(&str, &str)],
) {
    let location = place.and_then(Instruction::location);
    cx.remark(Remark { pass: PASS, name, kind, function, place, location, parts });
}

/// Reports on a call that `place` comes from: the one that has been inlined `outer` times to get into its function.
pub fn on_call(
    cx: Context,
    kind: RemarkKind,
    name: &str,
    place: Instruction,
    outer: usize,
    parts: &[(&str, &str)],
) {
    let locations: Vec<_> = place.location().into_iter().flat_map(|innermost| innermost.outwards()).collect();
    let location = locations.into_iter().nth_back(outer);
    cx.remark(Remark {
        pass: PASS,
        name,
        kind,
        function: place.function(),
        place: Some(place),
        location,
        parts,
    });
}

/// Reports what was done. `parts` are joined into the message; their keys go to optimisation records.
pub fn passed(
    cx: Context,
    name: &str,
    function: Function,
    place: Option<Instruction>,
    parts: &[(&str, &str)],
) {
    remark(cx, RemarkKind::Passed, name, function, place, parts);
}

/// Reports what could not be done.
pub fn missed(
    cx: Context,
    name: &str,
    function: Function,
    place: Option<Instruction>,
    parts: &[(&str, &str)],
) {
    remark(cx, RemarkKind::Missed, name, function, place, parts);
}

/// Whether anyone will read what is found out about `function`.
pub fn wants_facts(cx: Context, function: Function) -> bool {
    cx.is_recording() || cx.wants_remarks(PASS, RemarkKind::Analysis, function)
}

/// Whether anyone will read what could not be done in `function`.
pub fn wants_refusals(cx: Context, function: Function) -> bool {
    cx.is_recording() || cx.wants_remarks(PASS, RemarkKind::Missed, function)
}

/// Reports a fact.
pub fn analysis(
    cx: Context,
    name: &str,
    function: Function,
    place: Option<Instruction>,
    parts: &[(&str, &str)],
) {
    remark(cx, RemarkKind::Analysis, name, function, place, parts);
}

/// Reports code that is valid, but likely not what was meant.
pub fn warn(cx: Context, name: &str, place: Instruction, message: &str) {
    analysis(cx, name, place.function(), Some(place), &[("String", message)]);
    let location = source::location(place);
    cx.record(|report| {
        report.diagnostics.push(Diagnostic { severity: Severity::Warning, message: message.into(), location })
    });
}

/// Notes that `coroutine` is not lowered here.
pub fn skip(cx: Context, coroutine: Function, reason: &str) {
    cx.record(|report| {
        report.skipped.push(Skipped {
            symbol: coroutine.name().into_owned(),
            name: coroutine.demangled_name(),
            location: source::definition(coroutine),
            reason: reason.to_owned(),
        })
    });
}
