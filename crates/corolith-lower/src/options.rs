//! What a user may choose.

use corolith_llvm::Setting;

static ALLOCA_ALLOCATOR: Setting = Setting::new(
    "corolith-alloca-allocator",
    "malloc",
    "Function that allocates dynamic allocas that live across a suspend",
);
static ALLOCA_DEALLOCATOR: Setting =
    Setting::new("corolith-alloca-deallocator", "free", "Function that frees dynamic allocas");

pub(crate) static KEEP_INDEX: Setting =
    Setting::new("corolith-keep-index", "false", "Keep the state's index in every frame, for debuggers");

/// Makes the options known to LLVM's command line. It must happen before that is parsed.
pub fn register() {
    for setting in [&ALLOCA_ALLOCATOR, &ALLOCA_DEALLOCATOR, &KEEP_INDEX] {
        setting.register();
    }
}

pub(crate) struct Options {
    pub alloca_allocator: String,
    pub alloca_deallocator: String,
}

impl Options {
    pub fn current() -> Options {
        Options { alloca_allocator: ALLOCA_ALLOCATOR.get(), alloca_deallocator: ALLOCA_DEALLOCATOR.get() }
    }
}
