//! Tree to LLVM IR. A generator runs to its first `yield` when it is called.

use crate::coroutine::{Emitter, Frame};
use crate::syntax::{Expression, Generator, Name, Operator, Statement};
use anyhow::{Context as _, Result, ensure};
use inkwell::basic_block::BasicBlock;
use inkwell::context::Context;
use inkwell::module::{Linkage, Module};
use inkwell::values::{BasicMetadataValueEnum, FunctionValue, IntValue, PointerValue};
use inkwell::{AddressSpace, IntPredicate};

/// A `void (void (*)(int64_t))` that passes on all that `main` yields.
pub const ENTRY: &str = "run";

pub fn program<'ctx>(context: &'ctx Context, generators: &[Generator]) -> Result<Module<'ctx>> {
    let emit =
        Emitter { context, module: context.create_module("program"), builder: context.create_builder() };
    let functions: Vec<_> =
        generators.iter().map(|generator| declare(&emit, generator)).collect::<Result<_>>()?;
    for (generator, function) in generators.iter().zip(functions) {
        define(&emit, generator, function)?;
    }
    define_entry(&emit)?;
    Ok(emit.module)
}

/// The prefix keeps a generator apart from `malloc` and the like.
fn symbol(name: &str) -> String {
    format!("gen.{name}")
}

fn declare<'ctx>(emit: &Emitter<'ctx>, generator: &Generator) -> Result<FunctionValue<'ctx>> {
    let Name { text, line } = &generator.name;
    ensure!(emit.module.get_function(&symbol(text)).is_none(), "line {line}: `{text}` is defined twice");
    let parameters = vec![emit.context.i64_type().into(); generator.parameters.len()];
    let signature = emit.context.ptr_type(AddressSpace::default()).fn_type(&parameters, false);
    Ok(emit.module.add_function(&symbol(text), signature, Some(Linkage::Internal)))
}

fn define<'ctx>(emit: &Emitter<'ctx>, generator: &Generator, function: FunctionValue<'ctx>) -> Result<()> {
    emit.builder.position_at_end(emit.context.append_basic_block(function, "entry"));
    let frame = emit.begin()?;
    let mut body = Body { emit, frame, variables: Vec::new(), loops: Vec::new() };
    for (name, value) in generator.parameters.iter().zip(function.get_param_iter()) {
        body.bind(name, value.into_int_value())?;
    }
    body.block(&generator.body)?;
    // The final suspend keeps the frame, so that its user can see that it is done.
    emit.suspend(frame, true, frame.cleanup)?;
    emit.builder.build_unreachable()?;
    Ok(())
}

fn define_entry(emit: &Emitter) -> Result<()> {
    let Emitter { context, module, builder } = emit;
    let main = module.get_function(&symbol("main")).filter(|main| main.count_params() == 0);
    let main = main.context("the program has no `gen main()`")?;
    let (void, pointer) = (context.void_type(), context.ptr_type(AddressSpace::default()));
    let entry = module.add_function(ENTRY, void.fn_type(&[pointer.into()], false), None);
    builder.position_at_end(context.append_basic_block(entry, "entry"));
    let receiver = entry.get_params()[0].into_pointer_value();
    for_each(emit, main, &[], |value, _| {
        builder.build_indirect_call(
            void.fn_type(&[value.get_type().into()], false),
            receiver,
            &[value.into()],
            "",
        )?;
        Ok(())
    })?;
    builder.build_return(None)?;
    Ok(())
}

struct Loop<'ctx> {
    exit: BasicBlock<'ctx>,
    /// The generator that a `for` reads.
    handle: Option<PointerValue<'ctx>>,
}

/// Calls `generator`, runs `body` on each value, and destroys it.
fn for_each<'ctx>(
    emit: &Emitter<'ctx>,
    generator: FunctionValue<'ctx>,
    arguments: &[BasicMetadataValueEnum<'ctx>],
    body: impl FnOnce(IntValue<'ctx>, Loop<'ctx>) -> Result<()>,
) -> Result<()> {
    let call = emit.builder.build_call(generator, arguments, "handle")?;
    let handle = call.try_as_basic_value().unwrap_basic().into_pointer_value();
    let has_value = || Ok(emit.builder.build_not(emit.is_done(handle)?, "")?);
    repeat(emit, has_value, |exit| {
        body(emit.yielded(handle)?, Loop { exit, handle: Some(handle) })?;
        emit.resume(handle)
    })?;
    emit.destroy(handle)
}

/// A loop. `body` is given the block that follows it.
fn repeat<'ctx>(
    emit: &Emitter<'ctx>,
    condition: impl FnOnce() -> Result<IntValue<'ctx>>,
    body: impl FnOnce(BasicBlock<'ctx>) -> Result<()>,
) -> Result<()> {
    let [test, turn, exit] = ["test", "turn", "exit"].map(|name| emit.block(name));
    emit.builder.build_unconditional_branch(test)?;
    emit.builder.position_at_end(test);
    emit.builder.build_conditional_branch(condition()?, turn, exit)?;
    emit.builder.position_at_end(turn);
    body(exit)?;
    emit.builder.build_unconditional_branch(test)?;
    emit.builder.position_at_end(exit);
    Ok(())
}

/// What is in scope inside one generator, innermost last.
struct Body<'a, 'ctx> {
    emit: &'a Emitter<'ctx>,
    frame: Frame<'ctx>,
    variables: Vec<(String, PointerValue<'ctx>)>,
    loops: Vec<Loop<'ctx>>,
}

impl<'ctx> Body<'_, 'ctx> {
    /// A variable is a plain alloca. Corolith moves it to the frame if it lives across a `yield`.
    fn bind(&mut self, name: &Name, value: IntValue<'ctx>) -> Result<()> {
        let at_entry = self.emit.context.create_builder();
        at_entry.position_before(&self.frame.promise.as_instruction().context("the promise is an alloca")?);
        let variable = at_entry.build_alloca(value.get_type(), &name.text)?;
        self.emit.builder.build_store(variable, value)?;
        self.variables.push((name.text.clone(), variable));
        Ok(())
    }

    fn variable(&self, Name { text, line }: &Name) -> Result<PointerValue<'ctx>> {
        let found = self.variables.iter().rfind(|(name, _)| name == text);
        Ok(found.with_context(|| format!("line {line}: there is no variable `{text}`"))?.1)
    }

    fn block(&mut self, statements: &[Statement]) -> Result<()> {
        let outer = self.variables.len();
        statements.iter().try_for_each(|statement| self.statement(statement))?;
        self.variables.truncate(outer);
        Ok(())
    }

    fn loop_body(&mut self, innermost: Loop<'ctx>, statements: &[Statement]) -> Result<()> {
        self.loops.push(innermost);
        self.block(statements)?;
        self.loops.pop();
        Ok(())
    }

    fn statement(&mut self, statement: &Statement) -> Result<()> {
        let (emit, builder) = (self.emit, &self.emit.builder);
        match statement {
            Statement::Let(name, value) => self.bind(name, self.value(value)?)?,
            Statement::Assign(name, value) => {
                builder.build_store(self.variable(name)?, self.value(value)?)?;
            }
            Statement::Yield(value) => self.yield_value(self.value(value)?)?,
            Statement::If(condition, body) => {
                let [then, after] = ["then", "after"].map(|name| emit.block(name));
                builder.build_conditional_branch(self.condition(condition)?, then, after)?;
                builder.position_at_end(then);
                self.block(body)?;
                builder.build_unconditional_branch(after)?;
                builder.position_at_end(after);
            }
            Statement::While(condition, body) => {
                // The test needs the scope while the body is changing it.
                let scope = Body { variables: self.variables.clone(), loops: Vec::new(), ..*self };
                repeat(
                    emit,
                    || scope.condition(condition),
                    |exit| self.loop_body(Loop { exit, handle: None }, body),
                )?;
            }
            Statement::For { variable, generator, arguments, body } => {
                let callee = self.generator(generator, arguments.len())?;
                let arguments: Vec<_> = arguments
                    .iter()
                    .map(|argument| Ok(self.value(argument)?.into()))
                    .collect::<Result<_>>()?;
                for_each(emit, callee, &arguments, |value, innermost| {
                    self.bind(variable, value)?;
                    self.loop_body(innermost, body)
                })?;
                self.variables.pop();
            }
            Statement::Break { line } => {
                let innermost =
                    self.loops.last().with_context(|| format!("line {line}: `break` is in no loop"))?;
                builder.build_unconditional_branch(innermost.exit)?;
                builder.position_at_end(emit.block("unreached"));
            }
        }
        Ok(())
    }

    fn generator(&self, Name { text, line }: &Name, given: usize) -> Result<FunctionValue<'ctx>> {
        let found = self.emit.module.get_function(&symbol(text));
        let found = found.with_context(|| format!("line {line}: there is no generator `{text}`"))?;
        let wanted = found.count_params() as usize;
        ensure!(wanted == given, "line {line}: `{text}` takes {wanted} arguments, not {given}");
        Ok(found)
    }

    /// If it is destroyed here, so are the generators that it is reading.
    fn yield_value(&self, value: IntValue<'ctx>) -> Result<()> {
        let (emit, builder) = (self.emit, &self.emit.builder);
        let [destroyed, after] = ["destroyed", "after"].map(|name| emit.block(name));
        builder.build_store(self.frame.promise, value)?;
        emit.suspend(self.frame, false, destroyed)?;
        builder.build_unconditional_branch(after)?;
        builder.position_at_end(destroyed);
        self.loops.iter().rev().filter_map(|open| open.handle).try_for_each(|handle| emit.destroy(handle))?;
        builder.build_unconditional_branch(self.frame.cleanup)?;
        builder.position_at_end(after);
        Ok(())
    }

    fn condition(&self, expression: &Expression) -> Result<IntValue<'ctx>> {
        let value = self.value(expression)?;
        Ok(self.emit.builder.build_int_compare(IntPredicate::NE, value, value.get_type().const_zero(), "")?)
    }

    fn value(&self, expression: &Expression) -> Result<IntValue<'ctx>> {
        let (builder, integer) = (&self.emit.builder, self.emit.context.i64_type());
        Ok(match expression {
            Expression::Number(number) => integer.const_int(*number, false),
            Expression::Variable(name) => {
                builder.build_load(integer, self.variable(name)?, "")?.into_int_value()
            }
            Expression::Binary(left, operator, right) => {
                let (left, right) = (self.value(left)?, self.value(right)?);
                match operator {
                    Operator::Add => builder.build_int_add(left, right, "")?,
                    Operator::Subtract => builder.build_int_sub(left, right, "")?,
                    Operator::Multiply => builder.build_int_mul(left, right, "")?,
                    Operator::Less => {
                        let less = builder.build_int_compare(IntPredicate::SLT, left, right, "")?;
                        builder.build_int_z_extend(less, integer, "")?
                    }
                }
            }
        })
    }
}
