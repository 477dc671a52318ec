use std::{fmt, str::FromStr};

use serde::{Deserialize, Serialize};

/// The sizes of item that the loops are compiled for.
pub const ITEM_BYTES: [usize; 4] = [8, 16, 64, 256];

/// Which calls move the items.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Mode {
    /// Calls that do not wait, repeated until they succeed.
    Try,
    /// Calls that wait.
    Blocking,
    /// Futures, with one task on each thread.
    Async,
    /// Calls that move many items and do not wait, to one consumer.
    Batch,
}

impl Mode {
    /// Every mode.
    pub const ALL: [Self; 4] = [Self::Try, Self::Blocking, Self::Async, Self::Batch];

    /// Whether its threads never sleep.
    pub(crate) fn polls(self) -> bool {
        matches!(self, Self::Try | Self::Batch)
    }
}

/// Which calls, on how many threads.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Shape {
    /// Which calls.
    pub mode: Mode,
    /// Pushing threads.
    pub producers: usize,
    /// Popping threads.
    pub consumers: usize,
}

/// What one throughput figure is measured under.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Workload {
    /// The calls and threads.
    pub shape: Shape,
    /// The queue's capacity.
    pub capacity: usize,
    /// One of [`ITEM_BYTES`].
    pub item_bytes: usize,
}

impl Shape {
    /// The most threads on either side.
    pub const MOST_THREADS: usize = 64;

    /// One producer and one consumer.
    pub const fn pair(mode: Mode) -> Self {
        Self { mode, producers: 1, consumers: 1 }
    }

    pub(crate) fn threads(self) -> usize {
        self.producers + self.consumers
    }
}

impl fmt::Display for Mode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Try => "try",
            Self::Blocking => "blocking",
            Self::Async => "async",
            Self::Batch => "batch",
        })
    }
}

impl fmt::Display for Shape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}-{}-to-{}", self.mode, self.producers, self.consumers)
    }
}

impl FromStr for Shape {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let text = text.to_ascii_lowercase();
        let threads =
            |count: &str| count.parse().ok().filter(|n| (1..=Self::MOST_THREADS).contains(n));
        let parse = || {
            let [mode, producers, "to", consumers] = text.split(['-', ' ']).collect::<Vec<_>>()[..]
            else {
                return None;
            };
            let mode = Mode::ALL.into_iter().find(|m| m.to_string() == mode)?;
            Some(Self { mode, producers: threads(producers)?, consumers: threads(consumers)? })
        };
        parse().ok_or_else(|| {
            let most = Self::MOST_THREADS;
            format!("a workload is try-P-to-C, blocking-P-to-C, async-P-to-C or batch-P-to-1, with 1 to \
                 {most} threads a side")
        })
    }
}

impl fmt::Display for Workload {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}, capacity {}, {}-byte items", self.shape, self.capacity, self.item_bytes)
    }
}
