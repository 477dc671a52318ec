//! Job sets in nptest's CSV: eight integers a row, by position.

use std::ops::Range;

use evidence::InputError;

use super::field::{Field, Heading};
use super::quantity::Decimal;
use super::rows::{MOST_TITLE_ROWS, Rows, SEPARATORS};
use crate::jobs::{Job, JobSet, MAX_JOBS};

const COLUMNS: [&str; 8] = [
    "Task ID",
    "Job ID",
    "Arrival min",
    "Arrival max",
    "Cost min",
    "Cost max",
    "Deadline",
    "Priority",
];

pub(super) fn read(text: &str) -> Result<JobSet, InputError> {
    let widest = |&separator: &u8| first_job(text, separator).map(|rows| numbers(&rows));
    let separator = SEPARATORS.into_iter().rev().max_by_key(widest).unwrap_or(b',');
    let mut rows = first_job(text, separator).ok_or_else(|| {
        InputError::new(
            "found neither a task table, whose header has name, period and cost, nor a job set, \
             whose rows have eight integers",
        )
    })?;
    let margin = rows.cells().take_while(|cell| cell.is_empty()).count();
    let width = rows.cells().count();
    let margin = margin.min(width.saturating_sub(COLUMNS.len()));
    let header = header(text, separator, margin)?;

    let width = header.as_ref().map_or(width, Vec::len);

    let mut jobs = Vec::new();
    loop {
        let is_header_again = || header.as_ref().is_some_and(|header| rows.cells().eq(header));
        match job(&rows, margin..width) {
            Ok(job) => jobs.push(job),
            Err(_) if is_header_again() => {}
            Err(fault) => return Err(fault),
        }
        if jobs.len() > MAX_JOBS || !rows.advance() {
            break;
        }
    }
    JobSet::new(jobs).map_err(|(index, message)| {
        let mut rows = first_job(text, separator).expect("it was found before");
        for _ in 0..index {
            while rows.advance() && job(&rows, margin..width).is_err() {}
        }
        rows.fault(message)
    })
}

/// How many cells of the current row are numbers.
fn numbers(rows: &Rows<'_>) -> usize {
    rows.cells().filter(|cell| Decimal::parse(cell, false).is_ok()).count()
}

/// The rows, standing at the first with enough numbers to be meant as a job and not as a title.
fn first_job(text: &str, separator: u8) -> Option<Rows<'_>> {
    let mut rows = Rows::new(text, separator);
    for _ in 0..MOST_TITLE_ROWS {
        if !rows.advance() {
            break;
        }
        if numbers(&rows) >= 3 {
            return Some(rows);
        }
    }
    None
}

/// The row above the first job. Its wording is free, but must not contradict the positions.
fn header(text: &str, separator: u8, margin: usize) -> Result<Option<Vec<String>>, InputError> {
    let (mut rows, mut header) = (Rows::new(text, separator), None);
    while rows.advance() && numbers(&rows) < 3 {
        let cells: Vec<String> = rows.cells().map(str::to_owned).collect();
        if cells.iter().filter(|cell| !cell.is_empty()).count() < COLUMNS.len() {
            continue;
        }
        for (column, cell) in cells.iter().enumerate().skip(margin) {
            let words = cell.to_lowercase().replace(['_', '-'], " ");
            let position = match Heading::parse(cell).map(|heading| heading.field) {
                Some(Field::Deadline) => Some(6),
                Some(Field::Priority) => Some(7),
                _ => COLUMNS.iter().position(|name| name.eq_ignore_ascii_case(&words)),
            };
            if position.is_some_and(|position| position + margin != column) {
                let message = format!("a job set's columns go by position: {}", COLUMNS.join(", "));
                return Err(InputError::at(rows.cell_span(column), message));
            }
        }
        header = Some(cells);
    }
    Ok(header)
}

/// The job in the current row, whose cells must lie within `columns`.
fn job(rows: &Rows<'_>, columns: Range<usize>) -> Result<Job, InputError> {
    let mut cells = rows.cells().enumerate();
    if cells.by_ref().take(columns.start).any(|(_, cell)| !cell.is_empty()) {
        return Err(rows.fault("this row starts further left than the first job's"));
    }
    let mut values = [0; COLUMNS.len()];
    for (value, name) in values.iter_mut().zip(COLUMNS) {
        let Some((column, cell)) = cells.next() else {
            return Err(rows.fault(format!("{name} is missing; a job has {}", COLUMNS.join(", "))));
        };
        let number = cell.parse().or_else(|_| Decimal::parse(cell, false)?.integer());
        *value = number
            .map_err(|cause| InputError::at(rows.cell_span(column), format!("{name}: {cause}")))?;
    }
    for (column, cell) in cells.filter(|(_, cell)| !cell.is_empty()) {
        // nptest's ninth column is the job's type, where 0 is an ordinary job. Text is a remark.
        let message = if column >= columns.end {
            "this row has more cells than the first; is there a separator within a number?"
        } else if column == columns.start + COLUMNS.len()
            && cell.parse::<i64>().is_ok_and(|n| n != 0)
        {
            "a job has eight columns; conditional and gang jobs are not supported"
        } else {
            continue;
        };
        return Err(InputError::at(rows.cell_span(column), message));
    }
    let [task, id, arrival_min, arrival_max, cost_min, cost_max, deadline, priority] = values;
    let (Ok(task), Ok(id)) = (task.try_into(), id.try_into()) else {
        return Err(rows.fault("ids cannot be negative"));
    };
    Ok(Job { task, id, arrival_min, arrival_max, cost_min, cost_max, deadline, priority })
}
