use queue::ring::InlineRing;

use crate::{Config, Loss, Message};

/// First-in, first-out storage of a fixed capacity.
pub trait Slots {
    /// Appends `message`, or hands it back if there is no room.
    fn push(&mut self, message: Message) -> Result<(), Message>;
    /// Removes the oldest message.
    fn pop(&mut self) -> Option<Message>;
    /// How many messages it holds.
    fn depth(&self) -> usize;
}

/// The queue of [`Device::new`](crate::Device::new).
pub type DefaultSlots = InlineRing<Message, { Config::CAPACITY }>;

impl<const N: usize> Slots for InlineRing<Message, N> {
    fn push(&mut self, message: Message) -> Result<(), Message> {
        InlineRing::push(self, message)
    }

    fn pop(&mut self) -> Option<Message> {
        InlineRing::pop(self)
    }

    fn depth(&self) -> usize {
        self.len()
    }
}

/// Which message a full queue gives up. Waiting for room is no choice, since the loop that would
/// wait is also the one that makes room.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Policy {
    /// The newcomer.
    DropNew,
    /// The oldest.
    Latest,
}

/// A message whose turn has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Turn {
    /// It may be sent.
    Fresh(Message),
    /// It is too old.
    Stale(Message),
}

/// The messages that wait for the transmitter. A stale one keeps its slot until its turn.
#[derive(Debug)]
pub struct Backlog<Q> {
    slots: Q,
    policy: Policy,
    freshness_ms: u64,
}

impl<Q: Slots> Backlog<Q> {
    /// A backlog in `slots`, under the policy and freshness limit of `config`.
    pub fn new(slots: Q, config: &Config) -> Self {
        Self { slots, policy: config.policy, freshness_ms: config.freshness_ms }
    }

    /// Offers a message, and returns the one that a full queue gave up.
    #[must_use = "a lost message must be counted"]
    pub fn offer(&mut self, message: Message) -> Option<(Message, Loss)> {
        let refused = self.slots.push(message).err()?;
        if self.policy == Policy::Latest
            && let Some(oldest) = self.slots.pop()
        {
            let pushed = self.slots.push(refused);
            debug_assert!(pushed.is_ok(), "a pop makes room for a push");
            return Some((oldest, Loss::DropOld));
        }
        Some((refused, Loss::DropNew))
    }

    /// Takes the oldest message and tests its age.
    pub fn take(&mut self, now_ms: u64) -> Option<Turn> {
        let message = self.slots.pop()?;
        let fresh = now_ms.saturating_sub(message.time_ms) < self.freshness_ms;
        Some(if fresh { Turn::Fresh(message) } else { Turn::Stale(message) })
    }

    /// Takes the oldest message, whatever its age.
    pub fn discard(&mut self) -> Option<Message> {
        self.slots.pop()
    }

    /// How many messages wait.
    pub fn depth(&self) -> usize {
        self.slots.depth()
    }
}
