//! Turns the cells of CSV rows and the keys of TOML tables into a checked task table.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use evidence::InputError;

use super::Overrides;
use super::field::{Field, Heading};
use super::quantity::{Decimal, MAX_TIME_NS, Round, TimeFormat};
use super::steps::Body;
use crate::{Kind, Policy, Step, Switching, Task, TaskTable, Time, Timing};

/// The most tasks and handlers in a table.
pub const MAX_TASKS: usize = 2_000;

/// The most that `repeat` may be.
const MAX_REPEAT: i64 = 100_000;

/// One value of a task, with its place in the file.
pub(super) struct Cell {
    pub(super) heading: Heading,
    pub(super) text: String,
    pub(super) span: Range<usize>,
}

impl Cell {
    fn fault(&self, cause: impl std::fmt::Display) -> InputError {
        InputError::at(self.span.clone(), format!("{}: {cause}", self.heading.field.name()))
    }
}

/// The values of one task. Only its steps come in several cells.
pub(super) struct Record {
    pub(super) cells: Vec<Cell>,
    pub(super) span: Range<usize>,
    pub(super) points_may_group: bool,
}

impl Record {
    fn cell(&self, field: Field) -> Option<&Cell> {
        self.cells.iter().find(|cell| cell.heading.field == field)
    }

    /// A fault in one field, or in the task if it does not have that field.
    fn fault(&self, field: Field, message: impl Into<String>) -> InputError {
        InputError::at(self.cell(field).map_or(&self.span, |cell| &cell.span).clone(), message)
    }

    fn time(&self, field: Field) -> Result<Option<Time>, InputError> {
        let Some(cell) = self.cell(field) else { return Ok(None) };
        // What is less than a nanosecond goes the way that cannot hide a miss.
        let grows = matches!(field, Field::Cost | Field::Jitter | Field::Critical);
        let format = TimeFormat {
            unit: cell.heading.unit,
            allows_rate: field == Field::Period,
            round: if grows { Round::Up } else { Round::Down },
            points_may_group: self.points_may_group,
        };
        format.parse(&cell.text).map(Some).map_err(|cause| cell.fault(cause))
    }

    fn integer(&self, field: Field) -> Result<Option<i64>, InputError> {
        let Some(cell) = self.cell(field) else { return Ok(None) };
        let number = Decimal::parse(&cell.text, self.points_may_group).and_then(Decimal::integer);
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

    fn task(&self) -> Result<Task, InputError> {
        let name =
            self.cell(Field::Name).ok_or_else(|| self.fault(Field::Name, "name is missing"))?;
        let kind = self.kind()?;
        let period = self.time(Field::Period)?;
        let mut body = Body::new(kind, period.is_some());
        if let Some(length) = self.time(Field::Critical)? {
            for step in [Step::EnterCritical, Step::Work(length), Step::LeaveCritical] {
                body.push(step).map_err(|cause| self.fault(Field::Critical, cause))?;
            }
        }
        for cell in self.cells.iter().filter(|cell| cell.heading.field == Field::Steps) {
            for step in split_steps(&cell.text) {
                body.parse(step).map_err(|cause| cell.fault(cause))?;
            }
        }
        let work = body.work();
        let steps =
            body.finish().map_err(|cause| self.fault(Field::Steps, format!("steps: {cause}")))?;
        let timing = period.map(|period| self.timing(period, work, &steps)).transpose()?;
        let is_time = |cell: &Cell| {
            (Field::Cost..=Field::Critical).contains(&cell.heading.field)
                && cell.heading.field != Field::Priority
        };
        let writes = steps.iter().any(|step| !matches!(step, Step::Work(_)));
        if timing.is_none() && (!writes || self.cells.iter().any(is_time)) {
            return Err(self.fault(Field::Period, format!("{} has no period", name.text)));
        }
        let repeat = self.integer(Field::Repeat)?.unwrap_or(1);
        if !(1..=MAX_REPEAT).contains(&repeat) {
            return Err(self.fault(Field::Repeat, format!("repeat must be from 1 to {MAX_REPEAT}")));
        }
        let priority = self.integer(Field::Priority)?.unwrap_or(0);
        Ok(Task { name: name.text.clone(), kind, priority, timing, steps, repeat: repeat as u32 })
    }

    fn timing(&self, period: Time, work: Time, steps: &[Step]) -> Result<Timing, InputError> {
        let is_stated = self.cell(Field::Steps).is_some() && work > 0;
        let cost = self.time(Field::Cost)?.or(is_stated.then_some(work));
        let cost = cost.ok_or_else(|| self.fault(Field::Cost, "cost is missing"))?;
        let timing = Timing {
            period,
            cost,
            min_cost: self.time(Field::MinCost)?.unwrap_or(0),
            deadline: self.time(Field::Deadline)?.unwrap_or(period),
            jitter: self.time(Field::Jitter)?.unwrap_or(0),
            offset: self.time(Field::Offset)?,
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

/// The settings and counters of a table, before its tasks are added.
#[derive(Default)]
pub(super) struct Preamble {
    pub(super) policy: Policy,
    pub(super) switching: Switching,
    pub(super) counters: BTreeMap<String, (i64, Range<usize>)>,
    pub(super) notes: Vec<String>,
}

pub(super) fn assemble(
    preamble: Preamble,
    records: &[Record],
    overrides: Overrides,
) -> Result<(TaskTable, Vec<String>), InputError> {
    if let Some(extra) = records.get(MAX_TASKS) {
        return Err(extra.fault(Field::Name, format!("a table may have at most {MAX_TASKS} tasks")));
    }
    let policy = overrides.policy.unwrap_or(preamble.policy);
    let switching = overrides.switching.unwrap_or(preamble.switching);
    if (policy, switching) == (Policy::Superloop, Switching::Preemptive) {
        return Err(InputError::new("a superloop cannot be preemptive"));
    }
    let mut tasks = records.iter().map(Record::task).collect::<Result<Vec<_>, _>>()?;
    let Some(first) = tasks.first() else { return Err(InputError::new("the table has no tasks")) };
    let mut names = BTreeSet::new();
    for (task, record) in tasks.iter().zip(records) {
        if !names.insert(&task.name) {
            return Err(
                record.fault(Field::Name, format!("the name {} is already taken", task.name))
            );
        }
        if task.timing.is_some() != first.timing.is_some() {
            let message = format!(
                "only one of {} and {} has a period; give all tasks one, or none",
                first.name, task.name
            );
            return Err(record.fault(Field::Period, message));
        }
    }
    let mut notes = preamble.notes;
    let is_timed = first.timing.is_some();
    let lacks = |field| {
        tasks
            .iter()
            .zip(records)
            .filter(move |(task, record)| task.kind == Kind::Task && record.cell(field).is_none())
    };
    if is_timed && policy == Policy::FixedPriority && lacks(Field::Priority).count() > 1 {
        notes.push("No priorities are given, so the shortest deadline goes first.".to_owned());
    }
    for kind in [Kind::Interrupt, Kind::Task] {
        let mut own: Vec<_> =
            tasks.iter_mut().zip(records).filter(|(task, _)| task.kind == kind).collect();
        if kind == Kind::Interrupt || policy == Policy::FixedPriority {
            complete_priorities(&mut own)?;
        }
        // Beside a task that has an offset, one that has none starts at zero. A handler stays free.
        if kind == Kind::Task && own.iter().any(|(_, record)| record.cell(Field::Offset).is_some())
        {
            for timing in own.iter_mut().filter_map(|(task, _)| task.timing.as_mut()) {
                timing.offset.get_or_insert(0);
            }
        }
    }
    let mut counters = BTreeMap::new();
    for (name, (value, span)) in preamble.counters {
        let uses =
            |step: &Step| matches!(step, Step::Read(used) | Step::Write(used) if *used == name);
        if !tasks.iter().flat_map(|task| &task.steps).any(uses) {
            return Err(InputError::at(
                span,
                format!("no step reads or writes the counter {name}"),
            ));
        }
        counters.insert(name, value);
    }
    Ok((TaskTable { policy, switching, tasks, counters }, notes))
}

/// With no priorities given, timed tasks go by deadline and then by row, and all else is equal.
fn complete_priorities(own: &mut [(&mut Task, &Record)]) -> Result<(), InputError> {
    let has_priority = |record: &Record| record.cell(Field::Priority).is_some();
    if own.iter().any(|(_, record)| has_priority(record)) {
        return match own.iter().find(|(_, record)| !has_priority(record)) {
            Some((task, record)) => Err(record.fault(
                Field::Priority,
                format!("{} has no priority, though others do", task.name),
            )),
            None => Ok(()),
        };
    }
    own.sort_by_key(|(task, _)| task.timing.map(|timing| timing.deadline));
    for (priority, (task, _)) in (1..).zip(own) {
        if task.kind == Kind::Task && task.timing.is_some() {
            task.priority = priority;
        }
    }
    Ok(())
}
