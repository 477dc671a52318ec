use alloc::{collections::VecDeque, vec::Vec};

use super::{Counts, NothingInProgress, Outcome, Policy};

/// One subscriber's queue and accounts, with no lock and no waiting. [`FanOut`](super::FanOut)
/// keeps one behind each subscriber's mutex; an event loop can use it as it is.
#[derive(Clone, Debug)]
pub struct Inbox<T> {
    items: VecDeque<T>,
    capacity: usize,
    policy: Policy,
    /// All but `queued`, which is read from `items`.
    counts: Counts,
}

/// What an [`Inbox`] did with an item.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
pub enum Offer<T> {
    /// There was room.
    Queued,
    /// [`Policy::Wait`]: nothing was changed or counted. Offer it again when there is room.
    MustWait(T),
    /// [`Policy::DropNew`]: it was refused.
    Refused(T),
    /// [`Policy::Latest`]: it was queued, in place of this older item.
    Evicted(T),
    /// [`Policy::Disconnect`]: it was refused, and the subscriber is to be removed.
    Disconnect(T),
}

impl<T> Inbox<T> {
    /// An empty inbox. It takes memory as it fills.
    ///
    /// # Panics
    ///
    /// If `capacity` is 0.
    pub fn new(capacity: usize, policy: Policy) -> Self {
        assert!(capacity > 0, "a subscriber's queue needs a capacity of at least 1");
        Self { items: VecDeque::new(), capacity, policy, counts: Counts::default() }
    }

    /// Whether an offer would be answered with [`Offer::MustWait`].
    pub fn must_wait(&self) -> bool {
        self.policy == Policy::Wait && self.items.len() == self.capacity
    }

    /// Queues `item`, or applies the policy.
    pub fn offer(&mut self, item: T) -> Offer<T> {
        let offer = match (self.items.len() == self.capacity, self.policy) {
            (true, Policy::Wait) => return Offer::MustWait(item),
            (true, Policy::DropNew) => Offer::Refused(item),
            (true, Policy::Disconnect) => Offer::Disconnect(item),
            (full, _) => {
                let evicted = if full { self.items.pop_front() } else { None };
                self.items.push_back(item);
                evicted.map_or(Offer::Queued, Offer::Evicted)
            }
        };
        self.counts.offered += 1;
        match offer {
            Offer::Refused(_) | Offer::Disconnect(_) => self.counts.drop_new += 1,
            Offer::Evicted(_) => self.counts.drop_old += 1,
            Offer::Queued | Offer::MustWait(_) => {}
        }
        offer
    }

    /// Takes the oldest item, which is in progress until [`finish`](Self::finish).
    pub fn take(&mut self) -> Option<T> {
        let item = self.items.pop_front()?;
        self.counts.in_progress += 1;
        Some(item)
    }

    /// Settles one item in progress.
    pub fn finish(&mut self, outcome: Outcome) -> Result<(), NothingInProgress> {
        self.counts.in_progress =
            self.counts.in_progress.checked_sub(1).ok_or(NothingInProgress)?;
        match outcome {
            Outcome::Succeeded => self.counts.succeeded += 1,
            Outcome::Failed => self.counts.failed += 1,
        }
        Ok(())
    }

    /// Hands back what is queued, and counts it as cancelled.
    pub fn cancel(&mut self) -> Vec<T> {
        self.counts.cancel += self.items.len() as u64;
        core::mem::take(&mut self.items).into()
    }

    /// Counts what is in progress as in doubt, for a subscriber that can no longer report.
    pub fn abandon(&mut self) {
        self.counts.in_doubt += core::mem::take(&mut self.counts.in_progress);
    }

    /// The accounts.
    pub fn counts(&self) -> Counts {
        Counts { queued: self.items.len() as u64, ..self.counts }
    }
}
