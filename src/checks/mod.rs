//! Turns a subject or a program into checks. The built-in queues and a user's get the same ones.

mod coverage;
mod engine;
mod hangs;
mod planted;
mod programs;
mod queues;
mod reduce;
mod tasks;

pub use planted::planted_entry;
pub use programs::program_entries;
pub use queues::{queue_entries, queue_entries_racing_for};
pub(crate) use tasks::{Recipe, conclude};
