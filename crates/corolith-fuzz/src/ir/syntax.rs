//! Structured programs over mutable variables, which the printer turns into SSA form.

use super::value::{Operator, Type};
use crate::recipe::Abi;
use crate::shrink::Tree;

/// The number of tasks that an async program runs side by side, on consecutive inputs.
pub const TASKS: u64 = 2;

/// An early exit is taken when its condition is a multiple of this.
pub const EXIT_ODDS: u64 = 3;

#[derive(Clone, Debug)]
pub struct Program {
    pub abi: Abi,
    /// The first takes the input, and is a coroutine only in async programs. Each calls later ones.
    pub functions: Vec<Function>,
    pub convention: Convention,
    /// Whether an async context is the last argument, not the first.
    pub context_last: bool,
    /// Whether an async context has the attribute `swiftasync`.
    pub context_marked: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Convention {
    C,
    Swift,
    SwiftTail,
}

#[derive(Clone, Debug, Default)]
pub struct Function {
    /// The parameters come first. The others start as zero.
    pub variables: Vec<Type>,
    pub parameter_count: usize,
    pub yielded: Vec<Type>,
    pub resumed: Vec<Type>,
    /// The variables whose last values are returned.
    pub results: Vec<Variable>,
    pub error_slot: Option<ErrorSlot>,
    /// The size of the retcon buffer, or of the header of the async context.
    pub storage_size: u64,
    pub storage_alignment: u64,
    /// Whether callers move the buffer between calls, so that no address in it may be kept.
    pub is_moved: bool,
    /// Whether a retcon ramp lacks `noinline`.
    pub may_be_inlined: bool,
    /// Whether all exits lead to one `coro.end`.
    pub shares_end: bool,
    /// Whether `coro.end.async` makes the call that returns to the caller.
    pub ends_with_tail_call: bool,
    pub body: Block,
}

impl Function {
    pub fn parameters(&self) -> &[Type] {
        &self.variables[..self.parameter_count]
    }

    pub fn result_types(&self) -> Vec<Type> {
        self.results.iter().map(|&variable| self.variables[variable]).collect()
    }
}

/// Where a function keeps its `swifterror` value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorSlot {
    /// In the slot of its caller, who clears it before the first call, as Swift's convention demands.
    Parameter,
    Alloca,
}

pub type Variable = usize;

/// An array of words in memory.
#[derive(Clone, Copy, Debug)]
pub struct Local {
    pub id: usize,
    pub words: u64,
    pub alignment: u64,
    pub storage: Storage,
    /// Whether opaque functions get its address.
    pub escapes: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Storage {
    Alloca,
    /// With lifetime markers.
    MarkedAlloca,
    /// From `coro.alloca.alloc`.
    Dynamic,
}

/// A word of a local.
#[derive(Clone, Debug)]
pub struct Place {
    pub local: Local,
    /// Taken modulo the length.
    pub index: Box<Expr>,
    /// Whether the access uses the address that an opaque function returned.
    pub through_alias: bool,
}

#[derive(Clone, Debug)]
pub enum Expr {
    Constant(Type, u64),
    Variable(Variable),
    Binary(Operator, Box<Expr>, Box<Expr>),
    /// The operand's digest, spread over the type.
    Convert(Type, Box<Expr>),
    /// The operand's digest, hidden from the optimiser.
    Opaque(Box<Expr>),
    Load(Place),
    Error,
}

pub type Block = Vec<Stmt>;

/// Where a word is needed, an expression of any type stands for its digest.
#[derive(Clone, Debug)]
pub enum Stmt {
    Assign(Variable, Expr),
    Record(Expr),
    Store(Place, Expr),
    /// An opaque function records each word and adds one to it.
    Touch(Local),
    SetError(Expr),
    /// An opaque function records the error and replaces it.
    Throw(Expr),
    /// Runs the arm that the selector names, modulo their number.
    Branch(Expr, Vec<Block>),
    /// Runs `1 + trips % 3` times, and counts in the variable.
    Loop {
        trips: Expr,
        counter: Variable,
        body: Block,
    },
    BreakIf(Expr),
    ReturnIf(Expr),
    /// The local's words start as `first`, `first + 1` and so on.
    Scope {
        local: Local,
        first: Expr,
        body: Block,
    },
    /// A retcon coroutine that is resumed abnormally runs `cleanup` and returns. An async one waits
    /// in the run queue, and is resumed with the complement of the word it yielded.
    Suspend {
        yielded: Vec<Expr>,
        resumed: Vec<Variable>,
        cleanup: Block,
    },
    Consume(Consume),
    Await {
        call: Call,
        prepared: bool,
        size_replaced: bool,
    },
}

#[derive(Clone, Debug)]
pub struct Call {
    pub callee: usize,
    pub arguments: Vec<Expr>,
    pub results: Vec<Variable>,
}

/// Runs `body` at each suspend of a retcon coroutine. Leaving it early resumes the coroutine
/// abnormally, with zeros, and drops its results.
#[derive(Clone, Debug)]
pub struct Consume {
    pub call: Call,
    pub yielded: Vec<Variable>,
    pub resumed: Vec<Expr>,
    /// The resumption with the number `limit % 4`, counting from zero, is abnormal.
    pub limit: Expr,
    pub buffer_is_alloca: bool,
    pub body: Block,
}

impl Stmt {
    /// Adds the variables that this statement may change.
    pub fn collect_assigned(&self, assigned: &mut Vec<Variable>) {
        let (variables, blocks) = match self {
            Self::Assign(variable, _) => (vec![*variable], Default::default()),
            Self::Branch(_, arms) => (Vec::new(), arms.as_slice()),
            Self::Loop { counter, body, .. } => (vec![*counter], std::slice::from_ref(body)),
            Self::Scope { body, .. } => (Vec::new(), std::slice::from_ref(body)),
            Self::Suspend { resumed, cleanup, .. } => (resumed.clone(), std::slice::from_ref(cleanup)),
            Self::Consume(Consume { call, yielded, body, .. }) => {
                ([call.results.as_slice(), yielded].concat(), std::slice::from_ref(body))
            }
            Self::Await { call, .. } => (call.results.clone(), Default::default()),
            _ => return,
        };
        assigned.extend(variables);
        blocks.iter().flatten().for_each(|statement| statement.collect_assigned(assigned));
    }
}

impl Tree for Program {
    type Stmt = Stmt;

    fn bodies_mut(&mut self) -> Vec<&mut Block> {
        self.functions.iter_mut().rev().map(|function| &mut function.body).collect()
    }

    fn blocks_mut(statement: &mut Stmt) -> Vec<&mut Block> {
        match statement {
            Stmt::Branch(_, arms) => arms.iter_mut().collect(),
            Stmt::Loop { body, .. }
            | Stmt::Scope { body, .. }
            | Stmt::Suspend { cleanup: body, .. }
            | Stmt::Consume(Consume { body, .. }) => vec![body],
            _ => Vec::new(),
        }
    }
}
