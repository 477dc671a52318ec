//! Judges recorded histories: is there one order of the calls, each placed between its start and
//! its end, in which the object gives the same results when its calls come one at a time?
//!
//! | The history is of | See |
//! |---|---|
//! | A queue, which may be bounded, evict and be closed | [`Recorder`] and [`judge`], below |
//! | A stack, priority queue, set, register or key-value store | [`object`] |
//! | An object with a specification of your own | [`spec`] |
//! | Any built-in object, in a file from qverify, Jepsen or fastlin | [`read`](read()) |
//!
//! ```
//! use history::{Budget, Judgement, Op, Recorder, Relaxation, Request, judge};
//! use queue::{Overflow, Queue};
//!
//! let queue = Queue::new(2);
//! let recorder = Recorder::new(Some(2), Overflow::Wait);
//! std::thread::scope(|threads| {
//!     threads.spawn(|| {
//!         let mut log = recorder.thread();
//!         for value in 0..100 {
//!             log.call(Request::Push(value), || Op::of_push(value, queue.push(value)));
//!         }
//!         log.close(|| queue.close());
//!     });
//!     let mut log = recorder.thread();
//!     while log.call(Request::Pop, || Op::of_pop(queue.pop())) != Op::PopClosed {}
//! });
//!
//! let history = recorder.history();
//! assert_eq!(judge(&history, Relaxation::STRICT, Budget::default()), Judgement::Linearizable);
//! ```
//!
//! # Guarantees
//!
//! A history of a built-in object is called linearizable only after the order that was found has
//! been replayed on a plain one. A violation comes with the few calls that show it. A search that
//! runs out of [`Budget`] is inconclusive, never a pass.
//!
//! # Limits
//!
//! Values may repeat, but long histories are judged fastest when they do not. The [`Recorder`]'s
//! stamps synchronise the threads, which hides faults of memory ordering; look for those in a second
//! run without it.

#![forbid(unsafe_code)]

// Unit tests share a simulation with the integration tests, which import this crate by name.
#[cfg(test)]
extern crate self as history;

mod fifo;
mod judgement;
pub mod object;
mod parts;
mod read;
mod search;
mod shrink;
pub mod spec;
mod timeline;

pub use fifo::{Call, History, Malformed, Op, Recorder, Request, ThreadLog, judge};
pub use judgement::{Budget, Judgement};
pub use oracle::Relaxation;
pub use read::{ReadError, ReadOptions, Recorded, read};
