//! Prints the statements that all ABIs have.

use super::builder::{Edge, Operand};
use super::{Cleanup, Loop, Printer};
use crate::ir::syntax::*;
use crate::ir::value::Type;
use crate::recipe::Abi;

impl<'a> Printer<'a> {
    pub(super) fn block(&mut self, block: &Block) {
        block.iter().for_each(|statement| self.statement(statement));
    }

    fn statement(&mut self, statement: &Stmt) {
        let mut assigned = Vec::new();
        statement.collect_assigned(&mut assigned);
        match statement {
            Stmt::Assign(variable, value) => self.code.variables[*variable] = self.value(value),
            Stmt::Record(value) => {
                let word = self.word(value);
                self.code.line(format_args!("call void @observe({word})"));
            }
            Stmt::Store(place, value) => {
                let (word, address) = (self.word(value), self.address(place));
                self.code.line(format_args!("store {word}, {address}"));
            }
            Stmt::Touch(Local { id, words, .. }) => {
                self.code.line(format_args!("call void @touch(ptr %local{id}, i64 {words})"));
            }
            Stmt::SetError(value) => {
                let word = self.word(value);
                let error = self.code.value("ptr", format_args!("inttoptr {word} to ptr"));
                self.code.line(format_args!("store {error}, ptr %error"));
            }
            Stmt::Throw(value) => {
                let word = self.word(value);
                self.code.line(format_args!("call swiftcc void @throw({word}, ptr swifterror %error)"));
            }
            Stmt::Branch(selector, arms) => self.branch(selector, arms),
            Stmt::Loop { trips, counter, body } => self.counted_loop(trips, *counter, body, assigned),
            Stmt::BreakIf(condition) => {
                // Shrinking can take the loop away, if the oracle never takes the exit.
                if let Some(innermost) = self.loops.len().checked_sub(1) {
                    self.exit_if(condition, |this| {
                        this.clean_up_to(this.loops[innermost].cleanups_outside);
                        let Loop { exit, breaks, .. } = &mut this.loops[innermost];
                        breaks.push(this.code.jump(exit));
                    });
                }
            }
            Stmt::ReturnIf(condition) => self.exit_if(condition, Self::leave),
            Stmt::Scope { local, first, body } => {
                self.open_scope(*local, first);
                self.guarded_block(Cleanup::Local(*local), body);
                self.close_scope(*local);
            }
            Stmt::Suspend { yielded, resumed, .. } if self.program.abi == Abi::Async => {
                self.park(yielded, resumed)
            }
            Stmt::Suspend { yielded, resumed, cleanup } => self.suspend_retcon(yielded, resumed, cleanup),
            Stmt::Consume(consume) => self.consume(consume, assigned),
            Stmt::Await { call, prepared, size_replaced } => self.await_call(call, *prepared, *size_replaced),
        }
    }

    pub(super) fn guarded_block(&mut self, cleanup: Cleanup<'a>, block: &Block) {
        self.cleanups.push(cleanup);
        self.block(block);
        self.cleanups.pop();
    }

    /// Runs `exit`, which must end its block, if the condition holds.
    pub(super) fn side_exit(&mut self, condition: &Operand, exit: impl FnOnce(&mut Self)) {
        let [leave, stay] = ["leave", "stay"].map(|stem| self.code.fresh(stem));
        let fork = self.code.branch(condition, &leave, &stay);
        self.code.follow(&leave, &fork);
        exit(self);
        self.code.follow(&stay, &fork);
    }

    fn exit_if(&mut self, condition: &Expr, exit: impl FnOnce(&mut Self)) {
        let remainder = self.remainder(condition, EXIT_ODDS);
        let condition = self.code.value("i1", format_args!("icmp eq {remainder}, 0"));
        self.side_exit(&condition, exit);
    }

    fn branch(&mut self, selector: &Expr, arms: &[Block]) {
        let selector = self.remainder(selector, arms.len() as u64);
        let labels: Vec<_> = arms.iter().map(|_| self.code.fresh("arm")).collect();
        let fork = if let [first, second] = labels.as_slice() {
            let is_first = self.code.value("i1", format_args!("icmp eq {selector}, 0"));
            self.code.branch(&is_first, first, second)
        } else {
            let cases =
                labels.iter().enumerate().skip(1).map(|(case, label)| format!("i64 {case}, label %{label} "));
            let cases: String = cases.collect();
            self.code.terminate(format_args!("switch {selector}, label %{} [ {cases}]", labels[0]))
        };
        let join = self.code.fresh("join");
        let arm = |(label, arm): (&String, &Block)| {
            self.code.follow(label, &fork);
            self.block(arm);
            self.code.jump(&join)
        };
        let edges: Vec<Edge> = labels.iter().zip(arms).map(arm).collect();
        self.code.join(&join, &edges);
    }

    fn counted_loop(&mut self, trips: &Expr, counter: Variable, body: &Block, assigned: Vec<Variable>) {
        let last = self.remainder(trips, 3);
        let (exit, variable_count) = (self.code.fresh("exit"), self.code.variables.len());
        let open = self.code.open_loop(assigned, vec![Operand::zero(&Type::WORD)]);
        let trip = self.code.variables[variable_count].clone();
        self.code.variables[counter] = self.spread(self.function.variables[counter], trip.clone());
        self.loops.push(Loop {
            cleanups_outside: self.cleanups.len(),
            exit: exit.clone(),
            breaks: Vec::new(),
        });
        self.block(body);
        let mut edges = self.loops.pop().expect("it was pushed above").breaks;
        self.code.variables[variable_count] = self.code.value("i64", format_args!("add {trip}, 1"));
        let again = self.code.value("i1", format_args!("icmp ult {trip}, {}", last.name));
        edges.push(self.code.close_loop(open, &again, &exit));
        edges.iter_mut().for_each(|edge| edge.variables.truncate(variable_count));
        self.code.join(&exit, &edges);
    }

    fn open_scope(&mut self, local: Local, first: &Expr) {
        let Local { id, words, alignment, storage, escapes } = local;
        let first = self.word(first);
        if storage == Storage::Dynamic {
            let size = self.code.call("i64", format_args!("@hide(i64 {})", 8 * words));
            self.code.line(format_args!(
                "%token{id} = call token @llvm.coro.alloca.alloc.i64({size}, i32 {alignment})"
            ));
            self.code.line(format_args!("%local{id} = call ptr @llvm.coro.alloca.get(token %token{id})"));
        } else {
            self.code.alloca(&format!("%local{id}"), format_args!("[{words} x i64]"), alignment);
        }
        if storage == Storage::MarkedAlloca {
            self.code.line(format_args!("call void @llvm.lifetime.start.p0(ptr %local{id})"));
        }
        for at in 0..words {
            let word = self.code.value("i64", format_args!("add {first}, {at}"));
            let index = Box::new(Expr::Constant(Type::WORD, at));
            let address = self.address(&Place { local, index, through_alias: false });
            self.code.line(format_args!("store {word}, {address}"));
        }
        if escapes {
            self.code.line(format_args!("%alias{id} = call ptr @expose(ptr %local{id}, i64 {alignment})"));
        }
    }

    pub(super) fn close_scope(&mut self, Local { id, storage, .. }: Local) {
        match storage {
            Storage::Alloca => {}
            Storage::MarkedAlloca => {
                self.code.line(format_args!("call void @llvm.lifetime.end.p0(ptr %local{id})"))
            }
            Storage::Dynamic => {
                self.code.line(format_args!("call void @llvm.coro.alloca.free(token %token{id})"))
            }
        }
    }
}
