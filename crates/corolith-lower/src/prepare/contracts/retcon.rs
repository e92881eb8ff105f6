//! What the intrinsics of the returned-continuation ABIs promise and require.

use super::{parts_of, storage};
use crate::ir::allocator::Allocator;
use crate::ir::intrinsic::{Calls, Intrinsic, results_of};
use crate::ir::marker::Marker;
use crate::prepare;
use crate::report::diagnostics::{Result, malformed};
use corolith_llvm::{Builder, Call, Function, Type, Value};
use corolith_plan::Extent;

/// The operand of `coro.id.retcon` that names the prototype.
const PROTOTYPE: u32 = 3;

/// Each attribute of a prototype, with those of the coroutine that the verifier allows no function to have as well.
const OVERRIDES: [(&str, &[&str]); 5] = [
    ("alwaysinline", &["noinline", "optnone"]),
    ("optnone", &["optsize", "minsize", "optdebug"]),
    ("optsize", &["optnone", "optdebug"]),
    ("minsize", &["optnone", "optdebug"]),
    ("optdebug", &["optnone", "optsize", "minsize"]),
];

/// Keeps the optimiser from drawing conclusions that the split makes false.
pub fn shield_from_optimiser(id: Call) {
    detach_prototype(id);
    // The unsplit coroutine never returns, so the result of a direct call would be taken for undefined.
    for call in id.function().call_sites() {
        let (builder, callee) = (Builder::before(*call), call.callee());
        let hidden = Marker::Hidden.call(&builder, &[builder.cast_pointer(callee, id.module().pointer())]);
        call.set_callee(builder.cast_pointer(hidden.value(), callee.ty()));
    }
}

/// Has `id` name a declaration in place of a prototype with a body. The optimiser would infer attributes
/// from that body, such as `noreturn` or `readnone`, that are false of the continuations.
fn detach_prototype(id: Call) {
    let prototype = id.operand(PROTOTYPE).as_function().expect("validated");
    if !prototype.is_declaration() {
        let name = [&*prototype.name_bytes(), b".prototype"].concat();
        let declaration = id.module().add_function(name, prototype.signature());
        take_after(declaration, prototype);
        id.set_operand(PROTOTYPE, declaration.value());
    }
}

/// Gives `function` the convention and the attributes of `prototype`, on top of its own.
pub fn take_after(function: Function, prototype: Function) {
    let (own, given) = (function.attributes(), prototype.attributes());
    let overridden = OVERRIDES.iter().filter(|(name, _)| given.has(name)).flat_map(|&(_, others)| others);
    overridden.for_each(|name| own.remove(name));
    own.add_all(given);
    function.copy_interface_of(prototype);
    // A coroutine may be its own prototype. And only the split knows that there is a frame to access.
    prepare::unmark(function);
    ["memory", "naked"].iter().for_each(|name| own.remove(name));
}

/// The operands of `coro.id.retcon` and `coro.id.retcon.once`.
#[derive(Clone, Copy)]
pub struct Contract {
    pub is_once: bool,
    pub buffer: Extent,
    pub prototype: Function,
    pub allocator: Allocator,
}

impl Contract {
    pub fn of(id: Call) -> Result<Contract> {
        let buffer = storage(id, "buffer")?;
        let [Some(prototype), Some(allocate), Some(deallocate)] =
            [PROTOTYPE, 4, 5].map(|index| id.operand(index).as_function())
        else {
            return malformed(*id, "the prototype, the allocator and the deallocator must be functions");
        };
        let takes = |function: Function| function.parameters().map(Value::ty).collect::<Vec<_>>();
        let is_once = id.is_intrinsic("llvm.coro.id.retcon.once");
        let rule = match () {
            _ if !prototype
                .parameters()
                .next()
                .is_some_and(|it| it.ty().is_pointer() && !it.is_swift_error()) =>
            {
                "the prototype must take the buffer first"
            }
            _ if !parts_of(id.function().result_type()).first().is_some_and(|ty| ty.is_pointer()) => {
                "the coroutine must return a pointer, or a struct that starts with one"
            }
            _ if !is_once && prototype.result_type() != id.function().result_type() => {
                "the prototype must return what the coroutine returns"
            }
            _ if allocate.result_type() != id.module().pointer()
                || !matches!(takes(allocate)[..], [size] if size.integer_bits().is_some()) =>
            {
                "the allocator must take an integer and return a pointer"
            }
            _ if takes(deallocate) != [allocate.result_type()] => {
                "the deallocator must take what the allocator returns"
            }
            _ => {
                return Ok(Contract {
                    is_once,
                    buffer,
                    prototype,
                    allocator: Allocator::new(allocate, deallocate),
                });
            }
        };
        malformed(*id, rule)
    }

    /// Whether the caller of a continuation passes a `swifterror` slot.
    pub fn passes_error_slot(self) -> bool {
        self.prototype.parameters().any(Value::is_swift_error)
    }

    /// Checks what the suspends and ends pass against what the functions return and take.
    pub fn validate(self, function: Function, calls: &Calls) -> Result<()> {
        let types = |values: Vec<Value>| values.into_iter().map(Value::ty).collect::<Vec<_>>();
        let resumed = types(self.prototype.parameters().skip(1).collect());
        for suspend in calls.to(Intrinsic::Yield) {
            if types(suspend.arguments().collect()) != parts_of(function.result_type())[1..] {
                return malformed(
                    *suspend,
                    "a suspend must yield what the coroutine returns after the continuation",
                );
            }
            if parts_of(suspend.ty()) != resumed && [suspend.ty()] != resumed[..] {
                return malformed(
                    *suspend,
                    "the result of a suspend must be what the prototype takes after the buffer",
                );
            }
        }
        let expected = if self.is_once { self.prototype.result_type() } else { function.module().void() };
        let fits =
            |results: Vec<Type>| results.is_empty() || results == parts_of(expected) || results == [expected];
        match calls.to(Intrinsic::End).find(|&end| !fits(types(results_of(end)))) {
            Some(end) => {
                malformed(*end, "coro.end.results must give what the prototype of a retcon.once returns")
            }
            None => Ok(()),
        }
    }
}
