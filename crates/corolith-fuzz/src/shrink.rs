//! Makes a failing case smaller.

use crate::case::{Case, Program};
use anyhow::Result;

/// A program as nested blocks of statements.
pub(crate) trait Tree: Clone {
    type Stmt: Clone;

    /// The last is shrunk first.
    fn bodies_mut(&mut self) -> Vec<&mut Vec<Self::Stmt>>;
    fn blocks_mut(statement: &mut Self::Stmt) -> Vec<&mut Vec<Self::Stmt>>;
}

/// Deletes and unwraps statements for as long as the case is well defined and `fails`.
///
/// A deleted declaration may leave uses behind, so `fails` must not accept ill-formed programs.
pub fn shrink(mut case: Case, mut fails: impl FnMut(&Case) -> Result<bool>) -> Result<Case> {
    loop {
        let mut progressed = false;
        let mut position = 0;
        'statements: while let Some(variants) = simpler_programs(&case.program, position) {
            for program in variants {
                let (candidate, _) = Case::observe(case.seed, case.style, program);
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

fn simpler_programs(program: &Program, position: usize) -> Option<Vec<Program>> {
    match program {
        Program::Cpp(tree) => simpler_trees(tree, position, Program::Cpp),
        Program::Ir(tree) => simpler_trees(tree, position, Program::Ir),
    }
}

/// The program with one statement deleted, or replaced by one of its blocks.
fn simpler_trees<T: Tree>(program: &T, position: usize, wrap: fn(T) -> Program) -> Option<Vec<Program>> {
    let mut replacements = vec![Vec::new()];
    edit(&mut program.clone(), position, |block, index| {
        replacements.extend(T::blocks_mut(&mut block[index]).into_iter().map(std::mem::take));
    })?;
    replacements.dedup_by(|next, previous| next.is_empty() && previous.is_empty());
    let replace = |replacement: Vec<T::Stmt>| {
        let mut program = program.clone();
        edit(&mut program, position, |block, index| drop(block.splice(index..=index, replacement)))?;
        Some(wrap(program))
    };
    replacements.into_iter().map(replace).collect()
}

/// Applies `change` to the statement at `position`, or returns `None` if there are fewer.
fn edit<T: Tree>(
    program: &mut T,
    mut position: usize,
    change: impl FnOnce(&mut Vec<T::Stmt>, usize),
) -> Option<()> {
    let mut pending = program.bodies_mut();
    while let Some(block) = pending.pop() {
        if position < block.len() {
            // Backwards, so that uses go before their declarations.
            let index = block.len() - 1 - position;
            change(block, index);
            return Some(());
        }
        position -= block.len();
        pending.extend(block.iter_mut().flat_map(T::blocks_mut));
    }
    None
}
