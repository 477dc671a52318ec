//! How far a task's costs may grow, and changes that cure a miss. Each has been through the analysis.

use rayon::prelude::*;

use super::{Goal, Job, JobSet, Outcome};
use crate::budget::largest;
use crate::{Limits, Time};

/// The task that comes closest to a deadline, and its slack.
pub(super) type Tightest = (u64, Time);

impl JobSet {
    /// The least slack once each job has been through `change`, if the set is then schedulable.
    fn slack_after(&self, limits: &Limits, change: impl Fn(Job) -> Job) -> Option<Tightest> {
        let set = JobSet::new(self.jobs().iter().copied().map(change).collect()).ok()?;
        let Outcome::Schedulable { finishes, .. } = set.analyse(Goal::Verdict, limits).outcome
        else {
            return None;
        };
        let slacks =
            set.jobs().iter().zip(finishes).map(|(job, f)| (job.task, job.deadline - f.worst));
        slacks.min_by_key(|&(_, slack)| slack)
    }

    /// For each (task, most), how much of `most` may be added to each of the task's longest costs.
    pub(super) fn margins(&self, tasks: &[(u64, Time)], limits: &Limits) -> Vec<Time> {
        let margin = |&(task, most): &(u64, Time)| {
            largest(0, most, |growth| {
                self.slack_after(limits, |job| {
                    let growth = if job.task == task { growth } else { 0 };
                    Job { cost_max: job.cost_max.saturating_add(growth), ..job }
                })
                .is_some()
            })
        };
        tasks.par_iter().map(margin).collect()
    }

    /// The longest cost for the jobs of `task` that was found to cure every miss.
    pub(super) fn cut(&self, task: u64, limits: &Limits) -> Option<(Time, Tightest)> {
        let slack = |cap: Time| {
            self.slack_after(limits, |job| {
                let cap = if job.task == task { cap } else { Time::MAX };
                Job { cost_min: job.cost_min.min(cap), cost_max: job.cost_max.min(cap), ..job }
            })
        };
        let own = self.jobs().iter().filter(|job| job.task == task);
        let longest = own.map(|job| job.cost_max).max()?;
        let holds = |cap| slack(cap).is_some();
        let cap = (longest > 1 && holds(1)).then(|| largest(1, longest - 1, holds))?;
        Some((cap, slack(cap)?))
    }

    /// A rule for the priorities that was found to cure every miss, as a phrase.
    pub(super) fn priority_rule(&self, limits: &Limits) -> Option<(&'static str, Tightest)> {
        type Rule = fn(&Job) -> i64;
        let rules: [(&str, Rule); 2] = [
            ("its Deadline minus its Arrival min", |job| job.deadline - job.arrival_min),
            ("its Deadline", |job| job.deadline),
        ];
        rules.into_iter().find_map(|(phrase, rule)| {
            self.jobs().iter().find(|job| job.priority != rule(job))?;
            Some((phrase, self.slack_after(limits, |job| Job { priority: rule(&job), ..job })?))
        })
    }
}
