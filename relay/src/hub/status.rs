use std::fmt;

use queue::fan_out::Counts;

use crate::{Cuts, Reason};

/// Names one connection of a hub. Ids rise in the order of arrival and are never used again.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ConnectionId(pub u64);

impl fmt::Display for ConnectionId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "connection {}", self.0)
    }
}

/// Something that the owner of a hub is told.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Notice {
    /// A peer has subscribed.
    Subscribed {
        /// Its connection.
        connection: ConnectionId,
        /// The first event that it is owed.
        first_seq: u64,
    },
    /// A connection was cut.
    Cut {
        /// The connection.
        connection: ConnectionId,
        /// Why.
        reason: Reason,
        /// Its final accounts.
        counts: Counts,
    },
}

/// The accounts of a hub since it was made.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Totals {
    /// Events published.
    pub published: u64,
    /// The sum over all connections, open and cut. `succeeded` is what was acknowledged.
    pub counts: Counts,
    /// Events that a subscriber asked for after they had left the log. They were never offered.
    pub expired: u64,
    /// Connections cut, by reason.
    pub cuts: Cuts,
    /// Notices discarded because too many newer ones were waiting to be read.
    pub notices_discarded: u64,
}

/// Why an event was not published. Nothing was changed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum PublishError {
    /// The payload is past `max_payload_bytes`.
    #[error("a payload of {bytes} bytes is past the limit of {limit_bytes}")]
    TooLarge {
        /// Its size.
        bytes: usize,
        /// The limit.
        limit_bytes: usize,
    },
    /// Under `Policy::Wait`, this subscriber has no room yet.
    #[error("{0} has no room for another event")]
    MustWait(ConnectionId),
    /// The hub has shut down.
    #[error("the publisher has closed")]
    Closed,
}

/// What [`Hub::poll_transmit`](super::Hub::poll_transmit) found.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Transmit {
    /// Nothing is due now.
    Idle,
    /// Bytes to send.
    Bytes,
    /// Nothing more will ever be due: close the sending side.
    Finished,
}
