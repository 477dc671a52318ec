use super::{Block, Op, Script, Step, Wait};
use crate::shrink::{halvings, minimize};
use crate::{ItemKind, Subject};

const MOST_POPS_IN_LAP: usize = 2;
const MOST_UNROLLED: usize = 32;

/// Makes a failing script smaller for as long as `still_fails` agrees, trying at most `attempts`
/// scripts, all of which the subject admits.
pub fn shrink(
    subject: &Subject,
    script: Script,
    attempts: usize,
    still_fails: impl FnMut(&Script) -> bool,
) -> Script {
    minimize(script, attempts, smaller, |script| subject.admits(script), still_fails)
}

/// Scripts that are one change simpler, the boldest changes first.
fn smaller(script: &Script) -> Vec<Script> {
    let mut candidates = Vec::new();
    let mut offer = |change: &dyn Fn(&mut Script)| {
        let mut candidate = script.clone();
        change(&mut candidate);
        candidate.before.retain(|block| block.times > 0 && !block.steps.is_empty());
        candidate.threads.retain(|steps| !steps.is_empty());
        if candidate.threads.is_empty() && !script.threads.is_empty() {
            serialize(&mut candidate);
        }
        if candidate != *script {
            candidates.push(candidate);
        }
    };
    offer(&|script| script.offset %= 256);
    for (index, block) in script.before.iter().enumerate() {
        let pops = block.steps.iter().filter(|step| is_pop(step)).count().min(MOST_POPS_IN_LAP);
        for fewer in halvings(block.times as usize) {
            // Laps may matter only by moving the indices on, which the offset does in one line.
            for moved in 0..=pops {
                offer(&|script| {
                    script.before[index].times -= fewer as u32;
                    script.offset += (fewer * moved) as u32;
                });
            }
        }
    }
    offer(&unroll);
    offer(&retire_first_item);
    let lengths: Vec<usize> = script.clone().lists_mut().map(|steps| steps.len()).collect();
    for (list, &length) in lengths.iter().enumerate() {
        for size in halvings(length) {
            for start in (0..length).step_by(size) {
                offer(&|script| drop(nth(script, list).drain(start..length.min(start + size))));
            }
        }
    }
    // A blocking call can often go only together with the call that feeds it.
    let racing = script.before.len()..script.before.len() + script.racers().count();
    for one in racing.clone() {
        for other in one + 1..racing.end {
            offer(&|script| [one, other].iter().for_each(|&list| _ = nth(script, list).pop()));
        }
    }
    for (list, &length) in lengths.iter().enumerate() {
        for place in 0..length {
            offer(&|script| simplify(&mut nth(script, list)[place]));
            offer(&|script| nth(script, list)[place].variant = 0);
        }
    }
    for capacity in [1, 2, 3].into_iter().filter(|&capacity| capacity < script.capacity) {
        offer(&|script| script.capacity = capacity);
    }
    offer(&|script| script.item = ItemKind::Plain);
    offer(&|script| script.panicking_item = None);
    offer(&|script| *script = script.clone().with_needed_handles());
    // Last, as a smaller offset may need more calls to get to the same position.
    for fewer in halvings(script.offset as usize) {
        offer(&|script| script.offset -= fewer as u32);
    }
    if !script.threads.is_empty() {
        offer(&serialize);
    }
    candidates
}

/// Makes the calls of a race one after another, on the main thread.
fn serialize(script: &mut Script) {
    let mut steps: Vec<Step> = script.threads.drain(..).flatten().collect();
    steps.append(&mut script.main);
    // With no race, a future does not outlive the first lane.
    if script.steps().chain(&steps).any(|step| step.op.borrows()) {
        steps.append(&mut script.after);
    }
    script.before.extend((!steps.is_empty()).then(|| Block::once(steps)));
}

fn is_pop(step: &Step) -> bool {
    matches!(step.op, Op::Pop(_))
}

/// Writes out a few laps, so that each of their calls can go by itself.
fn unroll(script: &mut Script) {
    let calls = |block: &Block| block.times as usize * block.steps.len();
    if script.before.iter().map(calls).sum::<usize>() <= MOST_UNROLLED {
        let laps = script.before.iter().map(|block| block.steps.repeat(block.times as usize));
        script.before = vec![Block::once(laps.flatten().collect())];
    }
}

/// Moves the first item's push and pop into the offset.
fn retire_first_item(script: &mut Script) {
    if let [Block { times: 1, steps }] = script.before.as_mut_slice()
        && let Some(push) = steps.iter().position(|step| matches!(step.op, Op::Push(_)))
        && let Some(later) = steps[push..].iter().position(is_pop)
    {
        steps.remove(push + later);
        steps.remove(push);
        script.offset += 1;
    }
}

fn nth(script: &mut Script, list: usize) -> &mut Vec<Step> {
    script.lists_mut().nth(list).expect("the lists were counted on the same script")
}

fn simplify(step: &mut Step) {
    step.op = match step.op {
        Op::Push(_) | Op::Overwrite => Op::Push(Wait::No),
        Op::Pop(_) => Op::Pop(Wait::No),
        Op::PollNewWaker => Op::Poll,
        Op::PushBatch { items: items @ 2.., spare } => Op::PushBatch { items: items - 1, spare },
        Op::PushBatch { items, spare: spare @ 1.. } => Op::PushBatch { items, spare: spare - 1 },
        Op::PopBatch(items @ 2..) => Op::PopBatch(items - 1),
        Op::Discard(items @ 2..) => Op::Discard(items - 1),
        Op::PushAll(items @ 2..) => Op::PushAll(items - 1),
        Op::PopInto { most, kept: 1.., wait } => Op::PopInto { most, kept: 0, wait },
        Op::PopInto { most: most @ 2.., kept, wait } => Op::PopInto { most: most - 1, kept, wait },
        Op::StartPopInto { most, kept: 1.. } => Op::StartPopInto { most, kept: 0 },
        simplest => simplest,
    };
}

#[cfg(test)]
mod tests {
    use std::collections::VecDeque;

    use super::*;
    use crate::script::Handle::{Consumer, Producer};
    use crate::script::Lane;
    use crate::{Adapter, Contract, Item, Pop, Push};

    /// It is never run; only its contract is read.
    struct Unused;

    impl<T: Item> Adapter<T> for Unused {
        type Producer = ();
        type Consumer = ();
        const CONTRACT: Contract = Contract::STRICT;

        fn create(_capacity: usize) -> ((), ()) {
            ((), ())
        }
        fn try_push((): &mut (), _item: T) -> Push<T> {
            Push::Full
        }
        fn try_pop((): &mut ()) -> Pop<T> {
            Pop::Empty
        }
    }

    /// Whether the item at position 999 is popped with the next one behind it.
    fn pops_across_the_fault(script: &Script) -> bool {
        let (mut queued, mut next) = (VecDeque::new(), script.offset);
        let laps = script.blocks(Lane::Before);
        laps.flat_map(|(times, steps)| steps.repeat(times as usize)).any(|step| {
            if is_pop(&step) {
                return queued.pop_front() == Some(999) && !queued.is_empty();
            }
            if queued.len() < script.capacity {
                queued.push_back(next);
                next += 1;
            }
            false
        })
    }

    #[test]
    fn calls_that_only_move_the_indices_become_an_offset() {
        let push = Producer(0).does(Op::Push(Wait::No));
        let pop = Consumer(0).does(Op::Pop(Wait::No));
        let before = vec![
            Block { times: 16, steps: vec![push] },
            Block { times: 300, steps: vec![push, pop, push] },
        ];
        let script = Script { offset: 800, before, ..Script::new(16) };
        let shrunk = shrink(&Subject::new::<Unused>("unused"), script, 400, pops_across_the_fault);
        assert_eq!(shrunk.before, [Block::once(vec![push, push, pop])]);
        assert_eq!((shrunk.offset, shrunk.capacity), (999, 2));
    }
}
