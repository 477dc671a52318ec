//! Races of futures, permits and guards. The main thread makes them before the race, uses or drops
//! them during it, and afterwards asks whether any future sleeps though it could go on.

use super::random::{ENDINGS, HELD, POLLS, STARTS};
use super::{C, C1, C2, ENDLESS, Generator, P, P1, P2, TRY_POP, TRY_PUSH, calls, prepared};
use crate::script::{Block, Handle, Op, Side, Step};
use crate::{Room, Script};

/// A race between the main thread and others.
struct Shape<'a> {
    before: &'a [&'a [Step]],
    main: &'a [Step],
    threads: &'a [&'a [Step]],
}

impl Generator<'_> {
    /// Offers a shape. Afterwards `serve` is tried, which shows a wait list that the race has broken.
    fn race_main(&mut self, mut script: Script, shape: &Shape<'_>, serve: &[Step]) {
        script.before.push(Block::once(shape.before.concat()));
        script.main = shape.main.to_vec();
        script.after = settled(&script, serve);
        self.race_on(script, shape.threads.iter().map(|steps| steps.to_vec()).collect());
    }
}

/// The calls that find every lost wake-up, and then free the handles for the drain.
fn settled(script: &Script, serve: &[Step]) -> Vec<Step> {
    let settle = [P.does(Op::Settle)];
    let mut after = [&settle[..], serve, &settle].concat();
    for step in script.steps().filter(|step| step.op.borrows()) {
        let release = step.handle.does(Op::Release);
        after.extend((!after.contains(&release)).then_some(release));
    }
    after
}

pub(super) fn cancel(generator: &mut Generator<'_>) {
    for start in generator.starts() {
        for (capacity, full) in generator.capacities(&[0, 1], 0) {
            let is_unbounded = generator.subject.contract.room(capacity) == Some(Room::Unbounded);
            match start.handle.side() {
                Side::Consumer => waiters(generator, &prepared(capacity, 0, 0), start.op),
                Side::Producer if is_unbounded => {}
                Side::Producer => waiters(generator, &prepared(capacity, 0, full), start.op),
            }
        }
    }
    generator.draw([2, 10, 200], random_borrows);
}

/// The shapes for futures that `start` makes, on a queue where they have to wait.
fn waiters(generator: &mut Generator<'_>, script: &Script, start: Op) {
    let ([first, second, third], server, serve, own_try, other_start) = match start {
        Op::StartPush => ([P, P1, P2], C, TRY_POP, TRY_PUSH, Op::StartPop),
        _ => ([C, C1, C2], P, TRY_PUSH, TRY_POP, Op::StartPush),
    };
    let wait = |handle: Handle| calls(handle, &[start, Op::Poll]);
    let (one, two, three) = (&wait(first)[..], &wait(second)[..], &wait(third)[..]);
    let (cancel, repoll) = (&[first.does(Op::Release)][..], &[first.does(Op::PollNewWaker)][..]);
    let (once, twice) = (&calls(server, &[serve])[..], &calls(server, &[serve, serve])[..]);
    let steal = &[second.does(own_try)][..];
    let mut offer = |before: &[&[Step]], main: &[Step], threads: &[&[Step]]| {
        generator.race_main(script.clone(), &Shape { before, main, threads }, once);
    };

    // A waiter comes, polls again or goes, while it is served or the queue ends.
    let by_future = calls(server, &[other_start, Op::Poll]);
    for other in [once, &by_future, &[server.does(Op::Close)], &[server.does(Op::Drop)]] {
        offer(&[], one, &[other]);
        offer(&[one], repoll, &[other]);
        offer(&[one], cancel, &[other]);
    }
    offer(&[one], &[first.does(Op::Poll)], &[once]);
    // A wake-up that was meant for the waiter that goes must be passed on.
    offer(&[one, two], cancel, &[once]);
    offer(&[two, one], cancel, &[once]);
    offer(&[one, two], repoll, &[once]);
    offer(&[one, two, three], cancel, &[twice]);
    offer(&[one, two, once], cancel, &[once]);
    offer(&[one, three], cancel, &[two, once]);
    // A waiter is woken, and another handle takes what it was woken for.
    offer(&[one, once, steal], &[first.does(Op::Poll)], &[once]);
    offer(&[one, once], repoll, &[steal, once]);
}

/// Random futures and permits on the main thread, beside one or two threads that never wait.
fn random_borrows(generator: &mut Generator<'_>) -> Script {
    let (capacity, full) = generator.pick(&generator.capacities(&[0, 1, 2], 1));
    let mut script = prepared(capacity, 0, generator.pick(&[0, full]));
    let mut handles = generator.both_sides(3);
    generator.rng.shuffle(&mut handles);
    let (lent, kept) = handles.split_at(generator.rng.usize(1..handles.len().min(3)));
    let tries = [TRY_PUSH, TRY_POP];
    let menu = generator.menu(kept, &[STARTS, STARTS, &tries].concat(), &[HELD]);
    let count = generator.rng.usize(1..=4);
    script.before.push(Block::once(generator.steps(&menu, count)));
    let menu = generator.menu(kept, POLLS, &[STARTS, HELD]);
    let count = generator.rng.usize(1..=2);
    script.main = generator.steps(&menu, count);
    for &handle in lent {
        let menu = generator.menu(&[handle], &tries, &[STARTS, HELD, ENDINGS]);
        script.threads.push(generator.steps(&menu, 3 - lent.len()));
    }
    script.after = settled(&script, &[]);
    script.after.extend(vec![C.does(TRY_POP); script.items() as usize + 1]);
    script
}

pub(super) fn held(generator: &mut Generator<'_>) {
    for (capacity, full) in generator.capacities(&[1, 2], 2) {
        permits(generator, capacity, full);
        guards(generator, capacity, full);
    }
}

fn permits(generator: &mut Generator<'_>, capacity: usize, full: usize) {
    let (fill, give_back) = ([Op::Reserve, Op::Commit], [Op::Reserve, Op::Release]);
    let nearly = full.saturating_sub(1);
    generator.race(capacity, nearly, &[(P, &fill), (C, &[TRY_POP, TRY_POP])]);
    generator.race(capacity, nearly, &[(P, &fill), (P1, &fill)]);
    generator.race(capacity, nearly, &[(P, &give_back), (P1, &[TRY_PUSH])]);
    generator.race(capacity, 0, &[(P, &fill), (C, &[Op::Drop])]);
    generator.race(capacity, 0, &[(P, &fill), (C, &[Op::Close, TRY_POP])]);
    let (reserve, release) = (&[P.does(Op::Reserve)][..], &[P.does(Op::Release)][..]);
    for wait in ENDLESS {
        let (push, pop) = (Op::Push(wait), Op::Pop(wait));
        generator.race(capacity, nearly, &[(P, &give_back), (P1, &[push])]);
        // A pop waits for a permit to be filled. On a closed queue it waits for it to be given back.
        let shapes = [
            Shape { before: &[reserve], main: &[P.does(Op::Commit)], threads: &[&[C.does(pop)]] },
            Shape { before: &[reserve], main: release, threads: &[&calls(C, &[Op::Close, pop])] },
        ];
        for shape in &shapes {
            generator.race_main(prepared(capacity, 0, 0), shape, &[]);
        }
    }
    // A future that waits for the room must hear that it has been given back.
    let (reserve, wait) = (&[P1.does(Op::Reserve)][..], &calls(P, &[Op::StartPush, Op::Poll])[..]);
    let shapes = [
        Shape { before: &[], main: wait, threads: &[&calls(P1, &give_back)] },
        Shape {
            before: &[reserve, wait],
            main: &[P1.does(Op::Commit)],
            threads: &[&[C.does(TRY_POP)]],
        },
    ];
    for shape in &shapes {
        generator.race_main(prepared(capacity, 0, nearly), shape, &[]);
    }
}

fn guards(generator: &mut Generator<'_>, capacity: usize, full: usize) {
    let read = [Op::Hold, Op::Release];
    generator.race(capacity, full, &[(C, &read), (P, &[TRY_PUSH, TRY_PUSH])]);
    generator.race(capacity, 0, &[(C, &read), (P, &[TRY_PUSH, TRY_PUSH])]);
    generator.race(capacity, full, &[(C, &read), (P, &[Op::Overwrite, Op::Overwrite])]);
    generator.race(capacity, full, &[(C, &read), (P, &[Op::Drop])]);
    generator.race(capacity, full, &[(C, &read), (C1, &read), (P, &[TRY_PUSH])]);
    let (hold, release) = (&[C.does(Op::Hold)][..], &[C.does(Op::Release)][..]);
    for push in ENDLESS.map(Op::Push) {
        let shape = Shape { before: &[hold], main: release, threads: &[&[P.does(push)]] };
        generator.race_main(prepared(capacity, 0, full), &shape, &[]);
    }
    let wait = calls(P, &[Op::StartPush, Op::Poll]);
    let shape = Shape { before: &[], main: &wait, threads: &[&calls(C, &read)] };
    generator.race_main(prepared(capacity, 0, full), &shape, &[]);
}
