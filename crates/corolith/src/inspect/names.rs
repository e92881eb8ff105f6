//! Choosing functions by name.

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
