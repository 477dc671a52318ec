//! The plain data that every qverify engine produces and every report renders.
//!
//! ```
//! use evidence::{Check, Finding, FindingKind, Report, Verdict};
//!
//! let mut check = Check::new("Ten messages through a queue of two").named("stress/demo");
//! check.count("delivered", 9).count("lost", 1);
//! check.fail(Finding::new(FindingKind::Lost, "item 7 was pushed and never popped"));
//!
//! let report = Report::new("run", vec![check]);
//! assert_eq!(report.verdict, Verdict::Fail);
//! assert_eq!(report.verdict.exit_code(), 1);
//! ```
//!
//! A suite shows its results through counts, findings and [`Exhibit`]s, so it needs no renderer.

#![forbid(unsafe_code)]

mod baseline;
mod check;
mod coverage;
mod digits;
mod engine;
mod exhibit;
mod finding;
mod input_error;
mod kind;
mod report;
mod settings;
mod timeline;
mod verdict;

pub use baseline::{Baseline, Change, Rise};
pub use check::{Catch, Check, Counts, LOSS_CAUSES};
pub use coverage::{Share, proved};
pub use digits::{grouped, plural};
pub use engine::Engine;
pub use exhibit::{Bar, BarChart, Event, Exhibit, Series, Table, TimeChart, Window};
pub use finding::{Finding, SavedFailure};
pub use input_error::InputError;
pub use kind::FindingKind;
pub use report::{Machine, Report, Row, SCHEMA, SuiteSummary};
pub use settings::{Profile, Settings, Shard};
pub use timeline::{Span, TimeUnit, Timeline, measured};
pub use verdict::Verdict;
