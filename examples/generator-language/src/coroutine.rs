//! The IR of a switch-ABI generator and of its users. Its promise is the `i64` that it last yielded.

use anyhow::{Context as _, Result};
use inkwell::attributes::{Attribute, AttributeLoc};
use inkwell::basic_block::BasicBlock;
use inkwell::builder::Builder;
use inkwell::context::Context;
use inkwell::intrinsics::Intrinsic;
use inkwell::llvm_sys::core::{
    LLVMBuildCall2, LLVMConstNull, LLVMGlobalGetValueType, LLVMTokenTypeInContext,
};
use inkwell::llvm_sys::prelude::LLVMValueRef;
use inkwell::module::Module;
use inkwell::values::{AsValueRef, FunctionValue, IntValue, PointerValue};

const PROMISE_ALIGN: u64 = 8;

/// Emits at the builder's position.
pub struct Emitter<'ctx> {
    pub context: &'ctx Context,
    pub module: Module<'ctx>,
    pub builder: Builder<'ctx>,
}

/// The parts of a generator that its suspends refer to.
#[derive(Clone, Copy)]
pub struct Frame<'ctx> {
    pub promise: PointerValue<'ctx>,
    /// Frees the frame.
    pub cleanup: BasicBlock<'ctx>,
    /// Returns to whoever called or resumed the generator.
    leave: BasicBlock<'ctx>,
}

/// A call's result. Inkwell has no type for LLVM's tokens, so intrinsics are called through llvm-sys.
#[derive(Clone, Copy)]
struct Raw(LLVMValueRef);

// SAFETY: it holds a value that LLVM returned.
unsafe impl AsValueRef for Raw {
    fn as_value_ref(&self) -> LLVMValueRef {
        self.0
    }
}

impl Raw {
    fn integer<'ctx>(self) -> IntValue<'ctx> {
        // SAFETY: it is asked only of intrinsics that return an integer.
        unsafe { IntValue::new(self.0) }
    }

    fn pointer<'ctx>(self) -> PointerValue<'ctx> {
        // SAFETY: it is asked only of intrinsics that return a pointer.
        unsafe { PointerValue::new(self.0) }
    }
}

impl<'ctx> Emitter<'ctx> {
    pub fn function(&self) -> FunctionValue<'ctx> {
        self.builder.get_insert_block().and_then(|block| block.get_parent()).expect("the builder is placed")
    }

    pub fn block(&self, name: &str) -> BasicBlock<'ctx> {
        self.context.append_basic_block(self.function(), name)
    }

    fn intrinsic(&self, name: &str, arguments: &[&dyn AsValueRef]) -> Result<Raw> {
        let intrinsic = Intrinsic::find(name).with_context(|| format!("LLVM has no {name}"))?;
        // The only overloaded one here is `llvm.coro.size`.
        let types = Vec::from_iter(intrinsic.is_overloaded().then(|| self.context.i64_type().into()));
        let callee = intrinsic.get_declaration(&self.module, &types).context("bad overload")?.as_value_ref();
        let mut arguments: Vec<_> = arguments.iter().map(|argument| argument.as_value_ref()).collect();
        let (builder, count) = (self.builder.as_mut_ptr(), arguments.len() as u32);
        // SAFETY: all are live values of this context, and Corolith verifies the call before it is used.
        Ok(Raw(unsafe {
            let signature = LLVMGlobalGetValueType(callee);
            LLVMBuildCall2(builder, signature, callee, arguments.as_mut_ptr(), count, c"".as_ptr())
        }))
    }

    fn no_token(&self) -> Raw {
        // SAFETY: the context is live.
        Raw(unsafe { LLVMConstNull(LLVMTokenTypeInContext(self.context.raw())) })
    }

    fn flag(&self, value: bool) -> IntValue<'ctx> {
        self.context.bool_type().const_int(value.into(), false)
    }

    /// Makes the current function a coroutine that returns its handle.
    pub fn begin(&self) -> Result<Frame<'ctx>> {
        let Emitter { context, builder, .. } = self;
        let mark = context.create_enum_attribute(Attribute::get_named_enum_kind_id("presplitcoroutine"), 0);
        self.function().add_attribute(AttributeLoc::Function, mark);
        let [allocate, begin, cleanup, leave] =
            ["allocate", "begin", "cleanup", "leave"].map(|name| self.block(name));
        let entry = builder.get_insert_block().context("the builder is not placed")?;
        let promise = builder.build_alloca(context.i64_type(), "yielded")?;
        let null = promise.get_type().const_null();
        let id =
            self.intrinsic("llvm.coro.id", &[&context.i32_type().const_zero(), &promise, &null, &null])?;
        // Asking first lets Corolith put the frame in the caller instead.
        builder.build_conditional_branch(
            self.intrinsic("llvm.coro.alloc", &[&id])?.integer(),
            allocate,
            begin,
        )?;

        builder.position_at_end(allocate);
        let size = self.intrinsic("llvm.coro.size", &[])?.integer();
        let malloc = self.module.get_function("malloc").unwrap_or_else(|| {
            self.module.add_function(
                "malloc",
                null.get_type().fn_type(&[size.get_type().into()], false),
                None,
            )
        });
        let allocated = builder.build_call(malloc, &[size.into()], "")?.try_as_basic_value().unwrap_basic();
        builder.build_unconditional_branch(begin)?;

        builder.position_at_end(begin);
        let memory = builder.build_phi(null.get_type(), "memory")?;
        memory.add_incoming(&[(&null, entry), (&allocated, allocate)]);
        let handle = self.intrinsic("llvm.coro.begin", &[&id, &memory])?.pointer();

        builder.position_at_end(cleanup);
        builder.build_free(self.intrinsic("llvm.coro.free", &[&id, &handle])?.pointer())?;
        builder.build_unconditional_branch(leave)?;

        builder.position_at_end(leave);
        self.intrinsic("llvm.coro.end", &[&handle, &self.flag(false), &self.no_token()])?;
        builder.build_return(Some(&handle))?;

        builder.position_at_end(begin);
        Ok(Frame { promise, cleanup, leave })
    }

    /// Suspends, and leaves the builder where a resume goes on. A destroy goes on at `destroyed`.
    pub fn suspend(&self, frame: Frame<'ctx>, is_final: bool, destroyed: BasicBlock<'ctx>) -> Result<()> {
        let resumed = self.block("resumed");
        let outcome =
            self.intrinsic("llvm.coro.suspend", &[&self.no_token(), &self.flag(is_final)])?.integer();
        let case = |number| outcome.get_type().const_int(number, false);
        self.builder.build_switch(outcome, frame.leave, &[(case(0), resumed), (case(1), destroyed)])?;
        self.builder.position_at_end(resumed);
        Ok(())
    }

    pub fn is_done(&self, handle: PointerValue<'ctx>) -> Result<IntValue<'ctx>> {
        Ok(self.intrinsic("llvm.coro.done", &[&handle])?.integer())
    }

    pub fn yielded(&self, handle: PointerValue<'ctx>) -> Result<IntValue<'ctx>> {
        let align = self.context.i32_type().const_int(PROMISE_ALIGN, false);
        let promise = self.intrinsic("llvm.coro.promise", &[&handle, &align, &self.flag(false)])?.pointer();
        Ok(self.builder.build_load(self.context.i64_type(), promise, "")?.into_int_value())
    }

    pub fn resume(&self, handle: PointerValue<'ctx>) -> Result<()> {
        self.intrinsic("llvm.coro.resume", &[&handle]).map(drop)
    }

    pub fn destroy(&self, handle: PointerValue<'ctx>) -> Result<()> {
        self.intrinsic("llvm.coro.destroy", &[&handle]).map(drop)
    }
}
