//! Jobs, and the sets of them that can be analysed.

use crate::Time;

/// The most jobs in a set.
pub const MAX_JOBS: usize = 5_000_000;

/// The most that the last arrival and all costs may add up to.
pub const MAX_TIME: Time = 1 << 62;

/// One row of a job set. Ranges include both ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Job {
    /// The task that it belongs to.
    pub task: u64,
    /// Unique within the task.
    pub id: u64,
    /// The earliest release. Response times count from here.
    pub arrival_min: Time,
    /// The latest release.
    pub arrival_max: Time,
    /// The shortest that it runs.
    pub cost_min: Time,
    /// The longest that it runs.
    pub cost_max: Time,
    /// The last instant at which it may finish.
    pub deadline: Time,
    /// Lower runs first.
    pub priority: i64,
}

impl Job {
    /// The lowest of these runs first.
    pub(super) fn urgency(&self) -> (i64, u64, u64) {
        (self.priority, self.task, self.id)
    }
}

/// Jobs with proper ranges and distinct ids, whose times cannot overflow.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct JobSet(Vec<Job>);

impl JobSet {
    /// Checks the jobs.
    ///
    /// # Errors
    ///
    /// The index of a job that is at fault, and why.
    pub fn new(jobs: Vec<Job>) -> Result<Self, (usize, String)> {
        if jobs.len() > MAX_JOBS {
            return Err((MAX_JOBS, format!("a job set may have at most {MAX_JOBS} jobs")));
        }
        let (mut last_arrival, mut work) = (0, 0 as Time);
        for (index, job) in jobs.iter().enumerate() {
            let Job { arrival_min, arrival_max, cost_min, cost_max, deadline, .. } = *job;
            last_arrival = arrival_max.max(last_arrival);
            work = work.saturating_add(cost_max);
            let fault = if arrival_min.min(cost_min).min(deadline) < 0 {
                "times cannot be negative".to_owned()
            } else if arrival_min > arrival_max {
                format!("Arrival min {arrival_min} is above Arrival max {arrival_max}")
            } else if cost_min > cost_max {
                format!("Cost min {cost_min} is above Cost max {cost_max}")
            } else if work.saturating_add(last_arrival) > MAX_TIME {
                "times would overflow: the last arrival and all costs may add up to at most 2^62; \
                 use a coarser unit"
                    .to_owned()
            } else {
                continue;
            };
            return Err((index, fault));
        }
        let id = |index: usize| (jobs[index].task, jobs[index].id);
        let mut order: Vec<usize> = (0..jobs.len()).collect();
        order.sort_by_key(|&index| id(index));
        let repeats = order.array_windows().filter(|[a, b]| id(*a) == id(*b));
        if let Some(index) = repeats.map(|[_, later]| *later).min() {
            let (task, job) = id(index);
            return Err((index, format!("task {task} already has a job {job}")));
        }
        Ok(Self(jobs))
    }

    /// The jobs, in the order in which they were given.
    pub fn jobs(&self) -> &[Job] {
        &self.0
    }
}
