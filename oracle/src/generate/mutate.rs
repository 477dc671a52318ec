//! Makes new races out of old ones, for a search that is guided by coverage.

use fastrand::Rng;

use crate::Script;

const MOST_CALLS_PER_THREAD: usize = 4;

impl Script {
    /// This race with one random change, mostly a part of `donor`. A subject may not admit the result.
    pub fn mutated(&self, donor: &Self, rng: &mut Rng) -> Option<Self> {
        let mut script = self.clone();
        let (thread, given) = (rng.choice(&mut script.threads)?, rng.choice(&donor.threads)?);
        match rng.u8(..5) {
            0 => thread.clone_from(given),
            1 => (script.capacity, script.before) = (donor.capacity, donor.before.clone()),
            // Just short of a power of two, where a ring wraps or a segment ends.
            2 => script.offset = (1 << rng.u32(2..=6)) - rng.u32(1..=3),
            _ => {
                let mut step = *rng.choice(given)?;
                step.handle =
                    thread.iter().find(|own| own.handle.side() == step.handle.side())?.handle;
                thread.insert(rng.usize(..=thread.len()), step);
                thread.truncate(MOST_CALLS_PER_THREAD);
            }
        }
        Some(script.with_needed_handles())
    }
}
