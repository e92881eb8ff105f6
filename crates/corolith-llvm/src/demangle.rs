//! Turns symbols into the names of the source.

use crate::bridge::*;
use crate::message;

/// No symbol has it.
const MARK: &str = "\u{1}";

/// `symbol` itself, if it is not mangled.
pub fn demangle(symbol: &str) -> String {
    let name = by_llvm(symbol);
    if name == symbol && symbol.starts_with("_Z") {
        with_named_parameters(symbol).unwrap_or(name)
    } else {
        name
    }
}

fn by_llvm(symbol: &str) -> String {
    message(llvm!(bridge_demangle(symbol.as_ptr(), symbol.len())))
}

/// LLVM gives up on a local template, such as a generic or constrained lambda, whose signature refers to its own
/// parameters. So each reference (`T_`, `T0_`) is put to it as the name of a class (`T`, `T0`).
///
/// Such a name has the length of the reference, which keeps an identifier whole that only seems to hold one.
fn with_named_parameters(symbol: &str) -> Option<String> {
    let (mut edited, mut stand_ins) = (symbol.to_owned(), Vec::new());
    for (start, _) in symbol.match_indices('T').filter(|&(start, _)| !is_in_substitution(&symbol[..start])) {
        let Some(index) = parameter_index(&symbol[start + 1..]) else { continue };
        let (place, stand_in) = (start..start + index.len() + 2, format!("{}{MARK}{index}", index.len() + 1));
        edited.replace_range(place.clone(), &stand_in);
        stand_ins.push((stand_in, &symbol[place]));
    }
    let name = Some(by_llvm(&edited)).filter(|name| *name != edited)?;
    // Only inside an identifier is the length still there.
    let name = stand_ins.iter().fold(name, |name, (stand_in, original)| name.replace(stand_in, original));
    Some(name.replace(MARK, "T"))
}

/// Substitutions are numbered in base 36, so `ST_` and `S1T_` are among them.
fn is_in_substitution(before: &str) -> bool {
    before.strip_suffix(|digit: char| digit.is_ascii_digit()).unwrap_or(before).ends_with('S')
}

/// What stands between the `T` and the last `_` of a reference: nothing, `0`, or with a level `L0_` and `L0_1`.
fn parameter_index(text: &str) -> Option<&str> {
    let past_digits = |start: usize| start + text[start..].bytes().take_while(u8::is_ascii_digit).count();
    let underscore = |start| Some(past_digits(start)).filter(|&end| text[end..].starts_with('_'));
    let start = if text.starts_with('L') { underscore(1)? + 1 } else { 0 };
    // The length of a stand-in must be one digit.
    underscore(start).filter(|&end| end < 9).map(|end| &text[..end])
}
