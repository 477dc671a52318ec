//! Job sets in nptest's CSV: eight integers a row, by position.

use std::ops::Range;

use evidence::InputError;

use super::MostUrgent;
use super::Settings;
use super::field::{Field, is_one_of};
use super::heading::{Heading, words};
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

/// The separator of the text, if it is a job set.
///
/// It is one if its header names a job's id and arrivals. Under other headings, or none, the first
/// row of numbers must have about eight, and no heading may be one that only a task table has.
pub(super) fn separator(text: &str) -> Result<Option<u8>, InputError> {
    let width = |&separator: &u8| first_job(text, separator).map(|rows| numbers(&rows));
    let separator = SEPARATORS.into_iter().rev().max_by_key(width).unwrap_or(b',');
    let (mut rows, mut names_jobs) = (Rows::new(text, separator), false);
    for _ in 0..MOST_TITLE_ROWS {
        if rows.advance() != Ok(true) || numbers(&rows) >= 3 {
            break;
        }
        // A title is no header.
        if rows.cells().filter(|cell| !cell.is_empty()).count() < 3 {
            continue;
        }
        if rows.cells().any(is_only_in_tables) {
            return Ok(None);
        }
        let has = |list| rows.cells().flat_map(words).any(|word| is_one_of(list, &word));
        if has("predecessor pred from") && has("successor succ to") {
            return Err(rows.fault("these are precedence constraints, which are not supported"));
        }
        let names = |position| rows.cells().any(|cell| position_of(cell) == Some(position));
        names_jobs = names(1) && (names(2) || names(3));
    }
    let is_wide = width(&separator).is_some_and(|width| names_jobs || width >= COLUMNS.len() - 1);
    Ok(is_wide.then_some(separator))
}

fn is_only_in_tables(title: &str) -> bool {
    let field = Heading::parse(title).map(|heading| heading.field);
    let is_periodic = field.or_else(|| Heading::resembles(title)).is_some_and(|field| {
        matches!(field, Field::Period | Field::Rate | Field::Jitter | Field::Offset | Field::Steps)
    });
    // `T` and `J` may stand for the ids, and `Tmin` for the start of a range.
    is_periodic && title.len() > 2 && position_of(title).is_none()
        || words(title).contains(&"hz".into())
}

/// The column of a job set that a heading names, if it names one.
fn position_of(title: &str) -> Option<usize> {
    let name = words(title).concat();
    let ends = [("min", 0), ("max", 1), ("earliest", 0), ("latest", 1)];
    let ranged = ends.into_iter().find_map(|(end, step)| {
        let stem = name.strip_suffix(end).or_else(|| name.strip_prefix(end))?;
        let is_arrival = is_one_of("arrival release releasetime arrivaltime r a", stem);
        is_arrival.then_some(2 + step).or(is_one_of("cost c", stem).then_some(4 + step))
    });
    ranged.or(match (name.as_str(), Heading::parse(title).map(|heading| heading.field)) {
        ("taskid" | "tid", _) => Some(0),
        ("jobid" | "jid" | "job", _) => Some(1),
        ("bcet", _) => Some(4),
        ("wcet", _) => Some(5),
        (_, Some(Field::Deadline)) => Some(6),
        (_, Some(Field::Priority)) => Some(7),
        _ => None,
    })
}

/// Refuses settings that a job set would not follow.
pub(super) fn check_settings(settings: &Settings) -> Result<(), InputError> {
    if settings.policy.is_some()
        || settings.switching.is_some()
        || settings.rtos.is_some()
        || settings.switch_time.is_some()
        || settings.most_urgent == Some(MostUrgent::Highest)
    {
        return Err(InputError::new(
            "this is a job set, in which the lowest Priority runs first, without preemption; \
             --policy, --preemptive, --rtos, --most-urgent and --switch-time are for task tables",
        ));
    }
    Ok(())
}

pub(super) fn read(text: &str, separator: u8) -> Result<JobSet, InputError> {
    let mut rows = first_job(text, separator).expect("the separator was chosen for its first job");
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
        if jobs.len() > MAX_JOBS || !rows.advance()? {
            break;
        }
    }
    JobSet::new(jobs).map_err(|(index, message)| {
        let mut rows = first_job(text, separator).expect("it was found before");
        for _ in 0..index {
            while rows.advance() == Ok(true) && job(&rows, margin..width).is_err() {}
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
        if rows.advance() != Ok(true) {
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
    while rows.advance()? && numbers(&rows) < 3 {
        let cells: Vec<String> = rows.cells().map(str::to_owned).collect();
        if cells.iter().filter(|cell| !cell.is_empty()).count() < COLUMNS.len() {
            continue;
        }
        for (column, cell) in cells.iter().enumerate().skip(margin) {
            if position_of(cell).is_some_and(|position| position + margin != column) {
                let message = format!("a job set's columns go by position: {}", COLUMNS.join(", "));
                return Err(rows.row().fault_at(column, message));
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
        *value = number.map_err(|cause| rows.row().fault_at(column, format!("{name}: {cause}")))?;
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
        return Err(rows.row().fault_at(column, message));
    }
    let [task, id, arrival_min, arrival_max, cost_min, cost_max, deadline, priority] = values;
    let (Ok(task), Ok(id)) = (task.try_into(), id.try_into()) else {
        return Err(rows.fault("ids cannot be negative"));
    };
    Ok(Job { task, id, arrival_min, arrival_max, cost_min, cost_max, deadline, priority })
}
