//! Judges recorded histories of a queue.
