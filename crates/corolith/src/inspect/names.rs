//! Choosing functions by name, and fitting their names on a line.

use std::fmt;
use std::str::FromStr;

use regex_lite::Regex;

/// A regular expression to find in a name, or a whole name, whose brackets then need no escapes.
#[derive(Clone)]
pub struct Pattern(Regex);

impl Pattern {
    pub fn matches(&self, name: &str) -> bool {
        self.is(name) || self.0.is_match(name)
    }

    pub fn is(&self, name: &str) -> bool {
        self.0.as_str() == name
    }
}

impl FromStr for Pattern {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        Regex::new(text).map(Pattern).map_err(|error| format!("it is not a regular expression: {error}"))
    }
}

impl fmt::Display for Pattern {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(out)
    }
}

/// `name` less its template arguments, from the innermost out, and then less its parameters, as far as
/// it takes to come within `width`.
pub fn abbreviate(name: &str, width: usize) -> String {
    if name.len() <= width {
        return name.to_owned();
    }
    let fitting = (0..4).rev().map(|depth| hide_arguments(name, depth)).find(|short| short.len() <= width);
    fitting.unwrap_or_else(|| hide_parameters(&hide_arguments(name, 0)))
}

fn hide_parameters(name: &str) -> String {
    let mut depth = 0;
    let opening = name.rmatch_indices(['(', ')']).find(|&(_, bracket)| {
        depth += if bracket == ")" { 1 } else { -1 };
        depth == 0
    });
    match opening {
        Some((index, _)) if !name[index..].starts_with("()") => format!("{}(...)", &name[..index]),
        _ => name.to_owned(),
    }
}

/// Hides what is inside more than `most` angle brackets.
fn hide_arguments(name: &str, most: usize) -> String {
    let (mut short, mut depth) = (String::new(), 0_usize);
    for (index, letter) in name.char_indices() {
        let before = &name[..index];
        let is_operator = before.trim_end_matches(['<', '>', '=', '-']).ends_with("operator");
        depth = depth.saturating_sub(usize::from(letter == '>' && !is_operator));
        if depth <= most {
            short.push(letter);
        }
        if letter == '<' && !is_operator {
            short.push_str(if depth == most { "..." } else { "" });
            depth += 1;
        }
    }
    short
}

#[cfg(test)]
mod tests {
    use super::abbreviate;

    #[test]
    fn a_name_loses_its_innermost_parts_first() {
        let name = "S<pair<long, long>>::operator<(void (*)(int), stream&)";
        assert_eq!(abbreviate(name, 80), name);
        assert_eq!(abbreviate(name, 50), "S<pair<...>>::operator<(void (*)(int), stream&)");
        assert_eq!(abbreviate(name, 45), "S<...>::operator<(void (*)(int), stream&)");
        assert_eq!(abbreviate(name, 10), "S<...>::operator<(...)");
    }
}
