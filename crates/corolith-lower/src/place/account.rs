//! Keeps count of what placing costs one function, and of what the module can still afford.

use super::expose::fields;
use crate::Set;
use crate::analysis::code_size::weight;
use crate::analysis::{heat, stack};
use crate::context::Context;
use crate::ir::intrinsic::UNSPLIT;
use crate::ir::marker::Marker;
use crate::ir::tags::{CONFINED, HOLDINGS, Holdings, OPEN_CIRCLE, UNSHARED};
use crate::ledger::Ledger;
use crate::limits::{RECURSIVE_STACK, VISITS};
use crate::prepare::{numbered_addresses, thread_identity};
use corolith_llvm::{Call, Function, Instruction};
use corolith_place::{Choices, Form, Placement, Run, Runs};
use std::cell::{OnceCell, RefMut};

pub struct Account<'a> {
    pub cx: Context<'a>,
    pub function: Function,
    pub holdings: Holdings,
    /// Its weight, as far as the ledger knows.
    size: i64,
    /// What it has gained in this visit.
    gained: i64,
    is_first_visit: bool,
    is_repeated: OnceCell<bool>,
    /// The functions that nothing will need any more, and that the ledger has been told of.
    written_off: Set<Function>,
}

impl<'a> Account<'a> {
    /// Counts a visit, unless the function has had all its visits.
    pub fn open(cx: Context<'a>, function: Function) -> Option<Account<'a>> {
        let earlier = HOLDINGS.get(function.attributes());
        let mut holdings =
            earlier.unwrap_or_else(|| Holdings { stack: stack::gained(function), ..Holdings::default() });
        holdings.visits = Some(holdings.visits + 1).filter(|&visits| visits <= VISITS)?;
        let account = Account::new(cx, function, holdings, earlier.is_none());
        account.ledger().visited += if account.is_first_visit { account.size } else { 0 };
        Some(account)
    }

    /// One for a copy of the function, whose growth costs nothing.
    pub fn for_trial(&self, copy: Function) -> Account<'a> {
        Account::new(self.cx.for_trial(), copy, self.holdings, false)
    }

    fn new(cx: Context<'a>, function: Function, holdings: Holdings, is_first_visit: bool) -> Account<'a> {
        HOLDINGS.set(function.attributes(), &holdings);
        cx.invalidate(function);
        let size = weight(function) as i64;
        Account {
            cx,
            function,
            holdings,
            size,
            gained: 0,
            is_first_visit,
            is_repeated: OnceCell::new(),
            written_off: Set::default(),
        }
    }

    pub fn close(mut self) {
        self.settle();
        for local in self.function.entry().instructions() {
            [UNSHARED, OPEN_CIRCLE].into_iter().for_each(|tag| local.set_tagged(tag, false));
        }
        if !self.function.attributes().has(UNSPLIT) {
            confine(self.function);
        }
    }

    fn ledger(&self) -> RefMut<'a, Ledger> {
        self.cx.shared.ledger.borrow_mut()
    }

    /// Tells the ledger of code that the function has gained. A net loss pays for nothing else: it is mostly markers
    /// that have gone, whose work the split's code now does.
    pub fn grow(&mut self, weight: i64) {
        let charged = self.gained.max(0);
        self.size += weight;
        self.gained += weight;
        self.ledger().growth += if self.cx.is_trial { 0 } else { self.gained.max(0) - charged };
    }

    fn settle(&mut self) {
        self.grow(weight(self.function) as i64 - self.size);
    }

    /// Tells the ledger that `unused` will not be in the output, which saves `weight`.
    pub fn write_off(&mut self, unused: Function, weight: u64) {
        if self.written_off.insert(unused) {
            self.ledger().growth -= weight as i64;
        }
    }

    /// Tells the ledger of a new function.
    pub fn add_to_module(&self, weight: u64) {
        self.ledger().growth += weight as i64;
    }

    pub fn tidy_excerpt(&self, excerpt: Function) {
        tidy(self.cx, excerpt);
        self.ledger().note_tidying(weight(excerpt) as i64, 1);
    }

    pub fn has_written_off(&self, function: Function) -> bool {
        self.written_off.contains(&function)
    }

    /// Tidies a function that LLVM has not simplified yet. What that removes was never the function's own code.
    pub fn tidy_first(&mut self) {
        self.repin();
        tidy(self.cx, self.function);
        self.ledger().note_tidying(self.size, 1);
        let before = std::mem::replace(&mut self.size, weight(self.function) as i64);
        if self.is_first_visit {
            self.ledger().visited += self.size - before;
        }
    }

    /// Cleans up after inlining, enough to see through the inlined code.
    pub fn tidy(&mut self) {
        self.repin();
        self.ledger().note_tidying(weight(self.function) as i64, 1);
        tidy(self.cx, self.function);
        self.settle();
    }

    /// Returns whether anything changed.
    pub fn forward_fields(&self) -> bool {
        self.cx.rewrite(
            self.function,
            || "forward the fields of frames".into(),
            || fields::forward(self.function),
        )
    }

    /// Tidies just enough to carry what is stored to where it is loaded.
    pub fn forward(&mut self) {
        self.repin();
        self.ledger().note_tidying(weight(self.function) as i64 / 2, 1);
        self.forward_fields();
        self.cx.run(
            self.function,
            "sroa<modify-cfg>,gvn,instcombine<no-verify-fixpoint>,simplifycfg,gvn,simplifycfg",
        );
        self.settle();
    }

    /// Readies a coroutine for its split. Fused code gains from all of LLVM's simplification.
    pub fn finish_coroutine(&mut self, has_fused: bool) {
        if !has_fused {
            return self.tidy();
        }
        self.repin();
        self.ledger().note_tidying(weight(self.function) as i64, 2);
        self.cx.simplify(self.function);
    }

    /// Tells the optimiser of the suspends that code which was inlined into a coroutine now lies between.
    fn repin(&self) {
        if self.function.attributes().has(UNSPLIT) {
            thread_identity::pin_coroutine(self.cx, self.function);
            numbered_addresses::tag_locals(self.function);
        }
    }

    /// Whether the function can be tidied `times` more.
    pub fn has_time(&self, times: i64) -> bool {
        let can_tidy = |is_hot| self.ledger().can_tidy(self.size, times, is_hot);
        can_tidy(false) || can_tidy(true) && self.has_hot_code()
    }

    fn has_hot_code(&self) -> bool {
        self.cx.invalidate(self.function);
        let runs = |call: &Call| {
            matches!(Marker::of(call.value()), Some(Marker::Resume | Marker::Transfer | Marker::Destroy))
        };
        self.function.calls().into_iter().filter(runs).any(|call| self.is_hot(*call))
    }

    /// The weight that the function may still gain.
    pub fn room(&self, is_hot: bool) -> u64 {
        self.ledger().room(is_hot)
    }

    pub fn is_hot(&self, place: Instruction) -> bool {
        heat::by_profile(self.cx, place.block()).unwrap_or_else(|| {
            self.cx.is_in_loop(place.block())
                || *self.is_repeated.get_or_init(|| heat::is_repeated(self.cx, self.function))
        })
    }

    /// Puts `runs` before the placer, with the room that there is for them.
    pub fn offer(&self, runs: Vec<Run>, size_limit: u64) -> Runs {
        let wanted = stack_of(runs.iter().flat_map(|run| run.forms.iter().copied()), self.holdings.embedded);
        Runs {
            hot_room: self.room(true),
            cold_room: self.room(false),
            size_limit,
            stack_room: if wanted == 0 { 0 } else { stack::room_for(self.cx, self.function, wanted) },
            embedded: self.holdings.embedded,
            runs,
        }
    }

    pub fn hold<P>(&mut self, placement: &Placement<P>) {
        self.holdings.embedded += placement.embedded;
        self.holdings.slack = placement.slack;
        self.hold_stack(placement.stack);
    }

    pub fn hold_forms(&mut self, runs: &Runs, choices: &Choices) {
        let chosen = runs.runs.iter().zip(choices).filter_map(|(run, choice)| Some(run.forms[choice.ok()?]));
        self.hold_stack(stack_of(chosen, runs.embedded));
    }

    fn hold_stack(&mut self, bytes: u64) {
        self.holdings.stack = stack::gained(self.function) + bytes;
        HOLDINGS.set(self.function.attributes(), &self.holdings);
    }
}

/// The native stack that `forms` need together, in a function whose frame holds `embedded` bytes of children.
fn stack_of(forms: impl Iterator<Item = Form> + Clone, embedded: u64) -> u64 {
    let displaced: u64 = forms.clone().map(|form| form.displaced).sum();
    forms.map(|form| form.stack).max().unwrap_or(0) + displaced.min(embedded)
}

pub fn tidy(cx: Context, function: Function) {
    cx.run(
        function,
        "sroa<modify-cfg>,early-cse<memssa>,simplifycfg,instcombine<no-verify-fixpoint>,jump-threading,\
         gvn,sccp,instcombine<no-verify-fixpoint>,jump-threading,adce,simplifycfg,sroa<modify-cfg>",
    );
}

/// Notes a function that needs no placing. It takes time to compile too.
pub fn pass_over(cx: Context, function: Function) {
    if !HOLDINGS.is_on(function.attributes()) {
        cx.shared.ledger.borrow_mut().passed_over += weight(function) as i64;
    }
}

/// Marks a coroutine as visited, so that its parts do not count as new code.
pub fn begin_split(coroutine: Function) {
    HOLDINGS.set(coroutine.attributes(), &HOLDINGS.get(coroutine.attributes()).unwrap_or_default());
}

/// Keeps LLVM from inlining what a function has gained into one that could not have.
pub fn confine(function: Function) {
    let is_decided = ["alwaysinline", "noinline"].iter().any(|name| function.attributes().has(name));
    if !is_decided && stack::gained(function) > RECURSIVE_STACK {
        ["noinline", CONFINED].iter().for_each(|name| function.attributes().add(name));
    }
}
