//! The cells of a table as text, whether they came from separated text or from Markdown.

use std::ops::Range;

use evidence::InputError;

use super::field::Field;
use super::heading::Heading;
use super::quantity::is_quantity;

/// One row that has something in it.
#[derive(Clone, Debug, Default)]
pub(super) struct Row {
    /// Each cell's text and its bytes in the file.
    pub(super) cells: Vec<(String, Range<usize>)>,
    pub(super) span: Range<usize>,
}

/// The rows of one table, from the top of the file if they are separated text.
pub(super) struct Grid {
    pub(super) rows: Vec<Row>,
    /// The index of the header among them.
    pub(super) header: usize,
    /// The comments, which are no rows. They may be settings.
    pub(super) comments: Vec<Range<usize>>,
    /// Whether the file may come from a place where points group digits.
    pub(super) points_may_group: bool,
}

/// Whether a cell says that there is no value.
pub(super) fn is_blank(cell: &str) -> bool {
    matches!(cell, "" | "-" | "–" | "—") || cell.eq_ignore_ascii_case("n/a")
}

/// How well some cells do as the header of a task table: how many fields they name, if that
/// includes one that says what a task does.
pub(super) fn header_score<'a>(cells: impl Iterator<Item = &'a str>) -> usize {
    let mut fields: Vec<Field> = cells.filter_map(Heading::parse).map(|h| h.field).collect();
    fields.sort_unstable();
    fields.dedup();
    let says_what = fields.iter().any(|&field| field.is_time() || field == Field::Steps);
    if says_what && fields.len() >= 2 { fields.len() } else { 0 }
}

/// Whether some cells hold what a task's would: two times or rates.
pub(super) fn looks_like_a_task<'a>(cells: impl Iterator<Item = &'a str>) -> bool {
    cells.filter(|cell| is_quantity(cell.trim())).nth(1).is_some()
}

impl Row {
    pub(super) fn texts(&self) -> impl Iterator<Item = &str> + Clone {
        self.cells.iter().map(|(text, _)| text.as_str())
    }

    /// The text of one cell, which is empty past the end of the row.
    pub(super) fn text(&self, column: usize) -> &str {
        self.cells.get(column).map_or("", |(text, _)| text)
    }

    /// A fault in one cell, or in the row if it is too short to have that cell.
    pub(super) fn fault_at(&self, column: usize, message: impl Into<String>) -> InputError {
        InputError::at(self.cells.get(column).map_or(&self.span, |cell| &cell.1).clone(), message)
    }

    pub(super) fn fault(&self, message: impl Into<String>) -> InputError {
        InputError::at(self.span.clone(), message)
    }
}
