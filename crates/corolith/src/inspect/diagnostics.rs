//! Prints findings as a compiler would.

use corolith_report::{Diagnostic, Location};

use super::sources::Sources;
use super::survey::{Finding, Gap};
use crate::messages;

/// Prints each to standard error, with its source line.
pub fn print(findings: &[Finding]) {
    let mut sources = Sources::default();
    findings.iter().for_each(|Finding { diagnostic, input }| print_one(diagnostic, input, &mut sources));
}

pub fn print_unchecked(gaps: &[Gap]) {
    let mut sources = Sources::default();
    for Gap { location, message, input } in gaps {
        let diagnostic = Diagnostic::error(format!("cannot check: {message}"), location.clone());
        print_one(&diagnostic, input.as_deref().unwrap_or("corolith"), &mut sources);
    }
}

fn print_one(diagnostic: &Diagnostic, input: &str, sources: &mut Sources) {
    let quotation = diagnostic.location.as_ref().and_then(|location| quote(location, sources));
    messages::print(&(messages::headline(diagnostic, input) + &quotation.unwrap_or_default()));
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
