use alloc::vec::Vec;
use core::{fmt, mem, time::Duration};

use super::mailbox::{End, Mailbox};
use super::roster::{Audience, Roster};
use super::{Broadcast, Cause, Counts, Inbox, Policy, Returned, Subscriber, SubscriberId};
use crate::primitives::{Primitives, Std};
use crate::{PushError, Shared};

/// The publishing side of a channel. Share it by reference or in an `Arc`; dropping it closes the
/// channel.
pub struct FanOut<T: Send, P: Primitives = Std> {
    /// Held for a whole broadcast, which gives all subscribers one order. It is taken before the
    /// roster's lock or a mailbox's, and those two are never held together.
    turn: P::Mutex<Audience<T, P>>,
    roster: Shared<P::Mutex<Roster<T, P>>, P>,
    capacity: usize,
    policy: Policy,
}

impl<T: Send> FanOut<T> {
    /// A channel on the standard library's locks, with a queue of `capacity` for each subscriber.
    ///
    /// # Panics
    ///
    /// If `capacity` is 0.
    pub fn new(capacity: usize, policy: Policy) -> Self {
        Self::with_primitives(capacity, policy)
    }
}

impl<T: Send + Clone, P: Primitives> FanOut<T, P> {
    /// Adds a subscriber, who is offered every broadcast that starts from now on. Under
    /// [`Policy::Latest`] its queue begins with the newest item.
    pub fn subscribe(&self) -> Subscriber<T, P> {
        let mut roster = P::lock(&self.roster);
        let mut inbox = Inbox::new(self.capacity, self.policy);
        let mut first_seq = roster.next_seq;
        if let Some((seq, item)) = roster.newest.clone() {
            first_seq = seq;
            // An empty inbox has room.
            let _ = inbox.offer((seq, item));
        }
        let end = roster.closed.then_some(End::Closed);
        let mailbox = Shared::new(Mailbox::new(inbox, first_seq, end));
        let id = roster.add(mailbox.clone());
        Subscriber { id, mailbox, roster: self.roster.clone() }
    }

    /// Offers a clone of `item` to each subscriber, in the order in which they joined. Under
    /// [`Policy::Wait`] it waits at a full queue until there is room or that subscription ends.
    ///
    /// It fails only with [`PushError::Closed`].
    pub fn broadcast(&self, item: T) -> Result<Broadcast<T>, PushError<T>> {
        let mut audience = P::lock(&self.turn);
        let Some(seq) = self.begin_broadcast(&mut audience, &item) else {
            return Err(PushError::Closed(item));
        };
        let mut broadcast = Broadcast { seq, queued: 0, returned: Vec::new() };
        for &(subscriber, ref mailbox) in audience.iter() {
            let Some((cause, item)) = mailbox.offer(seq, item.clone()) else {
                broadcast.queued += 1;
                continue;
            };
            match cause {
                Cause::DropOld => broadcast.queued += 1,
                Cause::Disconnected => drop(P::lock(&self.roster).remove(subscriber)),
                Cause::DropNew | Cause::Gone => {}
            }
            broadcast.returned.push(Returned { subscriber, cause, item });
        }
        Ok(broadcast)
    }

    /// Numbers a broadcast and fixes its audience, unless the channel is closed.
    fn begin_broadcast(&self, audience: &mut Audience<T, P>, item: &T) -> Option<u64> {
        let newest = (self.policy == Policy::Latest).then(|| item.clone());
        let mut roster = P::lock(&self.roster);
        if roster.closed {
            return None;
        }
        let seq = roster.next_seq;
        roster.next_seq += 1;
        if mem::take(&mut roster.changed) {
            *audience = roster.audience();
        }
        let superseded = mem::replace(&mut roster.newest, newest.map(|item| (seq, item)));
        drop(roster);
        drop(superseded);
        Some(seq)
    }
}

impl<T: Send, P: Primitives> FanOut<T, P> {
    /// As [`new`](FanOut::new), on other locks: `FanOut::<T, ParkingLot>::with_primitives(..)`.
    pub fn with_primitives(capacity: usize, policy: Policy) -> Self {
        assert!(capacity > 0, "a subscriber's queue needs a capacity of at least 1");
        let roster = Shared::new(P::mutex(Roster::new()));
        Self { turn: P::mutex(Vec::new()), roster, capacity, policy }
    }

    /// Waits until each subscriber has finished all that was broadcast before this call. An evicted
    /// item counts as finished, and a subscriber that is removed or leaves is not waited for.
    pub fn join(&self) {
        self.join_until(None);
    }

    /// As [`join`](Self::join), but waits no longer than `timeout`. Returns whether all finished.
    #[must_use]
    pub fn join_timeout(&self, timeout: Duration) -> bool {
        self.join_until(P::deadline(timeout))
    }

    /// Removes a subscriber and leaves its queue untouched, which frees a broadcast that waits for
    /// it. Returns whether it was subscribed.
    pub fn remove(&self, subscriber: SubscriberId) -> bool {
        let mailbox = P::lock(&self.roster).remove(subscriber);
        mailbox.map(|mailbox| mailbox.end(End::Removed)).is_some()
    }

    /// Refuses all further broadcasts and frees one that waits. What is queued can still be taken.
    pub fn close(&self) {
        let mut roster = P::lock(&self.roster);
        roster.closed = true;
        let audience = roster.audience();
        drop(roster);
        audience.iter().for_each(|(_, mailbox)| mailbox.end(End::Closed));
    }

    /// The accounts of those who are subscribed now.
    pub fn counts(&self) -> Vec<(SubscriberId, Counts)> {
        self.audience().iter().map(|(id, mailbox)| (*id, mailbox.counts())).collect()
    }

    fn join_until(&self, deadline: Option<P::Deadline>) -> bool {
        self.audience().iter().all(|(_, mailbox)| mailbox.join(deadline))
    }

    fn audience(&self) -> Audience<T, P> {
        P::lock(&self.roster).audience()
    }
}

impl<T: Send, P: Primitives> Drop for FanOut<T, P> {
    fn drop(&mut self) {
        self.close();
    }
}

impl<T: Send, P: Primitives> fmt::Debug for FanOut<T, P> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("FanOut")
            .field("capacity", &self.capacity)
            .field("policy", &self.policy)
            .finish_non_exhaustive()
    }
}
