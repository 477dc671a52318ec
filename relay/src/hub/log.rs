use std::collections::VecDeque;

use crate::{Config, Event};

/// The newest events, bounded in number and in bytes. It always holds the last one.
#[derive(Debug)]
pub(super) struct Log {
    events: VecDeque<Event>,
    start: u64,
    bytes: usize,
    max_events: usize,
    max_bytes: usize,
}

impl Log {
    pub(super) fn new(config: &Config) -> Self {
        let (max_events, max_bytes) = (config.retained_events, config.retained_bytes);
        Self { events: VecDeque::new(), start: 0, bytes: 0, max_events, max_bytes }
    }

    /// The oldest event still held.
    pub(super) fn start(&self) -> u64 {
        self.start
    }

    /// The number that the next event will get.
    pub(super) fn end(&self) -> u64 {
        self.start + self.events.len() as u64
    }

    pub(super) fn get(&self, seq: u64) -> Option<&Event> {
        self.events.get(usize::try_from(seq.checked_sub(self.start)?).ok()?)
    }

    /// What [`start`](Self::start) will be once a payload of this size is appended.
    pub(super) fn start_after(&self, payload_bytes: usize) -> u64 {
        let (mut events, mut bytes) = (self.events.len() + 1, self.bytes + payload_bytes);
        for oldest in &self.events {
            if events <= self.max_events && bytes <= self.max_bytes {
                break;
            }
            events -= 1;
            bytes -= oldest.payload.len();
        }
        self.end() + 1 - events as u64
    }

    pub(super) fn append(&mut self, payload: &[u8]) -> Event {
        let event = Event { seq: self.end(), payload: payload.into() };
        let start = self.start_after(payload.len());
        for expired in self.events.drain(..(start - self.start) as usize) {
            self.bytes -= expired.payload.len();
        }
        self.start = start;
        self.bytes += payload.len();
        self.events.push_back(event.clone());
        event
    }
}
