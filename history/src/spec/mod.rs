//! Histories of any object, judged against a [`Specification`] of your own.
//!
//! ```
//! use std::sync::atomic::{AtomicU32, Ordering::SeqCst};
//! use std::task::Poll;
//!
//! use history::spec::{self, Recorder, Specification};
//! use history::{Budget, Judgement};
//!
//! #[derive(Clone, PartialEq, Eq, Hash)]
//! struct Counter(u32);
//!
//! #[derive(Clone, Debug)]
//! struct Add(u32);
//!
//! impl Specification for Counter {
//!     type Call = Add;
//!     type Return = u32;
//!
//!     fn apply(&mut self, Add(amount): &Add) -> Poll<u32> {
//!         self.0 += amount;
//!         Poll::Ready(self.0 - amount)
//!     }
//! }
//!
//! let (counter, recorder) = (AtomicU32::new(0), Recorder::new());
//! std::thread::scope(|threads| {
//!     for amount in 1..=3 {
//!         let (counter, mut log) = (&counter, recorder.thread());
//!         threads.spawn(move || {
//!             for _ in 0..1000 {
//!                 log.call(Add(amount), |add| counter.fetch_add(add.0, SeqCst));
//!             }
//!         });
//!     }
//! });
//!
//! let judgement = spec::judge(&Counter(0), &recorder.history(), Budget::default());
//! assert_eq!(judgement, Judgement::Linearizable);
//! ```
//!
//! # Limits
//!
//! This is a general search. It is quick when a wrong order of two calls shows soon, as in a
//! counter, a lock, a map or a small buffer. In a deep stack or queue it shows only when the values
//! come out, and the search may give up; [`object`](crate::object) has methods for those.

mod judge;
mod recorder;

pub use judge::{Operation, judge, judge_by_key};
pub use oracle::Specification;
pub use recorder::{Recorder, ThreadLog};
