//! Runs a cargo package's ordinary tests under the scheduler.
//!
//! [`instrument::Build`] makes a guest of each test target, [`Tests::of`] lists what they hold, and
//! [`Tests::search`] searches one. Guests run in worker processes, which are this program again, so it
//! must call [`serve_if_asked`] first. The jobs of a search go through rayon, so tests that are run on
//! rayon share its cores, and the last long one gets them all.

#![forbid(unsafe_code)]

mod pool;
mod suite;

pub use pool::{Pool, serve_if_asked};
pub use suite::{SavedTest, Test, Tests};
