//! Prints syntax trees as C++.

use crate::case::Case;
use crate::cpp::design::Design;
use crate::cpp::syntax::*;
use std::fmt::{self, Display, Formatter};

const RUNTIME: &str = include_str!("runtime.hpp");
const LIBRARY: &str = include_str!("library.hpp");

/// A self-contained C++ program that checks each case, and prints a verdict for its seed.
pub fn translation_unit(cases: &[(&Case, &Program)]) -> String {
    let programs = joined(cases.iter().map(|(case, program)| namespace(case, program)), "");
    let entries = cases.iter().map(|(Case { seed, runs, .. }, _)| {
        let count = runs.len();
        format!("  {{{seed}ul, seed{seed}::driver, seed{seed}::runs, {count}}},\n")
    });
    format!(
        "{RUNTIME}{LIBRARY}{programs}\nconst Case cases[] = {{\n{}}};\n\
         int main() {{ return check_cases(cases, {}); }}\n",
        joined(entries, ""),
        cases.len()
    )
}

fn namespace(case: &Case, program: &Program) -> String {
    let mut printer = Printer { program, text: String::new(), depth: 0 };
    printer.line(format_args!("\nnamespace seed{} {{", case.seed));
    printer.program();
    let runs = case.runs.iter();
    let runs = runs.map(|run| format!("{{{}, {}ul}}", run.input, run.checksum()));
    printer.line(format_args!("const Run runs[] = {{{}}};", joined(runs, ", ")));
    printer.line("}");
    printer.text
}

fn joined(items: impl Iterator<Item = String>, separator: &str) -> String {
    items.collect::<Vec<_>>().join(separator)
}

struct Printer<'a> {
    program: &'a Program,
    text: String,
    depth: usize,
}

impl Printer<'_> {
    fn line(&mut self, line: impl Display) {
        self.text += &format!("{:indent$}{line}\n", "", indent = 2 * self.depth);
    }

    fn braces(&mut self, head: impl Display, contents: impl FnOnce(&mut Self)) {
        self.line(format!("{head} {{").trim_start());
        self.depth += 1;
        contents(self);
        self.depth -= 1;
        self.line("}");
    }

    fn block(&mut self, head: impl Display, block: &Block) {
        self.braces(head, |this| this.statements(block));
    }

    fn program(&mut self) {
        let program = self.program;
        let tracing = if program.opaque_trace { "opaque" } else { "inline" };
        self.line(format_args!("using namespace {tracing}_trace;"));
        for (index, coroutine) in program.coroutines.iter().enumerate() {
            self.line(format_args!("using R{index} = {};", coroutine.design));
        }
        for index in 0..program.coroutines.len() {
            self.line(format_args!("{};", self.signature(index)));
        }
        for (index, coroutine) in program.coroutines.iter().enumerate() {
            self.braces(self.signature(index), |this| this.body(coroutine));
        }
        let head = format!("void driver(u64 {})", program.input.var);
        self.block(head, &program.driver);
    }

    fn signature(&self, index: usize) -> String {
        let coroutine = &self.program.coroutines[index];
        let linkage = match coroutine.linkage {
            Linkage::Static => "static ",
            Linkage::Inline => "inline ",
            Linkage::External => "",
        };
        let noinline = if coroutine.noinline { "NOINLINE " } else { "" };
        let params = joined(coroutine.params.iter().map(Param::to_string), ", ");
        format!("{linkage}{noinline}R{index} f{index}({params})")
    }

    fn body(&mut self, coroutine: &Coroutine) {
        for param in &coroutine.params {
            if let Param::Record(Object { var, .. }) = param {
                self.line(format_args!("auto& {var} = {var}_record.items;"));
            }
        }
        self.statements(&coroutine.body);
        match (coroutine.body.last(), coroutine.design) {
            (Some(Stmt::Return(_)), _) => {}
            (_, Design::Task(_)) => self.line("co_return 0;"),
            _ => self.line("co_return;"),
        }
    }

    fn statements(&mut self, block: &Block) {
        block.iter().for_each(|stmt| self.statement(stmt));
    }

    fn statement(&mut self, stmt: &Stmt) {
        let line = match stmt {
            Stmt::Declare(Object { var, element, .. }, value) => {
                format!("{element} {var} = {};", self.narrowed(*element, value))
            }
            Stmt::DeclareArray { array, alignment, checked, fill } => {
                let Object { var, element, len, .. } = array;
                let alignas = alignment.map_or(String::new(), |bytes| format!("alignas({bytes}) "));
                self.line(format_args!("{alignas}{element} {var}[{len}];"));
                if *checked {
                    self.line(format_args!("check_alignment({var}, __alignof__({var}));"));
                }
                self.fill(&Address::Of(*array), fill)
            }
            Stmt::DeclarePointer(Object { var, element, .. }, target) => {
                format!("{element}* {var} = {};", self.address(target))
            }
            Stmt::Repoint(pointer, target) => {
                format!("{} = {};", pointer.var, self.address(target))
            }
            Stmt::Assign(place, value) => {
                let value = self.narrowed(place.object.element, value);
                format!("{} = {value};", self.place(place))
            }
            Stmt::Refill(target, fill) => self.fill(target, fill),
            Stmt::Trace(event) => format!("trace({});", self.expr(event)),
            Stmt::Guard(var, id) => format!("Objects::Guard {var}{{{}}};", self.expr(id)),
            Stmt::Watch(var, target) => self.observer("Objects::Watch", *var, target),
            Stmt::Expose(var, target) => self.observer("Exposure", *var, target),
            Stmt::Poke => "poke();".into(),
            Stmt::Scope(body) => return self.block("", body),
            Stmt::If(condition, then, otherwise) => {
                self.block(format!("if ({})", self.expr(condition)), then);
                if !otherwise.is_empty() {
                    self.block("else", otherwise);
                }
                return;
            }
            Stmt::Loop(Object { var, .. }, count, body) => {
                let endless = matches!(count, Expr::Const(ENDLESS));
                let condition = if endless { String::new() } else { var.to_string() };
                let count = self.expr(count);
                return self.block(format!("for (u64 {var} = {count}; {condition}; --{var})"), body);
            }
            Stmt::Switch(selector, cases) => {
                let head = format!("switch ({} % {})", self.expr(selector), cases.len());
                return self.braces(head, |this| {
                    for (label, case) in cases.iter().enumerate() {
                        this.block(format_args!("case {label}:"), case);
                    }
                });
            }
            Stmt::Break => "break;".into(),
            Stmt::Continue => "continue;".into(),
            Stmt::Return(None) => "co_return;".into(),
            Stmt::Return(Some(value)) => format!("co_return {};", self.expr(value)),
            Stmt::Throw(code) => format!("throw Error{{{}}};", self.expr(code)),
            Stmt::Try(body, handler) => {
                self.block("try", body);
                return self.braces("catch (Error& error)", |this| {
                    this.line("trace(error.code);");
                    this.statements(handler);
                });
            }
            Stmt::Yield(value) => format!("co_yield {};", self.expr(value)),
            Stmt::Create(var, call) => format!("R{} {var} = {};", call.callee, self.call(call)),
            Stmt::Spawn(call) => format!("{};", self.call(call)),
            Stmt::ForEach { generator, item, body } => {
                return self.braces(format_args!("while ({generator}.next())"), |this| {
                    this.line(format_args!("u64 {} = {generator}.current();", item.var));
                    this.statements(body);
                });
            }
            Stmt::Step(var) if self.program.opaque_trace => {
                format!("scrub_stack(), step({var}.handle());")
            }
            Stmt::Step(var) => format!("step({var}.handle());"),
            Stmt::Keep(var) => format!("keep({var}.release());"),
            Stmt::StepKept => "scrub_stack(), step(world.kept);".into(),
            Stmt::DropKept => "keep(nullptr);".into(),
            Stmt::Wake(slot) => format!("wake({slot});"),
            Stmt::Drain { limit, on_thread } => {
                format!("drain({}, {on_thread});", self.expr(limit))
            }
            Stmt::ForgetParked => "forget_parked();".into(),
        };
        self.line(line);
    }

    fn observer(&self, template: &str, var: Var, target: &Address) -> String {
        let element = target.extent().element;
        format!("{template}<{element}> {var}{{{}}};", self.address(target))
    }

    fn fill(&self, target: &Address, fill: &Fill) -> String {
        let function = if fill.inline { "fill" } else { "fill_outlined" };
        let (len, first) = (target.extent().len, self.expr(&fill.first));
        format!("{function}({}, {len}, {first});", self.address(target))
    }

    fn narrowed(&self, to: Scalar, value: &Expr) -> String {
        let value = self.expr(value);
        match to {
            Scalar::U64 => value,
            Scalar::Float | Scalar::Double | Scalar::LongDouble => format!("narrow<{to}>({value})"),
            _ => format!("({to}){value}"),
        }
    }

    fn place(&self, Place { object, index }: &Place) -> String {
        let Object { var, len, .. } = *object;
        match (object.shape, &**index) {
            (Shape::Single, _) => var.to_string(),
            (_, Expr::Const(index)) => format!("{var}[{}]", index % len as u64),
            _ => format!("{var}[{} % {len}]", self.expr(index)),
        }
    }

    fn address(&self, address: &Address) -> String {
        let start = |object: &Object| match object.shape {
            Shape::Single => format!("&{}", object.var),
            Shape::Array | Shape::Pointer => object.var.to_string(),
        };
        match address {
            Address::Of(object) => start(object),
            Address::Laundered(object) => {
                format!("({}*)launder({})", object.element, start(object))
            }
            Address::Select(condition, a, b) => {
                format!("({} ? {} : {})", self.expr(condition), start(a), start(b))
            }
        }
    }

    fn call(&self, call: &Call) -> String {
        let params = &self.program.coroutines[call.callee].params;
        let args = call.args.iter().zip(params).map(|pair| match pair {
            (Arg::Number(value), Param::Value(object)) => self.narrowed(object.element, value),
            (Arg::Number(first), Param::Record(_)) => format!("make_record({})", self.expr(first)),
            (Arg::Number(id), Param::Token(_)) => format!("Objects::Token({})", self.expr(id)),
            (Arg::Number(depth), _) => self.expr(depth),
            (Arg::Address(address), _) => self.address(address),
            (Arg::Move(var), _) => format!("MOVE({var})"),
            (Arg::Lend(var), _) => var.to_string(),
            (Arg::Temporary(call), _) => self.call(call),
        });
        format!("f{}({})", call.callee, joined(args, ", "))
    }

    /// Prints an expression of type `u64` that binds at least as tightly as a cast.
    fn expr(&self, expr: &Expr) -> String {
        let print = |operand| self.expr(operand);
        match expr {
            Expr::Const(value) => format!("{value}ul"),
            // Without a cast this is an lvalue, whose address a generator can yield.
            Expr::Load(place) if place.object.element == Scalar::U64 => self.place(place),
            Expr::Load(place) => format!("(u64){}", self.place(place)),
            Expr::Binary(operator, left, right) => {
                let (left, right) = (print(left), print(right));
                match operator {
                    Operator::Add => format!("({left} + {right})"),
                    Operator::Subtract => format!("({left} - {right})"),
                    Operator::Multiply => format!("({left} * {right})"),
                    Operator::Xor => format!("({left} ^ {right})"),
                    Operator::BitAnd => format!("({left} & {right})"),
                    Operator::ShiftRight => format!("({left} >> {right} % 8)"),
                    Operator::Less => format!("(u64)({left} < {right})"),
                }
            }
            Expr::Pair(left, right) => format!("Pair{{{}, {}}}.mix()", print(left), print(right)),
            Expr::And(left, right) => format!("(u64)({} && {})", print(left), print(right)),
            Expr::Conditional(condition, a, b) => {
                format!("({} ? {} : {})", print(condition), print(a), print(b))
            }
            Expr::Digest(address) => {
                format!("digest({}, {})", self.address(address), address.extent().len)
            }
            Expr::ThreadLocal => "+thread_number".into(),
            Expr::ThreadIdentity => "identify_thread(pthread_self(), __errno_location())".into(),
            Expr::Guarded(id, value) => {
                format!("(Objects::Guard({}), {})", print(id), print(value))
            }
            Expr::Await(Awaiter { action, extra, slot, ready, value }) => format!(
                "(co_await Awaiter<Action::{action:?}, Extra::{extra:?}>({slot}, {}, {}))",
                print(ready),
                print(value)
            ),
            Expr::AwaitCall(call) => format!("(co_await {})", self.call(call)),
            Expr::AwaitTask(var) => format!("(co_await {var})"),
            Expr::Outcome(var) => format!("{var}.handle().promise().outcome()"),
        }
    }
}

impl Display for Var {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        write!(f, "v{}", self.0)
    }
}

impl Display for Scalar {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match self {
            Self::LongDouble => f.write_str("long double"),
            _ => f.write_str(&format!("{self:?}").to_lowercase()),
        }
    }
}

impl Display for Param {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match self {
            Self::Value(object) | Self::Depth(object) => {
                write!(f, "{} {}", object.element, object.var)
            }
            Self::Record(object) => write!(f, "Record {}_record", object.var),
            Self::Pointer(object) => write!(f, "{}* {}", object.element, object.var),
            Self::Token(var) => write!(f, "Objects::Token {var}"),
            Self::Owned { var, maker } => write!(f, "R{maker} {var}"),
            Self::Lent { var, maker } => write!(f, "R{maker}& {var}"),
        }
    }
}

impl Display for Design {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match self {
            Self::Task(task) => write!(
                f,
                "{}<Start::{:?}, Awaiting::{:?}, Errors::{:?}, Allocator::{:?}, {}, {}>",
                if task.elidable { "ElidableTask" } else { "Task" },
                task.start,
                task.awaiting,
                task.errors,
                task.allocator,
                task.optional_result,
                task.wrapped_handle
            ),
            Self::Generator(generator) => write!(
                f,
                "Generator<Errors::{:?}, Allocator::{:?}, {}, {}>",
                generator.errors, generator.allocator, generator.by_pointer, generator.wrapped_handle
            ),
            Self::Detached(allocator) => write!(f, "Detached<Allocator::{allocator:?}>"),
        }
    }
}
