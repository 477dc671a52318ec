//! Queues under real threads: long [deliveries](deliver), and many short runs of a
//! [script](run_script) or [program](run_program).
//!
//! Real threads see what the processor and the operating system really do, and need nothing from
//! the queue but its [`Adapter`](oracle::Adapter). They sample schedules by chance, and on x86 they
//! cannot show most faults of memory ordering.
//!
//! A hang or a panic ends the process through the caller's [`Exit`](oracle::Exit), since a stuck
//! thread cannot be stopped. Run these checks in a child process, as `qverify` does.

pub mod adapters;
mod budget;
mod delivery;
mod heap;
#[cfg(all(target_os = "linux", target_env = "gnu"))]
pub mod malloc;
mod notifier;
mod program;
mod scripts;
pub mod watchdog;

pub use budget::StressBudget;
pub use delivery::{Delivery, deliver};
pub use heap::CountingAllocator;
pub use program::{RealThreads, run_program};
pub use scripts::{panicked, run_script};
