//! Makes a checked task table of the rows of a file.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use evidence::InputError;

use super::field::Field;
use super::record::{Implied, Record};
use super::system::Tables;
use super::{Rtos, Settings, priorities};
use crate::{Kind, Policy, Step, Switching, Task, TaskTable};

/// The most tasks and handlers in a table.
pub const MAX_TASKS: usize = 2_000;

/// What a reader has found in a file, in whichever format.
#[derive(Default)]
pub(super) struct Draft {
    /// The caller's settings over the file's.
    pub(super) settings: Settings,
    pub(super) records: Vec<Record>,
    pub(super) counters: BTreeMap<String, (i64, Range<usize>)>,
    pub(super) tables: Tables,
    /// What was passed over.
    pub(super) notes: Vec<String>,
}

impl Draft {
    pub(super) fn check_size(&self) -> Result<(), InputError> {
        let message = format!("a table may have at most {MAX_TASKS} tasks");
        self.records.get(MAX_TASKS).map_or(Ok(()), |extra| Err(extra.fault(Field::Name, message)))
    }

    /// The table, with notes on what was assumed or passed over.
    pub(super) fn assemble(self) -> Result<(TaskTable, Vec<String>), InputError> {
        self.check_size()?;
        let Self { settings, records, counters, mut notes, .. } = self;
        let (policy, switching) = scheduling(&settings)?;
        let tasks = records.iter().map(|record| record.task(Implied::default(), settings.unit));
        let mut tasks = tasks.collect::<Result<Vec<_>, _>>()?;
        check_together(&tasks, &records)?;
        notes.extend(start_at_zero(tasks.iter_mut().collect()));
        notes.extend(priorities::settle(tasks.iter_mut().zip(&records).collect(), &settings)?);
        let table = TaskTable {
            policy,
            switching,
            no_time_slicing: settings.rtos.is_some_and(|rtos| !rtos.slices_time()),
            locks: settings.locks.or(settings.rtos.map(Rtos::locks)),
            counters: first_values(counters, &tasks)?,
            tasks,
        };
        Ok((table, notes))
    }
}

pub(super) fn scheduling(settings: &Settings) -> Result<(Policy, Switching), InputError> {
    let by_rtos = settings.rtos.map(|_| Switching::Preemptive);
    match (settings.policy.unwrap_or_default(), settings.switching.or(by_rtos).unwrap_or_default())
    {
        (Policy::Superloop, Switching::Preemptive) => {
            Err(InputError::new("a superloop cannot be preemptive"))
        }
        rules => Ok(rules),
    }
}

/// Checks that there are tasks, that their names differ, and that all or none have a period.
pub(super) fn check_together(tasks: &[Task], records: &[Record]) -> Result<(), InputError> {
    let Some(first) = tasks.first() else { return Err(InputError::new("the table has no tasks")) };
    let mut names = BTreeSet::new();
    for (task, record) in tasks.iter().zip(records) {
        if !names.insert(&task.name) {
            let message = format!("the name {} is already taken", task.name);
            return Err(record.fault(Field::Name, message));
        }
        if task.timing.is_some() != first.timing.is_some() {
            let message = format!(
                "only one of {} and {} has a period; give all tasks one, or none",
                first.name, task.name
            );
            return Err(record.fault(Field::Period, message));
        }
    }
    Ok(())
}

/// Once any row has an offset, a task that has none starts at zero. A handler keeps every phasing.
pub(super) fn start_at_zero(mut tasks: Vec<&mut Task>) -> Option<String> {
    tasks.iter().find_map(|task| task.timing?.offset)?;
    let mut names = Vec::new();
    for task in tasks.iter_mut().filter(|task| task.kind == Kind::Task) {
        if let Some(timing) = task.timing.as_mut().filter(|timing| timing.offset.is_none()) {
            timing.offset = Some(0);
            names.push(task.name.clone());
        }
    }
    let names = (!names.is_empty()).then(|| crate::story::list(names))?;
    Some(format!("Other rows have offsets, so the offset of {names} is taken to be 0."))
}

fn first_values(
    counters: BTreeMap<String, (i64, Range<usize>)>,
    tasks: &[Task],
) -> Result<BTreeMap<String, i64>, InputError> {
    let steps = tasks.iter().flat_map(|task| &task.steps);
    let used: BTreeSet<&String> = steps
        .filter_map(|step| if let Step::Read(n) | Step::Write(n) = step { Some(n) } else { None })
        .collect();
    let value = |(name, (value, span))| match used.contains(&name) {
        true => Ok((name, value)),
        false => Err(InputError::at(span, format!("no step reads or writes the counter {name}"))),
    };
    counters.into_iter().map(value).collect()
}
