//! What a user may choose. One table serves LLVM's command line, both APIs and `corolith lower`.

mod level;

pub use level::Level;

use corolith_llvm::Setting;
use corolith_version::{CAN_DEFER_SPLIT, MAJOR};
use std::fmt;
use std::path::PathBuf;
use std::sync::Once;

/// Makes [`Options`] and [`DEFINITIONS`] of rows `"name" field: Type = "default", "help";`.
macro_rules! options {
    ($($name:literal $field:ident: $type:ty = $default:literal, $help:literal;)*) => {
        /// How to lower a module. Begin with [`Options::default`], since more fields will come.
        #[derive(Clone, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
        pub struct Options {
            /// The optimisation level. The plugin follows its host's instead.
            #[serde(skip)]
            pub level: Level,
            $(#[doc = concat!($help, ". The default is `", $default, "`.")] pub $field: $type,)*
        }

        impl Default for Options {
            fn default() -> Options {
                Options {
                    level: Level::default(),
                    $($field: OptionValue::parse($default).expect("the table's defaults are valid"),)*
                }
            }
        }

        /// Every option but the level.
        pub static DEFINITIONS: &[Definition] = &[$(Definition {
            name: $name,
            default: $default,
            help: $help,
            is_flag: <$type>::IS_FLAG,
            store: |options, value| store(&mut options.$field, $name, value),
        }),*];
    };
}

options! {
    "elide" elide: bool = "true", "Move frames into their creators";
    "fuse" fuse: bool = "true", "Inline the code of elided frames";
    "cache" cache: bool = "true", "Keep a few freed frames on each thread for reuse";
    "stack-budget" stack_budget: u64 = "32768", "Most bytes of elided frames on one function's stack";
    "frame-budget" frame_budget: u64 = "32768", "Most bytes of one elided frame in its parent's frame";
    "fusion-limit" fusion_limit: usize = "500", "Most instructions of a continuation that is fused";
    "leave-to-stock" leave_to_stock: Vec<String> = "", "Coroutines that LLVM is to lower, by symbol or by name";
    "defer-to-link" defer_to_link: bool = "false", "Under ThinLTO, split coroutines in the link";
    "alloca-allocator" alloca_allocator: String = "malloc",
        "Function that allocates dynamic allocas that live across a suspend";
    "alloca-deallocator" alloca_deallocator: String = "free", "Function that frees dynamic allocas";
    "keep-index" keep_index: bool = "false", "Keep the state's index in every frame, for debuggers";
    "trampoline" trampoline: bool = "false", "Transfer through the trampoline even where the target has tail calls";
    "verify" verify: bool = "false", "Have the program check what elision and fusion rely on";
    "rewrite-limit" rewrite_limit: Option<u64> = "", "Make only this many optional rewrites, and list them";
    "dump-rewrite" dump_rewrite: Option<u64> = "", "Print the function before and after the rewrite of this number";
    "report" report: Option<PathBuf> = "", "File that gets the frames, calls and diagnostics, as JSON";
}

/// One option. On LLVM's command line its name has `corolith-` before it.
pub struct Definition {
    pub name: &'static str,
    pub default: &'static str,
    pub help: &'static str,
    is_flag: bool,
    store: fn(&mut Options, &str) -> Result<(), OptionError>,
}

impl Definition {
    fn setting_name(&self) -> String {
        format!("corolith-{}", self.name)
    }
}

/// A type that an option may have.
trait OptionValue: Sized {
    const EXPECTED: &str;
    /// Whether the name alone sets it.
    const IS_FLAG: bool = false;
    fn parse(text: &str) -> Option<Self>;
}

impl OptionValue for bool {
    const EXPECTED: &str = "true or false";
    const IS_FLAG: bool = true;
    fn parse(text: &str) -> Option<bool> {
        match text {
            "" | "true" | "1" => Some(true),
            "false" | "0" => Some(false),
            _ => None,
        }
    }
}

impl OptionValue for String {
    const EXPECTED: &str = "a name";
    fn parse(text: &str) -> Option<String> {
        (!text.is_empty()).then(|| text.to_owned())
    }
}

impl OptionValue for Option<PathBuf> {
    const EXPECTED: &str = "a file's name";
    fn parse(text: &str) -> Option<Self> {
        Some(String::parse(text).map(PathBuf::from))
    }
}

impl OptionValue for Vec<String> {
    const EXPECTED: &str = "names with commas between them";
    fn parse(text: &str) -> Option<Vec<String>> {
        Some(text.split(',').filter(|name| !name.is_empty()).map(String::from).collect())
    }
}

impl OptionValue for u64 {
    const EXPECTED: &str = "a whole number";
    fn parse(text: &str) -> Option<u64> {
        text.parse().ok()
    }
}

impl OptionValue for Option<u64> {
    const EXPECTED: &str = u64::EXPECTED;
    fn parse(text: &str) -> Option<Self> {
        if text.is_empty() { Some(None) } else { u64::parse(text).map(Some) }
    }
}

impl OptionValue for usize {
    const EXPECTED: &str = u64::EXPECTED;
    fn parse(text: &str) -> Option<usize> {
        text.parse::<u32>().ok()?.try_into().ok()
    }
}

impl OptionValue for Level {
    const EXPECTED: &str = "0, 1, 2, 3, s or z";
    fn parse(text: &str) -> Option<Level> {
        Level::ALL.into_iter().find(|level| text.as_bytes() == [level.letter()])
    }
}

fn store<T: OptionValue>(field: &mut T, name: &'static str, value: &str) -> Result<(), OptionError> {
    if name == "defer-to-link" && !CAN_DEFER_SPLIT && bool::parse(value) == Some(true) {
        return Err(OptionError::Unavailable { name, reason: "its own split runs before a ThinLTO link" });
    }
    let bad = || OptionError::BadValue { name, value: value.to_owned(), expected: T::EXPECTED };
    *field = T::parse(value).ok_or_else(bad)?;
    Ok(())
}

/// Why [`Options::set`] changed nothing.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum OptionError {
    Unknown {
        name: String,
    },
    BadValue {
        name: &'static str,
        value: String,
        expected: &'static str,
    },
    /// The LLVM that this build is for cannot do it.
    Unavailable {
        name: &'static str,
        reason: &'static str,
    },
}

impl fmt::Display for OptionError {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            OptionError::Unknown { name } => {
                write!(out, "unknown option '{name}'; the options are {LEVEL}")?;
                DEFINITIONS.iter().try_for_each(|known| write!(out, ", {}", known.name))
            }
            OptionError::BadValue { name, value, expected } => {
                write!(out, "option '{name}' takes {expected}, not '{value}'")
            }
            OptionError::Unavailable { name, reason } => {
                write!(out, "option '{name}' cannot work with LLVM {MAJOR}: {reason}; use a later LLVM")
            }
        }
    }
}

impl std::error::Error for OptionError {}

/// Some options, by the names of their fields.
pub(crate) type Changes = serde_json::Map<String, serde_json::Value>;

const LEVEL: &str = "level";

impl Options {
    /// Sets `level`, or one of [`DEFINITIONS`], from text. An empty value turns a boolean option on.
    pub fn set(&mut self, name: &str, value: &str) -> Result<(), OptionError> {
        match DEFINITIONS.iter().find(|definition| definition.name == name) {
            Some(definition) => (definition.store)(self, value),
            None if name == LEVEL => store(&mut self.level, LEVEL, value),
            None => Err(OptionError::Unknown { name: name.to_owned() }),
        }
    }

    /// Those that differ from the defaults, and that a later step of the build is to follow too.
    pub(crate) fn changes(&self) -> Changes {
        let defaults = Options::default().fields();
        let mut changes = Options { report: None, defer_to_link: false, ..self.clone() }.fields();
        changes.retain(|name, value| defaults.get(name) != Some(value));
        changes
    }

    pub(crate) fn with(&self, changes: Changes) -> Option<Options> {
        let fields = self.fields().into_iter().chain(changes).collect();
        Some(Options {
            level: self.level,
            report: self.report.clone(),
            ..serde_json::from_value(serde_json::Value::Object(fields)).ok()?
        })
    }

    fn fields(&self) -> Changes {
        let fields =
            serde_json::to_value(Options { report: None, ..self.clone() }).and_then(serde_json::from_value);
        fields.expect("plain data")
    }

    /// Those that LLVM's command line has set.
    ///
    /// LLVM holds the values, since another copy of the plugin may have registered the options. If that copy is of
    /// another version, it may have accepted a value that this one refuses.
    pub fn of_command_line() -> Result<Options, OptionError> {
        let mut options = Options::default();
        for definition in DEFINITIONS {
            if let Some(value) = Setting::value(&definition.setting_name()) {
                (definition.store)(&mut options, &value)?;
            }
        }
        Ok(options)
    }
}

/// Makes the options known to LLVM's command line. It must happen before that is parsed.
pub fn register() {
    static REGISTERED: Once = Once::new();
    REGISTERED.call_once(|| DEFINITIONS.iter().map(setting).for_each(Setting::register));
}

fn setting(definition: &'static Definition) -> Setting {
    let Definition { default, help, is_flag, store, .. } = definition;
    Setting {
        name: definition.setting_name(),
        help: format!("{help} (default: {default})"),
        is_flag: *is_flag,
        accept: Box::new(move |value| {
            store(&mut Options::default(), value).map_err(|error| error.to_string())
        }),
    }
}
