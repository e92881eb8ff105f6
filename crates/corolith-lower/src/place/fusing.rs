//! Reads, chooses and applies the fusions of one level, and tells the user what has come of them.

use super::account::Account;
use super::counts::{self, TakenCalls};
use super::excerpt::Excerpts;
use super::{apply, choose, read};
use crate::analysis::frames::Known;
use crate::context::Context;
use crate::ir::header::Slot;
use crate::ir::tags::FUSED;
use crate::report::calls;
use crate::report::obstacle::Obstacle;
use crate::{Map, Set};
use corolith_llvm::{Block, Function, Instruction};

/// What fusion has done and left in one function. A frame's alloca may be gone by the next level, so a frame
/// that is left goes by the symbol of its coroutine.
#[derive(Default)]
pub struct Fusing {
    reported: Set<(Instruction, String)>,
    refused: Map<String, Obstacle>,
    pub excerpts: Excerpts,
    pub has_fused: bool,
}

impl Fusing {
    /// Fuses the calls through `slot` that are in sight. Returns whether there were any.
    pub fn level(&mut self, account: &mut Account, slot: Slot) -> bool {
        let (cx, function) = (account.cx, account.function);
        if !cx.options().fuse {
            return false;
        }
        // LLVM's inliner then judges the direct calls like any others.
        if function.attributes().has("optsize") {
            self.refuse(unfused_frames(function), Obstacle::ForSize);
            return false;
        }
        let reading = read::runs::read(account, slot, &mut self.excerpts);
        self.refuse(reading.unprofitable, Obstacle::SavesOnlyTheCall);
        self.refuse(reading.never_resumed, Obstacle::NeverRun);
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
                        frames.into_iter().for_each(|frame| self.note_fused(cx, frame));
                    }
                }
                Err(reason) if slot == Slot::Resume => {
                    _ = self.refused.insert(frame.symbol(), Obstacle::Placer(reason))
                }
                Err(_) => {}
            }
        }
        self.has_fused |= changed;
        changed
    }

    fn note_fused(&mut self, cx: Context, frame: Known) {
        if self.reported.insert((frame.origin, frame.symbol())) {
            calls::fused(cx, frame);
        }
    }

    fn refuse(&mut self, frames: impl IntoIterator<Item = Known>, obstacle: Obstacle) {
        frames.into_iter().for_each(|frame| _ = self.refused.entry(frame.symbol()).or_insert(obstacle));
    }

    /// Shows the last stage where loop nests may need restoring.
    pub fn tag_loops(&self, cx: Context, function: Function) {
        if self.has_fused {
            cx.invalidate(function);
            let branches = function.blocks().filter(|&block| cx.is_in_loop(block)).map(Block::terminator);
            branches.filter(|end| end.condition().is_some()).for_each(|end| end.set_tagged(FUSED, true));
        }
    }

    /// Says of each embedded frame that is still called why it is.
    pub fn report(&self, cx: Context, function: Function, has_time: bool) {
        let unnoted = if has_time { Obstacle::Unproven } else { Obstacle::CompileTime };
        for frame in unfused_frames(function).into_iter().filter(|_| cx.options().fuse) {
            let obstacle = self.refused.get(&frame.symbol()).copied().unwrap_or(unnoted);
            calls::not_fused(cx, frame, obstacle);
        }
    }
}

fn unfused_frames(function: Function) -> Set<Known> {
    counts::resumptions(function).map(|(_, frame)| frame).collect()
}
