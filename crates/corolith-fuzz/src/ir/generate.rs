//! Draws a random program.

use super::syntax::*;
use super::value::{Operator, Type};
use crate::recipe::{Abi, Feature, Recipe};
use fastrand::Rng;

const MAX_DEPTH: usize = 3;

const TYPES: [Type; 14] = [
    Type::WORD,
    Type::WORD,
    Type::FLAG,
    Type::integer(1, 8),
    Type::integer(1, 16),
    Type::integer(1, 32),
    Type::integer(1, 32),
    Type::float(1, 32),
    Type::float(1, 64),
    Type::integer(2, 16),
    Type::integer(4, 32),
    Type::float(2, 64),
    Type::integer(4, 64),
    Type::float(8, 32),
];
const WIDE_VECTOR_COUNT: usize = 2;

pub fn generate(rng: &mut Rng, recipe: &Recipe, count: usize) -> Program {
    let conventions = match recipe.abi {
        Abi::Async => [Convention::Swift, Convention::SwiftTail],
        _ => [Convention::C, Convention::Swift],
    };
    let convention = conventions[rng.usize(..2)];
    let has_errors = recipe.abi != Abi::Async
        && convention == Convention::Swift
        && recipe.allows(Feature::SwiftErrors)
        && rng.bool();
    let mut functions = vec![Function::default(); count];
    for index in (0..count).rev() {
        let generator = Generator {
            rng,
            recipe,
            functions: &functions,
            index,
            function: Function::default(),
            locals: Vec::new(),
            next_local: 0,
        };
        functions[index] = generator.function(has_errors);
    }
    Program { abi: recipe.abi, functions, convention, context_last: rng.bool(), context_marked: rng.bool() }
}

/// What the statements of a block may do.
#[derive(Clone, Copy, Default)]
struct Rules {
    depth: usize,
    may_suspend: bool,
    may_break: bool,
    may_return: bool,
}

struct Generator<'a> {
    rng: &'a mut Rng,
    recipe: &'a Recipe,
    /// Complete from `index + 1` on.
    functions: &'a [Function],
    index: usize,
    function: Function,
    /// The locals in scope.
    locals: Vec<Local>,
    next_local: usize,
}

impl Generator<'_> {
    fn function(mut self, has_errors: bool) -> Function {
        self.signature(has_errors);
        let mut body = Block::new();
        for variable in self.function.parameter_count..self.function.variables.len() {
            let word = Expr::Opaque(Box::new(self.word()));
            let ty = self.function.variables[variable];
            body.push(Stmt::Assign(variable, Expr::Convert(ty, Box::new(word))));
        }
        if self.is_coroutine() && self.recipe.abi == Abi::RetconOnce {
            body.extend(self.suspend_once(0));
            if self.has_callees() {
                body.push(self.call(self.index + 1, Rules { may_return: true, ..Rules::default() }));
            }
        } else {
            let rules = Rules { may_suspend: self.is_coroutine(), ..Rules::default() };
            body.extend(self.block(rules));
            if self.has_callees() {
                body.push(self.call(self.index + 1, rules));
            }
            if self.is_coroutine() && !self.one_in(6) {
                body.push(self.suspend());
            }
            body.extend(self.block(Rules { may_return: true, ..rules }));
        }
        let observed = (0..self.function.variables.len()).filter(|_| self.rng.bool());
        body.extend(observed.map(|variable| Stmt::Record(Expr::Variable(variable))));
        Function { body, ..self.function }
    }

    fn signature(&mut self, has_errors: bool) {
        let abi = self.recipe.abi;
        let is_first = self.index == 0;
        let mut variables = if is_first { vec![Type::WORD] } else { self.types(1..4) };
        let parameter_count = variables.len();
        variables.extend(self.types(1..4));
        let (yielded, resumed, storage_size) = if abi == Abi::Async {
            (vec![Type::WORD], vec![Type::WORD], self.pick(&[24, 32, 40, 64]))
        } else {
            (self.types(0..4), self.types(0..3), self.pick(&[8, 16, 32, 64, 128, 1024, 1024]))
        };
        let result_count = if is_first || abi == Abi::Retcon { 0 } else { self.rng.usize(..4) };
        let error_slot = if is_first || self.rng.bool() { ErrorSlot::Alloca } else { ErrorSlot::Parameter };
        self.function = Function {
            results: (0..result_count).map(|_| self.rng.usize(..variables.len())).collect(),
            variables,
            parameter_count,
            yielded,
            resumed,
            error_slot: has_errors.then_some(error_slot),
            storage_size,
            storage_alignment: self.pick(&[8, 16, 16, 64]),
            is_moved: abi != Abi::Async && self.recipe.allows(Feature::MovingBuffers) && self.one_in(3),
            may_be_inlined: !self.one_in(3) && self.recipe.allows(Feature::InlinedRamps),
            // LLVM allows several ends only in the form of `coro.end.async`.
            shares_end: abi != Abi::Async || self.rng.bool(),
            ends_with_tail_call: self.rng.bool(),
            body: Block::new(),
        };
        if !self.recipe.allows(Feature::OverAlignment) {
            self.function.storage_alignment = self.function.storage_alignment.max(16);
        }
    }

    fn is_coroutine(&self) -> bool {
        self.index > 0 || self.recipe.abi == Abi::Async
    }

    /// A block that suspends exactly once on every path.
    fn suspend_once(&mut self, depth: usize) -> Block {
        let rules = Rules { depth: depth + 1, ..Rules::default() };
        let mut block = self.block(rules);
        block.push(match self.rng.usize(..if depth < 2 { 5 } else { 1 }) {
            1 => Stmt::Branch(self.word(), (0..2).map(|_| self.suspend_once(depth + 1)).collect()),
            2 | 3 => self.scope(true, |this| this.suspend_once(depth + 1)),
            4 if self.has_callees() => {
                let callee = self.callee();
                self.consume(callee, |this| this.suspend_once(depth + 1))
            }
            _ => self.suspend(),
        });
        block.extend(self.block(Rules { may_return: true, ..rules }));
        block
    }

    fn block(&mut self, rules: Rules) -> Block {
        let length = self.rng.usize(1..=if rules.depth < 2 { 3 } else { 2 });
        (0..length).map(|_| self.statement(Rules { depth: rules.depth + 1, ..rules })).collect()
    }

    fn statement(&mut self, rules: Rules) -> Stmt {
        let nests = rules.depth < MAX_DEPTH;
        let has_errors = self.function.error_slot.is_some();
        loop {
            return match self.rng.usize(..24) {
                0..3 => {
                    let variable = self.rng.usize(..self.function.variables.len());
                    Stmt::Assign(variable, self.expr(self.function.variables[variable], 2))
                }
                3 | 4 => Stmt::Record(self.word()),
                5 | 6 if !self.locals.is_empty() => Stmt::Store(self.place(), self.word()),
                7 if !self.locals.is_empty() => {
                    let local = self.local();
                    self.observe(local)
                }
                8 if has_errors => Stmt::SetError(self.word()),
                9 | 10 if has_errors => Stmt::Throw(self.word()),
                11 | 12 if nests => {
                    let arms = self.pick(&[2, 2, 2, 3, 4]);
                    Stmt::Branch(self.word(), (0..arms).map(|_| self.block(rules)).collect())
                }
                13 | 14 if nests => Stmt::Loop {
                    trips: self.word(),
                    counter: self.variable(Type::integer(1, 32)),
                    body: self.block(Rules { may_break: true, ..rules }),
                },
                15 if rules.may_break => Stmt::BreakIf(self.word()),
                16 if rules.may_return => Stmt::ReturnIf(self.word()),
                17..20 if nests => {
                    let may_suspend = rules.may_suspend && !self.one_in(3);
                    self.scope(may_suspend, |this| this.block(Rules { may_suspend, ..rules }))
                }
                20..23 if rules.may_suspend => self.suspend(),
                23 if nests && (rules.may_suspend || self.recipe.abi != Abi::Async) && self.has_callees() => {
                    let callee = self.callee();
                    self.call(callee, rules)
                }
                _ => continue,
            };
        }
    }

    fn scope(&mut self, may_suspend: bool, body: impl FnOnce(&mut Self) -> Block) -> Stmt {
        let is_moved = self.function.is_moved;
        let escapes = !(self.one_in(4) || is_moved && may_suspend);
        let may_be_dynamic = self.is_coroutine()
            && self.recipe.abi != Abi::Async
            && self.recipe.allows(Feature::DynamicAllocas);
        let storage = match self.rng.usize(..3) {
            0 if escapes && may_be_dynamic => Storage::Dynamic,
            // Without markers, an address that has escaped stays valid across later suspends.
            1 if !(escapes && is_moved) => Storage::Alloca,
            _ => Storage::MarkedAlloca,
        };
        let alignment = self.pick(&[8, 8, 16, 32, 64]);
        let alignment =
            if self.recipe.allows(Feature::OverAlignment) { alignment } else { alignment.min(16) };
        let local = Local { id: self.next_local, words: self.rng.u64(1..=4), alignment, storage, escapes };
        self.next_local += 1;

        let first = self.word();
        self.locals.push(local);
        let mut body = body(self);
        if !self.one_in(4) {
            body.push(self.observe(local));
        }
        self.locals.pop();
        Stmt::Scope { local, first, body }
    }

    fn observe(&mut self, local: Local) -> Stmt {
        if local.escapes { Stmt::Touch(local) } else { Stmt::Record(Expr::Load(self.place_in(local))) }
    }

    fn suspend(&mut self) -> Stmt {
        let Function { yielded, resumed, .. } = self.function.clone();
        let has_cleanup = self.recipe.abi != Abi::Async && self.rng.bool();
        let rules = Rules { depth: MAX_DEPTH, ..Rules::default() };
        Stmt::Suspend {
            yielded: self.exprs(&yielded),
            resumed: self.variables(&resumed),
            cleanup: if has_cleanup { self.block(rules) } else { Block::new() },
        }
    }

    fn has_callees(&self) -> bool {
        self.index + 1 < self.functions.len()
    }

    fn callee(&mut self) -> usize {
        self.rng.usize(self.index + 1..self.functions.len())
    }

    fn call(&mut self, callee: usize, rules: Rules) -> Stmt {
        if self.recipe.abi == Abi::Async {
            let call = self.arguments_and_results(callee);
            Stmt::Await { call, prepared: self.rng.bool(), size_replaced: self.one_in(3) }
        } else {
            self.consume(callee, |this| this.block(Rules { depth: rules.depth.max(1), ..rules }))
        }
    }

    fn arguments_and_results(&mut self, callee: usize) -> Call {
        let target = &self.functions[callee];
        Call {
            callee,
            arguments: self.exprs(target.parameters()),
            results: self.variables(&target.result_types()),
        }
    }

    fn consume(&mut self, callee: usize, body: impl FnOnce(&mut Self) -> Block) -> Stmt {
        let target = &self.functions[callee];
        let yielded = self.variables(&target.yielded);
        let observed = yielded.iter().map(|&variable| Stmt::Record(Expr::Variable(variable)));
        let body = observed.chain(body(self)).collect();
        Stmt::Consume(Consume {
            call: self.arguments_and_results(callee),
            yielded,
            resumed: self.exprs(&target.resumed),
            limit: if self.rng.bool() { self.word() } else { Expr::Constant(Type::WORD, 3) },
            buffer_is_alloca: !self.function.is_moved
                && !target.is_moved
                && (target.storage_alignment <= 16 || self.recipe.allows(Feature::OverAlignment))
                && self.one_in(3),
            body,
        })
    }

    fn expr(&mut self, ty: Type, depth: usize) -> Expr {
        let operand = |this: &mut Self| Box::new(this.expr(ty, depth - 1));
        let word = match self.rng.usize(..10) {
            0 => return Expr::Constant(ty, self.rng.u64(..1000)),
            1..5 if depth > 0 => {
                let operators = [Operator::Add, Operator::Subtract, Operator::Multiply, Operator::Xor];
                let operator = self.pick(&operators[..if ty.is_float { 2 } else { 4 }]);
                return Expr::Binary(operator, operand(self), operand(self));
            }
            5 if depth > 0 => Expr::Opaque(operand(self)),
            6 | 7 if !self.locals.is_empty() => Expr::Load(self.place()),
            8 if self.function.error_slot.is_some() => Expr::Error,
            _ => match self.existing_variable(ty) {
                Some(variable) => return Expr::Variable(variable),
                None => self.any_variable(),
            },
        };
        Expr::Convert(ty, Box::new(word))
    }

    fn exprs(&mut self, types: &[Type]) -> Vec<Expr> {
        types.iter().map(|&ty| self.expr(ty, 1)).collect()
    }

    /// An expression of any type, for its digest.
    fn word(&mut self) -> Expr {
        let ty = self.function.variables[self.rng.usize(..self.function.variables.len())];
        self.expr(ty, 1)
    }

    fn any_variable(&mut self) -> Expr {
        Expr::Variable(self.rng.usize(..self.function.variables.len()))
    }

    fn existing_variable(&mut self, ty: Type) -> Option<Variable> {
        let variables = &self.function.variables;
        let candidates: Vec<_> = (0..variables.len()).filter(|&variable| variables[variable] == ty).collect();
        self.rng.choice(candidates)
    }

    fn variable(&mut self, ty: Type) -> Variable {
        self.existing_variable(ty).unwrap_or_else(|| {
            self.function.variables.push(ty);
            self.function.variables.len() - 1
        })
    }

    fn variables(&mut self, types: &[Type]) -> Vec<Variable> {
        types.iter().map(|&ty| self.variable(ty)).collect()
    }

    fn local(&mut self) -> Local {
        self.locals[self.rng.usize(..self.locals.len())]
    }

    fn place(&mut self) -> Place {
        let local = self.local();
        self.place_in(local)
    }

    fn place_in(&mut self, local: Local) -> Place {
        // The optimiser may hoist a computed address above a suspend, where a move would spoil it.
        let is_fixed = self.function.is_moved && !local.escapes || self.rng.bool();
        let index =
            if is_fixed { Expr::Constant(Type::WORD, self.rng.u64(..4)) } else { self.any_variable() };
        Place { local, index: Box::new(index), through_alias: local.escapes && self.rng.bool() }
    }

    fn types(&mut self, count: std::ops::Range<usize>) -> Vec<Type> {
        let excluded = if self.recipe.allows(Feature::OverAlignment) { 0 } else { WIDE_VECTOR_COUNT };
        (0..self.rng.usize(count)).map(|_| self.pick(&TYPES[..TYPES.len() - excluded])).collect()
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())]
    }

    fn one_in(&mut self, odds: usize) -> bool {
        self.rng.usize(..odds) == 0
    }
}
