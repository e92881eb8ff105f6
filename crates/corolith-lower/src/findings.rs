//! Gathers a [`Report`] from the stages, for a caller that wants one.
//!
//! LLVM's pass manager stands between the two and carries no data, but runs a module on one thread.

use crate::describe;
use corolith_llvm::Function;
use corolith_report::{Report, Skipped};
use std::cell::RefCell;

thread_local! {
    static REPORT: RefCell<Option<Report>> = const { RefCell::new(None) };
}

/// Starts a report, in place of any that was not finished.
pub fn begin() {
    REPORT.set(Some(Report::default()));
}

pub fn finish() -> Option<Report> {
    REPORT.take()
}

pub fn is_gathering() -> bool {
    REPORT.with_borrow(Option::is_some)
}

/// Runs `add` only if a report is being gathered.
pub fn record(add: impl FnOnce(&mut Report)) {
    REPORT.with_borrow_mut(|report| report.as_mut().map(add));
}

/// Notes that `coroutine` is not lowered here.
pub(crate) fn skip(coroutine: Function, reason: &str) {
    record(|report| {
        report.skipped.push(Skipped {
            symbol: coroutine.name().into_owned(),
            name: coroutine.demangled_name(),
            location: describe::definition(coroutine),
            reason: reason.to_owned(),
        })
    });
}
