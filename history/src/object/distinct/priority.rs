//! A priority queue: a value can be seen only in a slot that no higher one stays throughout.

use super::problem::{Place, Placement, Problem, Suspects, Window};
use super::slot_set::SlotSet;

/// Places the items, which come by falling priority, each for as short a stay as it can have.
pub(super) fn place(problem: &Problem) -> Result<Placement, Suspects> {
    let mut placement = Placement::blank(problem);
    let mut free = SlotSet::full(problem.slots);
    for (id, item) in (0..).zip(&problem.items) {
        let hidden = |window: Window| -> Suspects {
            let higher = problem.meeting(window.start..window.end + 1).filter(|&other| other < id);
            higher.chain([id]).collect()
        };
        let first_free = |from, window: Window| free.next(from).filter(|&slot| slot <= window.end);
        let pop = first_free(item.pop.start, item.pop).ok_or_else(|| hidden(item.pop))?;
        let latest_push = pop.min(item.push.end);
        let mut push = latest_push;
        for at in item.peeks() {
            let window = problem.peeks[at];
            let last_free = || free.previous(window.end).filter(|&slot| slot >= window.start);
            let slot = first_free(latest_push.max(window.start), window).or_else(last_free);
            placement.peeks[at] = slot.ok_or_else(|| hidden(window))?;
            push = push.min(placement.peeks[at]);
        }
        free.remove(push + 1..pop);
        placement.items[id as usize] = Place { push, pop, rank: problem.items.len() as u32 - id };
    }
    Ok(placement)
}
