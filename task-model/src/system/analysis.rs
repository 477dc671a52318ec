//! Each figure closed in from both sides: by bounds from above, and by runs from below.

use super::arrivals::UNBOUNDED;
use super::bound::{Blocker, bounds};
use super::explore::{applies, explore};
use super::figures::{Figure, Figures};
use super::model::MAX_CAPACITY;
use super::plan::Plan;
use super::script::Script;
use super::search::Reached;
use crate::Limits;
use crate::budget::Budget;

/// The share of [`Limits::states`] that goes to settling the verdict, and to making figures exact.
const FOR_THE_VERDICT: u64 = 100;
const FOR_EXACTNESS: u64 = 500;
/// Copying a word of a state costs this much less than a step of a run.
const WORDS_PER_STEP: u64 = 20;

pub(super) struct Analysis<'a> {
    pub(super) plan: &'a Plan<'a>,
    pub(super) upper: Figures,
    pub(super) reached: Reached<'a>,
    pub(super) blockers: Vec<Option<Blocker>>,
    /// Whether the bounds take the offsets into account.
    pub(super) is_explored: bool,
    limits: Limits,
}

impl<'a> Analysis<'a> {
    /// The bounds for every phasing, with nothing reached yet.
    pub(super) fn bounded(plan: &'a Plan<'a>, limits: &Limits) -> Self {
        let bounds = bounds(plan, limits);
        let (upper, blockers) = (bounds.figures, bounds.blockers);
        Self {
            plan,
            upper,
            reached: Reached::new(plan),
            blockers,
            is_explored: false,
            limits: *limits,
        }
    }

    /// Closes in on some figures alone.
    pub(super) fn for_figures(plan: &'a Plan<'a>, limits: &Limits, figures: &[Figure]) -> Self {
        let mut analysis = Self::bounded(plan, limits);
        let mut budget = Budget::new(limits.states / FOR_EXACTNESS);
        analysis.run_on_time(&mut budget, (limits.states / 10_000) as f64);
        analysis.explore(limits.states / FOR_EXACTNESS);
        analysis.search(figures, false, &mut fastrand::Rng::with_seed(limits.seed), &mut budget);
        analysis
    }

    /// Settles the verdict if it can, and then makes as many figures exact as it can.
    pub(super) fn of(plan: &'a Plan<'a>, limits: &Limits) -> Self {
        let mut analysis = Self::bounded(plan, limits);
        let mut budget = Budget::new(limits.states / FOR_THE_VERDICT);
        analysis.run_on_time(&mut budget, 200_000.0);
        let share = if analysis.is_settled() { FOR_EXACTNESS } else { FOR_THE_VERDICT };
        analysis.explore(limits.states / share);
        let mut random = fastrand::Rng::with_seed(limits.seed);
        let open: Vec<Figure> = analysis.doubtful().collect();
        analysis.search(&open, true, &mut random, &mut budget);
        if !analysis.is_settled() {
            // A backlog that grows slowly takes long to show.
            let steps = limits.states / FOR_THE_VERDICT;
            analysis.run_on_time(&mut Budget::new(4 * steps), 0.9 * steps as f64);
        }
        let inexact = Figure::all(plan).filter(|&figure| !analysis.is_exact(figure));
        let inexact: Vec<Figure> = inexact.collect();
        analysis.search(
            &inexact,
            false,
            &mut random,
            &mut Budget::new(limits.states / FOR_EXACTNESS),
        );
        let is_beaten = |&own: &Figure| analysis.reached.values[own] > analysis.upper[own];
        assert_eq!(Figure::all(plan).find(is_beaten), None, "a run beat its bound");
        analysis
    }

    /// Runs the system as `simulate` would, for so many jobs or until it has surely repeated itself.
    fn run_on_time(&mut self, budget: &mut Budget, jobs: f64) {
        let mut end = self.reached.time_for(jobs);
        if jobs <= 1e6 {
            end = end.min(
                self.plan.hyperperiod().saturating_mul(16).saturating_add(self.plan.last_offset()),
            );
        }
        let _ = self.reached.try_script(&Script { end, ..Script::default() }, budget);
    }

    /// Tightens the bounds by every schedule at the given offsets, within so many steps.
    pub(super) fn explore(&mut self, steps: u64) {
        if !applies(self.plan) {
            return;
        }
        let words = steps.saturating_mul(WORDS_PER_STEP).min(self.limits.memory_bytes as u64 / 8);
        let exploration = explore(self.plan, &mut Budget::new(words));
        let mut budget = Budget::new(steps);
        let _ = exploration
            .scripts
            .iter()
            .try_for_each(|script| self.reached.try_script(script, &mut budget).map(drop));
        if let Some(bounds) = exploration.bounds {
            self.is_explored = true;
            Figure::all(self.plan)
                .for_each(|figure| self.upper[figure] = self.upper[figure].min(bounds[figure]));
        }
    }

    /// Aims runs at each figure: to pass its limit, or else to reach its bound.
    fn search(
        &mut self,
        figures: &[Figure],
        to_fail: bool,
        random: &mut fastrand::Rng,
        budget: &mut Budget,
    ) {
        let goal = |own: &Self, figure: Figure| match (figure, own.upper[figure]) {
            _ if to_fail => figure.limit(own.plan) + 1,
            (Figure::Depth(_), depth) if depth > MAX_CAPACITY as i64 => UNBOUNDED,
            (_, upper) => upper,
        };
        for climbs in [false, true] {
            for (done, &figure) in figures.iter().enumerate() {
                let goal = goal(self, figure);
                if self.reached.values[figure] >= goal
                    || (climbs && goal >= UNBOUNDED)
                    || budget.left() == 0
                {
                    continue;
                }
                let script = self.reached.critical_instant(figure, &self.upper, &self.blockers);
                let share = budget.left() / if climbs { (figures.len() - done) as u64 } else { 2 };
                let _ = budget.lend(share, |share| match climbs {
                    true => self.reached.climb(figure, goal, script, random, share),
                    false => self.reached.try_script(&script, share).map(drop),
                });
            }
        }
    }

    pub(super) fn is_exact(&self, figure: Figure) -> bool {
        self.reached.values[figure] == self.upper[figure]
    }

    /// The figures that a run has taken past their limits.
    pub(super) fn broken(&self) -> impl Iterator<Item = Figure> {
        Figure::all(self.plan)
            .filter(|&figure| self.reached.values[figure] > figure.limit(self.plan))
    }

    /// The figures that are neither bounded by their limits nor known to pass them.
    pub(super) fn doubtful(&self) -> impl Iterator<Item = Figure> {
        let open = |&figure: &Figure| {
            (self.reached.values[figure]..self.upper[figure]).contains(&figure.limit(self.plan))
        };
        Figure::all(self.plan).filter(open)
    }

    /// Whether every figure is bounded by its limit.
    pub(super) fn is_proved(&self) -> bool {
        Figure::all(self.plan).all(|figure| self.upper[figure] <= figure.limit(self.plan))
    }

    fn is_settled(&self) -> bool {
        self.is_proved() || self.broken().next().is_some()
    }
}
