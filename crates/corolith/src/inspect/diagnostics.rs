//! Prints findings as a compiler would.

use corolith_report::{Diagnostic, Location};

use super::sources::Sources;
use super::survey::Finding;
use crate::messages;

/// Prints each to standard error, with its source line.
pub fn print(findings: &[Finding]) {
    let mut sources = Sources::default();
    for Finding { diagnostic: diagnostic @ Diagnostic { location, .. }, input } in findings {
        let quotation = location.as_ref().and_then(|location| quote(location, &mut sources));
        messages::print(&(messages::headline(diagnostic, input) + &quotation.unwrap_or_default()));
    }
}

fn quote(location: &Location, sources: &mut Sources) -> Option<String> {
    let line = sources.lines(&location.file).get((location.line as usize).checked_sub(1)?)?;
    let printable = line.replace(|letter: char| letter.is_control() && letter != '\t', " ");
    let mut quotation = format!("\n{:>5} | {printable}", location.line);
    if location.column > 0 {
        // A column counts bytes, from 1.
        let before = line.char_indices().take_while(|&(index, _)| index + 1 < location.column as usize);
        let indent: String = before.map(|(_, letter)| if letter == '\t' { '\t' } else { ' ' }).collect();
        quotation += &format!("\n      | {indent}^");
    }
    Some(quotation)
}
