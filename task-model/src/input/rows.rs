//! Rows of separated text, with their places. A stray quote never hides one.

use std::io::{Cursor, SeekFrom};
use std::ops::Range;

use evidence::InputError;

use super::grid::{Row, looks_like_a_task};

/// The separators that are understood.
pub(super) const SEPARATORS: [u8; 4] = [b',', b';', b'\t', b'|'];

/// How far down a file its header or first job may be.
pub(super) const MOST_TITLE_ROWS: usize = 100;

/// The most cells in a row, which is as many columns as a spreadsheet has.
const MOST_CELLS: usize = 16_384;
/// The most comments whose places are kept.
const MOST_COMMENTS: usize = 100_000;

/// Reads the rows that have something in them.
pub(super) struct Rows<'a> {
    text: &'a str,
    separator: char,
    reader: csv::Reader<Cursor<&'a [u8]>>,
    record: csv::StringRecord,
    start: usize,
    comments: Vec<Range<usize>>,
}

impl<'a> Rows<'a> {
    pub(super) fn new(text: &'a str, separator: u8) -> Self {
        let mut builder = csv::ReaderBuilder::new();
        builder.has_headers(false).flexible(true).delimiter(separator);
        let reader = builder.from_reader(Cursor::new(text.as_bytes()));
        let (record, comments) = Default::default();
        Self { text, separator: separator.into(), reader, record, start: 0, comments }
    }

    /// Moves to the next row that is neither empty nor a comment, and returns whether there is one.
    pub(super) fn advance(&mut self) -> Result<bool, InputError> {
        loop {
            self.skip_comments();
            // Valid text in memory, read with rows of any length, cannot fail.
            if !self.reader.read_record(&mut self.record).unwrap_or(false) {
                return Ok(false);
            }
            if self.record.len() > MOST_CELLS {
                return Err(self.fault(format!("a row may have at most {MOST_CELLS} cells")));
            }
            if self.text.as_bytes()[self.start..self.end()].contains(&b'"') {
                self.check_quotes()?;
            }
            let first = self.cells().find(|cell| !cell.is_empty());
            // A spreadsheet puts quotes around a comment, or a margin before it.
            match first.map(|first| first.starts_with("# ")) {
                Some(true) => self.note_comment(self.span()),
                Some(false) => return Ok(true),
                None => {}
            }
        }
    }

    fn end(&self) -> usize {
        self.reader.position().byte() as usize
    }

    /// Passes over comments as lines, since a quote in one opens nothing.
    fn skip_comments(&mut self) {
        self.start = self.end();
        loop {
            let rest = self.text[self.start..].trim_start();
            // `#` alone may head a column, and `#1` may name a task.
            if !rest.starts_with('#') && !rest.starts_with("//") {
                break;
            }
            let line = &rest[..rest.find(['\r', '\n']).unwrap_or(rest.len())];
            let is_padded_column = line[1..].trim_start_matches(' ').starts_with(self.separator);
            let is_cell = line.contains(self.separator) && !line[1..].starts_with([' ', '#', '/']);
            if is_cell || is_padded_column {
                break;
            }
            let start = self.text.len() - rest.len();
            self.note_comment(start..start + line.len());
            self.start = start + line.len();
        }
        if self.start != self.end() {
            let mut position = csv::Position::new();
            position.set_byte(self.start as u64);
            let sought = self.reader.seek_raw(SeekFrom::Start(self.start as u64), position);
            sought.expect("a cursor can stand anywhere in its text");
        }
    }

    fn note_comment(&mut self, span: Range<usize>) {
        if self.comments.len() < MOST_COMMENTS {
            self.comments.push(span);
        }
    }

    /// Refuses a quote that is never closed, or that is closed only by a quote in another row.
    fn check_quotes(&self) -> Result<(), InputError> {
        let raw = &self.text[self.start..self.end()];
        for (column, cell) in self.record.iter().enumerate() {
            let is_open = column + 1 == self.record.len()
                && raw.matches('"').count() % 2 == 1
                && raw.ends_with(&format!("\"{}", cell.replace('"', "\"\"")))
                && !cell.is_empty();
            let breaks = [self.separator, '\r', '\n'];
            let holds_rows = cell.contains(['\r', '\n'])
                && cell.contains(self.separator)
                && (cell.starts_with(breaks)
                    || cell.ends_with(self.separator)
                    || looks_like_a_task(cell.split(breaks)));
            if is_open || holds_rows {
                let first_line = cell.lines().next().unwrap_or_default().replace('"', "\"\"");
                let at = self.start + raw.find(&format!("\"{first_line}")).unwrap_or(0);
                let message = "this quote is not closed on its line, and would swallow what \
                               follows; remove it, or write it as \"\"\"\"";
                return Err(InputError::at(at..at + 1, message));
            }
        }
        Ok(())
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
        let row = &self.text[self.start..self.end()];
        let start = self.start + row.len() - row.trim_start().len();
        start..start + row.trim().len()
    }

    /// The current row. A cell that is empty, or that quoting hides, has the row's bytes.
    pub(super) fn row(&self) -> Row {
        let span = self.span();
        let mut from = span.start;
        let place = |cell: &str| {
            let found = self.text[from..span.end].find(cell).filter(|_| !cell.is_empty());
            let own = found.map(|at| from + at..from + at + cell.len());
            from = own.as_ref().map_or(from, |own| own.end);
            (cell.to_owned(), own.unwrap_or(span.clone()))
        };
        Row { cells: self.cells().map(place).collect(), span: span.clone() }
    }

    /// A fault in the current row.
    pub(super) fn fault(&self, message: impl Into<String>) -> InputError {
        InputError::at(self.span(), message)
    }

    /// The bytes of each comment that was passed over.
    pub(super) fn into_comments(self) -> Vec<Range<usize>> {
        self.comments
    }
}
