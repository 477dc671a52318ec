//! Finds a few calls that are a violation by themselves, and confirms them with the plain search.
//!
//! Leaving out a "full" or an "empty" only makes a history easier to explain. Leaving out an item
//! does too, if each remaining call is told how many of those left out must have been queued during
//! it, and how many may have been. So an excerpt that has no order proves that the whole has none.

#[cfg(test)]
mod tests;

use evidence::FindingKind;

use super::items::{Item, Items};
use super::plain::{self, Hints, Omitted, Outcome};
use super::schedule::{NEVER, NONE, Schedule, Window};
use super::show::Violation;
use super::{Op, Request};
use crate::shrink::shrink;

/// The most steps spent on looking for an excerpt, and again on shrinking it.
pub(super) const STEPS: u64 = 20_000_000;
/// The most steps spent on one excerpt.
const STEPS_EACH: u64 = 1_000_000;
/// The most parts that an excerpt starts with.
const MAX_PARTS: usize = 400;
/// Items that an excerpt only counts are shown after all, if there are no more than this.
const MAX_RESTORED: usize = 4;
/// The most calls shown around a dead end for which no excerpt was found.
const MAX_NEIGHBOURS: usize = 16;

/// Where to look, in turn: the calls within so many ticks of the dead end, and then, so many times
/// over, those as near to the other ends of their items' stays.
const REACHES: [(u32, u32); 12] = [
    (0, 0),
    (2, 0),
    (1, 1),
    (6, 0),
    (3, 1),
    (2, 2),
    (16, 0),
    (8, 1),
    (3, 3),
    (48, 0),
    (6, 3),
    (24, 1),
];

/// What an excerpt has or lacks as a whole.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Part {
    /// A slot that moves no item.
    Call(u32),
    /// An item, with the calls that push and claim it.
    Item(u32),
}

/// A violation that is proved by a few calls near `tick`, if one is found within `steps`.
pub(super) fn explain(items: &Items, tick: u32, steps: &mut u64) -> Option<Violation> {
    let floor = steps.saturating_sub(STEPS);
    let whole = (NEVER, 0);
    for (radius, hops) in REACHES.into_iter().chain([whole]) {
        if *steps <= floor {
            break;
        }
        let Some(parts) = parts_near(items, tick, radius, hops) else { continue };
        let builder = ExcerptBuilder::new(items, &parts);
        if builder.excerpt(&parts).refute(steps).is_some() {
            return Some(builder.describe(&builder.shrink(parts)));
        }
    }
    None
}

/// Checks a rule's claim that these items, and this call if any, have no order.
pub(super) fn confirm(items: &Items, shown: &[&Item], call: Option<u32>) {
    let ids = shown.iter().map(|item| Part::Item(items.links[item.pushed_by as usize].gives));
    let mut parts: Vec<Part> = ids.chain(call.map(Part::Call)).collect();
    parts.sort_unstable();
    let excerpt = ExcerptBuilder::new(items, &parts).excerpt(&parts);
    let hints = Hints { follows: Vec::new(), ..excerpt.hints };
    let outcome = plain::search(&excerpt.schedule, &hints, &mut { STEPS_EACH });
    assert!(!matches!(outcome, Outcome::Found(_)), "the plain search contradicts a rule");
}

/// The violation of a history that was searched in full and has no order past `tick`.
pub(super) fn dead_end(schedule: &Schedule, tick: u32) -> Violation {
    let distance = |slot: u32| {
        let Window { start, end } = schedule.window(slot);
        (start.saturating_sub(tick).max(tick.saturating_sub(end)), end.abs_diff(tick))
    };
    let mut near: Vec<u32> = schedule.ids().collect();
    near.sort_by_key(|&slot| distance(slot));
    near.truncate(MAX_NEIGHBOURS);
    let message = format!(
        "no order of the whole history gives its results; every attempt fails by about {}, \
         which is shown with its neighbours",
        schedule.cite(near[0])
    );
    Violation::new(FindingKind::NotLinearizable, message, near[0], &near)
}

fn parts_near(items: &Items, tick: u32, radius: u32, hops: u32) -> Option<Vec<Part>> {
    let around =
        |tick: u32| Window { start: tick.saturating_sub(radius), end: tick.saturating_add(radius) };
    let mut centres = vec![tick];
    let mut parts = Vec::new();
    for _ in 0..=hops {
        centres.sort_unstable();
        centres.dedup();
        parts.clear();
        for (slot, link) in (0..).zip(&items.links) {
            let window = items.schedule.window(slot);
            let next = centres.partition_point(|&centre| around(centre).precedes(window));
            let Some(&centre) = centres.get(next) else { continue };
            if around(centre).overlaps(window) {
                let moved = [link.gives, link.takes].into_iter().filter(|&id| id != NONE);
                let idle = (link.gives, link.takes) == (NONE, NONE);
                parts.extend(moved.map(Part::Item).chain(idle.then_some(Part::Call(slot))));
                if parts.len() > 2 * MAX_PARTS {
                    return None;
                }
            }
        }
        parts.sort_unstable();
        parts.dedup();
        let ends = parts.iter().flat_map(|&part| slots_of(items, part)).flat_map(|slot| {
            let Window { start, end } = items.schedule.window(slot);
            [start, end]
        });
        centres.extend(ends.filter(|&tick| tick != NEVER));
    }
    Some(parts).filter(|parts| parts.len() <= MAX_PARTS)
}

fn slots_of(items: &Items, part: Part) -> impl Iterator<Item = u32> + use<> {
    let slots = match part {
        Part::Call(slot) => [slot, NONE],
        Part::Item(id) => [items.all[id as usize].pushed_by, items.all[id as usize].popped_by],
    };
    slots.into_iter().filter(|&slot| slot != NONE)
}

/// What it takes to cut excerpts from one set of parts.
struct ExcerptBuilder<'a> {
    items: &'a Items<'a>,
    /// The closes that can have been the first.
    closes: Vec<u32>,
    /// For the parts' slots, in order: the slot, and the items that must and may be queued in it.
    queued: Vec<(u32, Omitted)>,
}

struct Excerpt<'a> {
    /// The slots of the whole schedule that it has, in order.
    slots: Vec<u32>,
    schedule: Schedule<'a>,
    hints: Hints,
}

impl Excerpt<'_> {
    /// The slot of the whole schedule that no order gets past, if the plain search proves that.
    fn refute(&self, steps: &mut u64) -> Option<u32> {
        let allowed = STEPS_EACH.min(*steps);
        let mut left = allowed;
        let outcome = plain::search(&self.schedule, &self.hints, &mut left);
        *steps -= allowed - left;
        if let Outcome::Refuted(own) = outcome { Some(self.slots[own as usize]) } else { None }
    }
}

impl<'a> ExcerptBuilder<'a> {
    fn new(items: &'a Items, parts: &[Part]) -> Self {
        let schedule = items.schedule;
        let is_close = |slot: &u32| schedule.call(*slot).op.request() == Request::Close;
        let mut closes: Vec<u32> = schedule.ids().filter(is_close).collect();
        let closed_by = closes.iter().map(|&slot| schedule.window(slot).end).min().unwrap_or(NEVER);
        closes.retain(|&slot| schedule.window(slot).start <= closed_by);

        let mut slots: Vec<u32> = parts.iter().flat_map(|&part| slots_of(items, part)).collect();
        slots.retain(|&slot| schedule.call(slot).op.request() != Request::Pop);
        slots.sort_unstable();
        slots.dedup();
        let count = |slot| {
            let window = schedule.window(slot);
            let begun =
                &items.all[..items.all.partition_point(|item| item.push.start <= window.end)];
            let least = begun.iter().filter(|item| item.spans(window)).count();
            let most = begun.iter().filter(|item| item.may_meet(window)).count();
            (slot, Omitted { least, most, ..Omitted::default() })
        };
        Self { items, closes, queued: slots.into_iter().map(count).collect() }
    }

    /// The excerpt of `parts`, which must be sorted.
    fn excerpt(&self, parts: &[Part]) -> Excerpt<'a> {
        let (items, whole) = (self.items, self.items.schedule);
        let shown: Vec<&Item> = parts
            .iter()
            .filter_map(
                |part| if let Part::Item(id) = part { items.all.get(*id as usize) } else { None },
            )
            .collect();
        let mut slots: Vec<u32> = parts.iter().flat_map(|&part| slots_of(items, part)).collect();
        // These could excuse a call, so it would be unfair to leave them out.
        if slots.iter().any(|&slot| whole.call(slot).op.saw_closed()) {
            slots.extend(&self.closes);
        }
        if shown.iter().any(|item| !item.is_claimed()) {
            let ends = slots.iter().map(|&slot| whole.window(slot).end);
            let last = ends.filter(|&end| end != NEVER).max().unwrap_or(0);
            slots.extend(items.removers.iter().filter(|&&slot| whole.window(slot).start <= last));
        }
        slots.sort_unstable();
        slots.dedup();

        let omitted = slots.iter().map(|&slot| self.omitted(slot, parts, &shown)).collect();
        let mut follows = vec![Vec::new(); slots.len()];
        let place = |item: &Item| slots.partition_point(|&slot| slot < item.pushed_by);
        for later in &shown {
            let earlier = shown.iter().filter(|earlier| earlier.pop.precedes(later.pop));
            follows[place(later)] = earlier.map(|earlier| place(earlier) as u32).collect();
        }
        let calls = slots.iter().map(|&slot| whole.slots[slot as usize].call as usize);
        Excerpt {
            schedule: Schedule::new(whole.history, calls),
            slots,
            hints: Hints { omitted, follows },
        }
    }

    fn omitted(&self, slot: u32, parts: &[Part], shown: &[&Item]) -> Omitted {
        let link = self.items.links[slot as usize];
        let lacks = |id: u32| id != NONE && parts.binary_search(&Part::Item(id)).is_err();
        let window = self.items.schedule.window(slot);
        let (least, most) = match self.queued.binary_search_by_key(&slot, |(slot, _)| *slot) {
            Ok(at) => (
                self.queued[at].1.least - shown.iter().filter(|item| item.spans(window)).count(),
                self.queued[at].1.most - shown.iter().filter(|item| item.may_meet(window)).count(),
            ),
            Err(_) => (0, self.items.all.len() - shown.len()),
        };
        Omitted { least, most, given: lacks(link.gives), taken: lacks(link.takes) }
    }

    /// As few of `parts` as still have no order.
    fn shrink(&self, parts: Vec<Part>) -> Vec<Part> {
        let mut steps = STEPS;
        shrink(parts, |rest| (steps > 0).then(|| self.excerpt(rest).refute(&mut steps).is_some()))
    }

    /// The items outside `parts` that count for one of its pushes, if they are few.
    fn few_counted(&self, parts: &[Part]) -> Option<Vec<Part>> {
        let (items, schedule) = (self.items, self.items.schedule);
        let mut slots: Vec<u32> = parts.iter().flat_map(|&part| slots_of(items, part)).collect();
        slots.retain(|_| schedule.history.capacity().is_some());
        let counts = |item: &Item| {
            slots.iter().any(|&slot| match schedule.call(slot).op {
                Op::Pushed(_) => item.spans(schedule.window(slot)),
                Op::Full(_) | Op::Evicted { .. } => item.may_meet(schedule.window(slot)),
                _ => false,
            })
        };
        let counted = (0..).zip(&items.all).filter(|(_, item)| counts(item));
        let outside = counted.map(|(id, _)| Part::Item(id)).filter(|part| !parts.contains(part));
        Some(outside.take(MAX_RESTORED + 1).collect::<Vec<_>>())
            .filter(|few| few.len() <= MAX_RESTORED)
    }

    fn describe(&self, parts: &[Part]) -> Violation {
        // Values that are shown are easier to follow than values that are counted.
        let mut fuller = [parts, &self.few_counted(parts).unwrap_or_default()].concat();
        fuller.sort_unstable();
        let excerpts =
            [ExcerptBuilder::new(self.items, &fuller).excerpt(&fuller), self.excerpt(parts)];
        let (excerpt, culprit) = excerpts
            .iter()
            .find_map(|excerpt| Some((excerpt, excerpt.refute(&mut { STEPS_EACH })?)))
            .expect("these parts were refuted before");

        let whole = self.items.schedule;
        let remarks: Vec<(u32, String)> = (excerpt.slots.iter().zip(&excerpt.hints.omitted))
            .filter(|_| whole.history.capacity().is_some())
            .filter_map(|(&slot, omitted)| Some((slot, remark(whole.call(slot).op, omitted)?)))
            .collect();
        let mut lines: Vec<u32> = excerpt.slots.iter().map(|&slot| whole.line(slot)).collect();
        lines.sort_unstable();
        let message = format!(
            "no order of the calls on lines {} gives their results{}{}; every order fails at or before {}",
            lines.iter().map(u32::to_string).collect::<Vec<_>>().join(", "),
            whole.history.capacity().map(|all| format!(" in a queue of {all}")).unwrap_or_default(),
            if remarks.is_empty() { "" } else { ", allowing for the other values in it" },
            whole.cite(culprit),
        );
        let context = excerpt.slots.clone();
        Violation { kind: FindingKind::NotLinearizable, message, culprit, context, remarks }
    }
}

/// How the items that are left out bear on a call.
fn remark(op: Op, omitted: &Omitted) -> Option<String> {
    let (bound, count) = match op {
        Op::Pushed(_) => ("at least", omitted.least),
        Op::Full(_) | Op::Evicted { .. } => ("at most", omitted.most),
        _ => return None,
    };
    (count > 0).then(|| format!("{bound} {count} more queued"))
}
