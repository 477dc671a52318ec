//! An operation store on SQLite, in which an effect commits together with the record of it.
//!
//! ```
//! use std::time::Duration;
//!
//! use relay::once::{Once, Owner, Store, now_ms, rusqlite::Connection};
//!
//! let mut store = Store::from_connection(Connection::open_in_memory()?)?;
//! store.connection().execute("CREATE TABLE payments (cents INTEGER)", ())?;
//! let (owner, day) = (Owner::new("till-1")?, Duration::from_secs(24 * 60 * 60));
//!
//! for resend in [false, true] {
//!     let outcome = store.apply("order-17", &owner, day, now_ms(), |database| {
//!         database.execute("INSERT INTO payments VALUES (250)", ())?;
//!         Ok(Some(b"paid".to_vec()))
//!     })?;
//!     assert_eq!(matches!(outcome, Once::Replayed(_)), resend);
//! }
//! let paid: u32 = store.connection().query_one("SELECT sum(cents) FROM payments", (), |row| row.get(0))?;
//! assert_eq!(paid, 250);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! # Guarantees
//!
//! Of any number of threads and processes on one file, one completes an operation, and its effect
//! is committed if and only if that completion is. Each transition stores its [`Digest`]: a repeat
//! with the same digest gets the stored result, and one with another changes nothing.
//!
//! # Limits
//!
//! Only writes to the same database are covered. An operation is forgotten when its replay or
//! retention time is over, and then runs again if it is asked for.

mod digest;
mod effect;
mod error;
mod format;
mod outcome;
mod owner;
mod records;
mod store;

pub use digest::{Action, Digest, Disposition, Transition};
pub use error::{EffectError, StoreError};
pub use format::FORMAT;
pub use outcome::{Claim, Completion, Conflict, Lease, Once, Outcome};
pub use owner::Owner;
pub use rusqlite;
pub use store::{Store, now_ms};
