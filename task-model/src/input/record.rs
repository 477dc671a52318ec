//! Turns the cells of a row, or the keys of a TOML table, into a checked task.

use std::ops::Range;

use evidence::InputError;
use unicode_normalization::UnicodeNormalization;

use super::field::Field;
use super::heading::Heading;
use super::quantity::{Decimal, MAX_TIME_NS, Round, TimeFormat, TimeScale, significant_digits};
use super::steps::Body;
use crate::{Fraction, Kind, Step, Task, Time, Timing};

/// How far apart a period and the rate beside it may be, when one is the other rounded.
const ROUNDING: f64 = 0.05;

/// The most that `repeat` may be.
const MAX_REPEAT: i64 = 100_000;

/// One value of a task, with its place in the file.
pub(super) struct Cell {
    pub(super) heading: Heading,
    pub(super) text: String,
    pub(super) span: Range<usize>,
}

impl Cell {
    /// Accents are composed, so that names which look the same are the same.
    pub(super) fn new(heading: Heading, text: &str, span: Range<usize>) -> Self {
        Self { heading, text: text.nfc().collect(), span }
    }

    pub(super) fn fault(&self, cause: impl std::fmt::Display) -> InputError {
        InputError::at(self.span.clone(), format!("{}: {cause}", self.heading.field.name()))
    }
}

/// What stands in for a period or a cost that a row of a system leaves out.
#[derive(Clone, Copy, Default)]
pub(super) struct Implied {
    pub(super) period: Option<Time>,
    pub(super) cost: Option<Time>,
}

/// The values of one task. Only its steps, and the queues that it sends to, come in several cells.
pub(super) struct Record {
    pub(super) cells: Vec<Cell>,
    pub(super) span: Range<usize>,
    pub(super) points_may_group: bool,
}

impl Record {
    pub(super) fn cell(&self, field: Field) -> Option<&Cell> {
        self.cells.iter().find(|cell| cell.heading.field == field)
    }

    /// A fault in one field, or in the task if it does not have that field.
    pub(super) fn fault(&self, field: Field, message: impl Into<String>) -> InputError {
        InputError::at(self.cell(field).map_or(&self.span, |cell| &cell.span).clone(), message)
    }

    fn exact_time(
        &self,
        field: Field,
        scale: Option<TimeScale>,
    ) -> Result<Option<(Time, Fraction)>, InputError> {
        let Some(cell) = self.cell(field) else { return Ok(None) };
        // What is less than a nanosecond goes the way that cannot hide a miss.
        let grows = matches!(
            field,
            Field::Cost | Field::CostPerMessage | Field::Jitter | Field::Critical | Field::Blocking
        );
        let format = TimeFormat {
            unit: cell.heading.unit.or(scale.filter(|_| field != Field::Rate).map(|scale| scale.0)),
            allows_rate: matches!(field, Field::Period | Field::Rate),
            round: if grows { Round::Up } else { Round::Down },
            points_may_group: self.points_may_group,
        };
        if field == Field::Rate && format.unit.is_none() && cell.text.parse::<f64>().is_ok() {
            let cause =
                format!("`{}` has no unit; put one, such as Hz, here or in the heading", cell.text);
            return Err(cell.fault(cause));
        }
        format.parse_exactly(&cell.text).map(Some).map_err(|cause| cell.fault(cause))
    }

    /// A field's time in nanoseconds. `scale` is the unit of a number that has none.
    pub(super) fn time(
        &self,
        field: Field,
        scale: Option<TimeScale>,
    ) -> Result<Option<Time>, InputError> {
        Ok(self.exact_time(field, scale)?.map(|(time, _)| time))
    }

    /// The period, from its own cell or from the rate. Where there are both, one has been worked
    /// out from the other and rounded, so the one with fewer digits counts, or else the shorter.
    fn period(&self, scale: Option<TimeScale>) -> Result<Option<(Time, Fraction)>, InputError> {
        let [period, rate] =
            [Field::Period, Field::Rate].map(|field| self.exact_time(field, scale));
        let (period, rate) = match (period?, rate?) {
            (Some(period), Some(rate)) => (period, rate),
            (period, rate) => return Ok(period.or(rate)),
        };
        let text = |field| self.cell(field).map_or("", |cell| &cell.text);
        let digits = |field| significant_digits(text(field));
        let finer = digits(Field::Period).max(digits(Field::Rate)) as i32;
        let tolerance = ROUNDING.min(10f64.powi(1 - finer)) * period.0.min(rate.0) as f64;
        if period.0.abs_diff(rate.0) as f64 > tolerance + 1.0 {
            let message = format!(
                "the period {} and the rate {} disagree; correct one",
                text(Field::Period),
                text(Field::Rate)
            );
            return Err(self.fault(Field::Rate, message));
        }
        let is_period = (digits(Field::Period), period.0) < (digits(Field::Rate), rate.0);
        Ok(Some(if is_period { period } else { rate }))
    }

    pub(super) fn integer(&self, field: Field) -> Result<Option<i64>, InputError> {
        let Some(cell) = self.cell(field) else { return Ok(None) };
        let number = match cell.text.to_lowercase().strip_prefix("0x") {
            Some(digits) => u32::from_str_radix(digits, 16)
                .map(i64::from)
                .map_err(|_| format!("`{}` is not a hexadecimal number of 32 bits", cell.text)),
            None if field == Field::Priority && cell.text.starts_with(char::is_alphabetic) => {
                Err(format!(
                    "`{}` is not a number; number the priorities, and say which end is the most \
                     urgent with --most-urgent",
                    cell.text
                ))
            }
            None => Decimal::parse(&cell.text, self.points_may_group).and_then(Decimal::integer),
        };
        number.map(Some).map_err(|cause| cell.fault(cause))
    }

    fn kind(&self) -> Result<Kind, InputError> {
        let Some(cell) = self.cell(Field::Kind) else { return Ok(Kind::Task) };
        match cell.text.to_lowercase().as_str() {
            "interrupt" | "isr" | "irq" | "handler" | "true" | "yes" | "x" => Ok(Kind::Interrupt),
            "task" | "thread" | "periodic" | "sporadic" | "false" | "no" => Ok(Kind::Task),
            _ => Err(cell.fault(format!("`{}` is neither `task` nor `interrupt`", cell.text))),
        }
    }

    /// The task, with its priority as the file has it. `scale` is the unit of times that have none.
    pub(super) fn task(
        &self,
        implied: Implied,
        scale: Option<TimeScale>,
    ) -> Result<Task, InputError> {
        let name =
            self.cell(Field::Name).ok_or_else(|| self.fault(Field::Name, "name is missing"))?;
        let (kind, period) = (self.kind()?, self.period(scale)?);
        let period = period.or(implied.period.map(|period| (period, Fraction::ZERO)));
        let mut body = Body::new(kind, period.is_some(), scale.map(|scale| scale.0));
        for cell in self.cells.iter().filter(|cell| cell.heading.field == Field::Steps) {
            for step in split_steps(&cell.text) {
                body.parse(step).map_err(|cause| cell.fault(cause))?;
            }
        }
        let critical = self.time(Field::Critical, scale)?.unwrap_or(0);
        let work = body.work() + critical;
        let mut steps =
            body.finish().map_err(|cause| self.fault(Field::Steps, format!("steps: {cause}")))?;
        let timing = period.map(|period| self.timing(period, implied.cost, work, &steps, scale));
        let mut timing = timing.transpose()?;
        let writes = steps.iter().any(|step| !matches!(step, Step::Work(_)));
        let has_times = self.cells.iter().any(|cell| cell.heading.field.is_time());
        match &mut timing {
            None if !writes || has_times => {
                return Err(self.fault(Field::Period, format!("{} has no period; give the least time between two of its jobs, or remove the row", name.text)));
            }
            // Steps that state times say what a job does when, and the masking comes before them.
            Some(_)
                if critical > 0
                    && steps.iter().any(|s| matches!(s, Step::Work(_) | Step::Yield)) =>
            {
                steps.splice(..0, [Step::EnterCritical, Step::Work(critical), Step::LeaveCritical]);
            }
            Some(timing) => timing.critical = critical,
            None => {}
        }
        let repeat = self.integer(Field::Repeat)?.unwrap_or(1);
        if !(1..=MAX_REPEAT).contains(&repeat) {
            return Err(self.fault(Field::Repeat, format!("repeat must be from 1 to {MAX_REPEAT}")));
        }
        let priority = self.integer(Field::Priority)?.unwrap_or(0);
        Ok(Task { kind, priority, timing, steps, repeat: repeat as u32, ..Task::new(&name.text) })
    }

    fn timing(
        &self,
        (period, period_fraction): (Time, Fraction),
        implied_cost: Option<Time>,
        work: Time,
        steps: &[Step],
        scale: Option<TimeScale>,
    ) -> Result<Timing, InputError> {
        let time = |field| self.time(field, scale);
        let is_stated = self.cell(Field::Steps).is_some() && work > 0;
        let cost = time(Field::Cost)?.or(implied_cost).or(is_stated.then_some(work));
        let cost = cost.ok_or_else(|| self.fault(Field::Cost, "cost is missing"))?;
        let timing = Timing {
            period_fraction,
            min_cost: time(Field::MinCost)?.unwrap_or(0),
            deadline: time(Field::Deadline)?.unwrap_or(period),
            jitter: time(Field::Jitter)?.unwrap_or(0),
            offset: time(Field::Offset)?,
            ..Timing::new(period, cost)
        };
        let (field, message) = if period == 0 {
            (Field::Period, "period must be at least 1 ns")
        } else if timing.deadline == 0 {
            (Field::Deadline, "deadline must be above zero; leave it out to use the period")
        } else if timing.min_cost > cost {
            (Field::MinCost, "min_cost is above cost")
        } else if work > cost.min(MAX_TIME_NS) {
            (
                Field::Cost,
                "the critical section and steps take longer than the cost, or than 30 days",
            )
        } else if steps.contains(&Step::Yield) && work != 0 && work != cost {
            (
                Field::Cost,
                "the steps must account for the whole cost, so that each yield has a place",
            )
        } else {
            return Ok(timing);
        };
        Err(self.fault(field, message))
    }
}

/// Splits at semicolons, line ends, and commas that are not within a number.
fn split_steps(text: &str) -> impl Iterator<Item = &str> {
    let is_break = |&(at, mark): &(usize, &str)| {
        mark != "," || !text[at + 1..].starts_with(|c: char| c.is_ascii_digit())
    };
    let ends = text.match_indices([';', ',', '\n']).filter(is_break).map(|(at, _)| at);
    ends.chain([text.len()])
        .scan(0, |start, end| Some(&text[std::mem::replace(start, end + 1)..end]))
}
