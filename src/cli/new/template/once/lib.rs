//! A once cell to start from. Replace it with yours.

pub use std::sync::OnceLock;
