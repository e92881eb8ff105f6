//! Presents the costs of compiling as Markdown tables.

use super::measure::{Comparison, Row};
use super::shape::Shape;
use crate::compiler::Cost;
use crate::report::{NO_VALUE, ratio};
use crate::results::geometric_mean;
use crate::table;

struct Quantity {
    name: &'static str,
    unit: &'static str,
    decimals: usize,
    of: fn(Cost) -> f64,
}

const QUANTITIES: [Quantity; 2] = [
    Quantity { name: "time", unit: "s", decimals: 3, of: |cost| cost.seconds },
    Quantity { name: "memory", unit: "MiB", decimals: 1, of: |cost| cost.mebibytes },
];

impl Quantity {
    fn text(&self, cost: Cost) -> String {
        format!("{:.*}", self.decimals, (self.of)(cost))
    }

    /// `None` if either cost was too small to measure.
    fn ratio(&self, cost: Cost, base: Cost) -> Option<f64> {
        let (cost, base) = ((self.of)(cost), (self.of)(base));
        (cost > 0.0 && base > 0.0).then(|| cost / base)
    }

    fn relative_to_stock(&self, comparison: Comparison) -> Option<f64> {
        self.ratio(comparison.corolith, comparison.stock?)
    }
}

/// The rows must be in order of size, with the same shapes at each.
pub fn render(rows: &[Row]) -> String {
    let sections = [
        ("Source to object: clang without and with the plugin", comparison(rows, |row| row.compile)),
        (
            "Bitcode to bitcode: opt's default pipeline and `corolith lower`",
            comparison(rows, |row| row.pipeline),
        ),
        ("Corolith's pass alone: opt with it, less opt without", costs(rows, |row| row.pass)),
    ];
    let mut text =
        "\nTime is CPU time, and memory is peak resident memory. Lower ratios are better.\n".to_owned();
    if rows.iter().any(|row| row.compile.stock.is_some()) {
        text += "Means are over temps, live, scoped and switch, when all four were run.\n";
    }
    for (title, lines) in
        sections.into_iter().chain(growth(rows).map(|lines| ("Growth of the pass alone", lines)))
    {
        text += &format!("\n### {title}\n\n{}", table::markdown(&lines));
    }
    text
}

fn comparison(rows: &[Row], of: fn(&Row) -> Comparison) -> Vec<Vec<String>> {
    if rows.iter().all(|row| of(row).stock.is_none()) {
        return costs(rows, |row| of(row).corolith);
    }
    let mut lines = vec![line("shape", "size", |Quantity { name, unit, .. }| {
        [format!("stock, {unit}"), format!("Corolith, {unit}"), format!("{name} ratio")]
    })];
    for group in rows.chunk_by(|a, b| a.size == b.size) {
        lines.extend(group.iter().map(|row| {
            line(row.shape, row.size, |quantity| {
                let stock = of(row).stock.map_or(NO_VALUE.into(), |cost| quantity.text(cost));
                [stock, quantity.text(of(row).corolith), ratio(quantity.relative_to_stock(of(row)))]
            })
        }));
        let singles = Shape::SINGLE_COROUTINE.map(|shape| group.iter().find(|row| row.shape == shape));
        lines.push(line("geometric mean", group[0].size, |quantity| {
            let mean = geometric_mean(singles.map(|row| quantity.relative_to_stock(of(row?))));
            [String::new(), String::new(), ratio(mean)]
        }));
    }
    lines
}

fn costs(rows: &[Row], of: impl Fn(&Row) -> Cost) -> Vec<Vec<String>> {
    let mut lines = vec![line("shape", "size", |quantity| [format!("Corolith, {}", quantity.unit)])];
    lines.extend(rows.iter().map(|row| line(row.shape, row.size, |quantity| [quantity.text(of(row))])));
    lines
}

/// From the smallest size to the largest; `None` if there is only one.
fn growth(rows: &[Row]) -> Option<Vec<Vec<String>>> {
    let mut groups = rows.chunk_by(|a, b| a.size == b.size);
    let (smallest, largest) = (groups.next()?, groups.next_back()?);
    let mut lines = vec![line("shape", "size", |quantity| [quantity.name.to_owned()])];
    lines.extend(smallest.iter().zip(largest).map(|(small, large)| {
        let factor = ratio(Some(large.size as f64 / small.size as f64));
        let sizes = format!("{} to {} ({factor})", small.size, large.size);
        line(small.shape, sizes, |quantity| [ratio(quantity.ratio(large.pass, small.pass))])
    }));
    Some(lines)
}

/// Two labels, then the cells for time, then those for memory.
fn line<const N: usize>(
    shape: impl ToString,
    size: impl ToString,
    cells: impl Fn(&Quantity) -> [String; N],
) -> Vec<String> {
    [shape.to_string(), size.to_string()].into_iter().chain(QUANTITIES.iter().flat_map(cells)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Stock takes one second and 100 MiB.
    fn row(shape: Shape, size: u64, seconds: f64, mebibytes: f64) -> Row {
        let corolith = Cost { seconds, mebibytes };
        let both = Comparison { stock: Some(Cost { seconds: 1.0, mebibytes: 100.0 }), corolith };
        Row { shape, size, compile: both, pipeline: both, pass: corolith }
    }

    #[test]
    fn the_mean_is_over_exactly_the_single_coroutine_shapes() {
        let mean = |rows: &[Row]| comparison(rows, |row| row.compile).pop().unwrap().join("|");
        let mut rows = Vec::from(Shape::SINGLE_COROUTINE.map(|shape| row(shape, 10, 0.5, 25.0)));
        rows.push(row(Shape::Many, 10, 9.0, 900.0));
        assert_eq!(mean(&rows), "geometric mean|10|||0.50x|||0.25x");
        assert_eq!(mean(&rows[1..]), "geometric mean|10|||-|||-");
    }

    #[test]
    fn growth_spans_all_sizes_and_needs_a_measurable_start() {
        let rows = [(10, 1.0, 0.0), (20, 2.0, 5.0), (30, 9.0, 8.0)]
            .map(|(size, seconds, mebibytes)| row(Shape::Live, size, seconds, mebibytes));
        assert_eq!(growth(&rows).unwrap()[1], ["live", "10 to 30 (3.00x)", "9.00x", "-"]);
        assert!(growth(&rows[..1]).is_none());
    }
}
