//! Histories of the built-in objects: queue, stack, priority queue, set, register and key-value.
//!
//! ```
//! use history::object::{Action, Object, ObjectHistory};
//! use history::{Budget, Judgement};
//!
//! let mut history = ObjectHistory::new(Object::Stack);
//! let (one, two) = (history.number(1), history.number(2));
//! history.record(0, Action::Push(one), 1, Some(2));
//! history.record(1, Action::Push(two), 3, Some(4));
//! history.record(0, Action::Pop(Some(one)), 5, Some(6));
//!
//! let Judgement::Violation(finding) = history.judge(Budget::default()) else { panic!() };
//! assert_eq!(finding.kind.name(), "lost");
//! ```
//!
//! [`read`](crate::read()) makes such a history from a file.

mod action;
mod cells;
mod collection;
mod distinct;
mod excerpt;
mod fifo;
mod judge;
mod kind;
mod membership;
mod recorded;
mod replay;
mod show;
mod ties;
mod value;

pub use action::Action;
pub use kind::Object;
pub use recorded::ObjectHistory;
pub(crate) use recorded::{Clock, Origin};
pub(crate) use value::Name;
pub use value::Value;
