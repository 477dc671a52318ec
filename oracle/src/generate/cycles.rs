//! A few calls that are repeated. A queue must not keep a record of each, in whatever state it is.

use super::random::{ENDINGS, HELD, IN_BULK, POLLS, STARTS, waiting};
use super::{C, C1, Generator, P, P1, TRY_POP, TRY_PUSH, calls, prepared};
use crate::Script;
use crate::script::{Block, Op, Side, Step, Wait};

/// How often the calls are repeated.
const LAPS: u32 = 1_024;

pub(super) fn cycles(generator: &mut Generator<'_>) {
    fruitless_waits(generator);
    after_endings(generator);
    generator.draw([20, 300, 4_000], |generator| {
        let script = generator.start(&[0, 1, 2, 16]);
        let handles = generator.both_sides(2);
        let tries = [TRY_PUSH, TRY_POP];
        let menu = generator.menu(&handles, &tries, &[STARTS, STARTS, POLLS, HELD, ENDINGS]);
        let count = generator.rng.usize(0..=6);
        let lead = generator.steps(&menu, count);
        let timed = waiting(&[Wait::Zero]);
        let sometimes = [STARTS, STARTS, POLLS, POLLS, HELD, IN_BULK, &[Op::Clone], &timed];
        let menu = generator.menu(&handles, &tries, &sometimes);
        let count = generator.rng.usize(1..=4);
        let steps = generator.steps(&menu, count);
        generator.looping(script, lead, steps)
    });
}

impl Generator<'_> {
    /// The script, followed by `lead` and then by the laps of `steps`.
    fn looping(&self, mut script: Script, lead: Vec<Step>, steps: Vec<Step>) -> Script {
        // If each cancelled pop may have lost an item, only a pop tells the judge which did.
        let may_lose = |step: &Step| {
            self.subject.contract.cancel_may_lose
                && (step.handle.side(), step.op) == (Side::Consumer, Op::Release)
        };
        let with_look = |step: Step| {
            [step].into_iter().chain(may_lose(&step).then(|| step.handle.does(TRY_POP)))
        };
        let steps = steps.into_iter().flat_map(with_look).collect();
        script.before.extend([Block::once(lead), Block { times: LAPS, steps }]);
        script
    }
}

/// Each way of waiting in vain: as the first wait, behind a waiter that stays, and by a waiter that
/// has been woken once, whether or not it got what it was woken for.
fn fruitless_waits(generator: &mut Generator<'_>) {
    for (capacity, full) in generator.capacities(&[0, 1, 2], 0) {
        for start in generator.starts() {
            let (first, second, items, serve, own_try, timed) = match start.handle.side() {
                Side::Producer => (P, P1, full, C.does(TRY_POP), TRY_PUSH, Op::Push(Wait::Zero)),
                Side::Consumer => (C, C1, 0, P.does(TRY_PUSH), TRY_POP, Op::Pop(Wait::Zero)),
            };
            let wait = calls(first, &[start.op, Op::Poll]);
            let served = [&wait[..], &[serve, first.does(Op::Poll)], &wait].concat();
            let robbed = [&wait[..], &[serve, second.does(own_try)]].concat();
            let cancel = |handle| calls(handle, &[start.op, Op::Poll, Op::Release]);
            let cycles = [
                vec![first.does(Op::Poll)],
                vec![first.does(Op::PollNewWaker)],
                cancel(second),
                vec![second.does(timed)],
            ];
            for lead in [wait, served, robbed] {
                for steps in &cycles {
                    let script = prepared(capacity, 0, items);
                    generator.offer(generator.looping(script, lead.clone(), steps.clone()));
                }
            }
            generator.offer(generator.looping(
                prepared(capacity, 0, items),
                Vec::new(),
                cancel(first),
            ));
        }
    }
}

/// Each call that gets nowhere, on an empty and on a full queue, open and after each way of ending.
fn after_endings(generator: &mut Generator<'_>) {
    let endings = ENDINGS.iter().flat_map(|&op| [vec![P.does(op)], vec![C.does(op)]]);
    let mut cycles: Vec<Vec<Step>> = Vec::new();
    for op in [TRY_PUSH, TRY_POP, Op::Push(Wait::Zero), Op::Pop(Wait::Zero), Op::Clone] {
        cycles.extend([vec![P.does(op)], vec![C.does(op)]]);
    }
    for start in generator.starts() {
        cycles.push(calls(start.handle, &[start.op, Op::Poll, Op::Release]));
    }
    cycles.push(calls(P, &[Op::Reserve, Op::Release]));
    for lead in endings.chain([Vec::new()]) {
        for (capacity, full) in generator.capacities(&[0, 2], 2) {
            for (items, steps) in cycles.iter().flat_map(|steps| [(0, steps), (full, steps)]) {
                let script = prepared(capacity, 0, items);
                generator.offer(generator.looping(script, lead.clone(), steps.clone()));
            }
        }
    }
}
