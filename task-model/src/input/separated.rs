//! Finds the header of a task table in separated text, and so its separator.

use evidence::InputError;

use super::MAX_TASKS;
use super::grid::{Grid, header_score};
use super::quantity::is_quantity;
use super::rows::{MOST_TITLE_ROWS, Rows, SEPARATORS};

/// The most rows that are read, which leaves room for remarks among the tasks.
const MOST_ROWS: usize = 5 * MAX_TASKS;

/// Where the header is.
#[derive(Clone, Copy)]
pub(super) struct Header {
    separator: u8,
    rows_above: usize,
}

/// The first of the rows near the top that name most fields. If none names any, the last row of
/// three words or more that stands above a row with numbers, so that its faults can be named.
pub(super) fn find_header(text: &str) -> Option<Header> {
    let mut best = ((0, 0), None);
    for separator in SEPARATORS {
        let (mut rows, mut words) = (Rows::new(text, separator), None);
        for rows_above in 0..MOST_TITLE_ROWS {
            if rows.advance() != Ok(true) {
                break;
            }
            let header = Some(Header { separator, rows_above });
            let score = header_score(rows.cells());
            if (score, 0) > best.0 {
                best = ((score, 0), header);
            }
            let width = rows.cells().filter(|cell| !cell.is_empty()).count();
            if !rows.cells().any(is_quantity) {
                words = (width >= 3).then_some(((0, width), header));
            } else if let Some(guess) = words.take().filter(|guess| guess.0 > best.0) {
                best = guess;
            }
        }
    }
    best.1
}

pub(super) fn grid(text: &str, header: Header) -> Result<Grid, InputError> {
    let (mut reader, mut rows) = (Rows::new(text, header.separator), Vec::new());
    while reader.advance()? {
        if rows.len() == MOST_ROWS {
            return Err(reader.fault(format!("a table may have at most {MAX_TASKS} tasks")));
        }
        rows.push(reader.row());
    }
    let (comments, points_may_group) = (reader.into_comments(), header.separator == b';');
    Ok(Grid { rows, header: header.rows_above, comments, points_may_group })
}
