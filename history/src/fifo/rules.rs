//! Rules that every linearizable history keeps. Each takes one pass, and names the fault.

use evidence::FindingKind;

use super::items::{Item, Items};
use super::schedule::{NONE, Schedule, Window};
use super::show::Violation;
use super::{Op, Request, excerpt};

/// The most items shown from a chain that keeps the queue from being empty.
const LONGEST_CHAIN: usize = 6;

/// The rules that need no values: the policy, and closing.
pub(super) fn of_results(schedule: &Schedule) -> Option<Violation> {
    let closes = schedule.ids().filter(|&slot| schedule.call(slot).op.request() == Request::Close);
    let closes: Vec<u32> = closes.collect();
    let first_begun = closes.first().copied();
    let first_done = closes.into_iter().min_by_key(|&slot| schedule.window(slot).end);
    let evicts = schedule.history.evicts();
    schedule.ids().find_map(|slot| {
        let (op, window) = (schedule.call(slot).op, schedule.window(slot));
        let (kind, fault, close) = match op {
            _ if op.saw_closed()
                && first_begun.is_none_or(|close| window.precedes(schedule.window(close))) =>
            {
                (FindingKind::FalseClosed, "came before any close".to_owned(), first_begun)
            }
            _ if op.saw_open()
                && let Some(close) = first_done
                && schedule.precedes(close, slot) =>
            {
                let fault = format!("found the queue open after {}", schedule.cite(close));
                (FindingKind::AfterClose, fault, first_done)
            }
            Op::Full(_) if evicts => (
                FindingKind::WrongPolicy,
                "was refused, but the latest policy evicts".to_owned(),
                None,
            ),
            Op::Evicted { .. } if !evicts => (
                FindingKind::WrongPolicy,
                "evicted a value, but the policy is not latest".to_owned(),
                None,
            ),
            _ => return None,
        };
        let message = format!("{} {fault}", schedule.cite(slot));
        Some(Violation::new(kind, message, slot, close.as_slice()))
    })
}

/// The rules of order and of occupancy. A wrong order is tried first, as it upsets the counts too.
pub(super) fn of_items(items: &Items) -> Option<Violation> {
    let stays = LongestStays::new(items);
    overtaken(items, &stays).or_else(|| false_empty(items, &stays)).or_else(|| {
        let bounded =
            items.schedule.history.capacity().is_some() || items.schedule.history.evicts();
        bounded.then(|| over_capacity(items).or_else(|| false_full(items)))?
    })
}

/// For each tick, of the items certainly pushed before it, the one whose pop starts last.
struct LongestStays(Vec<u32>);

impl LongestStays {
    fn new(items: &Items) -> Self {
        let longer = |a: u32, b: u32| {
            let leaves = |id: u32| items.all.get(id as usize).map(|item| item.pop.start);
            if leaves(b) > leaves(a) { b } else { a }
        };
        let mut stays = vec![NONE; items.schedule.ticks as usize + 1];
        for (id, item) in (0..).zip(&items.all) {
            if let Some(stay) = stays.get_mut((item.push.end as usize).saturating_add(1)) {
                *stay = longer(*stay, id);
            }
        }
        for tick in 1..stays.len() {
            stays[tick] = longer(stays[tick - 1], stays[tick]);
        }
        Self(stays)
    }

    fn before<'a>(&self, items: &'a Items, tick: u32) -> Option<&'a Item> {
        items.all.get(self.0[tick as usize] as usize)
    }
}

fn overtaken(items: &Items, stays: &LongestStays) -> Option<Violation> {
    let (first, second) = items.all.iter().find_map(|second| {
        let first = stays.before(items, second.push.start)?;
        second.pop.precedes(first.pop).then_some((first, second))
    })?;
    excerpt::confirm(items, &[first, second], None);
    let cite = |slot| items.schedule.cite(slot);
    let pushes = format!("{} ended before {} began", cite(first.pushed_by), cite(second.pushed_by));
    let (value, early) = (items.spell(first), cite(second.popped_by));
    let (kind, message) = if first.is_claimed() {
        let late = cite(first.popped_by);
        (
            FindingKind::Reordered,
            format!("out of order: {pushes}, but {early} ended before {late} began"),
        )
    } else {
        (FindingKind::Lost, format!("{value} never came out: {pushes}, and {early} passed it by"))
    };
    Some(Violation::new(
        kind,
        message,
        second.popped_by,
        &[first.pushed_by, first.popped_by, second.pushed_by],
    ))
}

fn false_empty(items: &Items, stays: &LongestStays) -> Option<Violation> {
    let schedule = items.schedule;
    // Items that hand over to each other, so that one of them is queued at every tick of `window`.
    let chain = |window: Window| {
        let mut chain = Vec::new();
        let mut tick = window.start;
        while tick <= window.end {
            let item = stays.before(items, tick).filter(|item| item.pop.start > tick)?;
            chain.push(item);
            tick = item.pop.start;
        }
        Some(chain)
    };
    let (slot, chain) = schedule
        .ids()
        .filter(|&slot| matches!(schedule.call(slot).op, Op::Empty | Op::PopClosed))
        .find_map(|slot| Some((slot, chain(schedule.window(slot))?)))?;

    let (pop, first) = (schedule.cite(slot), chain[0]);
    let (value, push) = (items.spell(first), schedule.cite(first.pushed_by));
    let (kind, message) = match chain[..] {
        [only] if !only.is_claimed() => {
            (FindingKind::Lost, format!("{value} never came out: {push} ended before {pop} began"))
        }
        [only] => {
            let popped_by = schedule.cite(only.popped_by);
            (
                FindingKind::FalseEmpty,
                format!("{pop} is false: {value} was queued from {push} to {popped_by}"),
            )
        }
        _ => (
            FindingKind::FalseEmpty,
            format!(
                "{pop} is false: throughout it the queue held one of {} values, each pushed \
                 before the one ahead of it left, starting with {push}",
                chain.len()
            ),
        ),
    };
    let shown = &chain[..chain.len().min(LONGEST_CHAIN)];
    if shown.len() == chain.len() {
        excerpt::confirm(items, shown, Some(slot));
    }
    let context: Vec<u32> =
        shown.iter().flat_map(|item| [item.pushed_by, item.popped_by]).collect();
    Some(Violation::new(kind, message, slot, &context))
}

/// For each tick, how many of the half-open `spans` hold it.
fn tally(ticks: u32, spans: impl Iterator<Item = (u32, u32)>) -> Vec<u32> {
    let mut counts = vec![0_u32; ticks as usize + 1];
    for (from, to) in spans.filter(|(from, to)| from < to) {
        let (from, to) = (from.min(ticks) as usize, to.min(ticks) as usize);
        counts[from] = counts[from].wrapping_add(1);
        counts[to] = counts[to].wrapping_sub(1);
    }
    for tick in 1..counts.len() {
        counts[tick] = counts[tick].wrapping_add(counts[tick - 1]);
    }
    counts
}

fn over_capacity(items: &Items) -> Option<Violation> {
    let (schedule, capacity) = (items.schedule, items.schedule.history.limit());
    let certain =
        tally(schedule.ticks, items.all.iter().map(|item| (item.push.end, item.pop.start)));
    let tick = certain.iter().position(|&count| count > capacity)? as u32;

    let held = items.all.iter().filter(|item| item.push.end <= tick && tick < item.pop.start);
    let mut held: Vec<&Item> = held.collect();
    held.sort_by_key(|item| schedule.call(item.pushed_by).end);
    held.truncate(capacity as usize + 1);
    let newest = held[capacity as usize];
    let first_out = held.iter().min_by_key(|item| item.pop.start).expect("some are held");
    let relief = match first_out.is_claimed() {
        true => format!("none of them left before {} began", schedule.cite(first_out.popped_by)),
        false => "none of them came out".to_owned(),
    };
    let message = format!(
        "over capacity: {} made {} values in a queue of {capacity}, counting from {}, and \
         {relief}",
        schedule.cite(newest.pushed_by),
        held.len(),
        schedule.cite(held[0].pushed_by),
    );
    let latest = held.iter().rev().take(4).map(|item| item.pushed_by);
    let context: Vec<u32> =
        latest.chain([held[0].pushed_by, first_out.pushed_by, first_out.popped_by]).collect();
    Some(Violation::new(FindingKind::OverCapacity, message, newest.pushed_by, &context))
}

fn false_full(items: &Items) -> Option<Violation> {
    let (schedule, capacity) = (items.schedule, items.schedule.history.limit());
    let stays = items.all.iter().map(|item| (item.push.start, item.pop.end.saturating_add(1)));
    let possible = tally(schedule.ticks, stays);
    let (slot, most) = schedule.ids().find_map(|slot| {
        let own = match schedule.call(slot).op {
            Op::Full(_) => 0,
            Op::Evicted { .. } => 1,
            _ => return None,
        };
        let Window { start, end } = schedule.window(slot);
        let mut counts = possible[start as usize..=end as usize].iter();
        let most = counts.try_fold(0, |most: u32, count| {
            Some(most.max(count.saturating_sub(own))).filter(|&most| most < capacity)
        })?;
        Some((slot, most))
    })?;
    Some(explain_false_full(items, slot, most))
}

fn explain_false_full(items: &Items, slot: u32, most: u32) -> Violation {
    let schedule = items.schedule;
    let window = schedule.window(slot);
    let begun =
        items.all.iter().filter(|item| item.pushed_by != slot && item.push.start <= window.end);
    let gone = begun.clone().filter(|item| item.pop.precedes(window));
    let mut message = format!(
        "{} is false: at no time in it could the queue hold more than {most} of {}",
        schedule.cite(slot),
        schedule.history.capacity().map_or("unlimited values".to_owned(), |all| all.to_string()),
    );
    let last_gone = gone.max_by_key(|item| item.pop.end);
    if let Some(item) = last_gone {
        message = format!("{message}; the last to make room was {}", schedule.cite(item.popped_by));
    }
    let queued = begun.filter(|item| item.may_meet(window)).rev().take(4);
    let context: Vec<u32> =
        queued.map(|item| item.pushed_by).chain(last_gone.map(|item| item.popped_by)).collect();
    Violation::new(FindingKind::FalseFull, message, slot, &context)
}
