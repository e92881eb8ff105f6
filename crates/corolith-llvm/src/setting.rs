//! Options on LLVM's command line, which clang takes as `-mllvm -NAME=VALUE`.

use crate::bridge::*;
use std::ffi::CStr;
use std::sync::OnceLock;

pub struct Setting {
    name: &'static str,
    default: &'static str,
    help: &'static str,
    /// The address of LLVM's option, which is never freed.
    registered: OnceLock<usize>,
}

impl Setting {
    pub const fn new(name: &'static str, default: &'static str, help: &'static str) -> Setting {
        Setting { name, default, help, registered: OnceLock::new() }
    }

    pub fn register(&self) {
        let [name, default, help] = [self.name, self.default, self.help].map(Text::of);
        self.registered.get_or_init(|| llvm!(bridge_option(name, default, help)).expose_provenance());
    }

    pub fn is_on(&self) -> bool {
        matches!(self.get().as_str(), "true" | "1")
    }

    pub fn get(&self) -> String {
        let value = |&option: &usize| {
            llvm!(CStr::from_ptr(bridge_option_value(std::ptr::with_exposed_provenance_mut(option))))
        };
        self.registered
            .get()
            .map_or(self.default.into(), |option| value(option).to_string_lossy().into_owned())
    }
}
