//! Tasks and interrupt handlers as the user describes them.

use std::{collections::BTreeMap, str::FromStr};

use evidence::Check;

use crate::{Limits, counters::check_counters, tasks::check_deadlines};

/// An instant or a length of time: nanoseconds in a task table, the file's own unit in a job set.
pub type Time = i64;

/// How the next task is chosen. Tasks that tie may run in any order.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Policy {
    /// The lowest priority number.
    #[default]
    FixedPriority,
    /// The earliest absolute deadline.
    Edf,
    /// The next ready task in table order, round and round.
    Superloop,
}

impl FromStr for Policy {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text.to_lowercase().replace(['-', '_', ' '], "").as_str() {
            "fixedpriority" | "fp" => Ok(Self::FixedPriority),
            "edf" | "earliestdeadlinefirst" => Ok(Self::Edf),
            "superloop" | "roundrobin" | "rr" => Ok(Self::Superloop),
            _ => Err("the policies are fixed-priority, edf and superloop".to_owned()),
        }
    }
}

/// When one task may take the processor from another.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Switching {
    /// Only when the running task ends, yields or waits for a lock.
    #[default]
    Cooperative,
    /// At any instant outside a critical section.
    Preemptive,
}

/// What starts a piece of code. Every interrupt handler outranks every task.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    /// Hardware: it preempts tasks, and handlers with a higher priority number.
    Interrupt,
    /// The scheduler.
    #[default]
    Task,
}

/// One thing that a task does. A task changes a counter through a private copy.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Step {
    /// Computes for at most this long.
    Work(Time),
    /// Copies a counter.
    Read(String),
    /// Adds to the copy of a counter.
    Add(String, i64),
    /// Replaces the copy of a counter.
    Set(String, i64),
    /// Stores the copy in the counter.
    Write(String),
    /// Takes a lock.
    Lock(String),
    /// Gives a lock back.
    Unlock(String),
    /// Masks all interrupts and task switches.
    EnterCritical,
    /// Ends a critical section.
    LeaveCritical,
    /// Lets other tasks run.
    Yield,
}

impl Step {
    /// The read, change and write that add `amount` to a counter.
    pub fn update(counter: &str, amount: i64) -> [Self; 3] {
        let name = || counter.to_owned();
        [Self::Read(name()), Self::Add(name(), amount), Self::Write(name())]
    }
}

/// When a task's jobs come and how long they take.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Timing {
    /// The time between arrivals.
    pub period: Time,
    /// The longest that a job runs.
    pub cost: Time,
    /// The shortest that a job runs.
    pub min_cost: Time,
    /// How long after its arrival a job must be finished.
    pub deadline: Time,
    /// How long after its arrival a job may be released to the scheduler.
    pub jitter: Time,
    /// The first arrival, if it is known.
    pub offset: Option<Time>,
}

impl Timing {
    /// Any phasing, no jitter, any cost up to `cost`, and the period as the deadline.
    pub fn new(period: Time, cost: Time) -> Self {
        Self { period, cost, min_cost: 0, deadline: period, jitter: 0, offset: None }
    }
}

/// A task or an interrupt handler.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Task {
    /// Unique in its table.
    pub name: String,
    /// Task or handler.
    pub kind: Kind,
    /// Lower runs first.
    pub priority: i64,
    /// Absent in a table that asks only about counters.
    pub timing: Option<Timing>,
    /// What a job does. Sections are closed, and the work adds up to at most the cost.
    pub steps: Vec<Step>,
    /// How many jobs the counter analysis runs.
    pub repeat: u32,
}

impl Task {
    /// A task that has no timing and does nothing, once.
    pub fn new(name: impl Into<String>) -> Self {
        let (name, steps) = (name.into(), Vec::new());
        Self { name, kind: Kind::Task, priority: 0, timing: None, steps, repeat: 1 }
    }
}

/// Everything that shares one processor.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct TaskTable {
    /// How the next task is chosen.
    pub policy: Policy,
    /// When it is chosen.
    pub switching: Switching,
    /// In the order of the file, which is the order of a superloop.
    pub tasks: Vec<Task>,
    /// The first values of counters that do not start at zero.
    pub counters: BTreeMap<String, i64>,
}

impl TaskTable {
    /// Analyses the deadlines, if the tasks have timing, and the counters, if they use any.
    pub fn check(&self, limits: &Limits) -> Check {
        let mut check = Check::new(self.summary());
        check_deadlines(self, limits, &mut check);
        check_counters(self, limits, &mut check);
        check
    }

    fn summary(&self) -> String {
        let switching = match self.switching {
            Switching::Cooperative => "without preemption",
            Switching::Preemptive => "with preemption",
        };
        let mut timings = self.tasks.iter().filter_map(|task| task.timing).peekable();
        if timings.peek().is_none() {
            return format!("Every interleaving of the tasks, {switching}");
        }
        let has_offsets = timings.any(|timing| timing.offset.is_some());
        let phasing = if has_offsets { "at the given offsets" } else { "for every phasing" };
        match self.policy {
            Policy::FixedPriority => format!("Fixed priorities {switching}, {phasing}"),
            Policy::Edf => format!("Earliest deadline first {switching}, {phasing}"),
            Policy::Superloop => format!("A round-robin superloop, {phasing}"),
        }
    }
}
