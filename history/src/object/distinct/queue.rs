//! A queue: a value can be the oldest if its push can be the first, and so can its peeks and pop.

use std::collections::BTreeSet;
use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;

use super::problem::{Item, Place, Placement, Problem, Suspects, Window};
use super::slot_set::SlotSet;
use crate::search::ThreadOrder;

/// Takes out an item that can be the oldest, again and again. Pops keep the order of `threads`.
pub(super) fn place(problem: &Problem, threads: &ThreadOrder) -> Result<Placement, Suspects> {
    let items = with_empties_fixed(problem)?;
    let first_seen_by = |item: &Item| {
        problem.peeks[item.peeks()].iter().fold(item.pop.end, |end, peek| end.min(peek.end))
    };
    let by = |key: &dyn Fn(&Item) -> u32| {
        items.iter().map(key).zip(0..).collect::<BTreeSet<(u32, u32)>>()
    };
    let (mut push_ends, mut seen_by) = (by(&|item| item.push.end), by(&first_seen_by));
    let mut push_starts = by(&|item| item.push.start).into_iter().peekable();

    // Each pop waits for the nearest one before it in its thread that is in the problem.
    let tied = |pop: u32| threads.previous(pop).or(threads.next(pop)).is_some();
    let of_pop: FxHashMap<u32, u32> = (problem.stays.iter().map(|stay| stay.pop).zip(0..))
        .filter(|&(pop, _)| tied(pop))
        .collect();
    let mut follower = FxHashMap::default();
    let mut obstacles = vec![1_u8; items.len()];
    for (&pop, &id) in &of_pop {
        let mut earlier = std::iter::successors(threads.previous(pop), |&at| threads.previous(at));
        if let Some(&leader) = earlier.find_map(|at| of_pop.get(&at))
            && let Entry::Vacant(entry) = follower.entry(leader)
        {
            entry.insert(id);
            obstacles[id as usize] += 1;
        }
    }

    // The items that only a peek or pop of another can be in the way of, by the start of their pop.
    let mut candidates = BTreeSet::new();
    let mut clear = |id: u32, candidates: &mut BTreeSet<(u32, u32)>| {
        obstacles[id as usize] -= 1;
        if obstacles[id as usize] == 0 {
            candidates.insert((items[id as usize].pop.start, id));
        }
    };
    let mut placement = Placement::blank(problem);
    let mut previous = Place::default();
    while let (Some(&(push_by, _)), Some(&(due_by, due))) = (push_ends.first(), seen_by.first()) {
        while let Some((_, id)) = push_starts.next_if(|&(start, _)| start <= push_by) {
            clear(id, &mut candidates);
        }
        let others_by = seen_by.iter().nth(1).map_or(u32::MAX, |&(end, _)| end);
        let own = (items[due as usize].pop.start, due);
        let oldest = (candidates.first().filter(|&&(start, _)| start <= due_by))
            .or_else(|| candidates.get(&own).filter(|&&(start, _)| start <= others_by));
        let Some(&(start, id)) = oldest else {
            let mut left: Suspects = push_ends.into_iter().map(|(_, id)| id).collect();
            left.sort_unstable();
            return Err(left);
        };
        let item = &items[id as usize];
        candidates.remove(&(start, id));
        push_ends.remove(&(item.push.end, id));
        seen_by.remove(&(first_seen_by(item), id));
        follower.get(&id).inspect(|&&next| clear(next, &mut candidates));

        let push = item.push.start.max(previous.push);
        let is_oldest_from = push.max(previous.pop);
        for at in item.peeks() {
            placement.peeks[at] = problem.peeks[at].start.max(is_oldest_from);
        }
        previous = Place { push, pop: start.max(is_oldest_from), rank: previous.rank + 1 };
        placement.items[id as usize] = previous;
    }
    Ok(placement)
}

/// The items, with each empty result as a value that comes and goes in the last slot that it can.
fn with_empties_fixed(problem: &Problem) -> Result<Vec<Item>, Suspects> {
    let mut free = SlotSet::full(problem.slots);
    problem.items.iter().for_each(|item| free.remove(item.certain()));
    let mut items = problem.items.clone();
    for (id, item) in items.iter_mut().enumerate().filter(|(id, _)| problem.is_empty_result(*id)) {
        let Window { start, end } = item.pop;
        let Some(slot) = free.previous(end).filter(|&slot| slot >= start) else {
            return Err(problem.meeting(start..end + 1).chain([id as u32]).collect());
        };
        let window = Window { start: slot, end: slot };
        (item.push, item.pop) = (window, window);
    }
    Ok(items)
}
