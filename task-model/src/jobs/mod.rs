//! Exact deadlines of a finite set of jobs on one processor, without preemption.
//!
//! The lowest (priority, task, job) among the released jobs runs first, and the processor never
//! idles while a job waits. Each job may be released, and may run, for any time within its ranges.

mod advice;
mod analysis;
mod block;
mod bound;
mod graph;
mod job;
mod layer;
mod report;
mod search;
mod simulator;
mod witness;

pub use analysis::{Analysis, Finish, Goal, Outcome};
pub use job::{Job, JobSet, MAX_JOBS, MAX_TIME};
pub use report::{Advice, RESPONSE_TIMES_HEADER};
pub use simulator::{Draw, Turn};
