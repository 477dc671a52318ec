//! Systems of tasks and queues: their files, their simulation, and their bounds against brute force.

mod bounds;
mod bus;
mod equal_deadlines;
mod instants;
mod lost_ages;
mod reading;
mod shared_queues;
mod simulation;
mod sketch;
mod ticks;

use evidence::{Check, InputError};
use serde_json::Value;
use task_model::Limits;
use task_model::input::{Settings, read_system};
use task_model::system::System;

const UART: &str = include_str!("../../../examples/systems/uart-logger.toml");

/// The system in a text. Its files of samples hold what their names say before `.csv`.
fn read_with(text: &str, settings: &Settings) -> Result<System, InputError> {
    let files = |name: &str| Ok(name.trim_end_matches(".csv").replace('/', "\n"));
    read_system(text, settings, &files).map(|(system, _)| system)
}

fn system(text: &str) -> System {
    read_with(text, &Settings::default()).unwrap_or_else(|fault| panic!("{fault}: {text}"))
}

fn simulated(text: &str, duration_us: i64) -> Check {
    system(text).simulate(duration_us * 1000, 8).unwrap().check
}

fn analysed(text: &str) -> Check {
    system(text).check(&Limits::default()).unwrap_or_else(|fault| panic!("{fault}: {text}"))
}

/// The entry of `tasks` or `queues` that has a name.
fn entry<'a>(check: &'a Check, name: &str) -> &'a Value {
    let mut entries =
        ["tasks", "queues"].into_iter().flat_map(|part| check.details[part].as_array());
    entries.find_map(|list| list.iter().find(|entry| entry["name"] == name)).unwrap()
}

#[track_caller]
fn assert_refused(text: &str, cause: &str) {
    let outcome = read_with(text, &Settings::default());
    let fault = outcome.and_then(|system| system.check(&Limits::default())).expect_err(text);
    assert!(fault.message.contains(cause), "{fault}: {text}");
}

/// The seeds of a property test. `QVERIFY_TEST_SCALE` multiplies their number.
fn seeds(count: u64) -> impl Iterator<Item = fastrand::Rng> {
    let scale = std::env::var("QVERIFY_TEST_SCALE").map_or(1, |scale| scale.parse().unwrap());
    (0..count * scale).map(fastrand::Rng::with_seed)
}
