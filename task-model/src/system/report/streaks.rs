//! The most misses in a row of a plain task table, which its own analysis does not give.

use evidence::Check;
use serde_json::Value;

use super::bounds::Range;
use crate::story::list;
use crate::system::analysis::Analysis;
use crate::system::arrivals::UNBOUNDED;
use crate::system::figures::Figure;
use crate::system::model::System;
use crate::system::plan::Plan;
use crate::{Limits, TaskTable};

/// A larger table gets no bound, since that would take longer than its verdict.
const MOST_TASKS: usize = 200;
/// The share of [`Limits::states`] that these figures get.
const SHARE: u64 = 20;

/// Adds the misses in a row to each of the `tasks` in the check of `table`.
pub(crate) fn add_streaks(table: &TaskTable, limits: &Limits, check: &mut Check) {
    let Some(Value::Array(tasks)) = check.details.get_mut("tasks") else { return };
    let open: Vec<usize> = (0..tasks.len()).filter(|&at| tasks[at]["verdict"] != "pass").collect();
    let found = streaks(table, &open, limits);
    let mut ranges = vec![Range { upper: 0, reached: 0 }; tasks.len()];
    for (nth, &at) in open.iter().enumerate() {
        let range = found.as_ref().map_or(Range { upper: UNBOUNDED, reached: 0 }, |all| all[nth]);
        let is_late = tasks[at]["verdict"] == "fail";
        ranges[at] = Range { reached: range.reached.max(is_late.into()), ..range };
    }
    for (task, range) in tasks.iter_mut().zip(&ranges) {
        task["most_in_a_row"] = range.bound().into();
        task["most_in_a_row_exact"] = range.is_exact().into();
        task["most_in_a_row_reached"] = range.reached.into();
    }
    let in_words = |&at: &usize| {
        format!("{} ({})", table.tasks[at].name, ranges[at].cell(|count| count.to_string()))
    };
    if !open.is_empty() && found.is_some() {
        check.note(format!("The most misses in a row: {}.", list(open.iter().map(in_words))));
    }
}

fn streaks(table: &TaskTable, tasks: &[usize], limits: &Limits) -> Option<Vec<Range>> {
    let is_wanted = !tasks.is_empty() && table.tasks.len() <= MOST_TASKS;
    let system = is_wanted.then(|| System::try_from(table).ok())??;
    let plan = Plan::new(&system);
    plan.check_analysable().ok()?;
    let figures: Vec<Figure> = tasks.iter().copied().map(Figure::Streak).collect();
    let limits = Limits { states: limits.states / SHARE, ..*limits };
    let analysis = Analysis::for_figures(&plan, &limits, &figures);
    Some(figures.into_iter().map(|figure| analysis.range(figure)).collect())
}
