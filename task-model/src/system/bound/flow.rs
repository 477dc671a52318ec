//! What a row passes on: how old its messages are, and how close together they come.

use super::Solver;
use super::curve::{Curve, LISTED, Stream, add, times};
use super::row::RowBound;
use crate::Time;
use crate::system::arrivals::{Arrivals, UNBOUNDED};

impl Solver<'_> {
    /// For each source, the greatest age of its messages when this row pops them and at its end.
    pub(super) fn ages(&self, index: usize, bound: &RowBound) -> Vec<(usize, Time, Time)> {
        let Some(queue) = self.plan.rows[index].row.takes else {
            return vec![(index, 0, bound.response)];
        };
        let pushed = self.plan.senders[queue].iter().flat_map(|&sender| &self.rows[sender].ages);
        let mut pushed: Vec<(usize, Time)> =
            pushed.map(|&(source, _, age)| (source, age)).collect();
        pushed.sort_unstable_by_key(|&(source, age)| (source, -age));
        pushed.dedup_by_key(|(source, _)| *source);
        let fresh = self.plan.system.queues[queue].freshness.map_or(UNBOUNDED, |age| age - 1);
        let whole = bound.busy.as_ref().zip(self.source_in_window(index));
        let (popped, ended) =
            whole.map_or((UNBOUNDED, UNBOUNDED), |(busy, (arrivals, blocking))| {
                let worst = busy.worst(arrivals);
                (add(worst.0, blocking), add(worst.1, blocking))
            });
        let through = |(source, age)| {
            let ended = ended.min(add(age, bound.stay)).min(add(fresh, bound.response));
            (source, popped.min(add(age, bound.wait)), ended)
        };
        pushed.into_iter().map(through).collect()
    }

    /// The arrivals and the blocking of the source, if a message's whole way to this row lies in one
    /// busy window. A burst then delays it only once, and not at every row of the chain.
    fn source_in_window(&self, index: usize) -> Option<(&Arrivals, Time)> {
        let last = &self.plan.rows[index];
        let mut row = last.row;
        while let (None, Some(queue)) = (&row.arrivals, row.takes) {
            let &[sender] = &self.plan.senders[queue][..] else { return None };
            row = self.plan.rows[sender].row;
            let is_covered =
                row.core == last.row.core && self.plan.rows[sender].level <= last.level;
            // Several takers may swap the order of the messages.
            if !is_covered || self.suspension(sender) > 0 || self.plan.takers[queue].len() > 1 {
                return None;
            }
        }
        row.arrivals
            .as_ref()
            .filter(|_| row.takes.is_none())
            .map(|arrivals| (arrivals, row.blocking))
    }

    /// The pushes of a row into each queue that it sends to.
    pub(super) fn output(&self, index: usize, bound: &RowBound) -> Curve {
        let planned = &self.plan.rows[index];
        let (row, batch, min_cost) = (planned.row, planned.messages_per_job(), planned.min_cost);
        let spread =
            |delay: Time| if delay < UNBOUNDED { (delay - min_cost).max(0) } else { delay };
        let inflow = row.takes.map(|queue| &self.inflows[queue]);
        let passed_on = inflow.map(|inflow| {
            let delayed = |s: &Stream| Stream { jitter: add(s.jitter, spread(bound.stay)), ..*s };
            (inflow.streams.iter().map(delayed).collect::<Vec<_>>(), inflow.rate())
        });
        let own = row.arrivals.as_ref().map(|arrivals| {
            let stream =
                Stream { pattern: arrivals.pattern, jitter: spread(bound.response), size: batch };
            (vec![stream], batch as f64 * arrivals.pattern.rate())
        });
        let streams = passed_on.into_iter().chain(own).min_by(|a, b| a.1.total_cmp(&b.1));

        let spans: Vec<Time> = match (&row.arrivals, inflow) {
            (None, Some(inflow)) => {
                (1..=2 * LISTED).map(|count| inflow.least_span(count)).collect()
            }
            _ => Vec::new(),
        };
        let least = |count: i64| {
            let jobs = (count - 1) / batch + 1;
            let (steps, span): (i64, &dyn Fn(i64) -> Time) = match &row.arrivals {
                Some(arrivals) => {
                    (jobs, &|jobs| (arrivals.pattern.least_span(jobs - 1) - arrivals.jitter).max(0))
                }
                None => (count, &|count| spans[count as usize - 1]),
            };
            let delay = if row.arrivals.is_some() { bound.response } else { bound.stay };
            let by_jitter = span(steps) - spread(delay);
            let by_window =
                bound.busy.as_ref().map_or(0, |busy| busy.least_output_span(steps, min_cost, span));
            if jobs == 1 { 0 } else { times(jobs - 1, min_cost).max(by_window).max(by_jitter) }
        };
        Curve::new(streams.map(|(streams, _)| streams).unwrap_or_default(), least)
    }
}
