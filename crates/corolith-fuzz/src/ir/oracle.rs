//! Interprets a program. No coroutine is ever split: a suspend calls back into whoever waits for it.

use super::syntax::*;
use super::value::Value;
use crate::case::{Course, Observation};
use crate::recipe::Abi;
use std::collections::HashMap;

const MAX_STEPS: usize = 2000;

/// Returns `None` if the run is undefined or too long.
pub fn interpret(program: &Program, input: u64) -> Option<Observation> {
    let seen = Observation {
        events: Vec::new(),
        reached: vec![false; program.functions.len()],
        course: Course::default(),
    };
    let mut machine = Machine { program, seen, errors: Vec::new(), steps: 0 };
    // Tasks share nothing, and the run-time support keeps their events apart.
    for task in 0..if program.abi == Abi::Async { TASKS } else { 1 } {
        machine.call(0, vec![Value::word(input + task)], 0, &mut run_queue).ok()?;
    }
    Some(machine.seen)
}

fn run_queue(_: &mut Machine, yielded: Vec<Value>) -> Flow<Resumption> {
    let values = yielded.iter().map(|value| Value::word(!value.digest())).collect();
    Ok(Resumption { values, is_abnormal: false })
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Exit {
    Break,
    Return,
    Invalid,
}

type Flow<T = ()> = Result<T, Exit>;

struct Resumption {
    values: Vec<Value>,
    is_abnormal: bool,
}

/// What happens while a coroutine is suspended.
type Waiter<'a> = dyn FnMut(&mut Machine, Vec<Value>) -> Flow<Resumption> + 'a;

struct Machine<'a> {
    program: &'a Program,
    seen: Observation,
    /// The `swifterror` slots.
    errors: Vec<u64>,
    steps: usize,
}

impl Machine<'_> {
    fn call(
        &mut self,
        index: usize,
        arguments: Vec<Value>,
        error_slot: usize,
        waiter: &mut Waiter,
    ) -> Flow<Vec<Value>> {
        let function = &self.program.functions[index];
        self.seen.reached[index] = true;
        self.errors.push(0);
        let is_shared = function.error_slot == Some(ErrorSlot::Parameter);
        let error_slot = if is_shared { error_slot } else { self.errors.len() - 1 };
        self.errors[error_slot] = 0;
        let zeros = function.variables[arguments.len()..].iter().map(|&ty| Value::spread(ty, 0));
        let mut activation = Activation {
            variables: arguments.into_iter().chain(zeros).collect(),
            locals: HashMap::new(),
            error_slot,
            waiter,
        };
        match activation.block(self, &function.body) {
            Ok(()) | Err(Exit::Return) => {
                Ok(function.results.iter().map(|&variable| activation.variables[variable].clone()).collect())
            }
            Err(Exit::Break | Exit::Invalid) => Err(Exit::Invalid),
        }
    }
}

struct Activation<'a, 'w> {
    variables: Vec<Value>,
    locals: HashMap<usize, Vec<u64>>,
    error_slot: usize,
    waiter: &'a mut Waiter<'w>,
}

impl Activation<'_, '_> {
    fn block(&mut self, machine: &mut Machine, block: &Block) -> Flow {
        block.iter().try_for_each(|statement| self.statement(machine, statement))
    }

    fn statement(&mut self, machine: &mut Machine, statement: &Stmt) -> Flow {
        machine.steps += 1;
        exit_if(machine.steps > MAX_STEPS, Exit::Invalid)?;
        match statement {
            Stmt::Assign(variable, value) => self.variables[*variable] = self.value(machine, value)?,
            Stmt::Record(value) => {
                let event = self.word(machine, value)?;
                machine.seen.events.push(event);
            }
            Stmt::Store(place, value) => *self.place(machine, place)? = self.word(machine, value)?,
            Stmt::Touch(local) => {
                for word in self.words(local)? {
                    machine.seen.events.push(*word);
                    *word = word.wrapping_add(1);
                }
            }
            Stmt::SetError(value) => machine.errors[self.error_slot] = self.word(machine, value)?,
            Stmt::Throw(value) => {
                machine.seen.events.push(machine.errors[self.error_slot]);
                machine.errors[self.error_slot] = self.word(machine, value)?;
            }
            Stmt::Branch(selector, arms) => {
                let arm = self.word(machine, selector)? % arms.len() as u64;
                self.block(machine, &arms[arm as usize])?;
            }
            Stmt::Loop { trips, counter, body } => {
                for trip in 0..=self.word(machine, trips)? % 3 {
                    self.variables[*counter] = Value::spread(self.variables[*counter].ty, trip);
                    match self.block(machine, body) {
                        Err(Exit::Break) => break,
                        outcome => outcome?,
                    }
                }
            }
            Stmt::BreakIf(condition) => {
                exit_if(self.word(machine, condition)? % EXIT_ODDS == 0, Exit::Break)?
            }
            Stmt::ReturnIf(condition) => {
                exit_if(self.word(machine, condition)? % EXIT_ODDS == 0, Exit::Return)?
            }
            Stmt::Scope { local, first, body } => {
                let first = self.word(machine, first)?;
                self.locals.insert(local.id, (0..local.words).map(|at| first.wrapping_add(at)).collect());
                self.block(machine, body)?;
            }
            Stmt::Suspend { yielded, resumed, cleanup } => {
                let yielded = self.values(machine, yielded)?;
                let resumption = (self.waiter)(machine, yielded)?;
                self.assign(resumed, resumption.values);
                if resumption.is_abnormal {
                    self.block(machine, cleanup)?;
                    return Err(Exit::Return);
                }
            }
            Stmt::Consume(consume) => self.consume(machine, consume)?,
            Stmt::Await { call, .. } => {
                let arguments = self.values(machine, &call.arguments)?;
                let results = machine.call(call.callee, arguments, self.error_slot, self.waiter)?;
                self.assign(&call.results, results);
            }
        }
        Ok(())
    }

    fn consume(&mut self, machine: &mut Machine, consume: &Consume) -> Flow {
        let Consume { call, yielded, resumed, limit, body, .. } = consume;
        let limit = self.word(machine, limit)? % 4;
        let arguments = self.values(machine, &call.arguments)?;
        let (mut suspends, mut outcome) = (0, Ok(()));
        let results = machine.call(call.callee, arguments, self.error_slot, &mut |machine, values| {
            self.assign(yielded, values);
            suspends += 1;
            outcome = self.block(machine, body);
            if outcome.is_ok() {
                return Ok(Resumption {
                    values: self.values(machine, resumed)?,
                    is_abnormal: suspends > limit,
                });
            }
            let types = &machine.program.functions[call.callee].resumed;
            Ok(Resumption {
                values: types.iter().map(|&ty| Value::spread(ty, 0)).collect(),
                is_abnormal: true,
            })
        })?;
        exit_if(machine.program.abi == Abi::RetconOnce && suspends != 1, Exit::Invalid)?;
        outcome.map(|()| self.assign(&call.results, results))
    }

    fn assign(&mut self, variables: &[Variable], values: Vec<Value>) {
        variables.iter().zip(values).for_each(|(&variable, value)| self.variables[variable] = value);
    }

    fn value(&mut self, machine: &Machine, expr: &Expr) -> Flow<Value> {
        Ok(match expr {
            Expr::Constant(ty, word) => Value::spread(*ty, *word),
            Expr::Variable(variable) => self.variables[*variable].clone(),
            Expr::Binary(operator, left, right) => self
                .value(machine, left)?
                .apply(*operator, &self.value(machine, right)?)
                .ok_or(Exit::Invalid)?,
            Expr::Convert(ty, operand) => Value::spread(*ty, self.word(machine, operand)?),
            Expr::Opaque(operand) => Value::word(self.word(machine, operand)?),
            Expr::Load(place) => Value::word(*self.place(machine, place)?),
            Expr::Error => Value::word(machine.errors[self.error_slot]),
        })
    }

    fn values(&mut self, machine: &Machine, exprs: &[Expr]) -> Flow<Vec<Value>> {
        exprs.iter().map(|expr| self.value(machine, expr)).collect()
    }

    fn word(&mut self, machine: &Machine, expr: &Expr) -> Flow<u64> {
        Ok(self.value(machine, expr)?.digest())
    }

    fn words(&mut self, local: &Local) -> Flow<&mut Vec<u64>> {
        self.locals.get_mut(&local.id).ok_or(Exit::Invalid)
    }

    fn place(&mut self, machine: &Machine, place: &Place) -> Flow<&mut u64> {
        let index = self.word(machine, &place.index)? % place.local.words;
        Ok(&mut self.words(&place.local)?[index as usize])
    }
}

fn exit_if(condition: bool, exit: Exit) -> Flow {
    if condition { Err(exit) } else { Ok(()) }
}
