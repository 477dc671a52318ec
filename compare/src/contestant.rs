use oracle::{Adapter, Capabilities, Large, Plain, Subject, ZeroSized};
use queue::primitives::{ParkingLot, Std};

use crate::ends::{self, Open, Word};
use crate::receipts::Words;
use crate::transfer::{self, Amount, MakeWorkers, Transfer};
use crate::{Breakdown, ITEM_BYTES, Mode, Shape, Workload, heap};
use stress::adapters::{self, Latest, MutexQueue};

/// A queue to be measured, with the loops that were compiled for it.
pub struct Contestant {
    /// Its name in the report.
    pub name: &'static str,
    subject: Subject,
    blocks: bool,
    /// In the order of [`ITEM_BYTES`].
    sized: [Loops; ITEM_BYTES.len()],
    pub(crate) open: Open,
    /// Makes the queue in a form that can evict its oldest item.
    pub(crate) open_latest: Option<Open>,
}

#[derive(Clone, Copy)]
struct Loops {
    make_workers: MakeWorkers,
    bytes_when_full: fn(usize) -> Option<usize>,
}

impl Loops {
    fn of<A: Adapter<Words<N>>, const N: usize>() -> Self {
        Self {
            make_workers: transfer::make_workers::<A, N>,
            bytes_when_full: heap::bytes_when_full::<A, N>,
        }
    }
}

impl Contestant {
    /// The queue behind adapter `A`, which is implemented for every item type.
    pub fn new<A>(name: &'static str) -> Self
    where
        A: Adapter<Words<1>> + Adapter<Words<2>> + Adapter<Words<8>> + Adapter<Words<32>>,
        A: Adapter<Plain> + Adapter<ZeroSized> + Adapter<Large>,
    {
        let can = Capabilities::<_, _, Word>::of::<A>();
        Self {
            name,
            subject: Subject::new::<A>(name),
            blocks: can.push.is_some() && can.pop.is_some(),
            sized: [
                Loops::of::<A, 1>(),
                Loops::of::<A, 2>(),
                Loops::of::<A, 8>(),
                Loops::of::<A, 32>(),
            ],
            open: ends::open::<A>,
            open_latest: can.overwrite.map(|_| ends::open::<A> as Open),
        }
    }

    /// Names the adapter of the same queue under the policy "latest", for the overload measure.
    #[must_use]
    pub fn with_latest<A: Adapter<Word>>(self) -> Self {
        Self { open_latest: Some(ends::open::<A>), ..self }
    }

    /// Whether the queue has these calls, allows these threads and can have this capacity.
    pub fn supports(&self, shape: Shape, capacity: usize) -> bool {
        (shape.mode == Mode::Try || self.blocks)
            && shape.producers <= self.subject.max_producers()
            && shape.consumers <= self.subject.max_consumers()
            && self.subject.contract.capacities(&[capacity]) == [capacity]
    }

    /// Runs a workload once, on a new queue. It fails if a call hangs or panics.
    ///
    /// # Panics
    ///
    /// If the queue does not [support](Self::supports) the workload, or the item size is not one
    /// of [`ITEM_BYTES`].
    pub fn transfer(&self, workload: Workload, amount: Amount) -> Result<Transfer, Breakdown> {
        assert!(self.supports(workload.shape, workload.capacity), "{}: {workload}", self.name);
        transfer::run(self.sized(workload.item_bytes).make_workers, workload, amount)
    }

    pub(crate) fn bytes_when_full(&self, capacity: usize, item_bytes: usize) -> Option<usize> {
        (self.sized(item_bytes).bytes_when_full)(capacity)
    }

    /// The way in which the queue is best waited on.
    pub(crate) fn waiting_mode(&self) -> Mode {
        if self.blocks { Mode::Blocking } else { Mode::Try }
    }

    fn sized(&self, item_bytes: usize) -> Loops {
        let index = ITEM_BYTES.iter().position(|&bytes| bytes == item_bytes);
        self.sized[index.expect("the item size is one of ITEM_BYTES")]
    }
}

/// Our queues, and the peers of the enabled features.
pub fn contestants() -> Vec<Contestant> {
    vec![
        Contestant::new::<adapters::Ring>("ring"),
        Contestant::new::<MutexQueue<ParkingLot>>("mutex")
            .with_latest::<MutexQueue<ParkingLot, Latest>>(),
        Contestant::new::<MutexQueue<Std>>("mutex-std").with_latest::<MutexQueue<Std, Latest>>(),
        Contestant::new::<adapters::CrossbeamQueue>("crossbeam-queue"),
        Contestant::new::<adapters::CrossbeamChannel>("crossbeam-channel"),
        #[cfg(feature = "peers")]
        Contestant::new::<crate::peers::StdChannel>("std"),
        #[cfg(feature = "peers")]
        Contestant::new::<crate::peers::Rtrb>("rtrb"),
        #[cfg(feature = "peers")]
        Contestant::new::<crate::peers::Ringbuf>("ringbuf"),
        #[cfg(feature = "peers")]
        Contestant::new::<crate::peers::Flume>("flume"),
        #[cfg(feature = "peers")]
        Contestant::new::<crate::peers::Crossfire>("crossfire"),
    ]
}
