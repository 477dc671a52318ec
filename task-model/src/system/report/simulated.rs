//! The figures of one run.

use evidence::{Check, Event, Series, Table, TimeChart, TimeUnit, grouped};
use serde_json::{Value, json};

use super::show;
use crate::system::model::{Cause, WhenFull};
use crate::system::rate::per_hour;
use crate::system::spread::Spread;
use crate::system::tally::Tally;
use crate::{Step, Time};

/// The most queues on the chart; the fullest are kept.
const MOST_SERIES: usize = 12;

/// A rate to three digits, or as a whole number.
pub(super) fn figure(rate: f64) -> String {
    if rate >= 999.5 {
        return grouped(rate.round() as u64);
    }
    let decimals = if rate > 0.0 { (2.0 - rate.log10().floor()).max(0.0) } else { 0.0 };
    format!("{rate:.0$}", decimals as usize)
}

/// The median, the 99th percentile and the greatest.
fn quantiles(spread: &Spread) -> [Option<Time>; 3] {
    [spread.quantile(0.5), spread.quantile(0.99), spread.max()]
}

/// A percentile is known to 1%, so it is shown to three digits.
fn cells(spread: &Spread) -> [String; 3] {
    let rounded = |time: Time| time - time % 10i64.pow(time.max(1).ilog10().saturating_sub(2));
    let cell = |time: Time| show(if Some(time) == spread.max() { time } else { rounded(time) });
    quantiles(spread).map(|time| time.map_or("-".to_owned(), cell))
}

impl Tally<'_> {
    /// Adds the counts, the verdict and the tables. `opening` introduces the run in a finding.
    pub(super) fn describe(&self, check: &mut Check, opening: &str) {
        check.count("jobs", self.rows.iter().map(|row| row.responses.count()).sum());
        check.count("missed", self.total(Cause::Missed));
        for queue in &self.queues {
            check.count("offered", queue.offered).count("taken", queue.taken);
            for cause in [Cause::DropNew, Cause::DropOld, Cause::Stale] {
                check.count(cause.name(), queue.lost[cause as usize]);
            }
            check.count("queued", queue.depth as u64);
        }
        self.findings(opening).into_iter().for_each(|finding| _ = check.fail(finding));
        self.annotate(check);
        let tables = [
            self.loss_table(),
            self.row_table(check),
            self.queue_table(check),
            self.chain_table(check),
        ];
        check
            .exhibits
            .extend(tables.into_iter().filter(|table| !table.rows.is_empty()).map(Into::into));
    }

    /// What a pass might otherwise hide.
    fn annotate(&self, check: &mut Check) {
        let system = self.plan.system;
        for (queue, tally) in system.queues.iter().zip(&self.queues) {
            let is_stuck = |&age: &Time| {
                age > self.duration / 2 || queue.freshness.is_some_and(|fresh| age >= fresh)
            };
            if let Some(age) = tally.oldest_at_end.filter(is_stuck) {
                check.note(format!(
                    "A message that is still in {} at the end is already {} old.",
                    queue.name,
                    show(age)
                ));
            }
        }
        let unseen =
            system.rows.iter().zip(&self.rows).filter(|(_, row)| row.responses.count() == 0);
        let unseen = crate::story::list(unseen.map(|(row, _)| row.name.clone()));
        if !unseen.is_empty() {
            check.note(format!("No job of {unseen} ends within this duration."));
        }
        if system.rows.iter().flat_map(|row| &row.steps).any(|step| matches!(step, Step::Write(_)))
        {
            check.note("Lost updates are not simulated; `qverify tasks` finds them.");
        }
        if check.findings.is_empty() {
            check.note("Other costs and phasings may do worse; `qverify tasks` covers them all.");
        }
    }

    fn holders_json(&self, causes: &[Cause], at: usize) -> Value {
        let of_cause = |&cause: &Cause| {
            let holders = self.holders((cause, at)).into_iter();
            holders.map(
                move |(name, count)| json!({"cause": cause.name(), "name": name, "count": count}),
            )
        };
        causes.iter().flat_map(of_cause).collect()
    }

    fn row_table(&self, check: &mut Check) -> Table {
        let columns =
            ["task", "jobs", "missed", "per hour", "in a row", "median response", "99%", "worst"];
        let (mut table, mut rows) = (Table::new("Tasks and handlers", &columns), Vec::new());
        for (at, (row, tally)) in self.plan.system.rows.iter().zip(&self.rows).enumerate() {
            let (jobs, rate) = (tally.responses.count(), per_hour(tally.missed, self.duration));
            let counts =
                [grouped(jobs), grouped(tally.missed), figure(rate), grouped(tally.most_in_a_row)];
            table.rows.push([&[row.name.clone()][..], &counts, &cells(&tally.responses)].concat());
            table.mark_last_if(tally.missed > 0);
            let [median, p99, worst] = quantiles(&tally.responses);
            rows.push(json!({
                "name": row.name, "jobs": jobs, "missed": tally.missed, "skipped": tally.skipped,
                "missed_per_hour": rate, "most_in_a_row": tally.most_in_a_row,
                "median_response_ns": median, "p99_response_ns": p99, "worst_response_ns": worst,
                "worst_age_ns": self.worst_age(at), "held_by": self.holders_json(&[Cause::Missed], at),
            }));
        }
        check.details.insert("tasks".to_owned(), Value::Array(rows));
        table
    }

    fn queue_table(&self, check: &mut Check) -> Table {
        let columns = [
            "queue",
            "offered",
            "taken",
            "drop_new",
            "drop_old",
            "stale",
            "queued",
            "lost per hour",
            "peak depth",
        ];
        let (mut table, mut queues) = (Table::new("Queues", &columns), Vec::new());
        for (at, (queue, tally)) in self.plan.system.queues.iter().zip(&self.queues).enumerate() {
            let [_, drop_new, drop_old, stale] = tally.lost;
            let rate = per_hour(drop_new + drop_old + stale, self.duration);
            let counts =
                [tally.offered, tally.taken, drop_new, drop_old, stale, tally.depth as u64]
                    .map(grouped);
            let mut depth = format!("{} of {}", tally.peak_depth, queue.capacity);
            if queue.when_full == WhenFull::Wait {
                depth += &format!(", {} waits", grouped(tally.waits));
            }
            table.rows.push([&[queue.name.clone()][..], &counts, &[figure(rate), depth]].concat());
            queues.push(json!({
                "name": queue.name, "capacity": queue.capacity, "offered": tally.offered, "taken": tally.taken,
                "drop_new": drop_new, "drop_old": drop_old, "stale": stale, "queued": tally.depth,
                "waits": tally.waits, "lost_per_hour": rate, "peak_depth": tally.peak_depth,
                "held_by": self.holders_json(&Cause::ALL[1..], at),
            }));
        }
        check.details.insert("queues".to_owned(), Value::Array(queues));
        table
    }

    fn chain_table(&self, check: &mut Check) -> Table {
        let columns = ["chain", "messages", "median age", "99%", "worst"];
        let (mut table, mut chains) = (Table::new("From source to sink", &columns), Vec::new());
        for (&chain, ages) in self.plan.chains.iter().zip(&self.ages) {
            table.rows.push(
                [&[self.plan.chain_name(chain), grouped(ages.count())][..], &cells(ages)].concat(),
            );
            let ([median, p99, worst], rows) = (quantiles(ages), &self.plan.system.rows);
            chains.push(json!({
                "source": rows[chain.source].name, "sink": rows[chain.sink].name, "messages": ages.count(),
                "median_age_ns": median, "p99_age_ns": p99, "worst_age_ns": worst,
            }));
        }
        check.details.insert("chains".to_owned(), Value::Array(chains));
        table
    }

    /// The peak depths and the losses in each slice of the run.
    pub(super) fn chart(&self) -> Option<TimeChart> {
        let starts = || (0..).map(|slice: Time| (slice * self.slice) as u64);
        let mut queues: Vec<_> = self.plan.system.queues.iter().zip(&self.queues).collect();
        queues.sort_by_key(|(queue, tally)| {
            std::cmp::Reverse(1000 * tally.peak_depth / queue.capacity)
        });
        let series = queues.into_iter().take(MOST_SERIES).map(|(queue, tally)| {
            let mut points: Vec<(u64, u64)> =
                starts().zip(tally.peaks.iter().map(|&depth| depth as u64)).collect();
            points.dedup_by_key(|point| point.1);
            Series {
                name: format!("depth of {}", queue.name),
                points,
                capacity: Some(queue.capacity as u64),
            }
        });
        let events = starts().zip(&self.lost_in_slices).flat_map(|(time, counts)| {
            let struck = Cause::ALL.into_iter().zip(*counts).filter(|&(_, count)| count > 0);
            struck.map(move |(cause, count)| Event { time, name: cause.name().to_owned(), count })
        });
        let (series, events): (Vec<_>, Vec<_>) = (series.collect(), events.collect());
        (!series.is_empty() || !events.is_empty()).then(|| TimeChart {
            title: "Depth and losses over time".to_owned(),
            unit: TimeUnit::Nanoseconds,
            end: self.duration as u64,
            series,
            states: Vec::new(),
            events,
            windows: Vec::new(),
        })
    }
}
