//! Lost updates: every interleaving of the reads and writes of named counters.
//!
//! Time and the priorities of tasks play no part: wherever a switch is possible, any task may go
//! next. Tasks that share no counter or lock, directly or through others, form separate [`Group`]s.

mod group;
mod hazard;
mod protection;
mod report;
mod values;

pub use group::Group;
pub use hazard::{Event, Hazard, Safety};
pub use report::check_counters;
pub use values::FinalValues;
