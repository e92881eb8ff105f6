//! The code and data that the cache adds to a module. They are written as IR, in `lists.ll` and `start.ll`.
//!
//! All of it is one hidden comdat, so each executable and each shared object has one cache of its own.

use crate::limits::{CACHE_BYTES, CACHE_REFUSALS, CACHED_FRAME_BYTES};
use corolith_llvm::{Function, Module};

/// The linker keeps one object file's copy. So the number must change with the IR, and with the limits in it.
const PREFIX: &str = "corolith.cache.1.";

/// What the first word of a cached block holds. No function has this address.
const MARK: u64 = 0xcac;

/// The attributes that all code of a program must have, or else its hardening or its profiler fails.
const INHERITED: [&str; 8] = [
    "uwtable",
    "frame-pointer",
    "sign-return-address",
    "sign-return-address-key",
    "branch-target-enforcement",
    "branch-protection-pauth-lr",
    "guarded-control-stack",
    "fn_ret_thunk_extern",
];

/// How the names of the target's features begin that forbid something, and so hold for all code too.
const RESTRICTIONS: [&str; 4] = ["+reserve-", "+harden-", "+retpoline", "+lvi-"];

/// A global allocation function, and so also what stands for it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Operator {
    New,
    Delete,
    SizedDelete,
}

impl Operator {
    pub const ALL: [Operator; 3] = [Operator::New, Operator::Delete, Operator::SizedDelete];

    pub fn symbol(self) -> &'static str {
        match self {
            Operator::New => "_Znwm",
            Operator::Delete => "_ZdlPv",
            Operator::SizedDelete => "_ZdlPvm",
        }
    }

    fn stand_in_name(self) -> &'static str {
        match self {
            Operator::New => "new",
            Operator::Delete => "delete",
            Operator::SizedDelete => "delete.sized",
        }
    }

    /// What does its work by way of the cache, once that is in the module. It takes the block, if any, and the size.
    pub fn stand_in(self, module: Module) -> Option<Function> {
        module.function(&[PREFIX, self.stand_in_name()].concat())
    }
}

/// A processor that the cache is written for, under Linux with glibc.
#[derive(Clone, Copy)]
pub enum Target {
    X86_64,
    AArch64,
}

impl Target {
    pub fn of(module: Module) -> Option<Target> {
        match module.triple().strip_suffix("-linux-gnu")?.split('-').next()? {
            "x86_64" => Some(Target::X86_64),
            "aarch64" => Some(Target::AArch64),
            _ => None,
        }
    }

    /// IR that loads `%table` from `%distance` bytes past the thread pointer. LLVM would keep the address of a
    /// thread-local across a call, in which a fiber may change threads. It cannot do so with these.
    fn read_table(self) -> &'static str {
        match self {
            Target::X86_64 => {
                "%slot = inttoptr i64 %distance to ptr addrspace(257)
                 %table = load volatile ptr, ptr addrspace(257) %slot, align 8"
            }
            Target::AArch64 => {
                r#"%thread = call ptr asm sideeffect "mrs $0, tpidr_el0", "=r"() nounwind
                   %slot = getelementptr i8, ptr %thread, i64 %distance
                   %table = load volatile ptr, ptr %slot, align 8"#
            }
        }
    }

    fn oldest_processor(self) -> &'static str {
        match self {
            Target::X86_64 => "x86-64",
            Target::AArch64 => "generic",
        }
    }
}

/// Whether the module has some part of the cache, as it may have imported from another in a ThinLTO link.
pub fn is_in(module: Module) -> bool {
    module.functions().into_iter().any(|function| function.name_starts_with(PREFIX))
        || module.variable(&[PREFIX, "distance"].concat()).is_some()
}

/// Adds the cache to the module of `user`, unless it is there. Its code is compiled much as `user` is.
pub fn add(target: Target, user: Function) {
    let module = user.module();
    if Operator::New.stand_in(module).is_some() {
        return;
    }
    // The linker brings in only what the module asks for, and the rest of its comdat.
    module.add_function([PREFIX, "start"].concat(), module.void().function(&[]));
    module.link(&text(target));
    // The constructor runs on every processor, also if this file is meant only for some.
    let features = user.attributes().text("target-features").unwrap_or_default();
    let is_restriction = |feature: &&str| RESTRICTIONS.iter().any(|start| feature.starts_with(start));
    let features: Vec<_> = features.split(',').filter(is_restriction).collect();
    // The constructor has the operators bound at once anyway. To skip their stubs makes up for some of the test
    // before each call while the cache is off. An indirect call costs more if it is hardened, or on AArch64.
    if matches!(target, Target::X86_64) && features.is_empty() {
        let operators = Operator::ALL.iter().filter_map(|operator| module.function(operator.symbol()));
        operators.for_each(|operator| operator.attributes().add("nonlazybind"));
    }
    for function in module.functions().into_iter().filter(|function| function.name_starts_with(PREFIX)) {
        let attributes = function.attributes();
        attributes.set_text("target-cpu", target.oldest_processor());
        attributes.set_text("target-features", &features.join(","));
        attributes.copy(user.attributes(), &INHERITED);
    }
}

fn text(target: Target) -> String {
    let lists: Vec<_> = include_str!("lists.ll").split(";; each").collect();
    let [before, delete, after] = lists[..] else { panic!("one part is repeated") };
    let delete = |operator: Operator, arguments: &str| {
        let call = format!("@{}({arguments})", operator.symbol());
        delete.replace("{DELETE}", operator.stand_in_name()).replace("{CALL}", &call)
    };
    let deletes =
        delete(Operator::Delete, "ptr %block") + &delete(Operator::SizedDelete, "ptr %block, i64 %size");
    // The table that a thread has at its end begins one word further.
    let table_bytes = CACHED_FRAME_BYTES + 16;
    let numbers = [
        ("{MARK}", MARK),
        ("{LARGEST}", CACHED_FRAME_BYTES),
        ("{TABLE_BYTES}", table_bytes),
        ("{ROOM}", CACHE_BYTES - table_bytes),
        ("{REFUSALS}", CACHE_REFUSALS),
    ];
    let whole = ["$.group = comdat any\n", before, &deletes, after, include_str!("start.ll")].concat();
    numbers
        .iter()
        .fold(whole, |text, (name, number)| text.replace(name, &number.to_string()))
        .replace("{READ_TABLE}", target.read_table())
        .replace("$.group", &format!("${PREFIX}distance"))
        .replace("@.", &format!("@{PREFIX}"))
}
