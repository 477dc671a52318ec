//! The batch model, and the device on a virtual HAL.
//!
//! ```
//! use device_sim::{Scenario, simulate};
//!
//! let scenario = Scenario::parse(r#"
//!     duration = "10s"
//!     capacity = 4
//!     freshness = "2s"
//!     fault = [{ kind = "bus-stall", at = "1s", for = "950ms" }]
//! "#)?;
//! let counters = simulate(&scenario).totals.counters;
//! assert_eq!((counters.sent, counters.lost(device::Loss::DropNew)), (94, 6));
//! # Ok::<(), evidence::InputError>(())
//! ```
//!
//! The loop that runs is the one in the `device` crate. The same scenario and seed give the same
//! run, and an audit follows every reading of it from outside the device.

#![forbid(unsafe_code)]

mod audit;
mod batch;
mod board;
pub mod checks;
mod defect;
mod harness;
mod outage;
mod outcome;
mod scenario;
mod slots;
mod sweep;

pub use audit::Violation;
pub use batch::{Batch, BatchOutcome};
pub use defect::Defect;
pub use harness::Totals;
pub use outage::Outage;
pub use outcome::{Outcome, TRACE_HEADER, simulate, write_trace};
pub use scenario::Scenario;
pub use sweep::{Advice, Obstacle, Sweep, sweep};
