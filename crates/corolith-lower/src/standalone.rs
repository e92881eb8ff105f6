//! Lowering without a host compiler.

use crate::intrinsic::{self, Intrinsic};
use crate::passes::HOOKED;
use corolith_llvm::OwnedModule;
use std::ffi::CStr;

#[derive(Clone, Copy)]
pub enum Format {
    Text,
    Bitcode,
}

/// Lowers every coroutine in `input`, which is IR as text or bitcode, and optimises at `level`,
/// one of `0123sz`. Each error is a whole diagnostic that begins with `name`.
pub fn lower(input: &[u8], name: &CStr, level: u8, format: Format) -> Result<Vec<u8>, Vec<String>> {
    let located = |cause: &str| format!("{}: error: {cause}", name.to_string_lossy());
    if !b"0123sz".contains(&level) {
        return Err(vec![located(&format!("'{}' is not an optimisation level", level.escape_ascii()))]);
    }
    let input = input.strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(input);
    let module = OwnedModule::parse(input, name).map_err(|error| vec![error])?;

    let declarations = intrinsic::declarations(module.module());
    let foreign = declarations.iter().filter(|(intrinsic, _)| *intrinsic == Intrinsic::ForeignId);
    if let Some((declaration, user)) =
        foreign.filter_map(|(_, declaration)| Some((declaration, declaration.users().next()?))).next()
    {
        let (function, intrinsic) = (user.function(), declaration.name());
        let cause = format!(
            "cannot lower coroutine '{}': it uses {intrinsic}, and only the switch ABI is supported",
            function.name()
        );
        return Err(vec![located(&cause)]);
    }

    let errors = module.optimize(level, &HOOKED);
    if !errors.is_empty() {
        // LLVM puts the source position, if it has one, and the function's type before the message.
        let message =
            |error: &str| error.find("cannot lower").map_or(error, |start| &error[start..]).to_owned();
        return Err(errors.iter().map(|error| located(&message(error))).collect());
    }
    module.verify().map_err(|error| {
        vec![located(&format!("internal error, please report it: lowering gave {error}"))]
    })?;
    Ok(match format {
        Format::Text => module.to_text(),
        Format::Bitcode => module.to_bitcode(),
    })
}
