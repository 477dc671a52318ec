//! A task table reduced to what decides its schedule.

use super::locks::{LockId, LockTable, Waiters};
use super::pieces::{Piece, cut_into_pieces};
use crate::{Kind, Locks, Policy, Switching, Task, TaskTable, Time, Timing};

/// Urgency, from 0 for the most urgent handler. Under EDF and in a superloop all tasks share one.
///
/// As a ceiling, it lets in only what has a smaller level.
pub(super) type Level = u32;

/// The ceiling that keeps nobody out.
pub(super) const OPEN: Level = Level::MAX;

/// A task or handler with its timing.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Periodic {
    pub(super) name: String,
    pub(super) kind: Kind,
    pub(super) level: Level,
    pub(super) timing: Timing,
    /// At least one; their lengths add up to the cost.
    pub(super) pieces: Vec<Piece>,
    /// A handler cannot wait, so it does not start while one of these is held.
    pub(super) needs_free: Vec<LockId>,
}

/// The timed tasks of a table, ready to be simulated or analysed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Model {
    pub(super) policy: Policy,
    pub(super) tasks: Vec<Periodic>,
    /// The level of the most urgent task, which is below every handler's.
    pub(super) task_level: Level,
    /// Who can find a lock taken.
    pub(super) waiters: Waiters,
    /// Whether the holder of a lock runs in the place of whoever waits for it.
    pub(super) inherits: bool,
    pub(super) lock_count: usize,
}

impl Model {
    /// The model of a table, unless it is empty or a task has no timing.
    pub fn new(table: &TaskTable) -> Option<Self> {
        let mut ranks: Vec<_> = table.tasks.iter().map(|task| table.rank(task)).collect();
        ranks.sort_unstable();
        ranks.dedup();
        let level = |task: &Task| ranks.partition_point(|rank| *rank < table.rank(task)) as Level;
        let task_level = ranks.partition_point(|(kind, _)| *kind == Kind::Interrupt) as Level;
        let locks = LockTable::new(table, level, task_level);

        let periodic = |task: &Task| {
            let (timing, level) = (task.timing?, level(task));
            let base = match (task.kind, table.switching_of(task)) {
                (Kind::Interrupt, _) => level,
                (Kind::Task, Switching::Cooperative) => task_level,
                (Kind::Task, Switching::Preemptive) if !table.equals_preempt() => level,
                (Kind::Task, Switching::Preemptive) => OPEN,
            };
            let pieces = cut_into_pieces(&task.steps, timing.cost, base, &locks);
            let taken = pieces.iter().flat_map(|piece| piece.takes.iter().copied());
            let needs_free = taken.filter(|_| task.kind == Kind::Interrupt).collect();
            let (name, kind) = (task.name.clone(), task.kind);
            Some(Periodic { name, kind, level, timing, pieces, needs_free })
        };
        let tasks = table.tasks.iter().map(periodic).collect::<Option<Vec<_>>>()?;
        (!tasks.is_empty()).then_some(Self {
            policy: table.policy,
            tasks,
            task_level,
            waiters: locks.waiters,
            inherits: table.protocol() == Locks::Inheritance && table.policy != Policy::Superloop,
            lock_count: locks.count(),
        })
    }

    /// Whether the phasing of any task or handler is known.
    pub(super) fn has_offsets(&self) -> bool {
        self.timings().any(|timing| timing.offset.is_some())
    }

    /// The timing of everything of one kind.
    pub(super) fn timings_of(&self, kind: Kind) -> impl Iterator<Item = &Timing> + Clone {
        self.tasks.iter().filter(move |task| task.kind == kind).map(|task| &task.timing)
    }

    pub(super) fn timings(&self) -> impl Iterator<Item = &Timing> + Clone {
        self.tasks.iter().map(|task| &task.timing)
    }
}

/// A part of a task that advice can make longer or shorter.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Part {
    Piece(usize),
    /// [`Timing::critical`].
    Mask,
}

impl Periodic {
    /// The last point in a job, as work done, at which something of `level` can get in first.
    pub(super) fn last_entry(&self, level: Level) -> Time {
        let (mut done, mut entry) = (0, 0);
        let may_preempt = level <= self.level;
        for piece in &self.pieces {
            if may_preempt && level < piece.during && piece.length > 0 {
                entry = done + piece.length - 1;
            } else if (may_preempt && level < piece.before) || piece.may_wait {
                entry = done;
            }
            done += piece.length;
        }
        entry
    }

    /// The first piece and the length of the longest part of a job whose ceiling keeps `level` out.
    pub(super) fn longest_hold(&self, level: Level) -> (usize, Time) {
        let (mut longest, mut current) = ((0, self.timing.critical), (0, 0));
        for (index, piece) in self.pieces.iter().enumerate() {
            if level < piece.before {
                current = (index, 0);
            }
            if level >= piece.during {
                current.1 += piece.length;
            }
            if current.1 > longest.1 {
                longest = current;
            }
        }
        longest
    }

    /// The parts of a job between the points at which any other task may run.
    pub(super) fn stretches(&self) -> impl Iterator<Item = &[Piece]> {
        self.pieces.chunk_by(|_, next| next.before != OPEN)
    }

    /// The first of the longest pieces.
    pub(super) fn longest_piece(&self) -> Part {
        let pieces = 0..self.pieces.len();
        Part::Piece(pieces.min_by_key(|&piece| -self.pieces[piece].length).unwrap_or(0))
    }

    pub(super) fn parts(&self) -> impl Iterator<Item = Part> + use<> {
        let mask = (self.timing.critical > 0).then_some(Part::Mask);
        (0..self.pieces.len()).map(Part::Piece).chain(mask)
    }

    pub(super) fn length_of(&self, part: Part) -> Time {
        match part {
            Part::Piece(piece) => self.pieces[piece].length,
            Part::Mask => self.timing.critical,
        }
    }

    /// The critical or locked section that a part is in, as a phrase.
    pub(super) fn section_of(&self, part: Part) -> Option<&str> {
        match part {
            Part::Piece(piece) => self.pieces[piece].section.as_deref(),
            Part::Mask => Some("critical section"),
        }
    }

    /// This task with one part made longer or shorter.
    pub(super) fn resized(&self, part: Part, length: Time) -> Self {
        let mut task = self.clone();
        let timing = &mut task.timing;
        match part {
            Part::Piece(piece) => {
                timing.cost += length - std::mem::replace(&mut task.pieces[piece].length, length);
            }
            Part::Mask => timing.critical = length,
        }
        timing.min_cost = timing.min_cost.min(timing.cost);
        timing.critical = timing.critical.min(timing.cost);
        task
    }
}
