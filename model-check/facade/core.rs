//! Stands in for `core` in instrumented crates. See `std.rs`.

#![no_std]

mod ask;
mod common;
mod protocol;

pub use core::*;

pub use common::{arch, hint};
