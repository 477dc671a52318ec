//! Adapters for the queues that are only measured.
