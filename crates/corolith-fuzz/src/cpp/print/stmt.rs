//! Prints statements.

use super::Printer;
use crate::cpp::syntax::*;

impl Printer<'_> {
    pub(super) fn statements(&mut self, block: &Block) {
        block.iter().for_each(|stmt| self.statement(stmt));
    }

    fn statement(&mut self, stmt: &Stmt) {
        let line = match stmt {
            Stmt::Declare(Object { var, shape: Shape::Virtual(kind), .. }, value) => {
                format!("Derived<{kind}> {var}({});", self.expr(value))
            }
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
            Stmt::Throw { code, hooked: false } => format!("throw Error{{{}}};", self.expr(code)),
            Stmt::Throw { code, hooked: true } => {
                format!("throw HookedError<hook>{{{{{}}}}};", self.expr(code))
            }
            Stmt::Try { body, typed, handler } => {
                self.block("try", body);
                if !typed {
                    return self.block("catch (...)", handler);
                }
                return self.braces("catch (Error& error)", |this| {
                    this.line("trace(error.code);");
                    this.statements(handler);
                });
            }
            Stmt::Yield(value) => format!("co_yield {};", self.expr(value)),
            Stmt::Create(var, home, call) => {
                return self.house(*home, &format!("R{}", call.callee), var, &self.call(call));
            }
            Stmt::CreateRaw(var, call) => format!("Borrower {var}({}.release());", self.call(call)),
            Stmt::DestroyRaw(var) => format!("{var}.handle().destroy();"),
            Stmt::Adopt { var, raw, maker } => format!("R{maker} {var}({raw}.handle());"),
            Stmt::CreateGroup(group, members) => return self.create_group(*group, members),
            Stmt::Walk { group, count, member, body } => return self.walk(*group, count, *member, body),
            Stmt::Pick { group, index, member } => {
                format!("auto& {member} = {};", self.member(*group, index))
            }
            Stmt::DeclareCrowd { var, maker, capacity } => {
                format!("Vector<R{maker}> {var}({});", self.expr(capacity))
            }
            Stmt::Enlist { crowd, member } => {
                format!("if (!{member}.handle().done()) {crowd}.push(MOVE({member}));")
            }
            Stmt::DeclareLatch { var, handmade: true } => format!("HandmadeLatch {var};"),
            Stmt::DeclareLatch { var, handmade: false } => format!("CoroutineLatch {var};"),
            Stmt::Launch { latch, task, is_lazy } => format!("{latch}.launch({task}.handle(), {is_lazy});"),
            Stmt::Signal(latch) => format!("{latch}.signal();"),
            Stmt::Join(latch) => format!("co_await {latch};"),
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
            Stmt::KeepParked => "keep_parked();".into(),
            Stmt::DeclareHandle(var, HandleSource::Own) => format!("Handle {var} = co_await OwnHandle{{}};"),
            Stmt::DeclareHandle(var, HandleSource::Parent) => {
                format!("Handle {var} = co_await ParentHandle{{}};")
            }
            Stmt::DeclareHandle(var, HandleSource::Copy(handle)) => format!("Handle {var} = {handle};"),
            Stmt::Listen(var) => format!("Listener {var}(co_await OwnHandle{{}});"),
            Stmt::Interrupt => "interrupt();".into(),
            Stmt::Function { noinline, noexcept, body } => {
                let noinline = if *noinline { " [[gnu::noinline]] " } else { "" };
                self.block(format_args!("[&]{noinline}() noexcept({noexcept})"), body);
                "();".into()
            }
            Stmt::Descend { level: Object { var, .. }, count, by_callback, body } => {
                let descend = format!("descend<{by_callback}>");
                self.braces(format_args!("{descend}([&](auto& self, u64 {var}) -> void"), |this| {
                    this.statements(body);
                    this.line(format_args!("{descend}(self, {var} - 1);"));
                });
                format!(", {});", self.expr(count))
            }
            Stmt::PassOn(handle) => format!("co_await PassOn{{{{}}, {handle}}};"),
            Stmt::Defer(var, body) => {
                self.block(format_args!("Deferred {var}{{[&]() noexcept"), body);
                "};".into()
            }
            Stmt::PlacementNew => "world.escaped = new (Pool<hook>{}) u8;".into(),
            Stmt::Arena(var) => format!("Arena {var};"),
            Stmt::Landing { armed, body, handler } => {
                self.block(format!("if (!_setjmp(arm({})))", self.expr(armed)), body);
                return self.block("else", handler);
            }
            Stmt::Jump => "jump_if_armed();".into(),
            Stmt::Disarm => "world.armed = false;".into(),
            Stmt::NoteOrder(var, pair) => {
                self.line(format_args!("const bool {var} = precedes({});", self.addresses(*pair)));
                format!("volatile bool {var}_noted = {var};")
            }
            Stmt::AssumeSeparate(pair) => {
                format!("__builtin_assume_separate_storage({});", self.addresses(*pair))
            }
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
}
