//! Renders an [`evidence::Report`] for people and for other programs.
//!
//! ```
//! use evidence::{Check, Report};
//!
//! let mut check = Check::new("Ten messages through a queue of two").named("stress/demo");
//! check.count("delivered", 10);
//! let text = reports::Text::default().report(&Report::new("run", vec![check]));
//! assert!(text.contains("delivered=10"));
//! ```
//!
//! Every name and message in a report is treated as a user's text: it never becomes a terminal
//! escape, markup or a spreadsheet formula.

#![forbid(unsafe_code)]

mod json;
mod overview;
mod text;
mod words;

pub use json::json;
pub use text::Text;
pub use words::visible;
