//! Who calls what. Saved failures hold scenarios, so old forms must stay readable.

use serde::{Deserialize, Serialize};

/// Calls on a new object: some on the main thread, then a race, then more on the main thread.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Scenario {
    pub(crate) setup: Vec<Block>,
    pub(crate) threads: Vec<Vec<Step>>,
    /// Shows the state that the race has left.
    pub(crate) after: Vec<Block>,
}

/// Steps that are made several times over. Each lap adds one to their keys.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Block {
    pub(crate) times: u32,
    pub(crate) steps: Vec<Step>,
}

/// One call.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Step {
    pub(crate) role: usize,
    /// Which handle of that role. A scenario has as many as its steps name, and at least one.
    pub(crate) handle: usize,
    /// By name, so that a saved failure outlives a change to the adapter's other calls.
    pub(crate) call: String,
    /// A number for each argument that is chosen.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) arguments: Vec<i32>,
    #[serde(default, skip_serializing_if = "Polling::is_await")]
    pub(crate) polling: Polling,
    /// Calls that the same thread makes while this one's future is pending or its guard is held.
    /// If it comes to neither, they follow it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) inside: Vec<Step>,
}

/// What becomes of a future whose first poll is pending.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Polling {
    /// The thread waits for it.
    #[default]
    Await,
    /// The thread makes the calls inside, and then waits for it.
    Resume,
    /// The same, but it is polled again with another waker, and the first is forgotten.
    Move,
    /// The thread makes the calls inside, and then drops it.
    Cancel,
}

impl Polling {
    pub(crate) const ALL: [Self; 4] = [Self::Await, Self::Resume, Self::Move, Self::Cancel];

    pub(crate) fn is_await(&self) -> bool {
        *self == Self::Await
    }
}

impl Block {
    pub(crate) fn once(steps: Vec<Step>) -> Self {
        Self { times: 1, steps }
    }
}

impl Step {
    /// Visits this step and those inside it.
    pub(crate) fn visit(&mut self, visit: &mut dyn FnMut(&mut Self)) {
        visit(self);
        self.inside.iter_mut().for_each(|step| step.visit(visit));
    }
}

impl Scenario {
    /// Whether any threads race in it.
    pub fn is_race(&self) -> bool {
        !self.threads.is_empty()
    }

    /// Its lists of steps, in order.
    pub(crate) fn lists(&mut self) -> impl Iterator<Item = &mut Vec<Step>> {
        let setup = self.setup.iter_mut().map(|block| &mut block.steps);
        setup.chain(&mut self.threads).chain(self.after.iter_mut().map(|block| &mut block.steps))
    }

    /// Visits every step.
    pub(crate) fn visit(&mut self, visit: &mut dyn FnMut(&mut Step)) {
        self.lists().flatten().for_each(|step| step.visit(visit));
    }

    /// Removes empty blocks and threads.
    pub(crate) fn tidy(&mut self) {
        for blocks in [&mut self.setup, &mut self.after] {
            blocks.retain(|block| block.times > 0 && !block.steps.is_empty());
        }
        self.threads.retain(|steps| !steps.is_empty());
    }
}
