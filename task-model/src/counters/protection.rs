//! A proof of safety from the steps alone, which holds for any number of tasks and repeats.

use super::group::{Access, Action, Actor, Group};
use crate::Kind;

impl Group {
    /// Whether no wait can be part of a cycle, and no update can have another's write inside it.
    pub(super) fn is_plainly_safe(&self) -> bool {
        let waits_safely = |action: &Action| match action.access {
            Access::Lock(lock) if self.ceilings[lock].is_some() => true,
            Access::Lock(_) if action.held.iter().any(|&h| self.ceilings[h].is_some()) => false,
            Access::Lock(lock) => !action.masked && action.held.iter().all(|&held| held < lock),
            _ => true,
        };
        self.actors.iter().all(|actor| {
            let mut others = self.actors.iter().filter(|other| !std::ptr::eq(*other, actor));
            let updates: Vec<_> = updates(actor).collect();
            actor.actions.iter().all(waits_safely)
                && others.all(|other| {
                    updates.iter().all(|&(counter, span)| {
                        keeps_out(actor, span, other, counter, self.inherits)
                    })
                })
        })
    }
}

fn writes(action: &Action, counter: usize) -> bool {
    matches!(action.access, Access::Write { counter: written, .. } if written == counter)
}

/// Each write that follows a read of its counter, with the actions after that read up to itself.
fn updates(actor: &Actor) -> impl Iterator<Item = (usize, &[Action])> {
    actor.actions.iter().enumerate().filter_map(|(end, action)| {
        let Access::Write { counter, .. } = action.access else { return None };
        let is_read = |action: &Action| action.access == Access::Read { counter };
        let read = actor.actions[..end].iter().rposition(is_read)?;
        Some((counter, &actor.actions[read + 1..=end]))
    })
}

/// Whether `other` cannot write `counter` while `actor` stands before any action of `span`.
fn keeps_out(
    actor: &Actor,
    span: &[Action],
    other: &Actor,
    counter: usize,
    inherits: bool,
) -> bool {
    // A task that holds a lock may run at a priority that it has inherited.
    let cannot_run = |action: &Action, write: &Action| {
        action.masked
            || match (actor.kind, other.kind) {
                (Kind::Task, Kind::Task) => {
                    let outranks = actor.rank < other.rank && (!inherits || write.held.is_empty());
                    (!action.may_switch || (outranks && !action.yields))
                        && !matches!(action.access, Access::Lock(_))
                }
                (Kind::Task, Kind::Interrupt) => false,
                (Kind::Interrupt, Kind::Task) => true,
                (Kind::Interrupt, Kind::Interrupt) => actor.rank <= other.rank,
            }
    };
    other.actions.iter().filter(|action| writes(action, counter)).all(|write| {
        let shares_lock =
            |action: &Action| action.held.iter().any(|lock| write.held.contains(lock));
        span.iter().all(|action| cannot_run(action, write) || shares_lock(action))
    })
}
