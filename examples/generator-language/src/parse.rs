//! Text to tree, by recursive descent.

use crate::syntax::{Expression, Generator, Name, Operator, Statement};
use anyhow::{Result, bail};

const KEYWORDS: [&str; 8] = ["gen", "let", "yield", "if", "while", "for", "in", "break"];
/// From the loosest to the tightest.
const PRECEDENCE: [&[(&str, Operator)]; 3] = [
    &[("<", Operator::Less)],
    &[("+", Operator::Add), ("-", Operator::Subtract)],
    &[("*", Operator::Multiply)],
];

pub fn program(source: &str) -> Result<Vec<Generator>> {
    let mut parser = Parser { rest: source, line: 1 };
    let mut generators = Vec::new();
    while !parser.peek().is_empty() {
        generators.push(parser.generator()?);
    }
    Ok(generators)
}

struct Parser<'a> {
    rest: &'a str,
    line: usize,
}

impl<'a> Parser<'a> {
    /// The next token: a word, a number or one other character. It is empty at the end.
    fn peek(&mut self) -> &'a str {
        while let Some(first) =
            self.rest.chars().next().filter(|&first| first == '#' || first.is_whitespace())
        {
            self.line += usize::from(first == '\n');
            self.rest = match first {
                '#' => self.rest.trim_start_matches(|next| next != '\n'),
                _ => &self.rest[first.len_utf8()..],
            };
        }
        let after_word = self.rest.trim_start_matches(|next: char| next.is_alphanumeric() || next == '_');
        let first = self.rest.chars().next().map_or(0, char::len_utf8);
        &self.rest[..first.max(self.rest.len() - after_word.len())]
    }

    fn advance(&mut self) {
        let length = self.peek().len();
        self.rest = &self.rest[length..];
    }

    fn accept(&mut self, token: &str) -> bool {
        let found = self.peek() == token;
        if found {
            self.advance();
        }
        found
    }

    fn unexpected<T>(&mut self, wanted: &str) -> Result<T> {
        match self.peek() {
            "" => bail!("line {}: expected {wanted}, found the end", self.line),
            token => bail!("line {}: expected {wanted}, found `{token}`", self.line),
        }
    }

    fn expect(&mut self, token: &str) -> Result<()> {
        if self.accept(token) { Ok(()) } else { self.unexpected(&format!("`{token}`")) }
    }

    /// A name, where the grammar allows what `wanted` says.
    fn name(&mut self, wanted: &str) -> Result<Name> {
        let token = self.peek();
        if !token.starts_with(char::is_alphabetic) || KEYWORDS.contains(&token) {
            return self.unexpected(wanted);
        }
        self.advance();
        Ok(Name { text: token.to_owned(), line: self.line })
    }

    fn parenthesised<T>(&mut self, item: fn(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        self.expect("(")?;
        let mut items = Vec::new();
        while !self.accept(")") {
            if !items.is_empty() {
                self.expect(",")?;
            }
            items.push(item(self)?);
        }
        Ok(items)
    }

    fn generator(&mut self) -> Result<Generator> {
        self.expect("gen")?;
        let name = self.name("a generator's name")?;
        let parameters = self.parenthesised(|parser| parser.name("a parameter"))?;
        Ok(Generator { name, parameters, body: self.block()? })
    }

    fn block(&mut self) -> Result<Vec<Statement>> {
        self.expect("{")?;
        let mut statements = Vec::new();
        while !self.accept("}") {
            statements.push(self.statement()?);
        }
        Ok(statements)
    }

    fn statement(&mut self) -> Result<Statement> {
        if self.accept("if") {
            return Ok(Statement::If(self.expression()?, self.block()?));
        }
        if self.accept("while") {
            return Ok(Statement::While(self.expression()?, self.block()?));
        }
        if self.accept("for") {
            let variable = self.name("a variable")?;
            self.expect("in")?;
            let generator = self.name("a generator")?;
            let arguments = self.parenthesised(Self::expression)?;
            return Ok(Statement::For { variable, generator, arguments, body: self.block()? });
        }
        let statement = if self.accept("yield") {
            Statement::Yield(self.expression()?)
        } else if self.accept("break") {
            Statement::Break { line: self.line }
        } else {
            let (make, wanted): (fn(_, _) -> _, _) = if self.accept("let") {
                (Statement::Let, "a variable")
            } else {
                (Statement::Assign, "a statement")
            };
            let name = self.name(wanted)?;
            self.expect("=")?;
            make(name, self.expression()?)
        };
        self.expect(";")?;
        Ok(statement)
    }

    fn expression(&mut self) -> Result<Expression> {
        self.binary(&PRECEDENCE)
    }

    fn binary(&mut self, levels: &[&[(&str, Operator)]]) -> Result<Expression> {
        let Some((operators, tighter)) = levels.split_first() else { return self.operand() };
        let mut left = self.binary(tighter)?;
        while let Some(&(_, operator)) = operators.iter().find(|(token, _)| self.accept(token)) {
            left = Expression::Binary(Box::new(left), operator, Box::new(self.binary(tighter)?));
        }
        Ok(left)
    }

    fn operand(&mut self) -> Result<Expression> {
        if self.accept("(") {
            let inner = self.expression()?;
            self.expect(")")?;
            return Ok(inner);
        }
        if let Ok(number) = self.peek().parse() {
            self.advance();
            return Ok(Expression::Number(number));
        }
        self.name("an expression").map(Expression::Variable)
    }
}
