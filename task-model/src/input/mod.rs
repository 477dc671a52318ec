//! Reads job sets and task tables as people keep them.
//!
//! Separated text and Markdown become a `Grid` of cells, whose headings give the `Columns`. A grid
//! or a TOML document becomes a `Draft` of one `Record` for each task, which is then assembled and
//! checked in the same way for every format.

mod assemble;
mod columns;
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
mod table_grid;
mod table_toml;

use std::borrow::Cow;

use evidence::InputError;

use crate::TaskTable;
use crate::jobs::JobSet;

pub use assemble::MAX_TASKS;
pub use quantity::TimeScale;
pub use settings::{MostUrgent, Rtos, Settings};

/// The most text in a file that is no job set.
const MAX_TABLE_MIB: usize = 32;

/// What a file holds.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Input {
    /// Single jobs, in nptest's CSV.
    Jobs(JobSet),
    /// Periodic tasks in CSV, Markdown or TOML, with notes on what was assumed or passed over.
    Tasks(TaskTable, Vec<String>),
}

/// Reads a job set or a task table, and tells them apart by their contents. `settings` take the
/// place of a table's own.
///
/// # Errors
///
/// The first fault in the text, with its place.
pub fn read(text: &str, settings: &Settings) -> Result<Input, InputError> {
    let text = &*without_fence(text);
    let is_toml = table_toml::is_toml(text);
    if !is_toml && let Some(separator) = job_csv::separator(text)? {
        let jobs = job_csv::read(text, separator)?;
        return job_csv::check_settings(settings).map(|()| Input::Jobs(jobs));
    }
    if text.len() > MAX_TABLE_MIB << 20 {
        return Err(InputError::new(format!("a task table may be at most {MAX_TABLE_MIB} MiB")));
    }
    let draft = if markdown::has_table(text) {
        table_grid::read(text, &markdown::grid(text)?, settings)?
    } else if is_toml {
        table_toml::read(text, settings)?
    } else {
        let header = separated::find_header(text).ok_or_else(|| neither(text))?;
        table_grid::read(text, &separated::grid(text, header)?, settings)?
    };
    draft.assemble().map(|(table, notes)| Input::Tasks(table, notes))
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
