/// Why a publisher cut a connection. The peer is told; the numbers are those on the wire.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Reason {
    /// The queue was full under `Policy::Disconnect`.
    #[error("the subscriber's queue was full")]
    FullQueue = 1,
    /// An event or a ping went unanswered.
    #[error("the subscriber did not acknowledge in time")]
    AckTimeout = 2,
    /// The subscriber closed or reset its side.
    #[error("the subscriber closed its side of the connection")]
    RemoteEof = 3,
    /// An operator removed the subscriber.
    #[error("an operator removed the subscriber")]
    Removed = 4,
    /// A frame's length was past the limit.
    #[error("a frame was longer than the protocol allows")]
    Oversized = 5,
    /// A frame could not be read, or came at the wrong time.
    #[error("a frame was malformed or out of place")]
    Malformed = 6,
    /// An ACK or a cursor named an event that was never sent.
    #[error("the subscriber acknowledged an event that was never sent")]
    UnsentAck = 7,
    /// The peer connected and did not greet.
    #[error("the peer did not subscribe in time")]
    NoHello = 8,
    /// The greeting named another version of the protocol.
    #[error("the peer speaks another version of the protocol")]
    Version = 9,
    /// There were already `max_connections`.
    #[error("the publisher has as many connections as it allows")]
    Busy = 10,
    /// The publisher closed.
    #[error("the publisher has closed")]
    Shutdown = 11,
}

impl Reason {
    /// Every reason, in the order of their numbers.
    pub const ALL: [Self; 11] = [
        Self::FullQueue,
        Self::AckTimeout,
        Self::RemoteEof,
        Self::Removed,
        Self::Oversized,
        Self::Malformed,
        Self::UnsentAck,
        Self::NoHello,
        Self::Version,
        Self::Busy,
        Self::Shutdown,
    ];

    /// The name of its counter.
    pub fn name(self) -> &'static str {
        match self {
            Self::FullQueue => "full_queue",
            Self::AckTimeout => "ack_timeout",
            Self::RemoteEof => "remote_eof",
            Self::Removed => "removed",
            Self::Oversized => "oversized",
            Self::Malformed => "malformed",
            Self::UnsentAck => "unsent_ack",
            Self::NoHello => "no_hello",
            Self::Version => "version",
            Self::Busy => "busy",
            Self::Shutdown => "shutdown",
        }
    }
}

/// A counter of cuts for each [`Reason`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Cuts([u64; Reason::ALL.len()]);

impl Cuts {
    /// How many connections were cut for `reason`.
    pub fn count(&self, reason: Reason) -> u64 {
        self.0[reason as usize - 1]
    }

    /// The reasons that have occurred, with their counts.
    pub fn iter(&self) -> impl Iterator<Item = (Reason, u64)> + use<> {
        Reason::ALL.into_iter().zip(self.0).filter(|&(_, count)| count > 0)
    }

    pub(crate) fn record(&mut self, reason: Reason) {
        self.0[reason as usize - 1] += 1;
    }
}
