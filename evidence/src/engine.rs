use std::fmt;

/// What chooses the order in which the checked code's threads run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Engine {
    /// The operating system, on real threads.
    Threads,
    /// shuttle, which picks any runnable thread at each step.
    ShuttleRandom,
    /// shuttle, with random priorities that change at a few steps (PCT).
    ShuttlePct,
    /// loom, which tries every schedule within its bounds.
    Loom,
    /// Our own search, over an instrumented program.
    Explorer,
}

impl Engine {
    /// Its name in reports and in the ids of checks.
    pub fn name(self) -> &'static str {
        match self {
            Self::Threads => "threads",
            Self::ShuttleRandom => "shuttle-random",
            Self::ShuttlePct => "shuttle-pct",
            Self::Loom => "loom",
            Self::Explorer => "explorer",
        }
    }
}

impl fmt::Display for Engine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}
