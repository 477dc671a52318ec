//! Queues under shuttle and loom, with race detection and replay.
