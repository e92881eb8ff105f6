//! What every stage is handed: LLVM's services and cached analyses, the options, and all that lasts from one
//! pass to the next.

use crate::findings::Findings;
use crate::ledger::Ledger;
use crate::options::{Changes, Options};
use corolith_llvm::{Function, Host};
use corolith_report::Report;
use std::cell::{Cell, RefCell};
use std::io::{Write, stderr};
use std::ops::Deref;
use std::rc::Rc;

/// The state of one pipeline. Its passes share it, and run on one thread.
pub struct Shared {
    /// As they were given, and as they are for the present module.
    given: Options,
    options: RefCell<Rc<Options>>,
    /// There is none unless someone wants it.
    report: RefCell<Option<Report>>,
    pub(crate) ledger: RefCell<Ledger>,
    pub(crate) findings: RefCell<Findings>,
    /// How many rewrites have been made.
    rewrites: Cell<u64>,
}

impl Shared {
    pub fn new(options: Options) -> Shared {
        Shared {
            options: RefCell::new(Rc::new(options.clone())),
            given: options,
            report: RefCell::default(),
            ledger: RefCell::default(),
            findings: RefCell::default(),
            rewrites: Cell::default(),
        }
    }

    /// Starts a report, in place of any that was not taken.
    pub fn begin_report(&self) {
        self.report.replace(Some(Report::default()));
    }

    pub fn take_report(&self) -> Option<Report> {
        self.report.take()
    }

    /// A host may use one pipeline for several modules, and each must come out as if it were the first.
    pub(crate) fn begin_module(&self, changes: Option<Changes>) {
        let options = changes.and_then(|changes| self.given.with(changes));
        self.options.replace(Rc::new(options.unwrap_or_else(|| self.given.clone())));
        self.ledger.take();
        self.findings.take();
        self.rewrites.take();
    }
}

#[derive(Clone, Copy)]
pub struct Context<'a> {
    host: Host,
    pub shared: &'a Shared,
    options: &'a Options,
    /// Whether the function at hand is a copy that will be thrown away.
    pub is_trial: bool,
}

impl Deref for Context<'_> {
    type Target = Host;

    fn deref(&self) -> &Host {
        &self.host
    }
}

impl<'a> Context<'a> {
    pub fn enter<T>(host: Host, shared: &Shared, stage: impl FnOnce(Context) -> T) -> T {
        let options = shared.options.borrow().clone();
        stage(Context { host, shared, options: &options, is_trial: false })
    }

    pub fn for_trial(self) -> Context<'a> {
        Context { is_trial: true, ..self }
    }

    pub fn options(self) -> &'a Options {
        self.options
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

    /// Makes one optional change to `function`, unless the option `rewrite-limit` forbids it. `edit` tells
    /// whether it has changed anything, and so does this. `title` says what it is about to do.
    pub fn rewrite(
        self,
        function: Function,
        title: impl FnOnce() -> String,
        edit: impl FnOnce() -> bool,
    ) -> bool {
        let (options, number) = (self.options(), self.shared.rewrites.get() + 1);
        let is_counted = !self.is_trial;
        if is_counted && options.rewrite_limit.is_some_and(|limit| number > limit) {
            return false;
        }
        let before =
            (is_counted && options.dump_rewrite == Some(number)).then(|| function.value().to_string());
        let title = (is_counted && options.rewrite_limit.is_some() || before.is_some()).then(title);
        if !edit() {
            return false;
        }
        self.invalidate(function);
        self.shared.rewrites.set(self.shared.rewrites.get() + u64::from(is_counted));
        if let Some(title) = title {
            let dump = before.map(|before| format!("; before\n{before}\n; after\n{}\n", function.value()));
            // A closed pipe is no reason to fail a build.
            _ = write!(
                stderr(),
                "corolith: rewrite {number} in '{}': {title}\n{}",
                function.name(),
                dump.unwrap_or_default()
            );
        }
        true
    }
}
