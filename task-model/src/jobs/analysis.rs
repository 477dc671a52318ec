//! Decides a job set block by block, with the cheapest method that settles each.

use std::hash::{Hash, Hasher};

use fastrand::Rng;
use rustc_hash::{FxHashMap, FxHasher};

use super::block::{Block, Times, split};
use super::simulator::misses;
use super::witness::{Explored, explore, shrink};
use super::{Draw, Job, JobSet, bound, search};
use crate::budget::Budget;
use crate::{Limits, Time};

/// The steps for each job after which a graph is put off until the cheaper methods have run.
const GLANCE_STEPS: u64 = 256;
/// The steps that the bound may take: this many for each job, and [`BOUND_STEPS`] more in all.
const BOUND_STEPS_PER_JOB: u64 = 2_000;
const BOUND_STEPS: u64 = 200_000_000;
/// The jobs that the seeded search simulates before the graphs, and after any that gave up.
const SEARCH_STEPS: [usize; 2] = [100_000, 20_000_000];

/// What is asked of a job set.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Goal {
    /// Whether a deadline can be missed. A bound may settle it.
    Verdict,
    /// That, and the exact finishes of a set that misses none.
    ResponseTimes,
}

/// The range in which a job finishes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Finish {
    /// It never finishes sooner.
    pub best: Time,
    /// It never finishes later.
    pub worst: Time,
}

/// The answer for a job set. Vectors have an entry for each job, in the set's order.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Outcome {
    /// No deadline can be missed.
    Schedulable {
        /// When each job finishes.
        finishes: Vec<Finish>,
        /// Whether both ends of every range can happen.
        exact: bool,
    },
    /// These releases and costs miss a deadline.
    Miss(Vec<Draw>),
    /// The limits were reached first.
    Unknown,
}

/// An outcome, and the work that it took.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Analysis {
    /// The answer.
    pub outcome: Outcome,
    /// The states of the graph that were expanded.
    pub states: u64,
}

impl JobSet {
    /// Decides whether any releases and costs make a job late.
    pub fn analyse(&self, goal: Goal, limits: &Limits) -> Analysis {
        let jobs = self.jobs();
        let mut rows = Vec::new();
        let blocks = split(jobs, &mut rows);
        let originals = originals(jobs, &blocks);
        let distinct = (0..blocks.len()).filter(|&block| originals[block] == block);
        let mut solver = Solver {
            jobs,
            limits,
            finishes: vec![Finish { best: 0, worst: Time::MAX }; jobs.len()],
            states: 0,
        };
        let outcome = match solver.solve(distinct.map(|block| blocks[block]).collect(), goal) {
            Err(Miss(block, draws)) => Outcome::Miss(witness(jobs, block, draws)),
            Ok(unexplored)
                if unexplored.iter().any(|&block| !solver.suspects(block).is_empty()) =>
            {
                Outcome::Unknown
            }
            Ok(unexplored) => {
                let mut finishes = solver.finishes;
                for (block, original) in blocks.iter().zip(originals.iter().map(|&at| blocks[at])) {
                    let shift = block.start - original.start;
                    for (&row, &model) in block.rows.iter().zip(original.rows) {
                        let Finish { best, worst } = finishes[model as usize];
                        finishes[row as usize] =
                            Finish { best: best + shift, worst: worst.saturating_add(shift) };
                    }
                }
                Outcome::Schedulable { finishes, exact: unexplored.is_empty() }
            }
        };
        Analysis { outcome, states: solver.states }
    }
}

/// For each block, the index of the first that has the same times.
fn originals(jobs: &[Job], blocks: &[Block<'_>]) -> Vec<usize> {
    let mut first = FxHashMap::default();
    let original = |(index, block): (usize, &Block<'_>)| {
        let mut hasher = FxHasher::default();
        block.times(jobs).for_each(|times| times.hash(&mut hasher));
        let like: usize = *first.entry(hasher.finish()).or_insert(index);
        if block.times(jobs).eq(blocks[like].times(jobs)) { like } else { index }
    };
    blocks.iter().enumerate().map(original).collect()
}

/// Draws for the whole set that differ from the default as little as the miss allows.
fn witness(jobs: &[Job], block: Block<'_>, mut draws: Vec<Draw>) -> Vec<Draw> {
    shrink(&block.times(jobs).collect::<Vec<_>>(), &mut draws);
    let mut all: Vec<Draw> =
        jobs.iter().map(|job| Draw { release: job.arrival_max, cost: job.cost_max }).collect();
    for (&row, draw) in block.rows.iter().zip(draws) {
        all[row as usize] = Draw { release: draw.release + block.start, ..draw };
    }
    all
}

/// A block with the draws that make it miss, which ends the analysis.
struct Miss<'a>(Block<'a>, Vec<Draw>);

struct Solver<'a> {
    jobs: &'a [Job],
    limits: &'a Limits,
    finishes: Vec<Finish>,
    states: u64,
}

impl<'a> Solver<'a> {
    /// Fills in the finishes, and returns the blocks that have at best a bound.
    fn solve(&mut self, blocks: Vec<Block<'a>>, goal: Goal) -> Result<Vec<Block<'a>>, Miss<'a>> {
        let mut bound_budget =
            Budget::new(BOUND_STEPS + BOUND_STEPS_PER_JOB * self.jobs.len() as u64);
        let mut large = Vec::new();
        for block in blocks {
            let times: Vec<Times> = block.times(self.jobs).collect();
            let glance = (GLANCE_STEPS * times.len() as u64).min(self.limits.states);
            if !self.explore(block, &times, &mut Budget::new(glance))? {
                let draws: Vec<Draw> = times.iter().map(Times::default_draw).collect();
                if misses(&times, &draws) {
                    return Err(Miss(block, draws));
                }
                if let Ok(bounds) = bound::latest_finishes(&times, &mut bound_budget) {
                    let best = times.iter().map(|job| job.arrival_min + job.cost_min);
                    self.record(
                        block,
                        best.zip(bounds).map(|(best, worst)| Finish { best, worst }),
                    );
                }
                large.push(block);
            }
        }
        let mut rng = Rng::with_seed(self.limits.seed);
        self.search(&large, SEARCH_STEPS[0], &mut rng)?;

        // Blocks that may miss come first, so that the budget goes to the verdict.
        let (doubtful, proved): (Vec<_>, Vec<_>) =
            large.into_iter().partition(|&block| !self.suspects(block).is_empty());
        let (wanted, mut unexplored) = match goal {
            Goal::Verdict => (doubtful, proved),
            Goal::ResponseTimes => ([doubtful, proved].concat(), Vec::new()),
        };
        let mut budget = Budget::new(self.limits.states);
        for block in wanted {
            if !self.explore(block, &block.times(self.jobs).collect::<Vec<_>>(), &mut budget)? {
                unexplored.push(block);
            }
        }
        let effort = SEARCH_STEPS[1].min(self.limits.states as usize);
        self.search(&unexplored, effort, &mut rng)?;
        Ok(unexplored)
    }

    /// Explores a block, and returns whether that was done within the budget.
    fn explore(
        &mut self,
        block: Block<'a>,
        times: &[Times],
        budget: &mut Budget,
    ) -> Result<bool, Miss<'a>> {
        match explore(times, self.limits.memory_bytes, budget, &mut self.states) {
            Ok(Explored::OnTime(finishes)) => {
                self.record(block, finishes.into_iter());
                Ok(true)
            }
            Ok(Explored::Miss(draws)) => Err(Miss(block, draws)),
            Err(_) => Ok(false),
        }
    }

    fn search(&self, blocks: &[Block<'a>], steps: usize, rng: &mut Rng) -> Result<(), Miss<'a>> {
        let suspects = blocks.iter().map(|&block| (block, self.suspects(block)));
        let doubtful: Vec<_> = suspects.filter(|(_, suspects)| !suspects.is_empty()).collect();
        let jobs: usize = doubtful.iter().map(|(block, _)| block.rows.len()).sum();
        for (block, suspects) in doubtful {
            let times: Vec<Times> = block.times(self.jobs).collect();
            if let Some(draws) = search::find_miss(&times, &suspects, steps / jobs, rng) {
                return Err(Miss(block, draws));
            }
        }
        Ok(())
    }

    fn record(&mut self, block: Block<'_>, finishes: impl Iterator<Item = Finish>) {
        for (&row, Finish { best, worst }) in block.rows.iter().zip(finishes) {
            self.finishes[row as usize] =
                Finish { best: best + block.start, worst: worst.saturating_add(block.start) };
        }
    }

    /// The jobs of a block, by rank, that are not yet known to be on time.
    fn suspects(&self, block: Block<'_>) -> Vec<usize> {
        let is_suspect = |row: usize| self.finishes[row].worst > self.jobs[row].deadline;
        (0..block.rows.len()).filter(|&rank| is_suspect(block.rows[rank] as usize)).collect()
    }
}
