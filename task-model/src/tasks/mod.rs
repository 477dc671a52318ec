//! Deadlines of periodic tasks and interrupt handlers on one processor.
//!
//! Each task's worst response is closed in from both sides. From above, by a busy-window bound
//! that holds for every phasing and, where offsets are known, by the windows that those allow
//! and by a graph of all schedules. From below,
//! by schedules that the plain simulator has run. It is exact where the two meet.

mod advice;
mod analysis;
mod bound;
mod contention;
mod demand;
mod edf;
mod edf_locks;
mod locks;
mod model;
mod offsets;
mod phased;
mod pieces;
mod report;
mod response;
mod scenario;
mod simulator;
mod superloop;
mod witness;

pub use advice::{Cut, Fix, Margin};
pub use model::Model;
pub use report::check_deadlines;
pub use response::{Analysis, Response, Upper};
pub use simulator::{Choice, Run, Schedule, Slice};
pub use witness::Witness;
