//! Plays a script's calls on a queue and records them. The engine brings the threads:
//!
//! 1. [`Stage::open`] makes the queue and plays the first lane.
//! 2. For each racing lane, the engine [`lend`](Handles::lend)s it its handles, has a thread
//!    [`play`](Stage::play) it, and [`take_back`](Handles::take_back)s what is left.
//! 3. [`Stage::close`] plays the last lane and drops every handle.

mod borrowed;
mod call;
mod handles;
mod log;
mod player;
mod port;
mod show;
mod stage;

pub(crate) use call::list;
pub use call::{Call, Outcome};
pub use handles::Handles;
pub(crate) use handles::open;
pub use log::Log;
pub use port::{Loan, Poller, Port};
pub use show::{plan, timeline};
pub use stage::{Host, Stage};
