//! What a correct queue is.

pub mod history;
