//! Closes in on each task's worst response from above and from below.

use std::cmp::{Ordering, Reverse};

use evidence::Verdict;
use fastrand::Rng;
use rustc_hash::FxHashMap;

use super::bound::{Ask, Worst};
use super::demand::{HORIZON, compare_load, hyperperiod, load};
use super::model::Model;
use super::offsets::Graph;
use super::scenario::Scenario;
use super::{Analysis, Response, Run, Schedule, Upper, Witness};
use crate::budget::{Budget, Exhausted, largest};
use crate::{Limits, Time};

/// The most pieces of jobs in one simulation.
const MOST_PIECES: usize = 1_000_000;
/// The states of [`Limits::states`] that one simulated piece counts as.
const PIECE_STEPS: usize = 25;
/// Work that can only sharpen a figure gets the limit divided by this; the verdict gets it all.
const SHARPEN_DIVISOR: u64 = 25;
/// The schedules tried for a task, to sharpen its figure and to settle whether it is late.
const ROUNDS: [usize; 2] = [300, 10_000];
/// The schedules without progress after which a search starts afresh.
const PATIENCE: usize = 150;

impl Model {
    /// Works out every task's worst response.
    pub fn analyse(&self, limits: &Limits) -> Analysis {
        let unknown = |deadline| Response { upper: Upper::Unknown, reached: 0, deadline };
        let mut analyst = Analyst {
            model: self,
            limits,
            starts: Vec::new(),
            witnessed_in: None,
            found: Analysis {
                responses: self.timings().map(|timing| unknown(timing.deadline)).collect(),
                load: load(self.timings()),
                overloaded: compare_load(self.timings()) == Ordering::Greater,
                witness: None,
                graph_steps: None,
                phased_steps: None,
            },
        };
        analyst.bound_windows();
        analyst.bound_phases();
        analyst.explore_offsets();
        analyst.replay();
        analyst.search();
        analyst.follow_backlog();
        let responses = &analyst.found.responses;
        let is_sound = |r: &Response| !matches!(r.upper, Upper::Within(bound) if bound < r.reached);
        assert!(responses.iter().all(is_sound), "a schedule beat its bound: {responses:?}");
        analyst.found
    }
}

struct Analyst<'a> {
    model: &'a Model,
    limits: &'a Limits,
    /// For each task, the scenario that is most likely to be its worst.
    starts: Vec<Scenario>,
    /// The scenario of the witness.
    witnessed_in: Option<Scenario>,
    found: Analysis,
}

impl Analyst<'_> {
    fn bound_windows(&mut self) {
        let count = self.model.tasks.len();
        let mut budget = Budget::new(self.limits.states);
        let mut reserve = budget.clone();
        for victim in 0..count {
            let timing = self.model.tasks[victim].timing;
            // A share of what is left, so that one endless window does not starve the others.
            let share = budget.left() / (count - victim).min(8) as u64;
            let bound = budget.lend(share, |part| self.model.bound(victim, Ask::Worst, part));
            self.found.responses[victim].upper = match bound {
                Ok(Some(worst)) => Upper::Within(worst.response),
                Ok(None) => Upper::Unbounded,
                // Whether the bound is within the deadline is often much less work than its value.
                Err(Exhausted) => {
                    let share = reserve.left() / (count - victim).min(8) as u64;
                    match reserve.lend(share, |part| self.model.bound(victim, Ask::OnTime, part)) {
                        Ok(Some(worst)) if worst.response <= timing.deadline => {
                            Upper::Within(timing.deadline)
                        }
                        _ => Upper::Unknown,
                    }
                }
            };
            let guess =
                Worst { response: 2 * timing.deadline, arrival: -timing.jitter, ..Worst::NONE };
            let mut start =
                Scenario::of_window(self.model, victim, &bound.ok().flatten().unwrap_or(guess));
            if self.model.has_offsets() {
                let end = start.end + self.settled_by();
                start = Scenario::of_path(self.model, victim, FxHashMap::default(), end);
                start.end = self.clipped_end(&start, MOST_PIECES / count.max(50));
            }
            self.starts.push(start);
        }
    }

    fn bound_phases(&mut self) {
        let is_proved = self.found.verdict() == Verdict::Pass;
        let steps = self.limits.states / if is_proved { SHARPEN_DIVISOR } else { 2 };
        let mut budget = Budget::new(steps);
        let mut uppers: Vec<Upper> = self.found.responses.iter().map(|r| r.upper).collect();
        let worsts = self.model.tighten_by_offsets(&mut uppers, |_| true, &mut budget);
        if worsts.iter().all(Option::is_some) {
            self.found.phased_steps = Some(steps - budget.left());
        }
        self.found.responses.iter_mut().zip(uppers).for_each(|(r, upper)| r.upper = upper);
        let mut budget = Budget::new(steps);
        for (task, worst) in worsts.iter().enumerate() {
            let Some(worst) = worst else { continue };
            let scenario = Scenario::of_window(self.model, task, worst);
            let size = scenario.size(self.model);
            if size <= MOST_PIECES
                && self.play(&scenario, &mut budget).is_ok()
                && size <= MOST_PIECES / worsts.len().max(50)
            {
                self.starts[task] = scenario;
            }
        }
    }

    /// When everything has begun and the pattern of arrivals has been through twice.
    fn settled_by(&self) -> Time {
        let fixed = self.model.timings().filter(|timing| timing.offset.is_some());
        let last = fixed.clone().filter_map(|timing| timing.offset).max().unwrap_or(0);
        last + 2 * hyperperiod(fixed)
    }

    /// The latest end, up to the scenario's own, that keeps it to `pieces`.
    fn clipped_end(&self, scenario: &Scenario, pieces: usize) -> Time {
        let mut trial = scenario.clone();
        let mut fits = |end| {
            trial.end = end;
            trial.size(self.model) <= pieces
        };
        let end = scenario.end.min(HORIZON - 1);
        if fits(end) { end } else { largest(0, end, fits) }
    }

    fn explore_offsets(&mut self) {
        let Limits { states, memory_bytes, .. } = *self.limits;
        let Some(mut graph) = Graph::new(self.model, &mut Budget::new(states / SHARPEN_DIVISOR))
        else {
            return;
        };
        let count = self.starts.len();
        let deadlines: Vec<Time> = self.model.timings().map(|timing| timing.deadline).collect();
        let is_late = |graph: &Graph<'_>, task: usize| graph.response(task) > Some(deadlines[task]);
        let is_proved = self.found.verdict() == Verdict::Pass;
        // The long run stops at the first miss, after which it could only sharpen figures.
        for (steps, is_long) in [(states / SHARPEN_DIVISOR, false), (states, true)] {
            if is_proved && (is_long || graph.least_steps() > steps) {
                break;
            }
            let mut budget = Budget::new(steps);
            if graph.explore(|_| is_long, memory_bytes, &mut budget).is_ok() {
                self.found.graph_steps = Some(steps - budget.left());
            }
            if self.found.graph_steps.is_some() || (0..count).any(|task| is_late(&graph, task)) {
                break;
            }
        }
        let mut budget = Budget::new(states);
        let mut order: Vec<usize> = (0..count).collect();
        order.sort_by_key(|&task| !is_late(&graph, task));
        for task in order {
            let Some(worst) = graph.response(task) else { continue };
            let upper = &mut self.found.responses[task].upper;
            let is_complete = self.found.graph_steps.is_some();
            if is_complete && !matches!(*upper, Upper::Within(bound) if bound <= worst) {
                *upper = Upper::Within(worst);
            }
            if (is_complete || is_late(&graph, task))
                && budget.left() > 0
                && let Some((choices, end)) = graph.path(task)
            {
                let scenario = Scenario::of_path(self.model, task, choices, end);
                let played = self.play(&scenario, &mut budget).is_ok();
                if played && scenario.size(self.model) <= MOST_PIECES / count {
                    self.starts[task] = scenario;
                }
            }
        }
    }

    /// Runs each task's likeliest scenario, those that may be late first.
    fn replay(&mut self) {
        let mut budget = Budget::new(self.limits.states);
        let mut order: Vec<usize> = (0..self.starts.len()).collect();
        order.sort_by_key(|&task| self.found.responses[task].verdict() == Verdict::Pass);
        for task in order {
            let response = self.found.responses[task];
            if response.upper == Upper::Within(response.reached) {
                continue;
            }
            let mut scenario = self.starts[task].clone();
            let is_open_ended = !matches!(response.upper, Upper::Within(_));
            // A backlog without a bound is followed until something is late.
            loop {
                let wanted = scenario.end;
                let enough = if is_open_ended && self.found.witness.is_some() { 100 } else { 1 };
                scenario.end = self.clipped_end(&scenario, MOST_PIECES / enough);
                let played = self.play(&scenario, &mut budget).is_ok();
                if !played
                    || !is_open_ended
                    || scenario.end < wanted
                    || self.found.witness.is_some()
                {
                    break;
                }
                scenario.end = 4 * scenario.end + 1;
            }
            self.starts[task].end = self.starts[task].end.min(scenario.end);
        }
    }

    /// Climbs from each start towards the bound, for the tasks that have not reached it.
    fn search(&mut self) {
        let mut rng = Rng::with_seed(self.limits.seed);
        for (rounds, is_decisive) in ROUNDS.into_iter().zip([false, true]) {
            let is_open = |found: &Analysis, task: usize| {
                let response = &found.responses[task];
                let matters = found.verdict() == Verdict::Inconclusive
                    && response.verdict() == Verdict::Inconclusive;
                !response.is_exact() && (matters || !is_decisive)
            };
            let open: Vec<usize> =
                (0..self.starts.len()).filter(|&t| is_open(&self.found, t)).collect();
            let steps = self.limits.states / if is_decisive { 2 } else { SHARPEN_DIVISOR };
            for &victim in &open {
                let mut budget = Budget::new(steps / open.len() as u64);
                let mut best: Option<(Scenario, Schedule, Run)> = None;
                let mut stalled = 0;
                for _ in 0..rounds {
                    if !is_open(&self.found, victim) {
                        break;
                    }
                    let scenario = match &best {
                        Some((best, schedule, late)) => {
                            best.mutated(self.model, schedule, late, &mut rng)
                        }
                        None => self.starts[victim].clone(),
                    };
                    let Ok(schedule) = self.play(&scenario, &mut budget) else { break };
                    let own = schedule.runs.iter().filter(|run| run.task == victim);
                    let late = own.min_by_key(|run| Reverse(schedule.response(run))).cloned();
                    let reached = late.as_ref().map(|run| schedule.response(run));
                    let record = best.as_ref().map(|(_, schedule, run)| schedule.response(run));
                    stalled = if reached > record { 0 } else { stalled + 1 };
                    if stalled >= PATIENCE {
                        (best, stalled) = (None, 0);
                    } else if reached >= record {
                        best = late.map(|late| (scenario, schedule, late));
                    }
                }
            }
        }
    }

    /// Lets the witness's schedule run on until its backlog has cleared, if that is within reach.
    fn follow_backlog(&mut self) {
        let (Some(witness), Some(scenario)) = (&mut self.found.witness, &mut self.witnessed_in)
        else {
            return;
        };
        let Run { task, arrival, .. } = witness.schedule.runs[witness.late];
        let response = &mut self.found.responses[task];
        while witness.backlog_clears_at().is_none() && response.upper != Upper::Unbounded {
            scenario.end += (scenario.end - arrival).max(1);
            if scenario.end >= HORIZON / 2 || scenario.size(self.model) > MOST_PIECES {
                break;
            }
            let schedule = scenario.simulate(self.model);
            let is_it = |run: &Run| (run.task, run.arrival) == (task, arrival);
            let late =
                schedule.runs.iter().position(is_it).expect("a longer run has the same jobs");
            response.reached = schedule.response(&schedule.runs[late]).max(response.reached);
            *witness = Witness { schedule, late };
        }
    }

    /// Simulates a scenario, and keeps what it shows of every task.
    fn play(&mut self, scenario: &Scenario, budget: &mut Budget) -> Result<Schedule, Exhausted> {
        budget.spend(scenario.size(self.model).saturating_mul(PIECE_STEPS))?;
        let schedule = scenario.simulate(self.model);
        let responses = &mut self.found.responses;
        for run in &schedule.runs {
            let reached = &mut responses[run.task].reached;
            *reached = schedule.response(run).max(*reached);
        }
        // Of a backlog without end the first miss says most, and otherwise the worst.
        let merit = |schedule: &Schedule, run: &Run| {
            let is_bounded = matches!(responses[run.task].upper, Upper::Within(_));
            let order = if is_bounded { -schedule.response(run) } else { run.arrival };
            (self.model.tasks[run.task].level, run.task, order, run.finish.is_none())
        };
        let is_late = |(_, run): &(usize, &Run)| schedule.least_finish(run) > run.deadline;
        let misses = schedule.runs.iter().enumerate().filter(is_late);
        if let Some((late, run)) = misses.min_by_key(|(_, run)| merit(&schedule, run)) {
            let known = self.found.witness.as_ref();
            if known.is_none_or(|w| {
                merit(&schedule, run) < merit(&w.schedule, &w.schedule.runs[w.late])
            }) {
                self.found.witness = Some(Witness { schedule: schedule.clone(), late });
                self.witnessed_in = Some(scenario.clone());
            }
        }
        Ok(schedule)
    }
}
