//! Judges recorded histories of a queue: is there one order of the calls, each placed between its
//! start and its end, in which a plain FIFO queue of the same capacity gives the same results?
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
//! A history is called linearizable only after the order that was found has been replayed on a
//! plain queue. A violation comes with the few calls that show it. A search that runs out of
//! [`Budget`] is inconclusive, never a pass.
//!
//! # Limits
//!
//! Values may repeat, but a long history is judged quickly only if equal values are not pushed, or
//! popped, at the same time. The [`Recorder`]'s stamps synchronise the threads, which hides faults
//! of memory ordering; look for those in a second run without it.

#![forbid(unsafe_code)]

// Unit tests share a simulation with the integration tests, which import this crate by name.
#[cfg(test)]
extern crate self as history;

mod fifo;

pub use fifo::{
    Budget, Call, History, Judgement, Malformed, Op, Recorder, Request, ThreadLog, judge,
};
pub use oracle::Relaxation;
