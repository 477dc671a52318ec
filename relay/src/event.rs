use std::sync::Arc;

/// One published payload.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Event {
    /// Its place in the stream, from 0.
    pub seq: u64,
    /// The publisher's bytes.
    pub payload: Arc<[u8]>,
}

/// A place in a stream. Save it to resume after a restart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Cursor {
    /// Tells one run of a publisher from another, since each numbers its events from 0.
    pub stream: u64,
    /// The first event that has not been acknowledged.
    pub next_seq: u64,
}

impl Cursor {
    /// A name for one event of this stream that every resend shares, for the
    /// [operation store](crate::once).
    pub fn operation_id(&self, event: &Event) -> String {
        format!("{:016x}/{}", self.stream, event.seq)
    }
}

/// Where a subscription starts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Start {
    /// With the next event to be published, or under `Policy::Latest` with the newest one.
    Live,
    /// With event 0.
    Beginning,
    /// After the last ACK of an earlier connection.
    Resume(Cursor),
}

/// Consecutive events that a subscriber will not be sent.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Gap {
    /// The first of them.
    pub first_seq: u64,
    /// How many there are.
    pub count: u64,
    /// Why they will not be sent.
    pub cause: GapCause,
}

/// Why there is a [`Gap`]. The numbers are those on the wire.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GapCause {
    /// The retained log no longer reaches back to them.
    Expired = 1,
    /// The subscriber's full queue refused them.
    DropNew = 2,
    /// They were evicted from the subscriber's queue by newer ones.
    DropOld = 3,
}

impl GapCause {
    pub(crate) const ALL: [Self; 3] = [Self::Expired, Self::DropNew, Self::DropOld];
}

/// What a subscriber receives. Events and gaps together cover the stream, in order.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Message {
    /// An event, to be acknowledged once it has taken effect.
    Event(Event),
    /// Events that were skipped.
    Gap(Gap),
    /// The publisher is not the one that this cursor came from. Whatever the old stream held after
    /// the cursor is out of reach, and the new one follows from its beginning.
    NewStream(Cursor),
}
