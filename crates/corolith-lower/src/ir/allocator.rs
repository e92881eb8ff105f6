//! A pair of functions that allocate and free, as an ABI or the options name them.

use crate::options::Options;
use corolith_llvm::{Builder, Call, Function, Module, Type, Value};

/// A function from a size to a block, and one that frees the block.
#[derive(Clone, Copy)]
pub struct Allocator {
    allocate: Function,
    deallocate: Function,
    size_type: Type,
}

impl Allocator {
    pub fn new(allocate: Function, deallocate: Function) -> Allocator {
        Allocator { allocate, deallocate, size_type: allocate.parameter(0).ty() }
    }

    /// The one for dynamic allocas, where the ABI has none.
    pub fn of_options(options: &Options, module: Module) -> Allocator {
        let (pointer, size_type) = (module.pointer(), module.address_integer());
        let declare = |name: &str, signature| {
            module.function(name).unwrap_or_else(|| module.add_function(name, signature))
        };
        let allocate = declare(&options.alloca_allocator, pointer.function(&[size_type]));
        Allocator {
            allocate,
            deallocate: declare(&options.alloca_deallocator, module.void().function(&[pointer])),
            size_type,
        }
    }

    pub fn size_type(self) -> Type {
        self.size_type
    }

    pub fn allocate(self, builder: &Builder, size: Value) -> Value {
        Allocator::call(builder, self.allocate, builder.module().pointer(), size).value()
    }

    pub fn deallocate(self, builder: &Builder, block: Value) {
        Allocator::call(builder, self.deallocate, builder.module().void(), block)
            .attributes()
            .add("nounwind");
    }

    /// The module may declare a function that the options name with another type.
    fn call(builder: &Builder, callee: Function, result: Type, argument: Value) -> Call {
        let call = builder.call_indirect(result.function(&[argument.ty()]), callee.value(), &[argument]);
        call.set_convention(callee.convention());
        call
    }
}
