//! The checks of this crate, which `qverify run relay/` runs. Each talks only to servers, files and
//! processes of its own, and every wait in it has a limit.

mod consumer;
mod cuts;
mod digest;
mod effects;
mod harness;
mod kills;
mod loopback;
mod race;
mod rude_peers;
mod side_by_side;
mod store;
mod wire;

pub use consumer::{Commit, consume};
pub use cuts::{ConsumerFault, cut_everywhere, planted_consumer};
pub use digest::{DigestFault, digests, planted_digest};
pub use kills::{kill_consumer, planted_split_commit};
pub use loopback::{cut_reasons, fast_and_slow, resume_past_the_log};
pub use race::owners_race;
pub use rude_peers::rude_peers;
pub use side_by_side::side_by_side;
pub use store::{leases, replays};
