//! Tasks and interrupt handlers as the user describes them.

use std::{collections::BTreeMap, fmt, str::FromStr};

use crate::{Time, Timing};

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

/// What holding a lock does to a task's priority.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Locks {
    /// It rises at once to that of the lock's most urgent user, as in RTIC and OSEK.
    Ceiling,
    /// It rises to that of the most urgent task that waits, as with FreeRTOS's and Zephyr's mutexes.
    Inheritance,
    /// Nothing, as with a semaphore.
    Plain,
}

impl Locks {
    /// Whether a lock works by its ceiling. A handler cannot wait and so has no priority to lend,
    /// which makes a lock that it uses a ceiling under inheritance too.
    pub(crate) fn has_ceiling(self, handler_uses_it: bool) -> bool {
        self == Self::Ceiling || (self == Self::Inheritance && handler_uses_it)
    }
}

impl FromStr for Locks {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text.to_lowercase().trim_start_matches("priority").trim_matches(['-', '_', ' ']) {
            "ceiling" => Ok(Self::Ceiling),
            "inheritance" => Ok(Self::Inheritance),
            "plain" => Ok(Self::Plain),
            _ => Err("the lock protocols are ceiling, inheritance and plain".to_owned()),
        }
    }
}

impl fmt::Display for Locks {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Ceiling => "ceiling",
            Self::Inheritance => "inheritance",
            Self::Plain => "plain",
        })
    }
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

/// A task or an interrupt handler.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Task {
    /// Unique in its table.
    pub name: String,
    /// Task or handler.
    pub kind: Kind,
    /// Lower runs first, whichever way round the file has it.
    pub priority: i64,
    /// Whether no task preempts it even in a preemptive table.
    pub cooperative: bool,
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
        let (kind, cooperative) = (Kind::Task, false);
        Self { name, kind, priority: 0, cooperative, timing: None, steps, repeat: 1 }
    }
}

/// Everything that shares one processor.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct TaskTable {
    /// How the next task is chosen.
    pub policy: Policy,
    /// When it is chosen.
    pub switching: Switching,
    /// Whether, under fixed priorities, a task is safe from preemption by its equals.
    pub no_time_slicing: bool,
    /// The lock protocol, if it is stated. Without one, [`check`](Self::check) tries all three, and
    /// the analyses on their own take locks to be plain.
    pub locks: Option<Locks>,
    /// In the order of the file, which is the order of a superloop.
    pub tasks: Vec<Task>,
    /// The first values of counters that do not start at zero.
    pub counters: BTreeMap<String, i64>,
}

impl TaskTable {
    /// A task's urgency; smaller goes first. Under EDF and in a superloop all tasks have the same.
    pub(crate) fn rank(&self, task: &Task) -> (Kind, i64) {
        let is_ranked = task.kind == Kind::Interrupt || self.policy == Policy::FixedPriority;
        (task.kind, if is_ranked { task.priority } else { 0 })
    }

    /// When another task may take the processor from `task`.
    pub fn switching_of(&self, task: &Task) -> Switching {
        if task.cooperative { Switching::Cooperative } else { self.switching }
    }

    pub(crate) fn equals_preempt(&self) -> bool {
        !self.no_time_slicing || self.policy != Policy::FixedPriority
    }

    pub(crate) fn protocol(&self) -> Locks {
        self.locks.unwrap_or(Locks::Plain)
    }
}
