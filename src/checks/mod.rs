//! Turns a subject or a program into checks. The built-in queues and a user's get the same ones.

mod canary;
mod coverage;
mod engine;
mod execute;
mod explorer;
mod failure;
mod families;
mod guided;
mod hangs;
mod modelled;
mod mutants;
mod objects;
mod planted;
mod programs;
mod queues;
mod reduce;
mod retry;

pub(crate) use canary::entry as canary_entry;
pub(crate) use engine::HANG_TIMEOUT_MS;
pub(crate) use execute::conclude;
pub(crate) use explorer::within as exploring_for;
pub(crate) use failure::Recipe;
pub(crate) use modelled::{Origin, guided_entry, model_entries, mutant_entry};
pub use mutants::MUTATE_PREFIX;
pub use objects::object_entries;
pub use planted::{Expected, planted_entry};
pub use programs::program_entries;
pub use queues::{queue_entries, thread_entries};
