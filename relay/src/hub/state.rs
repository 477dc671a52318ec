use std::collections::{BTreeMap, BTreeSet, VecDeque};

use queue::fan_out::Counts;

use super::connection::{Connection, Stream};
use super::{ConnectionId, Notice, PublishError, Totals, Transmit, feed::Feed, log::Log};
use crate::{Config, ConfigError, Reason};

/// The notices kept for an owner that does not read them.
const NOTICE_LIMIT: usize = 4096;

/// One stream and its subscribers, as a state machine: `handle_*` in, `poll_*` out. Times are
/// milliseconds on any clock that does not go back. An unknown connection is ignored.
///
/// ```
/// use relay::{Config, Hub, Message, Policy, Session, Start};
///
/// let mut hub = Hub::new(Config::new(Policy::Wait), 1)?;
/// hub.publish(b"hello", 0)?;
///
/// let (connection, mut session) = (hub.accept(0)?, Session::new(Start::Beginning));
/// let (mut up, mut down) = (Vec::new(), Vec::new());
/// session.poll_transmit(&mut up);
/// hub.handle_bytes(connection, &up, 0);
/// hub.poll_transmit(connection, &mut down);
/// session.handle_bytes(&down);
/// assert!(matches!(session.poll_message()?, Some(Message::Event(event)) if event.seq == 0));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug)]
pub struct Hub {
    stream: Stream,
    connections: BTreeMap<ConnectionId, Connection>,
    next_id: u64,
    closed: bool,
    ledger: Ledger,
}

/// What the hub has to tell its owner.
#[derive(Debug, Default)]
struct Ledger {
    /// Counts only the connections that have been cut.
    totals: Totals,
    notices: VecDeque<Notice>,
    ready: BTreeSet<ConnectionId>,
}

impl Ledger {
    fn notify(&mut self, notice: Notice) {
        if self.notices.len() == NOTICE_LIMIT {
            self.notices.pop_front();
            self.totals.notices_discarded += 1;
        }
        self.notices.push_back(notice);
    }

    /// Runs one step of a connection, and cuts it if the step gives a reason.
    fn step(
        &mut self,
        (id, connection): (ConnectionId, &mut Connection),
        linger_until_ms: u64,
        step: impl FnOnce(&mut Connection, &mut Self) -> Result<(), Reason>,
    ) {
        let had_output = connection.has_output();
        if let Err(reason) = step(connection, self)
            && !connection.is_cut()
        {
            let feed = connection.cut(reason, linger_until_ms);
            self.totals.expired += feed.as_ref().map_or(0, Feed::expired);
            let counts = feed.map(Feed::cut).unwrap_or_default();
            self.totals.counts += counts;
            self.totals.cuts.record(reason);
            self.notify(Notice::Cut { connection: id, reason, counts });
        }
        if !had_output && connection.has_output() {
            self.ready.insert(id);
        }
    }
}

impl Hub {
    /// A hub with no events. `stream` must differ from that of every earlier hub whose cursors
    /// subscribers may still hold.
    pub fn new(config: Config, stream: u64) -> Result<Self, ConfigError> {
        config.validate()?;
        Ok(Self {
            stream: Stream { id: stream, config, log: Log::new(&config) },
            connections: BTreeMap::new(),
            next_id: 0,
            closed: false,
            ledger: Ledger::default(),
        })
    }

    /// Appends an event to the log and offers it to every subscriber. Returns its number.
    pub fn publish(&mut self, payload: &[u8], now_ms: u64) -> Result<u64, PublishError> {
        let (bytes, limit_bytes) = (payload.len(), self.stream.config.max_payload_bytes);
        if self.closed {
            return Err(PublishError::Closed);
        }
        if bytes > limit_bytes {
            return Err(PublishError::TooLarge { bytes, limit_bytes });
        }
        let log_start = self.stream.log.start_after(bytes);
        if let Some((id, _)) = self.feeds().find(|(_, feed)| feed.holds_back(log_start)) {
            return Err(PublishError::MustWait(id));
        }
        let event = self.stream.log.append(payload);
        self.step_all(now_ms, |connection, stream| connection.offer(&event, stream, now_ms));
        Ok(event.seq)
    }

    /// Admits a new connection, which must in the end be [released](Self::release).
    pub fn accept(&mut self, now_ms: u64) -> Result<ConnectionId, Reason> {
        if self.closed {
            return Err(Reason::Shutdown);
        }
        if self.connections.len() == self.stream.config.max_connections {
            self.ledger.totals.cuts.record(Reason::Busy);
            return Err(Reason::Busy);
        }
        let id = ConnectionId(self.next_id);
        self.next_id += 1;
        self.connections.insert(id, Connection::new(self.stream.deadline_from(now_ms)));
        Ok(id)
    }

    /// Takes in bytes from a peer.
    pub fn handle_bytes(&mut self, id: ConnectionId, bytes: &[u8], now_ms: u64) {
        self.step(id, now_ms, |connection, stream, ledger| {
            connection.receive(bytes, stream, now_ms, |first_seq| {
                ledger.notify(Notice::Subscribed { connection: id, first_seq });
            })
        });
    }

    /// Takes note that a peer has closed or reset its side.
    pub fn handle_eof(&mut self, id: ConnectionId, now_ms: u64) {
        self.step(id, now_ms, |_, _, _| Err(Reason::RemoteEof));
    }

    /// Acts on the connection's [deadline](Self::deadline_ms), if it has come.
    pub fn handle_timeout(&mut self, id: ConnectionId, now_ms: u64) {
        self.step(id, now_ms, |connection, stream, _| connection.expire(stream, now_ms));
    }

    /// Cuts a connection on an operator's word. Returns whether it was open.
    pub fn remove(&mut self, id: ConnectionId, now_ms: u64) -> bool {
        let open = self.connections.get(&id).is_some_and(|connection| !connection.is_cut());
        self.step(id, now_ms, |_, _, _| Err(Reason::Removed));
        open
    }

    /// Cuts every connection, and refuses further events and connections.
    pub fn shut_down(&mut self, now_ms: u64) {
        self.closed = true;
        self.step_all(now_ms, |_, _| Err(Reason::Shutdown));
    }

    /// Forgets a connection whose socket is closed, which frees its place.
    pub fn release(&mut self, id: ConnectionId, now_ms: u64) {
        self.handle_eof(id, now_ms);
        self.connections.remove(&id);
        self.ledger.ready.remove(&id);
    }

    /// When to call [`handle_timeout`](Self::handle_timeout). It only ever moves later. With none,
    /// the connection is over: close its socket and release it.
    pub fn deadline_ms(&self, id: ConnectionId) -> Option<u64> {
        self.connections.get(&id)?.deadline_ms()
    }

    /// A connection that has had nothing to transmit, and now has.
    pub fn poll_ready(&mut self) -> Option<ConnectionId> {
        self.ledger.ready.pop_first()
    }

    /// Appends some of the bytes that are due to a peer to `out`. Call it when the socket has taken
    /// the last ones, until it finds none.
    pub fn poll_transmit(&mut self, id: ConnectionId, out: &mut Vec<u8>) -> Transmit {
        let connection = self.connections.get_mut(&id);
        connection.map_or(Transmit::Finished, |connection| connection.transmit(out))
    }

    /// The oldest notice that has not been read.
    pub fn poll_notice(&mut self) -> Option<Notice> {
        self.ledger.notices.pop_front()
    }

    /// Those who are subscribed now, with their accounts.
    pub fn subscribers(&self) -> impl Iterator<Item = (ConnectionId, Counts)> {
        self.feeds().map(|(id, feed)| (id, feed.counts()))
    }

    /// Whether every subscriber has acknowledged all that it is going to be sent.
    pub fn is_flushed(&self) -> bool {
        // A window is refilled at once, so an empty one has nothing behind it.
        self.feeds().all(|(_, feed)| !feed.awaits_ack())
    }

    /// The accounts of all connections so far.
    pub fn totals(&self) -> Totals {
        let mut totals = Totals { published: self.stream.log.end(), ..self.ledger.totals };
        for (_, feed) in self.feeds() {
            totals.counts += feed.counts();
            totals.expired += feed.expired();
        }
        totals
    }

    fn feeds(&self) -> impl Iterator<Item = (ConnectionId, &Feed)> {
        self.connections.iter().filter_map(|(&id, connection)| Some((id, connection.feed()?)))
    }

    fn step(
        &mut self,
        id: ConnectionId,
        now_ms: u64,
        step: impl FnOnce(&mut Connection, &Stream, &mut Ledger) -> Result<(), Reason>,
    ) {
        let Some(connection) = self.connections.get_mut(&id) else { return };
        self.ledger.step(
            (id, connection),
            self.stream.deadline_from(now_ms),
            |connection, ledger| step(connection, &self.stream, ledger),
        );
    }

    fn step_all(
        &mut self,
        now_ms: u64,
        step: impl Fn(&mut Connection, &Stream) -> Result<(), Reason>,
    ) {
        let linger_until_ms = self.stream.deadline_from(now_ms);
        for (&id, connection) in &mut self.connections {
            self.ledger.step((id, connection), linger_until_ms, |connection, _| {
                step(connection, &self.stream)
            });
        }
    }
}
