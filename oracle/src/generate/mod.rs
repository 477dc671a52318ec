//! Makes the scripts for a subject from its capabilities and its contract alone. Nothing here
//! knows any particular queue.

mod borrows;
mod cycles;
mod families;
mod large;
mod mutate;
mod races;
mod random;
mod sequential;

use evidence::Settings;
pub use families::{Family, RACES, SEQUENTIAL, Size};
use fastrand::Rng;
use rustc_hash::FxHashSet;

use crate::script::Handle::{self, Consumer, Producer};
use crate::script::{Block, Op, Side, Step, Wait};
use crate::{Room, Script, Subject};

const P: Handle = Producer(0);
const C: Handle = Consumer(0);
const P1: Handle = Producer(1);
const C1: Handle = Consumer(1);
const P2: Handle = Producer(2);
const C2: Handle = Consumer(2);
const TRY_PUSH: Op = Op::Push(Wait::No);
const TRY_POP: Op = Op::Pop(Wait::No);

/// The ways of waiting that reach different code in most queues.
const ENDLESS: [Wait; 2] = [Wait::Block, Wait::Await];

/// Collects a family's scripts.
struct Generator<'a> {
    subject: &'a Subject,
    settings: Settings,
    rng: Rng,
    scripts: Vec<Script>,
    seen: FxHashSet<Script>,
}

impl<'a> Generator<'a> {
    fn new(subject: &'a Subject, settings: Settings) -> Self {
        let rng = Rng::with_seed(settings.seed);
        Self { subject, settings, rng, scripts: Vec::new(), seen: FxHashSet::default() }
    }

    /// Keeps a script if it is new and the subject admits it.
    fn keep(&mut self, script: Script) -> bool {
        let script = script.with_needed_handles();
        let is_kept = self.subject.admits(&script) && self.seen.insert(script.clone());
        if is_kept {
            self.scripts.push(script);
        }
        is_kept
    }

    /// Keeps a script in each variant of its calls, and once with the variants mixed.
    fn offer(&mut self, script: Script) {
        let subject = self.subject;
        let variants = script.steps().map(|&step| subject.variants(step)).max().unwrap_or(1);
        for variant in 0..variants.max(1) {
            let mut script = script.clone();
            for step in script.steps_mut() {
                step.variant = variant.min(subject.variants(*step).saturating_sub(1));
            }
            self.keep(script);
        }
        if variants > 1 {
            self.keep_with_any_variants(script);
        }
    }

    fn keep_with_any_variants(&mut self, mut script: Script) -> bool {
        for step in script.steps_mut() {
            if let variants @ 2.. = self.subject.variants(*step) {
                step.variant = self.rng.u8(..variants);
            }
        }
        self.keep(script)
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

/// These calls on one handle.
fn calls(handle: Handle, ops: &[Op]) -> Vec<Step> {
    ops.iter().map(|&op| handle.does(op)).collect()
}

/// A queue whose indices have moved on by `offset`, and which then holds `items`.
fn prepared(capacity: usize, offset: usize, items: usize) -> Script {
    let filled = (items > 0).then(|| Block { times: items as u32, steps: vec![P.does(TRY_PUSH)] });
    Script { offset: offset as u32, before: filled.into_iter().collect(), ..Script::new(capacity) }
}
