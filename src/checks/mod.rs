//! Turns a subject or a program into checks. The built-in queues and a user's get the same ones.

mod canary;
mod coverage;
mod engine;
mod hangs;
mod modelled;
mod mutants;
mod planted;
mod programs;
mod queues;
mod reduce;
mod retry;
mod tasks;

pub use canary::{CANARY_ID, Canary};
pub(crate) use engine::PATIENCE_MS;
pub use modelled::model_entries;
pub use mutants::MUTATE_PREFIX;
pub use planted::planted_entry;
pub use programs::program_entries;
pub use queues::{queue_entries, thread_entries};
pub(crate) use tasks::{Recipe, conclude};
