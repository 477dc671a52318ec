//! One producer that keeps to a schedule, and one consumer that notes each item's age.

use std::time::{Duration, Instant};

use hdrhistogram::Histogram;
use oracle::Push;

use crate::Mode;
use crate::ends::{Call, Open, Receiver, Sender};
use crate::receipts::{Account, END, Receipts, first_id};
use crate::workers::{self, Breakdown, Conditions, Job, Signals};

/// What a paced run does.
#[derive(Clone, Copy)]
pub(crate) struct PacedLoad {
    pub(crate) capacity: usize,
    pub(crate) items: u32,
    /// The time between items' due moments.
    pub(crate) interval: Duration,
    /// The time that the consumer spends on each item.
    pub(crate) service: Duration,
    pub(crate) push: Call,
    /// Whether an item that finds the queue full is given up.
    pub(crate) drops_new: bool,
    pub(crate) pop: Mode,
}

/// What it found.
pub(crate) struct Paced {
    pub(crate) account: Account,
    pub(crate) conditions: Conditions,
    pub(crate) drop_new: u64,
    pub(crate) drop_old: u64,
    /// Nanoseconds from when each item was due, not from when it was pushed: a stall counts
    /// against every item that it delays.
    pub(crate) ages_ns: Histogram<u64>,
}

pub(crate) fn histogram() -> Histogram<u64> {
    Histogram::new(3).expect("three digits are within its range")
}

#[derive(Default)]
struct Log {
    taken: Receipts,
    ages_ns: Vec<u64>,
    refused: Receipts,
    evicted: Receipts,
}

impl PacedLoad {
    pub(crate) fn run(self, open: Open) -> Result<Paced, Breakdown> {
        let (sender, receiver) = open(self.capacity);
        // Written now, so that no page of it faults while the clock runs.
        let ages_ns = vec![1; self.items as usize];
        let jobs: Vec<Job<Log>> = vec![
            Box::new(move |signals| self.produce(sender, signals)),
            Box::new(move |signals| self.consume(receiver, ages_ns, signals)),
        ];
        // Twice its length, so that the watching thread does not wake while ages are taken.
        let (mut logs, conditions) =
            workers::run(jobs, self.interval.max(self.service) * self.items * 2)?;
        let (Log { taken, ages_ns: ages, .. }, Log { refused, evicted, .. }) =
            (logs.remove(1), logs.remove(0));
        let mut ages_ns = histogram();
        ages.into_iter().for_each(|age| ages_ns += age);
        let (drop_new, drop_old) = (refused.count(), evicted.count());
        let account = Account::settle(&[self.items.into()], &[taken], &[refused, evicted]);
        Ok(Paced { account, conditions, drop_new, drop_old, ages_ns })
    }

    /// When an item is due. The first waits a little, so that the consumer is surely polling.
    fn due(self, number: u32, signals: &Signals) -> Instant {
        signals.start() + Duration::from_micros(100) + self.interval * number
    }

    fn produce(self, mut sender: Sender, signals: &Signals) -> Log {
        let mut log = Log::default();
        for number in 0..=self.items {
            signals.work_until(self.due(number, signals));
            let id = if number == self.items { END } else { first_id(0) + u64::from(number) };
            let outcome = if self.drops_new && id != END {
                sender.offer(self.push, id)
            } else {
                sender.send(self.push, id, signals)
            };
            match outcome {
                Push::Full if self.drops_new => log.refused.record(id),
                Push::Evicted(old) if self.push == Call::Overwrite => log.evicted.record(old.id()),
                _ => {}
            }
        }
        log
    }

    fn consume(self, mut receiver: Receiver, mut ages_ns: Vec<u64>, signals: &Signals) -> Log {
        let mut taken = Receipts::default();
        ages_ns.clear();
        while let Some(id) = receiver.receive(self.pop, signals).filter(|&id| id != END) {
            let now = Instant::now();
            taken.record(id);
            let number = id.wrapping_sub(first_id(0)).min(self.items.into()) as u32;
            ages_ns.push((now - self.due(number, signals)).as_nanos() as u64);
            if !self.service.is_zero() {
                signals.work_until(now + self.service);
            }
        }
        Log { taken, ages_ns, ..Log::default() }
    }
}
