//! Runs checked code in a child process, which may crash, hang or abort at no cost to the run.
//!
//! The child is this same program, started with a variable set. It reads work items from standard input
//! and answers each on standard output. It ends when its input does, so it never outlives its
//! parent, however that ends.

mod client;
mod explore;
mod instrumented;
mod serve;
pub mod wire;
mod work;

pub(crate) use client::Worker;
pub use instrumented::Instrumented;
pub use serve::serve_if_asked;
pub(crate) use work::{Method, WorkItem};
pub use work::{NamedProgram, Target};

const WORKER_VARIABLE: &str = "QVERIFY_WORKER";
