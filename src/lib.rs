//! Verifies concurrent queues under real threads, shuttle and loom.

pub mod checks;
mod entry;
pub mod failures;
pub mod harness;
mod runner;
pub mod worker;

pub use entry::{Context, Cores, Entry};
pub use evidence;
pub use history;
pub use model_check::Model;
pub use oracle::{
    Adapter, Capabilities, Contract, Half, Item, Joiner, LocalFuture, LocalStream, Pop, Program,
    Push, ReadGuard, Reserve, Room, Subject, Threads,
};
pub use queue;
pub use runner::run_entries;
pub use stress::CountingAllocator;
