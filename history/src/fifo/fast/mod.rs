//! The exact search for histories whose pushes and pops are paired.
//!
//! It places calls one at a time, depth first, and is quick for three reasons:
//!
//! - [`ranks`] bounds each item's place in the order of all items before the search starts, so that
//!   what happens when an item leaves already guides the choice of when it comes;
//! - [`moves`] offers only the moves that can matter, which is mostly one;
//! - [`search`] remembers a dead end by the set of calls placed and the few pairs of queued items
//!   whose order is to blame, so it is recognised whatever the order of the rest.

mod dead_ends;
mod moves;
mod plan;
mod ranks;
mod search;
mod state;

pub(super) use search::{Search, Stop};
