//! The wire format: a big-endian `u32` length, then that many bytes, of which the first is the type.

use crate::{Cursor, Event, Gap, GapCause, Reason, Start};

const MAGIC: &[u8] = b"QVR";
const VERSION: u8 = 1;

/// The longest frame that is not an event, and so the longest that a subscriber may send.
pub(crate) const CONTROL_LIMIT_BYTES: usize = 64;

const HELLO: u8 = 0x01;
const ACK: u8 = 0x02;
const PONG: u8 = 0x03;
const WELCOME: u8 = 0x81;
const EVENT: u8 = 0x82;
const GAP: u8 = 0x83;
const PING: u8 = 0x84;
const CLOSE: u8 = 0x85;

/// From subscriber to publisher.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Upstream {
    Hello(Start),
    /// This event and all before it.
    Ack(u64),
    Pong,
}

/// From publisher to subscriber.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Downstream {
    Welcome { cursor: Cursor, max_payload_bytes: u64, ack_timeout_ms: u64 },
    Event(Event),
    Gap(Gap),
    Ping,
    Close(Reason),
}

impl Upstream {
    pub(crate) fn encode(self, out: &mut Vec<u8>) {
        match self {
            Self::Hello(start) => {
                let (mode, words): (u8, &[u64]) = match start {
                    Start::Live => (0, &[]),
                    Start::Beginning => (1, &[]),
                    Start::Resume(Cursor { stream, next_seq }) => (2, &[stream, next_seq]),
                };
                put(out, &[&[HELLO], MAGIC, &[VERSION, mode]].concat(), words, &[]);
            }
            Self::Ack(seq) => put(out, &[ACK], &[seq], &[]),
            Self::Pong => put(out, &[PONG], &[], &[]),
        }
    }

    pub(crate) fn decode(frame: &[u8]) -> Result<Self, Reason> {
        match frame {
            [HELLO, rest @ ..] => Ok(Self::Hello(match rest.strip_prefix(MAGIC) {
                Some([VERSION, 0]) => Start::Live,
                Some([VERSION, 1]) => Start::Beginning,
                Some([VERSION, 2, cursor @ ..]) => {
                    let [stream, next_seq] = words(cursor)?;
                    Start::Resume(Cursor { stream, next_seq })
                }
                Some([VERSION, ..] | []) | None => return Err(Reason::Malformed),
                Some(_) => return Err(Reason::Version),
            })),
            [ACK, rest @ ..] => words(rest).map(|[seq]| Self::Ack(seq)),
            [PONG] => Ok(Self::Pong),
            _ => Err(Reason::Malformed),
        }
    }
}

impl Downstream {
    pub(crate) fn encode(&self, out: &mut Vec<u8>) {
        match *self {
            Self::Welcome { cursor, max_payload_bytes, ack_timeout_ms } => {
                let words = [cursor.stream, cursor.next_seq, max_payload_bytes, ack_timeout_ms];
                put(out, &[WELCOME], &words, &[]);
            }
            Self::Event(ref event) => put(out, &[EVENT], &[event.seq], &event.payload),
            Self::Gap(gap) => put(out, &[GAP, gap.cause as u8], &[gap.first_seq, gap.count], &[]),
            Self::Ping => put(out, &[PING], &[], &[]),
            Self::Close(reason) => put(out, &[CLOSE, reason as u8], &[], &[]),
        }
    }

    pub(crate) fn decode(frame: &[u8]) -> Result<Self, Reason> {
        match *frame {
            [WELCOME, ref rest @ ..] => {
                let [stream, next_seq, max_payload_bytes, ack_timeout_ms] = words(rest)?;
                let cursor = Cursor { stream, next_seq };
                Ok(Self::Welcome { cursor, max_payload_bytes, ack_timeout_ms })
            }
            [EVENT, ref rest @ ..] => {
                let (seq, payload) = rest.split_first_chunk().ok_or(Reason::Malformed)?;
                Ok(Self::Event(Event { seq: u64::from_be_bytes(*seq), payload: payload.into() }))
            }
            [GAP, code, ref rest @ ..] => {
                let [first_seq, count] = words(rest)?;
                let cause = GapCause::ALL.into_iter().find(|&cause| cause as u8 == code);
                Ok(Self::Gap(Gap { first_seq, count, cause: cause.ok_or(Reason::Malformed)? }))
            }
            [PING] => Ok(Self::Ping),
            [CLOSE, code] => {
                let reason = Reason::ALL.into_iter().find(|&reason| reason as u8 == code);
                reason.map(Self::Close).ok_or(Reason::Malformed)
            }
            _ => Err(Reason::Malformed),
        }
    }
}

fn put(out: &mut Vec<u8>, head: &[u8], words: &[u64], tail: &[u8]) {
    // The limit on payloads keeps this within a `u32`.
    let length = (head.len() + size_of_val(words) + tail.len()) as u32;
    out.extend_from_slice(&length.to_be_bytes());
    out.extend_from_slice(head);
    out.extend(words.iter().flat_map(|word| word.to_be_bytes()));
    out.extend_from_slice(tail);
}

fn words<const N: usize>(bytes: &[u8]) -> Result<[u64; N], Reason> {
    let (chunks, []) = bytes.as_chunks() else { return Err(Reason::Malformed) };
    let chunks: [[u8; 8]; N] = chunks.try_into().map_err(|_| Reason::Malformed)?;
    Ok(chunks.map(u64::from_be_bytes))
}

/// Cuts a byte stream into frames. It never takes memory on the word of a length.
#[derive(Debug, Default)]
pub(crate) struct Deframer {
    bytes: Vec<u8>,
    consumed: usize,
}

impl Deframer {
    pub(crate) fn extend(&mut self, bytes: &[u8]) {
        self.bytes.drain(..std::mem::take(&mut self.consumed));
        self.bytes.extend_from_slice(bytes);
    }

    /// The next whole frame, without its length. One past `limit_bytes` is refused at its header.
    pub(crate) fn next_frame(&mut self, limit_bytes: usize) -> Result<Option<&[u8]>, Reason> {
        let Some((header, rest)) = self.bytes[self.consumed..].split_first_chunk() else {
            return Ok(None);
        };
        let length = u32::from_be_bytes(*header) as usize;
        if length > limit_bytes {
            return Err(Reason::Oversized);
        }
        let frame = rest.get(..length);
        self.consumed += frame.map_or(0, |_| header.len() + length);
        Ok(frame)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const CURSOR: Cursor = Cursor { stream: 0xAB, next_seq: 7 };

    /// Feeds `bytes` one at a time, and returns the one frame in them, in hex as well.
    fn deframe(bytes: &[u8]) -> (Vec<u8>, String) {
        let mut deframer = Deframer::default();
        for byte in bytes {
            assert_eq!(deframer.next_frame(CONTROL_LIMIT_BYTES), Ok(None));
            deframer.extend(&[*byte]);
        }
        let frame = deframer.next_frame(CONTROL_LIMIT_BYTES).unwrap().unwrap().to_vec();
        (frame, bytes.iter().map(|byte| format!("{byte:02x}")).collect())
    }

    #[test]
    fn a_subscribers_frames_keep_their_bytes() {
        for (frame, hex) in [
            (Upstream::Hello(Start::Live), "00000006 01 515652 01 00"),
            (Upstream::Hello(Start::Beginning), "00000006 01 515652 01 01"),
            (
                Upstream::Hello(Start::Resume(CURSOR)),
                "00000016 01 515652 01 02 00000000000000ab 0000000000000007",
            ),
            (Upstream::Ack(258), "00000009 02 0000000000000102"),
            (Upstream::Pong, "00000001 03"),
        ] {
            let mut bytes = Vec::new();
            frame.encode(&mut bytes);
            let (body, got) = deframe(&bytes);
            assert_eq!((Upstream::decode(&body), got), (Ok(frame), hex.replace(' ', "")));
        }
    }

    #[test]
    fn a_publishers_frames_keep_their_bytes() {
        for (frame, hex) in [
            (
                Downstream::Welcome { cursor: CURSOR, max_payload_bytes: 1, ack_timeout_ms: 2 },
                "00000021 81 00000000000000ab 0000000000000007 0000000000000001 0000000000000002",
            ),
            (
                Downstream::Event(Event { seq: 7, payload: (*b"hi").into() }),
                "0000000b 82 0000000000000007 6869",
            ),
            (
                Downstream::Gap(Gap { first_seq: 1, count: 2, cause: GapCause::DropOld }),
                "00000012 83 03 0000000000000001 0000000000000002",
            ),
            (Downstream::Ping, "00000001 84"),
            (Downstream::Close(Reason::Removed), "00000002 85 04"),
        ] {
            let mut bytes = Vec::new();
            frame.encode(&mut bytes);
            let (body, got) = deframe(&bytes);
            assert_eq!((Downstream::decode(&body), got), (Ok(frame), hex.replace(' ', "")));
        }
    }
}
