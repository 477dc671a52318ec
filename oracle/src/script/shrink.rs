use super::{Block, Op, Script, Step, Wait};
use crate::{ItemKind, Subject};

/// Makes a failing script smaller for as long as `still_fails` agrees, trying at most `attempts`
/// scripts, all of which the subject admits.
pub fn shrink(
    subject: &Subject,
    mut script: Script,
    mut attempts: usize,
    mut still_fails: impl FnMut(&Script) -> bool,
) -> Script {
    let mut tried = rustc_hash::FxHashSet::default();
    // After a success the search goes on from the same place, and stops after a full idle round.
    let mut place = 0;
    loop {
        let mut candidates: Vec<(usize, Script)> =
            smaller(&script).into_iter().enumerate().collect();
        let count = candidates.len();
        candidates.rotate_left(place.min(count));
        let success = candidates.into_iter().find(|(_, candidate)| {
            if attempts == 0 || !subject.admits(candidate) || !tried.insert(candidate.clone()) {
                return false;
            }
            attempts -= 1;
            still_fails(candidate)
        });
        match success {
            Some(smaller) => (place, script) = smaller,
            None => return script,
        }
    }
}

/// Scripts that are one change simpler, the boldest changes first.
fn smaller(script: &Script) -> Vec<Script> {
    let mut candidates = Vec::new();
    let mut offer = |change: &dyn Fn(&mut Script)| {
        let mut candidate = script.clone();
        change(&mut candidate);
        candidate.before.retain(|block| block.times > 0 && !block.steps.is_empty());
        candidate.threads.retain(|steps| !steps.is_empty());
        if candidate != *script {
            candidates.push(candidate);
        }
    };
    offer(&|script| script.offset %= 256);
    for fewer in halvings(script.offset as usize) {
        offer(&|script| script.offset -= fewer as u32);
    }
    for (index, block) in script.before.iter().enumerate() {
        for fewer in halvings(block.times as usize) {
            offer(&|script| script.before[index].times -= fewer as u32);
        }
    }
    let lengths: Vec<usize> = lists(&mut script.clone()).map(|steps| steps.len()).collect();
    for (list, &length) in lengths.iter().enumerate() {
        for size in halvings(length) {
            for start in (0..length).step_by(size) {
                offer(&|script| drop(nth(script, list).drain(start..length.min(start + size))));
            }
        }
    }
    // A blocking call can often go only together with the call that feeds it.
    let racing = script.before.len()..script.before.len() + script.threads.len();
    for one in racing.clone() {
        for other in one + 1..racing.end {
            offer(&|script| [one, other].iter().for_each(|&list| _ = nth(script, list).pop()));
        }
    }
    for (list, &length) in lengths.iter().enumerate() {
        for place in 0..length {
            offer(&|script| simplify(&mut nth(script, list)[place]));
        }
    }
    for capacity in [1, 2, 3].into_iter().filter(|&capacity| capacity < script.capacity) {
        offer(&|script| script.capacity = capacity);
    }
    offer(&|script| script.item = ItemKind::Plain);
    offer(&|script| script.panicking_item = None);
    offer(&|script| *script = script.clone().with_needed_handles());
    if let [only] = script.threads.as_slice() {
        offer(&|script| {
            script.before.push(Block::once(only.clone()));
            script.threads.clear();
        });
    }
    candidates
}

/// `count`, half of it, a quarter, and so on down to 1.
fn halvings(count: usize) -> impl Iterator<Item = usize> {
    std::iter::successors(Some(count), |size| Some(size / 2)).take_while(|&size| size > 0)
}

fn lists(script: &mut Script) -> impl Iterator<Item = &mut Vec<Step>> {
    let before = script.before.iter_mut().map(|block| &mut block.steps);
    before.chain(&mut script.threads).chain([&mut script.after])
}

fn nth(script: &mut Script, list: usize) -> &mut Vec<Step> {
    lists(script).nth(list).expect("the lists were counted on the same script")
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
        simplest => simplest,
    };
}
