//! Turns a subject or a program into checks. The built-in queues and a user's get the same ones.

mod canary;
mod coverage;
mod engine;
mod execute;
mod failure;
mod families;
mod hangs;
mod modelled;
mod mutants;
mod objects;
mod planted;
mod programs;
mod queues;
mod reduce;
mod retry;
mod trust;

pub use canary::{CANARY_ID, Canary};
pub(crate) use engine::HANG_TIMEOUT_MS;
pub(crate) use execute::conclude;
pub(crate) use failure::Recipe;
pub use modelled::model_entries;
pub use mutants::MUTATE_PREFIX;
pub use objects::object_entries;
pub use planted::{Expected, planted_entry};
pub use programs::program_entries;
pub use queues::{queue_entries, thread_entries};
