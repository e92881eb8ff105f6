//! Makes a failing case smaller.

use crate::case::Case;
use crate::syntax::{Block, Program, Stmt};
use anyhow::Result;

/// Deletes and unwraps statements for as long as the case is well defined and `fails`.
///
/// A deleted declaration may leave uses behind, so `fails` must not accept ill-formed programs.
pub fn shrink(mut case: Case, mut fails: impl FnMut(&Case) -> Result<bool>) -> Result<Case> {
    loop {
        let mut progressed = false;
        let mut position = 0;
        'statements: while let Some(variants) = simpler_programs(&case.program, position) {
            for program in variants {
                let (candidate, _) = Case::observe(case.seed, program);
                if !candidate.runs.is_empty() && fails(&candidate)? {
                    (case, progressed) = (candidate, true);
                    continue 'statements;
                }
            }
            position += 1;
        }
        if !progressed {
            return Ok(case);
        }
    }
}

/// The program with one statement deleted, or replaced by one of its blocks.
fn simpler_programs(program: &Program, position: usize) -> Option<Vec<Program>> {
    let mut replacements = vec![Block::new()];
    edit(&mut program.clone(), position, |block, index| {
        replacements.extend(block[index].blocks_mut().into_iter().map(std::mem::take));
    })?;
    replacements.dedup_by(|next, previous| next.is_empty() && previous.is_empty());
    let replace = |replacement: Block| {
        let mut program = program.clone();
        edit(&mut program, position, |block, index| drop(block.splice(index..=index, replacement)))?;
        Some(program)
    };
    replacements.into_iter().map(replace).collect()
}

/// Applies `change` to the statement at `position`, or returns `None` if there are fewer.
fn edit(program: &mut Program, mut position: usize, change: impl FnOnce(&mut Block, usize)) -> Option<()> {
    let bodies = program.coroutines.iter_mut().map(|coroutine| &mut coroutine.body);
    let mut pending: Vec<_> = bodies.rev().chain([&mut program.driver]).collect();
    while let Some(block) = pending.pop() {
        if position < block.len() {
            // Backwards, so that uses go before their declarations.
            let index = block.len() - 1 - position;
            change(block, index);
            return Some(());
        }
        position -= block.len();
        pending.extend(block.iter_mut().flat_map(Stmt::blocks_mut));
    }
    None
}
