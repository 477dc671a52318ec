//! Proves that a script ends on any correct queue, so that every deadlock is the queue's fault.

use queue::Overflow;
use rustc_hash::FxHashSet;

use super::{Lane, Op, Script, Side, Step, Wait};
use crate::{Contract, Room};

/// All that decides whether a call has to wait.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Level {
    items: usize,
    closed: bool,
    /// A bit for each handle that has not been dropped, by `Handle::index`.
    alive: u16,
}

struct IdealQueue<'a> {
    contract: &'a Contract,
    room: Room,
}

impl Script {
    /// Whether every call returns under every schedule, on any queue that keeps `contract`.
    pub fn always_ends(&self, contract: &Contract) -> bool {
        let Some(room) = contract.room(self.capacity) else { return false };
        if !self.steps().any(|step| step.op.is_endless()) {
            return true;
        }
        // What these do to the level is the queue's choice.
        let is_vague = |op: Op| {
            op.borrows() || matches!(op, Op::PushBatch { .. } | Op::PopBatch(_) | Op::Discard(_))
        };
        if self.steps().any(|step| is_vague(step.op))
            || contract.awaits_alone && self.has_rival_for_await()
        {
            return false;
        }
        let ideal = IdealQueue { contract, room };
        let alive = (0..self.producers)
            .map(|n| 1 << (2 * n))
            .chain((0..self.consumers).map(|n| 2 << (2 * n)));
        let start = Level { items: 0, closed: false, alive: alive.sum() };
        ideal
            .sequential(start, self, Lane::Before)
            .and_then(|level| ideal.race(level, &self.threads))
            .is_some_and(|ends| {
                ends.into_iter().all(|level| ideal.sequential(level, self, Lane::After).is_some())
            })
    }

    /// Whether one thread awaits a pop while another may take the item that woke it.
    fn has_rival_for_await(&self) -> bool {
        let threads_with = |is_such: fn(Op) -> bool| {
            self.threads.iter().filter(|steps| steps.iter().any(|step| is_such(step.op))).count()
        };
        self.items() > 0
            && threads_with(|op| op == Op::Pop(Wait::Await)) > 0
            && threads_with(|op| matches!(op, Op::Pop(_) | Op::Clear)) > 1
    }
}

impl IdealQueue<'_> {
    fn sequential(&self, mut level: Level, script: &Script, lane: Lane) -> Option<Level> {
        for (times, steps) in script.blocks(lane) {
            for _ in 0..times {
                level = steps.iter().try_fold(level, |level, &step| self.apply(level, step))?;
            }
        }
        Some(level)
    }

    /// Every level at which the threads can end, or none if they can get stuck.
    fn race(&self, start: Level, threads: &[Vec<Step>]) -> Option<Vec<Level>> {
        let mut seen = FxHashSet::default();
        let mut ends = Vec::new();
        let mut open = vec![(start, [0; Script::MAX_THREADS])];
        while let Some((level, positions)) = open.pop() {
            if !seen.insert((level, positions)) {
                continue;
            }
            let next = |thread: usize| Some((thread, *threads[thread].get(positions[thread])?));
            let calls: Vec<(usize, Step)> = (0..threads.len()).filter_map(next).collect();
            let mut must_move = false;
            let mut go = |level, movers: &[usize]| {
                let mut positions = positions;
                movers.iter().for_each(|&thread| positions[thread] += 1);
                open.push((level, positions));
            };
            for &(thread, step) in &calls {
                if let Some(next) = self.apply(level, step) {
                    must_move |= !self.may_wait_with_room(level, step.op);
                    go(next, &[thread]);
                }
                if self.may_fail_spuriously(step.op) {
                    go(level, &[thread]);
                }
                for &(other, _) in calls.iter().filter(|(_, other)| self.meet(level, step, *other))
                {
                    must_move = true;
                    go(level, &[thread, other]);
                }
            }
            if calls.is_empty() {
                ends.push(level);
            } else if !must_move {
                return None;
            }
        }
        Some(ends)
    }

    fn may_wait_with_room(&self, level: Level, op: Op) -> bool {
        self.contract.skips_busy_slots
            && level.items > 0
            && matches!(op, Op::Push(wait) if wait.is_endless())
    }

    fn may_fail_spuriously(&self, op: Op) -> bool {
        match op {
            Op::Push(wait) => {
                (self.contract.spurious_full || self.contract.skips_busy_slots)
                    && !wait.is_endless()
            }
            Op::Pop(wait) => self.contract.spurious_empty && !wait.is_endless(),
            _ => false,
        }
    }

    fn meet(&self, level: Level, push: Step, pop: Step) -> bool {
        self.room == Room::Rendezvous
            && level.has(push)
            && level.has(pop)
            && matches!((push.op, pop.op), (Op::Push(one), Op::Pop(other)) if one != Wait::No || other != Wait::No)
    }

    /// The level after one call on its own, or none if the call waits.
    fn apply(&self, mut level: Level, step: Step) -> Option<Level> {
        if !level.has(step) {
            return Some(level);
        }
        let has_room = match self.room {
            Room::Items(capacity) => level.items < capacity,
            Room::Rendezvous => false,
            Room::Unbounded => true,
        };
        let refuses =
            level.closed || self.contract.closes_without_consumers && level.lacks(Side::Consumer);
        let has_ended =
            level.closed || self.contract.closes_without_producers && level.lacks(Side::Producer);
        match step.op {
            Op::Push(_) | Op::Overwrite if refuses => {}
            Op::Push(_) | Op::Overwrite if has_room => level.items += 1,
            Op::Push(wait) if wait.is_endless() && self.contract.overflow == Overflow::Wait => {
                return None;
            }
            Op::Pop(_) if level.items > 0 => level.items -= 1,
            Op::Pop(wait) if wait.is_endless() && !has_ended => return None,
            Op::Clear => level.items = 0,
            Op::Close if self.contract.close_discards => (level.closed, level.items) = (true, 0),
            Op::Close => level.closed = true,
            Op::Drop => level.alive &= !(1 << step.handle.index()),
            _ => {}
        }
        Some(level)
    }
}

impl Level {
    fn has(self, step: Step) -> bool {
        self.alive >> step.handle.index() & 1 == 1
    }

    fn lacks(self, side: Side) -> bool {
        const PRODUCERS: u16 = 0x5555;
        self.alive & if side == Side::Producer { PRODUCERS } else { !PRODUCERS } == 0
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::script::Handle::{Consumer, Producer};

    fn race(capacity: usize, producer: &[Op], consumer: &[Op]) -> Script {
        let producer = producer.iter().map(|&op| Producer(0).does(op)).collect();
        let consumer = consumer.iter().map(|&op| Consumer(0).does(op)).collect();
        Script { threads: vec![producer, consumer], ..Script::new(capacity) }
    }

    const POP: Op = Op::Pop(Wait::Block);
    const PUSH: Op = Op::Push(Wait::Block);
    const TRY_PUSH: Op = Op::Push(Wait::No);

    #[test]
    fn a_pop_that_only_some_schedules_feed_does_not_always_end() {
        assert!(race(1, &[PUSH, PUSH], &[POP, POP]).always_ends(&Contract::STRICT));
        assert!(!race(1, &[PUSH, TRY_PUSH], &[POP, POP]).always_ends(&Contract::STRICT));
        assert!(race(2, &[PUSH, TRY_PUSH], &[POP, POP]).always_ends(&Contract::STRICT));
        assert!(
            !race(2, &[PUSH, TRY_PUSH], &[POP, POP]).always_ends(&Contract::STRICT.spurious_full())
        );
    }

    #[test]
    fn a_dropped_handle_ends_a_wait_only_where_the_contract_says_so() {
        let script = race(1, &[Op::Drop], &[POP]);
        assert!(!script.always_ends(&Contract::STRICT));
        assert!(script.always_ends(&Contract::STRICT.closes_on_drop()));
    }

    #[test]
    fn a_pop_that_awaits_alone_is_spared_only_its_rivals() {
        let ends = |producer: &[Op], pop: Op, rival: Op| {
            let mut script = race(2, producer, &[pop]);
            script.threads.push(vec![Consumer(1).does(rival)]);
            let contract = Contract::STRICT.closes_on_drop().awaits_alone();
            script.with_needed_handles().always_ends(&contract)
        };
        let awaited = Op::Pop(Wait::Await);
        assert!(!ends(&[PUSH, PUSH], awaited, POP));
        assert!(ends(&[PUSH, PUSH], POP, POP));
        assert!(ends(&[PUSH], awaited, Op::Len));
        assert!(ends(&[Op::Drop], awaited, awaited));
    }

    #[test]
    fn a_rendezvous_needs_both_sides_to_wait() {
        let contract = Contract::STRICT.rendezvous_at_zero();
        assert!(race(0, &[PUSH], &[POP]).always_ends(&contract));
        assert!(!race(0, &[TRY_PUSH], &[POP]).always_ends(&contract));
    }
}
