//! What each lock of a table does to the schedule: raise its holder to a ceiling, or make others wait.

use std::collections::BTreeMap;

use super::model::{Level, Model, OPEN};
use crate::{Kind, Step, Switching, Task, TaskTable};

/// The number of a lock that someone can find taken.
pub(super) type LockId = usize;

/// Who can find a lock taken.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Waiters {
    /// Every lock has a ceiling, or is held only while no other user can run.
    Nobody,
    /// No task takes over from one that holds a lock.
    Handlers,
    /// Tasks, and perhaps handlers too.
    Tasks,
}

pub(super) struct LockTable<'a> {
    ceilings: BTreeMap<&'a str, Level>,
    ids: BTreeMap<&'a str, LockId>,
    pub(super) waiters: Waiters,
}

impl<'a> LockTable<'a> {
    pub(super) fn new(
        table: &'a TaskTable,
        level: impl Fn(&Task) -> Level,
        task_level: Level,
    ) -> Self {
        let mut users = BTreeMap::<&str, Vec<&Task>>::new();
        for task in &table.tasks {
            for step in &task.steps {
                if let Step::Lock(name) = step {
                    users.entry(name).or_default().push(task);
                }
            }
        }
        let (mut ceilings, mut shared) = (BTreeMap::new(), Vec::new());
        let mut tasks_wait = false;
        for (name, users) in users {
            let top = users.iter().map(|user| level(user)).fold(OPEN, Level::min);
            let has_handler = top < task_level;
            if table.protocol().has_ceiling(has_handler) {
                ceilings.insert(name, top);
            } else if users.iter().any(|user| user.name != users[0].name) {
                tasks_wait |= users.iter().any(|user| gives_way_under(table, user, name));
                shared.push((name, has_handler));
            }
        }
        shared.retain(|&(_, has_handler)| has_handler || tasks_wait);
        let waiters = match (tasks_wait, shared.is_empty()) {
            (true, _) => Waiters::Tasks,
            (false, false) => Waiters::Handlers,
            (false, true) => Waiters::Nobody,
        };
        let ids = shared.into_iter().map(|(name, _)| name).zip(0..).collect();
        Self { ceilings, ids, waiters }
    }

    pub(super) fn ceiling(&self, name: &str) -> Level {
        self.ceilings.get(name).copied().unwrap_or(OPEN)
    }

    pub(super) fn id(&self, name: &str) -> Option<LockId> {
        self.ids.get(name).copied()
    }

    pub(super) fn count(&self) -> usize {
        self.ids.len()
    }
}

/// Whether another task can take over from `task` while it holds `lock`.
fn gives_way_under(table: &TaskTable, task: &Task, lock: &str) -> bool {
    let mut is_held = false;
    let mut yields_under_it = |step: &Step| {
        is_held ^= matches!(step, Step::Lock(name) | Step::Unlock(name) if name == lock);
        is_held && *step == Step::Yield
    };
    task.kind == Kind::Task
        && (table.switching_of(task) == Switching::Preemptive
            || task.steps.iter().any(&mut yields_under_it))
}

impl Model {
    /// Each pair of locks of which the second is taken while the first is held.
    pub(super) fn nestings(&self) -> impl Iterator<Item = (LockId, LockId)> {
        self.tasks.iter().flat_map(|task| &task.pieces).flat_map(|piece| {
            piece.takes.iter().flat_map(|&inner| {
                let outer = piece.holds.iter().take_while(move |&&lock| lock != inner);
                outer.map(move |&outer| (outer, inner))
            })
        })
    }

    /// Whether locks are taken in a circular order, so that a wait may have no end.
    pub(super) fn has_lock_cycle(&self) -> bool {
        if self.waiters != Waiters::Tasks {
            return false;
        }
        let mut pairs: Vec<_> = self.nestings().collect();
        loop {
            let mut is_outer = vec![false; self.lock_count];
            pairs.iter().for_each(|&(outer, _)| is_outer[outer] = true);
            let known = pairs.len();
            pairs.retain(|&(_, inner)| is_outer[inner]);
            if pairs.len() == known {
                return known > 0;
            }
        }
    }
}
