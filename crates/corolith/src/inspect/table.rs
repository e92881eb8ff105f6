//! Columns of text.

/// The last column goes on in further lines, to stay within this.
pub const LINE_WIDTH: usize = 140;
/// The last column has this much room, however wide the others are.
const LEAST_ROOM: usize = 60;
/// In the last column: a space at which a line is best broken.
pub const BREAK: &str = "\n";
const INDENT: &str = "  ";

pub enum Column {
    Left(&'static str),
    Right(&'static str),
    /// Its cells are left out.
    Hidden,
}

/// The last column must be a [`Column::Left`].
pub fn render<const N: usize>(columns: [Column; N], rows: impl Iterator<Item = [String; N]>) -> String {
    let headings = columns.each_ref().map(|column| match column {
        Column::Left(heading) | Column::Right(heading) => (*heading).to_owned(),
        Column::Hidden => String::new(),
    });
    let rows: Vec<_> = [headings].into_iter().chain(rows).collect();
    let widths: [usize; N] =
        std::array::from_fn(|index| rows.iter().map(|row| length(&row[index])).max().unwrap_or(0));
    let line = |row: &[String; N]| {
        let cells = row[..N - 1].iter().zip(&columns).zip(widths).map(|((cell, column), width)| {
            let padding = " ".repeat(width - length(cell));
            match column {
                Column::Left(_) => format!("{cell}{padding}  "),
                Column::Right(_) => format!("{padding}{cell}  "),
                Column::Hidden => String::new(),
            }
        });
        let start: String = cells.collect();
        let last = wrap(&row[N - 1], length(&start));
        (start + &last).trim_end().to_owned() + "\n"
    };
    rows.iter().map(line).collect()
}

/// Fills lines from the column `margin` on. A part between two breaks is divided only if no line can hold it.
fn wrap(cell: &str, margin: usize) -> String {
    let room = LINE_WIDTH.saturating_sub(margin).max(LEAST_ROOM);
    let pieces = cell.split(BREAK).flat_map(|part| {
        let is_too_long = length(part) + INDENT.len() > room;
        part.split(move |letter| is_too_long && letter == ' ')
    });
    let (mut text, mut used) = (String::new(), 0);
    for piece in pieces {
        if used > 0 && used + 1 + length(piece) > room {
            text.extend(["\n", &" ".repeat(margin), INDENT]);
            used = INDENT.len();
        } else if used > 0 {
            text.push(' ');
            used += 1;
        }
        text += piece;
        used += length(piece);
    }
    text
}

fn length(text: &str) -> usize {
    text.chars().count()
}
