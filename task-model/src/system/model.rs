//! Tasks, handlers, queues and cores as the user describes them.

use std::sync::Arc;

use super::Allowances;
use super::arrivals::Arrivals;
use crate::{Kind, Locks, Policy, Step, Switching, Time};

/// The most messages that a queue may hold.
pub(crate) const MAX_CAPACITY: usize = 1_000_000;

/// The most cores and buses.
pub(crate) const MAX_CORES: usize = 64;

/// The most locks.
pub(crate) const MAX_LOCKS: usize = 128;

/// Rows on one or more cores, with queues between them. [`input::read`](crate::input::read) makes
/// one from a file.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct System {
    /// How long a simulation runs.
    pub duration: Option<Time>,
    /// The source of a simulation's random draws.
    pub seed: u64,
    /// What it takes to switch from one task to another.
    pub switch_time: Time,
    /// What it takes to enter a handler and return from it.
    pub interrupt_entry: Time,
    pub(crate) cores: Vec<Core>,
    pub(crate) rows: Vec<Row>,
    pub(crate) queues: Vec<Queue>,
    pub(crate) locks: Option<Locks>,
    /// Whether, under fixed priorities, a task is safe from preemption by its equals.
    pub(crate) no_time_slicing: bool,
    pub(crate) allowed: Allowances,
}

/// A processor or a bus.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Core {
    pub(crate) name: String,
    pub(crate) policy: Policy,
    pub(crate) switching: Switching,
    /// On a CAN bus, the time of one bit. A frame that is queued during the first bit of another
    /// still takes part in its arbitration.
    pub(crate) bit_time: Option<Time>,
}

/// A task, a handler or a frame.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Row {
    pub(crate) name: String,
    pub(crate) kind: Kind,
    pub(crate) core: usize,
    /// Lower runs first.
    pub(crate) priority: i64,
    /// Whether other tasks wait for it even on a preemptive core.
    pub(crate) is_cooperative: bool,
    /// Whether it stands for a delay, and so is never switched to or entered.
    pub(crate) is_overhead_free: bool,
    /// None for a row that its queue triggers.
    pub(crate) arrivals: Option<Arrivals>,
    pub(crate) deadline: Option<Time>,
    /// Whether an arrival that finds an earlier job unfinished is dropped.
    pub(crate) skips: bool,
    pub(crate) cost: Time,
    pub(crate) min_cost: Time,
    pub(crate) cost_per_message: Time,
    pub(crate) costs: Distribution,
    /// The longest time with interrupts masked, anywhere in a job.
    pub(crate) critical: Time,
    /// How long something outside the table may hold a job up.
    pub(crate) blocking: Time,
    pub(crate) steps: Vec<Step>,
    pub(crate) takes: Option<usize>,
    pub(crate) batch: usize,
    pub(crate) sends: Vec<usize>,
}

impl Row {
    /// A task on the first core that uses no queue, and has no arrivals yet.
    pub(crate) fn new(name: impl Into<String>, cost: Time) -> Self {
        Self {
            name: name.into(),
            kind: Kind::Task,
            core: 0,
            priority: 0,
            is_cooperative: false,
            is_overhead_free: false,
            arrivals: None,
            deadline: None,
            skips: false,
            cost,
            min_cost: 0,
            cost_per_message: 0,
            costs: Distribution::Fixed,
            critical: 0,
            blocking: 0,
            steps: Vec::new(),
            takes: None,
            batch: 1,
            sends: Vec::new(),
        }
    }

    /// Whether messages end their way here.
    pub(super) fn is_sink(&self) -> bool {
        self.takes.is_some() && self.sends.is_empty()
    }
}

/// How a simulation draws a row's costs or arrivals.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Distribution {
    /// The longest cost; an arrival on time.
    Fixed,
    /// Any cost from the shortest to the longest; any release within the jitter.
    Uniform,
    /// Gaps with this mean, exponential above the least gap.
    Poisson { mean: Time },
    /// Measured costs or gaps.
    Samples(Arc<[Time]>),
}

/// A queue between rows.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Queue {
    pub(crate) name: String,
    pub(crate) capacity: usize,
    pub(crate) when_full: WhenFull,
    /// The age at which a message is too old to take.
    pub(crate) freshness: Option<Time>,
}

/// What a full queue does with a message.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum WhenFull {
    DropNew,
    Latest,
    /// The sender gives up the processor until there is room.
    Wait,
}

impl WhenFull {
    /// The loss that it causes.
    pub(super) fn cause(self) -> Option<Cause> {
        match self {
            Self::DropNew => Some(Cause::DropNew),
            Self::Latest => Some(Cause::DropOld),
            Self::Wait => None,
        }
    }
}

/// Why a job or a message counts against a system.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Cause {
    Missed,
    DropNew,
    DropOld,
    Stale,
}

impl Cause {
    pub(crate) const ALL: [Self; 4] = [Self::Missed, Self::DropNew, Self::DropOld, Self::Stale];

    pub(crate) fn name(self) -> &'static str {
        ["missed", "drop_new", "drop_old", "stale"][self as usize]
    }
}

impl System {
    /// Whether a simulation depends on its seed.
    pub fn is_random(&self) -> bool {
        self.distributions().any(|drawn| *drawn != Distribution::Fixed)
    }

    pub(crate) fn distributions(&self) -> impl Iterator<Item = &Distribution> {
        let arrivals =
            self.rows.iter().filter_map(|row| Some(&row.arrivals.as_ref()?.distribution));
        arrivals.chain(self.rows.iter().map(|row| &row.costs))
    }

    /// The rows with senders ahead of those that take from them, or else a row on a cycle.
    pub(crate) fn upstream_first(&self) -> Result<Vec<usize>, usize> {
        let mut unsorted_senders = vec![0; self.queues.len()];
        self.rows.iter().flat_map(|row| &row.sends).for_each(|&queue| unsorted_senders[queue] += 1);
        let taking = |queue| (0..self.rows.len()).filter(move |&row| self.rows[row].takes == queue);
        let mut order: Vec<usize> = taking(None).collect();
        let mut next = 0;
        while let Some(&row) = order.get(next) {
            next += 1;
            for &queue in &self.rows[row].sends {
                unsorted_senders[queue] -= 1;
                if unsorted_senders[queue] == 0 {
                    order.extend(taking(Some(queue)));
                }
            }
        }
        let is_stuck = |row: &Row| {
            !row.sends.is_empty() && row.takes.is_some_and(|queue| unsorted_senders[queue] > 0)
        };
        self.rows.iter().position(is_stuck).map_or(Ok(order), Err)
    }

    /// Arrivals in a nanosecond, on average.
    pub(super) fn arrival_rate(&self) -> f64 {
        self.rows.iter().filter_map(|row| row.arrivals.as_ref()).map(Arrivals::mean_rate).sum()
    }
}
