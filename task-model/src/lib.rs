//! Deterministic models of deadlines, lost updates and lost messages.
//!
//! ```
//! use evidence::Verdict;
//! use task_model::input::{self, Input, Settings};
//!
//! let text = "name, period, cost, deadline\n\
//!             collect, 100ms, 5ms, 20ms\n\
//!             transmit, 1s, 30ms, 1s";
//! let Ok(Input::Tasks(table, _)) = input::read(text, &Settings::default()) else { panic!() };
//!
//! // Without preemption, a transmit that has just begun makes a collect late.
//! let check = table.check(&task_model::Limits::default()).unwrap();
//! assert_eq!(check.verdict, Verdict::Fail);
//! assert_eq!(check.details["tasks"][0]["worst_response_ns"], 34_999_999);
//! ```
//!
//! A pass is proved, and a miss is a schedule that a plain simulator has run, or a load above
//! 100%. What is neither within the [`Limits`] is inconclusive.
//!
//! A task table has one processor, whose scheduler takes no time. A [`system`] adds queues, cores
//! and overheads, and can be simulated.

#![forbid(unsafe_code)]

mod budget;
mod check;
pub mod counters;
pub mod input;
pub mod jobs;
mod story;
pub mod system;
mod table;
pub mod tasks;
mod timing;

pub use budget::Limits;
pub use table::{Kind, Locks, Policy, Step, Switching, Task, TaskTable};
pub use timing::{Fraction, Time, Timing};
