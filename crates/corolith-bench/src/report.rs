//! Presents the results: one table per quantity, with a column per variant.

use std::collections::BTreeSet;
use std::iter::once;

use crate::results::{Measurement, Outcome, Row, geometric_mean};
use crate::table;
use crate::variant::Variant;

pub const NO_VALUE: &str = "-";

struct Section {
    title: &'static str,
    cell: fn(&Row, Variant, &Measurement) -> Option<String>,
    /// The quantity whose ratios to stock are averaged in a last row.
    mean_of: Option<fn(&Measurement) -> f64>,
}

const SECTIONS: [Section; 6] = [
    Section {
        title: "Speed relative to stock (higher is faster), and CPU time",
        cell: |row, variant, measurement| {
            let ratio = ratio(row.relative_to_stock(variant, speed));
            Some(format!("{ratio} ({:.0} ms)", measurement.best_seconds * 1e3))
        },
        mean_of: Some(speed),
    },
    Section {
        title: "Heap allocations",
        cell: |_, _, measurement| Some(grouped(measurement.memory.allocations)),
        mean_of: None,
    },
    Section {
        title: "Heap bytes requested",
        cell: |_, _, measurement| Some(grouped(measurement.memory.bytes_requested)),
        mean_of: None,
    },
    Section {
        title: "Peak resident memory, MiB",
        cell: |_, _, measurement| {
            let mebibytes = measurement.memory.peak_resident_bytes as f64 / f64::from(1 << 20);
            Some(format!("{mebibytes:.1}"))
        },
        mean_of: None,
    },
    Section {
        title: "Frame bytes: largest / sum over all coroutines",
        cell: |_, _, measurement| {
            let frames = measurement.build.frames?;
            Some(format!("{} / {}", grouped(frames.largest), grouped(frames.total)))
        },
        mean_of: None,
    },
    Section {
        title: "Code bytes",
        cell: |_, _, measurement| Some(grouped(measurement.build.code_bytes)),
        mean_of: Some(|measurement| measurement.build.code_bytes as f64),
    },
];

pub fn render(rows: &[Row]) -> String {
    SECTIONS.iter().map(|section| format!("\n### {}\n\n{}", section.title, section.table(rows))).collect()
}

impl Section {
    fn table(&self, rows: &[Row]) -> String {
        let variants: BTreeSet<Variant> = rows.iter().flat_map(|row| row.outcomes.keys().copied()).collect();
        let line = |label: &str, cell: &dyn Fn(Variant) -> String| -> Vec<String> {
            once(label.to_owned()).chain(variants.iter().copied().map(cell)).collect()
        };

        let mut lines = vec![line("program", &|variant| variant.to_string())];
        lines.extend(rows.iter().map(|row| line(&row.program, &|variant| self.text(row, variant))));
        if let Some(quantity) = self.mean_of {
            lines.push(line("geometric mean", &|variant| {
                ratio(geometric_mean(rows.iter().map(|row| row.relative_to_stock(variant, quantity))))
            }));
        }
        table::markdown(&lines)
    }

    fn text(&self, row: &Row, variant: Variant) -> String {
        match row.outcome(variant) {
            Outcome::Absent => NO_VALUE.into(),
            Outcome::Failed => "failed".into(),
            Outcome::WrongChecksum => "wrong checksum".into(),
            Outcome::Measured(measurement) => {
                (self.cell)(row, variant, measurement).unwrap_or(NO_VALUE.into())
            }
        }
    }
}

fn speed(measurement: &Measurement) -> f64 {
    measurement.best_seconds.recip()
}

pub fn ratio(value: Option<f64>) -> String {
    value.map_or(NO_VALUE.into(), |value| format!("{value:.2}x"))
}

/// Writes `1234567` as `1,234,567`.
pub fn grouped(number: u64) -> String {
    match number / 1000 {
        0 => number.to_string(),
        thousands => format!("{},{:03}", grouped(thousands), number % 1000),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::results::tests::row;
    use crate::variant::Variant::{Corolith, Gcc, Stock};

    #[test]
    fn a_wrong_result_gets_no_speed_and_no_mean() {
        let rows = [
            row(&[(Stock, &["7"], 0.4), (Corolith, &["7"], 0.2), (Gcc, &["8"], 0.1)]),
            row(&[(Stock, &["9"], 0.8), (Corolith, &["9"], 0.1), (Gcc, &["9"], 1.6)]),
        ];
        let expected = "\
| program        |          stock |       Corolith |             g++ |
| :------------- | -------------: | -------------: | --------------: |
| chain          | 1.00x (400 ms) | 2.00x (200 ms) |  wrong checksum |
| chain          | 1.00x (800 ms) | 8.00x (100 ms) | 0.50x (1600 ms) |
| geometric mean |          1.00x |          4.00x |               - |
";
        assert_eq!(SECTIONS[0].table(&rows), expected);
    }

    #[test]
    fn digits_are_grouped_in_threes() {
        assert_eq!([0, 999, 1000, 12_003_045].map(grouped), ["0", "999", "1,000", "12,003,045"]);
    }
}
