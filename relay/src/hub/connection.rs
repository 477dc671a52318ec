use std::collections::VecDeque;
use std::mem;

use queue::fan_out::Policy;

use super::{Transmit, feed::Feed, log::Log};
use crate::frame::{CONTROL_LIMIT_BYTES, Deframer, Downstream, Upstream};
use crate::{Config, Cursor, Event, Reason, Start};

/// One call of `transmit` stops after the frame that passes this size.
const BATCH_BYTES: usize = 64 << 10;

/// What all connections of a hub read.
#[derive(Debug)]
pub(super) struct Stream {
    pub(super) id: u64,
    pub(super) config: Config,
    pub(super) log: Log,
}

impl Stream {
    pub(super) fn deadline_from(&self, now_ms: u64) -> u64 {
        now_ms.saturating_add(self.config.ack_timeout_ms())
    }

    fn first_seq(&self, start: Start) -> Result<u64, Reason> {
        let end = self.log.end();
        match start {
            Start::Live if self.config.policy == Policy::Latest => Ok(end.saturating_sub(1)),
            Start::Live => Ok(end),
            Start::Resume(Cursor { stream, next_seq }) if stream == self.id => {
                (next_seq <= end).then_some(next_seq).ok_or(Reason::UnsentAck)
            }
            Start::Resume(_) | Start::Beginning => Ok(0),
        }
    }
}

/// One peer, from its arrival to its release. A method that returns a [`Reason`] asks for a cut.
#[derive(Debug)]
pub(super) struct Connection {
    phase: Phase,
    input: Deframer,
    /// At most a welcome, the window with a gap around each event, a ping and a close: it grows
    /// only on answers to frames that have left it.
    outbox: VecDeque<Downstream>,
    ping: Ping,
    deadline_ms: u64,
}

#[derive(Debug)]
enum Phase {
    Greeting,
    Subscribed(Box<Feed>),
    /// Cut, and kept open for the peer to read why.
    Closing,
    /// The peer's time to read why is over.
    Spent,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Ping {
    Answered,
    Queued,
    Transmitted,
}

impl Connection {
    pub(super) fn new(deadline_ms: u64) -> Self {
        let (input, outbox) = (Deframer::default(), VecDeque::new());
        Self { phase: Phase::Greeting, input, outbox, ping: Ping::Answered, deadline_ms }
    }

    pub(super) fn feed(&self) -> Option<&Feed> {
        match &self.phase {
            Phase::Subscribed(feed) => Some(feed),
            _ => None,
        }
    }

    pub(super) fn is_cut(&self) -> bool {
        matches!(self.phase, Phase::Closing | Phase::Spent)
    }

    pub(super) fn has_output(&self) -> bool {
        !self.outbox.is_empty()
    }

    pub(super) fn deadline_ms(&self) -> Option<u64> {
        (!matches!(self.phase, Phase::Spent)).then_some(self.deadline_ms)
    }

    /// Acts on each whole frame. `subscribed` hears of a greeting, with the first event owed.
    pub(super) fn receive(
        &mut self,
        bytes: &[u8],
        stream: &Stream,
        now_ms: u64,
        mut subscribed: impl FnMut(u64),
    ) -> Result<(), Reason> {
        if self.is_cut() {
            return Ok(());
        }
        self.input.extend(bytes);
        while let Some(frame) = self.input.next_frame(CONTROL_LIMIT_BYTES)? {
            match (Upstream::decode(frame)?, &mut self.phase) {
                (Upstream::Hello(start), Phase::Greeting) => {
                    subscribed(self.subscribe(start, stream)?);
                }
                (Upstream::Ack(_), Phase::Greeting) => return Err(Reason::UnsentAck),
                (Upstream::Ack(seq), Phase::Subscribed(feed)) => {
                    if !feed.ack(seq)? {
                        // A repeat must not buy the peer more time.
                        continue;
                    }
                    feed.advance(&stream.log, &mut self.outbox);
                }
                (Upstream::Pong, _) if self.ping == Ping::Transmitted => self.ping = Ping::Answered,
                _ => return Err(Reason::Malformed),
            }
            self.deadline_ms = stream.deadline_from(now_ms);
        }
        Ok(())
    }

    fn subscribe(&mut self, start: Start, stream: &Stream) -> Result<u64, Reason> {
        let first_seq = stream.first_seq(start)?;
        self.outbox.push_back(Downstream::Welcome {
            cursor: Cursor { stream: stream.id, next_seq: first_seq },
            max_payload_bytes: stream.config.max_payload_bytes as u64,
            ack_timeout_ms: stream.config.ack_timeout_ms(),
        });
        let mut feed = Feed::new(&stream.config, first_seq, &stream.log);
        feed.advance(&stream.log, &mut self.outbox);
        self.phase = Phase::Subscribed(Box::new(feed));
        Ok(first_seq)
    }

    pub(super) fn offer(
        &mut self,
        event: &Event,
        stream: &Stream,
        now_ms: u64,
    ) -> Result<(), Reason> {
        if self.is_idle() {
            self.deadline_ms = stream.deadline_from(now_ms);
        }
        if let Phase::Subscribed(feed) = &mut self.phase {
            feed.offer(event)?;
            feed.advance(&stream.log, &mut self.outbox);
        }
        Ok(())
    }

    pub(super) fn expire(&mut self, stream: &Stream, now_ms: u64) -> Result<(), Reason> {
        if now_ms < self.deadline_ms {
            return Ok(());
        }
        match self.phase {
            Phase::Greeting => return Err(Reason::NoHello),
            Phase::Subscribed(_) if !self.is_idle() => return Err(Reason::AckTimeout),
            Phase::Subscribed(_) => {
                self.ping = Ping::Queued;
                self.outbox.push_back(Downstream::Ping);
                self.deadline_ms = stream.deadline_from(now_ms);
            }
            Phase::Closing | Phase::Spent => self.phase = Phase::Spent,
        }
        Ok(())
    }

    /// Whether it is subscribed and owes nothing.
    fn is_idle(&self) -> bool {
        self.ping == Ping::Answered && self.feed().is_some_and(|feed| !feed.awaits_ack())
    }

    /// Puts the reason behind what is already in the window, and gives up the feed.
    pub(super) fn cut(&mut self, reason: Reason, deadline_ms: u64) -> Option<Feed> {
        self.outbox.push_back(Downstream::Close(reason));
        self.input = Deframer::default();
        self.deadline_ms = deadline_ms;
        match mem::replace(&mut self.phase, Phase::Closing) {
            Phase::Subscribed(feed) => Some(*feed),
            _ => None,
        }
    }

    pub(super) fn transmit(&mut self, out: &mut Vec<u8>) -> Transmit {
        if self.outbox.is_empty() {
            return if self.is_cut() { Transmit::Finished } else { Transmit::Idle };
        }
        let limit = out.len() + BATCH_BYTES;
        while out.len() < limit
            && let Some(frame) = self.outbox.pop_front()
        {
            frame.encode(out);
            match (frame, &mut self.phase) {
                (Downstream::Event(_), Phase::Subscribed(feed)) => feed.mark_transmitted(),
                (Downstream::Ping, _) => self.ping = Ping::Transmitted,
                _ => {}
            }
        }
        Transmit::Bytes
    }
}
