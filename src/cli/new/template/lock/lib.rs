//! A lock to start from. Replace it with yours.

pub use std::sync::Mutex;
