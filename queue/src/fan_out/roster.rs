use alloc::{collections::BTreeMap, vec::Vec};
use core::fmt;

use super::mailbox::Mailbox;
use crate::{Shared, primitives::Primitives};

/// Names a subscriber of one channel. Ids rise in the order of joining and are never used again.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SubscriberId(pub u64);

impl fmt::Display for SubscriberId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "subscriber {}", self.0)
    }
}

/// The subscribers of one moment, in the order of joining.
pub(super) type Audience<T, P> = Vec<(SubscriberId, Shared<Mailbox<T, P>, P>)>;

/// Who is subscribed, and how far the broadcasts have come. One lock covers both, so a joiner is
/// either in a broadcast's audience or starts after it. Nobody waits while holding that lock.
pub(super) struct Roster<T: Send, P: Primitives> {
    members: BTreeMap<SubscriberId, Shared<Mailbox<T, P>, P>>,
    next_id: u64,
    /// Whether the members have changed since a broadcast last read them.
    pub(super) changed: bool,
    pub(super) next_seq: u64,
    /// Under `Policy::Latest`, the last broadcast.
    pub(super) newest: Option<(u64, T)>,
    pub(super) closed: bool,
}

impl<T: Send, P: Primitives> Roster<T, P> {
    pub(super) fn new() -> Self {
        let members = BTreeMap::new();
        Self { members, next_id: 0, changed: false, next_seq: 0, newest: None, closed: false }
    }

    pub(super) fn add(&mut self, mailbox: Shared<Mailbox<T, P>, P>) -> SubscriberId {
        let id = SubscriberId(self.next_id);
        self.next_id += 1;
        self.members.insert(id, mailbox);
        self.changed = true;
        id
    }

    pub(super) fn remove(&mut self, id: SubscriberId) -> Option<Shared<Mailbox<T, P>, P>> {
        let mailbox = self.members.remove(&id)?;
        self.changed = true;
        Some(mailbox)
    }

    pub(super) fn audience(&self) -> Audience<T, P> {
        self.members.iter().map(|(&id, mailbox)| (id, mailbox.clone())).collect()
    }
}
