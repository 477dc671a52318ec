//! Histories of a FIFO queue, which may be bounded, evict and be closed.

mod call;
mod excerpt;
mod fast;
mod items;
pub(crate) mod jsonl;
mod judge;
mod model;
mod plain;
mod recorded;
mod recorder;
mod repeats;
mod rules;
mod schedule;
mod show;

pub use call::{Call, Op, Request};
pub use judge::judge;
pub use recorded::{History, Malformed};
pub use recorder::{Recorder, ThreadLog};
