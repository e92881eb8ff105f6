//! Turns the claims of the option `verify` into code that prints a message and stops the program.

use crate::Map;
use crate::ir::graph::run_only_if;
use crate::ir::marker::Marker;
use crate::ir::tags::MESSAGE;
use corolith_llvm::{Builder, Call, Module, Value};

const STANDARD_ERROR: u64 = 2;

pub fn lower(module: Module) {
    let mut texts = Map::default();
    for claim in Marker::Claim.call_sites(module) {
        let holds = claim.operand(0);
        if holds != module.boolean(true) {
            let message = MESSAGE.get(claim.attributes()).unwrap_or_default();
            let length = message.len() as u64;
            let text = *texts
                .entry(message)
                .or_insert_with_key(|message| module.add_text("corolith.message", message));
            let builder = Builder::before(*claim);
            let printing = print(&builder, text, length);
            let stop = builder.call_intrinsic("llvm.trap", &[], &[]);
            run_only_if(|builder| builder.is_null(builder.freeze(holds)), *printing.unwrap_or(stop), *stop);
        }
        claim.erase();
    }
}

/// Calls the C library's `write`, unless the program has given that name to something of its own.
fn print(builder: &Builder, text: Value, length: u64) -> Option<Call> {
    let module = builder.module();
    let (name, count) = if module.is_for_windows() {
        ("_write", module.integer(32))
    } else {
        ("write", module.address_integer())
    };
    let signature = count.function(&[module.integer(32), module.pointer(), count]);
    let write = module.function(name).unwrap_or_else(|| module.add_function(name, signature));
    let arguments = [module.integer(32).constant(STANDARD_ERROR), text, count.constant(length)];
    let call = (write.is_declaration() && write.name() == name)
        .then(|| builder.call_indirect(signature, write.value(), &arguments))?;
    call.attributes().add("nounwind");
    Some(call)
}
