//! The analysis of a task table as evidence.

use evidence::{Check, Finding, FindingKind, Table, TimeUnit, Verdict};
use serde_json::{Value, json};

use super::{Analysis, Fix, Margin, Model, Response, Slice, Upper, Witness};
use crate::story::{self, Role, Scene, Story, list};
use crate::{Kind, Limits, Policy, TaskTable, Time};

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
    let missed = analysis.witness.as_ref().map(|witness| witness.schedule.misses().count());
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
        check.fail(witness.story(&model).finding(missed));
    }
    if late.len() > 1 {
        check.note(format!("{} tasks can be late: {}.", late.len(), list(late)));
    }
    if !doubtful.is_empty() {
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
        let fixes = fixes.iter().map(|fix| offer(&model, fix, check)).collect();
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
fn offer(model: &Model, fix: &Fix, check: &mut Check) -> Value {
    match fix {
        Fix::Priorities(order) => {
            let names: Vec<&str> =
                order.iter().map(|&task| model.tasks[task].name.as_str()).collect();
            let change = match model.policy {
                Policy::FixedPriority => "give the priorities",
                Policy::Edf | Policy::Superloop => "use fixed priorities",
            };
            let order = names.join(", ");
            check
                .note(format!("Fix, checked: {change} in this order, most urgent first: {order}."));
            json!({ "priority_order": names })
        }
        Fix::Cuts(cuts) => {
            let parts = cuts.iter().map(|cut| format!("{} (now {})", cut.what, show(cut.from)));
            let (parts, to) = (parts.collect::<Vec<_>>().join(", "), show(cuts[0].to));
            check.note(format!("Fix, checked: cut {parts} to {to}."));
            let cuts = cuts.iter().map(|cut| {
                let task = &model.tasks[cut.task].name;
                json!({ "task": task, "what": cut.what, "from_ns": cut.from, "to_ns": cut.to })
            });
            json!({ "cuts": cuts.collect::<Vec<_>>() })
        }
    }
}

fn tabulate(model: &Model, analysis: &Analysis, margins: &[Option<Margin>], check: &mut Check) {
    let title = format!("Responses, at a load of {:.1}%", 100.0 * analysis.load);
    let columns = ["task", "deadline", "worst response", "slack", "cost may grow", "answer"];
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
        table.rows.push(vec![task.name.clone(), show(deadline), worst, slack_cell, growth, answer]);
        tasks.push(json!({
            "name": task.name,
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
    check.details.insert("tasks".to_owned(), Value::Array(tasks));
}

impl Witness {
    /// The slices without a gap that lead to the late job's finish, or else to its deadline.
    fn lead_up(&self) -> &[Slice] {
        let (late, slices) = (&self.schedule.runs[self.late], &self.schedule.slices);
        let last = slices.iter().rposition(|slice| match late.finish {
            Some(_) => slice.run == self.late,
            None => slice.start <= late.deadline,
        });
        let slices = &slices[..last.map_or(0, |last| last + 1)];
        slices.chunk_by(|a, b| a.end == b.start).next_back().unwrap_or_default()
    }

    fn role(&self, model: &Model, slice: &Slice) -> Role {
        let (late, run) = (&self.schedule.runs[self.late], &self.schedule.runs[slice.run]);
        let (own, other) = (model.tasks[late.task].level, model.tasks[run.task].level);
        let is_lesser = match model.policy {
            _ if other != own || own < model.task_level => other > own,
            Policy::FixedPriority => false,
            Policy::Edf => run.deadline > late.deadline,
            Policy::Superloop => run.task != late.task && slice.start < late.release,
        };
        if slice.run == self.late {
            Role::Late
        } else if is_lesser && slice.start < slice.end {
            Role::Blocker
        } else {
            Role::Other
        }
    }

    /// The last less urgent slice of the lead-up, and any others that make the late job wait.
    fn blocking<'a>(&'a self, model: &'a Model) -> impl Iterator<Item = &'a Slice> {
        let release = self.schedule.runs[self.late].release;
        let lesser = self.lead_up().iter().filter(|slice| self.role(model, slice) == Role::Blocker);
        let last = lesser.clone().next_back();
        lesser.filter(move |slice| Some(*slice) == last || slice.end > release)
    }

    /// The task and piece that block the late job for longest.
    pub(super) fn blocker(&self, model: &Model) -> Option<(usize, usize)> {
        let slice = self.blocking(model).max_by_key(|slice| slice.end - slice.start)?;
        Some((self.schedule.runs[slice.run].task, slice.piece))
    }

    fn story(&self, model: &Model) -> Story {
        let late = &self.schedule.runs[self.late];
        let blocking: Vec<&Slice> = self.blocking(model).collect();
        let scene = |slice: &Slice| {
            let task = &model.tasks[self.schedule.runs[slice.run].task];

            let role = match self.role(model, slice) {
                Role::Blocker if !blocking.contains(&slice) => Role::Other,
                role => role,
            };
            let label = task.pieces[slice.piece].section.clone();
            Scene { task: task.name.clone(), label, start: slice.start, end: slice.end, role }
        };
        let name = &model.tasks[late.task].name;
        let subject = match late.release - late.arrival {
            0 => name.clone(),
            _ => format!("{name}, due at {},", show(late.arrival)),
        };
        Story {
            unit: TimeUnit::Nanoseconds,
            task: name.clone(),
            subject,
            release: late.release,
            deadline: late.deadline,
            finish: late.finish,
            scenes: self.lead_up().iter().map(scene).collect(),
        }
    }
}
