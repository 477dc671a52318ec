//! Task tables in rows and columns. Every row becomes a task, is named in a note, or is refused.

use std::ops::Range;

use evidence::InputError;

use super::Settings;
use super::assemble::Draft;
use super::columns::{self, Columns};
use super::field::Field;
use super::grid::{Grid, Row, header_score, is_blank, looks_like_a_task};
use super::heading::Heading;
use super::quantity::{Unit, is_quantity};
use super::record::{Cell, Record};
use crate::story::list;

pub(super) fn read(text: &str, grid: &Grid, settings: &Settings) -> Result<Draft, InputError> {
    let (above, rest) = grid.rows.split_at(grid.header);
    let (header, mut body) = (&rest[0], &rest[1..]);
    let mut unused = Vec::new();
    let settings = settings.over(preamble(text, grid, above, &mut unused)?);

    let units = body.split_first().filter(|(first, _)| is_units(first));
    body = units.map_or(body, |(_, rest)| rest);
    let is_header_again = |row: &Row| row.texts().eq(header.texts());
    let body: Vec<Row> = body.iter().filter(|row| !is_header_again(row)).cloned().collect();
    let is_header = |row: &&Row| !row.texts().any(is_quantity) && header_score(row.texts()) > 2;
    if let Some(second) = body.iter().find(is_header) {
        return Err(second.fault(
            "a second table begins here; make one table of the two, with a `kind` column if some \
             rows are interrupts",
        ));
    }
    let (mut columns, passed_over) = columns::read(header, &body, &settings)?;
    for (heading, cell) in columns.iter_mut().zip(units.iter().flat_map(|(row, _)| row.texts())) {
        if let Some(heading) = heading {
            heading.unit = unit(cell).or(heading.unit);
        }
    }

    let mut records = Vec::new();
    for row in &body {
        let mut cells = cells(row, &columns)?;
        if let Some(what) = not_a_task(&cells)? {
            unused.push((row.span.start, what));
            continue;
        }
        if !columns.iter().flatten().any(|heading| heading.field == Field::Name) {
            let name = format!("task {}", records.len() + 1);
            cells.push(Cell::new(Heading::of(Field::Name), &name, row.span.clone()));
        }
        let points_may_group = grid.points_may_group;
        records.push(Record { cells, span: row.span.clone(), points_may_group });
    }
    let columns = (!passed_over.is_empty())
        .then(|| format!("Passed over, as not bearing on the answer: {}.", passed_over.join(", ")));
    let notes = columns.into_iter().chain(unused_lines(text, unused)).collect();
    Ok(Draft { settings, records, notes, ..Draft::default() })
}

/// The settings in comments and above the header. All other such lines are `unused`.
fn preamble(
    text: &str,
    grid: &Grid,
    above: &[Row],
    unused: &mut Vec<(usize, &'static str)>,
) -> Result<Settings, InputError> {
    let mut settings = Settings::default();
    let mut sets = |line: &str, span: &Range<usize>| {
        let line = line.trim_start_matches(['#', '/', ' ', '"']).trim_end_matches([',', ';', '\t']);
        let Some((key, value)) = line.split_once(['=', ':']) else { return Ok(false) };
        match settings.set(key.trim(), value.trim().trim_matches(['"', '\''])) {
            // `Unit: pump controller` is a title, but `unit = furlong` is a mistake.
            Err(cause) if line.contains('=') => Err(InputError::at(span.clone(), cause)),
            outcome => Ok(outcome == Ok(true)),
        }
    };
    for comment in &grid.comments {
        if !sets(&text[comment.clone()], comment)? {
            unused.push((comment.start, "comment"));
        }
    }
    for row in above {
        let cells: Vec<&str> = row.texts().filter(|cell| !cell.is_empty()).collect();
        if cells.len() > 2 && looks_like_a_task(row.texts()) {
            return Err(row.fault("this looks like a task, but stands above the header"));
        }
        let line =
            if let [key, value] = cells[..] { format!("{key}:{value}") } else { cells.concat() };
        if !sets(&line.replace("::", ":"), &row.span)? {
            unused.push((row.span.start, "title"));
        }
    }
    Ok(settings)
}

fn unit(cell: &str) -> Option<Unit> {
    Unit::parse(cell.trim_matches(['(', ')', '[', ']']))
}

/// Whether this is a row of nothing but units.
fn is_units(row: &Row) -> bool {
    let is_unit = |cell: &str| unit(cell).is_some();
    row.texts().any(is_unit)
        && row.texts().all(|cell| is_blank(cell) || cell == "%" || is_unit(cell))
}

fn cells(row: &Row, columns: &Columns) -> Result<Vec<Cell>, InputError> {
    let mut cells = Vec::new();
    for (column, (text, span)) in
        row.cells.iter().enumerate().filter(|(_, cell)| !is_blank(&cell.0))
    {
        let message =
            "this row has more cells than the header; quote any cell that holds the separator";
        let heading = columns.get(column).ok_or_else(|| row.fault_at(column, message))?;
        cells.extend(heading.map(|heading| Cell::new(heading, text, span.clone())));
    }
    Ok(cells)
}

/// What a row is, if it is no more than a remark or a spreadsheet's line of totals.
fn not_a_task(cells: &[Cell]) -> Result<Option<&'static str>, InputError> {
    let cell = |field| cells.iter().find(|cell| cell.heading.field == field);
    let is_total = |name: &&Cell| {
        let name = name.text.trim_end_matches(':').to_lowercase();
        ["total", "totals", "subtotal", "grand total"].contains(&name.as_str())
    };
    match cell(Field::Name).filter(is_total) {
        None => {
            Ok(cells.iter().all(|cell| cell.heading.field == Field::Remark).then_some("remark"))
        }
        Some(_)
            if [Field::Period, Field::Rate, Field::Steps]
                .into_iter()
                .all(|f| cell(f).is_none()) =>
        {
            Ok(Some("total"))
        }
        Some(name) => {
            let message = "this may be a row of totals or a task; remove it, or rename it";
            Err(InputError::at(name.span.clone(), message))
        }
    }
}

/// A note on the rows that are no tasks, each given by its first byte and what it is.
fn unused_lines(text: &str, mut unused: Vec<(usize, &str)>) -> Option<String> {
    unused.sort_unstable();
    let (mut line, mut counted) = (1, 0);
    let lines = unused.iter().map(|&(start, what)| {
        line += text[std::mem::replace(&mut counted, start)..start].matches('\n').count();
        format!("{line} ({what})")
    });
    let noun = if unused.len() == 1 { "line" } else { "lines" };
    (!unused.is_empty()).then(|| format!("Not read as a task: {noun} {}.", list(lines)))
}
