//! Changes after which a system is proved to meet its limits.

use super::analysis::Analysis;
use super::arrivals::UNBOUNDED;
use super::figures::Figure;
use super::model::{MAX_CAPACITY, System};
use super::plan::Plan;
use crate::budget::largest;
use crate::{Kind, Limits, Policy, Step, Time};

/// The greatest batch that is tried.
const LARGEST_BATCH: usize = 1024;
/// How many rows are tried for a cut or a higher priority.
const ROWS_TRIED: usize = 3;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Change {
    Capacity {
        queue: usize,
        to: usize,
    },
    Batch {
        row: usize,
        to: usize,
    },
    /// The tasks of one core, most urgent first.
    Order(Vec<usize>),
    /// A row's longest stretch of work.
    Cut {
        row: usize,
        from: Time,
        to: Time,
    },
}

impl Change {
    pub(super) fn apply(&self, system: &mut System) {
        match *self {
            Self::Capacity { queue, to } => system.queues[queue].capacity = to,
            Self::Batch { row, to } => system.rows[row].batch = to,
            Self::Order(ref rows) => {
                (1..).zip(rows).for_each(|(rank, &row)| system.rows[row].priority = rank)
            }
            Self::Cut { row, from, to } => {
                let row = &mut system.rows[row];
                if let Some(step) = row.steps.iter_mut().find(|step| **step == Step::Work(from)) {
                    *step = Step::Work(to);
                }
                row.cost -= from - to;
                (row.min_cost, row.critical) =
                    (row.min_cost.min(row.cost), row.critical.min(row.cost));
            }
        }
    }
}

/// The system with queues that are as large as they can be.
pub(super) fn roomy(system: &System) -> System {
    let mut roomy = system.clone();
    roomy.queues.iter_mut().for_each(|queue| queue.capacity = MAX_CAPACITY);
    roomy.allowed.peak_depth = None;
    roomy
}

struct Doctor<'a> {
    analysis: &'a Analysis<'a>,
    limits: Limits,
    /// The steps for each exploration of a changed system; none if that of this one did not end.
    exploration: u64,
    /// The rows that may still be bounded, over all the changes that are tried.
    rows_left: usize,
}

/// Each list of changes alone cures the system. `needs` is the depth of each queue, given room.
pub(super) fn cures(analysis: &Analysis<'_>, needs: &[i64], limits: &Limits) -> Vec<Vec<Change>> {
    let exploration = if analysis.is_explored { limits.states / 5_000 } else { 0 };
    let rows_left = (limits.states / 200_000) as usize;
    let limits = Limits { states: limits.states / 8, ..*limits };
    let mut doctor = Doctor { analysis, limits, exploration, rows_left };
    let room = room_for(analysis.plan, needs.iter().copied());
    let mut cures = Vec::from_iter((!room.is_empty() && doctor.cures(&room)).then(|| room.clone()));
    cures.extend(doctor.beside(&[]));
    if cures.is_empty() && !room.is_empty() {
        cures = doctor.beside(&room);
    }
    if cures.is_empty() {
        cures.extend(doctor.batch_and_room(needs));
    }
    cures
}

/// The capacities that give each queue the depth that it needs, where it lacks that and can have it.
fn room_for(plan: &Plan<'_>, needs: impl Iterator<Item = i64>) -> Vec<Change> {
    let is_short = |&(queue, need): &(usize, i64)| {
        (plan.system.queues[queue].capacity as i64 + 1..=MAX_CAPACITY as i64).contains(&need)
            && Figure::Depth(queue).limit(plan) < UNBOUNDED
    };
    let short = needs.enumerate().filter(is_short);
    short.map(|(queue, need)| Change::Capacity { queue, to: need as usize }).collect()
}

impl Doctor<'_> {
    fn cures(&mut self, changes: &[Change]) -> bool {
        let mut system = self.analysis.plan.system.clone();
        let Some(rows_left) = self.rows_left.checked_sub(system.rows.len()) else { return false };
        self.rows_left = rows_left;
        changes.iter().for_each(|change| change.apply(&mut system));
        let plan = Plan::new(&system);
        let mut analysis = Analysis::bounded(&plan, &self.limits);
        if !analysis.is_proved() && self.exploration > 0 {
            analysis.explore(self.exploration);
        }
        analysis.is_proved()
    }

    /// A cure of each kind that there is, each made together with `base`.
    fn beside(&mut self, base: &[Change]) -> Vec<Vec<Change>> {
        let found = [self.batch(base), self.order(base), self.cut(base)];
        found.into_iter().flatten().map(|changes| [&changes, base].concat()).collect()
    }

    fn cures_with(&mut self, changes: &[Change], base: &[Change]) -> bool {
        self.cures(&[changes, base].concat())
    }

    /// The rows whose delay takes some figure past its limit, or may.
    fn victims(&self) -> Vec<usize> {
        let figures = self.analysis.broken().chain(self.analysis.doubtful());
        let mut victims = Vec::new();
        for victim in figures.map(|figure| figure.victim(self.analysis.plan)) {
            if !victims.contains(&victim) {
                victims.push(victim);
            }
        }
        victims
    }

    /// The least batch, by doubling and then by halving the gap, for every taker that falls behind.
    fn batch(&mut self, base: &[Change]) -> Option<Vec<Change>> {
        let rows = &self.analysis.plan.system.rows;
        let takers: Vec<usize> =
            self.victims().into_iter().filter(|&row| rows[row].takes.is_some()).collect();
        let changes = |to: usize| -> Vec<Change> {
            takers
                .iter()
                .filter(|&&row| rows[row].batch < to)
                .map(|&row| Change::Batch { row, to })
                .collect()
        };
        let mut works = |to: usize| !changes(to).is_empty() && self.cures_with(&changes(to), base);
        let enough = [2, 4, 8, 16, 64, 256, LARGEST_BATCH].into_iter().find(|&to| works(to))?;
        let spare = largest(0, enough as Time - 2, |less| works(enough - less as usize));
        Some(changes(enough - spare as usize))
    }

    /// A task that polls too seldom needs both. How much room is known only once it keeps up.
    fn batch_and_room(&mut self, needs: &[i64]) -> Option<Vec<Change>> {
        let needs = needs.iter().map(|&need| need.min(MAX_CAPACITY as i64));
        let batches = self.batch(&room_for(self.analysis.plan, needs))?;
        let mut system = self.analysis.plan.system.clone();
        batches.iter().for_each(|change| change.apply(&mut system));
        let plan = Plan::new(&system);
        let needs = Analysis::bounded(&plan, &self.limits).most_needed(&self.limits);
        let room = room_for(&plan, needs);
        self.cures_with(&batches, &room).then(|| [batches, room].concat())
    }

    /// On a victim's core: the victim first, or the shortest deadline first, or the shortest job first.
    fn order(&mut self, base: &[Change]) -> Option<Vec<Change>> {
        let (plan, victims) = (self.analysis.plan, self.victims());
        let mut orders: Vec<Vec<usize>> = Vec::new();
        for &victim in victims.iter().take(ROWS_TRIED) {
            let core = plan.rows[victim].row.core;
            let mut tasks = plan.ranked[core].clone();
            tasks.retain(|&row| plan.rows[row].row.kind == Kind::Task);
            if plan.system.cores[core].policy != Policy::FixedPriority || !tasks.contains(&victim) {
                continue;
            }
            let sorted = |key: &dyn Fn(usize) -> Time| {
                let mut order = tasks.clone();
                order.sort_by_key(|&row| key(row));
                order
            };
            let deadline = |row: usize, otherwise| plan.rows[row].row.deadline.unwrap_or(otherwise);
            for order in [
                sorted(&|row| (row != victim).into()),
                sorted(&|row| deadline(row, UNBOUNDED)),
                sorted(&|row| deadline(row, 0)),
                sorted(&|row| plan.rows[row].full_cost()),
            ] {
                let is_new = order != tasks || tasks.iter().any(|&row| plan.rows[row].is_tied);
                if is_new && !orders.contains(&order) {
                    orders.push(order);
                }
            }
        }
        let mut changes = orders.into_iter().map(|order| vec![Change::Order(order)]);
        changes.find(|change| self.cures_with(change, base))
    }

    /// The least cut, to three digits, of one of the longest rows on the victims' cores.
    fn cut(&mut self, base: &[Change]) -> Option<Vec<Change>> {
        let (plan, victims) = (self.analysis.plan, self.victims());
        let longest_part = |index: usize| {
            let row = plan.rows[index].row;
            let parts = row
                .steps
                .iter()
                .filter_map(|step| if let Step::Work(time) = step { Some(*time) } else { None });
            parts.clone().max().unwrap_or(0).max(row.cost - parts.sum::<Time>())
        };
        let is_near = |&row: &usize| {
            let core = plan.rows[row].row.core;
            plan.system.cores[core].bit_time.is_none()
                && victims.iter().any(|&victim| plan.rows[victim].row.core == core)
        };
        let mut rows: Vec<usize> = (0..plan.rows.len()).filter(is_near).collect();
        rows.sort_by_key(|&row| -longest_part(row));
        rows.into_iter().take(ROWS_TRIED).find_map(|row| {
            let from = longest_part(row);
            let grain = 10i64.pow(from.max(1).ilog10().saturating_sub(2));
            let change = |grains: Time| vec![Change::Cut { row, from, to: grains * grain }];
            let mut works = |grains| self.cures_with(&change(grains), base);
            (from > grain && works(1)).then(|| change(largest(1, (from - 1) / grain, works)))
        })
    }
}
