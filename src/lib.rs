//! Verifies concurrent queues under real threads, shuttle and loom.

mod entry;
mod runner;

pub use entry::{Context, Cores, Entry};
pub use evidence;
pub use queue;
pub use runner::run_entries;
