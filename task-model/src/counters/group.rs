//! Tasks that share counters or locks, and how far each has come.

use crate::{Kind, Locks, Policy, Step, Switching, Task, TaskTable};

/// Urgency; smaller goes first. As a ceiling, it lets in only what is smaller.
pub(super) type Rank = (Kind, i64);

/// A step whose order matters to other tasks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Access {
    Read { counter: usize },
    Write { counter: usize, change: Change },
    Lock(usize),
    Unlock(usize),
}

/// What was done to a private copy since it was last read or written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Change {
    Add(i128),
    Set(i128),
}

impl Change {
    pub(super) fn apply(self, copy: i128) -> i128 {
        match self {
            Self::Add(amount) => copy + amount,
            Self::Set(value) => value,
        }
    }
}

/// An access, and what holds while its task stands just before it.
#[derive(Clone, Debug)]
pub(super) struct Action {
    pub(super) access: Access,
    /// Whether another task can take over, and whether that is because this one lets it.
    pub(super) may_switch: bool,
    pub(super) yields: bool,
    pub(super) masked: bool,
    pub(super) held: Vec<usize>,
}

#[derive(Clone, Debug)]
pub(super) struct Actor {
    pub(super) name: String,
    pub(super) kind: Kind,
    pub(super) rank: Rank,
    pub(super) actions: Vec<Action>,
    repeat: u32,
}

/// How far everyone has come. Values are no part of it, because no step depends on one.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Position {
    pub(super) done: Box<[u32]>,
    /// The task that no other task can take over from.
    pub(super) running: Option<usize>,
    /// Tasks that are known to wait for a lock, because they have lent their priority. Sorted.
    pub(super) lenders: Vec<usize>,
}

/// Tasks and handlers that are connected by the counters and locks that they use.
#[derive(Clone, Debug, Default)]
pub struct Group {
    pub(super) actors: Vec<Actor>,
    pub(super) counters: Vec<String>,
    pub(super) initial: Vec<i128>,
    pub(super) locks: Vec<String>,
    /// The ceiling of each lock that works by one.
    pub(super) ceilings: Vec<Option<Rank>>,
    /// Whether a holder runs at the priority of those who wait for its lock.
    pub(super) inherits: bool,
    /// Whether a task can be preempted by one that is just as urgent.
    pub(super) equals_preempt: bool,
}

impl Group {
    /// The groups of a table. Tasks that use no counter and no lock are in none.
    pub fn all(table: &TaskTable) -> Vec<Self> {
        let mut left: Vec<usize> = (0..table.tasks.len()).rev().collect();
        left.retain(|&task| shared(&table.tasks[task]).next().is_some());
        let mut groups = Vec::new();
        while let Some(first) = left.pop() {
            let mut members = vec![first];
            let mut visited = 0;
            while let Some(&member) = members.get(visited) {
                let own: Vec<_> = shared(&table.tasks[member]).collect();
                let linked =
                    |task: &mut usize| shared(&table.tasks[*task]).any(|x| own.contains(&x));
                members.extend(left.extract_if(.., linked));
                visited += 1;
            }
            members.sort_unstable();
            let inherits =
                (table.protocol(), table.policy) == (Locks::Inheritance, Policy::FixedPriority);
            let mut group =
                Self { inherits, equals_preempt: table.equals_preempt(), ..Self::default() };
            members.iter().for_each(|&task| group.add(table, &table.tasks[task]));
            let ceiling = |lock| group.ceiling(lock, table.protocol());
            group.ceilings = (0..group.locks.len()).map(ceiling).collect();
            let initial = |name| table.counters.get(name).map_or(0, |&value| i128::from(value));
            group.initial = group.counters.iter().map(initial).collect();
            groups.push(group);
        }
        groups
    }

    fn ceiling(&self, lock: usize, protocol: Locks) -> Option<Rank> {
        let uses = |actor: &&Actor| actor.actions.iter().any(|a| a.access == Access::Lock(lock));
        let top = self.actors.iter().filter(uses).map(|actor| actor.rank).min();
        top.filter(|&(kind, _)| protocol.has_ceiling(kind == Kind::Interrupt))
    }

    fn add(&mut self, table: &TaskTable, task: &Task) {
        let preemptive = table.switching_of(task) == Switching::Preemptive;
        let mut actions = Vec::new();
        let mut changes = std::collections::BTreeMap::new();
        let (mut held, mut depth) = (Vec::new(), 0);
        let (mut may_switch, mut yields, mut masked) = (true, true, false);
        for step in &task.steps {
            let access = match step {
                Step::Read(name) => {
                    changes.remove(name);
                    Some(Access::Read { counter: intern(&mut self.counters, name) })
                }
                Step::Write(name) => Some(Access::Write {
                    counter: intern(&mut self.counters, name),
                    change: changes.remove(name).unwrap_or(Change::Add(0)),
                }),
                Step::Lock(name) => Some(Access::Lock(intern(&mut self.locks, name))),
                Step::Unlock(name) => Some(Access::Unlock(intern(&mut self.locks, name))),
                Step::Add(name, amount) => {
                    let (Change::Add(sum) | Change::Set(sum)) =
                        changes.entry(name).or_insert(Change::Add(0));
                    *sum += i128::from(*amount);
                    None
                }
                Step::Set(name, value) => {
                    changes.insert(name, Change::Set(i128::from(*value)));
                    None
                }
                Step::EnterCritical | Step::LeaveCritical => {
                    depth += if *step == Step::EnterCritical { 1 } else { -1 };
                    None
                }
                Step::Yield | Step::Work(_) => None,
            };
            if let Some(access) = access {
                actions.push(Action { access, may_switch, yields, masked, held: held.clone() });
                (may_switch, yields, masked) = (false, false, true);
                match access {
                    Access::Lock(lock) => held.push(lock),
                    Access::Unlock(lock) => held.retain(|&other| other != lock),
                    Access::Read { .. } | Access::Write { .. } => {}
                }
            }
            masked &= depth > 0;
            yields |= *step == Step::Yield;
            may_switch |= depth == 0 && (preemptive || *step == Step::Yield);
        }
        let (kind, rank, repeat) = (task.kind, table.rank(task), task.repeat);
        self.actors.push(Actor { name: task.name.clone(), kind, rank, actions, repeat });
    }

    pub(super) fn start(&self) -> Position {
        Position { done: vec![0; self.actors.len()].into(), running: None, lenders: Vec::new() }
    }

    /// The actions left in the job that `actor` has begun or will begin next.
    pub(super) fn rest(&self, at: &Position, actor: usize) -> &[Action] {
        let Actor { actions, repeat, .. } = &self.actors[actor];
        let done = at.done[actor] as usize;
        if done == actions.len() * *repeat as usize {
            &[]
        } else {
            &actions[done % actions.len()..]
        }
    }

    pub(super) fn next_access(&self, at: &Position, actor: usize) -> Option<Access> {
        self.rest(at, actor).first().map(|action| action.access)
    }

    pub(super) fn is_between_jobs(&self, at: &Position, actor: usize) -> bool {
        (at.done[actor] as usize).is_multiple_of(self.actors[actor].actions.len())
    }

    /// Whether `actor` has a copy of `counter` that it will write before it reads again.
    pub(super) fn holds_copy(&self, at: &Position, actor: usize, counter: usize) -> bool {
        let rest = self.rest(at, actor);
        let actions = &self.actors[actor].actions;
        let touch = |action: &Action| match action.access {
            Access::Read { counter: read } if read == counter => Some(false),
            Access::Write { counter: written, .. } if written == counter => Some(true),
            _ => None,
        };
        let has_read = |action: &Action| touch(action) == Some(false);
        rest.iter().find_map(touch) == Some(true)
            && actions[..actions.len() - rest.len()].iter().any(has_read)
    }

    /// Whether `actor` has, at this point, a copy of `counter` that a later write builds on.
    pub(super) fn needs_copy(&self, at: &Position, actor: usize, counter: usize) -> bool {
        let builds_on_copy = |action: &Action| match action.access {
            Access::Read { counter: read } if read == counter => Some(false),
            Access::Write { counter: written, change } if written == counter => {
                Some(matches!(change, Change::Add(_)))
            }
            _ => None,
        };
        self.rest(at, actor).iter().find_map(builds_on_copy) == Some(true)
    }

    pub(super) fn is_finished(&self, at: &Position) -> bool {
        (0..self.actors.len()).all(|actor| self.rest(at, actor).is_empty())
    }
}

/// The counters and locks of a task, each with whether it is a lock.
fn shared(task: &Task) -> impl Iterator<Item = (&str, bool)> {
    task.steps.iter().filter_map(|step| match step {
        Step::Read(name) | Step::Write(name) => Some((name.as_str(), false)),
        Step::Lock(name) => Some((name.as_str(), true)),
        _ => None,
    })
}

fn intern(names: &mut Vec<String>, name: &str) -> usize {
    names.iter().position(|known| known == name).unwrap_or_else(|| {
        names.push(name.to_owned());
        names.len() - 1
    })
}
