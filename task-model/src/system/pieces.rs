//! A job cut into pieces, within each of which it keeps the same others out.

use super::model::Row;
use crate::{Step, Time};

/// Urgency on one core, from 0 for the most urgent handler. As a ceiling, it lets in only what has
/// a smaller level.
pub(super) type Level = u32;

/// The ceiling that keeps nobody out.
pub(super) const OPEN: Level = Level::MAX;

/// A bit for each lock.
pub(super) type LockSet = u128;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Piece {
    /// The longest that it runs.
    pub(super) length: Time,
    /// The ceiling at the instant before it, and while it runs.
    pub(super) before: Level,
    pub(super) during: Level,
    /// The locks that are held at the instant before it, and while it runs.
    pub(super) kept: LockSet,
    pub(super) locks: LockSet,
    /// Whether it is the job's first, or follows a yield.
    pub(super) starts_turn: bool,
}

/// Cuts a job. `base` is its ceiling outside sections and yield points, and the first piece is
/// outside any section if `opens_plainly`. Ceilings take no account of locks yet.
pub(super) fn cut(row: &Row, base: Level, locks: &[&str], opens_plainly: bool) -> Vec<Piece> {
    let stated: Time =
        row.steps.iter().map(|step| if let Step::Work(time) = step { *time } else { 0 }).sum();
    let masked = row.critical.min(row.cost - stated);
    let section = [Step::EnterCritical, Step::Work(masked), Step::LeaveCritical];
    let unplaced = [Step::Work(row.cost - stated - masked)];
    let (ahead, after): (&[Step], &[Step]) =
        if row.steps.contains(&Step::Yield) { (&unplaced, &[]) } else { (&[], &unplaced) };

    let mut next =
        Piece { length: 0, before: OPEN, during: base, kept: 0, locks: 0, starts_turn: true };
    let mut pieces = Vec::new();
    let mut emit = |next: &mut Piece, length| {
        pieces.push(Piece { length, ..*next });
        *next = Piece { before: next.during, kept: next.locks, starts_turn: false, ..*next };
    };
    let bit = |name: &str| locks.iter().position(|lock| *lock == name).map_or(0, |at| 1 << at);
    let mut masks = 0;
    let steps = section.iter().chain(ahead).chain(&row.steps).chain(after);
    for step in steps.chain([&Step::Yield]) {
        match step {
            Step::Work(length) if *length > 0 => emit(&mut next, *length),
            Step::Lock(name) => next.locks |= bit(name),
            Step::Unlock(name) => next.locks &= !bit(name),
            Step::EnterCritical => masks += 1,
            Step::LeaveCritical => masks -= 1,
            Step::Yield => {
                // A turn needs the processor even if it has nothing to do.
                if next.starts_turn {
                    emit(&mut next, 0);
                }
                (next.before, next.starts_turn) = (OPEN, true);
            }
            _ => {}
        }
        next.during = if masks > 0 { 0 } else { base };
        next.before = next.before.max(next.during);
        next.kept &= next.locks;
    }
    if opens_plainly && (pieces[0].during != base || pieces[0].locks != 0) {
        let plain = Piece { length: 0, during: base, locks: 0, ..pieces[0] };
        (pieces[0].before, pieces[0].starts_turn) = (base, false);
        pieces.insert(0, plain);
    }
    pieces
}

/// The longest run of pieces that `holds` joins, as the work ahead of it and its length. `holds`
/// says of a piece whether the run goes on into it, and whether it is in a run at all.
pub(super) fn longest_run(
    pieces: impl IntoIterator<Item = Piece>,
    holds: impl Fn(&Piece) -> (bool, bool),
) -> (Time, Time) {
    let (mut longest, mut run, mut done) = ((0, 0), (0, 0), 0);
    for piece in pieces {
        let (goes_on, is_inside) = holds(&piece);
        if !goes_on || !is_inside {
            run = (done, 0);
        }
        run.1 += if is_inside { piece.length } else { 0 };
        if run.1 > longest.1 {
            longest = run;
        }
        done += piece.length;
    }
    longest
}
