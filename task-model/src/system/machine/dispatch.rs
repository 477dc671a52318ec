//! Which job a core runs.

use super::{Choices, Machine, Observer, Stage};
use crate::system::arrivals::UNBOUNDED;
use crate::system::pieces::{Level, OPEN};
use crate::{Kind, Locks, Policy};

impl Machine<'_> {
    #[inline]
    pub(super) fn set_ready(&mut self, index: usize, is_ready: bool) {
        let planned = &self.plan.rows[index];
        let (word, bit) = (planned.rank / 64, 1 << (planned.rank % 64));
        let word = &mut self.cores[planned.row.core].ready[word];
        *word = if is_ready { *word | bit } else { *word & !bit };
        self.unsettled |= u64::from(is_ready) << planned.row.core;
    }

    #[inline]
    pub(super) fn set_ceiling(&mut self, index: usize, ceiling: Level) {
        let was = std::mem::replace(&mut self.rows[index].ceiling, ceiling);
        if (was == OPEN) == (ceiling == OPEN) {
            return;
        }
        let holders = &mut self.cores[self.plan.rows[index].row.core].holders;
        if was == OPEN {
            holders.push(index);
        } else if holders.pop_if(|holder| *holder == index).is_none() {
            holders.retain(|&holder| holder != index);
        }
    }

    /// Gives a core to the job that should have it now.
    #[inline]
    pub(super) fn dispatch(
        &mut self,
        core: usize,
        choices: &mut impl Choices,
        seen: &mut impl Observer,
    ) {
        let chosen = self.choose(core, choices);
        let state = &mut self.cores[core];
        if let Some(running) = state.running {
            if chosen == Some(running) {
                return;
            }
            let left = &mut self.rows[running].left;
            *left = (state.ends_at - choices.earliest(self.now)).min(*left);
        }
        state.running = chosen;
        if chosen.is_none_or(|index| self.plan.rows[index].row.kind == Kind::Task) {
            state.task = chosen;
        }
        let (task, mut ends_at) = (state.task, UNBOUNDED);
        if let Some(index) = chosen {
            if self.rows[index].stage != Stage::InPiece {
                self.begin_piece(index, choices, seen);
            }
            ends_at = self.now + self.rows[index].left;
        }
        self.cores[core].ends_at = ends_at;
        seen.switched(self.now, core, chosen, task);
    }

    #[inline]
    fn choose(&mut self, core: usize, choices: &mut impl Choices) -> Option<usize> {
        let (plan, state) = (self.plan, &mut self.cores[core]);
        let Some(word) = state.ready.iter().position(|&word| word != 0) else {
            state.polled = None;
            return None;
        };
        if plan.has_contention {
            return self.choose_among_locks(core, choices);
        }
        let best = plan.ranked[core][64 * word + state.ready[word].trailing_zeros() as usize];
        match state.holders.last() {
            Some(&holder) if self.rows[holder].ceiling <= plan.rows[best].level => Some(holder),
            _ if !plan.rows[best].is_tied => Some(best),
            _ => Some(self.choose_among_equals(core, best, |_, _| true, choices)),
        }
    }

    /// The rows of a core that have a job ready, in order of rank from `first` on.
    fn ready(&self, core: usize, first: usize) -> impl Iterator<Item = usize> + Clone {
        let (ranked, ready) = (&self.plan.ranked[core], &self.cores[core].ready);
        let set_bits = |(at, &word): (usize, &u64)| {
            let rest = std::iter::successors(Some(word), |word| Some(word & word.wrapping_sub(1)));
            rest.take_while(|&word| word != 0)
                .map(move |word| 64 * at + word.trailing_zeros() as usize)
        };
        let ranks = ready.iter().enumerate().flat_map(set_bits);
        ranks.filter(move |&rank| rank >= first).map(|rank| ranked[rank])
    }

    /// Picks from `best` and the ready rows of its level for which `can_run` holds.
    fn choose_among_equals(
        &mut self,
        core: usize,
        best: usize,
        can_run: impl Fn(&Self, usize) -> bool,
        choices: &mut impl Choices,
    ) -> usize {
        let plan = self.plan;
        let others = self.ready(core, plan.rows[best].rank + 1);
        let others = others.take_while(|&row| plan.rows[row].level == plan.rows[best].level);
        let mut others = others.filter(|&row| can_run(self, row)).peekable();
        let policy = match plan.rows[best].row.kind {
            Kind::Interrupt => Policy::FixedPriority,
            Kind::Task => plan.system.cores[core].policy,
        };
        let chosen = match (policy, self.cores[core].polled) {
            _ if others.peek().is_none() => best,
            (Policy::Superloop, Some(last)) => {
                let mut equals = std::iter::once(best).chain(&mut others);
                equals.find(|&row| plan.rows[row].rank > last).unwrap_or(best)
            }
            _ => {
                let due = |row: usize| match (policy, plan.rows[row].row.deadline) {
                    (Policy::Edf, Some(deadline)) => self.rows[row].first.time + deadline,
                    _ => UNBOUNDED,
                };
                let mut equals: Vec<usize> = std::iter::once(best).chain(&mut others).collect();
                equals.sort_by_key(|&row| {
                    (due(row), !self.is_in_turn(row), self.rows[row].first.time)
                });
                let keeps_turn = plan.system.no_time_slicing
                    && policy == Policy::FixedPriority
                    && self.is_in_turn(equals[0]);
                let tied = if keeps_turn {
                    1
                } else {
                    equals.partition_point(|&row| due(row) == due(equals[0]))
                };
                if tied == 1 { equals[0] } else { choices.tie(self.now, &equals[..tied]) }
            }
        };
        drop(others);
        if policy == Policy::Superloop {
            self.cores[core].polled = Some(plan.rows[chosen].rank);
        }
        chosen
    }

    /// Whether a job has had the processor, and has not ended or yielded since.
    fn is_in_turn(&self, index: usize) -> bool {
        let state = &self.rows[index];
        state.stage == Stage::InPiece || !self.plan.rows[index].pieces[state.piece].starts_turn
    }

    /// The row that holds a lock which this one needs for its next piece.
    fn lock_owner(&self, index: usize) -> Option<usize> {
        let (planned, state) = (&self.plan.rows[index], &self.rows[index]);
        let needed = planned.pieces[state.piece].locks & !state.locks;
        let mut peers = self.plan.ranked[planned.row.core].iter().copied();
        (needed != 0).then(|| peers.find(|&peer| self.rows[peer].locks & needed != 0)).flatten()
    }

    /// The row that runs when this one is picked: itself, or one that inherits its priority.
    fn stand_in(&self, index: usize) -> Option<usize> {
        let (system, core) = (self.plan.system, self.plan.rows[index].row.core);
        // A superloop has no priorities to inherit, and passes over a task that waits.
        let inherits = system.locks == Some(Locks::Inheritance)
            && system.cores[core].policy != Policy::Superloop;
        // A chain of owners that is longer than the table is a deadlock.
        let chain = std::iter::successors(Some(index), |&row| self.lock_owner(row));
        chain
            .take(if inherits { self.rows.len() } else { 1 })
            .find(|&row| self.lock_owner(row).is_none())
    }

    /// As [`Self::choose`], where a job may have to wait for a lock.
    fn choose_among_locks(&mut self, core: usize, choices: &mut impl Choices) -> Option<usize> {
        while let Some(&holder) = self.cores[core].holders.last()
            && self.lock_owner(holder).is_some()
        {
            self.set_ceiling(holder, OPEN);
        }
        let best = self.ready(core, 0).find(|&row| self.stand_in(row).is_some())?;
        match self.cores[core].holders.last() {
            Some(&holder) if self.rows[holder].ceiling <= self.plan.rows[best].level => {
                Some(holder)
            }
            _ => {
                let can_run = |machine: &Self, row| machine.stand_in(row).is_some();
                let chosen = self.choose_among_equals(core, best, can_run, choices);
                self.stand_in(chosen)
            }
        }
    }
}
