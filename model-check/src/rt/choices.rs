//! What neither engine does by itself: spurious wake-ups, early timeouts, failing weak CAS, and
//! waking another waiter than the first. Each is a yes-or-no choice, and "yes" is an injection.

use fastrand::Rng;

use super::clock::THREADS;
use super::state::State;

/// The nth choice that a thread makes: (thread, n).
pub(crate) type ChoicePoint = (usize, u32);

/// Answers an execution's choices.
pub(crate) enum Chooser {
    /// At random, with at most `left` more injections.
    Random { rng: Rng, left: u32 },
    /// Yes at just the points of `plan`. It counts each thread's choices, for making further plans.
    Planned { plan: Vec<ChoicePoint>, made: [u32; THREADS], most_stale_reads: usize },
}

impl Default for Chooser {
    fn default() -> Self {
        Self::Planned { plan: Vec::new(), made: [0; THREADS], most_stale_reads: 0 }
    }
}

impl Chooser {
    pub(super) fn allows_stale_read(&self, so_far: usize) -> bool {
        !matches!(*self, Self::Planned { most_stale_reads, .. } if so_far >= most_stale_reads)
    }
}

impl State {
    /// Whether to inject the unusual outcome here.
    pub(super) fn choose(&mut self) -> bool {
        let injects = match &mut self.chooser {
            Chooser::Random { rng, left } => {
                let injects = *left > 0 && rng.u8(..3) == 0;
                *left -= u32::from(injects);
                injects
            }
            Chooser::Planned { plan, made, .. } => {
                made[self.me] += 1;
                plan.contains(&(self.me, made[self.me] - 1))
            }
        };
        self.tally().injections += u64::from(injects);
        injects
    }

    /// Under shuttle, which of the stores from `oldest` to `latest` a load reads.
    pub(super) fn choose_store(&mut self, oldest: usize, latest: usize) -> usize {
        let Chooser::Random { rng, .. } = &mut self.chooser else { return latest };
        if oldest < latest && rng.bool() { rng.usize(oldest..latest) } else { latest }
    }
}
