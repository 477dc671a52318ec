//! The timed loops. Only these are compiled for each queue and item size.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::AcqRel};
use std::time::{Duration, Instant};

use oracle::{Adapter, Capabilities, Item, Pop, Push};

use crate::receipts::{Account, END, Receipts, Words, first_id};
use crate::workers::{self, Breakdown, Job, Signals};
use crate::{Mode, Shape, Workload};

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
}

impl Transfer {
    /// The throughput.
    pub fn items_per_s(&self) -> f64 {
        self.account.delivered as f64 / self.elapsed.as_secs_f64().max(1e-9)
    }

    /// Whether every item arrived once, whole and in order.
    pub fn is_faultless(&self) -> bool {
        self.account.harms().iter().all(|(_, count)| *count == 0)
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
    for part in workers::run(make_workers(workload, amount.items), amount.time)? {
        match part {
            Part::Offered(items) => offered.push(items),
            Part::Took(receipts, time) => {
                taken.push(receipts);
                elapsed = elapsed.max(time);
            }
        }
    }
    Ok(Transfer { elapsed, account: Account::settle(&offered, &taken, &[]) })
}

/// The [`MakeWorkers`] for adapter `A` and items of `N` words.
pub(crate) fn make_workers<A: Adapter<Words<N>>, const N: usize>(
    Workload { shape, capacity, .. }: Workload,
    items: u64,
) -> Vec<Job<Part>> {
    let Shape { mode, producers, consumers } = shape;
    let can = Capabilities::of::<A>();
    let (producer, consumer) = A::create(capacity);
    let producing = Arc::new(AtomicUsize::new(producers));
    let mut jobs: Vec<Job<Part>> = Vec::new();
    for (index, producer) in handles(producer, can.clone_producer, producers).enumerate() {
        let share = items / producers as u64 + u64::from((index as u64) < items % producers as u64);
        let quota = ProducerQuota { index, share, producing: Arc::clone(&producing), consumers };
        jobs.push(Box::new(move |signals| match mode {
            Mode::Try => produce::<A, N, false>(producer, quota, signals),
            Mode::Blocking => produce::<A, N, true>(producer, quota, signals),
        }));
    }
    for consumer in handles(consumer, can.clone_consumer, consumers) {
        jobs.push(Box::new(move |signals| match mode {
            Mode::Try => consume::<A, N, false>(consumer, signals),
            Mode::Blocking => consume::<A, N, true>(consumer, signals),
        }));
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
fn produce<A: Adapter<Words<N>>, const N: usize, const BLOCKS: bool>(
    producer: A::Producer,
    quota: ProducerQuota,
    signals: &Signals,
) -> Part {
    // A local can live in registers, as a handle in a user's loop does; an argument cannot.
    let mut producer = { producer };
    let first = first_id(quota.index);
    let (mut next, last) = (first, first.saturating_add(quota.share));
    loop {
        let look = last.min(next + ITEMS_PER_LOOK);
        while next < look {
            push::<A, _, BLOCKS>(&mut producer, Words::new(next), signals);
            next += 1;
        }
        if next == last || signals.is_time_up() {
            break;
        }
    }
    // Orders every producer's pushes before the ends that the last one sends.
    if quota.producing.fetch_sub(1, AcqRel) == 1 {
        for _ in 0..quota.consumers {
            push::<A, _, BLOCKS>(&mut producer, Words::new(END), signals);
        }
    }
    Part::Offered(next - first)
}

#[inline(never)]
fn consume<A: Adapter<Words<N>>, const N: usize, const BLOCKS: bool>(
    consumer: A::Consumer,
    signals: &Signals,
) -> Part {
    let mut consumer = { consumer };
    let mut runs = Vec::new();
    let mut run = 0..0;
    while let Some(item) = pop::<A, _, BLOCKS>(&mut consumer, signals) {
        let id = item.id();
        if id != run.end {
            std::hint::cold_path();
            if id == END {
                break;
            }
            runs.push(run);
            run = id..id;
        }
        run.end += 1;
    }
    let elapsed = Instant::now() - signals.start();
    runs.push(run);
    Part::Took(Receipts(runs), elapsed)
}

/// Pushes until the queue takes the item. One that it will not take shows in the account as lost.
#[inline(always)]
fn push<A: Adapter<T>, T: Item + Copy, const BLOCKS: bool>(
    producer: &mut A::Producer,
    item: T,
    signals: &Signals,
) {
    let mut polls = 0;
    loop {
        // The capabilities are constants, so this becomes a direct call.
        let outcome = match Capabilities::of::<A>().push {
            Some(push) if BLOCKS => push(producer, item),
            _ => A::try_push(producer, item),
        };
        if !matches!(outcome, Push::Full) || !signals.pause(&mut polls) {
            return;
        }
    }
}

#[inline(always)]
fn pop<A: Adapter<T>, T: Item, const BLOCKS: bool>(
    consumer: &mut A::Consumer,
    signals: &Signals,
) -> Option<T> {
    let mut polls = 0;
    loop {
        let outcome = match Capabilities::of::<A>().pop {
            Some(pop) if BLOCKS => pop(consumer),
            _ => A::try_pop(consumer),
        };
        match outcome {
            Pop::Item(item) => return Some(item),
            Pop::Empty if signals.pause(&mut polls) => {}
            _ => return None,
        }
    }
}
