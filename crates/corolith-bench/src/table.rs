//! Markdown tables that also line up in a terminal.

/// The first row is the header. The first column is aligned left, the others right.
pub fn markdown(rows: &[Vec<String>]) -> String {
    let Some((header, body)) = rows.split_first() else {
        return String::new();
    };
    let widths: Vec<usize> = (0..header.len())
        .map(|column| rows.iter().map(|row| row[column].len()).fold(3, usize::max))
        .collect();
    let line = |cells: &Vec<String>, fill: fn(String) -> String| {
        let padded = cells.iter().zip(&widths).enumerate().map(|(column, (cell, &width))| match column {
            0 => fill(format!("{cell:<width$}")),
            _ => fill(format!("{cell:>width$}")),
        });
        format!("| {} |\n", padded.collect::<Vec<_>>().join(" | "))
    };

    let mut text = line(header, |cell| cell);
    text += &line(&vec![":".to_owned(); header.len()], |cell| cell.replace(' ', "-"));
    text.extend(body.iter().map(|row| line(row, |cell| cell)));
    text
}
