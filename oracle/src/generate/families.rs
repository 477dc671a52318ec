use evidence::{Engine, Settings};

use super::{Generator, borrows, cycles, large, races, random, sequential};
use crate::{Capability as Can, Script, Subject};

/// Scripts that look for one kind of fault.
#[derive(Clone, Copy)]
pub struct Family {
    /// Its name in the ids of checks.
    pub name: &'static str,
    /// What its scripts do.
    pub about: &'static str,
    /// How large they are.
    pub size: Size,
    applies: fn(&Subject) -> bool,
    make: fn(&mut Generator<'_>),
}

/// How large a family's scripts are, which decides how their schedules are best searched.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Size {
    /// Two threads and a few calls. Every execution is to be covered.
    Least,
    /// Up to three threads and a few calls. Every schedule within a bound can be tried.
    Small,
    /// Four threads, or faults that take many preemptions. Only a simple queue's can all be covered.
    Large,
    /// The first thread makes one call, and the second hundreds. The schedules that matter stop the
    /// first at one of its steps, and let the second run to its end.
    Long,
}

const FUTURES: &[Can] = &[Can::PushAsync, Can::PopAsync, Can::PopManyAsync, Can::Stream];
const WAITS: &[Can] = &[Can::Push, Can::Pop, Can::PushAsync, Can::PopAsync];

/// The families whose scripts race two to four threads.
pub const RACES: &[Family] = &[
    Family {
        name: "transfer",
        about: "one producer races one consumer",
        size: Size::Least,
        applies: |_| true,
        make: races::transfer,
    },
    Family {
        name: "many",
        about: "producers and consumers race their own kind",
        size: Size::Small,
        applies: has_rivals,
        make: races::many,
    },
    Family {
        name: "waiting",
        about: "threads wait for items and for room",
        size: Size::Small,
        applies: |subject| can_any(subject, WAITS),
        make: races::waiting,
    },
    Family {
        name: "timeouts",
        about: "timeouts race the calls that would end them",
        size: Size::Small,
        applies: |subject| can_any(subject, &[Can::PushTimeout, Can::PopTimeout]),
        make: races::timeouts,
    },
    Family {
        name: "close",
        about: "a close races pushes, pops and waiters",
        size: Size::Small,
        applies: |subject| can_any(subject, &[Can::ProducerClose, Can::ConsumerClose]),
        make: races::close,
    },
    Family {
        name: "hang-up",
        about: "dropped handles race the other side",
        size: Size::Small,
        applies: |_| true,
        make: races::hang_up,
    },
    Family {
        name: "observers",
        about: "a third thread asks for the length while items move",
        size: Size::Small,
        applies: races::has_observer,
        make: races::observers,
    },
    Family {
        name: "batches",
        about: "batches race each other, and calls that wait",
        size: Size::Small,
        applies: races::has_waiting_batches,
        make: races::batches,
    },
    Family {
        name: "cancel",
        about: "futures are polled and cancelled while another thread serves them",
        size: Size::Small,
        applies: |subject| can_any(subject, FUTURES),
        make: borrows::cancel,
    },
    Family {
        name: "held",
        about: "permits and read guards race other calls",
        size: Size::Small,
        applies: |subject| can_any(subject, &[Can::Reserve, Can::Hold]),
        make: borrows::held,
    },
    Family {
        name: "mixed",
        about: "random calls of every kind race",
        size: Size::Small,
        applies: |_| true,
        make: random::races,
    },
    Family {
        name: "crowd",
        about: "four threads race, two on each side or three on one",
        size: Size::Large,
        applies: has_rivals,
        make: large::crowd,
    },
    Family {
        name: "retries",
        about: "one call loses the same race again and again",
        size: Size::Large,
        applies: has_rivals,
        make: large::retries,
    },
    Family {
        name: "stalls",
        about: "one call stands still while its slot or node is used again",
        size: Size::Long,
        applies: has_rivals,
        make: large::stalls,
    },
];

/// The families whose scripts need one thread.
pub const SEQUENTIAL: &[Family] = &[
    Family {
        name: "positions",
        about: "full, empty and len at every index position, past wrap-around",
        size: Size::Small,
        applies: |_| true,
        make: sequential::positions,
    },
    Family {
        name: "leftovers",
        about: "the queue is dropped with items in it, at every index position",
        size: Size::Small,
        applies: |_| true,
        make: sequential::leftovers,
    },
    Family {
        name: "sequences",
        about: "random calls, with plain, zero-sized and large items",
        size: Size::Small,
        applies: |_| true,
        make: random::sequences,
    },
    Family {
        name: "panics",
        about: "random calls, with an item whose Drop panics",
        size: Size::Small,
        applies: Subject::counts_drops,
        make: random::panics,
    },
    Family {
        name: "endings",
        about: "every way of pushing and popping, in every state, open and closed",
        size: Size::Small,
        applies: |_| true,
        make: sequential::endings,
    },
    Family {
        name: "futures",
        about: "futures are polled by hand, given new wakers and cancelled",
        size: Size::Small,
        applies: |subject| can_any(subject, FUTURES),
        make: random::futures,
    },
    Family {
        name: "waiters",
        about: "the futures of one side come, go and are served in every order",
        size: Size::Small,
        applies: |subject| can_any(subject, FUTURES),
        make: random::waiters,
    },
    Family {
        name: "drops",
        about: "items are dropped as soon as the contract promises",
        size: Size::Small,
        applies: promises_drops,
        make: random::drops,
    },
    Family {
        name: "cycles",
        about: "a few calls are repeated, and the heap must not grow",
        size: Size::Small,
        applies: |_| true,
        make: cycles::cycles,
    },
];

fn can_any(subject: &Subject, capabilities: &[Can]) -> bool {
    capabilities.iter().any(|&capability| subject.can(capability))
}

fn has_rivals(subject: &Subject) -> bool {
    subject.max_producers() > 1 || subject.max_consumers() > 1
}

pub(super) fn promises_drops(subject: &Subject) -> bool {
    let contract = &subject.contract;
    subject.counts_drops() && (contract.drops_items_with_consumers || contract.drops_items_promptly)
}

impl Family {
    /// Whether an engine can search scripts of this size.
    pub fn suits(&self, engine: Engine) -> bool {
        match self.size {
            Size::Least | Size::Small => true,
            Size::Large => engine != Engine::Loom,
            Size::Long => matches!(engine, Engine::Threads | Engine::Explorer),
        }
    }

    /// Whether the subject has what this family is about.
    pub fn applies_to(&self, subject: &Subject) -> bool {
        (self.applies)(subject)
    }

    /// Its scripts, the simplest first. The subject admits each, and no two are the same.
    pub fn scripts(&self, subject: &Subject, settings: Settings) -> Vec<Script> {
        let mut generator = Generator::new(subject, settings);
        (self.make)(&mut generator);
        generator.scripts
    }
}
