use std::fmt;

use serde::{Deserialize, Serialize};

use super::Wait;
use crate::Capability;

/// The two kinds of handle.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Side {
    /// Pushes.
    Producer,
    /// Pops.
    Consumer,
}

/// One of a script's handles, numbered from 0 on each side.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Handle {
    /// A producer.
    Producer(u8),
    /// A consumer.
    Consumer(u8),
}

/// One call on a handle.
///
/// A future, stream, permit or guard borrows its handle. While it does, other calls on that handle
/// are skipped, as are calls that make no sense at that point; so any part of a script is a script.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Op {
    /// Pushes the next item.
    Push(Wait),
    /// Pops.
    Pop(Wait),
    /// Pushes the next item, evicting if need be.
    Overwrite,
    /// Pushes several items at once.
    PushBatch {
        /// How many items.
        items: u8,
        /// How much more room than that is asked for.
        spare: u8,
    },
    /// Pops up to this many at once.
    PopBatch(u8),
    /// Pushes this many, waiting for room for each.
    PushAll(u8),
    /// Appends items to a buffer of the caller's.
    PopInto {
        /// The most items that it may append.
        most: u8,
        /// How many items the buffer holds already.
        kept: u8,
        /// How it waits for the first: [`Wait::No`], [`Wait::Block`] or [`Wait::Await`].
        wait: Wait,
    },
    /// Drops up to this many in place.
    Discard(u8),
    /// Drops all that is queued.
    Clear,
    /// Looks at all that is queued.
    Iterate,
    /// Asks how many are queued.
    Len,
    /// Asks whether none is queued.
    IsEmpty,
    /// Asks whether there is no room.
    IsFull,
    /// Closes the queue.
    Close,
    /// Clones the handle and drops the clone.
    Clone,
    /// Drops the handle.
    Drop,
    /// Makes a future that pushes the next item, without polling it.
    StartPush,
    /// Makes a future that pops, without polling it.
    StartPop,
    /// Makes a future that does [`PopInto`](Self::PopInto), without polling it.
    StartPopInto {
        /// The most items that it may append.
        most: u8,
        /// How many items the buffer holds already.
        kept: u8,
    },
    /// Makes a stream, without polling it.
    StartStream,
    /// Polls the handle's future or stream with the waker that it had last.
    Poll,
    /// Polls it with a new waker, after which the old one counts for nothing.
    PollNewWaker,
    /// Polls every future that has been woken, until none is, and notes those still asleep.
    Settle,
    /// Reserves room.
    Reserve,
    /// Fills the reserved room with the next item.
    Commit,
    /// Pops an item and keeps its guard.
    Hold,
    /// Drops the handle's future, stream, permit or guard.
    Release,
    /// Counts the items that have not been dropped. It needs no handle, and is skipped while
    /// anything is borrowed.
    CountAlive,
    /// Makes the queue. Every run starts with it, and no script holds it.
    Create,
    /// Pushes and pops as often as a script's offset says. No script holds it either.
    Offset(u32),
}

impl Handle {
    /// Its side.
    pub fn side(self) -> Side {
        match self {
            Self::Producer(_) => Side::Producer,
            Self::Consumer(_) => Side::Consumer,
        }
    }

    /// A number that no other handle has: producers are even, consumers odd.
    pub(crate) fn index(self) -> usize {
        match self {
            Self::Producer(number) => 2 * usize::from(number),
            Self::Consumer(number) => 2 * usize::from(number) + 1,
        }
    }

    pub(crate) fn from_index(index: usize) -> Self {
        let number = (index / 2) as u8;
        if index.is_multiple_of(2) { Self::Producer(number) } else { Self::Consumer(number) }
    }
}

impl fmt::Display for Handle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Producer(number) => write!(f, "p{number}"),
            Self::Consumer(number) => write!(f, "c{number}"),
        }
    }
}

impl Op {
    /// The side that makes this call, unless both do.
    pub fn side(self) -> Option<Side> {
        use Op::*;
        match self {
            Push(_)
            | Overwrite
            | PushBatch { .. }
            | PushAll(_)
            | IsFull
            | StartPush
            | Reserve
            | Commit => Some(Side::Producer),
            Pop(_)
            | PopBatch(_)
            | PopInto { .. }
            | Discard(_)
            | Clear
            | Iterate
            | IsEmpty
            | StartPop
            | StartPopInto { .. }
            | StartStream
            | Hold => Some(Side::Consumer),
            Len | Close | Clone | Drop | Poll | PollNewWaker | Settle | Release | CountAlive
            | Create | Offset(_) => None,
        }
    }

    /// What an adapter must declare for `side` to make this call.
    pub fn capability(self, side: Side) -> Option<Capability> {
        use Capability as Can;
        let by_side =
            |producer, consumer| Some(if side == Side::Producer { producer } else { consumer });
        match self {
            Self::Push(wait) => {
                Some(wait.capability([Can::TryPush, Can::Push, Can::PushTimeout, Can::PushAsync]))
            }
            Self::Pop(wait) => {
                Some(wait.capability([Can::TryPop, Can::Pop, Can::PopTimeout, Can::PopAsync]))
            }
            Self::PushAll(_) => Some(Can::PushAll),
            Self::PopInto { wait: Wait::No, .. } => Some(Can::PopInto),
            Self::PopInto { wait: Wait::Await, .. } | Self::StartPopInto { .. } => {
                Some(Can::PopManyAsync)
            }
            Self::PopInto { .. } => Some(Can::PopMany),
            Self::Overwrite => Some(Can::Overwrite),
            Self::PushBatch { .. } => Some(Can::PushBatch),
            Self::PopBatch(_) => Some(Can::PopBatch),
            Self::Discard(_) => Some(Can::Discard),
            Self::Clear => Some(Can::Clear),
            Self::Iterate => Some(Can::Iterate),
            Self::Len => by_side(Can::ProducerLen, Can::ConsumerLen),
            Self::IsEmpty => Some(Can::IsEmpty),
            Self::IsFull => Some(Can::IsFull),
            Self::Close => by_side(Can::ProducerClose, Can::ConsumerClose),
            Self::Clone => by_side(Can::CloneProducer, Can::CloneConsumer),
            Self::StartPush => Some(Can::PushAsync),
            Self::StartPop => Some(Can::PopAsync),
            Self::StartStream => Some(Can::Stream),
            Self::Reserve | Self::Commit => Some(Can::Reserve),
            Self::Hold => Some(Can::Hold),
            Self::Drop
            | Self::Poll
            | Self::PollNewWaker
            | Self::Settle
            | Self::Release
            | Self::CountAlive
            | Self::Create
            | Self::Offset(_) => None,
        }
    }

    /// How many new items it uses.
    pub fn items(self) -> u32 {
        match self {
            Self::Push(_) | Self::Overwrite | Self::StartPush | Self::Commit => 1,
            Self::PushBatch { items, .. } | Self::PushAll(items) => items.into(),
            _ => 0,
        }
    }

    /// Whether it returns only once it can go on.
    pub fn is_endless(self) -> bool {
        match self {
            Self::Push(wait) | Self::Pop(wait) | Self::PopInto { wait, .. } => wait.is_endless(),
            _ => matches!(self, Self::PushAll(_)),
        }
    }

    /// For a call that awaits a future, the call that makes that future.
    pub(crate) fn awaited(self) -> Option<Self> {
        match self {
            Self::Push(Wait::Await) => Some(Self::StartPush),
            Self::Pop(Wait::Await) => Some(Self::StartPop),
            Self::PopInto { most, kept, wait: Wait::Await } => {
                Some(Self::StartPopInto { most, kept })
            }
            _ => None,
        }
    }

    /// For a call that makes a future or a stream, the call that awaits its next result.
    pub(crate) fn as_awaited(self) -> Self {
        match self {
            Self::StartPush => Self::Push(Wait::Await),
            Self::StartPop | Self::StartStream => Self::Pop(Wait::Await),
            Self::StartPopInto { most, kept } => Self::PopInto { most, kept, wait: Wait::Await },
            other => other,
        }
    }

    /// Whether it makes a future or a stream.
    pub(crate) fn starts_future(self) -> bool {
        matches!(
            self,
            Self::StartPush | Self::StartPop | Self::StartPopInto { .. } | Self::StartStream
        )
    }

    /// Whether what it returns borrows the handle.
    pub fn borrows(self) -> bool {
        self.starts_future() || matches!(self, Self::Reserve | Self::Hold)
    }

    /// Whether a script may hold it, with these arguments.
    pub(super) fn is_well_formed(self) -> bool {
        let most = super::Script::MAX_BATCH;
        match self {
            Self::PushBatch { items, .. } | Self::PopBatch(items) | Self::Discard(items) => {
                items <= most
            }
            Self::PopInto { most: items, wait: Wait::No, .. } => items <= most,
            Self::PushAll(items)
            | Self::PopInto { most: items, wait: Wait::Block | Wait::Await, .. }
            | Self::StartPopInto { most: items, .. } => (1..=most).contains(&items),
            Self::PopInto { .. } | Self::Create | Self::Offset(_) => false,
            _ => true,
        }
    }
}
