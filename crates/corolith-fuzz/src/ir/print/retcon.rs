//! Prints returned-continuation coroutines and their callers.

use super::builder::{Operand, aggregate, list};
use super::{Cleanup, Printer};
use crate::ir::syntax::*;
use crate::ir::value::Type;
use crate::recipe::Abi;

/// A coroutine that the function being printed has called.
#[derive(Clone)]
pub struct Suspended<'a> {
    callee: &'a Function,
    continuation: Operand,
    buffer: Operand,
    buffer_is_alloca: bool,
}

fn names(types: &[Type]) -> Vec<String> {
    types.iter().map(Type::to_string).collect()
}

/// The continuation, then the yielded values.
fn ramp_results(function: &Function) -> Vec<String> {
    [vec!["ptr".into()], names(&function.yielded)].concat()
}

fn arguments(function: &Function, buffer: &Operand, values: &[Operand]) -> String {
    let error = function.error_slot.filter(|&slot| slot == ErrorSlot::Parameter);
    let error = error.map(|_| Operand::new("ptr swifterror", "%error"));
    list([buffer].into_iter().chain(values).chain(&error))
}

fn continuation_arguments(
    function: &Function,
    buffer: &Operand,
    is_abnormal: &str,
    values: Vec<Operand>,
) -> String {
    arguments(function, buffer, &[vec![Operand::new("i1 zeroext", is_abnormal)], values].concat())
}

impl Printer<'_> {
    /// Returns the head of the definition.
    pub(super) fn begin_retcon(&mut self) -> String {
        let (function, name, convention) = (self.function, self.name(self.index), self.program.convention);
        let buffer = Operand::new("ptr", "%buffer");
        self.code.globals += &format!(
            "declare {convention} {} {name}.prototype({})\n",
            aggregate(&self.continuation_results(function)),
            continuation_arguments(function, &buffer, "%abnormal", Operand::parameters(&function.resumed))
        );
        self.begin(format_args!(
            "@llvm.coro.id.retcon{}(i32 {}, i32 {}, {buffer}, ptr {name}.prototype, ptr @allocate, ptr @release)",
            if self.is_once() { ".once" } else { "" },
            function.storage_size,
            function.storage_alignment
        ));
        let attribute = if function.may_be_inlined { "" } else { " noinline" };
        let parameters = arguments(function, &buffer, &Operand::parameters(function.parameters()));
        format!(
            "define {convention} {} {name}({parameters}) presplitcoroutine{attribute}",
            aggregate(&ramp_results(function))
        )
    }

    pub(super) fn end_retcon(&mut self, results: Vec<Operand>) {
        let token = if results.is_empty() {
            Operand::new("token", "none")
        } else {
            self.code.call("token", format_args!("(...) @llvm.coro.end.results({})", list(results)))
        };
        self.code.line(format_args!("call void @llvm.coro.end(ptr %handle, i1 false, {token})"));
    }

    pub(super) fn suspend_retcon(&mut self, yielded: &[Expr], resumed: &[Variable], cleanup: &Block) {
        let mut types = [vec!["i1".into()], names(&self.function.resumed)].concat();
        types.extend((self.function.error_slot == Some(ErrorSlot::Parameter)).then(|| "ptr".into()));
        let yielded = list(self.values(yielded));
        let call = format!("call {} (...) @llvm.coro.suspend.retcon({yielded})", aggregate(&types));
        let mut values = self.code.unpack(&types, call);
        let is_abnormal = values.remove(0);
        self.code.assign(resumed, values);
        self.side_exit(&is_abnormal, |this| {
            this.block(cleanup);
            this.leave();
        });
    }

    pub(super) fn consume(&mut self, consume: &Consume, assigned: Vec<Variable>) {
        let Consume { call, buffer_is_alloca, .. } = consume;
        let callee = &self.program.functions[call.callee];
        let limit = self.remainder(&consume.limit, 4);
        let values = self.values(&call.arguments);
        if callee.error_slot == Some(ErrorSlot::Parameter) {
            self.code.line("store ptr null, ptr %error");
        }
        let buffer = self.new_buffer(callee, *buffer_is_alloca);
        let ramp =
            self.code.call("ptr", format_args!("@llvm.coro.prepare.retcon(ptr {})", self.name(call.callee)));
        let mut yielded = self.transfer(&ramp, &ramp_results(callee), &arguments(callee, &buffer, &values));
        let continuation = yielded.remove(0);
        let mut suspended = Suspended { callee, continuation, buffer, buffer_is_alloca: *buffer_is_alloca };
        if self.is_once() {
            let results = self.step(consume, &mut suspended, yielded, &Operand::zero(&Type::WORD), &limit);
            self.code.assign(&call.results, results);
        } else {
            self.step_until_done(consume, &mut suspended, yielded, &limit, assigned);
        }
        self.release_buffer(&suspended);
    }

    pub(super) fn abandon(&mut self, suspended: &Suspended) {
        let mut suspended = suspended.clone();
        let zeros = suspended.callee.resumed.iter().map(Operand::zero).collect();
        self.resume(&mut suspended, "true", zeros);
        self.release_buffer(&suspended);
    }
}

impl<'a> Printer<'a> {
    fn step_until_done(
        &mut self,
        consume: &Consume,
        suspended: &mut Suspended<'a>,
        yielded: Vec<Operand>,
        limit: &Operand,
        assigned: Vec<Variable>,
    ) {
        let [first, done] = ["first", "done"].map(|stem| self.code.fresh(stem));
        let variable_count = self.code.variables.len();
        // The buffer comes first in the state, because it alone outlives the loop.
        self.code.variables.push(suspended.buffer.clone());
        let is_running = self.code.value("i1", format_args!("icmp ne {}, null", suspended.continuation));
        let fork = self.code.branch(&is_running, &first, &done);
        self.code.follow(&first, &fork);

        let moved = suspended.callee.is_moved.then_some(variable_count);
        let state = [vec![Operand::zero(&Type::WORD), suspended.continuation.clone()], yielded].concat();
        let open = self.code.open_loop(assigned.into_iter().chain(moved).collect(), state);
        let mut state = self.code.variables[variable_count..].to_vec();
        let yielded = state.split_off(3);
        (suspended.buffer, suspended.continuation) = (state[0].clone(), state[2].clone());
        let next = self.step(consume, suspended, yielded, &state[1], limit);
        let count = self.code.value("i64", format_args!("add {}, 1", state[1]));
        let is_running = self.code.value("i1", format_args!("icmp ne {}, null", next[0]));
        self.code
            .variables
            .splice(variable_count.., [suspended.buffer.clone(), count].into_iter().chain(next));
        let latch = self.code.close_loop(open, &is_running, &done);
        self.code.join(&done, &[fork, latch]);
        suspended.buffer = self.code.variables.remove(variable_count);
    }

    /// Runs the body for one suspend, and returns what the continuation does.
    fn step(
        &mut self,
        consume: &Consume,
        suspended: &mut Suspended<'a>,
        yielded: Vec<Operand>,
        count: &Operand,
        limit: &Operand,
    ) -> Vec<Operand> {
        self.code.assign(&consume.yielded, yielded);
        self.guarded_block(Cleanup::Coroutine(suspended.clone()), &consume.body);
        let values = self.values(&consume.resumed);
        let is_abnormal = self.code.value("i1", format_args!("icmp eq {count}, {}", limit.name));
        self.resume(suspended, &is_abnormal.name, values)
    }

    fn resume(&mut self, suspended: &mut Suspended, is_abnormal: &str, values: Vec<Operand>) -> Vec<Operand> {
        let callee = suspended.callee;
        if callee.is_moved {
            suspended.buffer = self.code.call("ptr", format_args!("@relocate({})", suspended.buffer));
        }
        self.code.line("call void @scrub()");
        let arguments = continuation_arguments(callee, &suspended.buffer, is_abnormal, values);
        self.transfer(&suspended.continuation, &self.continuation_results(callee), &arguments)
    }

    fn transfer(&mut self, target: &Operand, results: &[String], arguments: &str) -> Vec<Operand> {
        let convention = self.program.convention;
        self.code.unpack(
            results,
            format_args!("call {convention} {} {}({arguments})", aggregate(results), target.name),
        )
    }

    fn new_buffer(&mut self, callee: &Function, is_alloca: bool) -> Operand {
        let Function { storage_size: size, storage_alignment: alignment, .. } = *callee;
        if !is_alloca {
            return self.code.call("ptr", format_args!("@allocate_aligned(i64 {size}, i64 {alignment})"));
        }
        let name = self.code.fresh("%buffer");
        self.code.alloca(&name, format_args!("[{size} x i8]"), alignment);
        Operand::new("ptr", name)
    }

    fn release_buffer(&mut self, suspended: &Suspended) {
        if !suspended.buffer_is_alloca {
            self.code.line(format_args!("call void @release({})", suspended.buffer));
        }
    }

    fn continuation_results(&self, function: &Function) -> Vec<String> {
        if self.is_once() { names(&function.result_types()) } else { ramp_results(function) }
    }

    fn is_once(&self) -> bool {
        self.program.abi == Abi::RetconOnce
    }
}
