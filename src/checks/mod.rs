//! Turns a subject or a program into checks. The built-in queues and a user's get the same ones.

mod engine;
mod planted;
mod programs;
mod queues;
mod reduce;
mod tasks;

pub use planted::planted_entry;
pub use programs::program_entries;
pub use queues::queue_entries;
pub(crate) use tasks::{Recipe, conclude};
