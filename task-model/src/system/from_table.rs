//! A plain task table as a system of one core and no queues.

use super::arrivals::{Arrivals, Pattern};
use super::model::{Core, Distribution, MAX_LOCKS, Row, System};
use super::plan::lock_names;
use crate::{Task, TaskTable, Timing};

impl TryFrom<&TaskTable> for System {
    type Error = String;

    /// Refuses a table without periods and costs.
    fn try_from(table: &TaskTable) -> Result<Self, String> {
        let (policy, switching) = (table.policy, table.switching);
        let system = Self {
            cores: vec![Core { name: "0".to_owned(), policy, switching, bit_time: None }],
            rows: table.tasks.iter().map(Row::try_from).collect::<Result<_, _>>()?,
            locks: table.locks,
            no_time_slicing: table.no_time_slicing,
            ..Self::default()
        };
        if lock_names(&system).len() > MAX_LOCKS {
            return Err(format!("a system may have at most {MAX_LOCKS} locks"));
        }
        Ok(system)
    }
}

impl TryFrom<&Task> for Row {
    type Error = String;

    fn try_from(task: &Task) -> Result<Self, String> {
        let refusal = || format!("{} has no period, so it cannot be part of a system", task.name);
        task.timing.map(|timing| row(task, &timing)).ok_or_else(refusal)
    }
}

fn row(task: &Task, timing: &Timing) -> Row {
    let (cycle, jobs) = timing.cycle();
    let fraction = ((cycle % jobs) as i64, jobs as i64);
    Row {
        kind: task.kind,
        priority: task.priority,
        is_cooperative: task.cooperative,
        arrivals: Some(Arrivals {
            pattern: Pattern { fraction, ..Pattern::every(timing.period) },
            offset: timing.offset,
            jitter: timing.jitter,
            distribution: Distribution::Fixed,
        }),
        deadline: Some(timing.deadline),
        min_cost: timing.min_cost,
        critical: timing.critical,
        steps: task.steps.clone(),
        ..Row::new(&task.name, timing.cost)
    }
}
