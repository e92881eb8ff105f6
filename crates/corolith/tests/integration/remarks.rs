//! Reads the remarks on the calls of coroutines.

use std::fmt;

use regex_lite::Regex;
use xshell::Shell;

use crate::llvm::tool;
use crate::support::Outcome;

/// A destroy that is fused and a frame that is secluded get no remark, so the list of rewrites is asked for too.
pub const FLAGS: &str = "-Rpass=corolith -Rpass-missed=corolith -mllvm -corolith-rewrite-limit=1000000";

const PATTERNS: [&str; 4] = [
    r"rewrite \d+ in '(?<caller>[^'.]+)\S*': inline the (?<verb>helper) '(?<callee>\S+)'",
    r"remark: '(?<callee>\S+)' (?<verb>allocates|elided|fused|stays) [a-z ]+ '(?<caller>[^'.]+)\S*'(?<reason>[:,].*)?",
    r"rewrite \d+ in '(?<caller>[^'.]+)\S*': fuse one (?<verb>state) of a destroy of '(?<callee>\S+)'",
    r"rewrite \d+ in '(?<caller>[^'.]+)\S*': (?<verb>keep) the frame of '(?<callee>[^'(]+).* in values",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fate {
    Allocated,
    Elided,
    Fused,
    FusedWhenFinished,
    Inlined,
    Secluded,
    StaysCall,
}

/// The names are demangled and have no parameters. A continuation goes by its coroutine's.
pub struct Remark {
    callee: String,
    caller: String,
    pub fate: Fate,
    pub reason: String,
}

impl Remark {
    pub fn call(&self) -> (&str, &str) {
        (&self.callee, &self.caller)
    }
}

impl fmt::Display for Remark {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{:?} {} in {}{}", self.fate, self.callee, self.caller, self.reason)
    }
}

/// `printed` is the standard error of a compile with [`FLAGS`].
pub fn read(sh: &Shell, printed: &str) -> Vec<Remark> {
    let patterns = PATTERNS.map(|pattern| Regex::new(pattern).unwrap());
    let found: Vec<_> = patterns.iter().flat_map(|pattern| pattern.captures_iter(printed)).collect();
    let symbols: String =
        found.iter().map(|parts| format!("{}\n{}\n", &parts["callee"], &parts["caller"])).collect();
    let names = sh.cmd(tool("llvm-cxxfilt")).arg("--no-params").stdin(symbols).succeeds().stdout;
    let mut names = names.lines().map(String::from);
    let remarks = found.iter().map(|parts| Remark {
        callee: names.next().unwrap(),
        caller: names.next().unwrap(),
        fate: match &parts["verb"] {
            "allocates" => Fate::Allocated,
            "elided" => Fate::Elided,
            "fused" => Fate::Fused,
            "state" => Fate::FusedWhenFinished,
            "helper" => Fate::Inlined,
            "keep" => Fate::Secluded,
            _ => Fate::StaysCall,
        },
        reason: parts.name("reason").map_or("", |reason| reason.as_str()).into(),
    });
    remarks.collect()
}
