//! Task tables in CSV: a header somewhere near the top, and a task in each row below it.

use evidence::InputError;

use super::Overrides;
use super::field::{Field, Heading};
use super::quantity::Unit;
use super::record::{Cell, MAX_TASKS, Preamble, Record, assemble};
use super::rows::{MOST_TITLE_ROWS, Rows, SEPARATORS};
use crate::TaskTable;

/// Where the header is.
pub(super) struct Header {
    separator: u8,
    rows_above: usize,
}

/// The first of the rows that name most fields, if it can only be a task table's.
pub(super) fn find_header(text: &str) -> Option<Header> {
    let mut best = (1, None);
    for separator in SEPARATORS {
        let mut rows = Rows::new(text, separator);
        for rows_above in 0..MOST_TITLE_ROWS {
            if !rows.advance() {
                break;
            }
            let headings = rows.cells().filter_map(Heading::parse);
            let fields: Vec<Field> = headings.map(|heading| heading.field).collect();
            // A job set's header may name a task, costs, a deadline and a priority too.
            let is_table = fields.contains(&Field::Period)
                || fields.contains(&Field::Steps)
                || rows.cells().filter(|cell| !cell.is_empty()).count() < 8;
            if is_table && fields.len() > best.0 {
                best = (fields.len(), Some(Header { separator, rows_above }));
            }
        }
    }
    best.1
}

pub(super) fn read(
    text: &str,
    header: &Header,
    overrides: Overrides,
) -> Result<(TaskTable, Vec<String>), InputError> {
    let mut rows = Rows::new(text, header.separator);
    for _ in 0..=header.rows_above {
        rows.advance();
    }
    let titles: Vec<String> = rows.cells().map(str::to_owned).collect();
    let mut headings = headings(&rows, &titles)?;
    let mut records = Vec::new();
    while records.len() <= MAX_TASKS && rows.advance() {
        if rows.cells().eq(&titles) || (records.is_empty() && take_units(&rows, &mut headings)) {
            continue;
        }
        let mut cells = Vec::new();
        for (column, text) in
            rows.cells().enumerate().filter(|(_, text)| !matches!(*text, "" | "-"))
        {
            match headings.get(column) {
                Some(&Some(heading)) => {
                    cells.push(Cell {
                        heading,
                        text: text.to_owned(),
                        span: rows.cell_span(column),
                    });
                }
                Some(None) => {}
                None => {
                    let message = "this row has more cells than the header; quote any cell that \
                                   holds the separator";
                    return Err(InputError::at(rows.cell_span(column), message));
                }
            }
        }
        if is_task(&cells)? {
            records.push(Record {
                cells,
                span: rows.span(),
                points_may_group: header.separator == b';',
            });
        }
    }
    let unknown = titles
        .iter()
        .zip(&headings)
        .filter(|(title, heading)| heading.is_none() && !title.is_empty());
    let notes =
        unknown.map(|(title, _)| format!("The column `{title}` was passed over.")).collect();
    assemble(Preamble { notes, ..Preamble::default() }, &records, overrides)
}

/// Gives the headings their units, if this is a row of nothing but units.
fn take_units(rows: &Rows<'_>, headings: &mut [Option<Heading>]) -> bool {
    let unit = |cell: &str| Unit::parse(cell.trim_matches(['(', ')', '[', ']']));
    let is_units = rows.cells().all(|cell| matches!(cell, "" | "-") || unit(cell).is_some());
    for (heading, cell) in headings.iter_mut().zip(rows.cells()).filter(|_| is_units) {
        if let Some(heading) = heading {
            heading.unit = unit(cell).or(heading.unit);
        }
    }
    is_units
}

/// Whether a row is more than a remark or a spreadsheet's line of totals.
fn is_task(cells: &[Cell]) -> Result<bool, InputError> {
    let cell = |field| cells.iter().find(|cell| cell.heading.field == field);
    let is_total = |name: &&Cell| {
        let name = name.text.trim_end_matches(':').to_lowercase();
        ["total", "totals", "subtotal", "grand total"].contains(&name.as_str())
    };
    match cell(Field::Name).filter(is_total) {
        None => Ok(cells.iter().any(|cell| cell.heading.field != Field::Remark)),
        Some(_) if cell(Field::Period).or(cell(Field::Steps)).is_none() => Ok(false),
        Some(name) => {
            let message = "this may be a row of totals or a task; remove it, or rename it";
            Err(InputError::at(name.span.clone(), message))
        }
    }
}

/// The heading of each column, or none for a column that is passed over.
fn headings(rows: &Rows<'_>, titles: &[String]) -> Result<Vec<Option<Heading>>, InputError> {
    let mut headings: Vec<_> = titles.iter().map(|title| Heading::parse(title)).collect();
    let has =
        |headings: &[Option<Heading>], field| headings.iter().flatten().any(|h| h.field == field);
    // An id names the tasks only where nothing else does.
    let is_id =
        |title: &String| ["id", "task id", "task_id"].contains(&title.to_lowercase().as_str());
    if let Some(column) = titles.iter().position(is_id).filter(|_| !has(&headings, Field::Name)) {
        headings[column] = Some(Heading { field: Field::Name, unit: None });
    }
    for (column, title) in titles.iter().enumerate() {
        let message = match headings[column].map(|heading| heading.field) {
            Some(field) if field != Field::Remark && has(&headings[..column], field) => {
                format!("`{title}` is a second column for the {}; keep one", field.name())
            }
            None if let Some(field) = Field::resembling(title).filter(|&f| !has(&headings, f)) => {
                format!(
                    "`{title}` is not a known column; is it `{}`? If not, remove it",
                    field.name()
                )
            }
            None if let Some(instead) = substitute(title) => {
                format!("`{title}` would change the answer, but is not a column; use {instead}")
            }
            _ => continue,
        };
        return Err(InputError::at(rows.cell_span(column), message));
    }
    let needed: &[Field] = if has(&headings, Field::Steps) {
        &[Field::Name]
    } else {
        &[Field::Name, Field::Period, Field::Cost]
    };
    match needed.iter().find(|&&field| !has(&headings, field)) {
        Some(field) => Err(rows.fault(format!(
            "the header has no `{}` column; a unit goes after the name, as in `period (ms)`",
            field.name()
        ))),
        None => Ok(headings),
    }
}

/// How to say what a column that some tools have would say.
fn substitute(title: &str) -> Option<&'static str> {
    let title = title.to_lowercase();
    let substitutes = [
        ("block", "a `critical` column on the task that blocks"),
        ("policy", "--policy"),
        ("preempt", "--preemptive"),
    ];
    substitutes.into_iter().find(|(word, _)| title.contains(word)).map(|(_, instead)| instead)
}
