//! Seeded random scripts. Each draws on a random part of the subject's calls, since a fault that
//! needs a few calls again and again is rare in an even mix of all.

use super::sequential::{self, CAPACITIES};
use super::{C, Generator, P, TRY_POP, TRY_PUSH, prepared};
use crate::script::{Block, Handle, Op, Side, Step, Wait};
use crate::{ItemKind, Script};

/// How often a script is drawn anew when the subject does not admit it.
const ATTEMPTS: usize = 50;
/// Index positions next to the segment and wrap boundaries that queues tend to have.
const OFFSETS: [usize; 12] = [0, 0, 0, 0, 1, 2, 3, 30, 31, 32, 63, 255];

const QUESTIONS: &[Op] = &[Op::Len, Op::IsEmpty, Op::IsFull];
pub(super) const ENDINGS: &[Op] = &[Op::Close, Op::Drop];
pub(super) const IN_BULK: &[Op] = &[
    Op::Overwrite,
    Op::Clear,
    Op::PushBatch { items: 0, spare: 0 },
    Op::PopBatch(0),
    Op::PopInto { most: 0, kept: 0, wait: Wait::No },
    Op::Discard(0),
];
pub(super) const HELD: &[Op] = &[Op::Reserve, Op::Commit, Op::Hold, Op::Release];
pub(super) const STARTS: &[Op] =
    &[Op::StartPush, Op::StartPop, Op::StartPopInto { most: 2, kept: 1 }, Op::StartStream];
pub(super) const POLLS: &[Op] = &[Op::Poll, Op::PollNewWaker, Op::Release];

pub(super) fn waiting(waits: &[Wait]) -> Vec<Op> {
    waits.iter().flat_map(|&wait| [Op::Push(wait), Op::Pop(wait)]).collect()
}

impl Generator<'_> {
    pub(super) fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())]
    }

    /// Draws until there are as many scripts as the profile asks for, or no new ones come.
    pub(super) fn draw(
        &mut self,
        [quick, ci, deep]: [usize; 3],
        make: impl Fn(&mut Self) -> Script,
    ) {
        for _ in 0..self.settings.profile.pick(quick, ci, deep) {
            for _ in 0..ATTEMPTS {
                let script = make(self);
                if self.keep_with_any_variants(script) {
                    break;
                }
            }
        }
    }

    /// An empty, nearly full or full queue of one of these capacities, at some index position.
    pub(super) fn start(&mut self, capacities: &[usize]) -> Script {
        let (capacity, full) = self.pick(&self.capacities(capacities, 3));
        let items = self.pick(&[0, 0, full.min(1), full.saturating_sub(1), full]);
        prepared(capacity, if full == 0 { 0 } else { self.pick(&OFFSETS) }, items)
    }

    /// The steps that these handles offer of `always` and of about half of `sometimes`.
    pub(super) fn menu(
        &mut self,
        handles: &[Handle],
        always: &[Op],
        sometimes: &[&[Op]],
    ) -> Vec<Step> {
        let mut ops = always.to_vec();
        ops.extend(sometimes.concat().into_iter().filter(|_| self.rng.bool()));
        self.offered(handles.iter().flat_map(|handle| ops.iter().map(|&op| handle.does(op))))
    }

    pub(super) fn both_sides(&mut self, most: usize) -> Vec<Handle> {
        let counts = [self.rng.usize(1..=most), self.rng.usize(1..=most)];
        [self.handles(Side::Producer, counts[0]), self.handles(Side::Consumer, counts[1])].concat()
    }

    /// Steps from the menu. A future is mostly polled as soon as it is made, as `await` would.
    pub(super) fn steps(&mut self, menu: &[Step], count: usize) -> Vec<Step> {
        let mut steps = Vec::new();
        for _ in 0..count {
            let Step { handle, op, .. } = self.pick(menu);
            steps.push(handle.does(match op {
                Op::PushBatch { .. } => {
                    Op::PushBatch { items: self.rng.u8(0..=4), spare: self.pick(&[0, 0, 1, 2]) }
                }
                Op::PopBatch(_) => Op::PopBatch(self.rng.u8(0..=4)),
                Op::PopInto { wait, .. } => Op::PopInto {
                    most: self.rng.u8(u8::from(wait.is_endless())..=4),
                    kept: self.pick(&[0, 1, 5]),
                    wait,
                },
                Op::Discard(_) => Op::Discard(self.rng.u8(0..=4)),
                op => op,
            }));
            if op.starts_future() && self.rng.u8(..4) > 0 {
                steps.push(handle.does(Op::Poll));
            }
        }
        steps
    }

    /// Calls that never wait for long, on one thread.
    fn sequence(&mut self) -> Script {
        let mut script = self.start(CAPACITIES);
        let handles = self.both_sides(2);
        let rare = [Op::Iterate, Op::Clone];
        let menu = self.menu(
            &handles,
            &[TRY_PUSH, TRY_POP],
            &[QUESTIONS, IN_BULK, HELD, &rare, &waiting(&[Wait::Zero])],
        );
        let count = self.rng.usize(1..=40);
        let mut steps = self.steps(&menu, count);
        self.sprinkle_endings(&handles, &mut steps);
        script.before.push(Block::once(steps));
        script
    }

    /// Endings are kept rare, as little happens after one.
    fn sprinkle_endings(&mut self, handles: &[Handle], steps: &mut Vec<Step>) {
        let endings = self.menu(handles, ENDINGS, &[]);
        for _ in 0..self.pick(&[0, 0, 1, 2, 3]) {
            steps.insert(self.rng.usize(..=steps.len()), self.pick(&endings));
        }
    }

    /// Up to `most` calls of every kind, for one thread of a race.
    pub(super) fn racing_steps(&mut self, handle: Handle, most: usize) -> Vec<Step> {
        let waits = waiting(&[Wait::Brief, Wait::Block, Wait::Await]);
        let tries = [TRY_PUSH, TRY_POP, TRY_PUSH, TRY_POP];
        let menu = self.menu(&[handle], &tries, &[&waits, QUESTIONS, IN_BULK, ENDINGS]);
        let count = self.rng.usize(1..=most);
        self.steps(&menu, count)
    }

    /// Each way of making a future that the subject offers.
    pub(super) fn starts(&self) -> Vec<Step> {
        self.offered(STARTS.iter().flat_map(|&op| [P.does(op), C.does(op)]))
    }

    fn any_item(&mut self) -> ItemKind {
        self.pick(&[ItemKind::Plain, ItemKind::Plain, ItemKind::ZeroSized, ItemKind::Large])
    }

    fn future_steps(&mut self, count: usize) -> (Vec<Handle>, Vec<Step>) {
        let handles = self.both_sides(4);
        let tries = [TRY_PUSH, TRY_POP, TRY_PUSH, TRY_POP, Op::Len];
        let sometimes = [STARTS, STARTS, POLLS, POLLS, HELD, IN_BULK, &tries];
        let mut menu = self.menu(&handles, &[Op::Poll], &sometimes);
        menu.extend([P.does(Op::Settle), C.does(Op::Settle)]);
        let steps = self.steps(&menu, count);
        (handles, steps)
    }
}

pub(super) fn sequences(generator: &mut Generator<'_>) {
    generator.draw([200, 3_000, 50_000], |generator| Script {
        item: generator.any_item(),
        ..generator.sequence()
    });
}

pub(super) fn panics(generator: &mut Generator<'_>) {
    sequential::panics(generator);
    generator.draw([100, 1_500, 20_000], |generator| {
        let script = generator.sequence();
        // The latest items are the likeliest to be still queued.
        let last = script.items().max(1);
        Script {
            panicking_item: Some(generator.rng.u32(last.saturating_sub(8).max(1)..=last)),
            ..script
        }
    });
}

pub(super) fn futures(generator: &mut Generator<'_>) {
    generator.draw([1_000, 20_000, 300_000], |generator| {
        let (capacity, full) = generator.pick(&generator.capacities(&[0, 1, 1, 2, 3], 1));
        let mut script = prepared(capacity, 0, generator.pick(&[0, full]));
        let count = generator.rng.usize(2..=30);
        let (handles, mut steps) = generator.future_steps(count);
        generator.sprinkle_endings(&handles, &mut steps);
        steps.push(P.does(Op::Settle));
        script.before.push(Block::once(steps));
        script.after = vec![C.does(TRY_POP); generator.pick(&[0, full.min(3) + 1])];
        Script { item: generator.any_item(), ..script }
    });
}

/// A wait list goes wrong only after several arrivals and departures, which an even mix of calls
/// seldom brings together.
pub(super) fn waiters(generator: &mut Generator<'_>) {
    let starts = generator.starts();
    generator.draw([300, 5_000, 100_000], |generator| {
        let (capacity, full) = generator.pick(&generator.capacities(&[0, 1, 2, 3], 0));
        let start = generator.pick(&starts);
        let (items, serve) =
            if start.handle == P { (full, C.does(TRY_POP)) } else { (0, P.does(TRY_PUSH)) };
        let most = generator.rng.usize(2..=4);
        let waiters = generator.handles(start.handle.side(), most);
        let mut steps = Vec::new();
        for _ in 0..generator.rng.usize(4..=40) {
            let waiter = generator.pick(&waiters);
            match generator.rng.u8(..16) {
                0..8 => steps.extend([waiter.does(start.op), waiter.does(Op::Poll)]),
                8..13 => steps.push(waiter.does(Op::Release)),
                13 => steps.push(serve),
                _ => steps.extend([serve, P.does(Op::Settle)]),
            }
        }
        steps.extend(waiters.iter().flat_map(|_| [serve, P.does(Op::Settle)]));
        let mut script = prepared(capacity, 0, items);
        script.before.push(Block::once(steps));
        script
    });
}

/// Random calls, with a count of the items that are left after each.
pub(super) fn drops(generator: &mut Generator<'_>) {
    generator.draw([100, 1_000, 20_000], |generator| {
        let mut script = generator.sequence();
        let steps = script.before.pop().into_iter().flat_map(|block| block.steps);
        let consumers = generator.handles(Side::Consumer, 2);
        let steps = steps.chain(consumers.into_iter().map(|consumer| consumer.does(Op::Drop)));
        let counted = steps.flat_map(|step| [step, P.does(Op::CountAlive)]);
        script.before.push(Block::once(counted.collect()));
        script
    });
}

pub(super) fn races(generator: &mut Generator<'_>) {
    generator.draw([4, 16, 200], |generator| {
        let mut script = generator.start(&[0, 1, 2, 3]);
        let mut handles = generator.both_sides(2);
        generator.rng.shuffle(&mut handles);
        handles.truncate(3);
        for &handle in &handles {
            script.threads.push(generator.racing_steps(handle, 6 / handles.len()));
        }
        script.after = vec![C.does(TRY_POP); generator.pick(&[0, 4])];
        script
    });
}
