//! How far a task's costs may grow, and changes that cure a miss. Each has been through the analysis.

use rayon::prelude::*;

use super::{Goal, Job, JobSet, Outcome};
use crate::budget::largest;
use crate::{Limits, Time};

impl JobSet {
    /// Whether the set is shown to be schedulable once each job has been through `change`.
    fn holds_after(&self, limits: &Limits, change: impl Fn(Job) -> Job) -> bool {
        let set = JobSet::new(self.jobs().iter().copied().map(change).collect());
        set.is_ok_and(|set| set.is_proved(limits))
    }

    /// For each (task, most), how much of `most` may be added to each of the task's longest costs.
    pub(super) fn margins(&self, tasks: &[(u64, Time)], limits: &Limits) -> Vec<Time> {
        let margin = |&(task, most): &(u64, Time)| {
            largest(0, most, |growth| {
                self.holds_after(limits, |job| {
                    let growth = if job.task == task { growth } else { 0 };
                    Job { cost_max: job.cost_max.saturating_add(growth), ..job }
                })
            })
        };
        tasks.par_iter().map(margin).collect()
    }

    /// The longest cost for the jobs of `task` that was found to cure every miss.
    pub(super) fn cut(&self, task: u64, limits: &Limits) -> Option<Time> {
        let holds = |cap: Time| {
            self.holds_after(limits, |job| {
                let cap = if job.task == task { cap } else { Time::MAX };
                Job { cost_min: job.cost_min.min(cap), cost_max: job.cost_max.min(cap), ..job }
            })
        };
        let own = self.jobs().iter().filter(|job| job.task == task);
        let longest = own.map(|job| job.cost_max).max()?;
        (longest > 1 && holds(1)).then(|| largest(1, longest - 1, holds))
    }

    /// A rule for the priorities that was found to cure every miss, as a phrase.
    pub(super) fn priority_rule(&self, limits: &Limits) -> Option<&'static str> {
        type Rule = fn(&Job) -> i64;
        let rules: [(&str, Rule); 2] = [
            ("its Deadline minus its Arrival min", |job| job.deadline - job.arrival_min),
            ("its Deadline", |job| job.deadline),
        ];
        let cures = |rule: Rule| {
            self.jobs().iter().any(|job| job.priority != rule(job))
                && self.holds_after(limits, |job| Job { priority: rule(&job), ..job })
        };
        rules.into_iter().find(|&(_, rule)| cures(rule)).map(|(phrase, _)| phrase)
    }

    fn is_proved(&self, limits: &Limits) -> bool {
        matches!(self.analyse(Goal::Verdict, limits).outcome, Outcome::Schedulable { .. })
    }
}
