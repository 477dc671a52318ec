//! A task table reduced to what decides its schedule.

use std::collections::BTreeMap;

use crate::{Kind, Policy, Step, Switching, Task, TaskTable, Time, Timing};

/// Urgency, from 0 for the most urgent handler. Under EDF and in a superloop all tasks share one.
///
/// As a ceiling, it lets in only what has a smaller level.
pub(super) type Level = u32;

/// The ceiling that keeps nobody out.
pub(super) const OPEN: Level = Level::MAX;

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
}

/// A task or handler with its timing.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Periodic {
    pub(super) name: String,
    pub(super) kind: Kind,
    pub(super) level: Level,
    pub(super) timing: Timing,
    /// At least one; their lengths add up to the cost.
    pub(super) pieces: Vec<Piece>,
}

/// The timed tasks of a table, ready to be simulated or analysed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Model {
    pub(super) policy: Policy,
    pub(super) tasks: Vec<Periodic>,
    /// The level of the most urgent task, which is below every handler's.
    pub(super) task_level: Level,
}

impl Model {
    /// The model of a table, unless it is empty or a task has no timing.
    pub fn new(table: &TaskTable) -> Option<Self> {
        let rank = |task: &Task| {
            let ranked = task.kind == Kind::Interrupt || table.policy == Policy::FixedPriority;
            (task.kind, if ranked { task.priority } else { 0 })
        };
        let mut ranks: Vec<_> = table.tasks.iter().map(rank).collect();
        ranks.sort_unstable();
        ranks.dedup();
        let level = |task: &Task| ranks.partition_point(|other| *other < rank(task)) as Level;
        let task_level = ranks.partition_point(|(kind, _)| *kind == Kind::Interrupt) as Level;

        let mut ceilings = BTreeMap::new();
        for task in &table.tasks {
            for step in &task.steps {
                if let Step::Lock(name) = step {
                    let ceiling = ceilings.entry(name.as_str()).or_insert(OPEN);
                    *ceiling = level(task).min(*ceiling);
                }
            }
        }
        let periodic = |task: &Task| {
            let (timing, level) = (task.timing?, level(task));
            let base = match (task.kind, table.switching) {
                (Kind::Interrupt, _) => level,
                (Kind::Task, Switching::Cooperative) => task_level,
                (Kind::Task, Switching::Preemptive) => OPEN,
            };
            let pieces = pieces(&task.steps, timing.cost, base, &ceilings);
            Some(Periodic { name: task.name.clone(), kind: task.kind, level, timing, pieces })
        };
        let tasks = table.tasks.iter().map(periodic).collect::<Option<Vec<_>>>()?;
        (!tasks.is_empty()).then_some(Self { policy: table.policy, tasks, task_level })
    }

    /// Whether the phasing of the tasks is known.
    pub(super) fn has_offsets(&self) -> bool {
        self.tasks.iter().any(|task| task.kind == Kind::Task && task.timing.offset.is_some())
    }

    /// The timing of everything of one kind.
    pub(super) fn timings_of(&self, kind: Kind) -> impl Iterator<Item = &Timing> + Clone {
        self.tasks.iter().filter(move |task| task.kind == kind).map(|task| &task.timing)
    }

    pub(super) fn timings(&self) -> impl Iterator<Item = &Timing> + Clone {
        self.tasks.iter().map(|task| &task.timing)
    }
}

impl Periodic {
    /// The last point in a job, as work done, at which something of `level` can get in first.
    pub(super) fn last_entry(&self, level: Level) -> Time {
        let (mut done, mut entry) = (0, 0);
        for piece in &self.pieces {
            if level < piece.during && piece.length > 0 {
                entry = done + piece.length - 1;
            } else if level < piece.before {
                entry = done;
            }
            done += piece.length;
        }
        entry
    }

    /// The first piece and the length of the longest part of a job that keeps `level` out.
    pub(super) fn longest_hold(&self, level: Level) -> (usize, Time) {
        let (mut longest, mut current) = ((0, 0), (0, 0));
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
    pub(super) fn longest_piece(&self) -> usize {
        (0..self.pieces.len()).min_by_key(|&piece| -self.pieces[piece].length).unwrap_or(0)
    }

    /// This task with one piece made longer or shorter.
    pub(super) fn resized(&self, piece: usize, length: Time) -> Self {
        let mut task = self.clone();
        task.timing.cost += length - std::mem::replace(&mut task.pieces[piece].length, length);
        task.timing.min_cost = task.timing.min_cost.min(task.timing.cost);
        task
    }
}

/// The longest that some pieces run together.
pub(super) fn length(pieces: &[Piece]) -> Time {
    pieces.iter().map(|piece| piece.length).sum()
}

/// Cuts a job into pieces. `base` is its ceiling outside sections and yield points.
fn pieces(steps: &[Step], cost: Time, base: Level, ceilings: &BTreeMap<&str, Level>) -> Vec<Piece> {
    let work = |step: &Step| if let Step::Work(length) = step { *length } else { 0 };
    let unplaced = cost - steps.iter().map(work).sum::<Time>();
    // Time that no step accounts for goes where it delays this task and others most: ahead of
    // the yield points if there are any, and otherwise after the sections.
    let rest = (unplaced > 0).then_some(Step::Work(unplaced));
    let (first, last) = if steps.contains(&Step::Yield) { (rest, None) } else { (None, rest) };

    let mut pieces: Vec<Piece> = Vec::new();
    let (mut held, mut depth) = (Vec::<&str>::new(), 0);
    let (mut before, mut has_run) = (OPEN, false);
    // The end of a job is a yield point like any other.
    for step in first.iter().chain(steps).chain(&last).chain([&Step::Yield]) {
        match step {
            Step::Lock(name) => held.push(name),
            Step::Unlock(name) => held.retain(|other| other != name),
            Step::EnterCritical => depth += 1,
            Step::LeaveCritical => depth -= 1,
            _ => {}
        }
        let lock = held.iter().min_by_key(|name| ceilings[**name]);
        let ceiling = if depth > 0 { 0 } else { lock.map_or(OPEN, |name| ceilings[name]) };
        let during = ceiling.min(base);
        let yields = *step == Step::Yield;
        if work(step) > 0 || (yields && !has_run) {
            let section = match lock {
                _ if depth > 0 => Some("critical section".to_owned()),
                lock => lock.map(|name| format!("section under lock {name}")),
            };
            pieces.push(Piece { length: work(step), before, during, section });
            (before, has_run) = (during, true);
        }
        before = before.max(if yields { ceiling } else { during });
        has_run &= !yields;
    }
    pieces
}
