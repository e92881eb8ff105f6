//! Columns of text.

pub enum Column {
    Left(&'static str),
    Right(&'static str),
    /// Its cells are left out.
    Hidden,
}

pub fn render<const N: usize>(columns: [Column; N], rows: impl Iterator<Item = [String; N]>) -> String {
    let headings = columns.each_ref().map(|column| match column {
        Column::Left(heading) | Column::Right(heading) => (*heading).to_owned(),
        Column::Hidden => String::new(),
    });
    let rows: Vec<_> = [headings].into_iter().chain(rows).collect();
    let widths: [usize; N] =
        std::array::from_fn(|index| rows.iter().map(|row| row[index].chars().count()).max().unwrap_or(0));
    let line = |row: &[String; N]| {
        let cells = row.iter().zip(&columns).zip(widths).map(|((cell, column), width)| {
            let padding = " ".repeat(width - cell.chars().count());
            match column {
                Column::Left(_) => format!("{cell}{padding}  "),
                Column::Right(_) => format!("{padding}{cell}  "),
                Column::Hidden => String::new(),
            }
        });
        cells.collect::<String>().trim_end().to_owned() + "\n"
    };
    rows.iter().map(line).collect()
}
