use alloc::vec::Vec;
use core::{error::Error, fmt};

use super::SubscriberId;

/// What one broadcast did.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Broadcast<T> {
    /// Its place among the channel's broadcasts, from 0.
    pub seq: u64,
    /// How many subscribers queued the item.
    pub queued: usize,
    /// What was refused or evicted, in the order of the subscribers.
    pub returned: Vec<Returned<T>>,
}

/// An item that a subscriber will not get.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Returned<T> {
    /// The subscriber.
    pub subscriber: SubscriberId,
    /// Why it will not get it.
    pub cause: Cause,
    /// The item: an older one for [`Cause::DropOld`], else the one being broadcast.
    pub item: T,
}

/// Why an item was handed back.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    /// The full queue refused it.
    DropNew,
    /// It was evicted to make room.
    DropOld,
    /// The full queue refused it, and the subscriber was removed for that.
    Disconnected,
    /// The subscription ended during the broadcast, so it was never offered.
    Gone,
}

/// An item as a subscriber receives it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Delivery<T> {
    /// The [`Broadcast::seq`] that it came with.
    pub seq: u64,
    /// How many broadcasts this subscriber missed just before it.
    pub gap: u64,
    /// The item.
    pub item: T,
}

/// How the work on an item ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    /// It was done.
    Succeeded,
    /// It could not be done.
    Failed,
}

/// Why a subscriber received nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RecvError {
    /// Nothing is queued now, but more may come.
    Empty,
    /// Nothing had come when the time ran out.
    TimedOut,
    /// The channel is closed, and all that was queued has been taken.
    Closed,
    /// The subscriber was removed because its queue was full.
    FullQueue,
    /// The subscriber was removed, or has cancelled.
    Removed,
}

impl fmt::Display for RecvError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Empty => "the subscriber's queue is empty",
            Self::TimedOut => "timed out waiting for a broadcast",
            Self::Closed => "the channel is closed and the subscriber's queue is empty",
            Self::FullQueue => "the subscriber was disconnected because its queue was full",
            Self::Removed => "the subscriber was removed",
        })
    }
}

impl Error for RecvError {}

/// More items were reported done than were taken.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct NothingInProgress;

impl fmt::Display for NothingInProgress {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("more items were reported done than were taken")
    }
}

impl Error for NothingInProgress {}
