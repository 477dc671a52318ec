//! Reads job sets and task tables as people keep them.

mod field;
mod job_csv;
mod quantity;
mod record;
mod rows;
mod steps;
mod table_csv;
mod table_toml;

use evidence::InputError;

use crate::jobs::JobSet;
use crate::{Policy, Switching, TaskTable};

pub use record::MAX_TASKS;

/// What a file holds.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Input {
    /// Single jobs, in nptest's CSV.
    Jobs(JobSet),
    /// Periodic tasks in CSV or TOML, with notes on what was assumed or passed over.
    Tasks(TaskTable, Vec<String>),
}

/// Settings that take the place of a task table's own.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Overrides {
    /// How the next task is chosen.
    pub policy: Option<Policy>,
    /// When it is chosen.
    pub switching: Option<Switching>,
}

/// Reads a job set or a task table, and tells them apart by their contents.
///
/// # Errors
///
/// The first fault in the text, with its place.
pub fn read(text: &str, overrides: Overrides) -> Result<Input, InputError> {
    if table_toml::is_toml(text) {
        return table_toml::read(text, overrides).map(|(table, notes)| Input::Tasks(table, notes));
    }
    if let Some(header) = table_csv::find_header(text) {
        return table_csv::read(text, &header, overrides)
            .map(|(table, notes)| Input::Tasks(table, notes));
    }
    let jobs = job_csv::read(text)?;
    if overrides != Overrides::default() {
        return Err(InputError::new(
            "this is a job set, which its Priority column schedules without preemption; \
             --policy and --preemptive are for task tables",
        ));
    }
    Ok(Input::Jobs(jobs))
}
