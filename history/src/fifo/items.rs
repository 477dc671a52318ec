//! Pairs each push with the call that took its value out again.

use std::collections::hash_map::{Entry, HashMap};
use std::hash::{BuildHasher, BuildHasherDefault, Hasher};

use evidence::FindingKind;
use rustc_hash::FxBuildHasher;

use super::schedule::{NEVER, NONE, Schedule, Window};
use super::show::Violation;
use super::{Op, Request};

/// One stay of a value in the queue. It is *claimed* if a pop or an eviction gave it back.
#[derive(Clone, Copy)]
pub(super) struct Item {
    /// The slot that pushed it.
    pub(super) pushed_by: u32,
    /// The slot that claimed it, or [`NONE`].
    pub(super) popped_by: u32,
    /// When it came. It ends [`NEVER`] if it need not have come at all.
    pub(super) push: Window,
    /// When it left. It ends [`NEVER`] if it need not have left, and also starts so if it cannot.
    pub(super) pop: Window,
}

impl Item {
    pub(super) fn is_claimed(&self) -> bool {
        self.popped_by != NONE
    }

    /// Whether it was certainly queued throughout `window`.
    pub(super) fn spans(&self, window: Window) -> bool {
        self.push.precedes(window) && window.precedes(self.pop)
    }

    /// Whether it may have been queued at some time in `window`.
    pub(super) fn may_meet(&self, window: Window) -> bool {
        Window { start: self.push.start, end: self.pop.end }.overlaps(window)
    }
}

/// The items that one slot puts in and takes out, each [`NONE`] if it has none.
#[derive(Clone, Copy)]
pub(super) struct Link {
    pub(super) gives: u32,
    pub(super) takes: u32,
}

/// A schedule's items, in the order in which their pushes start.
pub(super) struct Items<'a> {
    pub(super) schedule: &'a Schedule<'a>,
    pub(super) all: Vec<Item>,
    /// One for each slot.
    pub(super) links: Vec<Link>,
    /// The pending slots that may each have removed one unclaimed item, by start.
    pub(super) removers: Vec<u32>,
}

/// How to pair the pushes and pops of equal values.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Pairing {
    /// Only where the history leaves one way.
    Certain,
    /// In the order of their starts, whether they overlap or not.
    ByStart,
}

/// Why pushes and pops could not be paired.
pub(super) enum Unlinked {
    Violation(Violation),
    /// This slot's value repeats, and the history leaves open which push goes with which pop.
    Ambiguous(u32),
}

/// The items that have one value.
struct Occurrences {
    /// The first that is unclaimed, or [`NONE`].
    unclaimed: u32,
    /// The latest to be pushed while pushes are read; after that, to be claimed.
    latest: u32,
}

type Values = HashMap<u64, Occurrences, BuildHasherDefault<RunHasher>>;

/// Values are mostly counters. This keeps each run of 16 side by side, which saves cache misses.
#[derive(Default)]
struct RunHasher(u64);

impl Hasher for RunHasher {
    fn write_u64(&mut self, value: u64) {
        // The table picks a bucket by the low bits, and tells neighbours apart by the high ones.
        let place = value % 16;
        self.0 = FxBuildHasher.hash_one(value / 16).wrapping_add(place << 60 | place);
    }

    fn write(&mut self, bytes: &[u8]) {
        self.0 = FxBuildHasher.hash_one(bytes);
    }

    fn finish(&self) -> u64 {
        self.0
    }
}

impl<'a> Items<'a> {
    /// Equal values leave in the order in which they came. So a value may repeat, as long as its
    /// pushes have a known order, its pops have too, and no push or pop is pending.
    pub(super) fn link(schedule: &'a Schedule, pairing: Pairing) -> Result<Self, Unlinked> {
        let pushes =
            schedule.ids().filter(|&slot| schedule.call(slot).op.gives().is_some()).count();
        let links = vec![Link { gives: NONE, takes: NONE }; schedule.slots.len()];
        let mut items =
            Self { schedule, all: Vec::with_capacity(pushes), links, removers: Vec::new() };
        let mut values = Values::with_capacity_and_hasher(pushes, BuildHasherDefault::new());
        let next_alike = items.add_pushes(&mut values, pairing)?;
        items.add_pops(&mut values, &next_alike, pairing)?;
        if let Some(&first) = items.removers.first() {
            let unclaimed = items.all.iter_mut().filter(|item| !item.is_claimed());
            unclaimed.for_each(|item| item.pop.start = schedule.window(first).start);
        }
        Ok(items)
    }

    /// Returns, for each item, the next that has its value.
    fn add_pushes(&mut self, values: &mut Values, pairing: Pairing) -> Result<Vec<u32>, Unlinked> {
        let schedule = self.schedule;
        let mut next_alike = vec![NONE; self.all.capacity()];
        let (mut repeat, mut any_pending) = (None, false);
        for slot in schedule.ids() {
            let op = schedule.call(slot).op;
            if let Op::Pending(request @ (Request::Push(_) | Request::Pop)) = op {
                any_pending = true;
                if request == Request::Pop || schedule.history.evicts() {
                    self.removers.push(slot);
                }
            }
            let Some(value) = op.gives() else { continue };
            let id = self.all.len() as u32;
            match values.entry(value) {
                Entry::Vacant(entry) => {
                    entry.insert(Occurrences { unclaimed: id, latest: id });
                }
                Entry::Occupied(entry) => {
                    let previous = std::mem::replace(&mut entry.into_mut().latest, id) as usize;
                    if pairing == Pairing::Certain
                        && !schedule.precedes(self.all[previous].pushed_by, slot)
                    {
                        return Err(Unlinked::Ambiguous(slot));
                    }
                    next_alike[previous] = id;
                    repeat.get_or_insert(slot);
                }
            }
            let pop = Window { start: NEVER, end: NEVER };
            self.all.push(Item {
                pushed_by: slot,
                popped_by: NONE,
                push: schedule.window(slot),
                pop,
            });
            self.links[slot as usize].gives = id;
        }
        match repeat {
            Some(slot) if any_pending => Err(Unlinked::Ambiguous(slot)),
            _ => Ok(next_alike),
        }
    }

    fn add_pops(
        &mut self,
        values: &mut Values,
        next_alike: &[u32],
        pairing: Pairing,
    ) -> Result<(), Unlinked> {
        let schedule = self.schedule;
        for slot in schedule.ids() {
            let Some(value) = schedule.call(slot).op.takes() else { continue };
            let Some(occurrences) = values.get_mut(&value) else {
                return Err(Unlinked::Violation(never_pushed(schedule, slot, value)));
            };
            let previous = Some(self.all[occurrences.latest as usize]).filter(Item::is_claimed);
            let id = occurrences.unclaimed;
            let next = self.all.get(id as usize).map(|item| item.pushed_by);
            if pairing == Pairing::Certain
                && next.is_some()
                && previous.is_some_and(|item| !schedule.precedes(item.popped_by, slot))
            {
                return Err(Unlinked::Ambiguous(slot));
            }
            if next.is_none_or(|pushed_by| pushed_by == slot || schedule.precedes(slot, pushed_by))
            {
                return Err(Unlinked::Violation(match previous {
                    Some(previous) => duplicated(schedule, slot, value, previous),
                    None => too_early(schedule, slot, value, self.all[id as usize].pushed_by),
                }));
            }
            *occurrences = Occurrences { unclaimed: next_alike[id as usize], latest: id };
            self.links[slot as usize].takes = id;
            let item = &mut self.all[id as usize];
            (item.popped_by, item.pop) = (slot, schedule.window(slot));
            if item.push.end == NEVER {
                item.push.end = item.pop.end;
            }
        }
        Ok(())
    }

    /// An item's value as its file spells it.
    pub(super) fn spell(&self, item: &Item) -> String {
        let value = self.schedule.call(item.pushed_by).op.gives().expect("a push has a value");
        self.schedule.history.spell(value)
    }
}

pub(super) fn never_pushed(schedule: &Schedule, slot: u32, value: u64) -> Violation {
    let refused = schedule.ids().find(|&id| schedule.call(id).op.request() == Request::Push(value));
    let mut message = format!("{} gave a value that was never pushed", schedule.cite(slot));
    if let Some(refused) = refused {
        message = format!("{message}: {} refused it", schedule.cite(refused));
    }
    Violation::new(FindingKind::NeverPushed, message, slot, refused.as_slice())
}

pub(super) fn too_early(schedule: &Schedule, slot: u32, value: u64, pushed_by: u32) -> Violation {
    let (value, pop, push) =
        (schedule.history.spell(value), schedule.cite(slot), schedule.cite(pushed_by));
    let message = format!("{value} came out before it was pushed: {pop} took it ahead of {push}");
    Violation::new(FindingKind::NeverPushed, message, slot, &[pushed_by])
}

fn duplicated(schedule: &Schedule, slot: u32, value: u64, previous: Item) -> Violation {
    let message = format!(
        "{} was popped twice: {} put it in once, and both {} and {} took it out",
        schedule.history.spell(value),
        schedule.cite(previous.pushed_by),
        schedule.cite(previous.popped_by),
        schedule.cite(slot),
    );
    Violation::new(
        FindingKind::Duplicated,
        message,
        slot,
        &[previous.pushed_by, previous.popped_by],
    )
}
