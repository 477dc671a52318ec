//! A wait-free ring for one producer and one consumer.
//!
//! Each slot carries its own "filled" flag, and each half keeps its position to itself. So the
//! two threads share no index, and a cache line crosses between cores with the data in it.
//! The flag costs each slot one byte, rounded up to the item's alignment.
//!
//! Dropping a half closes the ring: pushes are then refused, and pops drain what is left.

mod consumer;
mod half;
#[cfg(feature = "alloc")]
mod heap;
mod inline;
mod producer;
mod slot;

pub use consumer::Consumer;
#[cfg(feature = "alloc")]
pub use heap::{bounded, with_primitives};
pub use inline::InlineRing;
pub use producer::Producer;
