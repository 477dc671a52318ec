//! A stack: a value can be at the bottom if each of its calls has a slot that no other value stays
//! throughout. Taking such a value away frees more slots, until none is left or none can go.

use super::cover::{Countdown, Owners, Waiting};
use super::problem::{Item, Place, Placement, Problem, Suspects, Window};
use super::slot_set::SlotSet;

/// The rank of a value that is pushed and popped within one slot. Empty results have rank 0.
const PASSING: u32 = 1;

pub(super) fn place(problem: &Problem) -> Result<Placement, Suspects> {
    let mut peeling = Peeling::new(problem);
    let counts = cover_counts(problem);
    let mut free = Countdown::new(counts.iter().copied());
    let mut lone = (!problem.peeks.is_empty()).then(|| Lone::new(problem, &counts));
    drop(counts);
    let mut waiting = peeling.waiting();
    let (mut slots, mut calls) = (Vec::new(), Vec::new());

    let mut is_first = true;
    loop {
        free.take_due(&mut slots);
        for slot in slots.drain(..) {
            waiting.take(0..waiting.len(), slot, &mut calls);
            calls.drain(..).for_each(|call| peeling.give(call, slot));
        }
        if std::mem::take(&mut is_first) {
            peeling.place_empties()?;
        }
        if let Some(Lone { countdown, owners, peeks }) = &mut lone {
            countdown.take_due(&mut slots);
            for slot in slots.drain(..) {
                // A slot that nothing covers names item 0, whose peeks may have it as well as any.
                peeks.take(problem.items[owners.of(slot) as usize].peeks(), slot, &mut calls);
                calls.drain(..).for_each(|call| peeling.give(call, slot));
            }
        }
        if peeling.ready.is_empty() {
            return peeling.finish();
        }
        while let Some(id) = peeling.ready.pop() {
            peeling.settle(id as usize);
            let certain = problem.items[id as usize].certain();
            free.lower(certain.clone());
            if let Some(lone) = &mut lone {
                lone.countdown.lower(certain.clone());
                lone.owners.flip(certain, id);
            }
        }
    }
}

/// For each slot, how many values stay throughout it.
fn cover_counts(problem: &Problem) -> Vec<i32> {
    let mut counts = vec![0; problem.slots as usize];
    for certain in problem.items.iter().map(Item::certain).filter(|slots| !slots.is_empty()) {
        counts[certain.start as usize] += 1;
        counts[certain.end as usize] -= 1;
    }
    (1..counts.len()).for_each(|slot| counts[slot] += counts[slot - 1]);
    counts
}

/// Finds the slots that one value alone stays throughout, which its own peeks may have.
struct Lone {
    countdown: Countdown,
    owners: Owners,
    /// In a group for each item.
    peeks: Waiting,
}

impl Lone {
    fn new(problem: &Problem, counts: &[i32]) -> Self {
        let first_call = 2 * problem.items.len() as u32;
        let mut peeks: Vec<(Window, u32)> =
            problem.peeks.iter().copied().zip(first_call..).collect();
        let mut owners = Owners::new(problem.slots);
        for (id, item) in (0..).zip(&problem.items) {
            peeks[item.peeks()].sort_unstable_by_key(|(window, _)| window.start);
            owners.flip(item.certain(), id);
        }
        let countdown = Countdown::new(counts.iter().map(|count| count - 1));
        Self { countdown, owners, peeks: Waiting::new(peeks) }
    }
}

/// Item `i` has calls `2 * i` and `2 * i + 1`. The peeks' numbers follow those of all the items.
struct Peeling<'a> {
    problem: &'a Problem<'a>,
    placement: Placement,
    /// For each peek, its item, until it has a slot.
    peeked: Vec<Option<u32>>,
    /// For each item, how many of its calls have no slot yet.
    lacking: Vec<u32>,
    /// The items whose calls all have slots, and that are still to be taken away.
    ready: Vec<u32>,
    /// The slots of the calls of those taken away. No later value may stay across one.
    cuts: SlotSet,
    rank: u32,
}

impl<'a> Peeling<'a> {
    fn new(problem: &'a Problem) -> Self {
        let mut placement = Placement::blank(problem);
        let mut peeked = vec![None; problem.peeks.len()];
        let mut lacking = vec![0; problem.items.len()];
        for (id, item) in problem.items.iter().enumerate() {
            if problem.is_empty_result(id) {
                lacking[id] = 1;
            } else if item.pop.start <= item.push.end {
                let slot = item.pop.start;
                placement.items[id] = Place { push: slot, pop: slot, rank: PASSING };
                placement.peeks[item.peeks()].fill(slot);
            } else {
                lacking[id] = 2 + item.peeks().len() as u32;
                peeked[item.peeks()].fill(Some(id as u32));
            }
        }
        let cuts = SlotSet::empty(problem.slots);
        Self { problem, placement, peeked, lacking, ready: Vec::new(), cuts, rank: PASSING }
    }

    fn waiting(&self) -> Waiting {
        let Problem { items, peeks, .. } = self.problem;
        let mut windows = Vec::new();
        for (id, item) in (0..).zip(items).filter(|&(id, _)| self.lacking[id as usize] > 0) {
            windows.push((item.pop, 2 * id + 1));
            if !self.problem.is_empty_result(id as usize) {
                windows.push((item.push, 2 * id));
                windows.extend(item.peeks().map(|at| (peeks[at], (2 * items.len() + at) as u32)));
            }
        }
        windows.sort_unstable_by_key(|(window, _)| window.start);
        Waiting::new(windows)
    }

    /// Gives a call a slot in which no other remaining value is in its way.
    fn give(&mut self, call: u32, slot: u32) {
        let id = match (call as usize).checked_sub(2 * self.problem.items.len()) {
            Some(peek) => {
                let Some(id) = self.peeked[peek].take() else { return };
                self.placement.peeks[peek] = slot;
                id
            }
            None => {
                let place = &mut self.placement.items[call as usize / 2];
                *(if call.is_multiple_of(2) { &mut place.push } else { &mut place.pop }) = slot;
                call / 2
            }
        };
        self.lacking[id as usize] -= 1;
        if self.lacking[id as usize] == 0 && !self.problem.is_empty_result(id as usize) {
            self.ready.push(id);
        }
    }

    /// An empty result lies below everything, so it needs a slot before any value is taken away.
    fn place_empties(&mut self) -> Result<(), Suspects> {
        let problem = self.problem;
        for id in (0..problem.items.len()).filter(|&id| problem.is_empty_result(id)) {
            if self.lacking[id] > 0 {
                let Window { start, end } = problem.items[id].pop;
                return Err(problem.meeting(start..end + 1).chain([id as u32]).collect());
            }
            self.cuts.insert(self.placement.items[id].pop);
        }
        Ok(())
    }

    /// Puts an item above those taken away, and between their nearest calls.
    fn settle(&mut self, id: usize) {
        let item = &self.problem.items[id];
        let from = self.cuts.previous(item.push.end).unwrap_or(0);
        let to = self.cuts.next(item.pop.start).unwrap_or(u32::MAX);
        let place = &mut self.placement.items[id];
        self.rank += 1;
        *place = Place { push: place.push.max(from), pop: place.pop.min(to), rank: self.rank };
        for slot in &mut self.placement.peeks[item.peeks()] {
            *slot = (*slot).clamp(from, to);
            (place.push, place.pop) = (place.push.min(*slot), place.pop.max(*slot));
            self.cuts.insert(*slot);
        }
        self.cuts.insert(place.push);
        self.cuts.insert(place.pop);
    }

    /// The placement, or the first run of remaining values that cover each other's calls.
    fn finish(self) -> Result<Placement, Suspects> {
        let certain = |id: u32| self.problem.items[id as usize].certain();
        let mut left: Suspects =
            (0..).zip(&self.lacking).filter(|(_, n)| **n > 0).map(|(id, _)| id).collect();
        left.sort_unstable_by_key(|&id| certain(id).start);
        let Some(mut end) = left.first().map(|&id| certain(id).end) else {
            return Ok(self.placement);
        };
        let joined = left.into_iter().take_while(|&id| {
            let joins = certain(id).start <= end;
            end = end.max(certain(id).end);
            joins
        });
        Err(joined.collect())
    }
}
