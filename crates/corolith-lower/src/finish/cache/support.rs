//! The code and data that the cache adds to a module. They are written as IR, in `lists.ll` and `start.ll`.
//!
//! All of it is in hidden comdats, so each executable and each shared object has one cache of its own.

use crate::Set;
use crate::limits::{CACHE_BYTES, CACHE_REFUSALS, CACHED_FRAME_BYTES};
use corolith_llvm::{Function, Module, Type};

/// The linker keeps one object file's copy. So the number must change with the IR, and with the limits in it.
const PREFIX: &str = "corolith.cache.4.";

/// What the second word of a cached block holds. No function has this address.
const MARK: u64 = 0xcac;

/// The attributes that all code of a program must have, or else its hardening or its profiler fails.
pub const INHERITED: [&str; 8] = [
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

/// About how many machine instructions it adds to a module that has one form of `operator delete`.
pub const WEIGHT: u64 = 180;

/// A way to call a global allocation function, and so also what stands for it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Operator {
    New,
    Delete,
    SizedDelete,
    /// With a size for which there may be no list.
    AnySizeDelete,
}

impl Operator {
    /// One for each function.
    pub const ALL: [Operator; 3] = [Operator::New, Operator::Delete, Operator::SizedDelete];

    pub fn symbol(self) -> &'static str {
        match self {
            Operator::New => "_Znwm",
            Operator::Delete => "_ZdlPv",
            Operator::SizedDelete | Operator::AnySizeDelete => "_ZdlPvm",
        }
    }

    pub fn signature(self, module: Module) -> Type {
        let (pointer, size) = (module.pointer(), module.address_integer());
        match self {
            Operator::New => pointer.function(&[size]),
            Operator::Delete => module.void().function(&[pointer]),
            Operator::SizedDelete | Operator::AnySizeDelete => module.void().function(&[pointer, size]),
        }
    }

    fn stand_in_name(self) -> &'static str {
        match self {
            Operator::New => "new",
            Operator::Delete => "delete",
            Operator::SizedDelete => "delete.sized",
            Operator::AnySizeDelete => "delete.any",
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

    /// IR that sets `%slot` to the place `%distance` bytes past the thread pointer, and its type. LLVM would keep the
    /// address of a thread-local across a call, in which a fiber may change threads. It cannot do so with these.
    fn find_slot(self) -> (&'static str, &'static str) {
        match self {
            Target::X86_64 => ("%slot = inttoptr i64 %distance to ptr addrspace(257)", "ptr addrspace(257)"),
            Target::AArch64 => (
                r#"%thread = call ptr asm sideeffect "mrs $0, tpidr_el0", "=r"() nounwind
                   %slot = getelementptr i8, ptr %thread, i64 %distance"#,
                "ptr",
            ),
        }
    }

    /// Assembly that defines the slot in the comdat of its function, with its argument as the first value, and yields
    /// its distance. It asks a TLS descriptor, which suits any link. For a thread-local of its own, LLVM would pick
    /// a model by which `-fPIE` code cannot go into a shared object.
    fn define_slot(self) -> String {
        let define = ".pushsection .tdata.corolith,\\22awT?\\22,%progbits; .p2align 3; \
                      .type SLOT,%tls_object; SLOT: .quad ${1:c}; .popsection";
        let (ask, registers) = match self {
            // `leaq SLOT@tlsdesc(%rip), %rax; call *SLOT@tlscall(%rax)`, in a way that suits `-masm=intel` too.
            Target::X86_64 => (
                ".reloc .+3, R_X86_64_GOTPC32_TLSDESC, SLOT-4; .byte 0x48, 0x8d, 5, 0, 0, 0, 0; \
                 .reloc ., R_X86_64_TLSDESC_CALL, SLOT; .byte 0xff, 0x10",
                "={rax},i,~{flags}",
            ),
            Target::AArch64 => (
                "adrp x0, :tlsdesc:SLOT; ldr x1, [x0, :tlsdesc_lo12:SLOT]; add x0, x0, :tlsdesc_lo12:SLOT; \
                 .tlsdesccall SLOT; blr x1",
                "={x0},i,~{x1},~{lr},~{cc}",
            ),
        };
        format!(r#"call i64 asm sideeffect "{define}; {ask}", "{registers}""#)
            .replace("SLOT", "corolith.slot.${:uid}")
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

/// Adds the cache to the module of `user`, with stand-ins for `used`, unless it is there. Its code is compiled much
/// as `user` is.
pub fn add(target: Target, user: Function, used: &Set<Operator>) {
    let module = user.module();
    if Operator::New.stand_in(module).is_some() {
        return;
    }
    // The linker brings in only what the module asks for, and the rest of its comdat.
    let deletes: Vec<_> = used.iter().copied().filter(|&operator| operator != Operator::New).collect();
    for name in deletes.iter().map(|delete| delete.stand_in_name()).chain(["start"]) {
        module.add_function([PREFIX, name].concat(), module.void().function(&[]));
    }
    module.link(&text(target, &deletes));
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

/// IR that goes on at `%on` if there is a list for `%size`, and else at `%off`.
const CHECK_SIZE: &str = "%excess = sub i64 %size, 16
    %words = call i64 @llvm.fshr.i64(i64 %excess, i64 %excess, i64 3)
    %has_list = icmp ult i64 %words, {LISTS}
    br i1 %has_list, label %on, label %off";

fn text(target: Target, deletes: &[Operator]) -> String {
    let lists: Vec<_> = include_str!("lists.ll").split(";; each").collect();
    let [before, delete, after] = lists[..] else { panic!("one part is repeated") };
    let delete = |&operator: &Operator| {
        let size = if operator == Operator::Delete { "" } else { ", i64 %size" };
        let check = if operator == Operator::AnySizeDelete { CHECK_SIZE } else { "br label %on" };
        delete
            .replace("{DELETE}", operator.stand_in_name())
            .replace("{CALL}", &format!("@{}(ptr %block{size})", operator.symbol()))
            .replace("{CHECK_SIZE}", check)
    };
    let deletes: String = deletes.iter().map(delete).collect();
    let (find_slot, slot_type) = target.find_slot();
    // The table that a thread has at its end begins one word further.
    let table_bytes = CACHED_FRAME_BYTES + 16;
    let numbers = [
        ("{MARK}", MARK),
        ("{LARGEST}", CACHED_FRAME_BYTES),
        ("{LISTS}", CACHED_FRAME_BYTES / 8 - 1),
        ("{TABLE_BYTES}", table_bytes),
        ("{ROOM}", CACHE_BYTES - table_bytes),
        ("{REFUSALS}", CACHE_REFUSALS),
    ];
    let whole = ["$.group = comdat any\n", before, &deletes, after, include_str!("start.ll")].concat();
    numbers
        .iter()
        .fold(whole, |text, (name, number)| text.replace(name, &number.to_string()))
        .replace("{FIND_SLOT}", find_slot)
        .replace("{SLOT}", &format!("{slot_type} %slot"))
        .replace("{DEFINE_SLOT}", &target.define_slot())
        .replace("$.group", "$.distance")
        .replace("$.", &format!("${PREFIX}"))
        .replace("@.", &format!("@{PREFIX}"))
}
