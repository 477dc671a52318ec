//! Makes the scripts for a subject from its capabilities and its contract alone. Nothing here
//! knows any particular queue.

mod races;
mod random;
mod sequential;

use evidence::Settings;
use fastrand::Rng;
use rustc_hash::FxHashSet;

use crate::script::Handle::{self, Consumer, Producer};
use crate::script::{Block, Op, Side, Step, Wait};
use crate::{Capability as Can, Room, Script, Subject};

const P: Handle = Producer(0);
const C: Handle = Consumer(0);
const TRY_PUSH: Op = Op::Push(Wait::No);
const TRY_POP: Op = Op::Pop(Wait::No);

/// Scripts that look for one kind of fault.
#[derive(Clone, Copy)]
pub struct Family {
    /// Its name in the ids of checks.
    pub name: &'static str,
    /// What its scripts do.
    pub about: &'static str,
    applies: fn(&Subject) -> bool,
    make: fn(&mut Generator<'_>),
}

/// The families whose scripts race two or three threads.
pub const RACES: &[Family] = &[
    Family {
        name: "transfer",
        about: "one producer races one consumer",
        applies: |_| true,
        make: races::transfer,
    },
    Family {
        name: "many",
        about: "producers and consumers race their own kind",
        applies: |subject| subject.max_producers() > 1 || subject.max_consumers() > 1,
        make: races::many,
    },
    Family {
        name: "waiting",
        about: "threads wait for items and for room",
        applies: |subject| can_any(subject, &[Can::Push, Can::Pop, Can::PushAsync, Can::PopAsync]),
        make: races::waiting,
    },
    Family {
        name: "timeouts",
        about: "timeouts race the calls that would end them",
        applies: |subject| can_any(subject, &[Can::PushTimeout, Can::PopTimeout]),
        make: races::timeouts,
    },
    Family {
        name: "close",
        about: "a close races pushes, pops and waiters",
        applies: |subject| can_any(subject, &[Can::ProducerClose, Can::ConsumerClose]),
        make: races::close,
    },
    Family {
        name: "hang-up",
        about: "dropped handles race the other side",
        applies: |_| true,
        make: races::hang_up,
    },
    Family {
        name: "mixed",
        about: "random calls of every kind race",
        applies: |_| true,
        make: random::races,
    },
];

/// The families whose scripts need one thread.
pub const SEQUENTIAL: &[Family] = &[
    Family {
        name: "positions",
        about: "full, empty and len at every index position, past wrap-around",
        applies: |_| true,
        make: sequential::positions,
    },
    Family {
        name: "leftovers",
        about: "the queue is dropped with items in it, at every index position",
        applies: |_| true,
        make: sequential::leftovers,
    },
    Family {
        name: "sequences",
        about: "random calls, with plain, zero-sized and large items",
        applies: |_| true,
        make: random::sequences,
    },
    Family {
        name: "panics",
        about: "random calls, with an item whose Drop panics",
        applies: |_| true,
        make: random::panics,
    },
    Family {
        name: "endings",
        about: "every way of pushing and popping, in every state, open and closed",
        applies: |_| true,
        make: sequential::endings,
    },
    Family {
        name: "futures",
        about: "futures are polled by hand, given new wakers and cancelled",
        applies: |subject| can_any(subject, &[Can::PushAsync, Can::PopAsync, Can::Stream]),
        make: random::futures,
    },
    Family {
        name: "waiters",
        about: "the futures of one side come, go and are served in every order",
        applies: |subject| can_any(subject, &[Can::PushAsync, Can::PopAsync, Can::Stream]),
        make: random::waiters,
    },
    Family {
        name: "cycles",
        about: "a few calls are repeated, and the heap must not grow",
        applies: |_| true,
        make: random::cycles,
    },
];

fn can_any(subject: &Subject, capabilities: &[Can]) -> bool {
    capabilities.iter().any(|&capability| subject.can(capability))
}

impl Family {
    /// Whether the subject has what this family is about.
    pub fn applies_to(&self, subject: &Subject) -> bool {
        (self.applies)(subject)
    }

    /// Its scripts, the simplest first. The subject admits each, and no two are the same.
    pub fn scripts(&self, subject: &Subject, settings: Settings) -> Vec<Script> {
        let rng = Rng::with_seed(settings.seed);
        let mut generator =
            Generator { subject, settings, rng, scripts: Vec::new(), seen: FxHashSet::default() };
        (self.make)(&mut generator);
        generator.scripts
    }
}

/// Collects a family's scripts.
struct Generator<'a> {
    subject: &'a Subject,
    settings: Settings,
    rng: Rng,
    scripts: Vec<Script>,
    seen: FxHashSet<Script>,
}

impl Generator<'_> {
    /// Keeps a script if it is new and the subject admits it.
    fn offer(&mut self, script: Script) -> bool {
        let script = script.with_needed_handles();
        let is_kept = self.subject.admits(&script) && self.seen.insert(script.clone());
        if is_kept {
            self.scripts.push(script);
        }
        is_kept
    }

    /// The supported ones of `wanted`, each with the number of items that fill it. An unbounded
    /// queue is given `if_unbounded` items. If none is supported, the least that is stands in.
    fn capacities(&self, wanted: &[usize], if_unbounded: usize) -> Vec<(usize, usize)> {
        let contract = &self.subject.contract;
        let mut capacities = contract.capacities(wanted);
        if capacities.is_empty() {
            capacities.extend((1..=1 << 16).find(|&capacity| contract.room(capacity).is_some()));
        }
        let full = |capacity| match contract.room(capacity) {
            Some(Room::Items(items)) => items,
            Some(Room::Unbounded) => if_unbounded,
            Some(Room::Rendezvous) | None => 0,
        };
        capacities.into_iter().map(|capacity| (capacity, full(capacity))).collect()
    }

    /// Those of the steps that the subject offers.
    fn offered(&self, steps: impl IntoIterator<Item = Step>) -> Vec<Step> {
        steps.into_iter().filter(|step| self.subject.offers(step.handle.side(), step.op)).collect()
    }

    /// Up to `most` handles of one side.
    fn handles(&self, side: Side, most: usize) -> Vec<Handle> {
        match side {
            Side::Producer => {
                (0..most.min(self.subject.max_producers()) as u8).map(Producer).collect()
            }
            Side::Consumer => {
                (0..most.min(self.subject.max_consumers()) as u8).map(Consumer).collect()
            }
        }
    }
}

/// A queue whose indices have moved on by `offset`, and which then holds `items`.
fn prepared(capacity: usize, offset: usize, items: usize) -> Script {
    let filled = (items > 0).then(|| Block { times: items as u32, steps: vec![P.does(TRY_PUSH)] });
    Script { offset: offset as u32, before: filled.into_iter().collect(), ..Script::new(capacity) }
}
