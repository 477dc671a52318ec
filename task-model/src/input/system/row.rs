//! The keys that a row of a system has beyond those of a task.

use evidence::InputError;

use super::samples::{self, Files};
use crate::input::TimeScale;
use crate::input::field::Field;
use crate::input::quantity::MAX_TIME_NS;
use crate::input::record::{Implied, Record};
use crate::system::{Arrivals, Distribution, MAX_CAPACITY, Queue, Row, WhenFull};
use crate::{Kind, Task, Time};

/// Fields that mean nothing without a period.
const OF_ARRIVALS: [Field; 7] = [
    Field::Offset,
    Field::Jitter,
    Field::Burst,
    Field::BurstGap,
    Field::Blocking,
    Field::MinGap,
    Field::Arrivals,
];

/// How `costs` or `arrivals` are drawn, as far as its own cell says.
enum Drawn {
    Fixed,
    Uniform,
    Poisson,
    Samples(Vec<Time>),
}

impl Drawn {
    fn samples(&self) -> &[Time] {
        if let Self::Samples(times) = self { times } else { &[] }
    }
}

pub(super) struct RowReader<'a> {
    record: &'a Record,
    scale: Option<TimeScale>,
    costs: Drawn,
    arrivals: Drawn,
}

impl<'a> RowReader<'a> {
    pub(super) fn new(
        record: &'a Record,
        scale: Option<TimeScale>,
        files: Files<'_>,
    ) -> Result<Self, InputError> {
        let drawn = |field| {
            let Some(cell) = record.cell(field) else { return Ok(Drawn::Fixed) };
            match cell.text.to_lowercase().as_str() {
                "fixed" | "periodic" => Ok(Drawn::Fixed),
                "uniform" => Ok(Drawn::Uniform),
                "poisson" if field == Field::Arrivals => Ok(Drawn::Poisson),
                name if [".csv", ".tsv", ".txt"].iter().any(|end| name.contains(end)) => {
                    let times = samples::read(&cell.text, field, scale, files);
                    times.map(Drawn::Samples).map_err(|cause| cell.fault(cause))
                }
                _ if field == Field::Arrivals => {
                    Err(cell.fault("this is fixed, uniform, poisson, or a CSV file of gaps"))
                }
                _ => Err(cell.fault("this is fixed, uniform, or a CSV file of measured costs")),
            }
        };
        Ok(Self { record, scale, costs: drawn(Field::Costs)?, arrivals: drawn(Field::Arrivals)? })
    }

    fn has(&self, field: Field) -> bool {
        self.record.cell(field).is_some()
    }

    fn time(&self, field: Field) -> Result<Time, InputError> {
        Ok(self.record.time(field, self.scale)?.unwrap_or(0))
    }

    fn count(&self, field: Field) -> Result<i64, InputError> {
        let count = self.record.integer(field)?.unwrap_or(1);
        let is_in_range = (1..=MAX_CAPACITY as i64).contains(&count);
        self.require(is_in_range, field, &format!("must be from 1 to {MAX_CAPACITY}"))?;
        Ok(count)
    }

    fn require(&self, holds: bool, field: Field, rule: &str) -> Result<(), InputError> {
        let fault = || self.record.fault(field, format!("{} {rule}", field.name()));
        if holds { Ok(()) } else { Err(fault()) }
    }

    /// Whether its queue, and no clock, gives it jobs.
    pub(super) fn is_triggered(&self) -> bool {
        let has_period = self.has(Field::Period) || self.has(Field::Rate);
        self.has(Field::Takes) && !has_period && self.arrivals.samples().is_empty()
    }

    /// The row as a plain task. One that its queue triggers gets the longest period, which puts it
    /// last where deadlines give the order.
    pub(super) fn task(&self) -> Result<Task, InputError> {
        let gaps = self.arrivals.samples();
        let mean_gap = gaps.iter().map(|&gap| i128::from(gap)).sum::<i128>();
        let mean_gap = mean_gap.checked_div(gaps.len() as i128).map(|mean| mean as Time);
        let implied = Implied {
            period: mean_gap.or(self.is_triggered().then_some(MAX_TIME_NS)),
            cost: self.costs.samples().iter().copied().max(),
        };
        self.record.task(implied, self.scale)
    }

    /// The whole row, on the first core. `task` is from [`Self::task`], with its priority settled.
    pub(super) fn row(&self, task: &Task, queues: &[Queue]) -> Result<Row, InputError> {
        let mut row =
            Row::try_from(task).map_err(|cause| self.record.fault(Field::Period, cause))?;
        if self.is_triggered() {
            for field in OF_ARRIVALS {
                self.require(!self.has(field), field, "is for a row that has a period")?;
            }
            row.arrivals = None;
            row.deadline = row.deadline.filter(|_| self.has(Field::Deadline));
        }
        if let Some(arrivals) = &mut row.arrivals {
            self.read_arrivals(arrivals)?;
        }
        row.blocking = self.time(Field::Blocking)?;
        if let Some(cell) = self.record.cell(Field::Overrun) {
            row.skips = match cell.text.to_lowercase().as_str() {
                "skip" => row.arrivals.is_some(),
                "wait" | "queue" => false,
                _ => return Err(cell.fault("this is `wait` or `skip`")),
            };
        }
        row.costs = match &self.costs {
            Drawn::Fixed | Drawn::Poisson => Distribution::Fixed,
            Drawn::Uniform => Distribution::Uniform,
            Drawn::Samples(times) => {
                let fits = times.iter().all(|time| (row.min_cost..=row.cost).contains(time));
                self.require(fits, Field::Costs, "has a sample above cost, or below min_cost")?;
                Distribution::Samples(times[..].into())
            }
        };
        self.read_queues(&mut row, queues)?;
        Ok(row)
    }

    fn read_arrivals(&self, arrivals: &mut Arrivals) -> Result<(), InputError> {
        let pattern = &mut arrivals.pattern;
        (pattern.burst, pattern.burst_gap) =
            (self.count(Field::Burst)?, self.time(Field::BurstGap)?);
        let has_burst = self.has(Field::Burst) || pattern.burst_gap == 0;
        self.require(has_burst, Field::BurstGap, "needs a burst")?;
        let span = pattern.burst_gap.saturating_mul(pattern.burst - 1);
        self.require(span < pattern.period, Field::BurstGap, "makes a burst outlast its period")?;
        let is_poisson = matches!(self.arrivals, Drawn::Poisson);
        let is_used = is_poisson || !self.has(Field::MinGap);
        self.require(is_used, Field::MinGap, "is for `arrivals = \"poisson\"`")?;
        let (least, distribution) = match &self.arrivals {
            Drawn::Fixed => return Ok(()),
            Drawn::Uniform => {
                arrivals.distribution = Distribution::Uniform;
                let rule = "that are uniform are spread over the `jitter`, so give one";
                return self.require(arrivals.jitter > 0, Field::Arrivals, rule);
            }
            Drawn::Poisson => {
                let (mean, least) = (pattern.period, self.time(Field::MinGap)?);
                self.require(least <= mean, Field::MinGap, "is above the period, the mean gap")?;
                (least.max(span), Distribution::Poisson { mean })
            }
            Drawn::Samples(gaps) => {
                let least = gaps.iter().copied().min().unwrap_or(0);
                let is_sane = least >= span && gaps.iter().any(|&gap| gap > 0);
                self.require(is_sane, Field::Arrivals, "has gaps too short to hold a burst")?;
                (least, Distribution::Samples(gaps[..].into()))
            }
        };
        (pattern.period, pattern.fraction, arrivals.distribution) = (least, (0, 1), distribution);
        Ok(())
    }

    fn read_queues(&self, row: &mut Row, queues: &[Queue]) -> Result<(), InputError> {
        for cell in &self.record.cells {
            let find = |name: &str| {
                queues.iter().position(|queue| queue.name == name).ok_or_else(|| {
                    cell.fault(format!(
                        "no queue is called {name}; add a [[queue]], in a TOML file"
                    ))
                })
            };
            match cell.heading.field {
                Field::Takes => row.takes = Some(find(&cell.text)?),
                Field::Sends => {
                    let queue = find(&cell.text)?;
                    if row.sends.contains(&queue) {
                        return Err(cell.fault("this queue is already listed"));
                    } else if row.kind == Kind::Interrupt
                        && queues[queue].when_full == WhenFull::Wait
                    {
                        return Err(cell.fault("a handler cannot wait for room in a queue"));
                    }
                    row.sends.push(queue);
                }
                _ => {}
            }
        }
        for field in [Field::Batch, Field::CostPerMessage] {
            self.require(row.takes.is_some() || !self.has(field), field, "needs `takes`")?;
        }
        let (batch, each) = (self.count(Field::Batch)?, self.time(Field::CostPerMessage)?);
        let fits = each.saturating_mul(batch) <= MAX_TIME_NS;
        self.require(fits, Field::CostPerMessage, "makes a batch take over 30 days")?;
        (row.batch, row.cost_per_message) = (batch as usize, each);
        Ok(())
    }
}
