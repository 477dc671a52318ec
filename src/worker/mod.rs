//! Runs checked code in a child process, which may crash, hang or abort at no cost to the run.
//!
//! The child is this same program, started with a variable set. It reads tasks from standard input
//! and answers each on standard output. It ends when its input does, so it never outlives its
//! parent, however that ends.

mod client;
mod instrumented;
mod serve;
mod task;
pub mod wire;

pub(crate) use client::Worker;
pub use instrumented::Instrumented;
pub use serve::serve_if_asked;
pub(crate) use task::{Method, Task};
pub use task::{NamedProgram, Target};

const WORKER_VARIABLE: &str = "QVERIFY_WORKER";
