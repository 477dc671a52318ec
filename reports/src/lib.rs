//! Renders an [`evidence::Report`] for people and for other programs, and reads, merges and
//! compares saved ones.
//!
//! ```
//! use evidence::{Check, Report};
//!
//! let mut check = Check::new("Ten messages through a queue of two").named("stress/demo");
//! check.count("delivered", 10);
//! let text = reports::Text::default().report(&Report::new("run", vec![check]));
//! assert!(text.contains("10 items delivered."));
//! ```
//!
//! Every name and message in a report is treated as a user's text: it never becomes a terminal
//! escape, markup or a spreadsheet formula.

#![forbid(unsafe_code)]
#![cfg_attr(not(feature = "files"), allow(unused, reason = "parts of the layout serve only HTML"))]

mod baseline;
#[cfg(feature = "files")]
mod counts;
mod faults;
#[cfg(feature = "files")]
mod html;
mod json;
#[cfg(feature = "files")]
mod junit;
mod layout;
#[cfg(feature = "files")]
mod markdown;
mod merge;
mod outline;
mod overview;
mod phrases;
mod shares;
mod text;
mod trace;
mod words;

pub use baseline::baseline;
#[cfg(feature = "files")]
pub use counts::csv;
#[cfg(feature = "files")]
pub use html::html;
#[cfg(feature = "files")]
pub use json::schema;
pub use json::{json, parse};
#[cfg(feature = "files")]
pub use junit::junit;
#[cfg(feature = "files")]
pub use markdown::markdown;
pub use merge::{MISSING_SHARDS, MergeError, merge};
pub use text::Text;
pub use trace::trace;
pub use words::visible;
