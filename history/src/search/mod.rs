//! The general search: depth first through the orders of the calls, with a memory of dead ends.
//!
//! It knows an object only as a [`Model`]. Each of its short cuts skips a move only if another
//! move, which it does try, leaves every way on open:
//!
//! - a call that is harmless, such as one that only reads, is placed as soon as its result fits;
//! - of several calls that are alike, only the one that ends first is tried;
//! - calls that never returned are tried last, and a dead end also rules out the same position
//!   reached with more of them used up.

mod by_key;
mod dead_ends;
mod frontier;
mod model;
mod outcome;
mod run;

pub(crate) use by_key::ByKey;
pub(crate) use frontier::ThreadOrder;
pub(crate) use model::{Model, NEVER, Step, Timed};
pub(crate) use outcome::{Outcome, Shortage};
pub(crate) use run::search;
