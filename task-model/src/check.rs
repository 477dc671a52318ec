//! The whole answer for a task table: its deadlines and its counters, under one lock protocol.

use std::borrow::Cow;

use evidence::{Check, InputError, Verdict};

use crate::counters::{Group, Safety, check_counters};
use crate::system::add_streaks;
use crate::tasks::{Model, check_deadlines};
use crate::{Limits, Locks, Policy, Step, Switching, TaskTable};

impl TaskTable {
    /// Analyses the deadlines, if the tasks have timing, and the counters, if they use any.
    ///
    /// # Errors
    ///
    /// Those of [`with_locks_settled`](Self::with_locks_settled).
    pub fn check(&self, limits: &Limits) -> Result<Check, InputError> {
        let table = self.with_locks_settled(limits)?;
        let mut check = Check::new(table.summary());
        check_deadlines(&table, limits, &mut check);
        add_streaks(&table, limits, &mut check);
        check_counters(&table, limits, &mut check);
        if let (None, Some(locks)) = (self.locks, table.locks) {
            check.note(format!(
                "No lock protocol is stated, and the verdict is the same under all three. The \
                 figures are for --locks {locks}."
            ));
        }
        Ok(check)
    }

    /// This table with a lock protocol, if it has locks.
    ///
    /// # Errors
    ///
    /// The table states no protocol, and its verdict depends on which it is.
    pub fn with_locks_settled(&self, limits: &Limits) -> Result<Cow<'_, Self>, InputError> {
        if self.locks.is_some() || !self.has_locks() {
            return Ok(Cow::Borrowed(self));
        }
        let under = |locks| Self { locks: Some(locks), ..self.clone() };
        let [ceiling, inheritance, plain] = [Locks::Ceiling, Locks::Inheritance, Locks::Plain]
            .map(|locks| under(locks).verdict(limits));
        if ceiling != inheritance || inheritance != plain {
            return Err(InputError::new(format!(
                "the verdict depends on how locks work (ceiling: {ceiling}, inheritance: \
                 {inheritance}, plain: {plain}); add --locks with the one that your system uses, \
                 or --rtos NAME"
            )));
        }
        // Ceilings give the most exact times, and plain locks the most interleavings.
        Ok(Cow::Owned(under(if self.is_timed() { Locks::Ceiling } else { Locks::Plain })))
    }

    fn verdict(&self, limits: &Limits) -> Verdict {
        let counters = Group::all(self).into_iter().map(|group| match group.safety(limits) {
            Safety::Safe => Verdict::Pass,
            Safety::Unknown => Verdict::Inconclusive,
            Safety::LostUpdate(_) | Safety::Deadlock(_) => Verdict::Fail,
        });
        let deadlines = Model::new(self).map(|model| model.analyse(limits).verdict());
        counters.chain(deadlines).fold(Verdict::Pass, Verdict::max)
    }

    fn has_locks(&self) -> bool {
        self.tasks.iter().flat_map(|task| &task.steps).any(|step| matches!(step, Step::Lock(_)))
    }

    fn is_timed(&self) -> bool {
        self.tasks.iter().any(|task| task.timing.is_some())
    }

    fn summary(&self) -> String {
        let switching = match self.switching {
            Switching::Cooperative => "without preemption",
            Switching::Preemptive => "with preemption",
        };
        let locks = match self.locks.filter(|_| self.has_locks()) {
            Some(Locks::Ceiling) => " and with priority ceilings",
            Some(Locks::Inheritance) => " and with priority inheritance",
            Some(Locks::Plain) => " and with plain locks",
            None => "",
        };
        if !self.is_timed() {
            return format!("Every interleaving of the tasks, {switching}{locks}");
        }
        let has_offsets = self.tasks.iter().filter_map(|task| task.timing?.offset).next().is_some();
        let phasing = if has_offsets { "at the given offsets" } else { "for every phasing" };
        match self.policy {
            Policy::FixedPriority => format!("Fixed priorities {switching}{locks}, {phasing}"),
            Policy::Edf => format!("Earliest deadline first {switching}{locks}, {phasing}"),
            Policy::Superloop => format!("A round-robin superloop {switching}{locks}, {phasing}"),
        }
    }
}
