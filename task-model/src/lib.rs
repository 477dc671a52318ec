//! Deterministic models of deadlines, lost updates and a single-loop device.

#![forbid(unsafe_code)]

pub mod pipeline;
