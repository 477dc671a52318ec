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
//! // On a busy machine it is inconclusive.
//! assert_ne!(report.verdict, Verdict::Fail);
//! assert_eq!(report.rows.iter().map(|row| row.lost).collect::<Vec<_>>(), [0; 4]);
//! ```
//!
//! # Guarantees
//!
//! Every queue runs the same loops, compiled for it alone. Repeats are interleaved, and every one
//! accounts for each of its items: a queue that loses, repeats, reorders or tears one, or that
//! hangs, fails the comparison and is not ranked. Repeats in which other work took the cores are
//! made again, and if that goes on the comparison is inconclusive.
//!
//! # Limits
//!
//! The figures hold for one machine at one time. The threads of a queue that hangs in a blocking
//! call cannot be stopped, and stay until the process ends.

mod batches;
mod calls;
mod comparison;
mod contestant;
mod cost;
mod ends;
mod heap;
mod latency;
mod load;
mod overload;
mod paced;
#[cfg(feature = "peers")]
mod peers;
mod plan;
mod ranking;
mod receipts;
mod rounds;
mod session;
mod throughput;
mod transfer;
mod workers;
mod workload;

pub use batches::Slices;
pub use comparison::{Comparison, Step};
pub use contestant::{Contestant, Measurable, contestants};
pub use plan::{Measure, Plan};
pub use receipts::Words;
pub use transfer::{Amount, Transfer};
pub use workers::Breakdown;
pub use workload::{ITEM_BYTES, Mode, Shape, Workload};
