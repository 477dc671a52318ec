//! Where things go on a timeline or chart, whatever draws them.

mod listing;
mod strips;

pub(crate) use listing::{Line, Listing, Part, Row};
pub(crate) use strips::{Strip, StripKind, strips};
