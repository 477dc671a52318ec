use alloc::vec::Vec;
use core::{fmt, time::Duration};

use super::mailbox::{End, Mailbox};
use super::roster::Roster;
use super::{Counts, Delivery, NothingInProgress, Outcome, RecvError, SubscriberId};
use crate::Shared;
use crate::primitives::{Primitives, Std};

/// The receiving side of one subscription. Several workers may share it; dropping it
/// [cancels](Self::cancel) the subscription.
pub struct Subscriber<T: Send, P: Primitives = Std> {
    pub(super) id: SubscriberId,
    pub(super) mailbox: Shared<Mailbox<T, P>, P>,
    pub(super) roster: Shared<P::Mutex<Roster<T, P>>, P>,
}

impl<T: Send, P: Primitives> Subscriber<T, P> {
    /// The name that the channel knows it by.
    pub fn id(&self) -> SubscriberId {
        self.id
    }

    /// Takes the oldest item, waiting for one. It is in progress until
    /// [`task_done`](Self::task_done).
    pub fn recv(&self) -> Result<Delivery<T>, RecvError> {
        self.mailbox.take(None)
    }

    /// As [`recv`](Self::recv), but waits no longer than `timeout`.
    pub fn recv_timeout(&self, timeout: Duration) -> Result<Delivery<T>, RecvError> {
        self.mailbox.take(P::deadline(timeout))
    }

    /// As [`recv`](Self::recv), without waiting.
    pub fn try_recv(&self) -> Result<Delivery<T>, RecvError> {
        self.mailbox.try_take()
    }

    /// Settles one item in progress. It works after the subscription has ended, too.
    pub fn task_done(&self, outcome: Outcome) -> Result<(), NothingInProgress> {
        self.mailbox.finish(outcome)
    }

    /// Leaves the channel, if it has not been removed already, and hands back what is queued,
    /// counted as cancelled.
    pub fn cancel(&self) -> Vec<T> {
        self.mailbox.end(End::Removed);
        P::lock(&self.roster).remove(self.id);
        self.mailbox.cancel()
    }

    /// What has become of the items offered to it.
    pub fn counts(&self) -> Counts {
        self.mailbox.counts()
    }
}

impl<T: Send, P: Primitives> Drop for Subscriber<T, P> {
    fn drop(&mut self) {
        self.cancel();
    }
}

impl<T: Send, P: Primitives> fmt::Debug for Subscriber<T, P> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Subscriber").field("id", &self.id).finish_non_exhaustive()
    }
}
