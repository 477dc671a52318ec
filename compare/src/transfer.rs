//! The timed loops. Only these are compiled for each queue and item size.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::AcqRel};
use std::time::{Duration, Instant};

use oracle::{Adapter, Capabilities};

use crate::calls::{Calls, Consumer, Producer};
use crate::receipts::{Account, END, Receipts, first_id};
use crate::workers::{self, Breakdown, Conditions, Job, Signals};
use crate::{Shape, Workload};

/// A producer looks at the time's flag once in this many items.
const ITEMS_PER_LOOK: u64 = 256;

/// When a transfer ends: after so many items or so much time, whichever comes first.
#[derive(Clone, Copy, Debug)]
pub struct Amount {
    /// The most items, shared among the producers.
    pub items: u64,
    /// The most time.
    pub time: Duration,
}

/// One timed run of a workload.
#[derive(Clone, Copy, Debug)]
pub struct Transfer {
    /// From when all threads were ready until the last item was taken.
    pub elapsed: Duration,
    pub(crate) account: Account,
    pub(crate) conditions: Conditions,
}

impl Transfer {
    /// The throughput.
    pub fn items_per_s(&self) -> f64 {
        self.account.delivered as f64 / self.elapsed.as_secs_f64().max(1e-9)
    }

    /// Whether every item arrived once, whole and in order.
    pub fn is_faultless(&self) -> bool {
        self.account.is_faultless()
    }
}

/// What one thread did.
pub(crate) enum Part {
    Offered(u64),
    Took(Receipts, Duration),
}

/// Makes the threads' jobs around a new queue.
pub(crate) type MakeWorkers = fn(Workload, u64) -> Vec<Job<Part>>;

pub(crate) fn run(
    make_workers: MakeWorkers,
    workload: Workload,
    amount: Amount,
) -> Result<Transfer, Breakdown> {
    let (mut offered, mut taken, mut elapsed) = (Vec::new(), Vec::new(), Duration::ZERO);
    let (parts, conditions) = workers::run(make_workers(workload, amount.items), amount.time)?;
    for part in parts {
        match part {
            Part::Offered(items) => offered.push(items),
            Part::Took(receipts, time) => {
                taken.push(receipts);
                elapsed = elapsed.max(time);
            }
        }
    }
    Ok(Transfer { elapsed, account: Account::settle(&offered, &taken, &[]), conditions })
}

/// The [`MakeWorkers`] for the calls `C` and items of `N` words.
pub(crate) fn make_workers<C: Calls<N>, const N: usize>(
    Workload { shape, capacity, .. }: Workload,
    items: u64,
) -> Vec<Job<Part>> {
    let Shape { producers, consumers, .. } = shape;
    let can = Capabilities::of::<C::Adapter>();
    let (producer, consumer) = C::Adapter::create(capacity);
    let producing = Arc::new(AtomicUsize::new(producers));
    let mut jobs: Vec<Job<Part>> = Vec::new();
    for (index, producer) in handles(producer, can.clone_producer, producers).enumerate() {
        let share = items / producers as u64 + u64::from((index as u64) < items % producers as u64);
        let quota = ProducerQuota { index, share, producing: Arc::clone(&producing), consumers };
        jobs.push(Box::new(move |signals| produce::<C, N>(producer, capacity, quota, signals)));
    }
    for consumer in handles(consumer, can.clone_consumer, consumers) {
        jobs.push(Box::new(move |signals| consume::<C, N>(consumer, capacity, signals)));
    }
    jobs
}

fn handles<H>(first: H, clone: Option<fn(&H) -> H>, count: usize) -> impl Iterator<Item = H> {
    let clone = |_| clone.expect("only a shape that the queue supports is run")(&first);
    let others: Vec<H> = (1..count).map(clone).collect();
    others.into_iter().chain([first])
}

/// What one producer has to do.
struct ProducerQuota {
    index: usize,
    share: u64,
    /// The producers that are still at work. The last one tells the consumers to stop.
    producing: Arc<AtomicUsize>,
    consumers: usize,
}

#[inline(never)]
fn produce<C: Calls<N>, const N: usize>(
    producer: Producer<C, N>,
    capacity: usize,
    quota: ProducerQuota,
    signals: &Signals,
) -> Part {
    // A local can live in registers, as a handle in a user's loop does; an argument cannot.
    let (mut producer, mut send) = ({ producer }, C::sender(capacity));
    let first = first_id(quota.index);
    let (mut next, last) = (first, first.saturating_add(quota.share));
    loop {
        let look = last.min(next + ITEMS_PER_LOOK);
        send(&mut producer, next..look, signals);
        next = look;
        if next == last || signals.is_time_up() {
            break;
        }
    }
    // Orders every producer's pushes before the ends that the last one sends.
    if quota.producing.fetch_sub(1, AcqRel) == 1 {
        for _ in 0..quota.consumers {
            send(&mut producer, END..END + 1, signals);
        }
    }
    Part::Offered(next - first)
}

#[inline(never)]
fn consume<C: Calls<N>, const N: usize>(
    consumer: Consumer<C, N>,
    capacity: usize,
    signals: &Signals,
) -> Part {
    let mut consumer = { consumer };
    let receipts = C::receive(&mut consumer, capacity, signals);
    Part::Took(receipts, Instant::now() - signals.start())
}
