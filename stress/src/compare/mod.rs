//! Measures queues side by side.
