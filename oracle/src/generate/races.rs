//! Small races, written out: each is a shape in which queues are known to go wrong.

use evidence::Profile;

use super::families::promises_drops;
use super::{C, C1, C2, ENDLESS, Generator, P, P1, P2, TRY_POP, TRY_PUSH, calls, prepared};
use crate::script::{Handle, Op, Step, Wait};
use crate::{Capability as Can, ItemKind, Script, Subject};

/// One thread's handle, and its calls.
pub(super) type Thread<'a> = (Handle, &'a [Op]);

impl Generator<'_> {
    pub(super) fn small_capacities(&self) -> Vec<(usize, usize)> {
        self.capacities(self.settings.profile.pick(&[0, 1, 2][..], &[0, 1, 2], &[0, 1, 2, 3]), 2)
    }

    /// Offers a race on a queue that holds `items`.
    pub(super) fn race(&mut self, capacity: usize, items: usize, threads: &[Thread<'_>]) {
        let threads = threads.iter().map(|(handle, ops)| calls(*handle, ops)).collect();
        self.race_on(prepared(capacity, 0, items), threads);
    }

    /// Offers a race, after which the queue is drained. Two threads are started in both orders,
    /// and a fourth is the main thread.
    pub(super) fn race_on(&mut self, mut script: Script, mut threads: Vec<Vec<Step>>) {
        if threads.len() > Script::MAX_THREADS {
            script.main = threads.remove(Script::MAX_THREADS);
        }
        script.threads = threads;
        if promises_drops(self.subject) {
            script.after.push(P.does(Op::CountAlive));
        }
        script.after.extend(vec![C.does(TRY_POP); script.items() as usize + 1]);
        let reversed =
            Script { threads: script.threads.iter().rev().cloned().collect(), ..script.clone() };
        // Items of no size take a path of their own where one thread hands an item to another.
        let zero_sized = Script { item: ItemKind::ZeroSized, ..script.clone() };
        let racers = script.racers().count();
        self.offer(script);
        if racers == 2 || self.settings.profile == Profile::Deep {
            self.offer(reversed);
        }
        if racers <= 3 && zero_sized.steps().any(|step| step.op.is_endless()) {
            self.offer(zero_sized);
        }
    }
}

/// Each batch call that does not wait, against the other side's batch call or else its plain one.
fn batch_pairs(subject: &Subject) -> Vec<(Op, Op)> {
    let pops = [Op::PopBatch(2), Op::PopInto { most: 2, kept: 1, wait: Wait::No }, Op::Discard(2)];
    let mut pops: Vec<Op> = pops.into_iter().filter(|&op| subject.offers(C.side(), op)).collect();
    let push = Op::PushBatch { items: 2, spare: 0 };
    let has_push = subject.offers(P.side(), push);
    pops.extend((has_push && pops.is_empty()).then_some(TRY_POP));
    pops.into_iter().map(|pop| (if has_push { push } else { TRY_PUSH }, pop)).collect()
}

pub(super) fn transfer(generator: &mut Generator<'_>) {
    for (capacity, full) in generator.small_capacities() {
        let calls = full.min(2) + 1;
        for items in [0, full] {
            generator.race(
                capacity,
                items,
                &[(P, &vec![TRY_PUSH; calls]), (C, &vec![TRY_POP; calls])],
            );
            generator.race(
                capacity,
                items,
                &[(P, &[TRY_PUSH, Op::Len, TRY_PUSH]), (C, &[Op::Len, TRY_POP, Op::Len])],
            );
            generator.race(
                capacity,
                items,
                &[(P, &[Op::Overwrite, Op::Overwrite]), (C, &[TRY_POP, TRY_POP])],
            );
            for (push, pop) in batch_pairs(generator.subject) {
                generator.race(capacity, items, &[(P, &[push, push]), (C, &[pop, pop])]);
            }
        }
    }
}

pub(super) fn many(generator: &mut Generator<'_>) {
    for (capacity, full) in generator.small_capacities() {
        generator.race(
            capacity,
            0,
            &[(P, &[TRY_PUSH]), (P1, &[TRY_PUSH]), (C, &[TRY_POP, TRY_POP])],
        );
        generator.race(
            capacity,
            full,
            &[(C, &[TRY_POP]), (C1, &[TRY_POP]), (P, &[TRY_PUSH, TRY_PUSH])],
        );
        generator.race(capacity, full.saturating_sub(1), &[(P, &[TRY_PUSH]), (P1, &[TRY_PUSH])]);
        generator.race(capacity, full.min(1), &[(C, &[TRY_POP]), (C1, &[TRY_POP])]);
    }
}

pub(super) fn waiting(generator: &mut Generator<'_>) {
    for (capacity, full) in generator.small_capacities() {
        for wait in ENDLESS {
            let (push, pop) = (Op::Push(wait), Op::Pop(wait));
            generator.race(capacity, 0, &[(C, &[pop]), (P, &[TRY_PUSH])]);
            generator.race(capacity, full, &[(P, &[push]), (C, &[TRY_POP])]);
            generator.race(capacity, 0, &[(C, &[pop, pop]), (P, &[push, push])]);
            // Two waiters, and two calls that must wake one each.
            generator.race(capacity, 0, &[(C, &[pop]), (C1, &[pop]), (P, &[push, push])]);
            generator.race(capacity, 0, &[(C, &[pop]), (C1, &[pop]), (P, &[TRY_PUSH, TRY_PUSH])]);
            generator.race(
                capacity,
                full,
                &[(P, &[push]), (P1, &[push]), (C, &[TRY_POP, TRY_POP])],
            );
            generator.race(capacity, full, &[(P, &[push]), (P1, &[push]), (C, &[pop, pop])]);
        }
    }
    if generator.scripts.iter().all(|script| script.before.is_empty()) {
        waiting_for_a_try(generator);
    }
}

/// Where tries may fail for no reason, or slots may be skipped, it takes a close or a hang-up to be
/// sure that a wait ends.
fn waiting_for_a_try(generator: &mut Generator<'_>) {
    for (capacity, full) in generator.small_capacities() {
        for (wait, end) in ENDLESS.into_iter().flat_map(|it| [(it, Op::Drop), (it, Op::Close)]) {
            generator.race(capacity, 0, &[(C, &[Op::Pop(wait)]), (P, &[TRY_PUSH, TRY_PUSH, end])]);
            generator.race(
                capacity,
                full,
                &[(P, &[Op::Push(wait)]), (C, &[TRY_POP, TRY_POP, end])],
            );
        }
    }
}

pub(super) fn timeouts(generator: &mut Generator<'_>) {
    let (brief_push, brief_pop) = (Op::Push(Wait::Brief), Op::Pop(Wait::Brief));
    let (long_push, long_pop) = (Op::Push(Wait::Long), Op::Pop(Wait::Long));
    let times_one_side = generator.offered([P.does(brief_push), C.does(brief_pop)]).len() == 1;
    for (capacity, full) in generator.small_capacities().into_iter().take(2) {
        for wait in [Wait::Brief, Wait::Long, Wait::Max].into_iter().filter(|_| times_one_side) {
            generator.race(capacity, 0, &[(C, &[Op::Pop(wait)]), (P, &[TRY_PUSH, Op::Drop])]);
            generator.race(capacity, full, &[(P, &[Op::Push(wait)]), (C, &[TRY_POP, Op::Drop])]);
        }
        generator.race(capacity, 0, &[(C, &[brief_pop]), (P, &[brief_push])]);
        generator.race(capacity, full, &[(P, &[brief_push]), (C, &[brief_pop])]);
        generator.race(
            capacity,
            0,
            &[(C, &[Op::Pop(Wait::Max), long_pop]), (P, &[long_push, Op::Push(Wait::Max)])],
        );
        // A wake-up must not be spent on the waiter that gives up. If that one gets the item
        // after all, the hang-up or the second call frees the other.
        generator.race(
            capacity,
            0,
            &[(C, &[brief_pop]), (C1, &[long_pop]), (P, &[long_push, brief_push])],
        );
        generator.race(
            capacity,
            full,
            &[(P, &[brief_push]), (P1, &[long_push]), (C, &[long_pop, brief_pop])],
        );
    }
}

pub(super) fn close(generator: &mut Generator<'_>) {
    for (capacity, full) in generator.small_capacities().into_iter().take(2) {
        generator.race(capacity, 0, &[(P, &[TRY_PUSH, Op::Close]), (C, &[TRY_POP, TRY_POP])]);
        generator.race(capacity, 0, &[(P, &[TRY_PUSH, TRY_PUSH]), (C, &[Op::Close, TRY_POP])]);
        // These take paths of their own, and may write over the mark that a close has just made.
        for (items, push) in [(full, Op::Overwrite), (0, Op::PushBatch { items: 2, spare: 0 })] {
            for closer in [C, P1] {
                generator.race(capacity, items, &[(P, &[push]), (closer, &[Op::Close])]);
            }
        }
        for wait in ENDLESS {
            let (push, pop) = (Op::Push(wait), Op::Pop(wait));
            generator.race(capacity, 0, &[(C, &[pop, pop]), (P, &[TRY_PUSH, Op::Close])]);
            generator.race(capacity, 0, &[(C, &[pop]), (C1, &[pop]), (P, &[Op::Close])]);
            generator.race(capacity, 0, &[(C1, &[pop]), (C2, &[pop]), (C, &[Op::Close])]);
            generator.race(capacity, full, &[(P, &[push]), (P1, &[push]), (C, &[Op::Close])]);
            generator.race(capacity, full, &[(P1, &[push]), (P2, &[push]), (P, &[Op::Close])]);
        }
    }
}

pub(super) fn hang_up(generator: &mut Generator<'_>) {
    for (capacity, full) in generator.small_capacities() {
        generator.race(capacity, 0, &[(P, &[TRY_PUSH, Op::Drop]), (C, &[TRY_POP, TRY_POP])]);
        generator.race(capacity, 0, &[(P, &[TRY_PUSH, Op::Drop]), (C, &[Op::Drop])]);
        generator.race(capacity, full, &[(P, &[TRY_PUSH, Op::Drop]), (C, &[TRY_POP, Op::Drop])]);
        generator.race(capacity, 0, &[(P, &[TRY_PUSH, Op::Drop]), (C, &[Op::Len, Op::Len])]);
        generator.race(capacity, 0, &[(P, &[Op::Drop]), (C, &[Op::Len, Op::IsEmpty])]);
        generator.race(
            capacity,
            0,
            &[(P, &[TRY_PUSH, Op::Drop]), (P1, &[TRY_PUSH, Op::Drop]), (C, &[Op::Drop])],
        );
        for wait in ENDLESS {
            let (push, pop) = (Op::Push(wait), Op::Pop(wait));
            generator.race(capacity, 0, &[(C, &[pop, pop]), (P, &[TRY_PUSH, Op::Drop])]);
            generator.race(capacity, 0, &[(C, &[pop]), (C1, &[pop]), (P, &[Op::Drop])]);
            generator.race(capacity, full, &[(P, &[push]), (P1, &[push]), (C, &[Op::Drop])]);
        }
    }
}

/// The questions that a handle can ask which neither pushes nor pops.
const OBSERVERS: [(Handle, Op); 4] =
    [(P1, Op::Len), (C1, Op::Len), (P1, Op::IsFull), (C1, Op::IsEmpty)];

pub(super) fn has_observer(subject: &Subject) -> bool {
    OBSERVERS.iter().any(|&(handle, op)| {
        let handles = if handle == P1 { subject.max_producers() } else { subject.max_consumers() };
        handles > 1 && subject.offers(handle.side(), op)
    })
}

/// A thread that moves items knows one index for sure. A third knows neither, and may read a new
/// head beside an old tail. With fewer items than room, a length that is clamped is wrong too.
pub(super) fn observers(generator: &mut Generator<'_>) {
    for (capacity, full) in generator.capacities(&[2], 2) {
        for (observer, question) in OBSERVERS {
            for items in [0, full] {
                let threads: [Thread<'_>; 3] =
                    [(P, &[TRY_PUSH]), (C, &[TRY_POP]), (observer, &[question])];
                generator.race(capacity, items, &threads);
            }
        }
    }
}

pub(super) fn has_waiting_batches(subject: &Subject) -> bool {
    let any = |all: &[Can]| all.iter().any(|&capability| subject.can(capability));
    any(&[Can::PushAll, Can::PopMany, Can::PopManyAsync])
        || any(&[Can::PushBatch]) && any(&[Can::Pop, Can::PopAsync])
        || any(&[Can::PopBatch, Can::PopInto, Can::Discard]) && any(&[Can::Push, Can::PushAsync])
}

pub(super) fn batches(generator: &mut Generator<'_>) {
    let push_two = Op::PushBatch { items: 2, spare: 0 };
    let pop_two = |wait| Op::PopInto { most: 2, kept: 1, wait };
    for (capacity, full) in generator.small_capacities() {
        generator.race(capacity, full, &[(P, &[Op::PushAll(2)]), (C, &[TRY_POP, TRY_POP])]);
        for end in [Op::Close, Op::Drop] {
            generator.race(capacity, 0, &[(P, &[Op::PushAll(3)]), (C, &[TRY_POP, end])]);
        }
        generator.race(capacity, 0, &[(P, &[Op::PushAll(1)]), (C, &[TRY_POP])]);
        for wait in ENDLESS {
            let (push, pop, many) = (Op::Push(wait), Op::Pop(wait), pop_two(wait));
            // A batch that has to wait must first wake the other side for what it has moved.
            generator.race(capacity, 0, &[(P, &[Op::PushAll(3)]), (C, &[pop, pop, pop])]);
            generator.race(capacity, 0, &[(P, &[Op::PushAll(3)]), (C, &[many, many])]);
            generator.race(capacity, 0, &[(C, &[many]), (P, &[TRY_PUSH, TRY_PUSH])]);
            generator.race(capacity, 0, &[(C, &[many]), (P, &[push])]);
            for end in [Op::Close, Op::Drop] {
                generator.race(capacity, 0, &[(C, &[many, many]), (P, &[TRY_PUSH, end])]);
                generator.race(capacity, 0, &[(C, &[pop]), (P, &[push_two, end])]);
            }
            // One batch must wake a waiter for each item that it moves.
            for batch in [push_two, Op::PushAll(2)] {
                generator.race(capacity, 0, &[(C, &[pop]), (P, &[batch])]);
                generator.race(capacity, 0, &[(C, &[pop]), (C1, &[pop]), (P, &[batch])]);
            }
            for batch in [Op::PopBatch(2), pop_two(Wait::No), Op::Discard(2), many] {
                generator.race(capacity, full, &[(P, &[push]), (C, &[batch])]);
                generator.race(capacity, full, &[(P, &[push]), (C, &[batch, Op::Drop])]);
                generator.race(capacity, full, &[(P, &[push]), (P1, &[push]), (C, &[batch])]);
                generator.race(
                    capacity,
                    full,
                    &[(P, &[push]), (P1, &[push]), (C, &[batch, batch])],
                );
            }
        }
    }
}
