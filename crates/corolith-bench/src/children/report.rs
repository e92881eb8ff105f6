//! Presents compile time and code size as Markdown tables.

use std::iter::once;

use super::measure::{Build, Outcome, Row};
use crate::report::{NO_VALUE, grouped, ratio};
use crate::table;

/// The rows of one shape must be together, in order of size.
pub fn render(rows: &[Row]) -> String {
    let mut text = "\nTime is the CPU time from source to object, and code is the size of the executable \
                    sections.\nLower ratios are better.\n"
        .to_owned();
    for (title, lines) in
        [("Clang without and with the plugin", costs(rows)), ("Growth in time", growth(rows))]
    {
        if lines.len() > 1 {
            text += &format!("\n### {title}\n\n{}", table::markdown(&lines));
        }
    }
    text
}

fn costs(rows: &[Row]) -> Vec<Vec<String>> {
    let header = [
        "shape",
        "size",
        "stock, s",
        "Corolith, s",
        "time ratio",
        "stock, B",
        "Corolith, B",
        "code ratio",
        "checksum",
    ];
    let lines = rows.iter().map(|row| {
        vec![
            row.shape.to_owned(),
            row.size.to_string(),
            time(&row.stock),
            time(&row.corolith),
            relative(&row.corolith, &row.stock, |build| build.seconds),
            code(&row.stock),
            code(&row.corolith),
            relative(&row.corolith, &row.stock, |build| build.code_bytes as f64),
            row.checksums_agree()
                .map_or(NO_VALUE, |agree| if agree { "same" } else { "DIFFERENT" })
                .to_owned(),
        ]
    });
    once(header.map(String::from).into()).chain(lines).collect()
}

/// From each size to the next, because the cost of starting clang hides the growth at small sizes.
fn growth(rows: &[Row]) -> Vec<Vec<String>> {
    let header = ["shape", "size", "stock", "Corolith"];
    let steps = rows.iter().zip(rows.iter().skip(1)).filter(|(small, large)| small.shape == large.shape);
    let lines = steps.map(|(small, large)| {
        let factor = ratio(Some(large.size as f64 / small.size as f64));
        vec![
            small.shape.to_owned(),
            format!("{} to {} ({factor})", small.size, large.size),
            relative(&large.stock, &small.stock, |build| build.seconds),
            relative(&large.corolith, &small.corolith, |build| build.seconds),
        ]
    });
    once(header.map(String::from).into()).chain(lines).collect()
}

/// Or why there is none.
fn time(outcome: &Outcome) -> String {
    match outcome {
        Outcome::Built(build) => format!("{:.3}", build.seconds),
        Outcome::NotAskedFor => NO_VALUE.into(),
        Outcome::OutOfTime(limit) => limit.to_string(),
        Outcome::Skipped => "skipped".into(),
        Outcome::DoesNotCompile(_) => "does not compile".into(),
        Outcome::DoesNotRun(_) => "does not run".into(),
    }
}

fn code(outcome: &Outcome) -> String {
    outcome.build().map_or(NO_VALUE.into(), |build| grouped(build.code_bytes))
}

fn relative(outcome: &Outcome, base: &Outcome, of: fn(&Build) -> f64) -> String {
    ratio(outcome.build().zip(base.build()).map(|(build, base)| of(build) / of(base)))
}

#[cfg(test)]
mod tests {
    use anyhow::anyhow;

    use super::super::measure::tests::built;
    use super::*;
    use crate::process::OutOfTime;

    fn rows() -> [Row; 3] {
        [
            ("a", 10, built(1.0, 1000, "7"), built(2.0, 500, "7")),
            ("a", 30, built(4.0, 3000, "8"), Outcome::OutOfTime(OutOfTime(60))),
            ("b", 10, Outcome::DoesNotCompile(anyhow!("")), built(1.0, 100, "9")),
        ]
        .map(|(shape, size, stock, corolith)| Row { shape, size, stock, corolith })
    }

    #[test]
    fn a_compile_without_a_result_says_why_and_has_no_ratios() {
        let lines: Vec<_> = costs(&rows())[1..].iter().map(|line| line.join("|")).collect();
        assert_eq!(
            lines,
            [
                "a|10|1.000|2.000|2.00x|1,000|500|0.50x|same",
                "a|30|4.000|over 60 s|-|3,000|-|-|-",
                "b|10|does not compile|1.000|-|-|100|-|-",
            ]
        );
    }

    #[test]
    fn growth_stays_within_a_shape() {
        assert_eq!(growth(&rows())[1..], [["a", "10 to 30 (3.00x)", "4.00x", "-"]]);
    }
}
