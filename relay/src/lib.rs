//! Acknowledged fan-out over TCP, and an operation store that applies each effect once.
