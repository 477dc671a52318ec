//! Tasks, interrupt handlers and queues on one or more cores: what happens, and what can.
//!
//! ```
//! use task_model::input::{self, Input, Settings};
//!
//! let text = r#"
//!     queue = [{ name = "rx", capacity = 16 }]
//!     interrupt = [{ name = "uart", period = "100us", offset = "50us", cost = "2us", sends = "rx" }]
//!     task = [
//!         { name = "parse", takes = "rx", cost = "10us" },
//!         { name = "flash", period = "100ms", offset = "0us", cost = "4ms" },
//!     ]
//! "#;
//! let Input::System(system, _) = input::read(text, &Settings::default())? else { panic!() };
//!
//! // The flash write keeps the parser away for 40 bytes, and the ring holds 16.
//! let simulated = system.simulate(100_000_000, 1)?.check;
//! assert_eq!(simulated.counts["drop_new"], 25);
//! let analysed = system.check(&task_model::Limits::default())?;
//! assert_eq!(analysed.details["queues"][0]["peak_depth"], 41);
//! # Ok::<(), evidence::InputError>(())
//! ```
//!
//! [`System::simulate`] counts what one run, or a few, miss and lose. [`System::check`] gives bounds
//! that no run can pass. It calls a bound exact, or a loss possible, only when the same machine that
//! simulates has run a schedule that shows it.

mod allowance;
mod analysis;
mod arrivals;
mod bound;
mod coverage;
mod cure;
mod draws;
mod explore;
mod figures;
mod from_table;
mod machine;
mod model;
mod pieces;
mod plan;
mod rate;
mod recent;
mod report;
mod script;
mod search;
mod spread;
mod tally;
mod ties;
mod trace;

pub(crate) use allowance::Allowances;
pub(crate) use arrivals::{Arrivals, Pattern};
pub use model::System;
pub(crate) use model::{
    Cause, Core, Distribution, MAX_CAPACITY, MAX_CORES, MAX_LOCKS, Queue, Row, WhenFull,
};
pub use report::Simulation;
pub(crate) use report::add_streaks;
pub use trace::TRACE_HEADER;
