//! Executes a script's calls on a queue and records them. The engine brings the threads:
//!
//! 1. [`ScenarioRun::open`] makes the queue and executes the first lane.
//! 2. For each racing lane, the engine [`lend`](MainThread::lend)s it its handles, and starts a
//!    thread that [`execute`](ScenarioRun::execute)s it.
//! 3. The main thread [`race`](ScenarioRun::race)s them.
//! 4. The engine joins the threads, and [`take_back`](MainThread::take_back)s what is left.
//! 5. [`ScenarioRun::close`] executes the last lane and drops every handle.
//!
//! Nothing here judges. A run leaves plain data, its [`Call`]s and an [`Audit`](crate::Audit), which
//! another process can [`judge`](crate::judge).
//!
//! The instrumenter leaves this folder's plain accesses and loops unchecked. So the checked code must
//! be reached from here only through pointers, as [`ErasedHandle`] does, and no loop here may wait.

mod borrowed;
mod call;
mod erased;
mod handles;
mod interpreter;
mod log;
pub mod reported;
mod run;
mod show;

pub(crate) use call::list;
pub use call::{Call, Outcome};
pub use erased::{Borrow, ErasedHandle, Poller};
pub use handles::{Handles, MainThread};
pub use log::{CallLog, Log};
pub use run::{CallHooks, ScenarioRun};
pub use show::{plan, timeline};
