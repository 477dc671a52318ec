//! A piece of a search that one process does, and what it reports. Both are plain data.

use std::collections::{BTreeMap, BTreeSet};

use evidence::{Finding, FindingKind};
use explorer::{Script, Step};
use serde::{Deserialize, Serialize};

use crate::execution::Exact;
use crate::{Setup, Site};

/// The most distinct outputs, and the most distinct sets of leaks, that are kept.
pub(crate) const MOST_OUTPUTS: usize = 10_000;
const MOST_LEAK_SETS: usize = 64;

/// Some executions for a [`Guest`](crate::Guest) to run.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Job {
    pub(crate) setup: Setup,
    pub(crate) plan: Plan,
    /// No further execution starts after this much work. A unit is about 10 ns.
    pub(crate) work: u64,
    /// One execution is cut off after this much.
    pub(crate) longest_work: u64,
    /// Whether to report the atomic operations that the executions make.
    pub(crate) lists_sites: bool,
    /// Whether it is its search's first. That one runs the set-up, and so reports its operations.
    pub(crate) is_first: bool,
}

impl Job {
    /// One execution with nothing unusual in it, of which only the [output](Tally::output) is wanted.
    pub fn once(input: Vec<u8>) -> Self {
        let (setup, plan) = (Setup { input, ..Setup::default() }, Plan::Once);
        Self {
            setup,
            plan,
            work: 1,
            longest_work: 1_000_000_000,
            lists_sites: false,
            is_first: true,
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) enum Plan {
    Once,
    Sample {
        first_seed: u64,
        count: u64,
    },
    /// Every schedule with at most this many preemptions, stale loads and the like.
    Bounded(u32),
    /// These parts of an exhaustive search, the last one first.
    Exhaustive {
        parts: Vec<Script>,
        exact: Exact,
    },
    /// Random paths through an exhaustive search, to estimate its size.
    Estimate {
        seed: u64,
        probes: u64,
        exact: Exact,
    },
    /// One execution, and the finding that it shows.
    Explain {
        schedule: Schedule,
        shortens: bool,
        /// The place of the leak that matters most, if there are several.
        leak_site: Option<u32>,
    },
}

/// The choices that make one execution. Saved failures hold these.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Schedule {
    /// The sampled execution with this seed.
    Seed(u64),
    /// The thread and the outcome of each step.
    Steps(Vec<Step>),
    /// The first execution of a part of an exhaustive search.
    Exhaustive {
        /// That part.
        script: Script,
        /// The reference counts and loops that the search followed step by step.
        exact: Exact,
    },
}

/// Why a job ended early.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) enum Stop {
    Fault {
        schedule: Schedule,
        kind: FindingKind,
        has_long_delay: bool,
    },
    Doubt(String),
    TooLong,
    /// A sampled execution was too long, and a thread had panicked in it.
    TooLongAfterPanic(Schedule),
    Diverged,
    NeedsExact(u64),
    /// The parts that are left would take too much memory.
    TooDeep,
}

/// The blocks that one execution did not free, counted by the place that allocated them.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct LeakSet {
    pub(crate) unfreed: BTreeMap<u32, usize>,
    /// Those of them that nothing can reach.
    pub(crate) leaked: BTreeMap<u32, usize>,
    pub(crate) schedule: Schedule,
}

/// What came of a [`Job`].
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Tally {
    /// The executions that ran to their end.
    pub(crate) executions: u64,
    pub(crate) work: u64,
    /// The work of the longest execution that ended.
    pub(crate) longest_work: u64,
    pub(crate) most_threads: usize,
    pub(crate) outputs: BTreeMap<String, u64>,
    pub(crate) leak_sets: Vec<LeakSet>,
    /// The atomic operations that were met, each with whether another thread was alive then.
    pub(crate) sites: BTreeSet<(Site, bool)>,
    /// Whether the calls of some execution can lie in time in more ways than were judged.
    pub(crate) has_unjudged_orders: bool,
    /// Whether threads were still busy some time after the main one had returned.
    pub(crate) was_cut: bool,
    /// Whether a thread panicked in an execution that passed.
    pub(crate) has_panics: bool,
    /// Whether a thread saw what another changed and put back while it waited.
    pub(crate) has_observed_idle_turn: bool,
    pub(crate) stop: Option<Stop>,
    /// Whether the plan has no execution left.
    pub(crate) is_done: bool,
    pub(crate) rest: Vec<Script>,
    /// The estimated executions, and work, of the whole exhaustive search.
    pub(crate) estimate: (f64, f64),
    pub(crate) explained: Option<(Finding, Schedule)>,
    pub(crate) output: Vec<u8>,
}

impl Tally {
    /// The tally of a job that could not be done, for this reason.
    pub fn failed(reason: String) -> Self {
        Self { stop: Some(Stop::Doubt(reason)), ..Self::default() }
    }

    /// What the guest sent in a job made by [`Job::once`], or why it did not get to its end.
    pub fn output(self) -> Result<Vec<u8>, String> {
        match self.stop {
            None => Ok(self.output),
            Some(Stop::Doubt(reason)) => Err(reason),
            Some(Stop::Fault { kind, .. }) => Err(format!("it ended in a {kind}")),
            Some(_) => Err("it did not end".to_owned()),
        }
    }

    /// The kind of fault that ended the job, if one did.
    pub fn fault(&self) -> Option<&FindingKind> {
        if let Some(Stop::Fault { kind, .. }) = &self.stop { Some(kind) } else { None }
    }

    pub(crate) fn count_output(&mut self, text: &str, executions: u64) {
        if let Some(count) = self.outputs.get_mut(text) {
            *count += executions;
        } else if self.outputs.len() < MOST_OUTPUTS {
            self.outputs.insert(text.to_owned(), executions);
        }
    }

    /// Keeps a set of leaks unless one with the same leaks, and no more blocks unfreed, is known.
    pub(crate) fn add_leak_set(&mut self, set: LeakSet) {
        let total = |counts: &BTreeMap<u32, usize>| counts.values().sum::<usize>();
        let is_known = |known: &LeakSet| known.leaked == set.leaked && known.unfreed == set.unfreed;
        if self.leak_sets.iter().any(is_known) {
            return;
        }
        self.leak_sets.push(set);
        if self.leak_sets.len() > MOST_LEAK_SETS {
            // Those with the fewest and the most leaks are the ones that differ.
            self.leak_sets.sort_by_key(|set| (total(&set.leaked), total(&set.unfreed)));
            self.leak_sets.remove(MOST_LEAK_SETS / 2);
        }
    }

    /// Adds the counts of another job. The first reason to stop is kept, but a fault comes first.
    pub(crate) fn absorb(&mut self, other: Self) {
        self.executions += other.executions;
        self.work += other.work;
        self.longest_work = self.longest_work.max(other.longest_work);
        self.most_threads = self.most_threads.max(other.most_threads);
        self.was_cut |= other.was_cut;
        self.has_panics |= other.has_panics;
        self.has_observed_idle_turn |= other.has_observed_idle_turn;
        other.outputs.iter().for_each(|(text, &count)| self.count_output(text, count));
        other.leak_sets.into_iter().for_each(|set| self.add_leak_set(set));
        self.has_unjudged_orders |= other.has_unjudged_orders;
        self.sites.extend(other.sites);
        self.rest.extend(other.rest);
        let is_fault = |stop: &Option<Stop>| matches!(stop, Some(Stop::Fault { .. }));
        if self.stop.is_none() || (is_fault(&other.stop) && !is_fault(&self.stop)) {
            self.stop = other.stop;
        }
    }
}
