//! The bounds of one row, given those of the others.

use super::Solver;
use super::curve::{Curve, LISTED, add, first_with, times};
use super::window::{Blocker, Progress, Scope, Window, longest_hold};
use crate::Time;
use crate::system::arrivals::{Arrivals, UNBOUNDED, hyperperiod};

/// What no run passes for one row. A figure without a bound is [`UNBOUNDED`].
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct RowBound {
    /// From a job's arrival to its end.
    pub(super) response: Time,
    /// The messages in the queue that it takes from, were there room for all.
    pub(super) depth: i64,
    /// From a message's push to its pop, and to the end of the job that takes it.
    pub(super) wait: Time,
    pub(super) stay: Time,
    /// How long a sender may wait for this row to make room.
    pub(super) room: Time,
    /// For each source, the age of its messages when a job of this row pops them, and at its end.
    pub(super) ages: Vec<(usize, Time, Time)>,
    pub(super) output: Curve,
    pub(super) busy: Option<Busy>,
    pub(super) blocker: Option<Blocker>,
}

/// The longest window that covers a row and all that is as urgent.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct Busy {
    pub(super) length: Time,
    /// For each job, or each message of a row that its queue triggers, the latest start and end.
    pub(super) jobs: Vec<(Time, Time)>,
}

/// The latest pop and the latest end of a job, for each number of jobs from any instant on.
type Service<'a> = &'a mut dyn FnMut(i64) -> (Time, Time);

impl Solver<'_> {
    pub(super) fn bound_row(&self, index: usize) -> RowBound {
        let row = self.plan.rows[index].row;
        let covering = Window::new(self, index, Scope::WithEquals, &[]);
        let unbounded = RowBound { blocker: covering.blocker, ..RowBound::unbounded() };
        let mut bound = match (&row.arrivals, row.takes) {
            _ if self.abandoned[index] => unbounded,
            (Some(arrivals), _) => self.periodic(index, arrivals, &covering, unbounded),
            (None, Some(queue)) => self.triggered(index, queue, &covering, unbounded),
            (None, None) => unbounded,
        };
        bound.ages = self.ages(index, &bound);
        if !row.sends.is_empty() {
            bound.output = self.output(index, &bound);
        }
        bound
    }

    /// What a job adds to its own row's work by waiting for room, and being blocked again after it.
    fn pause(&self, index: usize, window: &Window<'_>) -> Time {
        match self.suspension(index) {
            0 => 0,
            wait => add(wait, window.blocker_rest() + window.other_blocking),
        }
    }

    /// The blocking of a window that opens at any instant: the row's own last job may be the cause.
    fn steady_lead(window: &Window<'_>) -> Time {
        let own = window
            .victim
            .level
            .checked_sub(1)
            .map_or(0, |above| longest_hold(window.victim, above).1);
        add(window.blocker_rest().max(own), window.other_blocking)
    }

    /// The jobs of a row with a period in a window that starts with `lead` of blocking, and `earlier`
    /// messages that its last job sent. With `first_only`, later jobs are left out.
    pub(super) fn periodic_jobs(
        &self,
        index: usize,
        window: &Window<'_>,
        (lead, earlier): (Time, i64),
        first_only: bool,
    ) -> Option<Busy> {
        let (planned, pause) = (window.victim, self.pause(index, window));
        let (row, batch) = (planned.row, planned.messages_per_job());
        let arrivals = row.arrivals.as_ref()?;
        let work = |jobs: i64, pauses: i64, instant| {
            let waiting = |queue| {
                add(self.held(queue), window.pushes(queue, instant, Progress { jobs, sent: 0 }))
            };
            let taking = row.takes.filter(|_| row.cost_per_message > 0);
            let messages = taking.map_or(0, |queue| times(jobs, batch).min(waiting(queue)));
            let own = add(times(jobs, planned.cost), times(messages, row.cost_per_message));
            add(add(lead, own), times(pauses, pause))
        };
        let all = |instant| {
            let jobs = if first_only { 1 } else { arrivals.pattern.most_in(instant) };
            work(jobs, jobs, instant)
        };
        if window.is_overloaded(all) {
            return None;
        }
        let mut busy = Busy::default();
        let mut from = 0;
        for job in 1.. {
            let done = Progress { jobs: job, sent: add(earlier, times(job - 1, batch)) };
            let start = window.start(from, done, |instant| work(job - 1, job - 1, instant));
            let finish = window.finish(start, done, |instant| work(job, job - 1, instant));
            busy.jobs.push((start, add(finish, self.suspension(index))));
            let done = Progress { sent: add(done.sent, batch), ..done };
            busy.length = window.last_instant(finish, done, |instant| work(job, job, instant));
            if first_only && finish < UNBOUNDED {
                break;
            } else if busy.length >= UNBOUNDED {
                return None;
            } else if arrivals.pattern.least_span(job) - arrivals.jitter > busy.length {
                break;
            }
            from = start;
        }
        Some(busy)
    }

    fn periodic(
        &self,
        index: usize,
        arrivals: &Arrivals,
        covering: &Window<'_>,
        mut bound: RowBound,
    ) -> RowBound {
        let planned = covering.victim;
        let lead = add(covering.blocker_rest(), covering.other_blocking);
        bound.busy = self.periodic_jobs(index, covering, (lead, 0), false);
        let (mut start, mut response) =
            bound.busy.as_ref().map_or((UNBOUNDED, UNBOUNDED), |busy| busy.worst(arrivals));
        if planned.is_tied || planned.row.skips {
            let window = Window::new(self, index, Scope::MoreUrgent, &[]);
            let lead = (Self::steady_lead(&window), planned.messages_per_job());
            if let Some(busy) = self.periodic_jobs(index, &window, lead, planned.row.skips) {
                let worst = busy.worst(arrivals);
                (start, response) = (start.min(worst.0), response.min(worst.1));
            }
        }
        bound.response = response;
        if let Some(queue) = planned.row.takes {
            let pattern = arrivals.pattern;
            let may_skip =
                planned.row.skips && response > self.longest_without_overrun(index, arrivals);
            let first = arrivals.offset.unwrap_or(pattern.period - 1);
            let startup = (first - pattern.pause()).max(0);
            let mut service = |jobs| {
                let arrival = match may_skip {
                    true => times(jobs, add(response, pattern.greatest_span(1))),
                    false => pattern.greatest_span(jobs),
                };
                (add(add(arrival, startup), start), add(add(arrival, startup), response))
            };
            let inflow = &self.inflows[queue];
            let repeat =
                hyperperiod(inflow.streams.iter().map(|stream| &stream.pattern).chain([&pattern]));
            self.serve(index, queue, (!may_skip).then_some(repeat), &mut service, &mut bound);
        }
        bound
    }

    fn triggered(
        &self,
        index: usize,
        queue: usize,
        covering: &Window<'_>,
        mut bound: RowBound,
    ) -> RowBound {
        let planned = covering.victim;
        if let Some(busy) = self.triggered_jobs(index, queue, covering, &mut bound) {
            bound.busy = Some(busy);
        }
        let window = Window::new(self, index, Scope::MoreUrgent, &[]);
        let (batch, pause) = (planned.messages_per_job(), self.pause(index, &window));
        let job = add(planned.full_cost(), pause);
        let run = |from, lead: Time, jobs: i64, under_way: i64| {
            let done = Progress { jobs: jobs + under_way, sent: times(jobs, batch) };
            let ahead = add(lead, times(jobs - 1, job));
            let start = window.start(from, done, |_| ahead);
            let finish = window.finish(start, done, |_| add(ahead, planned.full_cost()));
            (start, add(finish, self.suspension(index)))
        };
        if !window.is_overloaded(|_| 0) {
            bound.response = run(0, Self::steady_lead(&window), 1, 0).1;
            // Since the queue was last left empty, every job but the one under way had a full batch.
            let lead = add(window.blocker_rest().max(job), window.other_blocking);
            let mut latest = (0, 0);
            let mut service = |jobs| {
                let (start, finish) =
                    run(if jobs > latest.0 { latest.1 } else { 0 }, lead, jobs, 1);
                latest = (jobs, start);
                (start, finish)
            };
            self.serve(index, queue, None, &mut service, &mut bound);
        }
        bound.response = bound.response.min(bound.stay);
        bound
    }

    /// Follows each message of a window as if it had a job of its own, which is the most work.
    fn triggered_jobs(
        &self,
        index: usize,
        queue: usize,
        window: &Window<'_>,
        bound: &mut RowBound,
    ) -> Option<Busy> {
        let (planned, pause) = (window.victim, self.pause(index, window));
        let per_message = planned.row.cost_per_message;
        let lead = add(window.blocker_rest(), window.other_blocking);
        let work = |jobs| add(lead, times(jobs, add(planned.cost + per_message, pause)));
        let pushes = |instant| window.pushes(queue, instant, Progress { jobs: 0, sent: 0 });
        if window.is_overloaded(|instant| work(pushes(instant))) {
            return None;
        }
        let (mut busy, mut from, mut step) = (Busy::default(), 0, 0);
        let (mut pushed, mut depth, mut wait, mut stay) = (0, 0, 0, 0);
        for message in 1.. {
            let done = Progress { jobs: message, sent: message - 1 };
            let start = window.start(from, done, |_| work(message - 1));
            let waiting = pushes(start) - (message - 1);
            let batch = waiting.clamp(1, planned.messages_per_job());
            let own = add(work(message - 1), planned.cost + per_message * batch);
            let finish = add(window.finish(start, done, |_| own), self.suspension(index));
            busy.jobs.push((start, finish));
            (depth, wait, stay) =
                (depth.max(waiting), wait.max(start - pushed), stay.max(finish - pushed));
            busy.length =
                window.last_instant(start, Progress { sent: message, ..done }, |_| work(message));
            if busy.length.max(finish) >= UNBOUNDED {
                return None;
            } else if pushes(busy.length) <= message {
                break;
            }
            let next = first_with(pushed, step, |instant| pushes(instant) > message);
            (step, pushed, from) = (next - pushed, next, start);
        }
        (bound.depth, bound.wait, bound.stay) = (depth, wait, stay);
        Some(busy)
    }

    /// Tightens the bounds of a queue by how soon its taker's jobs come. Both those and the pushes
    /// follow the same pattern again after `repeat`, if there is one.
    fn serve(
        &self,
        index: usize,
        queue: usize,
        repeat: Option<Time>,
        service: Service<'_>,
        bound: &mut RowBound,
    ) {
        let (inflow, capacity) =
            (&self.inflows[queue], self.plan.system.queues[queue].capacity as i64);
        let batch = self.plan.rows[index].messages_per_job().min(capacity);
        let jobs_for = |messages: i64| (messages - 1) / batch + 1;
        // A message that the queue accepts has fewer than its capacity ahead of it.
        let (wait, stay) = service(jobs_for(capacity));
        (bound.wait, bound.stay) = (bound.wait.min(wait), bound.stay.min(stay));
        let senders = self.plan.senders[queue].iter();
        bound.room =
            service(jobs_for(senders.map(|&row| self.plan.rows[row].messages_per_job()).sum())).0;

        let (mut depth, mut wait, mut stay, mut pushed, mut step) = (0, 0, 0, 0, 0);
        // The first job whose messages lie beyond the curve's list, with its pop and its backlog.
        let mut regular: Option<(i64, Time, i64)> = None;
        let burst = self.plan.rows[index].row.arrivals.as_ref().map_or(1, |it| it.pattern.burst);
        let backlog_limit = times(bound.depth.min(capacity.max(1 << 16)), 2) + 2 * batch;
        for job in 1..self.steps_per_window / 64 {
            let (pop, finish) = service(job);
            let pushes = inflow.most_in(pop);
            let waiting = pushes - (job - 1) * batch;
            if finish >= UNBOUNDED || waiting > backlog_limit {
                return;
            }
            (depth, wait, stay) =
                (depth.max(waiting), wait.max(pop - pushed), stay.max(finish - pushed));
            if pushed >= inflow.listed_below {
                regular.get_or_insert((job, pop, waiting));
            }
            // Jobs of one burst may pop at one time, so their places in it must agree too.
            let has_repeated = regular.is_some_and(|(first, first_pop, first_waiting)| {
                (Some(pop - first_pop), (job - first) % burst) == (repeat, 0)
                    && waiting <= first_waiting
            });
            if waiting <= batch || has_repeated {
                bound.depth = bound.depth.min(depth);
                (bound.wait, bound.stay) = (bound.wait.min(wait), bound.stay.min(stay));
                return;
            }
            let next = first_with(pushed, step, |length| inflow.most_in(length) > job * batch);
            (step, pushed) = (next - pushed, next);
        }
    }
}

impl RowBound {
    pub(super) fn unbounded() -> Self {
        let [response, depth, wait, stay, room] = [UNBOUNDED; 5];
        Self { response, depth, wait, stay, room, ..Self::default() }
    }
}

impl Busy {
    /// Each job's latest start and end, counted from its arrival.
    pub(super) fn latencies(&self, arrivals: &Arrivals) -> impl Iterator<Item = (Time, Time)> {
        (0..).zip(&self.jobs).map(|(earlier, &(start, finish))| {
            let arrival = arrivals.pattern.least_span(earlier) - arrivals.jitter;
            ((start - arrival).min(UNBOUNDED), (finish - arrival).min(UNBOUNDED))
        })
    }

    pub(super) fn worst(&self, arrivals: &Arrivals) -> (Time, Time) {
        self.latencies(arrivals).fold((0, 0), |worst, job| (worst.0.max(job.0), worst.1.max(job.1)))
    }

    /// The least time that `count` jobs in a row take to end, if `span` gives that for their
    /// arrivals and none takes less than `min_cost`.
    pub(super) fn least_output_span(
        &self,
        count: i64,
        min_cost: Time,
        span: impl Fn(i64) -> Time,
    ) -> Time {
        if self.jobs.len() > LISTED as usize {
            return 0;
        }
        let after = |(earlier, &(_, finish)): (i64, &(Time, Time))| span(earlier + count) - finish;
        (0..).zip(&self.jobs).map(after).min().map_or(0, |span| span + min_cost)
    }
}
