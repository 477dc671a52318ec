use std::time::Duration;

use queue::fan_out::Policy;

/// The most that [`Config::max_payload_bytes`] may be.
pub const PAYLOAD_LIMIT_BYTES: usize = 64 << 20;

/// The policy and the bounds of one stream.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Config {
    /// What happens to an event for a subscriber whose queue is full.
    pub policy: Policy,
    /// Events that may wait in one subscriber's queue, besides those in its window.
    pub capacity: usize,
    /// Events that one subscriber may have been sent and not acknowledged.
    pub window: usize,
    /// Events kept for subscribers that resume.
    pub retained_events: usize,
    /// Payload bytes kept for subscribers that resume.
    pub retained_bytes: usize,
    /// The largest payload that can be published.
    pub max_payload_bytes: usize,
    /// Open connections, counting those that are greeting or being closed.
    pub max_connections: usize,
    /// How long a peer has for whatever it owes: its greeting, its next ACK, the answer to a ping,
    /// or reading why it was cut. A connection that is idle this long is pinged.
    pub ack_timeout: Duration,
}

/// A [`Config`] that cannot work.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct ConfigError(&'static str);

impl Config {
    /// The default bounds. There is no default policy: each one gives up something.
    pub fn new(policy: Policy) -> Self {
        Self {
            policy,
            capacity: 1024,
            window: 64,
            retained_events: 65_536,
            retained_bytes: 64 << 20,
            max_payload_bytes: 1 << 20,
            max_connections: 256,
            ack_timeout: Duration::from_secs(10),
        }
    }

    pub(crate) fn validate(&self) -> Result<(), ConfigError> {
        let timeouts = Duration::from_millis(1)..=Duration::from_secs(24 * 60 * 60);
        let rules = [
            (self.capacity > 0, "capacity must be at least 1"),
            (self.window > 0, "window must be at least 1"),
            (self.retained_events > 0, "retained_events must be at least 1"),
            (self.max_connections > 0, "max_connections must be at least 1"),
            (
                self.max_payload_bytes <= PAYLOAD_LIMIT_BYTES,
                "max_payload_bytes must be at most 64 MiB",
            ),
            (
                self.retained_bytes >= self.max_payload_bytes,
                "retained_bytes must be at least max_payload_bytes",
            ),
            (timeouts.contains(&self.ack_timeout), "ack_timeout must be from 1 ms to 24 h"),
        ];
        rules
            .into_iter()
            .find(|(holds, _)| !holds)
            .map_or(Ok(()), |(_, rule)| Err(ConfigError(rule)))
    }

    pub(crate) fn ack_timeout_ms(&self) -> u64 {
        self.ack_timeout.as_millis() as u64
    }
}
