//! The reference: every interleaving with every choice, held against RC11's axioms as its paper
//! writes them. It shares no code with the explorer.

use std::collections::HashSet;

use super::program::{Behaviour, Execution, Instruction, Name, Program, SPIN_LOCK, updated};
use crate::{Operation, Order};

/// A relation on at most 32 events: bit `b` of row `a` relates `a` to `b`.
#[derive(Clone, Copy, PartialEq)]
struct Relation([u32; 32]);

impl Relation {
    fn of(count: usize, holds: impl Fn(usize, usize) -> bool) -> Self {
        let row = |a| (0..count).filter(|&b| holds(a, b)).map(|b| 1 << b).sum();
        Self(std::array::from_fn(|a| if a < count { row(a) } else { 0 }))
    }

    fn has(self, a: usize, b: usize) -> bool {
        self.0[a] >> b & 1 == 1
    }

    fn or(self, other: Self) -> Self {
        Self(std::array::from_fn(|a| self.0[a] | other.0[a]))
    }

    fn and(self, other: Self) -> Self {
        Self(std::array::from_fn(|a| self.0[a] & other.0[a]))
    }

    fn then(self, other: Self) -> Self {
        Self(self.0.map(|mut row| {
            let mut reached = 0;
            while row != 0 {
                reached |= other.0[row.trailing_zeros() as usize];
                row &= row - 1;
            }
            reached
        }))
    }

    fn optional(self) -> Self {
        Self(std::array::from_fn(|a| self.0[a] | 1 << a))
    }

    fn closure(self) -> Self {
        let wider = self.or(self.then(self));
        if wider == self { self } else { wider.closure() }
    }

    fn is_irreflexive(self) -> bool {
        (0..32).all(|a| !self.has(a, a))
    }
}

#[derive(Clone)]
struct Event {
    name: Name,
    order: Order,
    /// None for a fence.
    location: Option<usize>,
    /// None if it does not read, and `Some(None)` if it reads the first value.
    reads: Option<Option<Name>>,
    writes: Option<u64>,
}

#[derive(Clone, Default)]
struct State {
    events: Vec<Event>,
    execution: Execution,
    /// For each thread: its next instruction, and the last value that it read.
    threads: Vec<(usize, u64)>,
    plain: Vec<(Name, bool)>,
}

pub(super) fn behaviour(program: &Program) -> Behaviour {
    let (mut found, mut seen) = (Behaviour::default(), HashSet::new());
    let mut stack = vec![State { threads: vec![(0, 0); program.len()], ..State::default() }];
    while let Some(state) = stack.pop() {
        if !seen.insert((state.execution.clone(), state.threads.clone())) {
            continue;
        }
        let Some(hb) = state.happens_before() else { continue };
        found.can_race |= state.has_race(hb);
        let mut is_stuck = true;
        for (thread, code) in program.iter().enumerate() {
            if let Some(&instruction) = code.get(state.threads[thread].0) {
                let (next, can_go_on) = state.successors(thread, instruction);
                stack.extend(next);
                is_stuck &= !can_go_on;
            }
        }
        if program.iter().zip(&state.threads).all(|(code, thread)| thread.0 >= code.len()) {
            found.executions.insert(state.execution);
        } else {
            found.can_hang |= is_stuck;
        }
    }
    found
}

impl State {
    /// The states after the instruction, and whether it can go on from the latest value.
    fn successors(&self, thread: usize, instruction: Instruction) -> (Vec<Self>, bool) {
        let name = (thread, self.threads[thread].0);
        let mut next = self.clone();
        next.threads[thread].0 += 1;
        let (location, order, operation, awaited) = match instruction {
            Instruction::Access(at, order, operation) => (at, order, operation, None),
            Instruction::Await(at, order, value) => (at, order, Operation::Load, Some(value)),
            Instruction::SpinLock => (SPIN_LOCK, Order::Acquire, Operation::Update, Some(0)),
            Instruction::Fence(order) => {
                next.events.push(Event { name, order, location: None, reads: None, writes: None });
                return (vec![next], true);
            }
            Instruction::SkipUnless(value, count) => {
                next.threads[thread].0 += if self.threads[thread].1 == value { 0 } else { count };
                return (vec![next], true);
            }
            Instruction::Plain { writes } => {
                next.plain.push((name, writes));
                return (vec![next], true);
            }
        };
        let writers = &self.execution.writers[location];
        let (mut states, mut can_go_on) = (Vec::new(), false);
        for place in 0..=writers.len() {
            let source = place.checked_sub(1).map(|index| writers[index]);
            let found = source.map_or(0, |name| self.events[self.index(name)].writes.unwrap());
            let outcomes = match operation {
                _ if awaited.is_some_and(|value| value != found) => vec![],
                Operation::Load => vec![(order, None)],
                Operation::Store(value) => vec![(order, Some(value))],
                Operation::Update => vec![(order, Some(updated(location, found)))],
                Operation::Take { free, taken } if free == found => vec![(order, Some(taken))],
                Operation::Take { .. } => vec![],
                Operation::Exchange { expected, new, failure, weak } => {
                    let success = (expected == found).then_some((order, Some(new)));
                    let failure = (expected != found || weak).then_some((failure, None));
                    success.into_iter().chain(failure).collect()
                }
            };
            can_go_on = !outcomes.is_empty();
            for (order, writes) in outcomes {
                let mut next = next.clone();
                let reads = (!matches!(operation, Operation::Store(_))).then_some(source);
                if reads.is_some() {
                    next.execution.reads.insert((name, source));
                    next.threads[thread].1 = found;
                }
                if writes.is_some() {
                    next.execution.writers[location].insert(place, name);
                }
                next.events.push(Event { name, order, location: Some(location), reads, writes });
                states.push(next);
            }
        }
        (states, can_go_on)
    }

    fn index(&self, name: Name) -> usize {
        self.events.iter().position(|event| event.name == name).unwrap()
    }

    /// Happens-before, if the graph is consistent.
    fn happens_before(&self) -> Option<Relation> {
        let events = &self.events;
        let of = |holds: &dyn Fn(&Event, &Event) -> bool| {
            Relation::of(events.len(), |a, b| holds(&events[a], &events[b]))
        };
        let set = |holds: &dyn Fn(&Event) -> bool| of(&|a, b| a.name == b.name && holds(a));
        let rank = |event: &Event, name: Option<Name>| {
            let writers = &self.execution.writers[event.location.unwrap()];
            writers.iter().position(|&writer| Some(writer) == name)
        };
        let same = |a: &Event, b: &Event| a.location.is_some() && a.location == b.location;
        let overwrites =
            |b: &Event, name| b.writes.is_some() && rank(b, name) < rank(b, Some(b.name));
        let po = of(&|a, b| a.name.0 == b.name.0 && a.name.1 < b.name.1);
        let rf = of(&|a, b| b.reads == Some(Some(a.name)));
        let mo = of(&|a, b| same(a, b) && a.writes.is_some() && overwrites(b, Some(a.name)));
        let rb = of(&|a, b| {
            same(a, b) && a.name != b.name && a.reads.is_some_and(|source| overwrites(b, source))
        });
        let eco = rf.or(mo).or(rb).closure();
        let fence = set(&|event| event.location.is_none());
        let update = set(&|event| event.reads.is_some() && event.writes.is_some());
        let sequence = rf.then(update).closure().optional();
        let release = set(&|event| event.order.releases()).then(fence.then(po).optional());
        let acquire = po.then(fence).optional().then(set(&|event| event.order.acquires()));
        let hb = po.or(release.then(sequence).then(rf).then(acquire)).closure();

        let sc = set(&|event| event.order == Order::SeqCst);
        let (sc_fence, elsewhere) = (sc.and(fence), po.and(of(&|a, b| !same(a, b))));
        let scb = po.or(elsewhere.then(hb).then(elsewhere)).or(hb.and(of(&same))).or(mo).or(rb);
        let base = sc.or(sc_fence.then(hb)).then(scb).then(sc.or(hb.then(sc_fence)));
        let fences = sc_fence.then(hb.or(hb.then(eco).then(hb))).then(sc_fence);
        // With an update as one event, a store between it and its source makes `eco` reflexive.
        let is_coherent = eco.is_irreflexive() && hb.then(eco.optional()).is_irreflexive();
        (is_coherent && base.or(fences).closure().is_irreflexive()).then_some(hb)
    }

    fn has_race(&self, hb: Relation) -> bool {
        let numbered = || self.events.iter().map(|event| event.name).enumerate();
        let is_before = |a: Name, b: Name| {
            let mut after = numbered().filter(|(_, name)| name.0 == a.0 && name.1 > a.1);
            let before = || numbered().filter(|(_, name)| name.0 == b.0 && name.1 < b.1);
            after.any(|(x, _)| before().any(|(y, _)| hb.has(x, y)))
        };
        self.plain.iter().any(|&(a, writes)| {
            let mut others = self.plain.iter().filter(|other| writes && other.0.0 != a.0);
            others.any(|&(b, _)| !is_before(a, b) && !is_before(b, a))
        })
    }
}
