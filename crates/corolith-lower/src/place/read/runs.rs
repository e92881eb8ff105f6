//! Reads the calls that resume or destroy embedded frames, and the ways in which each could be fused.
//!
//! With all its continuations inlined, a frame is an ordinary local, which LLVM breaks up into
//! values. A generator becomes a loop, and a task that never really suspends a plain call.

use super::is_discardable;
use super::relay::{Relay, Search};
use super::step::Prover;
use crate::analysis::code_size::weight;
use crate::analysis::footprint::Surveyor;
use crate::analysis::frames::{Known, known_calls};
use crate::analysis::paths::usual_blocks;
use crate::analysis::stack;
use crate::ir::header::Slot;
use crate::ir::intrinsic::UNSPLIT;
use crate::ir::marker::Marker;
use crate::ir::tags::{RAMP, is_never_inlined};
use crate::limits::{CALL_SIZE, ENDING_SIZE};
use crate::place::account::Account;
use crate::place::apply::relocate::Relocation;
use crate::place::counts;
use crate::place::excerpt::{Ending, Excerpts};
use crate::report::obstacle::Hindrance;
use crate::{Map, Set};
use corolith_llvm::{Call, Function};
use corolith_place::{Form, Run, Runs};
use std::cell::LazyCell;
use std::rc::Rc;

/// The calls that one level is about.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Level {
    Resumes,
    Destroys,
    /// Of frames that are not embedded here, and never will be.
    LastDestroys,
}

impl Level {
    fn slot(self) -> Slot {
        if self == Level::Resumes { Slot::Resume } else { Slot::Destroy }
    }
}

pub struct Reading {
    pub runs: Runs,
    /// For each run, its frame and what each of its forms stands for.
    pub ways: Vec<(Known, Vec<Way>)>,
    /// The frames that get no run for a call that resumes them, and why.
    pub hindered: Vec<(Known, Hindrance)>,
    /// The frames that get no run, since the profile says that they are not resumed here.
    pub never_resumed: Set<Known>,
}

pub struct Way {
    pub frame: Known,
    pub edit: Edit,
    /// A function that no other code needs, and the weight of what goes with it.
    pub replaces: Option<(Function, u64)>,
}

pub enum Edit {
    Inline(Slot, Vec<Call>),
    /// The transfer marker, and what runs in its place.
    Transfer(Call, Relay),
    Relocate(Box<Relocation>),
    End(Call, Rc<Ending>),
}

impl Way {
    /// The frames whose resume functions it copies, and whether each has a detour.
    pub fn resumed(&self) -> Vec<(Known, bool)> {
        match &self.edit {
            Edit::Inline(Slot::Resume, _) => vec![(self.frame, false)],
            Edit::Transfer(_, relay) => relay.frames(),
            _ => Vec::new(),
        }
    }

    /// Each copy of a function that it makes.
    fn copies(&self) -> Vec<Function> {
        match &self.edit {
            Edit::Inline(slot, calls) => vec![self.frame.function(*slot); calls.len()],
            Edit::Transfer(_, relay) => relay.copies(),
            Edit::Relocate(relocation) => vec![self.frame.function(Slot::Destroy); relocation.copies()],
            Edit::End(_, ending) => vec![ending.function],
        }
    }
}

pub fn read(account: &Account, level: Level, excerpts: &mut Excerpts) -> Reading {
    let (function, slot) = (account.function, level.slot());
    account.cx.invalidate(function);
    let mut by_frame = Map::<Known, Vec<Call>>::default();
    for (call, frame) in known_calls(function, slot) {
        // A frame on the heap may yet be embedded in a caller, which must then see its destroy.
        let is_settled = frame.is_own() || function.attributes().has(UNSPLIT);
        let is_due = if level == Level::LastDestroys {
            !frame.is_embedded() && is_settled
        } else {
            frame.is_embedded()
        };
        if is_due && !call.is_must_tail() {
            by_frame.entry(frame).or_default().push(call);
        }
    }
    let mut reader = Reader {
        account,
        surveyor: Surveyor::new(function),
        costs: Map::default(),
        replaced: Map::default(),
        runs: Vec::new(),
        ways: Vec::new(),
        hindered: Vec::new(),
        never_resumed: counts::never_resumed(account.cx, function),
    };
    match slot {
        Slot::Resume => {
            reader.transfers(excerpts);
            by_frame.into_iter().for_each(|(frame, calls)| reader.resumes(frame, calls));
        }
        Slot::Destroy => reader.destroys(by_frame, excerpts),
    }
    let runs = account.offer(reader.runs, account.cx.options().fusion_limit as u64);
    Reading { runs, ways: reader.ways, hindered: reader.hindered, never_resumed: reader.never_resumed }
}

struct Reader<'a, 'b> {
    account: &'a Account<'b>,
    surveyor: Surveyor,
    /// What one copy of each function takes. There is none if it cannot be inlined here.
    costs: Map<Function, Option<Form>>,
    /// The one frame that may claim to replace each function.
    replaced: Map<Function, Option<Known>>,
    runs: Vec<Run>,
    ways: Vec<(Known, Vec<Way>)>,
    hindered: Vec<(Known, Hindrance)>,
    never_resumed: Set<Known>,
}

impl Reader<'_, '_> {
    fn transfers(&mut self, excerpts: &mut Excerpts) {
        let markers = Marker::Transfer.calls_in(self.account.function);
        let search = LazyCell::new(|| Search::new(self.account.function));
        let mut prover = Prover { account: self.account, excerpts };
        for marker in markers {
            let Some(frame) = Known::behind(marker.operand(0)).filter(|child| child.is_embedded()) else {
                continue;
            };
            let relay = search.relay(&mut prover, &mut self.surveyor.budget, marker, frame);
            let Ok(relay) = relay.map_err(|hindrance| self.hindered.push((frame, hindrance))) else {
                continue;
            };
            let is_whole = frame.runs_through() && relay.step.code.detour.is_none();
            let alone = relay.without_sources().map(|relay| Edit::Transfer(marker, relay));
            let edits = [Edit::Transfer(marker, relay)].into_iter().chain(alone).collect();
            self.offer(frame, self.account.is_hot(*marker), is_whole.then_some(Slot::Resume), edits);
        }
    }

    fn resumes(&mut self, frame: Known, calls: Vec<Call>) {
        // Each copy of one that resumes itself would bring a further call to fuse.
        let resume = frame.function(Slot::Resume);
        if Marker::Resume.calls_in(resume).iter().any(|call| call.operand(0) == resume.parameter(0)) {
            return self.hindered.push((frame, Hindrance::ResumesItself));
        }
        let is_hot = calls.iter().any(|&call| self.account.is_hot(*call));
        let in_loops: Vec<_> =
            calls.iter().copied().filter(|call| self.account.cx.is_in_loop(call.block())).collect();
        // Unless the frame can be broken up, fusing saves only the call.
        let can_break_up = self.surveyor.footprint(frame.origin).is_ok();
        let is_worthwhile = can_break_up || self.is_within(frame.function(Slot::Resume), CALL_SIZE);
        let is_partial = !in_loops.is_empty() && (!is_worthwhile || in_loops.len() < calls.len());
        let is_futile = !is_worthwhile && !is_partial && self.cost(resume).is_some();
        self.hindered.extend(is_futile.then_some((frame, Hindrance::SavesOnlyTheCall)));
        let choices = is_worthwhile.then_some(calls).into_iter().chain(is_partial.then_some(in_loops));
        let edits = choices.map(|calls| Edit::Inline(Slot::Resume, calls)).collect();
        self.offer(frame, is_hot, can_break_up.then_some(Slot::Resume), edits);
    }

    fn destroys(&mut self, by_frame: Map<Known, Vec<Call>>, excerpts: &mut Excerpts) {
        let (cx, function) = (self.account.cx, self.account.function);
        let usual = LazyCell::new(|| usual_blocks(function));
        for (frame, calls) in by_frame {
            let is_hot = calls.iter().any(|&call| self.account.is_hot(*call));
            if frame.is_embedded() && self.whole_destroys(frame, is_hot, &calls) {
                continue;
            }
            for call in calls {
                let is_frequent = usual.contains(&call.block())
                    && (function.attributes().has(UNSPLIT) || frame.is_own() || cx.is_in_loop(call.block()));
                let ending = is_frequent
                    .then(|| excerpts.ending(self.account, &mut self.surveyor.budget, frame, call));
                if let Some(ending) =
                    ending.flatten().filter(|ending| self.is_within(ending.function, ENDING_SIZE))
                {
                    self.offer(frame, is_hot, None, vec![Edit::End(call, ending)]);
                }
            }
        }
    }

    /// Returns whether there is any way to fuse all the `calls` that destroy an embedded frame.
    fn whole_destroys(&mut self, frame: Known, is_hot: bool, calls: &[Call]) -> bool {
        let relocation = Relocation::of(&mut self.surveyor, frame).map(|it| Edit::Relocate(Box::new(it)));
        let is_small = self.is_within(frame.function(Slot::Destroy), CALL_SIZE);
        let edits =
            relocation.into_iter().chain(is_small.then(|| Edit::Inline(Slot::Destroy, calls.to_vec())));
        self.offer(frame, is_hot, Some(Slot::Destroy), edits.collect())
    }

    fn cost(&mut self, callee: Function) -> Option<Form> {
        let (cx, function) = (self.account.cx, self.account.function);
        *self.costs.entry(callee).or_insert_with(|| {
            let (growth, stack) = (weight(callee), stack::bytes(callee));
            // A function that is inlined into itself changes from one copy to the next.
            let can_inline =
                callee != function && !is_never_inlined(callee) && cx.can_inline(function, callee);
            can_inline.then_some(Form {
                growth,
                largest: callee.instructions().count() as u64,
                stack,
                displaced: 0,
            })
        })
    }

    fn is_within(&mut self, callee: Function, limit: u64) -> bool {
        self.cost(callee).is_some_and(|form| form.largest <= limit)
    }

    /// Adds a run, unless none of `edits` is possible. The first leaves the frame no need of its function in `spares`.
    fn offer(&mut self, frame: Known, is_hot: bool, spares: Option<Slot>, edits: Vec<Edit>) -> bool {
        if self.never_resumed.contains(&frame) {
            return false;
        }
        let spared =
            spares.map(|slot| frame.function(slot)).filter(|&function| self.is_last_user(frame, function));
        let spared = spared.map(|function| {
            let repeated =
                frame.summary().and_then(|summary| summary.repeated).filter(|_| spares == Some(Slot::Resume));
            (function, weight(function) + repeated.unwrap_or(0))
        });
        let (mut forms, mut ways) = (Vec::new(), Vec::new());
        for (position, edit) in edits.into_iter().enumerate() {
            let way = Way { frame, edit, replaces: spared.filter(|_| position == 0) };
            if let Some(form) = self.form(&way) {
                forms.push(form);
                ways.push(way);
            }
        }
        let is_possible = !forms.is_empty();
        if is_possible {
            self.runs.push(Run { is_hot, forms });
            self.ways.push((frame, ways));
        }
        is_possible
    }

    fn form(&mut self, way: &Way) -> Option<Form> {
        let mut form = Form::default();
        for copy in way.copies() {
            let cost = self.cost(copy)?;
            form.growth += cost.growth;
            (form.largest, form.stack) = (form.largest.max(cost.largest), form.stack.max(cost.stack));
        }
        form.growth = form.growth.saturating_sub(way.replaces.map_or(0, |(_, weight)| weight));
        let bytes = |frame: Known| frame.origin.allocated_size().unwrap_or(0);
        match way.edit {
            Edit::Transfer(..) => {
                form.displaced = way
                    .resumed()
                    .into_iter()
                    .map(|(frame, _)| frame)
                    .filter(|frame| frame.runs_through())
                    .map(bytes)
                    .sum();
            }
            Edit::Relocate(_) => form.stack += bytes(way.frame),
            _ => {}
        }
        Some(form)
    }

    /// Whether no other function can make a frame that needs `continuation`. Only one frame is told so.
    fn is_last_user(&mut self, frame: Known, continuation: Function) -> bool {
        let account = self.account;
        let last = self.replaced.entry(continuation).or_insert_with(|| {
            let is_gone =
                |maker: Function| maker.attributes().has(RAMP) && is_discardable(maker) && !maker.is_used();
            let mut sites = frame
                .function(Slot::Destroy)
                .users()
                .filter(|&user| Marker::of(*user) == Some(Marker::Frame));
            (!account.has_written_off(continuation) && sites.all(|site| is_gone(site.function())))
                .then_some(frame)
        });
        last.take_if(|last| *last == frame).is_some()
    }
}
