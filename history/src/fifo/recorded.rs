use queue::Overflow;
use rustc_hash::FxHashMap;

use super::Call;

/// Every call made on one queue, which began empty and open.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct History {
    capacity: Option<usize>,
    overflow: Overflow,
    calls: Vec<Call>,
    /// For each call, its line in the file that it was read from or would be written to.
    lines: Vec<u32>,
    /// The JSON of a file's values and threads that are not small whole numbers. Entry `i` stands
    /// in the calls as `FIRST_NAMED + i`.
    names: Vec<String>,
}

/// Why some calls are not a history. Calls are named by line; in a list, the first is line 2.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Malformed {
    /// The capacity is zero.
    #[error("the capacity must be at least 1")]
    NoCapacity,
    /// There are more than [`History::MAX_CALLS`].
    #[error("more than the limit of {} calls", History::MAX_CALLS)]
    TooLong,
    /// A call ends before it starts.
    #[error("this call ends before it starts")]
    Backwards {
        /// The call.
        line: u32,
    },
    /// A thread is in two calls at once.
    #[error("this call starts before its thread's call on line {previous} ended")]
    Overlap {
        /// The later call.
        line: u32,
        /// The earlier call.
        previous: u32,
    },
    /// A thread goes on after a call that never returned.
    #[error(
        "this call follows its thread's call on line {previous}, which never returned; \
         give a restarted thread a new number"
    )]
    AfterPending {
        /// The later call.
        line: u32,
        /// The pending call.
        previous: u32,
    },
}

impl Malformed {
    /// The line of the call at fault.
    pub fn line(self) -> Option<u32> {
        match self {
            Self::NoCapacity | Self::TooLong => None,
            Self::Backwards { line }
            | Self::Overlap { line, .. }
            | Self::AfterPending { line, .. } => Some(line),
        }
    }
}

impl History {
    /// The most calls that a history may have.
    pub const MAX_CALLS: usize = 1_000_000_000;

    pub(crate) const FIRST_NAMED: u64 = 1 << 63;

    /// A history of `calls`, in any order, on a queue of `capacity`, or an unbounded one.
    ///
    /// Under [`Overflow::Latest`] a push to a full queue evicts; otherwise it is refused or waits.
    pub fn new(
        capacity: Option<usize>,
        overflow: Overflow,
        calls: Vec<Call>,
    ) -> Result<Self, Malformed> {
        let lines = (2..).take(calls.len().min(Self::MAX_CALLS)).collect();
        Self { capacity, overflow, calls, lines, names: Vec::new() }.validated()
    }

    pub(crate) fn from_file(
        capacity: Option<usize>,
        overflow: Overflow,
        calls: Vec<Call>,
        lines: Vec<u32>,
        names: Vec<String>,
    ) -> Result<Self, Malformed> {
        Self { capacity, overflow, calls, lines, names }.validated()
    }

    /// The same history with other calls in the same places, which are not checked.
    pub(super) fn with_calls(&self, calls: Vec<Call>) -> Self {
        Self { calls, lines: self.lines.clone(), names: self.names.clone(), ..*self }
    }

    fn validated(mut self) -> Result<Self, Malformed> {
        if self.capacity == Some(0) {
            return Err(Malformed::NoCapacity);
        }
        if self.calls.len() > Self::MAX_CALLS {
            return Err(Malformed::TooLong);
        }
        for (call, &line) in self.calls.iter_mut().zip(&self.lines) {
            if call.op.is_pending() {
                call.end = u64::MAX;
            } else if call.end < call.start {
                return Err(Malformed::Backwards { line });
            }
        }
        self.sort();
        let mut latest = FxHashMap::default();
        for (index, call) in self.calls.iter().enumerate() {
            let Some(before) = latest.insert(call.thread, index) else { continue };
            let (line, previous) = (self.lines[index], self.lines[before]);
            if self.calls[before].op.is_pending() {
                return Err(Malformed::AfterPending { line, previous });
            }
            if call.start < self.calls[before].end {
                return Err(Malformed::Overlap { line, previous });
            }
        }
        Ok(self)
    }

    fn sort(&mut self) {
        let key = |call: &Call| (call.start, call.end);
        if self.calls.is_sorted_by_key(key) {
            return;
        }
        let mut order: Vec<u32> = (0..self.calls.len() as u32).collect();
        order.sort_by_key(|&index| key(&self.calls[index as usize]));
        self.calls = order.iter().map(|&index| self.calls[index as usize]).collect();
        self.lines = order.iter().map(|&index| self.lines[index as usize]).collect();
    }

    /// How many values the queue can hold, unless it is unbounded.
    pub fn capacity(&self) -> Option<usize> {
        self.capacity
    }

    /// What a push to the full queue does.
    pub fn overflow(&self) -> Overflow {
        self.overflow
    }

    /// The calls, by start, then end, then line.
    pub fn calls(&self) -> &[Call] {
        &self.calls
    }

    /// The capacity, or more than any history can fill.
    pub(super) fn limit(&self) -> u32 {
        self.capacity.unwrap_or(usize::MAX).min(Self::MAX_CALLS + 1) as u32
    }

    /// Whether a push to the full queue evicts.
    pub(super) fn evicts(&self) -> bool {
        self.overflow == Overflow::Latest
    }

    /// The line of the call at `index`.
    pub(super) fn line(&self, index: usize) -> u32 {
        self.lines[index]
    }

    /// A value or thread as its file spells it.
    pub(super) fn spell(&self, id: u64) -> String {
        let name = id.checked_sub(Self::FIRST_NAMED).and_then(|at| self.names.get(at as usize));
        name.cloned().unwrap_or_else(|| id.to_string())
    }
}
