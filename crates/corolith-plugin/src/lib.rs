//! The shared library: LLVM's plugin entry point, and the C API of `include/corolith.h`.

mod c_lower;
mod c_options;
mod c_report;
mod c_strings;

use corolith_llvm::PassBuilder;
use corolith_llvm::version::{self, PluginInfo};
use corolith_lower::pipeline::{self, Shared};
use corolith_lower::{Options, options};
use std::ffi::CStr;
use std::fmt::Display;
use std::rc::Rc;

const VERSION: &CStr = match CStr::from_bytes_with_nul(concat!(env!("CARGO_PKG_VERSION"), "\0").as_bytes()) {
    Ok(version) => version,
    Err(_) => panic!("a version holds no NUL"),
};

/// Lets `-fplugin`, which loads the library early and calls nothing in it, bring in the options.
#[used]
// SAFETY: the loader calls what is in this section as C functions, once LLVM's own initialisers have run.
#[unsafe(link_section = ".init_array")]
static ON_LOAD: extern "C" fn() = {
    extern "C" fn register_options() {
        if version::PARSES_OPTIONS_FIRST && version::check().is_ok() {
            options::register();
        }
    }
    register_options
};

#[unsafe(no_mangle)]
pub extern "C" fn llvmGetPassPluginInfo() -> PluginInfo {
    extern "C" fn register(builder: PassBuilder) {
        // A build may name the plugin twice, also by two paths. The first does the work.
        if !builder.knows_pass("corolith") {
            let options = Options::of_command_line().unwrap_or_else(|error| exit_with(&error));
            builder.register(pipeline::passes(&Rc::new(Shared::new(options))));
        }
    }
    if let Err(mismatch) = version::check() {
        exit_with(&mismatch);
    }
    options::register();
    PluginInfo::new(c"Corolith", VERSION, register)
}

/// Loading a plugin has no way to fail, and another LLVM's diagnostics cannot be called.
fn exit_with(error: &dyn Display) -> ! {
    eprintln!("error: {error}");
    std::process::exit(1)
}
