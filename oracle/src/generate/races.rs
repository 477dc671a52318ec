//! Small races, written out: each is a shape in which queues are known to go wrong.

use evidence::Profile;

use super::{C, Generator, P, TRY_POP, TRY_PUSH, prepared};
use crate::script::Handle::{self, Consumer, Producer};
use crate::script::{Op, Wait};
use crate::{ItemKind, Script};

const P1: Handle = Producer(1);
const C1: Handle = Consumer(1);
const C2: Handle = Consumer(2);
const P2: Handle = Producer(2);

/// The ways of waiting that reach different code in most queues.
const ENDLESS: [Wait; 2] = [Wait::Block, Wait::Await];

type Thread<'a> = (Handle, &'a [Op]);

impl Generator<'_> {
    fn small_capacities(&self) -> Vec<(usize, usize)> {
        self.capacities(self.settings.profile.pick(&[0, 1, 2][..], &[0, 1, 2], &[0, 1, 2, 3]), 2)
    }

    /// Offers a race, after which the queue is drained. Two threads are started in both orders.
    fn race(&mut self, capacity: usize, items: usize, threads: &[Thread<'_>]) {
        let mut script = prepared(capacity, 0, items);
        script.threads = threads
            .iter()
            .map(|(handle, ops)| ops.iter().map(|&op| handle.does(op)).collect())
            .collect();
        script.after = vec![C.does(TRY_POP); script.items() as usize + 1];
        let reversed =
            Script { threads: script.threads.iter().rev().cloned().collect(), ..script.clone() };
        // Items of no size take a path of their own where one thread hands an item to another.
        let zero_sized = Script { item: ItemKind::ZeroSized, ..script.clone() };
        self.offer(script);
        if threads.len() == 2 || self.settings.profile == Profile::Deep {
            self.offer(reversed);
        }
        if zero_sized.steps().any(|step| step.op.is_endless()) {
            self.offer(zero_sized);
        }
    }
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
            let batch = Op::PushBatch { items: 2, spare: 0 };
            generator.race(
                capacity,
                items,
                &[(P, &[batch, batch]), (C, &[Op::PopBatch(2), Op::PopBatch(2)])],
            );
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
    if generator.scripts.is_empty() {
        waiting_for_a_try(generator);
    }
}

/// Where only one side can wait, and the other's tries may fail for no reason, it takes a close or a
/// hang-up to be sure that the wait ends.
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
