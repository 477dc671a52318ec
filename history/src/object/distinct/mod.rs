//! The log-linear methods for a stack, a priority queue, and a queue with peeks or drains.
//!
//! They need to know which push each pop and peek belongs to. That is so when values are distinct,
//! or when a value is pushed again only after it has come out. The conditions that they test are
//! those of Lee and Mathur (arXiv 2410.04581). Here each also builds the order, to be replayed.

mod cover;
mod priority;
mod problem;
mod queue;
mod slot_set;
mod stack;
mod stays;

use evidence::FindingKind;

use self::problem::{Problem, Window, windows};
use self::stays::{NONE, Stay, Stays, Unlinked};
use super::collection::Collection;
use super::recorded::{About, Entry};
use super::replay::replays;
use super::{Action, Object};
use crate::Judgement;
use crate::search::{Outcome, ThreadOrder, Timed, search};
use crate::shrink::shrink;

/// The steps that a method takes for each stay.
const STEPS_PER_STAY: u64 = 8;
/// The most steps that the general search spends on confirming a violation.
const CONFIRMING_STEPS: u64 = 5_000_000;

/// The verdict on `entries`, or what keeps these methods from giving one.
pub(super) fn judge(about: &About, entries: &[Entry], steps: u64) -> Result<Judgement, String> {
    let stays = match Stays::link(about, entries) {
        Ok(stays) => stays,
        Err(Unlinked::Violation(judgement)) => return Ok(judgement),
        Err(Unlinked::Ambiguous(entry)) => {
            let call = about.cite(&entry);
            return Err(format!(
                "{call} repeats a value, and histories of distinct values are judged much faster"
            ));
        }
    };
    let (windows, slots) = windows(entries.len(), |at| (entries[at].start, entries[at].end));
    let threads = about.thread_order(entries);
    let Stays { all, peeks, spare_pops } = stays;
    let mut judge = Judge { about, entries, threads, windows, slots, peeks, steps };

    let Err(suspects) = judge.attempt(&all).and_then(|order| judge.check(&order)) else {
        return Ok(Judgement::Linearizable);
    };
    // No order does better than one in which the first pending pop takes out every value.
    let suspects = match spare_pops.first() {
        None => suspects,
        Some(&first) => {
            let freed = |&stay: &Stay| Stay { pop: stay.pop().unwrap_or(first), ..stay };
            judge.attempt(&all.iter().map(freed).collect::<Vec<_>>()).err().unwrap_or_default()
        }
    };
    if !suspects.is_empty()
        && let Some(violation) = judge.explain(suspects, &spare_pops)
    {
        return Ok(violation);
    }
    match judge.assign(all, spare_pops) {
        Some(()) => Ok(Judgement::Linearizable),
        None if judge.threads.is_empty() => {
            Err("it is not known which values the pending pops took".to_owned())
        }
        None => Err("calls of one thread share times, which a finer clock avoids".to_owned()),
    }
}

struct Judge<'a> {
    about: &'a About,
    entries: &'a [Entry],
    threads: ThreadOrder,
    /// One for each entry.
    windows: Vec<Window>,
    slots: u32,
    peeks: Vec<u32>,
    steps: u64,
}

impl Judge<'_> {
    /// An order of the calls of `stays`, or some of those stays that have none.
    fn attempt(&mut self, stays: &[Stay]) -> Result<Vec<u32>, Vec<Stay>> {
        self.steps = self.steps.saturating_sub(STEPS_PER_STAY * (1 + stays.len() as u64));
        let placed =
            Problem::new(stays, &self.peeks, &self.windows, self.slots).and_then(|problem| {
                match self.about.object {
                    Object::Stack => stack::place(&problem),
                    Object::PriorityQueue => priority::place(&problem),
                    _ => queue::place(&problem, &self.threads),
                }
                .map(|placement| placement.order(&problem, self.about.object))
            });
        placed.map_err(|suspects| suspects.into_iter().map(|id| stays[id as usize]).collect())
    }

    /// The methods do not know the threads' own order, so the one that they find may break it.
    fn check(&self, order: &[u32]) -> Result<(), Vec<Stay>> {
        let replays = replays(self.about, self.entries, &self.threads, order);
        assert!(replays || !self.threads.is_empty(), "the order that was found does not replay");
        if replays { Ok(()) } else { Err(Vec::new()) }
    }

    /// As few of `suspects` as still have no order.
    fn core(&mut self, suspects: Vec<Stay>) -> Vec<Stay> {
        shrink(suspects, |fewer| (self.steps > 0).then(|| self.attempt(fewer).is_err()))
    }

    /// Looks for an order by giving a pending pop to a value, each time that one is in the way.
    fn assign(&mut self, mut stays: Vec<Stay>, mut spare_pops: Vec<u32>) -> Option<()> {
        while self.steps > 0 {
            let suspects = match self.attempt(&stays) {
                Ok(order) => return self.check(&order).ok(),
                Err(suspects) => suspects,
            };
            let mut core = self.core(suspects);
            // The latest pop that helps, since an earlier one can do all that it can.
            let (spare, at) = (0..spare_pops.len()).rev().find_map(|spare| {
                let helped = (0..core.len()).find(|&at| {
                    core[at].pop().is_none() && self.steps > 0 && {
                        core[at].pop = spare_pops[spare];
                        let helps = self.attempt(&core).is_ok();
                        core[at].pop = NONE;
                        helps
                    }
                });
                Some((spare, helped?))
            })?;
            stays.iter_mut().find(|stay| stay.push == core[at].push)?.pop =
                spare_pops.remove(spare);
        }
        None
    }

    /// The violation that `suspects` are, unless the general search finds an order of their calls.
    fn explain(&mut self, suspects: Vec<Stay>, spare_pops: &[u32]) -> Option<Judgement> {
        let (about, entries) = (self.about, self.entries);
        let mut core = self.core(suspects);
        // One peek at a time is enough to show most violations.
        for at in 0..core.len() {
            let kept = shrink(self.peeks[core[at].peeks()].to_vec(), |fewer| {
                core[at].set_peeks(&mut self.peeks, fewer);
                (self.steps > 0).then(|| self.attempt(&core).is_err())
            });
            core[at].set_peeks(&mut self.peeks, &kept);
        }
        let own = |stay: &Stay| {
            [stay.push, stay.pop].into_iter().chain(self.peeks[stay.peeks()].to_vec())
        };
        let mut indices: Vec<u32> = core.iter().flat_map(own).filter(|&at| at != NONE).collect();
        indices.retain(|at| spare_pops.binary_search(at).is_err());
        let is_kept =
            |stay: &&Stay| stay.pop().is_none_or(|pop| entries[pop as usize].is_pending());
        let mut kept = core.iter().filter(is_kept).peekable();
        let spare_pops = if kept.peek().is_some() { spare_pops } else { &[] };
        let lost = kept.find(|stay| stay.peeks().is_empty());
        let calls = |indices: &[u32]| {
            let mut calls: Vec<Entry> = indices.iter().map(|&at| entries[at as usize]).collect();
            calls.sort_by_key(Entry::rank);
            calls
        };
        let shown = calls(&indices);
        let excerpt = calls(&[&indices, spare_pops].concat());

        let (threads, steps) = (about.thread_order(&excerpt), &mut { CONFIRMING_STEPS });
        let culprit = match search(&Collection(about), &Vec::new(), &excerpt, &threads, steps) {
            Outcome::Refuted { call, .. } => excerpt[call as usize],
            // Only the order within a drain is beyond what the methods prove.
            Outcome::GaveUp { call, .. }
                if self.about.object != Object::Queue || self.threads.is_empty() =>
            {
                excerpt[call as usize]
            }
            _ => return None,
        };
        let is_empty =
            |call: &&Entry| matches!(call.action, Action::Pop(None) | Action::Peek(None));
        let empty = shown.iter().filter(|call| !call.is_pending()).find(is_empty);
        let (kind, fault) = match (lost.map(|stay| entries[stay.push as usize].action), empty) {
            (Some(Action::Push(value)), _) => (
                FindingKind::Lost,
                format!("{} was passed by, and never came out", about.spell(value)),
            ),
            (_, Some(empty)) => {
                (FindingKind::FalseEmpty, format!("{} is false", about.cite(empty)))
            }
            _ if core.len() == 1 => {
                (FindingKind::NotLinearizable, "a value was seen while it was out".to_owned())
            }
            _ => (FindingKind::Reordered, "out of order".to_owned()),
        };
        let message = format!(
            "{fault}: no order of {} gives their results in {}; every order fails at or before {}",
            about.cite_lines(&shown),
            about.object,
            about.cite(&culprit),
        );
        Some(about.violation(kind, &message, &culprit, &shown))
    }
}
