//! What every stage is handed: LLVM's services, the options, and all that lasts from one pass to the next.

use crate::options::Options;
use corolith_llvm::{Function, Host};
use corolith_report::Report;
use std::cell::RefCell;
use std::ops::Deref;

/// The state of one pipeline. Its passes share it, and run on one thread.
pub struct Shared {
    options: Options,
    /// There is none unless someone wants it.
    report: RefCell<Option<Report>>,
}

impl Shared {
    pub fn new(options: Options) -> Shared {
        Shared { options, report: RefCell::default() }
    }

    /// Starts a report, in place of any that was not taken.
    pub fn begin_report(&self) {
        self.report.replace(Some(Report::default()));
    }

    pub fn take_report(&self) -> Option<Report> {
        self.report.take()
    }
}

#[derive(Clone, Copy)]
pub struct Context<'a> {
    host: Host,
    pub shared: &'a Shared,
}

impl Deref for Context<'_> {
    type Target = Host;

    fn deref(&self) -> &Host {
        &self.host
    }
}

impl<'a> Context<'a> {
    pub fn new(host: Host, shared: &'a Shared) -> Context<'a> {
        Context { host, shared }
    }

    pub fn options(self) -> &'a Options {
        &self.shared.options
    }

    pub fn may_optimize(self, function: Function) -> bool {
        self.speed_level() > 0 && !function.attributes().has("optnone")
    }

    pub fn is_recording(self) -> bool {
        self.shared.report.borrow().is_some()
    }

    /// Runs `add` only if there is a report.
    pub fn record(self, add: impl FnOnce(&mut Report)) {
        self.shared.report.borrow_mut().as_mut().map(add);
    }
}
