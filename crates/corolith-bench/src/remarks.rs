//! Reads frame sizes from the compiler's remarks. Stock clang and Corolith word them alike.

use std::collections::HashMap;

/// Frame sizes in bytes, over the coroutines of one object file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Frames {
    pub largest: u64,
    pub total: u64,
}

/// `None` when no coroutine was reported. One that is reported twice counts once.
pub fn frames(diagnostics: &str) -> Option<Frames> {
    let sizes: HashMap<_, _> = diagnostics.lines().filter_map(split_remark).collect();
    Some(Frames { largest: *sizes.values().max()?, total: sizes.values().sum() })
}

/// Parses `Split 'NAME' (frame_size=N, align=M)`. For LLVM IR, the location follows `remark:`.
fn split_remark(line: &str) -> Option<(&str, u64)> {
    let (_, rest) = line.split_once("remark: ")?;
    let (_, rest) = rest.split_once("Split '")?;
    let (name, rest) = rest.split_once("' (frame_size=")?;
    let (size, _) = rest.split_once(',')?;
    Some((name, size.parse().ok()?))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_coroutine_counts_once() {
        let diagnostics = "\
a.cpp:4:11: remark: Split '_Z4leafm' (frame_size=56, align=8) [-Rpass=coro-split]
    4 | Task<u64> leaf(u64 key) { co_return mix(key); }
      |           ^
a.cpp:5:11: remark: Split '_Z4rootv' (frame_size=392, align=16) [-Rpass=corolith]
a.cpp:4:11: remark: Split '_Z4leafm' (frame_size=56, align=8) [-Rpass=coro-split]
";
        assert_eq!(frames(diagnostics), Some(Frames { largest: 392, total: 448 }));
    }

    #[test]
    fn a_remark_needs_no_source_location() {
        let diagnostics = "remark: <unknown>:0:0: Split 'serve' (frame_size=24, align=8) [-Rpass=coro-split]";
        assert_eq!(frames(diagnostics), Some(Frames { largest: 24, total: 24 }));
    }

    #[test]
    fn other_diagnostics_are_not_frames() {
        let diagnostics = "a.cpp:1:1: remark: '_Z4leafm' elided in 'main' (frame_size=56, align=8)";
        assert_eq!(frames(diagnostics), None);
    }
}
