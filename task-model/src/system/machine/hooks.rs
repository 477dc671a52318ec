//! What the machine asks, and what it tells.

use super::Message;
use crate::Time;
use crate::system::model::Cause;

/// Settles what a system leaves open. The machine holds each answer to what the system allows, so
/// whatever it runs can happen. The same question must always get the same answer.
pub(in crate::system) trait Choices {
    /// The first arrival of a row that has no offset.
    fn phase(&self, _row: usize) -> Time {
        0
    }

    /// How much longer than the least a row's period number `round` is.
    fn slack(&self, _row: usize, _round: i64) -> Time {
        0
    }

    /// How long after its arrival a job is released.
    fn delay(&self, _row: usize, _job: u64, _arrival: Time) -> Time {
        0
    }

    /// How much shorter than its longest a piece of a job runs.
    fn saving(&self, _row: usize, _job: u64, _piece: usize) -> Time {
        0
    }

    /// Which of several rows that may equally well run does so. The usual choice comes first.
    fn tie(&mut self, _now: Time, rows: &[usize]) -> usize {
        rows[0]
    }

    /// The earliest instant that `now` may stand for.
    fn earliest(&self, now: Time) -> Time {
        now
    }
}

/// Every job arrives on time and takes its longest.
pub(in crate::system) struct OnTime;

impl Choices for OnTime {}

/// Hears what happens, in order of time.
pub(in crate::system) trait Observer {
    /// A core has turned to `running`. `task` is the task that runs, or that handlers interrupt.
    fn switched(
        &mut self,
        _now: Time,
        _core: usize,
        _running: Option<usize>,
        _task: Option<usize>,
    ) {
    }

    /// A job has ended, with the messages that it took or made.
    fn finished(&mut self, _now: Time, _row: usize, _arrival: Time, _messages: &[Message]) {}

    /// A job was late, or was skipped. `due` is its deadline, or the instant that it was skipped.
    fn missed(&mut self, _now: Time, _row: usize, _arrival: Time, _due: Time, _skipped: bool) {}

    /// A row has missed so many arrivals in a row.
    fn streak(&mut self, _row: usize, _length: u64) {}

    /// A queue was offered a message, and now holds `depth`.
    fn offered(&mut self, _now: Time, _queue: usize, _depth: usize) {}

    /// A job has taken `count` fresh messages, and left `depth`.
    fn taken(&mut self, _now: Time, _queue: usize, _count: usize, _depth: usize) {}

    /// A message has left a queue: taken, found stale or evicted.
    fn dequeued(&mut self, _now: Time, _queue: usize, _message: Message) {}

    /// A message was lost.
    fn lost(&mut self, _now: Time, _queue: usize, _cause: Cause, _message: Message) {}

    /// A job has begun to wait for room in a queue.
    fn waits(&mut self, _now: Time, _queue: usize) {}
}
