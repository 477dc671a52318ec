//! Makes new races out of old ones, for a search that is guided by coverage.

use fastrand::Rng;

use crate::scenario::Step;
use crate::{Object, Scenario};

impl Scenario {
    /// This race with one random change, mostly a part of `donor`. The result may be
    /// [unsuitable](crate::Unsuitable).
    pub fn mutated(&self, donor: &Self, object: &Object, rng: &mut Rng) -> Option<Self> {
        let mut scenario = self.clone();
        let (thread, given) = (rng.choice(&mut scenario.threads)?, rng.choice(&donor.threads)?);
        match rng.u8(..5) {
            0 => thread.clone_from(given),
            1 => scenario.setup.clone_from(&donor.setup),
            2 => {
                let block = rng.choice(&mut scenario.setup)?;
                block.times = if rng.bool() { block.times + 1 } else { block.times / 2 };
            }
            _ => {
                let step = rng.choice(given)?;
                let handle = thread.iter().find(|own| own.role == step.role)?.handle;
                let step = Step { handle, inside: Vec::new(), ..step.clone() };
                thread.insert(rng.usize(..=thread.len()), step);
                thread.truncate(object.calls_per_thread);
            }
        }
        scenario.tidy();
        Some(scenario)
    }
}
