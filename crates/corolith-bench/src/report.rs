//! Presents the results: one table per quantity, with a column per variant, and for speed
//! also per allocator.

use std::collections::BTreeSet;
use std::iter::once;

use crate::allocator::Allocator;
use crate::results::{Measurement, Outcome, Row, geometric_mean};
use crate::table;
use crate::variant::Variant;

pub const NO_VALUE: &str = "-";

type Quantity = fn(&Measurement, &Allocator) -> f64;

#[derive(Clone, Copy)]
struct Column<'a> {
    variant: Variant,
    allocator: &'a Allocator,
}

impl Column<'_> {
    /// Stock has the same allocator, so that the allocator's own speed is not in the ratio.
    fn relative_to_stock(self, row: &Row, quantity: Quantity) -> Option<f64> {
        row.relative_to_stock(self.variant, |measurement| quantity(measurement, self.allocator))
    }
}

struct Section {
    title: &'static str,
    cell: fn(&Row, Column, &Measurement) -> Option<String>,
    /// The quantity whose ratios to stock are averaged in the last rows.
    mean_of: Option<Quantity>,
    /// Whether each allocator has columns of its own.
    is_timed: bool,
}

const SECTIONS: [Section; 6] = [
    Section {
        title: "Speed relative to stock (higher is faster), and CPU time",
        cell: |row, column, measurement| {
            let ratio = ratio(column.relative_to_stock(row, speed));
            Some(format!("{ratio} ({:.0} ms)", measurement.best_seconds[column.allocator] * 1e3))
        },
        mean_of: Some(speed),
        is_timed: true,
    },
    Section {
        title: "Heap allocations",
        cell: |_, _, measurement| Some(grouped(measurement.memory.allocations)),
        mean_of: None,
        is_timed: false,
    },
    Section {
        title: "Heap bytes requested",
        cell: |_, _, measurement| Some(grouped(measurement.memory.bytes_requested)),
        mean_of: None,
        is_timed: false,
    },
    Section {
        title: "Peak resident memory, MiB",
        cell: |_, _, measurement| {
            let mebibytes = measurement.memory.peak_resident_bytes as f64 / f64::from(1 << 20);
            Some(format!("{mebibytes:.1}"))
        },
        mean_of: None,
        is_timed: false,
    },
    Section {
        title: "Frame bytes: largest / sum over all coroutines",
        cell: |_, _, measurement| {
            let frames = measurement.build.frames?;
            Some(format!("{} / {}", grouped(frames.largest), grouped(frames.total)))
        },
        mean_of: None,
        is_timed: false,
    },
    Section {
        title: "Code bytes",
        cell: |_, _, measurement| Some(grouped(measurement.build.code_bytes)),
        mean_of: Some(|measurement, _| measurement.build.code_bytes as f64),
        is_timed: false,
    },
];

pub fn render(rows: &[Row], allocators: &[Allocator]) -> String {
    let render =
        |section: &Section| format!("\n### {}\n\n{}", section.title, section.table(rows, allocators));
    SECTIONS.iter().map(render).collect()
}

impl Section {
    fn table(&self, rows: &[Row], allocators: &[Allocator]) -> String {
        let allocators = if self.is_timed { allocators } else { &[Allocator::Glibc] };
        let variants: BTreeSet<Variant> = rows.iter().flat_map(|row| row.outcomes.keys().copied()).collect();
        let columns = allocators
            .iter()
            .flat_map(|allocator| variants.iter().map(move |&variant| Column { variant, allocator }));
        let line = |label: &str, cell: &dyn Fn(Column) -> String| -> Vec<String> {
            once(label.to_owned()).chain(columns.clone().map(cell)).collect()
        };

        let mut lines = vec![line("program", &|Column { variant, allocator }| match allocators {
            [_] => variant.to_string(),
            _ => format!("{variant}, {allocator}"),
        })];
        lines.extend(rows.iter().map(|row| line(&row.program, &|column| self.text(row, column))));
        if let Some(quantity) = self.mean_of {
            for (label, members) in means(rows) {
                lines.push(line(&label, &|column| {
                    ratio(geometric_mean(members.iter().map(|row| column.relative_to_stock(row, quantity))))
                }));
            }
        }
        table::markdown(&lines)
    }

    fn text(&self, row: &Row, column: Column) -> String {
        match row.outcome(column.variant) {
            Outcome::Absent => NO_VALUE.into(),
            Outcome::Failed => "failed".into(),
            Outcome::WrongChecksum => "wrong checksum".into(),
            Outcome::Measured(measurement) => {
                (self.cell)(row, column, measurement).unwrap_or(NO_VALUE.into())
            }
        }
    }
}

/// The label and the rows of each mean: those of the groups, smallest first, then that of all.
fn means(rows: &[Row]) -> Vec<(String, Vec<&Row>)> {
    let groups: BTreeSet<_> = rows.iter().flat_map(|row| &row.groups).collect();
    let members = |group| rows.iter().filter(|row| row.groups.contains(group)).collect::<Vec<_>>();
    let mut means: Vec<_> =
        groups.into_iter().map(|group| (format!("geometric mean, {group}"), members(group))).collect();
    means.sort_by_key(|(_, members)| members.len());
    means.push(("geometric mean".into(), rows.iter().collect()));
    means
}

fn speed(measurement: &Measurement, allocator: &Allocator) -> f64 {
    measurement.best_seconds[allocator].recip()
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
        assert_eq!(SECTIONS[0].table(&rows, &[Allocator::Glibc]), expected);
    }

    #[test]
    fn each_allocator_is_compared_with_stock_under_the_same() {
        let tcmalloc = Allocator::Tcmalloc("tcmalloc.so".into());
        let mut row = row(&[(Stock, &["7"], 0.8), (Corolith, &["7"], 0.2)]);
        for (outcome, seconds) in row.outcomes.values_mut().zip([0.3, 0.1]) {
            outcome.as_mut().unwrap().best_seconds.insert(tcmalloc.clone(), seconds);
        }
        let expected = "\
| program        |   stock, glibc | Corolith, glibc | stock, tcmalloc | Corolith, tcmalloc |
| :------------- | -------------: | --------------: | --------------: | -----------------: |
| chain          | 1.00x (800 ms) |  4.00x (200 ms) |  1.00x (300 ms) |     3.00x (100 ms) |
| geometric mean |          1.00x |           4.00x |           1.00x |              3.00x |
";
        let report = render(&[row], &[Allocator::Glibc, tcmalloc]);
        assert!(report.contains(expected), "{report}");
        assert_eq!(report.matches("stock, tcmalloc").count(), 1);
    }

    #[test]
    fn each_group_has_a_mean_of_its_own_rows() {
        let rows = [(&["all-ready", "join"][..], 0.5), (&["all-ready", "layers"], 0.125), (&[], 2.0)].map(
            |(groups, seconds)| Row {
                groups: groups.iter().map(ToString::to_string).collect(),
                ..row(&[(Stock, &["7"], 1.0), (Corolith, &["7"], seconds)])
            },
        );
        let expected = "\
| geometric mean, join      |           1.00x |           2.00x |
| geometric mean, layers    |           1.00x |           8.00x |
| geometric mean, all-ready |           1.00x |           4.00x |
| geometric mean            |           1.00x |           2.00x |
";
        let table = SECTIONS[0].table(&rows, &[Allocator::Glibc]);
        assert!(table.ends_with(expected), "{table}");
    }

    #[test]
    fn digits_are_grouped_in_threes() {
        assert_eq!([0, 999, 1000, 12_003_045].map(grouped), ["0", "999", "1,000", "12,003,045"]);
    }
}
