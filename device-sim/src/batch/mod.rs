//! The batch model: messages are offered with no consumer running, and then drained at one instant.

mod json;
mod model;

pub use model::{Batch, BatchOutcome};
