use oracle::{Adapter, Capabilities, Contract, Room};
use queue::primitives::{ParkingLot, Std};
use stress::adapters::{self, Latest, MutexQueue};

use crate::batches::{Batched, Slices, Vecs};
use crate::calls::{Awaiting, Blocking, Calls, OneByOne, Trying};
use crate::ends::{self, Open, Word};
use crate::receipts::Words;
use crate::transfer::{self, Amount, MakeWorkers, Transfer};
use crate::{Breakdown, ITEM_BYTES, Mode, Shape, Workload, heap};

/// One thing for each of [`ITEM_BYTES`], in that order.
type BySize<T> = [T; ITEM_BYTES.len()];

/// An adapter for the items of every size.
pub trait Measurable:
    Adapter<Words<1>> + Adapter<Words<2>> + Adapter<Words<8>> + Adapter<Words<32>>
{
}

impl<A> Measurable for A where
    A: Adapter<Words<1>> + Adapter<Words<2>> + Adapter<Words<8>> + Adapter<Words<32>>
{
}

/// A queue to be measured, with the loops that were compiled for it.
pub struct Contestant {
    /// Its name in the report.
    pub name: &'static str,
    contract: Contract,
    /// The most producers and consumers.
    threads: (usize, usize),
    /// Indexed by [`Mode`].
    loops: [Option<BySize<MakeWorkers>>; Mode::ALL.len()],
    bytes_when_full: BySize<fn(usize) -> Option<usize>>,
    /// Whether each of its batches costs a `Vec`.
    pub(crate) batches_allocate: bool,
    pub(crate) open: Open,
    /// Makes the queue in a form that can evict its oldest item.
    pub(crate) open_latest: Option<Open>,
}

fn loops<C: Calls<1> + Calls<2> + Calls<8> + Calls<32>>() -> BySize<MakeWorkers> {
    use transfer::make_workers;
    [make_workers::<C, 1>, make_workers::<C, 2>, make_workers::<C, 8>, make_workers::<C, 32>]
}

impl Contestant {
    /// The queue behind adapter `A`, in each mode that it has the calls for.
    pub fn new<A: Measurable>(name: &'static str) -> Self {
        let can = Capabilities::<_, _, Word>::of::<A>();
        let mut queue = Self::trying::<A>(name).with_blocking::<A>().with_async::<A>();
        if can.push_batch.is_some() && can.pop_batch.is_some() {
            queue = Self { batches_allocate: true, ..queue.with_slices::<Vecs<A>>() };
        }
        queue
    }

    /// Only its try calls, which spares the compiler the loops of other modes.
    pub(crate) fn trying<A: Measurable>(name: &'static str) -> Self {
        use heap::bytes_when_full as bytes;
        let (can, contract) =
            (Capabilities::<_, _, Word>::of::<A>(), <A as Adapter<Word>>::CONTRACT);
        let (producers, consumers) = contract.most_handles();
        Self {
            name,
            contract,
            threads: (
                can.clone_producer.map_or(1, |_| producers),
                can.clone_consumer.map_or(1, |_| consumers),
            ),
            loops: [Some(loops::<OneByOne<A, Trying>>()), None, None, None],
            bytes_when_full: [bytes::<A, 1>, bytes::<A, 2>, bytes::<A, 8>, bytes::<A, 32>],
            batches_allocate: false,
            open: ends::open::<A>,
            open_latest: can.overwrite.map(|_| ends::open::<A> as Open),
        }
    }

    pub(crate) fn with_blocking<A: Measurable>(mut self) -> Self {
        let can = Capabilities::<_, _, Word>::of::<A>();
        self.loops[Mode::Blocking as usize] =
            can.push.and(can.pop).map(|_| loops::<OneByOne<A, Blocking>>());
        self
    }

    /// Names the adapter that has the same queue's futures, where those need other handles.
    #[must_use]
    pub fn with_async<A: Measurable>(mut self) -> Self {
        let can = Capabilities::<_, _, Word>::of::<A>();
        self.loops[Mode::Async as usize] =
            can.push_async.and(can.pop_async).map(|_| loops::<OneByOne<A, Awaiting>>());
        self
    }

    /// Names the same queue's calls on slices, for the batch workloads.
    #[must_use]
    pub fn with_slices<S>(mut self) -> Self
    where
        S: Slices<Words<1>> + Slices<Words<2>> + Slices<Words<8>> + Slices<Words<32>> + 'static,
    {
        self.loops[Mode::Batch as usize] = Some(loops::<Batched<S>>());
        Self { batches_allocate: false, ..self }
    }

    /// Names the adapter of the same queue under the policy "latest", for the overload measure.
    #[must_use]
    pub fn with_latest<A: Adapter<Word>>(self) -> Self {
        Self { open_latest: Some(ends::open::<A>), ..self }
    }

    /// Whether the queue has these calls, allows these threads and can have this capacity.
    pub fn supports(&self, shape: Shape, capacity: usize) -> bool {
        self.has_calls_for(shape) && self.obstacle(capacity).is_none()
    }

    pub(crate) fn has_calls_for(&self, Shape { mode, producers, consumers }: Shape) -> bool {
        // One consumer's batch could take the items that tell the others to stop.
        let most_consumers = if mode == Mode::Batch { 1 } else { self.threads.1 };
        self.loops[mode as usize].is_some()
            && producers <= self.threads.0
            && consumers <= most_consumers
    }

    /// Why it cannot be measured at this capacity, if it cannot.
    pub(crate) fn obstacle(&self, capacity: usize) -> Option<String> {
        match (self.contract.room(capacity), &self.contract.capacities(&[capacity])[..]) {
            _ if self.contract.evicts() => {
                Some("its pushes evict, so they never wait for a consumer".to_owned())
            }
            (Some(Room::Unbounded), _) => {
                Some("it is unbounded, and the others are not".to_owned())
            }
            (Some(Room::Items(1..)), &[own]) if own != capacity => {
                Some(format!("it holds exactly {own} items; give `--capacity {own}`"))
            }
            (Some(Room::Items(1..)), _) => None,
            _ => Some(format!(
                "its contract has no capacity {capacity}; give another with `--capacity`"
            )),
        }
    }

    /// Runs a workload once, on a new queue. It fails if a call hangs or panics.
    ///
    /// # Panics
    ///
    /// If the queue does not [support](Self::supports) the workload, or the item size is not one
    /// of [`ITEM_BYTES`].
    pub fn transfer(&self, workload: Workload, amount: Amount) -> Result<Transfer, Breakdown> {
        let loops = self.loops[workload.shape.mode as usize]
            .filter(|_| self.supports(workload.shape, workload.capacity));
        let Some(loops) = loops else { panic!("{} cannot run {workload}", self.name) };
        transfer::run(sized(loops, workload.item_bytes), workload, amount)
    }

    pub(crate) fn bytes_when_full(&self, capacity: usize, item_bytes: usize) -> Option<usize> {
        sized(self.bytes_when_full, item_bytes)(capacity)
    }

    /// The way in which the queue is best waited on.
    pub(crate) fn waiting_mode(&self) -> Mode {
        self.loops[Mode::Blocking as usize].map_or(Mode::Try, |_| Mode::Blocking)
    }
}

fn sized<T: Copy>(all: BySize<T>, item_bytes: usize) -> T {
    let index = ITEM_BYTES.iter().position(|&bytes| bytes == item_bytes);
    all[index.expect("the item size is one of ITEM_BYTES")]
}

/// A queue with try and blocking calls.
pub(crate) fn blocking<A: Measurable>(name: &'static str) -> Contestant {
    Contestant::trying::<A>(name).with_blocking::<A>()
}

/// Our queues, and the peers of the enabled features.
pub fn contestants() -> Vec<Contestant> {
    let always = [
        Contestant::trying::<adapters::Ring>("ring").with_slices::<RingSlices>(),
        Contestant::trying::<adapters::Bulk>("bulk").with_slices::<BulkSlices>(),
        blocking::<MutexQueue<ParkingLot>>("mutex").with_latest::<MutexQueue<ParkingLot, Latest>>(),
        blocking::<MutexQueue<Std>>("mutex-std").with_latest::<MutexQueue<Std, Latest>>(),
        blocking::<adapters::Channel>("channel")
            .with_async::<adapters::Channel>()
            .with_latest::<adapters::Channel<Std, Latest>>(),
        Contestant::trying::<adapters::CrossbeamQueue>("crossbeam-queue"),
        blocking::<adapters::CrossbeamChannel>("crossbeam-channel"),
    ];
    #[cfg(feature = "peers")]
    let always = always.into_iter().chain(crate::peers::contestants());
    Vec::from_iter(always)
}

enum RingSlices {}

impl<T: oracle::Item + Copy> Slices<T> for RingSlices {
    type Adapter = adapters::Ring;

    #[inline]
    fn push_slice(producer: &mut queue::ring::Producer<'static, T>, items: &[T]) -> usize {
        producer.push_slice(items)
    }

    #[inline]
    fn pop_slice(consumer: &mut queue::ring::Consumer<'static, T>, buffer: &mut [T]) -> usize {
        consumer.pop_slice(buffer)
    }
}

enum BulkSlices {}

impl<T: oracle::Item + Copy> Slices<T> for BulkSlices {
    type Adapter = adapters::Bulk;

    #[inline]
    fn push_slice(producer: &mut queue::bulk::Producer<T>, items: &[T]) -> usize {
        producer.push_slice(items)
    }

    #[inline]
    fn pop_slice(consumer: &mut queue::bulk::Consumer<T>, buffer: &mut [T]) -> usize {
        consumer.pop_slice(buffer)
    }
}
