//! Queues under real threads.

pub mod adapters;
pub mod compare;
