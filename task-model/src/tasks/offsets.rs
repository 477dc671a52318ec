//! Every schedule of cooperative tasks with known offsets, as a graph of states.
//!
//! A state is how many stretches each task has run, and the instants at which the processor may
//! become free. There is no fixed horizon: a state is dropped when an earlier one, a whole number
//! of hyperperiods before, covers it, and the graph is complete when no state is left.
//!
//! Handlers are not followed one by one. They lengthen each stretch and delay each release by the
//! most that they can, which makes the result a bound.

use std::cmp::Ordering;

use rustc_hash::FxHashMap;

use super::demand::{HORIZON, Rival, compare_load, drain, hyperperiod};
use super::locks::Waiters;
use super::model::{Model, OPEN, Periodic};
use super::pieces::length;
use super::scenario::Choices;
use crate::budget::{Budget, Exhausted};
use crate::{Kind, Policy, Time, Timing};

/// The steps that an edge counts as, beside one for each task.
const EDGE_STEPS: usize = 80;

/// The stretches run by each task, then the task that a superloop ran last.
type Key = Box<[i64]>;

/// One stretch that may run next in a state.
#[derive(Clone, Copy, Debug)]
struct Edge {
    from: usize,
    lane: usize,
    /// How many stretches the task has run before it.
    turn: i64,
    earliest: Time,
    latest: Time,
    /// Whether a superloop idles first, and so may stand anywhere.
    after_idle: bool,
}

struct Node {
    free: (Time, Time),
    /// Where its edges end in [`Graph::edges`]. They begin where those of the node before end.
    edges_end: usize,
}

/// A task, with the least and the most time that each of its stretches takes.
struct Lane<'a> {
    index: usize,
    task: &'a Periodic,
    stretches: Vec<(Time, Time)>,
}

impl Lane<'_> {
    fn arrival(&self, turn: i64) -> Time {
        let timing = &self.task.timing;
        timing.offset.unwrap_or(0) + timing.after(turn / self.stretches.len() as i64)
    }

    fn stretch(&self, turn: i64) -> usize {
        turn as usize % self.stretches.len()
    }
}

pub(super) struct Graph<'a> {
    model: &'a Model,
    lanes: Vec<Lane<'a>>,
    /// The longest that handlers keep an idle processor from a released job.
    burst: Time,
    nodes: Vec<Node>,
    edges: Vec<Edge>,
    /// For each task of the model, its worst response so far and the edge that ends that job.
    worst: Vec<Option<(Time, Edge)>>,
}

impl<'a> Graph<'a> {
    /// The unexplored graph, if the model has one that ends.
    pub(super) fn new(model: &'a Model, budget: &mut Budget) -> Option<Self> {
        let handlers = model.timings_of(Kind::Interrupt);
        let offsets = || model.timings_of(Kind::Task).map(|timing| timing.offset);
        if offsets().min().flatten().is_none()
            || model.waiters == Waiters::Tasks
            || compare_load(handlers.clone()) != Ordering::Less
        {
            return None;
        }
        let handlers: Vec<Rival> = handlers.map(|timing| Rival::new(timing, 0)).collect();
        let mut with_handlers = |work| drain(work, &handlers, 0, HORIZON, budget).ok();
        let (mut lanes, mut slowed) = (Vec::new(), Vec::new());
        for (index, task) in model.tasks.iter().enumerate() {
            if task.kind == Kind::Interrupt {
                continue;
            }
            let is_shut = |ceiling| ceiling <= model.task_level;
            let spare = task.timing.cost - task.timing.min_cost;
            let mut stretches = Vec::new();
            for pieces in task.stretches() {
                if !pieces
                    .iter()
                    .all(|p| is_shut(p.during) && (p.before == OPEN || is_shut(p.before)))
                {
                    return None;
                }
                stretches.push(((length(pieces) - spare).max(0), with_handlers(length(pieces))?));
            }
            let cost = stretches.iter().fold(0 as Time, |sum, (_, most)| sum.saturating_add(*most));
            slowed.push(Timing { cost, ..task.timing });
            lanes.push(Lane { index, task, stretches });
        }
        let (burst, worst) = (with_handlers(0)?, vec![None; model.tasks.len()]);
        let graph = Self { model, lanes, burst, nodes: Vec::new(), edges: Vec::new(), worst };
        (compare_load(slowed.iter()) != Ordering::Greater).then_some(graph)
    }

    /// The worst response of a task so far, which is a bound once the graph is complete.
    pub(super) fn response(&self, task: usize) -> Option<Time> {
        self.worst[task].map(|(response, _)| response)
    }

    /// The steps that one schedule of one hyperperiod takes, which no complete graph is short of.
    pub(super) fn least_steps(&self) -> u64 {
        let cycle = hyperperiod(self.model.timings_of(Kind::Task));
        let jobs = self.lanes.iter().map(|lane| lane.task.timing.arrivals_within(cycle) as u64);
        jobs.fold(0, u64::saturating_add).saturating_mul(EDGE_STEPS as u64)
    }

    /// Explores from the start, and gives up when a task that `stop_at` picks can be late.
    pub(super) fn explore(
        &mut self,
        stop_at: impl Fn(usize) -> bool,
        memory_bytes: usize,
        budget: &mut Budget,
    ) -> Result<(), Exhausted> {
        let cycle = hyperperiod(self.model.timings_of(Kind::Task));
        let turns = |lane: &Lane<'_>| {
            lane.task.timing.arrivals_within(cycle).saturating_mul(lane.stretches.len() as i64)
        };
        let cycle_turns: Vec<i64> = self.lanes.iter().map(turns).chain([0]).collect();
        let cycle_depth = cycle_turns.iter().fold(0, |sum: i64, turns| sum.saturating_add(*turns));
        let mut seen = FxHashMap::<Key, Vec<(Time, Time)>>::default();
        let key_bytes = 128 + 8 * self.lanes.len();

        (self.nodes, self.edges) = (vec![Node { free: (-1, -1), edges_end: 0 }], Vec::new());
        self.worst.fill(None);
        let mut layer: Vec<(Key, usize)> = vec![(vec![0; cycle_turns.len()].into(), 0)];
        for depth in 0.. {
            if cycle < HORIZON && depth % cycle_depth == 0 {
                let cycles = depth / cycle_depth;
                layer.retain(|(key, node)| {
                    let key = key.iter().zip(&cycle_turns).map(|(a, b)| a - cycles * b).collect();
                    let (first, last) = self.nodes[*node].free;
                    let free = (first - cycles * cycle, last - cycles * cycle);
                    let known = seen.entry(key).or_default();
                    let is_new = !known.iter().any(|known| known.0 <= free.0 && free.1 <= known.1);
                    known.extend(is_new.then_some(free));
                    is_new
                });
            }
            if layer.is_empty() {
                break;
            }
            let mut next = FxHashMap::<Key, Vec<Edge>>::default();
            for (key, node) in &layer {
                for edge in self.edges_from(key, *node) {
                    budget.spend(EDGE_STEPS + key.len())?;
                    if self.record(edge) && stop_at(self.lanes[edge.lane].index) {
                        return Err(Exhausted);
                    }
                    let mut after = key.clone();
                    after[edge.lane] += 1;
                    if self.model.policy == Policy::Superloop {
                        after[self.lanes.len()] = edge.lane as i64;
                    }
                    next.entry(after).or_default().push(edge);
                }
                let stored = size_of_val(&*self.edges) + size_of_val(&*self.nodes);
                let bytes = 2 * stored + (seen.len() + layer.len() + 3 * next.len()) * key_bytes;
                if bytes > memory_bytes || self.nodes[*node].free.1 >= HORIZON / 2 {
                    return Err(Exhausted);
                }
            }
            layer.clear();
            next.into_iter().for_each(|(key, edges)| self.merge(&key, edges, &mut layer));
        }
        Ok(())
    }

    fn edges_from(&self, key: &[i64], from: usize) -> Vec<Edge> {
        let (first, last) = self.nodes[from].free;
        let release = |lane: usize| {
            let (turn, lane) = (key[lane], &self.lanes[lane]);
            let arrival = lane.arrival(turn);
            let has_begun = lane.stretch(turn) > 0;
            if has_begun {
                (-1, -1)
            } else {
                (arrival, arrival + lane.task.timing.jitter + self.burst)
            }
        };
        let count = self.lanes.len();
        let releases: Vec<(Time, Time)> = (0..count).map(release).collect();
        let certain = releases.iter().map(|release| release.1).min().unwrap_or(0);
        let is_loop = self.model.policy == Policy::Superloop;
        let urgency = |&lane: &usize| match self.model.policy {
            Policy::FixedPriority => Time::from(self.lanes[lane].task.level),
            Policy::Edf => {
                self.lanes[lane].arrival(key[lane]) + self.lanes[lane].task.timing.deadline
            }
            Policy::Superloop => (lane as i64 - key[count] - 1).rem_euclid(count as i64),
        };
        let mut candidates: Vec<usize> =
            (0..count).filter(|&lane| releases[lane].0 <= last.max(certain)).collect();
        candidates.sort_by_key(urgency);

        let mut edges = Vec::new();
        let mut add = |lane: usize, from_instant: Time, latest, after_idle| {
            let earliest = releases[lane].0.max(from_instant);
            if earliest <= latest {
                edges.push(Edge { from, lane, turn: key[lane], earliest, latest, after_idle });
            }
        };
        let mut latest = if is_loop { last } else { last.max(certain) };
        for equals in candidates.chunk_by(|a, b| urgency(a) == urgency(b)) {
            equals.iter().for_each(|&lane| add(lane, first, latest, false));
            latest = equals.iter().map(|&lane| releases[lane].1 - 1).fold(latest, Time::min);
        }
        if is_loop {
            candidates.iter().for_each(|&lane| add(lane, first + 1, certain, true));
        }
        edges
    }

    /// The instants at which an edge may end.
    fn ends(&self, edge: &Edge) -> (Time, Time) {
        let lane = &self.lanes[edge.lane];
        let (least, most) = lane.stretches[lane.stretch(edge.turn)];
        (edge.earliest + least, edge.latest + most)
    }

    /// Notes the response of a job that the edge ends, and returns whether it is late.
    fn record(&mut self, edge: Edge) -> bool {
        let lane = &self.lanes[edge.lane];
        if lane.stretch(edge.turn + 1) != 0 {
            return false;
        }
        let response = self.ends(&edge).1 - lane.arrival(edge.turn);
        if self.response(lane.index) < Some(response) {
            self.worst[lane.index] = Some((response, edge));
        }
        response > lane.task.timing.deadline
    }

    /// Makes a node of each run of edges whose ends touch, keeping the edges that widen it.
    fn merge(&mut self, key: &Key, mut edges: Vec<Edge>, layer: &mut Vec<(Key, usize)>) {
        edges.sort_by_key(|edge| self.ends(edge));
        let known = self.nodes.len();
        for edge in edges {
            let ends = self.ends(&edge);
            let edges_end = self.edges.len() + 1;
            match self.nodes[known..].last_mut() {
                Some(node) if ends.1 <= node.free.1 => continue,
                Some(node) if ends.0 <= node.free.1 + 1 => {
                    *node = Node { free: (node.free.0, ends.1), edges_end };
                }
                _ => {
                    layer.push((key.clone(), self.nodes.len()));
                    self.nodes.push(Node { free: ends, edges_end });
                }
            }
            self.edges.push(edge);
        }
    }

    /// The choices that lead to a task's worst job, and when that ends.
    pub(super) fn path(&self, task: usize) -> Option<(Choices, Time)> {
        let (_, mut edge) = self.worst[task]?;
        let finish = self.ends(&edge).1;
        let (mut choices, mut end) = (Choices::default(), finish);
        loop {
            let lane = &self.lanes[edge.lane];
            let (stretch, arrival) = (lane.stretch(edge.turn), lane.arrival(edge.turn));
            let start = edge.earliest.max(end - lane.stretches[stretch].1);
            let choice = choices.entry((lane.index, arrival)).or_default();
            // As late a release as the start allows takes no earlier turn from another job.
            (choice.delay, choice.tie) =
                (start - arrival, edge.from as i64 - self.nodes.len() as i64);
            choice.savings.resize(lane.task.pieces.len(), 0);
            let first_piece: usize = lane.task.stretches().take(stretch).map(<[_]>::len).sum();
            let pieces = lane.task.stretches().nth(stretch)?;
            let mut left = end - start;
            for (saving, piece) in choice.savings[first_piece..].iter_mut().zip(pieces) {
                *saving = (piece.length - left).max(0);
                left -= piece.length - *saving;
            }
            if edge.from == 0 {
                return Some((choices, finish));
            }
            let node = &self.nodes[edge.from];
            end = node.free.1.min(start - Time::from(edge.after_idle));
            let ways_in = &self.edges[self.nodes[edge.from - 1].edges_end..node.edges_end];
            edge = *ways_in.iter().find(|edge| self.ends(edge).1 >= end)?;
        }
    }
}
