//! Checks any concurrent object against a plain sequential model.
//!
//! List the object's calls, and say what each does to the model:
//!
//! ```
//! use std::sync::Arc;
//! use std::sync::atomic::{AtomicU32, Ordering::SeqCst};
//!
//! use object::{Object, Role};
//!
//! fn counter() -> impl Into<Object> {
//!     let mut counter = Role::shared(Arc::<AtomicU32>::default, 0);
//!     counter.call("get", (), |real, ()| real.load(SeqCst), |model, ()| *model);
//!     counter.call(
//!         "add",
//!         1..=2,
//!         |real, amount| real.fetch_add(amount, SeqCst),
//!         |model, amount| std::mem::replace(model, *model + amount),
//!     );
//!     counter
//! }
//!
//! assert_eq!(counter().into().call_names(), ["get", "add"]);
//! ```
//!
//! The [`kinds`] have their models already. A [`Family`] writes [`Scenario`]s, an [`Engine`] has
//! [`execute`] run the [`Plan`] of each many times, and a [`Judge`] looks for an order of the
//! recorded calls that the model agrees with.
//!
//! A pass covers the scenarios and the executions that were tried, and no others. Results are
//! compared by their `Debug` text, so a difference that `Debug` hides is not seen. One thread's
//! guards and pending futures nest: the last that it takes is the first that it gives up.

#![forbid(unsafe_code)]

mod arguments;
mod blocking;
mod call;
mod definition;
mod engine;
mod execute;
mod generate;
mod judge;
pub mod kinds;
mod model;
mod own_scenario;
mod plan;
mod record;
mod role;
mod scenario;
mod shrink;
mod threads;
mod timeline;
mod value;

pub use arguments::{Arguments, Caller, Fresh, Integer, Key, Thread};
pub use blocking::Blocking;
pub use call::{Call, Guard, Hold};
pub use definition::Object;
pub use engine::{Engine, Exploration, OnRecord};
pub use execute::{Probe, execute};
pub use generate::{Family, Measure};
pub use judge::{Judge, Rejection, panic_message};
pub use model::Model;
pub use own_scenario::OwnScenario;
pub use plan::{Plan, Unsuitable};
pub use record::{CallRecord, Record};
pub use role::{Role, Shareable};
pub use scenario::Scenario;
pub use threads::Threads;
pub use value::Value;

/// Where this crate was compiled from, by which a trace tells its steps from the checked code's.
pub const SOURCE_FOLDER: &str = env!("CARGO_MANIFEST_DIR");
