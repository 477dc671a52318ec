//! Holds each analysis against brute force that shares no code with it.

mod counters;
mod files;
mod input;
mod jobs;
mod locks;
mod misses;
mod tables;
mod ticks;

use evidence::{Check, InputError};
use task_model::input::{Input, Settings, read};
use task_model::{Limits, TaskTable};

/// The task table in a text, and the notes on how it was read.
fn read_table(text: &str) -> Result<(TaskTable, Vec<String>), InputError> {
    match read(text, &Settings::default())? {
        Input::Tasks(table, notes) => Ok((table, notes)),
        other => panic!("no task table: {other:?}"),
    }
}

/// The answer for the task table in a text.
fn answer(text: &str) -> Check {
    let check = read_table(text).and_then(|(table, _)| table.check(&Limits::default()));
    check.unwrap_or_else(|fault| panic!("{fault}: {text}"))
}

/// The seeds of a property test. `QVERIFY_TEST_SCALE` multiplies their number.
fn seeds(count: u64) -> impl Iterator<Item = fastrand::Rng> {
    let scale = std::env::var("QVERIFY_TEST_SCALE").map_or(1, |scale| scale.parse().unwrap());
    (0..count * scale).map(fastrand::Rng::with_seed)
}
