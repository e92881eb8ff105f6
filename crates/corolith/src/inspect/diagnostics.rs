//! Prints findings as a compiler would.

use corolith_report::{Diagnostic, Location};

use super::labels::Labels;
use super::sources::Sources;
use super::survey::{Finding, Gap, Survey};
use crate::messages;

/// Prints each to standard error, with its source line.
pub fn print(survey: &Survey) {
    let mut sources = Sources::default();
    for Finding { diagnostic, input } in &survey.findings {
        print_one(diagnostic, input, &survey.labels, &mut sources);
    }
}

pub fn print_unchecked(survey: &Survey) {
    let mut sources = Sources::default();
    for Gap { location, message, input } in &survey.unchecked {
        let diagnostic = Diagnostic::error(format!("cannot check: {message}"), location.clone());
        print_one(&diagnostic, input.as_deref().unwrap_or("corolith"), &survey.labels, &mut sources);
    }
}

fn print_one(diagnostic: &Diagnostic, input: &str, labels: &Labels, sources: &mut Sources) {
    let quotation = diagnostic.location.as_ref().and_then(|location| quote(location, sources));
    messages::print(
        &(labels.shorten(&messages::headline(diagnostic, input)) + &quotation.unwrap_or_default()),
    );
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
