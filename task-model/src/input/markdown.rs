//! Finds the task table in a Markdown page.

use std::ops::Range;

use evidence::InputError;
use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

use super::grid::{Grid, Row, header_score, looks_like_a_task};

/// Whether some line is the rule under a table's header, such as `|---|--:|`.
pub(super) fn has_table(text: &str) -> bool {
    let is_rule = |line: &str| {
        line.contains('|') && line.contains('-') && line.chars().all(|c| "|-: \t>".contains(c))
    };
    text.lines().any(is_rule)
}

/// The one table of the page that is a task table. Its other tables are no concern of ours.
pub(super) fn grid(text: &str) -> Result<Grid, InputError> {
    let (tables, comments) = tables(text);
    let mut found = tables.iter().filter(|rows| header_score(rows[0].texts()) > 0);
    let (rows, second) = (found.next(), found.next());
    if let Some(second) = second {
        return Err(second[0].fault(
            "this page has a second task table; make one table of the two, or give each a file",
        ));
    }
    // With no table that is known, the first is the one whose headings need mending.
    let Some(rows) = rows.or(tables.first()) else {
        return Err(InputError::new(
            "this looks like a Markdown table but is none; the line of dashes needs as many cells \
             as the header, and the table must not be indented or in a code fence",
        ));
    };
    refuse_strays(text, &tables)?;
    let filled =
        rows.iter().enumerate().filter(|(at, row)| *at == 0 || row.texts().any(|c| !c.is_empty()));
    let rows = filled.map(|(_, row)| row.clone()).collect();
    Ok(Grid { rows, header: 0, comments, points_may_group: false })
}

/// The rows of each table, and what each one-line HTML comment holds.
fn tables(text: &str) -> (Vec<Vec<Row>>, Vec<Range<usize>>) {
    let (mut tables, mut comments) = (Vec::new(), Vec::new());
    let (mut rows, mut row, mut cell) = (Vec::new(), Row::default(), String::new());
    for (event, span) in Parser::new_ext(text, Options::ENABLE_TABLES).into_offset_iter() {
        match event {
            Event::Start(Tag::TableCell) => cell.clear(),
            Event::Text(words) | Event::Code(words) => cell.push_str(&words),
            Event::InlineHtml(tag) if tag.starts_with("<br") => cell.push('\n'),
            Event::Html(html) if html.starts_with("<!--") => {
                comments
                    .extend(html.find("-->").map(|end| span.start + 4..span.start + end.max(4)));
            }
            Event::End(TagEnd::TableCell) => row.cells.push((cell.trim().to_owned(), span)),
            Event::End(TagEnd::TableHead | TagEnd::TableRow) => {
                // Markdown drops the cells that the header has no column for.
                let end = span.start + text[span.clone()].trim_end().len();
                let last = row.cells.last().map_or(end, |cell| cell.1.end.min(end));
                let excess = text[last..end].trim_matches(['|', ' ', '\t']);
                row.cells.extend((!excess.is_empty()).then(|| (excess.to_owned(), last..end)));
                rows.push(Row { span: span.start..end, ..std::mem::take(&mut row) });
            }
            Event::End(TagEnd::Table) => tables.push(std::mem::take(&mut rows)),
            _ => {}
        }
    }
    (tables, comments)
}

/// A blank line ends a table, which would leave the rows below it as prose.
fn refuse_strays(text: &str, tables: &[Vec<Row>]) -> Result<(), InputError> {
    let mut rows = tables.iter().flatten().map(|row| &row.span).peekable();
    let mut end = 0;
    for line in text.split_inclusive('\n') {
        let start = end;
        end += line.len();
        let is_in_a_table = rows.next_if(|row| row.start < end).is_some();
        let is_row = line.trim_start().starts_with('|') && line.contains(char::is_alphanumeric);
        if !is_in_a_table && (is_row || looks_like_a_task(line.split('|'))) {
            return Err(InputError::at(
                start..start + line.trim_end().len(),
                "this row is in no table; remove the blank line or the text above it",
            ));
        }
    }
    Ok(())
}
