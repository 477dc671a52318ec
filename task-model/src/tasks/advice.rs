//! How far costs may grow, and changes that cure a miss. Each has been through the analysis.

use std::cmp::Reverse;
use std::mem::take;

use evidence::Verdict;
use rayon::prelude::*;

use super::bound::Ask;
use super::model::{Model, Part};
use super::offsets::Graph;
use super::{Analysis, Upper};
use crate::budget::{Budget, largest};
use crate::{Kind, Limits, Policy, TaskTable, Time};

/// The steps of one task's bound in one trial: this many, and as many again for every 50 tasks.
const TRIAL_STEPS: u64 = 100_000;
/// The steps of one trial's graph, beside twice what the table's own graph took.
const GRAPH_STEPS: u64 = 1_000_000;
/// How many pieces are tried as the only one to cut.
const SINGLE_CUTS: usize = 8;
/// More cuts than this are offered only when no priority order helps.
const FEW_CUTS: usize = 5;

/// How much longer one task may run without making late any task that is on time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Margin {
    /// This much is safe. It goes to the task's longest piece.
    pub growth: Time,
    /// Whether a trial ran out of steps, so that more may be safe too.
    pub is_partial: bool,
}

/// A shorter length for part of a task.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Cut {
    /// The index of the task.
    pub task: usize,
    /// What is cut, as a phrase such as `the critical section of logger`.
    pub what: String,
    /// Its length now.
    pub from: Time,
    /// Its length after.
    pub to: Time,
    part: Part,
}

/// A change after which no deadline can be missed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Fix {
    /// Fixed priorities in this order of task indices, most urgent first.
    Priorities(Vec<usize>),
    /// All of these cuts together.
    Cuts(Vec<Cut>),
}

/// Judges variants of one model within one budget.
struct Trials {
    budget: Budget,
    /// What the graph of offsets may take in one trial; zero where it is of no use.
    graph_steps: u64,
    /// The same for the windows at the offsets.
    phased_steps: u64,
    memory_bytes: usize,
    ran_out: bool,
}

impl Trials {
    fn new(analysis: &Analysis, limits: &Limits, steps: u64) -> Self {
        let allowance = |taken| match taken {
            Some(steps) => GRAPH_STEPS + 2 * steps,
            None if analysis.verdict() == Verdict::Fail => GRAPH_STEPS,
            None => 0,
        };
        let memory_bytes = limits.memory_bytes / rayon::current_num_threads();
        let (graph_steps, phased_steps) =
            (allowance(analysis.graph_steps), allowance(analysis.phased_steps));
        Self { budget: Budget::new(steps), graph_steps, phased_steps, memory_bytes, ran_out: false }
    }

    /// Takes out of `doubtful` the tasks that the windows at the offsets show to be on time.
    fn clear_by_offsets(&mut self, model: &Model, doubtful: &mut Vec<usize>) {
        let steps = TRIAL_STEPS * (1 + model.tasks.len() as u64 / 50);
        let upper = |task| match self.budget.lend(steps, |part| model.bound(task, Ask::Worst, part))
        {
            Ok(Some(worst)) => Upper::Within(worst.response),
            _ => Upper::Unknown,
        };
        let mut uppers: Vec<Upper> = (0..model.tasks.len()).map(upper).collect();
        // Each task gets only a share of what is left.
        self.budget.lend(4 * self.phased_steps, |part| {
            model.tighten_by_offsets(&mut uppers, |task| doubtful.contains(&task), part)
        });
        self.ran_out |= self.budget.left() < self.phased_steps;
        let deadline = |task: usize| model.tasks[task].timing.deadline;
        doubtful.retain(|&task| !matches!(uppers[task], Upper::Within(b) if b <= deadline(task)));
    }

    /// Whether the bound for every phasing shows a task to be on time.
    fn is_on_time(&mut self, model: &Model, task: usize) -> bool {
        if self.budget.left() == 0 {
            self.ran_out = true;
            return false;
        }
        let steps = TRIAL_STEPS * (1 + model.tasks.len() as u64 / 50);
        let (bound, left) =
            self.budget.lend(steps, |part| (model.bound(task, Ask::OnTime, part), part.left()));
        self.ran_out |= left == 0;
        matches!(bound, Ok(Some(worst)) if worst.response <= model.tasks[task].timing.deadline)
    }

    /// Whether the bounds or the graph show all of `tasks` to be on time.
    fn are_on_time(&mut self, model: &Model, tasks: &[usize]) -> bool {
        let Some(first) = tasks.iter().position(|&task| !self.is_on_time(model, task)) else {
            return true;
        };
        if self.graph_steps + self.phased_steps == 0 || !model.has_offsets() {
            return false;
        }
        let mut doubtful = tasks[first..].to_vec();
        doubtful.retain(|&task| !self.is_on_time(model, task));
        if self.phased_steps > 0 {
            self.clear_by_offsets(model, &mut doubtful);
        }
        let is_handler = |&task: &usize| model.tasks[task].kind == Kind::Interrupt;
        if doubtful.is_empty() || self.graph_steps == 0 || doubtful.iter().any(is_handler) {
            return doubtful.is_empty();
        }
        self.budget.lend(self.graph_steps, |part| {
            let is_watched = |task| doubtful.contains(&task);
            let complete = Graph::new(model, part).is_some_and(|mut graph| {
                graph.explore(is_watched, self.memory_bytes, part).is_ok()
            });
            self.ran_out |= part.left() == 0;
            complete
        })
    }
}

impl Model {
    /// The margin of each task that is on time, where the limits allow it to be found.
    pub fn margins(&self, analysis: &Analysis, limits: &Limits) -> Vec<Option<Margin>> {
        let count = self.tasks.len();
        let is_on_time = |task: &usize| analysis.responses[*task].verdict() == Verdict::Pass;
        let mut watched: Vec<usize> = (0..count).filter(is_on_time).collect();
        // The tightest task is likeliest to set the margin, which leaves one trial for each other.
        watched.sort_by_key(|&task| {
            analysis.responses[task].deadline - analysis.responses[task].reached
        });
        let margin = |grower: usize| {
            let mut trials = Trials::new(analysis, limits, limits.states / count as u64);
            is_on_time(&grower).then(|| self.margin(grower, &watched, &mut trials))?
        };
        (0..count).into_par_iter().map(margin).collect()
    }

    fn margin(&self, grower: usize, watched: &[usize], trials: &mut Trials) -> Option<Margin> {
        let task = &self.tasks[grower];
        let piece = task.longest_piece();
        let mut model = self.clone();
        let mut holds = |trials: &mut Trials, growth: Time, tasks: &[usize]| {
            model.tasks[grower] = task.resized(piece, task.length_of(piece) + growth);
            trials.are_on_time(&model, tasks)
        };
        let most = (task.timing.deadline.min(task.timing.period) - task.timing.cost).max(0);
        // The bounds come first, so that the offsets can only add to what they allow.
        let steps = (take(&mut trials.graph_steps), take(&mut trials.phased_steps));
        let mut growth = most;
        for victim in watched.chunks(1) {
            if growth > 0 && !holds(trials, growth, victim) {
                growth = largest(0, growth - 1, |growth| holds(trials, growth, victim));
            }
        }
        if self.has_offsets() && steps != (0, 0) {
            (trials.graph_steps, trials.phased_steps) = steps;
            growth = largest(growth, most, |growth| holds(trials, growth, watched));
        }
        let is_partial = trials.ran_out || (self.has_offsets() && steps == (0, 0));
        (growth > 0 || !is_partial).then_some(Margin { growth, is_partial })
    }

    /// Changes to `table`, of which this is the model, that were found to cure every miss.
    pub fn fixes(&self, table: &TaskTable, analysis: &Analysis, limits: &Limits) -> Vec<Fix> {
        let trials = || Trials::new(analysis, limits, limits.states / 4);
        let order = (!analysis.overloaded).then(|| priority_order(table, &mut trials())).flatten();
        let blocker = analysis.witness.as_ref().and_then(|witness| witness.blocker(self));
        let cuts = self
            .cuts(blocker, &mut trials())
            .filter(|cuts| order.is_none() || cuts.len() <= FEW_CUTS);
        order.map(Fix::Priorities).into_iter().chain(cuts.map(Fix::Cuts)).collect()
    }

    /// The task that comes closest to its deadline after `fix`, and the slack that it is sure of.
    pub fn slack_after(&self, table: &TaskTable, fix: &Fix, limits: &Limits) -> (usize, Time) {
        let mut model = self.clone();
        match fix {
            Fix::Priorities(order) => model = in_order(table, order).unwrap_or(model),
            Fix::Cuts(cuts) => {
                for cut in cuts {
                    model.tasks[cut.task] = model.tasks[cut.task].resized(cut.part, cut.to);
                }
            }
        }
        // The fix has been checked, so a bound that this analysis misses is still within the deadline.
        let slacks =
            model.analyse(limits).responses.into_iter().map(|response| match response.upper {
                Upper::Within(bound) => (response.deadline - bound).max(0),
                Upper::Unbounded | Upper::Unknown => 0,
            });
        slacks.enumerate().min_by_key(|&(_, slack)| slack).unwrap_or_default()
    }

    /// Cuts one piece if that is enough, `blocker` for choice, and otherwise all the longest.
    fn cuts(&self, blocker: Option<(usize, Part)>, trials: &mut Trials) -> Option<Vec<Cut>> {
        let everyone: Vec<usize> = (0..self.tasks.len()).collect();
        let length = |&(task, piece): &(usize, Part)| self.tasks[task].length_of(piece);
        let mut pieces: Vec<(usize, Part)> = (everyone.iter())
            .flat_map(|&task| self.tasks[task].parts().map(move |piece| (task, piece)))
            .collect();
        pieces.sort_by_key(|piece| (Some(*piece) != blocker, Reverse(length(piece))));

        let mut cut = |pieces: &[(usize, Part)]| {
            let mut holds = |cap: Time| {
                let mut model = self.clone();
                for &(task, piece) in pieces.iter().filter(|piece| length(piece) > cap) {
                    model.tasks[task] = model.tasks[task].resized(piece, cap);
                }
                trials.are_on_time(&model, &everyone)
            };
            let longest = pieces.iter().map(length).max()?;
            let to = (longest > 1 && holds(1)).then(|| largest(1, longest - 1, holds))?;
            let describe = |at @ &(task, part): &(usize, Part)| {
                let owner = &self.tasks[task];
                let what = match (owner.section_of(part), part) {
                    (Some(section), _) => format!("the {section} of {}", owner.name),
                    (None, Part::Piece(piece)) if owner.pieces.len() > 1 => {
                        format!("part {} of {}", piece + 1, owner.name)
                    }
                    (None, _) => owner.name.clone(),
                };
                Cut { task, what, from: length(at), to, part }
            };
            Some(pieces.iter().filter(|piece| length(piece) > to).map(describe).collect())
        };
        pieces.chunks(1).take(SINGLE_CUTS).find_map(&mut cut).or_else(|| cut(&pieces))
    }
}

/// The model of `table` under fixed priorities in this order of task indices, most urgent first.
fn in_order(table: &TaskTable, order: &[usize]) -> Option<Model> {
    let mut table = TaskTable { policy: Policy::FixedPriority, ..table.clone() };
    (0..).zip(order).for_each(|(priority, &task)| table.tasks[task].priority = priority);
    Model::new(&table)
}

/// Tries the order of the deadlines, and then Audsley's search, which fills the order from the end.
fn priority_order(table: &TaskTable, trials: &mut Trials) -> Option<Vec<usize>> {
    let model = |order: &[usize], trials: &mut Trials| {
        trials.budget.spend(100 * order.len()).ok()?;
        in_order(table, order)
    };
    let kind = |task: usize| table.tasks[task].kind;
    let mut order: Vec<usize> = (0..table.tasks.len()).collect();
    order
        .sort_by_key(|&task| (kind(task), table.tasks[task].timing.map(|t| t.deadline - t.jitter)));
    let by_deadline = model(&order, trials)?;
    if trials.are_on_time(&by_deadline, &order) {
        return Some(order);
    }
    for last in (0..order.len()).rev() {
        let mut candidates =
            (0..=last).rev().take_while(|&at| kind(order[at]) == kind(order[last]));
        order = candidates.find_map(|at| {
            let mut moved = order.clone();
            moved[at..=last].rotate_left(1);
            let model = model(&moved, trials)?;
            trials.is_on_time(&model, moved[last]).then_some(moved)
        })?;
    }
    // The ceilings of locks move with the order, so it is judged once more as a whole.
    let found = model(&order, trials)?;
    trials.are_on_time(&found, &order).then_some(order)
}
