//! Reads job sets, task tables, systems and CAN buses as people keep them.
//!
//! Separated text and Markdown become a `Grid` of cells, whose headings give the `Columns`. A grid
//! or a TOML document becomes a `Draft` of one `Record` for each task, which is then assembled and
//! checked in the same way for every format.

mod assemble;
mod columns;
mod dbc;
mod field;
mod grid;
mod heading;
mod job_csv;
mod markdown;
mod priorities;
mod quantity;
mod record;
mod rows;
mod separated;
mod settings;
mod steps;
mod system;
mod table_grid;
mod table_toml;

use std::borrow::Cow;

use evidence::InputError;

use crate::TaskTable;
use crate::jobs::JobSet;
use crate::system::System;
use assemble::Draft;

pub use assemble::MAX_TASKS;
pub use quantity::{BitRate, TimeScale, TimeText};
pub use settings::{MostUrgent, Rtos, Settings};
pub use system::Files;

/// The most text in a file that is no job set.
const MAX_TABLE_MIB: usize = 32;

/// What a file holds.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Input {
    /// Single jobs, in nptest's CSV.
    Jobs(JobSet),
    /// Periodic tasks in CSV, Markdown or TOML, with notes on what was assumed or passed over.
    Tasks(TaskTable, Vec<String>),
    /// A table with queues, cores or anything else of a system, or a CAN bus, with such notes.
    System(System, Vec<String>),
}

/// Reads a job set, a task table or a system, and tells them apart by their contents. `settings`
/// take the place of a file's own.
///
/// # Errors
///
/// The first fault in the text, with its place. Files of samples need [`read_with`].
pub fn read(text: &str, settings: &Settings) -> Result<Input, InputError> {
    read_with(text, settings, &|path| Err(format!("{path} cannot be opened from here")))
}

/// As [`read`], with `files` to open the samples that a system names.
///
/// # Errors
///
/// The first fault in the text or in its samples.
pub fn read_with(text: &str, settings: &Settings, files: Files<'_>) -> Result<Input, InputError> {
    let as_system = |(system, notes)| Input::System(system, notes);
    match find(text, settings)? {
        Found::Jobs(jobs) => job_csv::check_settings(settings).map(|()| Input::Jobs(jobs)),
        Found::Bus(bus) => Ok(as_system(bus)),
        Found::Rows(draft) if draft.is_system() => draft.assemble_system(files).map(as_system),
        Found::Rows(draft) => draft.assemble().map(|(table, notes)| Input::Tasks(table, notes)),
    }
}

/// As [`read_with`], but makes a system of a plain task table too, so that it can be simulated.
///
/// # Errors
///
/// Also if the text is a job set, or a table without periods.
pub fn read_system(
    text: &str,
    settings: &Settings,
    files: Files<'_>,
) -> Result<(System, Vec<String>), InputError> {
    match find(text, settings)? {
        Found::Jobs(_) => Err(InputError::new("a job set is not simulated; use `qverify tasks`")),
        Found::Bus(bus) => Ok(bus),
        Found::Rows(draft) => draft.assemble_system(files),
    }
}

/// Whether a text is meant as something that [`read`] takes, and is not some other TOML file.
pub fn has_tasks(text: &str) -> bool {
    let is_header =
        |line: &str| grid::header_score(line.split(rows::SEPARATORS.map(char::from))) > 0;
    let is_separated = || {
        text.lines().any(|line| !line.starts_with('#') && is_header(line))
            || matches!(job_csv::separator(text), Ok(Some(_)))
    };
    table_toml::has_rows(text)
        || dbc::is_dbc(text)
        || markdown::has_table(text)
        || (!table_toml::is_toml(text) && is_separated())
}

enum Found {
    Jobs(JobSet),
    Bus((System, Vec<String>)),
    Rows(Draft),
}

fn find(text: &str, settings: &Settings) -> Result<Found, InputError> {
    let text = &*without_fence(text);
    let is_small = text.len() <= MAX_TABLE_MIB << 20;
    if is_small && dbc::is_dbc(text) {
        return dbc::read(text, settings).map(Found::Bus);
    } else if settings.bit_rate.is_some() || settings.min_gap.is_some() {
        return Err(InputError::new("--bit-rate and --min-gap are for a DBC file"));
    }
    let is_toml = table_toml::is_toml(text);
    if !is_toml && let Some(separator) = job_csv::separator(text)? {
        return job_csv::read(text, separator).map(Found::Jobs);
    }
    let draft = if !is_small {
        Err(InputError::new(format!("a task table may be at most {MAX_TABLE_MIB} MiB")))
    } else if markdown::has_table(text) {
        table_grid::read(text, &markdown::grid(text)?, settings)
    } else if is_toml {
        table_toml::read(text, settings)
    } else {
        let header = separated::find_header(text).ok_or_else(|| neither(text))?;
        table_grid::read(text, &separated::grid(text, header)?, settings)
    };
    draft.map(Found::Rows)
}

/// Why there is no header: a stray quote above it, or nothing like one.
fn neither(text: &str) -> InputError {
    let mut rows = rows::Rows::new(text, b',');
    (0..rows::MOST_TITLE_ROWS).find_map(|_| rows.advance().err()).unwrap_or_else(|| {
        InputError::new(
            "found neither a task table, whose header has name, period and cost, nor a job set, \
             whose rows have eight integers",
        )
    })
}

/// Text that was copied with its code fence, with spaces in place of the fence.
fn without_fence(text: &str) -> Cow<'_, str> {
    let inner = text.trim().strip_prefix("```").and_then(|rest| rest.strip_suffix("```"));
    let Some((language, body)) = inner.and_then(|inner| inner.split_once('\n')) else {
        return text.into();
    };
    let margin = &text[..text.len() - text.trim_start().len()];
    format!("{margin}{}\n{body}", " ".repeat(3 + language.len())).into()
}
