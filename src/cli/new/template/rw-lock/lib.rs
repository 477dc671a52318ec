//! A read-write lock to start from. Replace it with yours.

pub use std::sync::RwLock;
