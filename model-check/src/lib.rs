//! Runs scripts and programs under the model checkers: on the [`Explorer`], and under shuttle and loom
//! as second opinions that share no code with it.
//!
//! [`Model`] is a set of primitives whose every operation goes through one small runtime.
//! shuttle and loom decide which thread runs next, and loom also which store a load reads. The runtime adds
//! what they lack: a race detector that names both accesses, stale reads under shuttle, spurious
//! wake-ups, timeouts, failing weak CAS, any choice of waiter, and its own deadlock report.
//!
//! ```
//! use std::sync::atomic::Ordering::Relaxed;
//!
//! use model_check::Search;
//! use oracle::{End, Program, Threads};
//! use queue::{Shared, primitives::Atomic};
//!
//! struct CountToTwo;
//!
//! impl Program for CountToTwo {
//!     fn run<P: Threads>(&self) -> Result<(), Box<evidence::Finding>> {
//!         let count = Shared::<P::Atomic<u8>, P>::new(Atomic::new(0));
//!         let theirs = count.clone();
//!         let other = P::spawn(move || theirs.fetch_add(1, Relaxed));
//!         count.fetch_add(1, Relaxed);
//!         other.join();
//!         assert_eq!(count.load(Relaxed), 2);
//!         Ok(())
//!     }
//! }
//!
//! let search = Search::Loom { preemptions: 2, injections: 1, max_schedules: 1_000, spare_schedules: 0 };
//! let program = std::sync::Arc::new(|| CountToTwo.run::<model_check::Model>());
//! let result = model_check::explore_program(program, search, |_| std::process::exit(1));
//! assert_eq!(result.end, End::Passed);
//! ```
//!
//! # Limits
//!
//! A failure cannot be unwound, so it ends the process through the caller's [`Exit`](oracle::Exit),
//! and a search replaces the panic hook. Run searches in a child process, as `qverify` does.
//! `docs/methods/second-opinions.md` lists what each engine cannot see.

mod engine;
mod explored;
mod model;
mod rt;
mod script;
mod search;

pub use explored::{Exploration, Explorer, Ignored};
pub use model::Model;
pub use rt::{Mutation, ordering_use, progress};
pub use runtime::{Budget, IS_SUPPORTED as HAS_EXPLORER, Mode};
pub use script::explore_script;
pub use search::{Search, explore_program};

/// Where this crate was compiled from, by which a trace tells its steps from the checked code's.
pub const SOURCE_FOLDER: &str = env!("CARGO_MANIFEST_DIR");

/// A timeout this far off is one that a correct run never reaches.
const NEVER: std::time::Duration = std::time::Duration::from_secs(60);
