//! A job cut into pieces, during each of which the same others are kept out.

use super::locks::{LockId, LockTable, Waiters};
use super::model::{Level, OPEN};
use crate::{Step, Time};

/// A part of a job during which the same others are kept out.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Piece {
    /// The longest that it runs.
    pub(super) length: Time,
    /// The ceiling at the instant before it.
    pub(super) before: Level,
    /// The ceiling while it runs.
    pub(super) during: Level,
    /// The critical or locked section that it is in, as a phrase.
    pub(super) section: Option<String>,
    /// The locks that it takes before it runs, in order. Locks with a ceiling are not listed.
    pub(super) takes: Vec<LockId>,
    /// Whether it can have to wait for those, and so let anyone in.
    pub(super) may_wait: bool,
    /// The locks that are held while it runs.
    pub(super) holds: Vec<LockId>,
    /// Those of them that are given back as it ends.
    pub(super) releases: Vec<LockId>,
}

impl Piece {
    /// Whether another job can find a lock taken during this piece or after it. One that takes a
    /// lock and gives it back within a nanosecond is over before the next decision.
    pub(super) fn can_be_found_holding(&self) -> bool {
        match self.holds.len() {
            0 => false,
            1 => self.length > 1 || self.releases.is_empty(),
            _ => true,
        }
    }
}

/// The longest that some pieces run together.
pub(super) fn length(pieces: &[Piece]) -> Time {
    pieces.iter().map(|piece| piece.length).sum()
}

/// `base` is the job's ceiling outside sections and yield points.
pub(super) fn cut_into_pieces(
    steps: &[Step],
    cost: Time,
    base: Level,
    locks: &LockTable<'_>,
) -> Vec<Piece> {
    let work = |step: &Step| if let Step::Work(length) = step { *length } else { 0 };
    let unplaced = cost - steps.iter().map(work).sum::<Time>();
    // Time that no step accounts for goes where it delays this task and others most: ahead of
    // the yield points if there are any, and otherwise after the sections.
    let rest = (unplaced > 0).then_some(Step::Work(unplaced));
    let (first, last) = if steps.contains(&Step::Yield) { (rest, None) } else { (None, rest) };

    let mut pieces: Vec<Piece> = Vec::new();
    let (mut held, mut takes, mut depth) = (Vec::<&str>::new(), Vec::new(), 0);
    let (mut before, mut has_run) = (OPEN, false);
    let ceiling = |held: &[&str], depth: i32| match depth {
        0 => held.iter().map(|name| locks.ceiling(name)).fold(OPEN, Level::min),
        _ => 0,
    };
    // The end of a job is a yield point like any other.
    for step in first.iter().chain(steps).chain(&last).chain([&Step::Yield]) {
        let yields = *step == Step::Yield;
        // A lock can be waited for even if no time passes under it.
        let ends_a_wait = !takes.is_empty() && (yields || matches!(step, Step::Unlock(_)));
        if work(step) > 0 || (yields && !has_run) || ends_a_wait {
            let section = match held.iter().min_by_key(|name| locks.ceiling(name)) {
                _ if depth > 0 => Some("critical section".to_owned()),
                lock => lock.map(|name| format!("section under lock {name}")),
            };
            let during = ceiling(&held, depth).min(base);
            pieces.push(Piece {
                length: work(step),
                before,
                during,
                section,
                may_wait: !takes.is_empty() && locks.waiters == Waiters::Tasks,
                takes: std::mem::take(&mut takes),
                holds: held.iter().filter_map(|name| locks.id(name)).collect(),
                releases: Vec::new(),
            });
            (before, has_run) = (during, true);
        }
        match step {
            Step::Lock(name) => {
                held.push(name);
                takes.extend(locks.id(name));
            }
            Step::Unlock(name) => {
                held.retain(|other| other != name);
                if let Some(piece) = pieces.last_mut() {
                    piece.releases.extend(locks.id(name));
                }
            }
            Step::EnterCritical => depth += 1,
            Step::LeaveCritical => depth -= 1,
            _ => {}
        }
        let ceiling = ceiling(&held, depth);
        before = before.max(if yields { ceiling } else { ceiling.min(base) });
        has_run &= !yields;
    }
    pieces
}
