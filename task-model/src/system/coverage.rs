//! What the simulation and the analysis do not cover, refused by name.

use evidence::InputError;

use super::model::Distribution;
use super::plan::Plan;
use crate::{Locks, Step};

impl Plan<'_> {
    /// Checks what both commands need.
    pub(super) fn check_runnable(&self) -> Result<(), InputError> {
        if self.has_contention && self.system.locks.is_none() {
            return Err(InputError::new(
                "a task can find a lock taken, and what happens then depends on how locks work; add \
                 --locks ceiling, inheritance or plain, or --rtos NAME",
            ));
        }
        Ok(())
    }

    /// Checks that bounds can be given.
    pub(super) fn check_analysable(&self) -> Result<(), InputError> {
        self.check_runnable()?;
        let refusal = self.rows.iter().find_map(|planned| {
            let (row, name) = (planned.row, &planned.row.name);
            let random = row.arrivals.as_ref().filter(|arrivals| arrivals.has_random_gaps());
            let takes_locks = |count| planned.pieces.iter().any(|piece| piece.locks.count_ones() >= count);
            Some(match random {
                Some(own) if own.pattern.pause() <= 0 && matches!(own.distribution, Distribution::Poisson { .. }) => {
                    format!("Poisson arrivals have no worst case; give {name} a `min_gap`")
                }
                Some(own) if own.pattern.pause() <= 0 => {
                    format!("the measured gaps of {name} include one of no length, so they have no worst case")
                }
                Some(_) if row.takes.is_some() => {
                    format!("{name} takes from a queue at random times, so no depth is safe; give it a fixed period")
                }
                _ if row.steps.iter().any(|step| matches!(step, Step::Write(_))) => {
                    format!("lost updates, as in the steps of {name}, are analysed only in a plain task table")
                }
                _ if self.system.locks == Some(Locks::Plain) && takes_locks(1) => {
                    format!("plain locks, as in {name}, are analysed only in a plain task table")
                }
                _ if takes_locks(2) => {
                    format!("nested locks under inheritance, as in {name}, are analysed only in a plain task table")
                }
                _ => return None,
            })
        });
        refusal.map_or(Ok(()), |why| {
            Err(InputError::new(format!("{why}. `qverify simulate` runs this system as it is")))
        })
    }
}
