//! The analysis of a job set as evidence, and as a file of response times.

use std::collections::BTreeMap;
use std::io::{self, Write};

use evidence::{Check, Table, TimeUnit};
use serde_json::{Value, json};

use super::{Analysis, Draw, Finish, Goal, Job, JobSet, Outcome, Turn};
use crate::story::{Role, Scene, Story, deadlines, slack_left};
use crate::{Limits, Time};

/// The first line of a file of response times.
pub const RESPONSE_TIMES_HEADER: &str = "Task ID, Job ID, BCCT, WCCT, BCRT, WCRT\n";

/// The jobs and states, over all trials, up to which advice comes unasked.
const UNASKED_STEPS: u64 = 1_000_000;
/// The steps of each trial's graph, for advice that was not asked for.
const UNASKED_TRIAL_STEPS: u64 = 100_000;
/// About how many trials the fixes take.
const FIX_TRIALS: u64 = 20;
/// The table leaves out the tasks with most slack beyond this many.
const MOST_ROWS: usize = 500;

/// When to work out margins and fixes, which take many analyses each.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Advice {
    /// For a set that is small enough for it to take a fraction of a second.
    WhenQuick,
    /// For any set.
    Always,
}

/// The extremes over the jobs of one task.
#[derive(Clone, Copy)]
struct Extremes {
    jobs: usize,
    best: Time,
    worst: Time,
    slack: Time,
}

impl JobSet {
    /// The evidence of an analysis of this set that was made for `goal` within `limits`.
    pub fn check(&self, analysis: &Analysis, goal: Goal, advice: Advice, limits: &Limits) -> Check {
        let mut check = Check::new("A job set on one processor, without preemption");
        check.count("jobs", self.jobs().len() as u64).count("states", analysis.states);
        check.count("missed", 0);
        let trial_limits = |trials: u64, states: u64| match advice {
            Advice::Always => Some(*limits),
            Advice::WhenQuick => (trials.saturating_mul(self.jobs().len() as u64 + states)
                <= UNASKED_STEPS)
                .then_some(Limits { states: limits.states.min(UNASKED_TRIAL_STEPS), ..*limits }),
        };
        let limit = format!(
            "the limit of {} states or {} MiB was reached; raise --max-states and --max-memory",
            limits.states,
            limits.memory_bytes >> 20
        );
        match &analysis.outcome {
            Outcome::Schedulable { finishes, exact } => {
                let tasks = self.extremes(finishes);
                let trials =
                    tasks.values().map(|task| u64::from((task.slack | 1).ilog2()) + 1).sum();
                self.tabulate(&tasks, *exact, trial_limits(trials, analysis.states), &mut check);
                if !exact && goal == Goal::ResponseTimes {
                    check.inconclusive(format!(
                        "No deadline can be missed, but there are no exact response times: {limit}."
                    ));
                }
            }
            Outcome::Miss(draws) => self.explain(draws, trial_limits(FIX_TRIALS, 0), &mut check),
            Outcome::Unknown => {
                check.inconclusive(format!("No bound holds and no miss was found before {limit}."));
            }
        }
        check
    }

    /// Writes each job's best and worst completion and response times, as nptest does.
    ///
    /// # Errors
    ///
    /// Those of `out`.
    pub fn write_response_times(&self, finishes: &[Finish], out: impl Write) -> io::Result<()> {
        let mut out = io::BufWriter::with_capacity(1 << 16, out);
        out.write_all(RESPONSE_TIMES_HEADER.as_bytes())?;
        let mut digits = itoa::Buffer::new();
        for (job, &Finish { best, worst }) in self.jobs().iter().zip(finishes) {
            out.write_all(digits.format(job.task).as_bytes())?;
            let times = [best, worst, best - job.arrival_min, worst - job.arrival_min];
            for number in [job.id].into_iter().chain(times.map(Time::unsigned_abs)) {
                out.write_all(b", ")?;
                out.write_all(digits.format(number).as_bytes())?;
            }
            out.write_all(b"\n")?;
        }
        out.flush()
    }

    fn extremes(&self, finishes: &[Finish]) -> BTreeMap<u64, Extremes> {
        let mut tasks = BTreeMap::new();
        let none = Extremes { jobs: 0, best: Time::MAX, worst: 0, slack: Time::MAX };
        for (job, finish) in self.jobs().iter().zip(finishes) {
            let task = tasks.entry(job.task).or_insert(none);
            task.jobs += 1;
            task.best = task.best.min(finish.best - job.arrival_min);
            task.worst = task.worst.max(finish.worst - job.arrival_min);
            task.slack = task.slack.min(job.deadline - finish.worst);
        }
        tasks
    }

    fn tabulate(
        &self,
        tasks: &BTreeMap<u64, Extremes>,
        exact: bool,
        trial_limits: Option<Limits>,
        check: &mut Check,
    ) {
        let mut shown: Vec<(u64, Time)> =
            tasks.iter().map(|(&id, task)| (id, task.slack)).collect();
        if shown.len() > MOST_ROWS {
            shown.sort_by_key(|&(_, slack)| slack);
            shown.truncate(MOST_ROWS);
            check.note(format!("Only the {MOST_ROWS} tasks with the least slack are listed."));
        }
        let margins = trial_limits.map(|limits| self.margins(&shown, &limits));
        if margins.is_none() {
            check.note("For a set this large, --advise works out how far each cost may grow.");
        }
        let title = if exact { "Responses, exact" } else { "Responses, as bounds" };
        let columns = ["task", "jobs", "best response", "worst response", "slack", "cost may grow"];
        let mut table = Table::new(title, &columns);
        let mut rows = Vec::new();
        for (index, (id, _)) in shown.iter().enumerate() {
            let Extremes { jobs, best, worst, slack } = tasks[id];
            let margin = margins.as_ref().map(|margins| margins[index]);
            let mut cells = vec![id.to_string(), jobs.to_string()];
            cells.extend([best, worst, slack].map(|time| time.to_string()));
            cells.push(margin.map_or("-".to_owned(), |margin| margin.to_string()));
            table.rows.push(cells);
            table.mark_last_if(exact && slack < 0);
            rows.push(json!({
                "task": id, "best_response": best, "worst_response": worst, "slack": slack,
                "cost_margin": margin,
            }));
        }
        check.exhibit(table);
        check.details.insert("exact".to_owned(), exact.into());
        check.details.insert("responses".to_owned(), Value::Array(rows));
    }

    fn explain(&self, draws: &[Draw], trial_limits: Option<Limits>, check: &mut Check) {
        let jobs = self.jobs();
        let turns = self.simulate(draws);
        let is_late = |turn: &Turn| turn.finish > jobs[turn.job].deadline;
        let first = turns.iter().position(is_late).expect("a witness replays to a miss");
        let lead_up = turns[..=first].chunk_by(|a, b| a.finish == b.start).next_back();
        let (lead_up, late) = (lead_up.unwrap_or_default(), turns[first]);
        let victim = &jobs[late.job];
        let is_lesser =
            |turn: &&Turn| jobs[turn.job].urgency() > victim.urgency() && turn.start < turn.finish;
        let blocker = lead_up.iter().rfind(is_lesser).map(|turn| turn.job);

        let scene = |&Turn { job: index, start, finish }: &Turn| {
            let Job { task, id, cost_max, .. } = jobs[index];
            let short = if finish - start < cost_max { ", running short" } else { "" };
            let role = if Some(index) == blocker { Role::Blocker } else { Role::Other };
            let role = if index == late.job { Role::Late } else { role };
            let (task, label) = (format!("task {task}"), Some(format!("job {id}{short}")));
            Scene { task, label, start, end: finish, role }
        };
        let story = Story {
            unit: TimeUnit::Ticks,
            task: format!("task {}", victim.task),
            subject: format!("task {} (job {})", victim.task, victim.id),
            release: draws[late.job].release,
            deadline: victim.deadline,
            finish: Some(late.finish),
            scenes: lead_up.iter().map(scene).collect(),
        };
        let missed = turns.iter().filter(|turn| is_late(turn)).count();
        let tally = format!("This schedule misses {}.", deadlines(missed));
        check.count("missed", missed as u64).fail(story.finding(&tally));
        self.list_witness(draws, check);

        let Some(limits) = trial_limits else {
            check.note("For a set this large, --advise looks for a fix.");
            return;
        };
        let mut fixes = Vec::new();
        let left = |(task, slack)| slack_left(&format!("task {task}"), slack, TimeUnit::Ticks);
        if let Some((rule, tightest)) = self.priority_rule(&limits) {
            let left = left(tightest);
            check.note(format!("Fix, checked: set each job's Priority to {rule}. {left}"));
            fixes.push(json!({ "priority": rule, "slack": tightest.1 }));
        }
        let longest =
            lead_up.iter().max_by_key(|turn| turn.finish - turn.start).map(|turn| turn.job);
        let mut suspects: Vec<u64> =
            blocker.into_iter().chain(longest).map(|job| jobs[job].task).collect();
        suspects.dedup();
        if let Some((task, (cost, tightest))) =
            suspects.iter().find_map(|&t| Some((t, self.cut(t, &limits)?)))
        {
            check.note(format!(
                "Fix, checked: cut every job of task {task} to a cost of at most {cost}. {}",
                left(tightest)
            ));
            fixes.push(json!({ "task": task, "cost_max": cost, "slack": tightest.1 }));
        }
        if fixes.is_empty() {
            check.note("No priority rule and no cut of one task was found that cures every miss.");
        }
        check.details.insert("fixes".to_owned(), Value::Array(fixes));
    }

    /// Adds the jobs that do not arrive last and run longest.
    fn list_witness(&self, draws: &[Draw], check: &mut Check) {
        let title = "What it takes; every other job arrives last and runs longest";
        let mut table = Table::new(title, &["task", "job", "release", "of", "cost", "of"]);
        let mut witness = Vec::new();
        for (job, &Draw { release, cost }) in self.jobs().iter().zip(draws) {
            if (release, cost) != (job.arrival_max, job.cost_max) {
                witness.push(
                    json!({ "task": job.task, "job": job.id, "release": release, "cost": cost }),
                );
                table.rows.push(vec![
                    job.task.to_string(),
                    job.id.to_string(),
                    release.to_string(),
                    format!("{}-{}", job.arrival_min, job.arrival_max),
                    cost.to_string(),
                    format!("{}-{}", job.cost_min, job.cost_max),
                ]);
            }
        }
        if witness.is_empty() {
            check.note("It happens when every job arrives last and runs longest.");
        } else if witness.len() <= MOST_ROWS {
            check.exhibit(table);
        }
        check.details.insert("witness".to_owned(), Value::Array(witness));
    }
}
