//! Runs a *guest*, a program that the crate `instrument` has built, on the explorer.
//!
//! The guest is the whole program, std included. We stand in only for the operating system: threads,
//! futexes, the clock, randomness and the allocator. Every plain access is checked for a data race and
//! for use after free, and every execution starts with fresh statics.
//!
//! ```no_run
//! use evidence::Profile;
//! use runtime::{Budget, Guest, InProcess, Mode, NoJudge, Search, Setup};
//!
//! let mut guest = Guest::load("target/guest.so".as_ref(), &[])?;
//! let search = Search::new(Setup::default(), Mode::Auto, Budget::for_a_test(Profile::Ci));
//! let outcome = search.run(&mut InProcess { guest: &mut guest, judge: &mut NoJudge });
//! println!("{}", outcome.coverage);
//! # Ok::<(), runtime::LoadError>(())
//! ```
//!
//! A [`Search`] is made of [`Job`]s, which are plain data, so a [`Runner`] can spread them over
//! processes. A process holds at most one guest, because the guest's addresses are fixed.
//!
//! # Limits
//!
//! Guests run only on Linux on x86-64. A call of anything that we do not model, such as a file, a
//! socket or code in C, ends the search with a doubt that names the call.

pub mod abi;
#[cfg_attr(not(all(target_os = "linux", target_arch = "x86_64")), allow(dead_code))]
mod execution;
#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
mod explain;
mod job;
mod judge;
#[cfg_attr(not(all(target_os = "linux", target_arch = "x86_64")), path = "unsupported.rs")]
mod loaded;
#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
mod machine;
mod search;
#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
mod sources;
#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
mod symbols;

#[cfg(not(all(target_os = "linux", target_arch = "x86_64")))]
pub use loaded::native;
#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
pub use machine::native;

pub use execution::{Operation, Setup, Site, Weakening};
pub use explorer::Order;
pub use job::{Job, Schedule, Tally};
pub use judge::{Call, Judge, NoJudge, Observed, Rejection};
pub use loaded::Guest;
pub use search::{Budget, Coverage, InProcess, Mode, Outcome, Progress, Recipe, Runner, Search};

/// Whether guests run on this platform.
pub const IS_SUPPORTED: bool = cfg!(all(target_os = "linux", target_arch = "x86_64"));

/// The signal, `SIGVTALRM`, that kills a process whose guest computes for far longer than its job allows.
pub const OUT_OF_TIME_SIGNAL: i32 = 26;

/// Why a guest cannot be loaded.
#[derive(Debug, thiserror::Error)]
pub enum LoadError {
    /// The dynamic loader refused it.
    #[error("the instrumented program cannot be loaded: {0}")]
    Open(String),
    /// Another version of qverify built it.
    #[error("the instrumented program was built by another version of qverify")]
    Version,
    /// The process has one already.
    #[error("a process can load only one instrumented program")]
    Second,
    /// Its memory cannot be set up.
    #[error("there is no memory for the instrumented program: {0}")]
    Io(#[from] std::io::Error),
}
