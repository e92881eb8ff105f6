//! Prints async coroutines. Their contexts start with the `%Header` of `prelude.ll`.

use super::Printer;
use super::builder::{Builder, Operand, list};
use crate::ir::syntax::*;
use crate::ir::value::Type;

const CALLER: u32 = 0;
const RETURN_TO: u32 = 1;
const WAKE_AT: u32 = 2;

fn header_field(code: &mut Builder, context: &str, field: u32) -> Operand {
    code.value("ptr", format_args!("getelementptr inbounds %Header, ptr {context}, i32 0, i32 {field}"))
}

fn load_field(code: &mut Builder, context: &str, field: u32) -> Operand {
    let address = header_field(code, context, field);
    code.value("ptr", format_args!("load ptr, {address}"))
}

fn store_field(code: &mut Builder, context: &str, field: u32, value: &str) {
    let address = header_field(code, context, field);
    code.line(format_args!("store ptr {value}, {address}"));
}

/// Allocates a context of the size that `descriptor` has at run time.
fn new_context(code: &mut Builder, descriptor: &str, callee: &Function) -> String {
    code.call("ptr", format_args!("@allocate_context(ptr {descriptor}, i64 {})", callee.storage_alignment))
        .name
}

impl Printer<'_> {
    /// Returns the head of the definition.
    pub(super) fn begin_async(&mut self) -> String {
        let (function, name) = (self.function, self.name(self.index));
        let Function { storage_size: size, storage_alignment: alignment, .. } = *function;
        for descriptor in ["descriptor", "copied_descriptor"] {
            self.code.globals += &format!(
                "{name}.{descriptor} = hidden global %Descriptor <{{ i32 trunc (i64 sub (i64 ptrtoint (ptr {name} \
                 to i64), i64 ptrtoint (ptr {name}.{descriptor} to i64)) to i32), i32 {size} }}>\n"
            );
        }
        self.define_forwarder("call", function.parameters());
        self.define_forwarder("return", &function.result_types());
        if self.index == 0 {
            self.define_task_support();
        }
        let position = self.context_position(function.parameter_count);
        self.begin(format_args!(
            "@llvm.coro.id.async(i32 {size}, i32 {alignment}, i32 {position}, ptr {name}.descriptor)"
        ));
        let parameters = self.with_context("%context", Operand::parameters(function.parameters()));
        format!("define hidden {} void {name}({parameters}) presplitcoroutine", self.program.convention)
    }

    pub(super) fn end_async(&mut self, results: Vec<Operand>) {
        let target = load_field(&mut self.code, "%context", RETURN_TO);
        let mut operands = vec!["ptr %handle, i1 false".to_owned()];
        if self.function.ends_with_tail_call {
            operands.push(format!("ptr {}.return, {target}, ptr %context", self.name(self.index)));
            operands.extend(results.iter().map(Operand::to_string));
        } else {
            self.code.line(self.transfer_call(&target.name, "%context", results));
        }
        self.code.line(format_args!("call void (ptr, i1, ...) @llvm.coro.end.async({})", list(operands)));
    }

    pub(super) fn park(&mut self, yielded: &[Expr], resumed: &[Variable]) {
        let resume = self.code.call("ptr", "@llvm.coro.async.resume()");
        store_field(&mut self.code, "%context", WAKE_AT, &resume.name);
        let transfer = format!("ptr {}.park, ptr %context, {}", self.name(0), list(self.values(yielded)));
        self.suspend_async(&resume, "@same_context", &transfer, resumed);
    }

    pub(super) fn await_call(&mut self, call: &Call, prepared: bool, size_replaced: bool) {
        let name = self.name(call.callee);
        let mut descriptor = format!("{name}.descriptor");
        if size_replaced {
            let source = std::mem::replace(&mut descriptor, format!("{name}.copied_descriptor"));
            self.code.line(format_args!(
                "call void @llvm.coro.async.size.replace(ptr {descriptor}, ptr {source})"
            ));
        }
        let arguments = list(self.values(&call.arguments));
        let context = new_context(&mut self.code, &descriptor, &self.program.functions[call.callee]);
        let resume = self.code.call("ptr", "@llvm.coro.async.resume()");
        store_field(&mut self.code, &context, CALLER, "%context");
        store_field(&mut self.code, &context, RETURN_TO, &resume.name);
        let mut target = Operand::new("ptr", &name);
        if prepared {
            target = self.code.call("ptr", format_args!("@llvm.coro.prepare.async({target})"));
        }
        let transfer = format!("ptr {name}.call, {target}, ptr {context}, {arguments}");
        let returned = self.suspend_async(&resume, "@caller_context", &transfer, &call.results);
        // Both name the callee's context, but only the first has to be kept in the frame.
        let context = if prepared { context } else { returned.name };
        self.code.line(format_args!("call void @release(ptr {context})"));
    }

    /// Assigns the resume function's other arguments to `variables`, and returns its context.
    fn suspend_async(
        &mut self,
        resume: &Operand,
        projection: &str,
        transfer: &str,
        variables: &[Variable],
    ) -> Operand {
        let position = self.context_position(variables.len());
        let mut types: Vec<_> =
            variables.iter().map(|&variable| self.function.variables[variable].to_string()).collect();
        types.insert(position, "ptr".into());
        let whole = self.code.call(
            &format!("{{ {} }}", list(&types)),
            format_args!("(i32, ptr, ptr, ...) @llvm.coro.suspend.async(i32 {position}, {resume}, ptr {projection}, {transfer})"),
        );
        let mut values = self.code.fields(&whole, &types);
        let context = values.remove(position);
        self.code.assign(variables, values);
        context
    }

    /// Defines a function for the lowering to call and inline, which tail-calls its first argument.
    fn define_forwarder(&mut self, suffix: &str, types: &[Type]) {
        let convention = self.program.convention;
        let values = Operand::parameters(types);
        let parameters = list(
            ["ptr %target, ptr %context".to_owned()].into_iter().chain(values.iter().map(Operand::to_string)),
        );
        let mut code = Builder::new(Vec::new());
        let marker = if convention == Convention::SwiftTail { "musttail" } else { "tail" };
        code.line(format_args!("{marker} {}", self.transfer_call("%target", "%context", values)));
        self.define(
            &format!("internal {convention} void {}.{suffix}({parameters})", self.name(self.index)),
            code,
        );
    }

    /// Defines what connects the coroutines to the run queue, in the program's calling convention.
    fn define_task_support(&mut self) {
        let (name, convention) = (self.name(0), self.program.convention);
        let word = || vec![Operand::new("i64", "%word")];

        let mut code = Builder::new(Vec::new());
        code.line(format_args!("call void @enqueue(ptr {name}.wake, ptr %context, i64 %word)"));
        self.define(&format!("internal {convention} void {name}.park(ptr %context, i64 %word)"), code);

        let mut code = Builder::new(Vec::new());
        let target = load_field(&mut code, "%context", WAKE_AT);
        code.line(self.transfer_call(&target.name, "%context", word()));
        self.define(&format!("internal void {name}.wake(ptr %context, i64 %word)"), code);

        let mut code = Builder::new(Vec::new());
        code.line("call void @release(ptr %context)");
        self.define(
            &format!("internal {convention} void {name}.done({})", self.with_context("%context", Vec::new())),
            code,
        );

        let mut code = Builder::new(Vec::new());
        let context = new_context(&mut code, &format!("{name}.descriptor"), self.function);
        store_field(&mut code, &context, RETURN_TO, &format!("{name}.done"));
        let target = code.call("ptr", format_args!("@llvm.coro.prepare.async(ptr {name})"));
        code.line(self.transfer_call(&target.name, &context, word()));
        self.define(&format!("internal void {name}.start(ptr, i64 %word)"), code);

        let mut code = Builder::new(Vec::new());
        code.line(format_args!("call void @run_tasks(ptr {name}.start, i64 %input, i64 {TASKS})"));
        self.define(&format!("void @seed{}.driver(i64 %input)", self.seed), code);
    }

    fn define(&mut self, head: &str, mut code: Builder) {
        code.line("ret void");
        self.code.globals += &code.finish(&format!("define {head}"));
    }

    fn transfer_call(&self, target: &str, context: &str, values: Vec<Operand>) -> String {
        format!("call {} void {target}({})", self.program.convention, self.with_context(context, values))
    }

    fn with_context(&self, context: &str, mut values: Vec<Operand>) -> String {
        let ty = if self.program.context_marked { "ptr swiftasync" } else { "ptr" };
        values.insert(self.context_position(values.len()), Operand::new(ty, context));
        list(values)
    }

    fn context_position(&self, other_arguments: usize) -> usize {
        if self.program.context_last { other_arguments } else { 0 }
    }
}
