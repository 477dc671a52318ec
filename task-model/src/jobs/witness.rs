//! Explores a block's graph, and turns a miss in it into releases and costs.
//!
//! No edges are stored. The way back from a miss is found by expanding layers again from
//! checkpoints, and looking in each for a state that leads to the one after it.

use super::block::Times;
use super::graph::{Frontier, Graph, Progress, Slot, dispatches};
use super::layer::bits;
use super::simulator::misses;
use super::{Draw, Finish};
use crate::Time;
use crate::budget::{Budget, Exhausted};

/// The least memory that the layers between two checkpoints take.
const CHECKPOINT_SPACING_BYTES: usize = 1 << 20;

/// How many jobs may be simulated to shorten a witness.
const SHRINK_STEPS: u64 = 3_000_000;

/// The exact answer for one block.
pub(super) enum Explored {
    OnTime(Vec<Finish>),
    Miss(Vec<Draw>),
}

/// Explores every schedule of a block, and adds the states that it visits to `states`.
pub(super) fn explore(
    jobs: &[Times],
    memory_bytes: usize,
    budget: &mut Budget,
    states: &mut u64,
) -> Result<Explored, Exhausted> {
    let mut graph = Graph::new(jobs, memory_bytes);
    let mut frontier = graph.start();
    let mut checkpoints = vec![frontier.clone()];
    let (mut saved_bytes, mut passed_bytes) = (0, 0);
    while frontier.depth < jobs.len() {
        let progress = graph.advance(&mut frontier, budget);
        *states += std::mem::take(&mut graph.states);
        if let Progress::Miss { state, job, start } = progress? {
            let mut trace = Trace::new(&graph, &frontier, state);
            trace.dispatch(job, start, jobs[job].cost_max, frontier.layer.free[state].1);
            trace.walk_back(&mut graph, checkpoints, frontier.depth, 0)?;
            return Ok(Explored::Miss(trace.draws));
        }
        // This spacing keeps both the checkpoints and one stretch near the root of the total.
        passed_bytes += bytes(&frontier);
        if passed_bytes > CHECKPOINT_SPACING_BYTES.max(saved_bytes + bytes(&frontier))
            && saved_bytes + bytes(&frontier) < memory_bytes / 8
        {
            (saved_bytes, passed_bytes) = (saved_bytes + bytes(&frontier), 0);
            checkpoints.push(frontier.clone());
        }
    }
    Ok(Explored::OnTime(graph.finishes))
}

fn bytes(frontier: &Frontier) -> usize {
    frontier.layer.free.len() * (16 + 8 * frontier.layer.words) + size_of_val(&*frontier.window)
}

/// A path that is being followed backwards.
struct Trace {
    draws: Vec<Draw>,
    /// The jobs that are dispatched in the state reached so far.
    dispatched: Vec<bool>,
    /// When the processor becomes free in that state.
    free: Time,
}

impl Trace {
    fn new(graph: &Graph<'_>, frontier: &Frontier, state: usize) -> Self {
        let jobs = graph.jobs;
        let mut dispatched = vec![false; jobs.len()];
        graph.loaded(frontier).iter().for_each(|&job| dispatched[job as usize] = true);
        let (pending, _) = frontier.layer.states().nth(state).expect("the miss is in this layer");
        bits(pending).for_each(|slot| dispatched[frontier.window[slot].job] = false);
        Self { draws: jobs.iter().map(Times::default_draw).collect(), dispatched, free: 0 }
    }

    /// Steps back over a job's turn, to a state that is free by `free_last`.
    ///
    /// The job is released as late as it can be, so that it takes no earlier turn from another.
    fn dispatch(&mut self, job: usize, start: Time, cost: Time, free_last: Time) {
        self.draws[job] = Draw { release: self.draws[job].release.min(start), cost };
        self.dispatched[job] = false;
        self.free = start.min(free_last);
    }

    /// Steps back from `depth` to the first checkpoint, holding `held_bytes` for the callers.
    fn walk_back(
        &mut self,
        graph: &mut Graph<'_>,
        mut checkpoints: Vec<Frontier>,
        mut depth: usize,
        held_bytes: usize,
    ) -> Result<(), Exhausted> {
        while let Some(mut frontier) = checkpoints.pop() {
            let first = frontier.depth;
            if first + 1 == depth {
                self.step_back(&frontier);
            } else if first < depth {
                // Keep every layer of a small stretch, and cut a large one again.
                let (mut inner, mut kept, mut passed) = (vec![frontier.clone()], 0, 0);
                while frontier.depth + 1 < depth {
                    graph.advance(&mut frontier, &mut Budget::new(u64::MAX))?;
                    passed += bytes(&frontier);
                    let is_last = frontier.depth + 1 == depth;
                    if held_bytes + kept < 8 * CHECKPOINT_SPACING_BYTES || passed > kept || is_last
                    {
                        (kept, passed) = (kept + bytes(&frontier), 0);
                        inner.push(frontier.clone());
                    }
                }
                drop(frontier);
                self.walk_back(graph, inner, depth, held_bytes + kept)?;
            }
            depth = first;
        }
        Ok(())
    }

    /// Finds the state of `before` that leads to the one reached so far.
    fn step_back(&mut self, before: &Frontier) {
        let Frontier { layer, window, visible, .. } = before;
        let mut after = vec![0; layer.words];
        for (slot, Slot { job, .. }) in window.iter().enumerate() {
            after[slot / 64] |= u64::from(!self.dispatched[*job]) << (slot % 64);
        }
        for (pending, free) in layer.states() {
            let differences = pending.iter().zip(&after).map(|(a, b)| (a ^ b).count_ones());
            if differences.sum::<u32>() != 1 {
                continue;
            }
            let mut found = None;
            dispatches(window, pending, visible, free, |slot, earliest, latest| {
                let Slot { job, times } = window[slot];
                let start = earliest.max(self.free - times.cost_max);
                if self.dispatched[job] && start <= latest.min(self.free - times.cost_min) {
                    found = Some((job, start));
                }
            });
            if let Some((job, start)) = found {
                return self.dispatch(job, start, self.free - start, free.1);
            }
        }
        unreachable!("every instant of a state comes from some state of the layer before");
    }
}

/// Puts back the default release and cost wherever the miss does not depend on them.
pub(super) fn shrink(jobs: &[Times], draws: &mut Vec<Draw>) {
    let mut budget = Budget::new(SHRINK_STEPS);
    let mut chunk = jobs.len();
    loop {
        let mut changes: Vec<(usize, bool)> = Vec::new();
        for (index, (job, draw)) in jobs.iter().zip(draws.iter()).enumerate() {
            changes.extend((draw.release != job.arrival_max).then_some((index, true)));
            changes.extend((draw.cost != job.cost_max).then_some((index, false)));
        }
        changes.sort_by_key(|&(job, _)| draws[job].release);
        chunk = chunk.min(changes.len()).max(1);
        let mut shrunk = false;
        for undone in changes.chunks(chunk) {
            if budget.spend(jobs.len()).is_err() {
                return;
            }
            let mut trial = draws.clone();
            for &(job, is_release) in undone {
                if is_release {
                    trial[job].release = jobs[job].arrival_max;
                } else {
                    trial[job].cost = jobs[job].cost_max;
                }
            }
            if misses(jobs, &trial) {
                (*draws, shrunk) = (trial, true);
            }
        }
        if chunk == 1 && !shrunk {
            return;
        }
        chunk = chunk.div_ceil(2);
    }
}
