//! The analysis of a task table as evidence.

use evidence::{Check, Finding, FindingKind, Table, TimeUnit, Verdict};
use serde_json::{Value, json};

use super::{Analysis, Fix, Margin, Model, Response, Upper, Witness};
use crate::story::{self, deadlines, list, slack_left};
use crate::{Kind, Limits, Policy, TaskTable, Time, Timing};

fn show(time: Time) -> String {
    story::show(time, TimeUnit::Nanoseconds)
}

/// Adds the deadline analysis of `table` to `check`, if its tasks have timing.
pub fn check_deadlines(table: &TaskTable, limits: &Limits, check: &mut Check) {
    let Some(model) = Model::new(table) else { return };
    let analysis = model.analyse(limits);
    let named = |verdict| {
        let tasks = model.tasks.iter().zip(&analysis.responses);
        let chosen = tasks.filter(|(_, response)| response.verdict() == verdict);
        chosen.map(|(task, _)| task.name.clone()).collect::<Vec<_>>()
    };
    let (late, doubtful) = (named(Verdict::Fail), named(Verdict::Inconclusive));
    let missed = analysis.witness.as_ref().map(Witness::missed);
    check.count("tasks", model.tasks.len() as u64).count("late_tasks", late.len() as u64);
    check.count("missed", missed.unwrap_or(0) as u64);

    if analysis.overloaded {
        let percent = 100.0 * analysis.load;
        let need =
            if percent < 100.05 { "just over 100".to_owned() } else { format!("{percent:.1}") };
        let message =
            format!("The tasks need {need}% of the processor, so the backlog grows for ever.");
        check.fail(Finding::new(FindingKind::Overload, message));
    }
    if let Some((witness, missed)) = analysis.witness.as_ref().zip(missed) {
        let missed = deadlines(missed);
        let tally = match witness.backlog_clears_at() {
            Some(end) => {
                format!("This schedule misses {missed} before its backlog clears at {}.", show(end))
            }
            None => format!(
                "This schedule misses {missed} in its first {}, and its backlog has not cleared.",
                show(witness.schedule.end + 1)
            ),
        };
        check.fail(witness.story(&model).finding(&tally));
    }
    if late.len() > 1 {
        check.note(format!("{} tasks can be late: {}.", late.len(), list(late)));
    }
    if !doubtful.is_empty() && model.has_lock_cycle() {
        check.inconclusive("Locks are taken in a circular order, so no wait for one has a bound.");
    } else if !doubtful.is_empty() {
        check.inconclusive(format!(
            "No bound shows {} to be on time, and no schedule was found that shows otherwise.",
            list(doubtful)
        ));
    }
    if analysis.verdict() == Verdict::Fail {
        let fixes = model.fixes(table, &analysis, limits);
        if fixes.is_empty() {
            check.note("No priority order and no cut was found that cures every miss.");
        }
        let fixes = fixes
            .iter()
            .map(|fix| offer(&model, fix, model.slack_after(table, fix, limits), check))
            .collect();
        check.details.insert("fixes".to_owned(), Value::Array(fixes));
    }
    let ranks: Vec<_> = model.tasks.iter().filter(|task| task.kind == Kind::Task).collect();
    let ties = (1..ranks.len()).any(|at| ranks[..at].iter().any(|t| t.level == ranks[at].level));
    if ties && model.policy == Policy::FixedPriority {
        check.note("Tasks of equal priority are taken to run in any order.");
    }
    let margins = model.margins(&analysis, limits);
    let mut found = margins.iter().zip(&analysis.responses);
    if found.any(|(margin, response)| margin.is_none() && response.verdict() == Verdict::Pass) {
        check.note("Some margins were not found within the limit; raise --max-states for them.");
    }
    tabulate(&model, &analysis, &margins, check);
}

/// Puts a fix in words, and returns it as JSON.
fn offer(model: &Model, fix: &Fix, (tightest, slack): (usize, Time), check: &mut Check) -> Value {
    let left = slack_left(&model.tasks[tightest].name, slack, TimeUnit::Nanoseconds);
    match fix {
        Fix::Priorities(order) => {
            let names: Vec<&str> =
                order.iter().map(|&task| model.tasks[task].name.as_str()).collect();
            let change = match model.policy {
                Policy::FixedPriority => "give the priorities",
                Policy::Edf | Policy::Superloop => "use fixed priorities",
            };
            let order = names.join(", ");
            check.note(format!(
                "Fix, checked: {change} in this order, most urgent first: {order}. {left}"
            ));
            json!({ "priority_order": names, "slack_ns": slack })
        }
        Fix::Cuts(cuts) => {
            let parts = cuts.iter().map(|cut| format!("{} (now {})", cut.what, show(cut.from)));
            let (parts, to) = (parts.collect::<Vec<_>>().join(", "), show(cuts[0].to));
            check.note(format!("Fix, checked: cut {parts} to {to}. {left}"));
            let cuts = cuts.iter().map(|cut| {
                let task = &model.tasks[cut.task].name;
                json!({ "task": task, "what": cut.what, "from_ns": cut.from, "to_ns": cut.to })
            });
            json!({ "cuts": cuts.collect::<Vec<_>>(), "slack_ns": slack })
        }
    }
}

fn tabulate(model: &Model, analysis: &Analysis, margins: &[Option<Margin>], check: &mut Check) {
    let title = format!("Responses, at a load of {:.1}%", 100.0 * analysis.load);
    let columns = [
        "task",
        "order",
        "period",
        "cost",
        "deadline",
        "worst response",
        "slack",
        "cost may grow",
        "answer",
    ];
    let mut table = Table::new(title, &columns);
    let mut tasks = Vec::new();
    for ((task, response), margin) in model.tasks.iter().zip(&analysis.responses).zip(margins) {
        let Response { upper, reached, deadline } = *response;
        let (bound, worst) = match upper {
            Upper::Within(bound) => (Some(bound), show(bound)),
            Upper::Unbounded => (None, "unbounded".to_owned()),
            Upper::Unknown => (None, "unknown".to_owned()),
        };
        let slack = bound.map(|bound| deadline - bound);
        let state = match response.verdict() {
            Verdict::Pass => "on time",
            Verdict::Inconclusive => "may be late",
            Verdict::Fail => "late",
        };
        let answer = match bound {
            _ if response.is_exact() => format!("{state}, exact"),
            Some(_) => format!("{state}, bound; {} seen", show(reached)),
            None => format!("{state}; {} seen", show(reached)),
        };
        let growth = margin.map(|Margin { growth, is_partial }| {
            format!("{}{}", if is_partial { "at least " } else { "" }, show(growth))
        });
        let [slack_cell, growth] = [slack.map(show), growth].map(|cell| cell.unwrap_or("-".into()));
        let Timing { period, cost, .. } = task.timing;
        let order = match (task.kind, model.policy) {
            (Kind::Interrupt, _) => format!("{}, interrupt", task.level + 1),
            (Kind::Task, Policy::FixedPriority) => (task.level + 1).to_string(),
            (Kind::Task, Policy::Edf) => "by deadline".to_owned(),
            (Kind::Task, Policy::Superloop) => "in turn".to_owned(),
        };
        let read = [task.name.clone(), order, show(period), show(cost), show(deadline)];
        table.rows.push(read.into_iter().chain([worst, slack_cell, growth, answer]).collect());
        table.mark_last_if(response.verdict() == Verdict::Fail);
        tasks.push(json!({
            "name": task.name,
            "order": task.level + 1,
            "period_ns": period,
            "cost_ns": cost,
            "verdict": response.verdict(),
            "worst_response_ns": bound,
            "exact": response.is_exact(),
            "reached_ns": reached,
            "deadline_ns": deadline,
            "slack_ns": slack,
            "cost_margin_ns": margin.map(|margin| margin.growth),
        }));
    }
    check.exhibit(table);
    let is_late = |response: &Response| response.verdict() == Verdict::Fail;
    if analysis.responses.iter().any(is_late) && margins.iter().any(Option::is_some) {
        check.note("\"Cost may grow\" is the room before one more task is late.");
    }
    check.details.insert("tasks".to_owned(), Value::Array(tasks));
}
