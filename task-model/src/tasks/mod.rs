//! Deadlines of periodic tasks and interrupt handlers on one processor.

mod model;
mod simulator;

pub use model::Model;
pub use simulator::{Choice, Run, Schedule, Slice};
