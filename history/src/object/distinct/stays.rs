//! Pairs each push with the calls that saw its value.

use std::ops::Range;

use evidence::FindingKind;

use crate::Judgement;
use crate::object::recorded::{About, Entry};
use crate::object::{Action, Object, Value};
use crate::search::Timed;

/// No call.
pub(super) const NONE: u32 = u32::MAX;

/// One stay of a value in the object, by the indices of its calls. A call that found the object
/// empty is a stay with no push.
#[derive(Clone, Copy)]
pub(super) struct Stay {
    pub(super) push: u32,
    pub(super) pop: u32,
    /// Where its peeks are in [`Stays::peeks`].
    pub(super) peeks: (u32, u32),
}

impl Stay {
    pub(super) fn pop(&self) -> Option<u32> {
        Some(self.pop).filter(|&pop| pop != NONE)
    }

    pub(super) fn peeks(&self) -> Range<usize> {
        self.peeks.0 as usize..self.peeks.1 as usize
    }

    /// Replaces its peeks by some that it had.
    pub(super) fn set_peeks(&mut self, all: &mut [u32], own: &[u32]) {
        self.peeks.1 = self.peeks.0 + own.len() as u32;
        all[self.peeks()].copy_from_slice(own);
    }
}

pub(super) struct Stays {
    /// In a priority queue by falling priority, with the empty results last. Otherwise by start.
    pub(super) all: Vec<Stay>,
    pub(super) peeks: Vec<u32>,
    /// The pops that never returned, by start.
    pub(super) spare_pops: Vec<u32>,
}

/// Why pushes and pops could not be paired.
pub(super) enum Unlinked {
    Violation(Judgement),
    /// This call's value repeats, and the history leaves open which calls belong together.
    Ambiguous(Entry),
}

/// A call with a value, by the time from which a push may count, or by which another must.
type Mention = (Value, u64, bool, u32);

impl Stays {
    pub(super) fn link(about: &About, entries: &[Entry]) -> Result<Self, Unlinked> {
        let mut stays = Self { all: Vec::new(), peeks: Vec::new(), spare_pops: Vec::new() };
        let mut empties = Vec::new();
        let mut mentions: Vec<Mention> = Vec::with_capacity(entries.len());
        for (index, entry) in (0..).zip(entries) {
            match entry.action {
                Action::Push(value) => mentions.push((value, entry.start, false, index)),
                _ if entry.is_pending() => stays.spare_pops.push(index),
                Action::Pop(Some(value)) | Action::Peek(Some(value)) => {
                    mentions.push((value, entry.end, true, index));
                }
                _ => empties.push(Stay { push: NONE, pop: index, peeks: (0, 0) }),
            }
        }
        mentions.sort_unstable();
        let values = || mentions.chunk_by(|a, b| a.0 == b.0);
        if let Some(violation) = values().find_map(|calls| unsupplied(about, entries, calls)) {
            return Err(Unlinked::Violation(violation));
        }
        values().try_for_each(|calls| stays.add(entries, calls)).map_err(Unlinked::Ambiguous)?;

        if about.object == Object::PriorityQueue {
            stays.all.sort_by_cached_key(|stay| match entries[stay.push as usize].action {
                Action::Push(value) => !about.priority(value),
                _ => 0,
            });
            stays.all.append(&mut empties);
        } else {
            stays.all.append(&mut empties);
            stays.all.sort_unstable_by_key(|stay| stay.push.min(stay.pop));
        }
        Ok(stays)
    }

    /// Adds the stays of one value. Each must be over before the next one's push starts.
    fn add(&mut self, entries: &[Entry], calls: &[Mention]) -> Result<(), Entry> {
        let mut previous: Option<Stay> = None;
        for calls in calls.chunk_by(|_, &(_, _, follows_push, _)| follows_push) {
            let (push, first_peek) = (calls[0].3, self.peeks.len());
            let free_from = match previous.map(|stay| stay.pop()) {
                Some(None) => return Err(entries[push as usize]),
                pop => pop.flatten().map(|pop| entries[pop as usize].end),
            };
            let mut pop = NONE;
            for &(.., index) in &calls[1..] {
                match entries[index as usize] {
                    Entry { action: Action::Pop(_), .. } => pop = index,
                    peek if Some(peek.start) <= free_from => return Err(peek),
                    _ => self.peeks.push(index),
                }
            }
            self.peeks[first_peek..].sort_unstable();
            let stay = Stay { push, pop, peeks: (first_peek as u32, self.peeks.len() as u32) };
            // A pending push that no call saw may as well not have happened.
            if calls.len() > 1 || !entries[push as usize].is_pending() {
                self.all.push(stay);
            }
            previous = Some(stay);
        }
        Ok(())
    }
}

/// The violation of a value that came out, or was seen, more often than it had gone in.
fn unsupplied(about: &About, entries: &[Entry], calls: &[Mention]) -> Option<Judgement> {
    let call = |at: usize| entries[calls[at].3 as usize];
    let mut held = 0_u32;
    let at = (0..calls.len()).find(|&at| match call(at).action {
        Action::Push(_) => {
            held += 1;
            false
        }
        Action::Pop(_) => held.checked_sub(1).map(|left| held = left).is_none(),
        _ => at == 0,
    })?;
    let (culprit, value) = (about.cite(&call(at)), about.spell(calls[0].0));
    let is_push = |call: &Entry| matches!(call.action, Action::Push(_));
    let earlier = (0..at).map(call).filter(|call| !matches!(call.action, Action::Peek(_)));
    let mut context: Vec<Entry> = earlier.collect();
    let (kind, message) = if context.is_empty() {
        context.extend((0..calls.len()).map(call).find(is_push));
        let message = match context.first().map(|push| about.cite(push)) {
            Some(push) => {
                format!("{value} came out before it went in: {culprit} ended before {push} began")
            }
            None => format!("{culprit} gave a value that never went in"),
        };
        (FindingKind::NeverPushed, message)
    } else {
        let pushes = context.len() / 2;
        let message = format!(
            "{value} came out more often than it went in: {culprit} makes {} times for {pushes}",
            pushes + 1
        );
        (FindingKind::Duplicated, message)
    };
    Some(about.violation(kind, &message, &call(at), &context))
}
