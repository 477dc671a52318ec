//! What waiting for locks does to the order of deadlines.
//!
//! A job that is due later than the victim's runs in its busy window only if it had begun before
//! the window opened, and then only because someone waits for a lock.
//!
//! - With inheritance, each such job runs at most to the end of the section that it is in.
//! - With plain locks, all that is due before the holder runs first too. So the window is taken for
//!   a deadline so late that no job which holds a lock as it opens is due after it.

use super::bound::Blocker;
use super::demand::HORIZON;
use super::locks::Waiters;
use super::model::Model;
use super::pieces::Piece;
use crate::{Kind, Time};

/// How far the jobs that delay one task go beyond those that are due before its own.
pub(super) struct Inversion {
    /// Jobs that are due up to this long after the victim's arrival may go first.
    pub(super) deadline: Time,
    /// For each task that can inherit the victim's deadline, its longest section. Longest first.
    pub(super) holds: Vec<Blocker>,
}

impl Inversion {
    /// For a task under EDF.
    pub(super) fn of(model: &Model, victim: usize) -> Self {
        let task = &model.tasks[victim];
        let is_peer = |other: usize| other != victim && model.tasks[other].kind == Kind::Task;
        let mut inversion = Self { deadline: task.timing.deadline, holds: Vec::new() };
        if model.waiters == Waiters::Tasks && model.inherits {
            inversion.holds = model.longest_locked_holds(task.level, is_peer);
        } else if model.waiters == Waiters::Tasks {
            let peers = (0..model.tasks.len()).filter(|&other| is_peer(other));
            let users = peers
                .map(|other| &model.tasks[other])
                .filter(|other| other.pieces.iter().any(Piece::can_be_found_holding));
            // A holder arrived before the window opened, and the victim at most its jitter before.
            let due = users.map(|user| user.timing.deadline - 1 + task.timing.jitter);
            inversion.deadline = due.fold(inversion.deadline, Time::max);
        }
        inversion
    }

    /// The most that the holders for which `is_later` holds run between them.
    pub(super) fn inherited(&self, is_later: impl Fn(usize) -> bool) -> Time {
        let holds = self.holds.iter().filter(|hold| is_later(hold.task));
        holds.fold(0, |sum, hold| (sum + hold.rest).min(HORIZON))
    }

    /// What a part of a job that keeps others out adds, if it blocks in place of its task's section.
    pub(super) fn beyond_its_hold(&self, blocker: Blocker) -> Option<Blocker> {
        let hold = self.holds.iter().find(|hold| hold.task == blocker.task);
        let rest = blocker.rest - hold.map_or(0, |hold| hold.rest);
        (rest > 0).then_some(Blocker { rest, ..blocker })
    }
}
