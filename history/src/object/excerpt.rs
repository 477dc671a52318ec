//! Finds a few calls on a [`Cell`] that are a violation by themselves.
//!
//! Take the calls of some span of time, let the cell hold anything as it begins, and let each call
//! that crosses one of its ends take effect in it or not. Leave out any calls that only read. Every
//! order of the whole history gives an order of this excerpt, so if it has none, neither has the whole.

use evidence::FindingKind;

use super::cells::Cell;
use super::recorded::{About, Entry};
use crate::Judgement;
use crate::search::{Outcome, Timed, search};
use crate::shrink::shrink;

/// The most steps spent on an explanation, and on one excerpt.
const STEPS: u64 = 20_000_000;
const STEPS_EACH: u64 = 1_000_000;
/// Calls that never returned are shown if there are no more than this.
const MAX_PENDING_SHOWN: usize = 3;

/// The violation of `entries`, which have no order past `stuck`.
pub(super) fn explain(about: &About, cell: &impl Cell, entries: &[Entry], stuck: u32) -> Judgement {
    let until = entries[stuck as usize].end;
    let begun = &entries[..entries.partition_point(|entry| entry.start <= until)];
    let mut steps = STEPS;
    // The call that no order gets past, if that is proved. Without `first` the cell begins afresh.
    let mut refute = |first: Option<usize>, excerpt: &[Entry]| {
        let allowed = STEPS_EACH.min(steps);
        let (initial, mut left) = (first.is_none().then(|| cell.initial()), allowed);
        let outcome = search(cell, &initial, excerpt, &about.thread_order(excerpt), &mut left);
        steps = (steps - (allowed - left)).saturating_sub(excerpt.len() as u64);
        let culprit = if let Outcome::Refuted { call, .. } = outcome { Some(call) } else { None };
        (allowed > 0).then(|| culprit.map(|call| excerpt[call as usize]))
    };
    // The excerpt that begins as the call at `first` starts.
    let cut = |first: Option<usize>| -> Vec<Entry> {
        let from = first.map_or(0, |first| begun[first].start);
        let within = |entry: &Entry| entry.start >= from && entry.end <= until;
        let kept = begun.iter().filter(|entry| entry.end >= from);
        let loosen = |entry: &Entry| entry.unreturned().filter(|_| !entry.only_reads());
        kept.filter_map(|entry| if within(entry) { Some(*entry) } else { loosen(entry) }).collect()
    };

    // Reach back twice as far each time, and then halve the difference.
    let back = |reach: usize| (stuck as usize).checked_sub(reach);
    let mut proves = |reach: usize| refute(back(reach), &cut(back(reach))).flatten().is_some();
    let (mut short, mut reach) = (0, 0);
    while !proves(reach) {
        if back(reach).is_none() {
            return about.dead_end(entries, stuck);
        }
        (short, reach) = (reach + 1, 2 * reach + 1);
    }
    while short < reach {
        let middle = short.midpoint(reach);
        if proves(middle) { reach = middle } else { short = middle + 1 }
    }

    let first = back(reach);
    let (reads, writes): (Vec<Entry>, _) = cut(first).into_iter().partition(Entry::only_reads);
    let with = |reads: &[Entry]| {
        let mut excerpt = [reads, &writes].concat();
        excerpt.sort_by_key(Entry::rank);
        excerpt
    };
    let mut culprit = refute(first, &with(&reads)).flatten().unwrap_or(entries[stuck as usize]);
    let reads = shrink(reads, |fewer| {
        Some(refute(first, &with(fewer))?.inspect(|&stuck| culprit = stuck).is_some())
    });
    describe(about, begun, &with(&reads), &culprit, first.is_some())
}

fn describe(
    about: &About,
    whole: &[Entry],
    excerpt: &[Entry],
    culprit: &Entry,
    begins_anyhow: bool,
) -> Judgement {
    let ids: rustc_hash::FxHashSet<u32> = excerpt.iter().map(|entry| entry.id).collect();
    let as_recorded = whole.iter().filter(|entry| ids.contains(&entry.id));
    let (pending, mut shown): (Vec<Entry>, Vec<Entry>) = as_recorded.partition(|e| e.is_pending());
    let mut allowances = Vec::new();
    if begins_anyhow {
        allowances.push("whatever came before".to_owned());
    }
    match pending.len() {
        0..=MAX_PENDING_SHOWN => shown.extend(pending),
        count => allowances.push(format!("whichever of {count} pending calls took effect")),
    }
    let message = match &shown[..] {
        [only] if allowances.is_empty() => format!("no call accounts for {}", about.cite(only)),
        _ => format!(
            "no order of {} gives their results{}{}; every order fails at or before {}",
            about.cite_lines(&shown),
            if allowances.is_empty() { "" } else { ", " },
            allowances.join(" and "),
            about.cite(culprit),
        ),
    };
    about.violation(FindingKind::NotLinearizable, &message, culprit, &shown)
}
