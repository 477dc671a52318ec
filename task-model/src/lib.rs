//! Deterministic models of deadlines, lost updates and a single-loop device.

#![forbid(unsafe_code)]

mod budget;
pub mod counters;
pub mod pipeline;
mod table;
pub mod tasks;

pub use budget::Limits;
pub use table::{Kind, Policy, Step, Switching, Task, TaskTable, Time, Timing};
