use std::collections::VecDeque;

use crate::frame::{CONTROL_LIMIT_BYTES, Deframer, Downstream, Upstream};
use crate::{Cursor, Message, PAYLOAD_LIMIT_BYTES, Reason, Start};

/// The subscriber's side of one connection, with no socket and no clock. Give it the bytes that
/// arrive, take its messages, and send what [`poll_transmit`](Self::poll_transmit) gives.
#[derive(Debug)]
pub struct Session {
    start: Start,
    input: Deframer,
    output: Vec<u8>,
    terms: Option<Terms>,
    /// Handed out and not acknowledged, oldest first.
    unacked: VecDeque<u64>,
    end: Option<SessionError>,
}

/// What the publisher's welcome said.
#[derive(Clone, Copy, Debug)]
struct Terms {
    /// Where the next event or gap must start.
    expected: Cursor,
    frame_limit_bytes: usize,
    ack_timeout_ms: u64,
}

/// Why a [`Session`] is over.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum SessionError {
    /// The publisher cut the connection, and said why.
    #[error("cut by the publisher: {0}")]
    Cut(Reason),
    /// The peer does not follow the protocol.
    #[error("the peer is not a working publisher: {0}")]
    Protocol(Reason),
}

/// An ACK for an event that is not waiting for one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("event {0} was not received on this connection, or is already acknowledged")]
pub struct NotPending(pub u64);

impl Session {
    /// A session whose greeting is ready to be sent.
    pub fn new(start: Start) -> Self {
        let mut output = Vec::new();
        Upstream::Hello(start).encode(&mut output);
        let (input, unacked) = (Deframer::default(), VecDeque::new());
        Self { start, input, output, terms: None, unacked, end: None }
    }

    /// Takes in bytes from the publisher.
    pub fn handle_bytes(&mut self, bytes: &[u8]) {
        if self.end.is_none() {
            self.input.extend(bytes);
        }
    }

    /// The next message, or none until more bytes arrive. After an error there is only that error.
    pub fn poll_message(&mut self) -> Result<Option<Message>, SessionError> {
        if let Some(end) = self.end {
            return Err(end);
        }
        self.read_message().inspect_err(|&end| self.end = Some(end))
    }

    /// Acknowledges this event and all before it.
    pub fn ack(&mut self, seq: u64) -> Result<(), NotPending> {
        let position = self.unacked.binary_search(&seq).map_err(|_| NotPending(seq))?;
        self.unacked.drain(..=position);
        Upstream::Ack(seq).encode(&mut self.output);
        Ok(())
    }

    /// Moves the bytes that are due to the publisher onto the end of `out`.
    pub fn poll_transmit(&mut self, out: &mut Vec<u8>) {
        out.append(&mut self.output);
    }

    /// The first event that is not acknowledged, once the publisher's welcome has been read.
    pub fn cursor(&self) -> Option<Cursor> {
        let expected = self.terms?.expected;
        let next_seq = self.unacked.front().copied().unwrap_or(expected.next_seq);
        // Until the change of stream is reported, a new connection must get to report it.
        Some(self.unreported_old_stream().unwrap_or(Cursor { next_seq, ..expected }))
    }

    /// Where the next connection should start so that nothing is lost.
    pub fn resume_point(&self) -> Start {
        self.cursor().map_or(self.start, Start::Resume)
    }

    /// The longest that a live publisher stays silent, once its welcome has been read.
    pub fn ack_timeout_ms(&self) -> Option<u64> {
        self.terms.map(|terms| terms.ack_timeout_ms)
    }

    /// Reads the welcome, and nothing after it. Returns whether it has been read.
    pub(crate) fn poll_welcome(&mut self) -> Result<bool, SessionError> {
        if self.terms.is_some() {
            return Ok(true);
        }
        let Some(frame) = self.read_frame()? else { return Ok(false) };
        let Downstream::Welcome { cursor, max_payload_bytes, ack_timeout_ms } = frame else {
            return Err(SessionError::Protocol(Reason::Malformed));
        };
        let starts_as_asked = match self.start {
            Start::Live => true,
            Start::Resume(asked) if asked.stream == cursor.stream => asked == cursor,
            Start::Resume(_) | Start::Beginning => cursor.next_seq == 0,
        };
        if !starts_as_asked || max_payload_bytes > PAYLOAD_LIMIT_BYTES as u64 {
            return Err(SessionError::Protocol(Reason::Malformed));
        }
        let frame_limit_bytes = max_payload_bytes as usize + CONTROL_LIMIT_BYTES;
        self.terms = Some(Terms { expected: cursor, frame_limit_bytes, ack_timeout_ms });
        Ok(true)
    }

    /// The cursor that was asked for, if it is of another stream and that has not been reported.
    fn unreported_old_stream(&self) -> Option<Cursor> {
        let Start::Resume(asked) = self.start else { return None };
        (self.terms?.expected.stream != asked.stream).then_some(asked)
    }

    fn read_message(&mut self) -> Result<Option<Message>, SessionError> {
        if !self.poll_welcome()? {
            return Ok(None);
        }
        if let Some(old) = self.unreported_old_stream() {
            self.start = Start::Beginning;
            return Ok(Some(Message::NewStream(old)));
        }
        while let Some(frame) = self.read_frame()? {
            match frame {
                Downstream::Event(event) => {
                    self.advance(event.seq, 1)?;
                    self.unacked.push_back(event.seq);
                    return Ok(Some(Message::Event(event)));
                }
                Downstream::Gap(gap) => {
                    self.advance(gap.first_seq, gap.count)?;
                    return Ok(Some(Message::Gap(gap)));
                }
                Downstream::Ping => Upstream::Pong.encode(&mut self.output),
                _ => return Err(SessionError::Protocol(Reason::Malformed)),
            }
        }
        Ok(None)
    }

    fn read_frame(&mut self) -> Result<Option<Downstream>, SessionError> {
        let limit_bytes = self.terms.map_or(CONTROL_LIMIT_BYTES, |terms| terms.frame_limit_bytes);
        let frame = self.input.next_frame(limit_bytes);
        match frame.and_then(|frame| frame.map(Downstream::decode).transpose()) {
            Ok(Some(Downstream::Close(reason))) => Err(SessionError::Cut(reason)),
            frame => frame.map_err(SessionError::Protocol),
        }
    }

    /// Moves past `count` events, which must start where the last ones ended.
    fn advance(&mut self, first_seq: u64, count: u64) -> Result<(), SessionError> {
        match (&mut self.terms, first_seq.checked_add(count)) {
            (Some(terms), Some(end)) if count > 0 && terms.expected.next_seq == first_seq => {
                terms.expected.next_seq = end;
                Ok(())
            }
            _ => Err(SessionError::Protocol(Reason::Malformed)),
        }
    }
}
