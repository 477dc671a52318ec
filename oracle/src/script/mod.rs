//! Who calls what. One script runs on every engine.

mod ends;
mod op;
mod shrink;

pub use op::{Handle, Op, Side, Wait};
use serde::{Deserialize, Serialize};
pub use shrink::shrink;

use crate::{ItemId, ItemKind};

/// The calls of one run on a fresh queue: some alone, some on racing threads, and more alone.
/// Handles that are left are then dropped, producers first.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Script {
    /// The capacity asked for.
    pub capacity: usize,
    /// The type of the items.
    pub item: ItemKind,
    /// The item whose `Drop` panics.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub panicking_item: Option<u32>,
    /// How many producers there are.
    pub producers: usize,
    /// How many consumers there are.
    pub consumers: usize,
    /// How many blank items are pushed and popped, one at a time, to move the indices on at first.
    #[serde(default)]
    pub offset: u32,
    /// What the main thread does first.
    pub before: Vec<Block>,
    /// What each thread does, in the order in which they are started. No two share a handle.
    pub threads: Vec<Vec<Step>>,
    /// What the main thread does once they have ended.
    pub after: Vec<Step>,
}

/// Steps that are repeated.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Block {
    /// How often.
    pub times: u32,
    /// The steps.
    pub steps: Vec<Step>,
}

/// One call of a script.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Step {
    /// The handle that it is made on.
    pub handle: Handle,
    /// The call.
    pub op: Op,
}

/// A part of a script that one thread executes from start to end.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Lane {
    /// The main thread, first.
    Before,
    /// One of the racing threads, from 0.
    Thread(u8),
    /// The main thread, last.
    After,
}

impl Handle {
    /// The step that makes `op` on this handle.
    pub fn does(self, op: Op) -> Step {
        Step { handle: self, op }
    }
}

impl Block {
    /// Steps that are executed once.
    pub fn once(steps: Vec<Step>) -> Self {
        Self { times: 1, steps }
    }
}

impl Lane {
    /// The number of the thread that executes it, the main thread being 0.
    pub fn thread(self) -> usize {
        match self {
            Self::Before | Self::After => 0,
            Self::Thread(index) => usize::from(index) + 1,
        }
    }
}

impl Script {
    /// The most racing threads, which is what loom has room for.
    pub const MAX_THREADS: usize = 3;
    /// The most handles on each side.
    pub const MAX_HANDLES: usize = 8;
    /// The most items in one batch.
    pub const MAX_BATCH: u8 = 8;
    const MAX_CAPACITY: usize = 1 << 24;
    const MAX_CALLS: u64 = 1 << 23;

    /// A script with one producer, one consumer and no calls.
    pub fn new(capacity: usize) -> Self {
        Self {
            capacity,
            item: ItemKind::Plain,
            panicking_item: None,
            producers: 1,
            consumers: 1,
            offset: 0,
            before: Vec::new(),
            threads: Vec::new(),
            after: Vec::new(),
        }
    }

    /// Gives the script just the handles that its steps need, and at least one on each side.
    #[must_use]
    pub fn with_needed_handles(mut self) -> Self {
        let needed = |side| {
            let used = self.steps().filter(|step| step.handle.side() == side);
            used.map(|step| step.handle.index() / 2 + 1).max().unwrap_or(1)
        };
        (self.producers, self.consumers) = (needed(Side::Producer), needed(Side::Consumer));
        self
    }

    /// Each step once, however often it is executed.
    pub fn steps(&self) -> impl Iterator<Item = &Step> {
        let before = self.before.iter().flat_map(|block| &block.steps);
        before.chain(self.threads.iter().flatten()).chain(&self.after)
    }

    /// The racing lanes.
    pub fn racing_lanes(&self) -> impl Iterator<Item = Lane> + use<> {
        (0..self.threads.len() as u8).map(Lane::Thread)
    }

    pub(crate) fn lanes(&self) -> impl Iterator<Item = Lane> + use<> {
        [Lane::Before].into_iter().chain(self.racing_lanes()).chain([Lane::After])
    }

    /// A lane's steps as (times, steps).
    pub(crate) fn blocks(&self, lane: Lane) -> impl Iterator<Item = (u32, &[Step])> {
        let (blocks, steps): (&[Block], &[Step]) = match lane {
            Lane::Before => (&self.before, &[]),
            Lane::Thread(index) => (&[], &self.threads[usize::from(index)]),
            Lane::After => (&[], &self.after),
        };
        blocks.iter().map(|block| (block.times, block.steps.as_slice())).chain([(1, steps)])
    }

    /// The sum of `weight` over every step executed in lanes up to, but without, `end`.
    fn total(&self, end: Option<Lane>, weight: fn(Op) -> u32) -> u64 {
        let blocks =
            self.lanes().take_while(|&lane| Some(lane) != end).flat_map(|lane| self.blocks(lane));
        let weigh =
            |steps: &[Step]| steps.iter().map(|step| u64::from(weight(step.op))).sum::<u64>();
        blocks
            .map(|(times, steps)| u64::from(times).saturating_mul(weigh(steps)))
            .fold(0, u64::saturating_add)
    }

    /// How many calls are executed.
    pub fn calls(&self) -> u64 {
        self.total(None, |_| 1)
    }

    /// How many items are used.
    pub fn items(&self) -> u32 {
        self.total(None, Op::items) as u32
    }

    /// Items are numbered lane by lane, so that the schedule does not change their names.
    pub(crate) fn first_item(&self, lane: Lane) -> ItemId {
        ItemId(self.total(Some(lane), Op::items) as u32 + 1)
    }

    /// Whether it is within the limits, names only handles that exist, and shares none.
    pub fn is_well_formed(&self) -> bool {
        let exists = |step: &Step| match step.handle {
            Handle::Producer(number) => usize::from(number) < self.producers,
            Handle::Consumer(number) => usize::from(number) < self.consumers,
        };
        let is_small = |step: &Step| match step.op {
            Op::PushBatch { items, .. } | Op::PopBatch(items) | Op::Discard(items) => {
                items <= Self::MAX_BATCH
            }
            _ => true,
        };
        let users = |handle| {
            self.threads
                .iter()
                .filter(|steps| steps.iter().any(|step| step.handle == handle))
                .count()
        };
        self.threads.len() <= Self::MAX_THREADS
            && self.capacity <= Self::MAX_CAPACITY
            && self.calls() + u64::from(self.offset) <= Self::MAX_CALLS
            && [self.producers, self.consumers]
                .iter()
                .all(|count| (1..=Self::MAX_HANDLES).contains(count))
            && self.steps().all(|step| exists(step) && is_small(step))
            && self.threads.iter().flatten().all(|step| users(step.handle) == 1)
    }
}
