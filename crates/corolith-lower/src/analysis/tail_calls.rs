//! Whether the back end is sure to make a jump of a `musttail` call through a pointer.
//!
//! LLVM's own answer is yes for most targets that then crash or make a plain call. So only the targets on a list
//! are trusted. The test `transfers::compiles` has each back end compile a transfer.

use crate::context::Context;
use corolith_llvm::Function;

/// How the names of the architectures begin that have such calls in all their variants.
const ALWAYS: [&str; 11] =
    ["x86_64", "amd64", "i386", "i486", "i586", "i686", "aarch64", "arm64", "riscv", "loongarch", "m68k"];

/// How the versions of ARM begin that have them in Thumb code too.
const THUMB_VERSIONS: [&str; 4] = ["v6t2", "v7", "v8", "v9"];

/// How a coroutine transfers to the next.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Transfer {
    TailCall,
    /// It is a tail call until `finish::trampoline` replaces that.
    Trampoline,
    /// A plain call, which uses stack. The trampoline needs frames at even addresses.
    Call,
}

impl Transfer {
    pub fn of(cx: Context, function: Function) -> Transfer {
        let module = function.module();
        match () {
            _ if !cx.options().trampoline && are_guaranteed(cx, function) => Transfer::TailCall,
            _ if module.alignment(module.pointer()) > 1 => Transfer::Trampoline,
            _ => Transfer::Call,
        }
    }
}

pub fn are_guaranteed(cx: Context, function: Function) -> bool {
    let (module, attributes) = (function.module(), function.attributes());
    let triple = module.triple();
    // A module that names no target is compiled for the host.
    let architecture = triple.split('-').next().filter(|name| !name.is_empty());
    match architecture.unwrap_or(std::env::consts::ARCH) {
        name if ALWAYS.iter().any(|start| name.starts_with(start)) => true,
        name if name.starts_with("arm") || name.starts_with("thumb") => are_in_arm_code(name, function),
        "wasm32" | "wasm64" => cx.supports_tail_calls(function),
        // Only where no table of contents must be restored after a call, which takes the default code model.
        "powerpc64le" => {
            let has = |name| feature(function, name) == Some(true);
            has("pcrelative-memops") && has("prefix-instrs") && !module.has_module_flag("Code Model")
        }
        "s390x" | "systemz" => !triple.contains("-zos"),
        "sparc" | "sparcel" | "sparcv9" | "sparc64" => {
            attributes.text("disable-tail-calls").is_none_or(|value| value != "true")
        }
        _ => false,
    }
}

fn are_in_arm_code(architecture: &str, function: Function) -> bool {
    let version = architecture.find('v').map_or("", |start| &architecture[start..]);
    let is_thumb = feature(function, "thumb-mode")
        .unwrap_or_else(|| architecture.starts_with("thumb") || version.ends_with('m'));
    !is_thumb || THUMB_VERSIONS.iter().any(|start| version.starts_with(start))
}

/// Whether `function` turns this feature of its target on or off, if it does either.
fn feature(function: Function, name: &str) -> Option<bool> {
    let features = function.attributes().text("target-features")?;
    features
        .rsplit(',')
        .find(|feature| feature.get(1..) == Some(name))
        .map(|feature| feature.starts_with('+'))
}
