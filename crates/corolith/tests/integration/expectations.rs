//! The header lines by which a case says what becomes of its coroutines at `-O2`.

use std::collections::BTreeSet;
use std::path::Path;

use xshell::Shell;

use crate::llvm::read_for_headers;
use crate::remarks::{self, Fate, Remark};

/// One line, `// KIND: CALLEE in CALLER`, which may go on with `: REASON`.
pub struct Expectation {
    line: String,
    kind: Kind,
    callee: String,
    caller: String,
    reason: String,
}

#[derive(Clone, Copy)]
enum Kind {
    Allocated,
    Detoured,
    Elided,
    Fused,
    FusedWhenFinished,
    Inlined,
    NotFused,
    Secluded,
}

const KINDS: [(&str, Kind); 8] = [
    ("// allocated:", Kind::Allocated),
    ("// detoured:", Kind::Detoured),
    ("// elided:", Kind::Elided),
    ("// fused:", Kind::Fused),
    ("// fused when finished:", Kind::FusedWhenFinished),
    ("// inlined:", Kind::Inlined),
    ("// not fused:", Kind::NotFused),
    ("// secluded:", Kind::Secluded),
];

/// Those before the first `flags:` line, and those that follow the variant's own.
pub fn of(case: &Path, variant: &str) -> Vec<Expectation> {
    let (mut expectations, mut applies) = (Vec::new(), true);
    for line in read_for_headers(case).lines() {
        match line.strip_prefix("// flags:") {
            Some(flags) => applies = flags.trim() == variant,
            None => expectations.extend(Expectation::parse(line).filter(|_| applies)),
        }
    }
    expectations
}

/// `printed` is the standard error of a compile with [`remarks::FLAGS`].
pub fn assert_met(sh: &Shell, expectations: &[Expectation], printed: &str) {
    let remarks = remarks::read(sh, printed);
    let unmet: Vec<_> = expectations.iter().filter(|it| !it.is_met(&remarks)).map(|it| &*it.line).collect();
    let all: Vec<_> = remarks.iter().map(Remark::to_string).collect();
    assert!(unmet.is_empty(), "not met:\n{}\nby the remarks:\n{}", unmet.join("\n"), all.join("\n"));
}

impl Expectation {
    fn parse(line: &str) -> Option<Expectation> {
        let (kind, rest) = KINDS.iter().find_map(|&(key, kind)| Some((kind, line.strip_prefix(key)?)))?;
        let (call, reason) = rest.split_once(": ").unwrap_or((rest, ""));
        let (callee, caller) =
            call.trim().split_once(" in ").unwrap_or_else(|| panic!("no caller in `{line}`"));
        Some(Expectation {
            line: line.into(),
            kind,
            callee: callee.into(),
            caller: caller.into(),
            reason: reason.into(),
        })
    }

    /// A template's name stands for each of its instances.
    fn is_met(&self, remarks: &[Remark]) -> bool {
        let names = |wanted: &str, name: &str| {
            name.strip_prefix(wanted).is_some_and(|rest| rest.is_empty() || rest.starts_with('<'))
        };
        let mut calls: BTreeSet<_> = remarks.iter().map(Remark::call).collect();
        calls.retain(|(callee, caller)| names(&self.callee, callee) && names(&self.caller, caller));
        !calls.is_empty() && calls.into_iter().all(|call| self.holds_of(call, remarks))
    }

    fn holds_of(&self, call: (&str, &str), remarks: &[Remark]) -> bool {
        let with = |fate| remarks.iter().filter(move |remark| remark.call() == call && remark.fate == fate);
        let has = |fate| with(fate).next().is_some();
        let is_explained = |fate| with(fate).any(|remark| remark.reason.contains(&self.reason));
        match self.kind {
            Kind::Allocated => is_explained(Fate::Allocated),
            Kind::Elided => has(Fate::Elided),
            Kind::Detoured => with(Fate::Fused).any(|remark| !remark.reason.is_empty()),
            Kind::Fused => with(Fate::Fused).any(|remark| remark.reason.is_empty()),
            Kind::FusedWhenFinished => has(Fate::FusedWhenFinished),
            Kind::NotFused => is_explained(Fate::StaysCall) && !has(Fate::Fused),
            Kind::Inlined => has(Fate::Inlined),
            Kind::Secluded => has(Fate::Secluded),
        }
    }
}
