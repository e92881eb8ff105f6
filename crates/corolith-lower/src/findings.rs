//! Gathers a [`Report`] from the stages, for a caller that wants one.
//!
//! LLVM's pass manager stands between the two and carries no data, but runs a module on one thread.

use corolith_report::Report;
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

/// Runs `add` only if a report is being gathered.
pub fn record(add: impl FnOnce(&mut Report)) {
    REPORT.with_borrow_mut(|report| report.as_mut().map(add));
}

/// Runs `trial` and leaves it out of the report.
pub fn without<T>(trial: impl FnOnce() -> T) -> T {
    let report = finish();
    let result = trial();
    REPORT.set(report);
    result
}
