//! Loads the plugin and calls its C API.

use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::fs::File;
use std::mem::ManuallyDrop;
use std::path::Path;
use std::slice;

use anyhow::{Context, Result, anyhow, ensure};
use corolith_report::Report;
use elf::ElfStream;
use elf::endian::AnyEndian;
use libloading::os::unix::{Library, RTLD_GLOBAL, RTLD_LAZY, RTLD_NOW};

use crate::llvm::{LIBRARY, LIBRARY_DIRECTORY, LIBRARY_PACKAGE, MAJOR};
use crate::plugin_file;

/// What may follow `-O`.
pub const LEVELS: [&str; 6] = ["0", "1", "2", "3", "s", "z"];

const OTHER_BUILD: &str = "the plugin is not from the same build as this command";

type Handle = *mut c_void;
type Text = *const c_char;

/// Declares the functions of `include/corolith.h` that the command calls, less their prefix.
macro_rules! c_api {
    ($($name:ident($($parameter:ty),*) $(-> $result:ty)?;)*) => {
        /// The plugin, loaded into this process for good.
        pub struct Plugin {
            $($name: unsafe extern "C" fn($($parameter),*) $(-> $result)?,)*
        }

        impl Plugin {
            fn bind(library: &Library) -> Result<Self, libloading::Error> {
                // SAFETY: each field has the signature that the header gives its function.
                unsafe {
                    Ok(Self { $($name: *library.get(concat!("corolith_", stringify!($name)).as_bytes())?,)* })
                }
            }
        }
    };
}

c_api! {
    option_at(usize) -> *const [Text; 3];
    options_create() -> Handle;
    options_set(Handle, Text, Text) -> Text;
    options_dispose(Handle);
    lower_buffer(*const u8, usize, Text, c_int, Handle) -> Handle;
    result_output(Handle, &mut usize) -> *const u8;
    result_json(Handle) -> Text;
    result_dispose(Handle);
}

/// The outcome of lowering one module.
pub struct Lowered {
    /// `None` if lowering failed; the report's diagnostics then say why.
    pub module: Option<Vec<u8>>,
    pub report: Report,
}

impl Plugin {
    /// Neither library is ever unloaded, because LLVM keeps global pointers into both.
    pub fn load() -> Result<Self> {
        let path = plugin_file::path()?;
        // The plugin takes LLVM's symbols from its host, so they must be global before it loads.
        // SAFETY: LLVM's initialisers ask nothing of the process that loads it.
        let open_llvm = |file: &Path| unsafe { Library::open(Some(file), RTLD_LAZY | RTLD_GLOBAL) };
        let _llvm = open_llvm(&Path::new(LIBRARY_DIRECTORY).join(LIBRARY))
            .or_else(|_| open_llvm(Path::new(LIBRARY)))
            .map(ManuallyDrop::new)
            .with_context(|| {
                format!("cannot load LLVM {MAJOR}; install it with `apt install {LIBRARY_PACKAGE}`")
            })?;
        // The loader would die of SIGBUS in a file that is cut short. The table of sections is at the end.
        let file = File::open(&path).with_context(|| format!("cannot read {}", path.display()))?;
        ElfStream::<AnyEndian, _>::open_stream(file).ok().context(
            "cannot load the plugin; rebuild it or install Corolith again, since the file is cut short or damaged",
        )?;
        // SAFETY: the plugin's initialisers need only LLVM, which is loaded.
        let plugin =
            unsafe { Library::open(Some(&path), RTLD_NOW) }.map(ManuallyDrop::new).with_context(|| {
                format!("cannot load the plugin; rebuild it against the installed LLVM {MAJOR}")
            })?;
        Self::bind(&plugin).context(OTHER_BUILD)
    }

    /// The name, default and help of each option.
    pub fn known_options(&self) -> impl Iterator<Item = [String; 3]> {
        // SAFETY: any index gives null or a static `corolith_option`, which is three C strings.
        (0..).map_while(|index| unsafe { Some((self.option_at)(index).as_ref()?.map(|text| copy(text))) })
    }

    /// Each of `settings` is `NAME=VALUE`, or the name of a switch.
    pub fn options(&self, level: &str, settings: &[String]) -> Result<Options<'_>> {
        // SAFETY: the function asks nothing of its caller.
        let mut options = Options { plugin: self, handle: unsafe { (self.options_create)() } };
        options.set("level", level)?;
        for setting in settings {
            let (name, value) = setting.split_once('=').unwrap_or((setting, ""));
            options.set(name, value)?;
        }
        Ok(options)
    }

    /// Lowers a module given as text or bitcode.
    pub fn lower(&self, input: &[u8], name: &str, bitcode: bool, options: &Options) -> Result<Lowered> {
        // LLVM's parser would only say that it expects a top-level entity.
        let is_utf16 = matches!(input, [0xFF, 0xFE, ..] | [0xFE, 0xFF, ..]);
        ensure!(!is_utf16, "{name} is in UTF-16; save it as UTF-8");
        let (name, format, mut size) = (CString::new(name)?, c_int::from(bitcode), 0);
        // SAFETY: the arguments outlive the call, and what the result owns is copied before it is freed.
        let (module, json) = unsafe {
            let result =
                (self.lower_buffer)(input.as_ptr(), input.len(), name.as_ptr(), format, options.handle);
            let bytes = (self.result_output)(result, &mut size);
            let module = (!bytes.is_null()).then(|| slice::from_raw_parts(bytes, size).to_vec());
            let json = copy((self.result_json)(result));
            (self.result_dispose)(result);
            (module, json)
        };
        Ok(Lowered { module, report: serde_json::from_str(&json).context(OTHER_BUILD)? })
    }
}

/// A `corolith_options`.
pub struct Options<'a> {
    plugin: &'a Plugin,
    handle: Handle,
}

impl Options<'_> {
    fn set(&mut self, name: &str, value: &str) -> Result<()> {
        let (name, value) = (CString::new(name)?, CString::new(value)?);
        // SAFETY: the handle is live, and an error is a C string that lasts until its next use.
        unsafe {
            let error = (self.plugin.options_set)(self.handle, name.as_ptr(), value.as_ptr());
            if error.is_null() { Ok(()) } else { Err(anyhow!(copy(error))) }
        }
    }
}

impl Drop for Options<'_> {
    fn drop(&mut self) {
        // SAFETY: this value owns the handle.
        unsafe { (self.plugin.options_dispose)(self.handle) }
    }
}

/// # Safety
///
/// `text` is a C string.
unsafe fn copy(text: Text) -> String {
    // SAFETY: the caller promises it.
    unsafe { CStr::from_ptr(text) }.to_string_lossy().into_owned()
}
