//! The batch model, and the device on a virtual HAL.

mod batch;
mod slots;

pub use batch::{Batch, BatchOutcome};
