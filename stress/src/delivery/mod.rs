//! Sends many messages through one queue, and accounts for each by its identity.
//!
//! There are two passes. The first leaves the threads alone, so that nothing hides a weak ordering.
//! The second stamps every call, and its whole history must be linearizable.

mod run;
mod tally;

use std::time::Duration;

use history::{Budget, Judgement, Recorder};
use oracle::{Capability, End, Exit, Room, Script, SearchResult, Subject};
use queue::Overflow;
use serde::{Deserialize, Serialize};

/// The stamped pass keeps every call in memory, so it sends no more than this.
const MOST_STAMPED: u32 = 1_000_000;

/// One delivery run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Delivery {
    /// The capacity asked for.
    pub capacity: usize,
    /// Pushing threads.
    pub producers: usize,
    /// Popping threads.
    pub consumers: usize,
    /// Whether they make blocking calls, or retry the calls that do not wait.
    pub blocking: bool,
    /// How many messages are sent in all.
    pub messages: u32,
    /// How long every thread must be stuck before it is a hang.
    #[serde(rename = "patience_ms")]
    pub hang_timeout_ms: u64,
}

impl Delivery {
    /// The most messages of one run.
    pub const MAX_MESSAGES: u32 = 100_000_000;

    /// Whether the subject has these calls and handles, and is meant to deliver every message.
    pub fn suits(self, subject: &Subject) -> bool {
        let Self { capacity, producers, consumers, blocking, messages, .. } = self;
        let can_block = subject.can(Capability::Push)
            && subject.can(Capability::Pop)
            && subject.contract.waits_for_room();
        let can_hold = match subject.contract.room(capacity) {
            Some(Room::Items(0)) | None => false,
            Some(Room::Rendezvous) => blocking,
            Some(Room::Items(_) | Room::Unbounded) => true,
        };
        can_hold
            && (can_block || !blocking)
            && !subject.contract.evicts()
            && messages <= Self::MAX_MESSAGES
            && subject.admits(&Script { producers, consumers, ..Script::new(capacity) })
    }

    fn hang_timeout(self) -> Duration {
        Duration::from_millis(self.hang_timeout_ms)
    }
}

/// Makes both passes. The counts are those of the first, unless only the second fails.
pub fn deliver(subject: &Subject, delivery: Delivery, exit: Exit) -> SearchResult {
    let mut result = run::run(subject, delivery, None, exit);
    let capacity = match subject.contract.room(delivery.capacity) {
        _ if result.end != End::Passed => return result,
        Some(Room::Items(items @ 1..)) => Some(items),
        Some(Room::Unbounded) => None,
        Some(Room::Items(0) | Room::Rendezvous) | None => return result,
    };
    let recorder = Recorder::new(capacity, Overflow::Wait);
    let stamped = Delivery { messages: delivery.messages.min(MOST_STAMPED), ..delivery };
    let second = run::run(subject, stamped, Some(&recorder), exit);
    if second.end != End::Passed {
        return second;
    }
    let history = recorder.history();
    result.counts.insert("calls_judged".to_owned(), history.calls().len() as u64);
    result.end = match history::judge(&history, subject.contract.relaxation(), Budget::default()) {
        Judgement::Linearizable => End::Passed,
        Judgement::Violation(finding) => End::Failed(finding),
        Judgement::Inconclusive(reason) => End::Inconclusive(reason),
    };
    result
}
