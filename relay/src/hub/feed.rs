use std::collections::VecDeque;
use std::ops::Range;

use queue::fan_out::{Counts, Inbox, Offer, Outcome, Policy};

use super::log::Log;
use crate::frame::Downstream;
use crate::{Config, Event, Gap, GapCause, Reason};

/// The events of one subscriber, from the log or its queue to its ACK.
#[derive(Debug)]
pub(super) struct Feed {
    inbox: Inbox<Event>,
    policy: Policy,
    window: usize,
    /// The first event that the subscriber has been neither sent nor told of as a gap.
    next_seq: u64,
    /// Whether it is reading the log. Meanwhile its queue is offered nothing, so that a backlog
    /// longer than the queue does not cut it again.
    replaying: bool,
    /// The window, oldest first.
    in_flight: VecDeque<u64>,
    /// How many of the window have been handed to the socket. Only those can be acknowledged.
    transmitted: usize,
    /// From the first to the last event acknowledged.
    acked: Range<u64>,
    expired: u64,
}

impl Feed {
    pub(super) fn new(config: &Config, first_seq: u64, log: &Log) -> Self {
        Self {
            inbox: Inbox::new(config.capacity, config.policy),
            policy: config.policy,
            window: config.window,
            next_seq: first_seq,
            replaying: first_seq < log.end(),
            in_flight: VecDeque::new(),
            transmitted: 0,
            acked: 0..0,
            expired: 0,
        }
    }

    /// Whether the publisher must wait before an event that moves the log's start to `log_start`.
    pub(super) fn holds_back(&self, log_start: u64) -> bool {
        let would_expire = self.replaying && self.next_seq < log_start;
        self.inbox.must_wait() || (self.policy == Policy::Wait && would_expire)
    }

    pub(super) fn offer(&mut self, event: &Event) -> Result<(), Reason> {
        if !self.replaying && matches!(self.inbox.offer(event.clone()), Offer::Disconnect(_)) {
            return Err(Reason::FullQueue);
        }
        Ok(())
    }

    /// Fills the window, with a gap before whatever does not follow on.
    pub(super) fn advance(&mut self, log: &Log, outbox: &mut VecDeque<Downstream>) {
        let overflow = match self.policy {
            Policy::Latest => GapCause::DropOld,
            _ => GapCause::DropNew,
        };
        while self.in_flight.len() < self.window {
            if self.replaying {
                self.expired += self.skip_to(log.start(), GapCause::Expired, outbox);
                self.replay(log);
            }
            let Some(event) = self.inbox.take() else {
                self.skip_to(log.end(), overflow, outbox);
                return;
            };
            self.skip_to(event.seq, overflow, outbox);
            self.next_seq += 1;
            self.in_flight.push_back(event.seq);
            outbox.push_back(Downstream::Event(event));
        }
    }

    /// Moves the next event from the log to the empty queue. Under `Latest` the whole backlog goes
    /// through the queue at once, which keeps only the newest.
    fn replay(&mut self, log: &Log) {
        let end = if self.policy == Policy::Latest { log.end() } else { self.next_seq + 1 };
        for event in (self.next_seq..end).filter_map(|seq| log.get(seq)) {
            // The inbox counts what it evicts, and `advance` reports it as a gap.
            let _ = self.inbox.offer(event.clone());
        }
        self.replaying = end < log.end();
    }

    /// Reports the events before `seq` as a gap, and returns how many there were.
    fn skip_to(&mut self, seq: u64, cause: GapCause, outbox: &mut VecDeque<Downstream>) -> u64 {
        let count = seq.saturating_sub(self.next_seq);
        if count > 0 {
            outbox.push_back(Downstream::Gap(Gap { first_seq: self.next_seq, count, cause }));
            self.next_seq = seq;
        }
        count
    }

    pub(super) fn mark_transmitted(&mut self) {
        self.transmitted += 1;
    }

    /// Settles `seq` and all before it. Returns false for a repeat, which changes nothing.
    pub(super) fn ack(&mut self, seq: u64) -> Result<bool, Reason> {
        if self.acked.contains(&seq) {
            return Ok(false);
        }
        let position = self.in_flight.binary_search(&seq).ok();
        let last = position.filter(|&last| last < self.transmitted).ok_or(Reason::UnsentAck)?;
        let first_acked = if self.acked.is_empty() { self.in_flight[0] } else { self.acked.start };
        self.acked = first_acked..seq + 1;
        self.transmitted -= last + 1;
        for _ in self.in_flight.drain(..=last) {
            self.inbox.finish(Outcome::Succeeded).expect("the window holds what is in progress");
        }
        Ok(true)
    }

    pub(super) fn awaits_ack(&self) -> bool {
        !self.in_flight.is_empty()
    }

    pub(super) fn counts(&self) -> Counts {
        self.inbox.counts()
    }

    pub(super) fn expired(&self) -> u64 {
        self.expired
    }

    /// The final accounts: the queue is cancelled, and the window is in doubt.
    pub(super) fn cut(mut self) -> Counts {
        self.inbox.cancel();
        self.inbox.abandon();
        self.inbox.counts()
    }
}
