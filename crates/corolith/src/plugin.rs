//! Finds the plugin, loads it and calls its C interface.

use std::ffi::{CStr, c_char, c_int, c_void};
use std::mem::ManuallyDrop;
use std::path::PathBuf;
use std::{env, fs, slice};

use anyhow::{Context, Result, ensure};
use libloading::os::unix::{Library, RTLD_GLOBAL, RTLD_LAZY, RTLD_NOW};

const FILE_NAME: &str = "libcorolith_plugin.so";
const LLVM_LIBRARY: &str = "libLLVM.so.22.1";
const MODULE_STREAM: c_int = 0;

type Sink = extern "C" fn(user: *mut c_void, stream: c_int, bytes: *const u8, len: usize);
type Lower = unsafe extern "C" fn(
    input: *const u8,
    input_len: usize,
    name: *const c_char,
    level: c_char,
    bitcode: bool,
    sink: Sink,
    user: *mut c_void,
) -> bool;

/// The absolute path of the plugin, which lies beside the executable.
pub fn path() -> Result<PathBuf> {
    let path = env::current_exe()
        .and_then(fs::canonicalize)
        .context("cannot locate the corolith executable")?
        .with_file_name(FILE_NAME);
    ensure!(
        path.is_file(),
        "the plugin is missing: {}\n\
         `cargo build --release` builds it; when you move corolith, keep {FILE_NAME} beside it",
        path.display()
    );
    Ok(path)
}

/// The plugin, loaded into this process for good.
pub struct Plugin {
    lower: Lower,
}

/// The outcome of lowering one module.
pub struct Lowered {
    /// `None` if lowering failed; the diagnostics then say why.
    pub module: Option<Vec<u8>>,
    pub diagnostics: Vec<String>,
}

#[derive(Default)]
struct Streams {
    module: Vec<u8>,
    diagnostics: Vec<String>,
}

impl Plugin {
    /// Neither library is ever unloaded, because LLVM keeps global pointers into both.
    pub fn load() -> Result<Self> {
        let path = path()?;
        // The plugin takes LLVM's symbols from its host, so they must be global before it loads.
        // SAFETY: LLVM's initialisers ask nothing of the process that loads it.
        let _llvm = unsafe { Library::open(Some(LLVM_LIBRARY), RTLD_LAZY | RTLD_GLOBAL) }
            .map(ManuallyDrop::new)
            .context("cannot load LLVM 22; install it with `apt install libllvm22`")?;
        // SAFETY: the plugin's initialisers need only LLVM, which is loaded.
        let plugin = unsafe { Library::open(Some(&path), RTLD_NOW) }
            .map(ManuallyDrop::new)
            .context("cannot load the plugin; rebuild it against the installed LLVM 22")?;
        // SAFETY: `Lower` is the signature with which the plugin exports this function.
        let lower = unsafe { plugin.get::<Lower>(b"corolith_lower") }
            .context("the plugin is not from the same build as this command")?;
        Ok(Self { lower: *lower })
    }

    /// Lowers a module given as text or bitcode. `level` is the character that follows `-O`.
    pub fn lower(&self, input: &[u8], name: &CStr, level: u8, bitcode: bool) -> Lowered {
        let mut streams = Streams::default();
        // SAFETY: the library is still loaded, every pointer outlives the call, and `collect`
        // gets the `Streams` that it expects.
        let succeeded = unsafe {
            (self.lower)(
                input.as_ptr(),
                input.len(),
                name.as_ptr(),
                level as c_char,
                bitcode,
                collect,
                (&raw mut streams).cast(),
            )
        };
        Lowered { module: succeeded.then_some(streams.module), diagnostics: streams.diagnostics }
    }
}

extern "C" fn collect(user: *mut c_void, stream: c_int, bytes: *const u8, len: usize) {
    // SAFETY: `user` is the `Streams` of the running `Plugin::lower`, which nothing else touches
    // meanwhile, and the plugin passes `len` readable bytes.
    let (streams, bytes) = unsafe { (&mut *user.cast::<Streams>(), slice::from_raw_parts(bytes, len)) };
    if stream == MODULE_STREAM {
        streams.module.extend_from_slice(bytes);
    } else {
        let diagnostic = String::from_utf8_lossy(bytes).into_owned();
        streams.diagnostics.push(diagnostic);
    }
}
