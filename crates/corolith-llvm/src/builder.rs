use crate::bridge::*;
use crate::handle::Array;
use crate::instruction::raw_alignment;
use crate::{Block, Call, Function, Instruction, Location, Module, Predicate, Type, UNNAMED, Value};
use llvm_sys::LLVMOpcode;
use llvm_sys::core::*;
use llvm_sys::prelude::*;
use std::cell::Cell;

/// Inserts instructions at one place, which must not be erased or leave its block meanwhile.
pub struct Builder {
    raw: LLVMBuilderRef,
    module: Module,
    block: Cell<Block>,
    /// What it builds before, unless that is the end of the block.
    place: Cell<Option<Instruction>>,
}

impl Drop for Builder {
    fn drop(&mut self) {
        llvm!(LLVMDisposeBuilder(self.raw));
    }
}

fn made(raw: LLVMValueRef) -> Instruction {
    Instruction(Value::of(raw))
}

fn address(pointer: Value) -> LLVMValueRef {
    assert!(pointer.ty().is_pointer(), "an address is a pointer");
    pointer.raw()
}

fn sized(ty: Type) -> LLVMTypeRef {
    assert!(ty.is_sized(), "the type has no size");
    ty.0
}

impl Builder {
    /// What it builds has no source line.
    pub fn at_end(block: Block) -> Builder {
        let module = block.function().module();
        let raw = llvm!(LLVMCreateBuilderInContext(module.context()));
        let builder = Builder { raw, module, block: block.into(), place: None.into() };
        llvm!(LLVMPositionBuilderAtEnd(builder.raw, block.raw()));
        builder.set_location(block.function().artificial_location());
        builder
    }

    /// What it builds has the source line of `place`.
    pub fn before(place: Instruction) -> Builder {
        let builder = Builder::at_end(place.block());
        llvm!(LLVMPositionBuilderBefore(builder.raw, place.raw()));
        builder.place.set(Some(place));
        builder.set_location(place.location().or(place.function().artificial_location()));
        builder
    }

    /// `place` is no terminator.
    pub fn after(place: Instruction) -> Builder {
        assert!(!place.is_terminator(), "nothing comes after a terminator");
        match place.following().find(|next| !next.opcode().leads_block()) {
            Some(next) => Builder::before(next),
            None => Builder::at_end(place.block()),
        }
    }

    /// At the top of the entry block, where static allocas go.
    pub fn at_entry(function: Function) -> Builder {
        let entry = function.entry();
        let builder = entry.instructions().next().map_or_else(|| Builder::at_end(entry), Builder::before);
        builder.set_location(None);
        builder
    }

    pub fn set_location(&self, location: Option<Location>) {
        llvm!(LLVMSetCurrentDebugLocation2(
            self.raw,
            location.map_or(std::ptr::null_mut(), |location| location.0)
        ));
    }

    pub fn move_to_end(&self, block: Block) {
        llvm!(LLVMPositionBuilderAtEnd(self.raw, block.raw()));
        self.block.set(block);
        self.place.set(None);
    }

    /// For building, which follows the addresses that LLVM keeps of the block and the place.
    fn raw(&self) -> LLVMBuilderRef {
        self.block().value().check();
        debug_assert!(
            self.place.get().is_none_or(|place| place.block() == self.block()),
            "a builder's place has left its block"
        );
        self.raw
    }

    pub fn module(&self) -> Module {
        self.module
    }

    pub fn block(&self) -> Block {
        self.block.get()
    }

    pub fn alloca(&self, ty: Type, align: u64) -> Instruction {
        let alloca = made(llvm!(LLVMBuildAlloca(self.raw(), sized(ty), UNNAMED)));
        alloca.set_alignment(align);
        alloca
    }

    /// An alloca with the natural alignment of `ty`.
    pub fn variable(&self, ty: Type) -> Instruction {
        self.alloca(ty, self.module.alignment(ty))
    }

    /// A `swifterror` alloca.
    pub fn error_slot(&self) -> Instruction {
        let slot = self.variable(self.module.pointer());
        llvm!(bridge_set_swift_error(slot.raw()));
        slot
    }

    pub fn insert(&self, aggregate: Value, field: Value, index: u32) -> Value {
        assert!(aggregate.ty().member(index) == Some(field.ty()), "the aggregate has no such member");
        Value::of(llvm!(LLVMBuildInsertValue(self.raw(), aggregate.raw(), field.raw(), index, UNNAMED)))
    }

    pub fn load(&self, ty: Type, pointer: Value) -> Instruction {
        made(llvm!(LLVMBuildLoad2(self.raw(), sized(ty), address(pointer), UNNAMED)))
    }

    /// An underaligned aggregate is loaded member by member: where LLVM narrows the load of an aggregate to
    /// that of a member, it assumes the member's natural alignment.
    pub fn load_aligned(&self, ty: Type, pointer: Value, align: u64) -> Value {
        let module = self.module();
        let Some(members) = (align < module.alignment(ty)).then(|| module.members(ty)).flatten() else {
            let load = self.load(ty, pointer);
            load.set_alignment(align);
            return *load;
        };
        (0..).zip(members).fold(ty.poison(), |whole, (index, (offset, member))| {
            let align = 1 << (align | offset).trailing_zeros();
            self.insert(whole, self.load_aligned(member, self.offset(pointer, offset as i64), align), index)
        })
    }

    pub fn store(&self, value: Value, pointer: Value) -> Instruction {
        assert!(value.ty().is_sized(), "the type has no size");
        made(llvm!(LLVMBuildStore(self.raw(), value.raw(), address(pointer))))
    }

    pub fn copy_memory(&self, to: Value, from: Value, size: u64, align: u64) {
        let (size, align) = (self.module.address_integer().constant(size), raw_alignment(align));
        llvm!(LLVMBuildMemCpy(self.raw(), address(to), align, address(from), align, size.raw()));
    }

    /// The address `bytes` past `pointer`, in the same object.
    pub fn offset(&self, pointer: Value, bytes: i64) -> Value {
        if bytes == 0 {
            return pointer;
        }
        let mut index = self.module.address_integer().constant(bytes as u64).raw();
        Value::of(llvm!(LLVMBuildInBoundsGEP2(
            self.raw(),
            self.module.integer(8).0,
            address(pointer),
            &mut index,
            1,
            UNNAMED
        )))
    }

    /// The address `bytes` past `pointer`, wherever that may be.
    pub fn displace(&self, pointer: Value, bytes: Value) -> Value {
        assert!(bytes.ty().is_integer(), "an offset is an integer");
        Value::of(llvm!(LLVMBuildGEP2(
            self.raw(),
            self.module.integer(8).0,
            address(pointer),
            &mut bytes.raw(),
            1,
            UNNAMED
        )))
    }

    /// The first address from `pointer` on that is a multiple of `align`.
    pub fn align_up(&self, pointer: Value, align: u64) -> Value {
        assert!(align.is_power_of_two(), "{align} is no alignment");
        let integer = self.module.address_integer();
        let negated = self.subtract(integer.null(), self.address_of(pointer));
        self.displace(pointer, self.binary(LLVMOpcode::LLVMAnd, negated, integer.constant(align - 1)))
    }

    pub fn address_of(&self, pointer: Value) -> Value {
        Value::of(llvm!(LLVMBuildPtrToInt(
            self.raw(),
            address(pointer),
            self.module.address_integer().0,
            UNNAMED
        )))
    }

    /// The same address in the address space of `ty`.
    pub fn cast_pointer(&self, pointer: Value, ty: Type) -> Value {
        assert!(ty.is_pointer(), "not a pointer type");
        Value::of(llvm!(LLVMBuildPointerCast(self.raw(), address(pointer), ty.0, UNNAMED)))
    }

    /// Truncates or zero-extends.
    pub fn resize(&self, integer: Value, ty: Type) -> Value {
        self.resize_as(integer, ty, false)
    }

    /// Truncates or extends. Any value that has the type already is left as it is.
    pub fn resize_as(&self, integer: Value, ty: Type, is_signed: bool) -> Value {
        assert!(
            integer.ty() == ty || integer.ty().is_integer() && ty.is_integer(),
            "only integers are resized"
        );
        Value::of(llvm!(LLVMBuildIntCast2(self.raw(), integer.raw(), ty.0, is_signed.into(), UNNAMED)))
    }

    fn binary(&self, opcode: LLVMOpcode, left: Value, right: Value) -> Value {
        assert!(
            left.ty() == right.ty() && left.ty().lane().is_integer(),
            "arithmetic takes integers of one type"
        );
        Value::of(llvm!(LLVMBuildBinOp(self.raw(), opcode, left.raw(), right.raw(), UNNAMED)))
    }

    pub fn add(&self, left: Value, right: Value) -> Value {
        self.binary(LLVMOpcode::LLVMAdd, left, right)
    }

    pub fn subtract(&self, left: Value, right: Value) -> Value {
        self.binary(LLVMOpcode::LLVMSub, left, right)
    }

    pub fn compare(&self, predicate: Predicate, left: Value, right: Value) -> Value {
        let lane = left.ty().lane();
        assert!(
            left.ty() == right.ty() && (lane.is_integer() || lane.is_pointer()),
            "a comparison takes integers or pointers of one type"
        );
        Value::of(llvm!(LLVMBuildICmp(self.raw(), predicate.raw(), left.raw(), right.raw(), UNNAMED)))
    }

    pub fn is_null(&self, value: Value) -> Value {
        self.compare(Predicate::Equal, value, value.ty().null())
    }

    pub fn is_present(&self, value: Value) -> Value {
        self.compare(Predicate::NotEqual, value, value.ty().null())
    }

    pub fn select(&self, condition: Value, then: Value, otherwise: Value) -> Value {
        assert!(condition.ty().is_boolean(), "a condition is an i1");
        assert!(then.ty() == otherwise.ty(), "a choice between two types");
        Value::of(llvm!(LLVMBuildSelect(self.raw(), condition.raw(), then.raw(), otherwise.raw(), UNNAMED)))
    }

    pub fn freeze(&self, value: Value) -> Value {
        Value::of(llvm!(LLVMBuildFreeze(self.raw(), value.raw(), UNNAMED)))
    }

    pub fn phi(&self, ty: Type) -> Instruction {
        made(llvm!(LLVMBuildPhi(self.raw(), ty.0, UNNAMED)))
    }

    pub fn call(&self, callee: Function, arguments: &[Value]) -> Call {
        let call = self.call_indirect(callee.signature(), callee.value(), arguments);
        call.set_convention(callee.convention());
        call
    }

    pub fn call_indirect(&self, signature: Type, callee: Value, arguments: &[Value]) -> Call {
        signature.check_call(callee, arguments);
        let arguments = Array::of(arguments);
        let (first, count) = (arguments.start(), arguments.count() as u32);
        Call(made(llvm!(LLVMBuildCall2(self.raw(), signature.0, callee.raw(), first, count, UNNAMED))))
    }

    pub fn invoke(&self, callee: Function, arguments: &[Value], then: Block, unwind: Block) -> Call {
        callee.signature().check_call(callee.value(), arguments);
        let arguments = Array::of(arguments);
        let (signature, count) = (callee.signature().0, arguments.count() as u32);
        let invoke = llvm!(LLVMBuildInvoke2(
            self.raw(),
            signature,
            callee.raw(),
            arguments.start(),
            count,
            then.raw(),
            unwind.raw(),
            UNNAMED
        ));
        let invoke = Call(made(invoke));
        invoke.set_convention(callee.convention());
        invoke
    }

    /// A landing pad that catches nothing.
    pub fn cleanup_landing_pad(&self) -> Value {
        let mut fields = [self.module.pointer().0, self.module.integer(32).0];
        let ty = llvm!(LLVMStructTypeInContext(self.module.context(), fields.as_mut_ptr(), 2, 0));
        let pad = llvm!(LLVMBuildLandingPad(self.raw(), ty, std::ptr::null_mut(), 0, UNNAMED));
        llvm!(LLVMSetCleanup(pad, 1));
        Value::of(pad)
    }

    pub fn resume(&self, exception: Value) -> Instruction {
        made(llvm!(LLVMBuildResume(self.raw(), exception.raw())))
    }

    pub fn call_intrinsic(&self, name: &str, overloads: &[Type], arguments: &[Value]) -> Call {
        self.call(self.module.intrinsic(name, overloads), arguments)
    }

    pub fn jump(&self, target: Block) -> Instruction {
        made(llvm!(LLVMBuildBr(self.raw(), target.raw())))
    }

    pub fn branch(&self, condition: Value, then: Block, otherwise: Block) -> Instruction {
        assert!(condition.ty().is_boolean(), "a condition is an i1");
        made(llvm!(LLVMBuildCondBr(self.raw(), condition.raw(), then.raw(), otherwise.raw())))
    }

    /// A switch on the integer `value`.
    pub fn switch(
        &self,
        value: Value,
        default: Block,
        cases: impl IntoIterator<Item = (u64, Block)>,
    ) -> Instruction {
        assert!(value.ty().is_integer(), "a switch is on an integer");
        let switch = made(llvm!(LLVMBuildSwitch(self.raw(), value.raw(), default.raw(), 2)));
        for (case, target) in cases {
            llvm!(LLVMAddCase(switch.raw(), value.ty().constant(case).raw(), target.raw()));
        }
        switch
    }

    pub fn ret(&self, value: Option<Value>) -> Instruction {
        made(match value {
            Some(value) => llvm!(LLVMBuildRet(self.raw(), value.raw())),
            None => llvm!(LLVMBuildRetVoid(self.raw())),
        })
    }

    /// Leaves a cleanup funclet and goes on unwinding in the caller. `pad` may be a placeholder.
    pub fn cleanup_return(&self, pad: Value) -> Instruction {
        assert!(pad.ty().is_token(), "a pad is a token");
        made(llvm!(LLVMBuildCleanupRet(self.raw(), pad.raw(), std::ptr::null_mut())))
    }

    pub fn unreachable(&self) -> Instruction {
        made(llvm!(LLVMBuildUnreachable(self.raw())))
    }

    pub fn trap(&self) {
        self.call_intrinsic("llvm.trap", &[], &[]);
        self.unreachable();
    }
}
