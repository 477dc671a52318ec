//! Starting an execution where its set-up ends.
//!
//! The *set-up* is all that the main thread does before it first spawns another. Its only choices are
//! spurious failures and wake-ups, so it is the same in every execution that has none of those.

use crate::{Event, Explorer, Run, Strategy};

/// An execution at the end of a set-up in which nothing unusual happened.
pub struct Checkpoint(Run);

impl Checkpoint {
    /// How many events the set-up has.
    pub fn events(&self) -> usize {
        self.0.graph.events().len()
    }
}

impl<S: Strategy + ?Sized> Explorer<S> {
    /// The execution so far, if it is still in its set-up and the strategy could have skipped that.
    pub fn checkpoint(&mut self) -> Option<Checkpoint> {
        let run = &self.run;
        let can_skip = run.is_setting_up()
            && !run.graph.events().iter().any(Event::is_unusual)
            && self.strategy.skip_set_up(run.set_up_choices);
        can_skip.then(|| {
            let mut copy = Run::default();
            copy.copy_from(run);
            Checkpoint(copy)
        })
    }

    /// Moves the execution that has just begun to the checkpoint, unless the strategy wants something
    /// unusual before that. It then goes on exactly as if it had got there step by step.
    pub fn resume(&mut self, Checkpoint(saved): &Checkpoint) -> bool {
        let skips = self.strategy.skip_set_up(saved.set_up_choices);
        if skips {
            self.run.copy_from(saved);
        }
        skips
    }

    /// Starts the execution under way once more. It must be one that was [resumed](Self::resume).
    pub fn begin_again(&mut self, stall_ns: u64) {
        self.strategy.repeat();
        self.begin(stall_ns);
    }
}
