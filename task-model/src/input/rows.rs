//! Rows of separated text, with their places.

use std::ops::Range;

use evidence::InputError;

/// The separators that are understood.
pub(super) const SEPARATORS: [u8; 4] = [b',', b';', b'\t', b'|'];

/// How far down a file its header or first job may be.
pub(super) const MOST_TITLE_ROWS: usize = 100;

/// Reads the rows that have something in them.
pub(super) struct Rows<'a> {
    text: &'a str,
    reader: csv::Reader<&'a [u8]>,
    record: csv::StringRecord,
    start: usize,
}

impl<'a> Rows<'a> {
    pub(super) fn new(text: &'a str, separator: u8) -> Self {
        let mut builder = csv::ReaderBuilder::new();
        builder.has_headers(false).flexible(true).delimiter(separator);
        Self {
            text,
            reader: builder.from_reader(text.as_bytes()),
            record: Default::default(),
            start: 0,
        }
    }

    /// Moves to the next row that is neither empty nor a comment, if there is one.
    pub(super) fn advance(&mut self) -> bool {
        loop {
            self.start = self.reader.position().byte() as usize;
            // Valid text in memory, read with rows of any length, cannot fail.
            if !self.reader.read_record(&mut self.record).unwrap_or(false) {
                return false;
            }
            let first = self.cells().find(|cell| !cell.is_empty());
            // `#` alone may head a column, and `#1` may name a task.
            let is_comment = first.is_some_and(|first| first.starts_with("# "))
                || (first.is_some_and(|first| first.starts_with('#')) && self.record.len() == 1);
            if first.is_some() && !is_comment {
                return true;
            }
        }
    }

    /// The cells of the current row, without the space and quotes around them.
    pub(super) fn cells(&self) -> impl Iterator<Item = &str> + Clone {
        self.record.iter().map(|cell| {
            let cell = cell.trim();
            cell.strip_prefix('"').and_then(|cell| cell.strip_suffix('"')).unwrap_or(cell)
        })
    }

    /// The bytes of the current row.
    pub(super) fn span(&self) -> Range<usize> {
        let row = &self.text[self.start..self.reader.position().byte() as usize];
        let start = self.start + row.len() - row.trim_start().len();
        start..start + row.trim().len()
    }

    /// The bytes of one cell of the current row, or of the row where quoting hides them.
    pub(super) fn cell_span(&self, column: usize) -> Range<usize> {
        let row = self.span();
        let mut found = row.start..row.start;
        for cell in self.cells().take(column + 1) {
            let Some(at) = self.text[found.end..row.end].find(cell) else { return row };
            found = found.end + at..found.end + at + cell.len();
        }
        if found.is_empty() { row } else { found }
    }

    /// A fault in the current row.
    pub(super) fn fault(&self, message: impl Into<String>) -> InputError {
        InputError::at(self.span(), message)
    }
}
