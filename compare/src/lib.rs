//! Measures queues side by side, through the adapters that the checks use.
//!
//! ```
//! use evidence::{Profile, Verdict};
//! use stress::adapters::Ring;
//! use compare::{Contestant, Mode, Plan, Shape};
//!
//! let shapes = vec![Shape::pair(Mode::Try)];
//! let plan = Plan { shapes, repeats: 1, ..Plan::of(Profile::Quick) };
//! let report = plan.run(&[Contestant::new::<Ring>("ring")], |_step| {});
//! assert_eq!(report.verdict, Verdict::Pass);
//! assert!(report.rows.iter().all(|row| row.items_per_s > 0.0 && row.lost == 0));
//! ```
//!
//! # Guarantees
//!
//! Every queue runs the same loops, compiled for it alone. Repeats are interleaved, and every one
//! accounts for each of its items: a queue that loses, repeats, reorders or tears one, or that
//! hangs, fails the comparison and is not ranked.
//!
//! # Limits
//!
//! The figures hold for one machine at one time. The threads of a queue that hangs in a blocking
//! call cannot be stopped, and stay until the process ends.

mod contestant;
mod cost;
mod ends;
mod heap;
mod latency;
mod overload;
mod paced;
#[cfg(feature = "peers")]
mod peers;
mod plan;
mod ranking;
mod receipts;
mod session;
mod throughput;
mod transfer;
mod workers;
mod workload;

pub use contestant::{Contestant, contestants};
pub use plan::{Measure, Plan};
pub use receipts::Words;
pub use transfer::{Amount, Transfer};
pub use workers::Breakdown;
pub use workload::{ITEM_BYTES, Mode, Shape, Workload};
