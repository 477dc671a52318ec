//! Lost updates: every interleaving of the reads and writes of named counters.
//!
//! Time plays no part: wherever a switch is possible, it may happen. Tasks that share no counter or
//! lock, directly or through others, form separate [`Group`]s.

mod group;
mod hazard;
mod moves;
mod protection;
mod report;
mod values;

pub use group::Group;
pub use hazard::{Event, Hazard, Safety};
pub use report::check_counters;
pub use values::FinalValues;
