//! Races for faults that need more threads, more preemptions or more calls than the small ones have.

use super::races::Thread;
use super::{C, C1, C2, ENDLESS, Generator, P, P1, P2, TRY_POP, TRY_PUSH, calls, prepared};
use crate::script::{Op, Step};
use crate::{Room, Script};

/// Enough pushes and pops to cross a segment of an unbounded queue.
const SEGMENT: usize = 40;
/// Enough to wrap a tag of 8 bits, and for a collector to free what was retired at the start.
const WRAP: usize = 256;

pub(super) fn crowd(generator: &mut Generator<'_>) {
    for (capacity, full) in generator.small_capacities() {
        let mut race = |items, threads: [Thread<'_>; 4]| generator.race(capacity, items, &threads);
        let waits = ENDLESS.map(|wait| (Op::Push(wait), Op::Pop(wait)));
        // A wake-up can be spent on a waiter that finds an earlier slot still unpublished.
        for (push, pop) in [(TRY_PUSH, TRY_POP)].into_iter().chain(waits) {
            race(0, [(C, &[pop]), (C1, &[pop]), (P, &[push]), (P1, &[push])]);
            race(full, [(P, &[push]), (P1, &[push]), (C, &[pop]), (C1, &[pop])]);
            race(0, [(C, &[pop, pop, pop]), (P, &[push]), (P1, &[push]), (P2, &[push])]);
            race(0, [(C, &[pop]), (C1, &[pop]), (C2, &[pop]), (P, &[push, push, push])]);
        }
        for (_, pop) in waits {
            race(0, [(C, &[pop]), (C1, &[pop]), (P, &[TRY_PUSH]), (P1, &[TRY_PUSH])]);
            race(0, [(C, &[pop]), (C1, &[pop]), (P, &[TRY_PUSH, Op::Drop]), (P1, &[Op::Drop])]);
            race(0, [(C, &[pop]), (C1, &[pop]), (P, &[TRY_PUSH]), (P1, &[Op::Close])]);
        }
    }
    generator.draw([1, 6, 200], |generator| {
        let mut script = generator.start(&[0, 1, 2, 3]);
        let mut handles = generator.both_sides(3);
        generator.rng.shuffle(&mut handles);
        script.main = generator.racing_steps(handles[0], 3);
        for &handle in handles[1..].iter().take(Script::MAX_THREADS) {
            script.threads.push(generator.racing_steps(handle, 3));
        }
        script.after = vec![C.does(TRY_POP); 4];
        script
    });
}

/// One call beside a rival that makes the same call several times, and can win each time. The rival
/// takes the last room or the last item, or leaves one.
pub(super) fn retries(generator: &mut Generator<'_>) {
    for (capacity, full) in generator.capacities(&[2, 4], 4) {
        for wins in [2, 3] {
            for spare in [0, 1].into_iter().filter(|spare| wins + spare <= full) {
                let rest = full - wins - spare;
                for push in [TRY_PUSH, Op::Overwrite] {
                    generator.race(capacity, rest, &[(P1, &[push]), (P, &vec![push; wins])]);
                }
                let pops = vec![TRY_POP; wins];
                generator.race(capacity, wins + spare, &[(C1, &[TRY_POP]), (C, &pops)]);
            }
        }
    }
    // The rival also frees what it took, so that the queue looks as it did.
    for (capacity, full) in generator.capacities(&[1, 2], 2) {
        for (victim, items) in victims(full) {
            generator.race_on(prepared(capacity, 0, items), vec![vec![victim], laps(2, items)]);
        }
    }
}

/// The same with a rival that goes all the way round, so that a slot, a tag or an address comes back.
pub(super) fn stalls(generator: &mut Generator<'_>) {
    for (capacity, full) in generator.capacities(&[2], 2) {
        let is_unbounded = generator.subject.contract.room(capacity) == Some(Room::Unbounded);
        let round = if is_unbounded { SEGMENT } else { (2 * full).min(WRAP) };
        for count in [round, WRAP] {
            for (victim, items) in victims(full) {
                let mut script = prepared(capacity, 0, items);
                script.threads = vec![vec![victim], laps(count, items)];
                script.after = vec![C.does(TRY_POP); items + 2];
                generator.offer(script);
            }
        }
    }
}

/// Calls on a spare handle, each with the number of items that it starts from.
fn victims(full: usize) -> [(Step, usize); 4] {
    let one = full.min(1);
    [
        (P1.does(TRY_PUSH), 0),
        (C1.does(TRY_POP), one),
        (P1.does(Op::Len), 0),
        (C1.does(Op::Len), one),
    ]
}

/// Pushes and pops in turn, which leave the queue with the `items` that it had.
fn laps(count: usize, items: usize) -> Vec<Step> {
    let (push, pop) = (calls(P, &[TRY_PUSH]), calls(C, &[TRY_POP]));
    if items == 0 { [push, pop] } else { [pop, push] }.concat().repeat(count)
}
