//! The LLVM that this build is for, and each way in which the supported versions differ.
//!
//! No other Rust code compares versions: it asks one of these questions. The differences in LLVM's C++ API are in
//! `bridge/version.h` of `corolith-llvm`.

/// The major version, for names and messages.
pub const MAJOR: &str = env!("LLVM_MAJOR");

/// The versions that a build can be for, in words.
pub const SUPPORTED: &str = env!("LLVM_SUPPORTED");

/// The name of one of this LLVM's programs, such as `clang++` or `opt`.
pub fn tool(name: &str) -> String {
    format!("{name}-{MAJOR}")
}

/// The major version, for test programs that name the oldest clang that they suit. Other code asks a question below.
pub const NUMBER: u32 = match u32::from_str_radix(MAJOR, 10) {
    Ok(number) => number,
    Err(_) => panic!("the build script gives a number"),
};

/// Whether the compile step of ThinLTO can leave a coroutine to the link. LLVM 19 runs its own split there.
pub const CAN_DEFER_SPLIT: bool = NUMBER >= 20;

/// Whether LLVM knows that a block on the heap may have changed when `setjmp` returns again.
pub const SETJMP_CLOBBERS_HEAP: bool = NUMBER >= 20;

/// Whether an attribute `captures` says how a pointer is captured. Before it there was the flag `nocapture`.
pub const HAS_CAPTURES: bool = NUMBER >= 21;

/// Whether `coro.is_in_ramp` exists. Before it `coro.end` had a result, which was true outside the ramp.
pub const HAS_IN_RAMP: bool = NUMBER >= 22;

/// Whether a scope marker takes a size and any pointer, and not just an alloca.
pub const HAS_SIZED_SCOPES: bool = NUMBER < 22;

/// Whether clang reads `-mllvm` before it loads a pass plugin.
pub const PARSES_OPTIONS_FIRST: bool = NUMBER < 22;

/// Whether a pass plugin can hook in before code generation, as in version 2 of the plugin API.
pub const HAS_CODE_GENERATION_HOOK: bool = NUMBER >= 22;

/// Whether a switch coroutine is resumed and destroyed by the convention `fastcc`, and not by C's.
pub const HAS_FAST_CONTINUATIONS: bool = NUMBER < 23;

/// Whether `-Os` and `-Oz` have pipelines of their own. Otherwise only the attributes of a function ask for small code.
pub const HAS_SIZE_PIPELINES: bool = NUMBER < 23;

/// Whether clang destroys the object that a ramp was to return, if an exception leaves the ramp.
pub const UNWINDING_DESTROYS_RESULT: bool = NUMBER >= 23;

/// Whether this LLVM needs it, a piece of LLVM 22's IR, and the older spelling.
const RESPELLINGS: [(bool, &str, &str); 5] = [
    (!HAS_IN_RAMP, "call void @llvm.coro.end(", "call i1 @llvm.coro.end("),
    (!HAS_IN_RAMP, "void (ptr, i1, ...) @llvm.coro.end.async(", "i1 (ptr, i1, ...) @llvm.coro.end.async("),
    (HAS_SIZED_SCOPES, "@llvm.lifetime.start.p0(ptr", "@llvm.lifetime.start.p0(i64 -1, ptr"),
    (HAS_SIZED_SCOPES, "@llvm.lifetime.end.p0(ptr", "@llvm.lifetime.end.p0(i64 -1, ptr"),
    (!HAS_CAPTURES, "captures(none)", "nocapture"),
];

/// The text of a test program, which is written in the IR of LLVM 22, as this LLVM spells it.
pub fn respell(ir: String) -> String {
    RESPELLINGS.iter().filter(|(is_needed, ..)| *is_needed).fold(ir, |ir, (_, new, old)| ir.replace(new, old))
}
