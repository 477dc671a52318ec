use core::ops::AddAssign;

/// What became of the items offered to a subscriber. Each is in exactly one of the fields after
/// `offered`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Counts {
    /// All that were offered.
    pub offered: u64,
    /// Taken, and reported done.
    pub succeeded: u64,
    /// Taken, and reported failed.
    pub failed: u64,
    /// Refused by the full queue.
    pub drop_new: u64,
    /// Evicted to make room for a newer one.
    pub drop_old: u64,
    /// Still queued when the subscription was cancelled.
    pub cancel: u64,
    /// Taken, and never reported on before the subscriber went away.
    pub in_doubt: u64,
    /// Taken, and not reported on yet.
    pub in_progress: u64,
    /// Waiting in the queue.
    pub queued: u64,
}

impl Counts {
    /// The items that `join` waits for.
    pub fn unfinished(&self) -> u64 {
        self.queued + self.in_progress
    }

    /// Whether the other fields add up to `offered`.
    pub fn add_up(&self) -> bool {
        let taken = self.succeeded + self.failed + self.in_doubt;
        let discarded = self.drop_new + self.drop_old + self.cancel;
        self.offered == taken + discarded + self.unfinished()
    }
}

impl AddAssign for Counts {
    fn add_assign(&mut self, other: Self) {
        self.offered += other.offered;
        self.succeeded += other.succeeded;
        self.failed += other.failed;
        self.drop_new += other.drop_new;
        self.drop_old += other.drop_old;
        self.cancel += other.cancel;
        self.in_doubt += other.in_doubt;
        self.in_progress += other.in_progress;
        self.queued += other.queued;
    }
}
