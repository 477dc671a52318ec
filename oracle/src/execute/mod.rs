//! Executes a script's calls on a queue and records them. The engine brings the threads:
//!
//! 1. [`ScenarioRun::open`] makes the queue and executes the first lane.
//! 2. For each racing lane, the engine [`lend`](Handles::lend)s it its handles, has a thread
//!    [`execute`](ScenarioRun::execute) it, and [`take_back`](Handles::take_back)s what is left.
//! 3. [`ScenarioRun::close`] executes the last lane and drops every handle.

mod borrowed;
mod call;
mod erased;
mod handles;
mod interpreter;
mod log;
mod run;
mod show;

pub(crate) use call::list;
pub use call::{Call, Outcome};
pub use erased::{Borrow, ErasedHandle, Poller};
pub use handles::Handles;
pub(crate) use handles::open;
pub use log::Log;
pub use run::{CallHooks, ScenarioRun};
pub use show::{plan, timeline};
