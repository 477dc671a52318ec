//! Deadlines of periodic tasks and interrupt handlers on one processor.
//!
//! Each task's worst response is closed in from both sides. From above, by a busy-window bound
//! that holds for every phasing and, where offsets are known, by a graph of all schedules. From
//! below, by schedules that the plain simulator has run. It is exact where the two meet.

mod advice;
mod analysis;
mod bound;
mod demand;
mod edf;
mod model;
mod offsets;
mod report;
mod scenario;
mod simulator;
mod superloop;

pub use advice::{Cut, Fix, Margin};
pub use analysis::{Analysis, Response, Upper, Witness};
pub use model::Model;
pub use report::check_deadlines;
pub use simulator::{Choice, Run, Schedule, Slice};
