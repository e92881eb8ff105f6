//! The tree of a program. Every function is a generator, and every value a 64-bit integer.

pub struct Generator {
    pub name: Name,
    pub parameters: Vec<Name>,
    pub body: Vec<Statement>,
}

pub struct Name {
    pub text: String,
    pub line: usize,
}

pub enum Statement {
    Let(Name, Expression),
    Assign(Name, Expression),
    Yield(Expression),
    If(Expression, Vec<Statement>),
    While(Expression, Vec<Statement>),
    For { variable: Name, generator: Name, arguments: Vec<Expression>, body: Vec<Statement> },
    Break { line: usize },
}

pub enum Expression {
    Number(u64),
    Variable(Name),
    Binary(Box<Expression>, Operator, Box<Expression>),
}

#[derive(Clone, Copy)]
pub enum Operator {
    Less,
    Add,
    Subtract,
    Multiply,
}
