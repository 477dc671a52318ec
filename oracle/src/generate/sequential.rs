//! Scripts for one thread that go through states in order. Most defects need no second thread.

use super::{C, Generator, P, TRY_POP, TRY_PUSH, prepared};
use crate::Script;
use crate::script::{Block, Op, Step, Wait};

pub(super) const CAPACITIES: &[usize] = &[0, 1, 2, 3, 16, 256];
/// Enough items to cross the segments of an unbounded queue.
const MANY: usize = 70;
const WRAP_8: usize = 1 << 8;
const WRAP_16: usize = 1 << 16;

fn questions(generator: &Generator<'_>) -> Vec<Step> {
    generator.offered([P.does(Op::Len), C.does(Op::Len), P.does(Op::IsFull), C.does(Op::IsEmpty)])
}

/// Holds the queue at one level while its indices move on, one position at a time.
pub(super) fn positions(generator: &mut Generator<'_>) {
    let questions = questions(generator);
    let look = generator.offered([C.does(Op::Iterate)]);
    let overwrite = generator.offered([P.does(Op::Overwrite)]);
    let (push, pop) = (P.does(TRY_PUSH), C.does(TRY_POP));
    for (capacity, full) in generator.capacities(CAPACITIES, MANY) {
        let is_bounded = generator.subject.contract.room(capacity) != Some(crate::Room::Unbounded);
        let refused = if is_bounded { &[push][..] } else { &[] };
        let around_empty = [&[pop], &questions[..], &[push], &questions, &look, &[pop]].concat();
        let around_full = [refused, &questions, &[pop], &questions, &[push]].concat();
        let in_between = [&[push], &questions[..], &look, &[pop]].concat();
        let evicting = if is_bounded { overwrite.clone() } else { Vec::new() };
        let levels = [
            (0, around_empty),
            (full, around_full),
            (full.div_ceil(2).min(full.saturating_sub(1)), in_between),
            (full, evicting),
        ];
        for (items, steps) in levels.into_iter().filter(|(_, steps)| !steps.is_empty()) {
            let before_wrap_16 = WRAP_16.saturating_sub(full + 4);
            for (offset, laps) in [(0, WRAP_8 + 2 * full + 2), (before_wrap_16, 2 * full + 8)] {
                let mut script = prepared(capacity, offset, items);
                script.before.push(Block { times: laps as u32, steps: steps.clone() });
                script.before.push(Block { times: items as u32 + 1, steps: vec![pop] });
                generator.offer(script);
            }
        }
    }
}

pub(super) fn leftovers(generator: &mut Generator<'_>) {
    for (capacity, full) in generator.capacities(CAPACITIES, MANY) {
        let around_wrap_16 =
            generator.settings.profile.pick(0..0, WRAP_16 - 1..WRAP_16, WRAP_16 - 3..WRAP_16 + 2);
        let step = generator.settings.profile.pick(5, 1, 1);
        for offset in (0..=WRAP_8 + 2).step_by(step).chain(around_wrap_16) {
            for items in [full.min(1), full] {
                let mut script = prepared(capacity, offset, items);
                if offset % 2 == 1 {
                    script.after.push(C.does(Op::Drop));
                }
                generator.offer(script);
            }
        }
    }
}

/// Each push and pop, twice, on an empty, a part-filled and a full queue, after each way of ending.
pub(super) fn endings(generator: &mut Generator<'_>) {
    let endings = [
        None,
        Some(P.does(Op::Close)),
        Some(C.does(Op::Close)),
        Some(P.does(Op::Drop)),
        Some(C.does(Op::Drop)),
    ];
    let pushes = Wait::ALL.map(|wait| P.does(Op::Push(wait)));
    let pops = Wait::ALL.map(|wait| C.does(Op::Pop(wait)));
    let others = [
        P.does(Op::Overwrite),
        P.does(Op::PushBatch { items: 2, spare: 0 }),
        P.does(Op::PushAll(2)),
        C.does(Op::PopBatch(2)),
    ];
    let into_buffers = [Wait::No, Wait::Block, Wait::Await]
        .into_iter()
        .flat_map(|wait| [0, 1, 3].map(|kept| C.does(Op::PopInto { most: 2, kept, wait })));
    let calls = generator.offered(pushes.into_iter().chain(pops).chain(others).chain(into_buffers));
    for (capacity, full) in generator.capacities(&[0, 1, 2, 3], 3) {
        for items in [0, full.min(1), full] {
            for ending in endings {
                for (&call, times) in
                    calls.iter().flat_map(|call| [(call, 1), (call, items.min(3) + 2)])
                {
                    let mut script: Script = prepared(capacity, 0, items);
                    script
                        .before
                        .push(Block::once(ending.into_iter().chain(vec![call; times]).collect()));
                    script
                        .before
                        .push(Block { times: items as u32 + 2, steps: vec![C.does(TRY_POP)] });
                    generator.offer(script);
                }
            }
        }
    }
}

/// Each call that drops queued items, with each of them the one that panics, whether or not they
/// lie across the end of the buffer.
pub(super) fn panics(generator: &mut Generator<'_>) {
    let droppers = generator.offered([
        C.does(Op::Drop),
        C.does(Op::Clear),
        C.does(Op::Close),
        P.does(Op::Close),
        C.does(Op::Discard(2)),
        C.does(Op::Discard(3)),
        C.does(Op::PopBatch(3)),
        P.does(Op::Overwrite),
    ]);
    for (capacity, full) in generator.capacities(&[1, 3, 4], 3) {
        let items = full.min(4);
        for offset in [0, full.saturating_sub(2), full.saturating_sub(1)] {
            for (&call, item) in
                droppers.iter().flat_map(|call| (1..=items).map(move |n| (call, n)))
            {
                let mut script = prepared(capacity, offset, items);
                script.before.push(Block::once(vec![call]));
                generator.offer(Script { panicking_item: Some(item as u32), ..script });
            }
        }
    }
}
