//! The rules for which task or handler may take the next step.

use super::group::{Access, Action, Group, Position, Rank};
use crate::Kind;

/// What everyone is about to do in one position.
struct Standing<'a> {
    group: &'a Group,
    at: &'a Position,
    /// None for whoever has finished.
    next: Vec<Option<&'a Action>>,
}

impl Group {
    /// Everyone who may take the next step, with that step and where it leads.
    pub(super) fn moves(&self, at: &Position) -> Vec<(usize, Access, Position)> {
        let everyone = 0..self.actors.len();
        let next = everyone.clone().map(|actor| self.rest(at, actor).first()).collect();
        let standing = Standing { group: self, at, next };
        let masked = standing.next.iter().flatten().any(|action| action.masked);
        let handler = everyone
            .clone()
            .filter(|&actor| self.actors[actor].kind == Kind::Interrupt)
            .filter(|&actor| !self.is_between_jobs(at, actor))
            .min_by_key(|&actor| self.actors[actor].rank);
        // A task that waits for a lock gives way, unless it has masked task switches.
        let running = at.running.filter(|&task| {
            standing.next[task].is_some_and(|next| next.masked || standing.holder(next).is_none())
        });
        let cutoff = standing.cutoff();

        let step = |actor: usize| {
            let (own, action) = (&self.actors[actor], standing.next[actor]?);
            let mut lender = None;
            let may_move = match own.kind {
                Kind::Interrupt if handler == Some(actor) => true,
                _ if standing.is_under_a_ceiling(actor) => false,
                // A handler cannot wait, so a lock that it uses holds it off altogether.
                Kind::Interrupt => {
                    !masked
                        && handler.is_none_or(|active| own.rank < self.actors[active].rank)
                        && own.actions.iter().all(|action| standing.holder(action).is_none())
                }
                Kind::Task if handler.is_some() || standing.holder(action).is_some() => false,
                Kind::Task if running.is_some() => running == Some(actor),
                Kind::Task if standing.may_go_first(actor, cutoff) => true,
                Kind::Task => {
                    lender = standing.lender(actor, cutoff);
                    lender.is_some()
                }
            };
            may_move.then(|| (actor, action.access, self.after(at, actor, lender)))
        };
        everyone.filter_map(step).collect()
    }

    fn after(&self, at: &Position, actor: usize, lender: Option<usize>) -> Position {
        let mut after = at.clone();
        after.done[actor] += 1;
        after.lenders.retain(|&other| other != actor && Some(other) != lender);
        after.lenders.extend(lender);
        after.lenders.sort_unstable();
        if self.actors[actor].kind == Kind::Task {
            let keeps = self.rest(&after, actor).first().is_some_and(|next| !next.may_switch);
            after.running = keeps.then_some(actor);
        }
        after
    }
}

impl Standing<'_> {
    fn rank(&self, actor: usize) -> Rank {
        self.group.actors[actor].rank
    }

    fn tasks(&self) -> impl Iterator<Item = usize> {
        (0..self.next.len()).filter(|&actor| self.group.actors[actor].kind == Kind::Task)
    }

    /// Who holds the lock that `action` takes, if it takes one.
    fn holder(&self, action: &Action) -> Option<usize> {
        let Access::Lock(lock) = action.access else { return None };
        self.next.iter().position(|next| next.is_some_and(|next| next.held.contains(&lock)))
    }

    /// Whether someone else holds a lock whose ceiling keeps `actor` out.
    fn is_under_a_ceiling(&self, actor: usize) -> bool {
        let others = self.next.iter().enumerate().filter(|&(other, _)| other != actor);
        let held = others.filter_map(|(_, next)| *next).flat_map(|next| &next.held);
        held.filter_map(|&lock| self.group.ceilings[lock]).any(|top| top <= self.rank(actor))
    }

    /// Who runs when it is the turn of `task`: itself or, by inheritance, the holder that it waits for.
    fn runs_for(&self, mut task: usize) -> Option<usize> {
        for _ in 0..if self.group.inherits { self.next.len() } else { 1 } {
            match self.holder(self.next[task]?) {
                Some(holder) => task = holder,
                None => return Some(task),
            }
        }
        None
    }

    /// Whether `task` was preempted or made to wait, and so has a claim to the processor.
    fn is_under_way(&self, task: usize) -> bool {
        self.at.lenders.contains(&task) || self.next[task].is_some_and(|next| !next.yields)
    }

    /// The rank of the most urgent task that goes on before any less urgent one does.
    fn cutoff(&self) -> Option<Rank> {
        let presses = |&task: &usize| {
            self.is_under_way(task)
                && self.runs_for(task).is_some_and(|runner| {
                    self.is_under_way(runner) && !self.is_under_a_ceiling(runner)
                })
        };
        self.tasks().filter(presses).map(|task| self.rank(task)).min()
    }

    fn may_go_first(&self, task: usize, cutoff: Option<Rank>) -> bool {
        let wins_a_tie = self.group.equals_preempt || self.is_under_way(task);
        cutoff.is_none_or(|cutoff| {
            self.rank(task) < cutoff || (self.rank(task) == cutoff && wins_a_tie)
        })
    }

    /// A task that waits for `holder`, or may come to, and lends it the priority to go first. The
    /// least urgent such task rules out the fewest later steps.
    fn lender(&self, holder: usize, cutoff: Option<Rank>) -> Option<usize> {
        let lends = |&task: &usize| {
            self.group.inherits
                && self.runs_for(task) == Some(holder)
                && self.may_go_first(task, cutoff)
        };
        self.tasks().filter(lends).max_by_key(|&task| (self.is_under_way(task), self.rank(task)))
    }
}
