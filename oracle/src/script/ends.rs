//! Proves that a script ends on any correct queue, so that every deadlock is the queue's fault.

use queue::Overflow;
use rustc_hash::FxHashSet;

use super::{Handle, Lane, Op, Script, Side, Wait};
use crate::{Contract, Room};

/// A script whose proof takes more states than this is not admitted.
const MAX_STATES: usize = 200_000;

/// All that decides whether a call has to wait. The masks have a bit for each `Handle::index`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Level {
    items: usize,
    closed: bool,
    /// The handles that have not been dropped.
    alive: u16,
    /// Those that a permit or a guard borrows.
    borrowed: u16,
}

/// A call that moves one item at most. A batch is several.
#[derive(Clone, Copy)]
struct Move {
    handle: Handle,
    op: Op,
    /// A call that does not wait may give up unless there is this much room, or as many items.
    needs: usize,
}

/// What a move can do.
struct Successors {
    /// The level if it has its effect.
    changed: Option<Level>,
    /// Whether it may return with no effect.
    may_give_up: bool,
    /// Whether it may wait instead.
    may_wait: bool,
}

struct IdealQueue<'a> {
    script: &'a Script,
    contract: &'a Contract,
    room: Room,
    has_guards: bool,
}

impl Script {
    /// Whether every call returns under every schedule, on any queue that keeps `contract`.
    pub fn always_ends(&self, contract: &Contract) -> bool {
        let Some(room) = contract.room(self.capacity) else { return false };
        if !self.steps().any(|step| step.op.is_endless()) {
            return true;
        }
        // What a future that is polled by hand does to the level is the queue's choice.
        if self.steps().any(|step| step.op.starts_future()) {
            return false;
        }
        let has_guards = self.steps().any(|step| step.op == Op::Hold);
        let ideal = IdealQueue { script: self, contract, room, has_guards };
        let alive = (0..self.producers)
            .map(|n| 1 << (2 * n))
            .chain((0..self.consumers).map(|n| 2 << (2 * n)));
        let start = Level { items: 0, closed: false, alive: alive.sum(), borrowed: 0 };
        let racing: Vec<Lane> = self.lanes().filter(|lane| lane.is_racing()).collect();
        [&[Lane::Before][..], &racing, &[Lane::After]]
            .into_iter()
            .try_fold(vec![start], |levels, lanes| ideal.run(levels, lanes))
            .is_some()
    }
}

impl IdealQueue<'_> {
    fn moves(&self, lane: Lane) -> Vec<Move> {
        let (try_push, try_pop) = (Op::Push(Wait::No), Op::Pop(Wait::No));
        let mut moves = Vec::new();
        let laps = self.script.blocks(lane);
        for step in laps.flat_map(|(times, steps)| (0..times).flat_map(move |_| steps)) {
            let mut add = |op, needs| moves.push(Move { handle: step.handle, op, needs });
            match step.op {
                Op::PushBatch { items, spare } => (1..=usize::from(items))
                    .rev()
                    .for_each(|rest| add(try_push, rest + usize::from(spare))),
                Op::PopBatch(most)
                | Op::Discard(most)
                | Op::PopInto { most, wait: Wait::No, .. } => {
                    (1..=most.into()).rev().for_each(|rest| add(try_pop, rest));
                }
                Op::PushAll(items) => (0..items).for_each(|_| add(Op::Push(Wait::Block), 1)),
                Op::PopInto { most, wait, .. } => {
                    add(Op::Pop(wait), 1);
                    (1..most).for_each(|_| add(try_pop, usize::MAX));
                }
                op => add(op, 1),
            }
        }
        let borrowers = moves.iter().filter(|call| call.op.borrows()).map(|call| call.handle);
        let released: Vec<Handle> =
            borrowers.filter(|&handle| self.script.releases_after(lane, handle)).collect();
        moves.extend(released.into_iter().map(|handle| Move { handle, op: Op::Release, needs: 1 }));
        moves
    }

    /// Every level at which these lanes can end, or none if they can get stuck.
    fn run(&self, starts: Vec<Level>, lanes: &[Lane]) -> Option<Vec<Level>> {
        let is_race = lanes.iter().any(|lane| lane.is_racing());
        let threads: Vec<Vec<Move>> = lanes.iter().map(|&lane| self.moves(lane)).collect();
        let mut seen = FxHashSet::default();
        let mut ends = Vec::new();
        let mut open: Vec<_> =
            starts.into_iter().map(|level| (level, [0; Script::MAX_THREADS + 1])).collect();
        while let Some((level, positions)) = open.pop() {
            if !seen.insert((level, positions)) {
                continue;
            }
            let next = |thread: usize| Some((thread, *threads[thread].get(positions[thread])?));
            let calls: Vec<(usize, Move)> = (0..threads.len()).filter_map(next).collect();
            let mut must_move = false;
            let mut go = |level, movers: &[usize]| {
                let mut positions = positions;
                movers.iter().for_each(|&thread| positions[thread] += 1);
                open.push((level, positions));
            };
            for &(thread, call) in &calls {
                let Successors { changed, may_give_up, may_wait } =
                    self.apply(level, call, is_race);
                must_move |= !may_wait;
                changed.into_iter().chain(may_give_up.then_some(level)).for_each(|level| {
                    go(level, &[thread]);
                });
                for &(other, _) in calls.iter().filter(|(_, other)| self.meet(level, call, *other))
                {
                    must_move = true;
                    go(level, &[thread, other]);
                }
            }
            if calls.is_empty() {
                ends.push(level);
            } else if !must_move || seen.len() > MAX_STATES {
                return None;
            }
        }
        Some(ends)
    }

    fn meet(&self, level: Level, push: Move, pop: Move) -> bool {
        self.room == Room::Rendezvous
            && level.can_use(push.handle)
            && level.can_use(pop.handle)
            && matches!((push.op, pop.op), (Op::Push(one), Op::Pop(other)) if one != Wait::No || other != Wait::No)
    }

    fn apply(&self, mut level: Level, call: Move, is_race: bool) -> Successors {
        let bit = bit(call.handle);
        match call.op {
            Op::Commit | Op::Release if level.borrowed & bit != 0 => {
                level.borrowed &= !bit;
                level.items += usize::from(call.op == Op::Commit);
            }
            _ if !level.can_use(call.handle) => {}
            Op::Push(_) | Op::Overwrite | Op::Reserve => return self.push(level, call, is_race),
            Op::Pop(_) | Op::Hold => return self.pop(level, call, is_race),
            Op::Clear => level.items = 0,
            Op::Close if self.contract.close_discards => (level.closed, level.items) = (true, 0),
            Op::Close => level.closed = true,
            Op::Drop => level.alive &= !bit,
            _ => {}
        }
        Successors { changed: Some(level), may_give_up: false, may_wait: false }
    }

    fn push(&self, level: Level, call: Move, is_race: bool) -> Successors {
        let contract = self.contract;
        if level.closed || contract.closes_without_consumers && level.lacks(Side::Consumer) {
            return Successors { changed: None, may_give_up: true, may_wait: false };
        }
        let capacity = self.room.items();
        let taken = level.items + level.borrows(Side::Producer);
        let guards = level.borrows(Side::Consumer);
        let may_fit = taken < capacity.saturating_add(contract.extra_room(self.script.producers));
        let must_fit = taken + guards + call.needs <= capacity;
        let may_have_skipped = contract.skips_busy_slots && (is_race || self.has_guards);
        let changed = may_fit.then(|| match call.op {
            Op::Reserve => Level { borrowed: level.borrowed | bit(call.handle), ..level },
            _ => Level { items: level.items + 1, ..level },
        });
        if call.op.is_endless() && contract.overflow == Overflow::Wait {
            let may_wait = !must_fit || may_have_skipped && taken + guards > 0;
            return Successors { changed, may_give_up: false, may_wait };
        }
        let may_give_up = !must_fit || may_have_skipped || contract.spurious_full && is_race;
        Successors { changed, may_give_up, may_wait: false }
    }

    fn pop(&self, level: Level, call: Move, is_race: bool) -> Successors {
        let changed = level.items.checked_sub(1).map(|items| Level {
            items,
            borrowed: level.borrowed | if call.op == Op::Hold { bit(call.handle) } else { 0 },
            ..level
        });
        if call.op.is_endless() {
            let has_ended = level.borrows(Side::Producer) == 0
                && (level.closed
                    || self.contract.closes_without_producers && level.lacks(Side::Producer));
            let is_empty = level.items == 0;
            return Successors {
                changed,
                may_give_up: is_empty && has_ended,
                may_wait: is_empty && !has_ended,
            };
        }
        let may_give_up = level.items < call.needs || self.contract.spurious_empty && is_race;
        Successors { changed, may_give_up, may_wait: false }
    }
}

fn bit(handle: Handle) -> u16 {
    1 << handle.index()
}

fn mask(side: Side) -> u16 {
    const PRODUCERS: u16 = 0x5555;
    if side == Side::Producer { PRODUCERS } else { !PRODUCERS }
}

impl Level {
    fn can_use(self, handle: Handle) -> bool {
        self.alive & !self.borrowed & bit(handle) != 0
    }

    fn lacks(self, side: Side) -> bool {
        self.alive & mask(side) == 0
    }

    /// The permits of producers, or the guards of consumers.
    fn borrows(self, side: Side) -> usize {
        (self.borrowed & mask(side)).count_ones() as usize
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::script::Block;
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
    fn a_permit_feeds_a_pop_only_if_it_is_filled_and_holds_off_the_close() {
        let ends = |producer: &[Op]| race(1, producer, &[POP]).always_ends(&Contract::STRICT);
        assert!(ends(&[Op::Reserve, Op::Commit]));
        assert!(!ends(&[Op::Reserve, Op::Release]));
        let mut closed = race(1, &[], &[Op::Close, POP]);
        closed.before = vec![Block::once(vec![Producer(0).does(Op::Reserve)])];
        assert!(!closed.always_ends(&Contract::STRICT));
        closed.main = vec![Producer(0).does(Op::Release)];
        assert!(closed.always_ends(&Contract::STRICT));
    }

    #[test]
    fn a_batch_that_may_take_both_items_starves_the_next_pop() {
        let many = Op::PopInto { most: 2, kept: 0, wait: Wait::Block };
        let ends =
            |pushed| race(3, &[Op::PushAll(pushed)], &[many, POP]).always_ends(&Contract::STRICT);
        assert!(!ends(2));
        assert!(ends(3));
    }

    #[test]
    fn a_rendezvous_needs_both_sides_to_wait() {
        let contract = Contract::STRICT.rendezvous_at_zero();
        assert!(race(0, &[PUSH], &[POP]).always_ends(&contract));
        assert!(!race(0, &[TRY_PUSH], &[POP]).always_ends(&contract));
    }
}
