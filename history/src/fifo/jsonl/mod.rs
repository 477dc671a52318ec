//! The file format: a header line, then one JSON object for each call.

mod fields;
mod read;
mod scan;
mod write;

pub(crate) use fields::Scalar;
pub(crate) use read::{check_version, object, time};

/// The version of the format that this release reads and writes.
const VERSION: u64 = 1;
