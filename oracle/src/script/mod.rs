//! Who calls what. One script runs on every engine.

mod ends;
mod op;
mod shrink;
mod wait;

pub use op::{Handle, Op, Side};
use serde::{Deserialize, Serialize};
pub use shrink::shrink;
pub use wait::Wait;

use crate::{Allowance, ItemId, ItemKind};

/// The calls of one run on a fresh queue: some alone, some on racing threads, and more alone.
/// Handles that are left are then dropped, producers first.
///
/// Futures, permits and guards need not be `Send`, so each stays on the thread that made it. Those
/// of the main thread live through a race: a future that waits before it can be cancelled during it,
/// and asked after it whether it was woken.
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
    /// What the main thread does while they run, on handles of its own.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub main: Vec<Step>,
    /// What the main thread does once they have ended.
    pub after: Vec<Step>,
    /// Allowances that are added to the contract for this script, to try whether they cure a failure.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub assumed: Vec<Allowance>,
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
    /// Which of the adapter's variants of that call, from 0.
    #[serde(default, skip_serializing_if = "is_first")]
    pub variant: u8,
}

fn is_first(variant: &u8) -> bool {
    *variant == 0
}

/// A part of a script that one thread executes from start to end.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Lane {
    /// The main thread, first.
    Before,
    /// One of the racing threads, from 0.
    Thread(u8),
    /// The main thread, while it races the others.
    Main,
    /// The main thread, last.
    After,
}

impl Handle {
    /// The step that makes `op` on this handle.
    pub fn does(self, op: Op) -> Step {
        Step { handle: self, op, variant: 0 }
    }
}

impl Block {
    /// Steps that are executed once.
    pub fn once(steps: Vec<Step>) -> Self {
        Self { times: 1, steps }
    }
}

impl Lane {
    /// How many there can be.
    pub(crate) const COUNT: usize = Script::MAX_THREADS + 3;

    /// A number below [`COUNT`](Self::COUNT) that no other lane has.
    pub(crate) fn number(self) -> usize {
        match self {
            Self::Before => 0,
            Self::Main => 1,
            Self::After => 2,
            Self::Thread(index) => 3 + usize::from(index),
        }
    }

    /// The number of the thread that executes it, the main thread being 0.
    pub fn thread(self) -> usize {
        match self {
            Self::Before | Self::Main | Self::After => 0,
            Self::Thread(index) => usize::from(index) + 1,
        }
    }

    /// Whether other lanes run at the same time.
    pub fn is_racing(self) -> bool {
        matches!(self, Self::Thread(_) | Self::Main)
    }
}

impl Script {
    /// The most threads beside the main one, which is what loom has room for.
    pub const MAX_THREADS: usize = 3;
    /// The most handles on each side.
    pub const MAX_HANDLES: usize = 8;
    /// The most items in one batch.
    pub const MAX_BATCH: u8 = 8;
    const MAX_RACING_CALLS: usize = 1 << 12;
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
            main: Vec::new(),
            after: Vec::new(),
            assumed: Vec::new(),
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
        before.chain(self.racers().flatten()).chain(&self.after)
    }

    pub(crate) fn steps_mut(&mut self) -> impl Iterator<Item = &mut Step> {
        self.lists_mut().flatten()
    }

    /// Each list of steps, in the order of the lanes.
    pub(crate) fn lists_mut(&mut self) -> impl Iterator<Item = &mut Vec<Step>> {
        let before = self.before.iter_mut().map(|block| &mut block.steps);
        before.chain(&mut self.threads).chain([&mut self.main, &mut self.after])
    }

    /// The steps of each thread that races, the main one last.
    pub fn racers(&self) -> impl Iterator<Item = &Vec<Step>> {
        self.threads.iter().chain((!self.main.is_empty()).then_some(&self.main))
    }

    /// The lanes for which an engine starts a thread.
    pub fn racing_lanes(&self) -> impl Iterator<Item = Lane> + use<> {
        (0..self.threads.len() as u8).map(Lane::Thread)
    }

    pub(crate) fn lanes(&self) -> impl Iterator<Item = Lane> + use<> {
        [Lane::Before].into_iter().chain(self.racing_lanes()).chain([Lane::Main, Lane::After])
    }

    /// Whether what borrows this handle is dropped at the end of `lane`.
    pub(crate) fn releases_after(&self, lane: Lane, handle: Handle) -> bool {
        let is_lent = || self.threads.iter().flatten().any(|step| step.handle == handle);
        match lane {
            Lane::Before => self.threads.is_empty() || is_lent(),
            Lane::Main => false,
            Lane::Thread(_) | Lane::After => true,
        }
    }

    /// A lane's steps as (times, steps).
    pub(crate) fn blocks(&self, lane: Lane) -> impl Iterator<Item = (u32, &[Step])> {
        let (blocks, steps): (&[Block], &[Step]) = match lane {
            Lane::Before => (&self.before, &[]),
            Lane::Thread(index) => (&[], &self.threads[usize::from(index)]),
            Lane::Main => (&[], &self.main),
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
        let users = |index| {
            let handle = Handle::from_index(index);
            self.racers().filter(|steps| steps.iter().any(|step| step.handle == handle)).count()
        };
        let needs_quiet = |step: &Step| matches!(step.op, Op::Settle | Op::CountAlive);
        self.threads.len() <= Self::MAX_THREADS
            && self.capacity <= Self::MAX_CAPACITY
            && self.calls() + u64::from(self.offset) <= Self::MAX_CALLS
            && [self.producers, self.consumers]
                .iter()
                .all(|count| (1..=Self::MAX_HANDLES).contains(count))
            && self.steps().all(|step| exists(step) && step.op.is_well_formed())
            && (self.main.is_empty() || !self.threads.is_empty())
            && self.racers().flatten().count() <= Self::MAX_RACING_CALLS
            && !self.racers().flatten().any(needs_quiet)
            && (0..2 * Self::MAX_HANDLES).all(|index| users(index) <= 1)
    }
}
