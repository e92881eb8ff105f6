//! How much a frame may grow.

use std::str::FromStr;

#[derive(Clone, Copy)]
pub enum Tolerance {
    Bytes(u64),
    Percent(f64),
}

impl Tolerance {
    pub fn allows(self, before: u64, growth: u64) -> bool {
        match self {
            Self::Bytes(most) => growth <= most,
            Self::Percent(most) => 100.0 * growth as f64 <= most * before as f64,
        }
    }
}

impl FromStr for Tolerance {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let tolerance = match text.strip_suffix('%') {
            Some(number) => number
                .trim()
                .parse()
                .ok()
                .filter(|most| (0.0..f64::INFINITY).contains(most))
                .map(Self::Percent),
            None => text.parse().ok().map(Self::Bytes),
        };
        tolerance.ok_or("give a number of bytes or a percentage, such as 16 or 2.5%")
    }
}
