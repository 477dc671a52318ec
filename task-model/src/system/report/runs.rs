//! One simulation, or several with different seeds.

use evidence::{Check, InputError, Table, plural};
use rayon::prelude::*;
use serde_json::{Value, json};

use super::show;
use super::simulated::figure;
use crate::Time;
use crate::system::draws::Draws;
use crate::system::machine::OnTime;
use crate::system::model::{Cause, System};
use crate::system::plan::Plan;
use crate::system::rate::Rate;
use crate::system::tally::Tally;

/// The most arrivals over all the runs of a simulation: about six days of a 20 kHz interrupt.
const MAX_ARRIVALS: f64 = 1e10;

/// What [`System::simulate`] saw.
pub struct Simulation {
    /// The figures of the worst run and, if there were several, the rates over all of them.
    pub check: Check,
    /// The seed of that run.
    pub seed: u64,
}

/// A cause with the row or queue that it strikes, or with none for the whole system.
type Counter = (Cause, Option<usize>);

/// The worst of some runs, and what each of them counted.
struct Runs<'a> {
    worst: (u64, Tally<'a>),
    /// For each run, the value of each counter.
    counts: Vec<Vec<u64>>,
}

impl System {
    /// Runs the system from 0 up to, but not including, `duration`. If it is random it is run `runs`
    /// times, on rayon, with seeds that count up from its own.
    ///
    /// # Errors
    ///
    /// The system needs a lock protocol and has none, or the runs hold too many arrivals.
    pub fn simulate(&self, duration: Time, runs: u32) -> Result<Simulation, InputError> {
        let plan = Plan::new(self);
        plan.check_runnable()?;
        let runs = if self.is_random() { runs.max(1) } else { 1 };
        let arrivals = self.arrival_rate() * duration as f64 * f64::from(runs);
        if duration < 1 || arrivals > MAX_ARRIVALS {
            return Err(InputError::new(format!(
                "duration: must be above zero and hold at most {MAX_ARRIVALS:.0} arrivals over all runs; {} holds {arrivals:.0}",
                show(duration)
            )));
        }
        let counters = counters(&plan);
        let run = |number: u32| {
            let seed = self.seed.wrapping_add(number.into());
            let tally = match self.is_random() {
                true => Tally::of(&plan, duration, Draws { plan: &plan, seed }),
                false => Tally::of(&plan, duration, OnTime),
            };
            Runs {
                counts: vec![counters.iter().map(|&counter| count(&tally, counter)).collect()],
                worst: (seed, tally),
            }
        };
        let all = (0..runs)
            .into_par_iter()
            .map(run)
            .reduce_with(Runs::join)
            .expect("there is at least one run");
        let (seed, tally) = &all.worst;
        let mut check = Check::new(format!("{} of {}", show(duration), plan.summary()));
        let opening = if self.is_random() {
            format!("With seed {seed}")
        } else {
            format!("In {}", show(duration))
        };
        tally.describe(&mut check, &opening);
        if runs > 1 {
            check.note(format!(
                "The counts and times are those of the worst of {runs} runs; --seed {seed} --runs 1 repeats it."
            ));
            all.add_rates(&counters, &mut check);
        }
        check.exhibits.extend(tally.chart().map(Into::into));
        Ok(Simulation { check, seed: *seed })
    }
}

/// Every counter that can be above zero, the whole system's first.
fn counters(plan: &Plan<'_>) -> Vec<Counter> {
    let rows = plan.system.rows.iter().enumerate().filter(|(_, row)| row.deadline.is_some());
    let mut places: Vec<Counter> = rows.map(|(at, _)| (Cause::Missed, Some(at))).collect();
    for (at, queue) in plan.system.queues.iter().enumerate() {
        let causes =
            queue.when_full.cause().into_iter().chain(queue.freshness.map(|_| Cause::Stale));
        places.extend(causes.map(|cause| (cause, Some(at))));
    }
    let causes =
        Cause::ALL.into_iter().filter(|&cause| places.iter().any(|place| place.0 == cause));
    causes.map(|cause| (cause, None)).chain(places.iter().copied()).collect()
}

fn count(tally: &Tally<'_>, counter: Counter) -> u64 {
    match counter {
        (cause, None) => tally.total(cause),
        (Cause::Missed, Some(row)) => tally.rows[row].missed,
        (cause, Some(queue)) => tally.queues[queue].lost[cause as usize],
    }
}

impl Runs<'_> {
    /// A run that fails is worse than any that passes. Of equals, the earlier is kept.
    fn join(mut self, later: Self) -> Self {
        let badness = |tally: &Tally<'_>| {
            let fails =
                tally.causes_over_limit().next().is_some() || !tally.limits_passed().is_empty();
            let depths: usize = tally.queues.iter().map(|queue| queue.peak_depth).sum();
            (fails, Cause::ALL.map(|cause| tally.total(cause)).iter().sum::<u64>(), depths)
        };
        if badness(&later.worst.1) > badness(&self.worst.1) {
            self.worst = later.worst;
        }
        self.counts.extend(later.counts);
        self
    }

    fn add_rates(&self, counters: &[Counter], check: &mut Check) {
        let tally = &self.worst.1;
        let title = format!(
            "Per hour, over {} of {}",
            plural(self.counts.len(), "run"),
            show(tally.duration)
        );
        let mut table = Table::new(title, &["where", "cause", "mean", "with 95% confidence"]);
        let mut rates = Vec::new();
        for (column, &(cause, at)) in counters.iter().enumerate() {
            let counts: Vec<u64> = self.counts.iter().map(|run| run[column]).collect();
            let Rate { mean, low, high } = Rate::of(&counts, tally.duration);
            let place = at.map(|at| tally.place((cause, at)));
            let cells = match mean > 0.0 {
                true => [figure(mean), format!("{} to {}", figure(low), figure(high))],
                false => ["none seen".to_owned(), format!("under {} episodes", figure(high))],
            };
            if place.is_none() || mean > 0.0 {
                let names = [place.unwrap_or("in all"), cause.name()].map(str::to_owned);
                table.rows.push([names, cells].concat());
            }
            rates.push(json!({
                "name": place, "cause": cause.name(), "per_hour": mean, "low": low, "high": high, "counts": counts,
            }));
        }
        check.exhibit(table);
        check.details.insert("runs".to_owned(), self.counts.len().into());
        check.details.insert("rates".to_owned(), Value::Array(rates));
    }
}
