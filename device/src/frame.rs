use core::{error::Error, fmt};

use crc::{CRC_16_IBM_3740, Crc};

use crate::Message;

const START: u8 = 0xA5;
const VERSION: u8 = 1;
const PAYLOAD_LEN: u8 = 8;
const CRC: Crc<u16> = Crc::<u16>::new(&CRC_16_IBM_3740);

/// What a [`Frame`] carries.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Payload {
    /// The board's clock at the measurement.
    pub time_ms: u32,
    /// The temperature, in thousandths of a degree Celsius.
    pub temp_mc: i32,
}

impl From<Message> for Payload {
    fn from(message: Message) -> Self {
        Self { time_ms: message.time_ms as u32, temp_mc: message.reading.temp_mc }
    }
}

/// The bytes that are sent for one reading: `A5`, version, payload length, time, temperature, and
/// the CRC-16/IBM-3740 of all those. Numbers are little-endian.
///
/// ```
/// use device::{Frame, Payload};
///
/// let payload = Payload { time_ms: 101, temp_mc: 1000 };
/// let frame = Frame::encode(payload);
/// assert_eq!(frame.bytes(), b"\xa5\x01\x08\x65\0\0\0\xe8\x03\0\0\x14\xa5");
/// assert_eq!(Frame::decode(frame.bytes()), Ok(payload));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Frame([u8; Frame::LEN]);

impl Frame {
    /// The bytes in a frame.
    pub const LEN: usize = 13;

    /// The frame that carries `payload`.
    #[inline]
    pub fn encode(payload: Payload) -> Self {
        let mut bytes = [0; Self::LEN];
        bytes[..3].copy_from_slice(&[START, VERSION, PAYLOAD_LEN]);
        bytes[3..7].copy_from_slice(&payload.time_ms.to_le_bytes());
        bytes[7..11].copy_from_slice(&payload.temp_mc.to_le_bytes());
        let crc = CRC.checksum(&bytes[..11]);
        bytes[11..].copy_from_slice(&crc.to_le_bytes());
        Self(bytes)
    }

    /// Reads exactly one frame.
    #[inline]
    pub fn decode(bytes: &[u8]) -> Result<Payload, FrameError> {
        let &[start, version, length, t0, t1, t2, t3, c0, c1, c2, c3, crc0, crc1] = bytes else {
            return Err(FrameError::Size(bytes.len()));
        };
        if start != START {
            Err(FrameError::Start(start))
        } else if version != VERSION {
            Err(FrameError::Version(version))
        } else if length != PAYLOAD_LEN {
            Err(FrameError::Length(length))
        } else if u16::from_le_bytes([crc0, crc1]) != CRC.checksum(&bytes[..11]) {
            Err(FrameError::Crc)
        } else {
            Ok(Payload {
                time_ms: u32::from_le_bytes([t0, t1, t2, t3]),
                temp_mc: i32::from_le_bytes([c0, c1, c2, c3]),
            })
        }
    }

    /// The bytes, in the order in which they are sent.
    pub fn bytes(&self) -> &[u8; Self::LEN] {
        &self.0
    }
}

/// Why some bytes are no frame. Each variant holds what was found.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FrameError {
    /// There are not [`Frame::LEN`] of them.
    Size(usize),
    /// The first is not `A5`.
    Start(u8),
    /// The version is not 1.
    Version(u8),
    /// The payload length is not 8.
    Length(u8),
    /// The CRC does not match.
    Crc,
}

impl fmt::Display for FrameError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Size(size) => write!(f, "a frame has {} bytes, not {size}", Frame::LEN),
            Self::Start(byte) => write!(f, "a frame starts with {START:02X}, not {byte:02X}"),
            Self::Version(version) => write!(f, "frame version {version} is unknown"),
            Self::Length(length) => write!(f, "a payload has {PAYLOAD_LEN} bytes, not {length}"),
            Self::Crc => f.write_str("the frame's CRC does not match"),
        }
    }
}

impl Error for FrameError {}
