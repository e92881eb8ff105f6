//! Reads, chooses and applies the fusions of one level, and tells the user what has come of them.

use super::account::Account;
use super::counts::{self, TakenCalls};
use super::excerpt::Excerpts;
use super::read::joins::Join;
use super::read::runs::Level;
use super::{apply, choose, read};
use crate::analysis::budget::Budget;
use crate::analysis::code_size::weight;
use crate::analysis::frames::Known;
use crate::analysis::stack;
use crate::context::Context;
use crate::findings::Finding;
use crate::ir::intrinsic::{Calls, Intrinsic, UNSPLIT};
use crate::ir::tags::{FUSED, UNFUSABLE};
use crate::report::calls;
use crate::report::diagnosis::{self, fusion};
use crate::report::obstacle::Hindrance;
use crate::{Map, Set};
use corolith_llvm::{Block, Function, Instruction};
use corolith_place::{Form, Run};
use std::cell::LazyCell;

/// What fusion has done and left in one function. A frame's alloca may be gone by the next level, so a frame
/// that is left goes by the symbol of its coroutine.
#[derive(Default)]
pub struct Fusing {
    reported: Set<(Instruction, String)>,
    refused: Map<String, Hindrance>,
    /// The frames of the joins that have been tried in vain.
    unjoined: Map<String, Finding>,
    pub excerpts: Excerpts,
    pub has_fused: bool,
}

impl Fusing {
    /// Fuses the calls of `level` that are in sight. Returns whether there were any.
    pub fn level(&mut self, account: &mut Account, level: Level) -> bool {
        let (cx, function) = (account.cx, account.function);
        if !cx.options().fuse {
            return false;
        }
        // LLVM's inliner then judges the direct calls like any others.
        if function.attributes().has("optsize") {
            self.refuse(unfused_frames(function), Hindrance::ForSize);
            return false;
        }
        let reading = read::runs::read(account, level, &mut self.excerpts);
        self.refused
            .extend(reading.hindered.into_iter().map(|(frame, hindrance)| (frame.symbol(), hindrance)));
        self.refuse(reading.never_resumed, Hindrance::NeverRun);
        let choices = choose(cx, &reading.runs);
        account.hold_forms(&reading.runs, &choices);
        let mut changed = false;
        let chosen = reading.ways.iter().zip(&choices);
        let taken: Vec<_> =
            chosen.map(|((_, ways), choice)| TakenCalls::of(cx, &ways[choice.ok()?])).collect();
        for (((frame, mut ways), choice), taken) in reading.ways.into_iter().zip(choices).zip(taken) {
            match choice {
                Ok(index) => {
                    let way = ways.swap_remove(index);
                    let frames = way.resumed();
                    if apply::fuse(account, way) {
                        changed = true;
                        taken.into_iter().for_each(TakenCalls::deduct);
                        frames
                            .into_iter()
                            .for_each(|(frame, has_detour)| self.note_fused(cx, frame, has_detour));
                    }
                }
                Err(reason) if level == Level::Resumes => {
                    _ = self.refused.insert(frame.symbol(), Hindrance::Placer(reason))
                }
                Err(_) => {}
            }
        }
        self.has_fused |= changed;
        changed
    }

    /// Fuses one join, if any can be. Returns whether it has.
    pub fn join(&mut self, account: &mut Account) -> bool {
        let (cx, function) = (account.cx, account.function);
        let can_be_copied = || function.blocks().all(|block| block.address().is_none());
        let is_wanted =
            cx.options().fuse && function.attributes().has(UNSPLIT) && !function.attributes().has("optsize");
        let mut candidates = if is_wanted { read::joins::candidates(cx, function) } else { Vec::new() };
        candidates.retain(|&(suspend, _)| !suspend.is_tagged(UNFUSABLE) && can_be_copied());
        let mut budget = LazyCell::new(|| Budget::of(function));
        candidates.into_iter().any(|(suspend, wait)| {
            let Some(join) = read::joins::read(&mut budget, suspend, wait) else { return false };
            let is_fused = cx.rewrite(function, || "fuse a join".into(), || self.try_join(account, &join));
            if !is_fused {
                suspend.set_tagged(UNFUSABLE, true);
            }
            is_fused
        })
    }

    fn try_join(&mut self, account: &mut Account, join: &Join) -> bool {
        let (cx, function) = (account.cx, account.function);
        let copy = function.duplicate();
        let copies: Map<Instruction, Instruction> =
            function.instructions().zip(copy.instructions()).collect();
        let [suspend, wait] = [join.suspend, join.wait].map(|call| copies[&*call].as_call().expect("a call"));
        let unshared: Vec<_> = join.unshared.iter().map(|local| copies[local]).collect();
        let opened = apply::join::open(&mut account.for_trial(copy), suspend, wait, &unshared);

        let growth = weight(copy).saturating_sub(weight(function));
        let stack = stack::bytes(copy).saturating_sub(stack::bytes(function));
        let form = Form { growth, largest: 0, stack, displaced: account.holdings.embedded };
        let runs =
            account.offer(vec![Run { is_hot: account.is_hot(*join.wait), forms: vec![form] }], u64::MAX);
        let choices = choose(cx, &runs);
        let opened =
            opened.and_then(|opened| choices[0].map(|_| opened).map_err(|it| (Hindrance::Placer(it), None)));
        let is_fused = opened.is_ok();
        if let Err((hindrance, cause)) = opened
            && diagnosis::is_wanted(cx, function)
        {
            let (finding, frames) = (hindrance.words().found_at(cause.as_slice()), join.unshared.iter());
            self.unjoined
                .extend(frames.filter_map(|local| Some((Known::at(**local)?.symbol(), finding.clone()))));
        }
        if let Ok(opened) = opened {
            let resumed = join.unshared.iter().filter(|local| opened.resumed.contains(&copies[*local]));
            resumed
                .filter_map(|local| Known::at(**local))
                .for_each(|frame| self.note_fused(cx, frame, false));
            [&join.reliance, &opened.reliance].into_iter().for_each(apply::keep);
            account.hold_forms(&runs, &choices);
            function.take_body(copy);
            self.has_fused = true;
        }
        cx.erase(copy);
        is_fused
    }

    fn note_fused(&mut self, cx: Context, frame: Known, has_detour: bool) {
        if self.reported.insert((frame.origin, frame.symbol())) {
            calls::fused(cx, frame, has_detour);
        }
    }

    fn refuse(&mut self, frames: impl IntoIterator<Item = Known>, hindrance: Hindrance) {
        frames.into_iter().for_each(|frame| _ = self.refused.entry(frame.symbol()).or_insert(hindrance));
    }

    /// Shows the last stage where loop nests may need restoring.
    pub fn tag_loops(&self, cx: Context, function: Function) {
        if self.has_fused {
            cx.invalidate(function);
            let branches = function.blocks().filter(|&block| cx.is_in_loop(block)).map(Block::terminator);
            branches.filter(|end| end.condition().is_some()).for_each(|end| end.set_tagged(FUSED, true));
        }
    }

    /// Says of each embedded frame that is still resumed why its code is not here.
    pub fn report(&self, cx: Context, function: Function, has_time: bool) {
        if !cx.options().fuse || !diagnosis::is_wanted(cx, function) {
            return;
        }
        let resumptions: Map<_, _> =
            counts::resumptions(function).map(|(call, frame)| (frame, *call)).collect();
        let find = |frame: Known| {
            let (joined, refused) = (self.unjoined.get(&frame.symbol()), self.refused.get(&frame.symbol()));
            let Some(&resumption) = resumptions.get(&frame) else {
                let (hindrance, hidden) = fusion::of_hidden_resume(frame)?;
                let is_join = hindrance == Hindrance::ResumedByAwaiter;
                return Some(match joined {
                    _ if function.attributes().has("optsize") => {
                        Finding { advice: None, ..Hindrance::ForSize.words().found_at(&[]) }
                    }
                    Some(joined) if is_join => joined.clone(),
                    // Nobody has tried to bring the handle into sight.
                    None if !has_time && (is_join || hindrance == Hindrance::ResumedFromMemory) => {
                        Hindrance::CompileTime.words().found_at(&[])
                    }
                    _ => hidden,
                });
            };
            let unnoted = if has_time { Hindrance::NotInlinable } else { Hindrance::CompileTime };
            Some(fusion::of_refusal(frame, refused.copied().unwrap_or(unnoted), resumption))
        };
        for frame in function.entry().instructions().filter_map(|local| Known::at(*local)) {
            if frame.is_embedded() {
                calls::not_fused(cx, frame, || find(frame));
            }
        }
    }
}

/// Lets each join be tried again.
pub fn forget_joins(function: Function) {
    Calls::of(function).to(Intrinsic::Suspend).for_each(|suspend| suspend.set_tagged(UNFUSABLE, false));
}

fn unfused_frames(function: Function) -> Set<Known> {
    counts::resumptions(function).map(|(_, frame)| frame).collect()
}
