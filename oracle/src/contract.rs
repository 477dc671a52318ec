use queue::Overflow;
use serde::{Deserialize, Serialize};

/// The results that a queue's contract allows at any time, true or not.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Relaxation {
    /// A push may say "full" when there is room.
    pub spurious_full: bool,
    /// A pop may say "empty" when there is a value.
    pub spurious_empty: bool,
}

impl Relaxation {
    /// Every result must be true.
    pub const STRICT: Self = Self { spurious_full: false, spurious_empty: false };
}

/// How many items a queue really holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Room {
    /// Exactly this many. With 0, every push finds the queue full.
    Items(usize),
    /// None: a push succeeds only by meeting a pop.
    Rendezvous,
    /// Any number.
    Unbounded,
}

impl Room {
    /// How many items fit.
    pub(crate) fn items(self) -> usize {
        match self {
            Self::Items(items) => items,
            Self::Rendezvous => 0,
            Self::Unbounded => usize::MAX,
        }
    }
}

#[derive(Clone, Copy, Debug)]
enum Sizing {
    Asked(fn(usize) -> Option<Room>),
    Fixed(Room),
}

/// What a queue promises. Start from [`STRICT`](Self::STRICT) and state each difference.
///
/// ```
/// use oracle::Contract;
///
/// const CHANNEL: Contract = Contract::STRICT.rendezvous_at_zero().closes_on_drop();
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Contract {
    sizing: Sizing,
    pub(crate) max_producers: usize,
    pub(crate) max_consumers: usize,
    pub(crate) overflow: Overflow,
    pub(crate) closes_without_producers: bool,
    pub(crate) closes_without_consumers: bool,
    pub(crate) close_discards: bool,
    pub(crate) spurious_full: bool,
    pub(crate) spurious_empty: bool,
    pub(crate) skips_busy_slots: bool,
    pub(crate) approximate_len: bool,
    pub(crate) cancel_may_lose: bool,
    pub(crate) may_leak_on_panic: bool,
    room_per_producer: usize,
    pub(crate) drops_items_with_consumers: bool,
    pub(crate) drops_items_promptly: bool,
}

macro_rules! allowances {
    ($($(#[$doc:meta])* $variant:ident $name:ident;)*) => {
        /// A way in which a queue may differ from [`Contract::STRICT`].
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
        #[serde(rename_all = "snake_case")]
        pub enum Allowance {
            $($(#[$doc])* $variant,)*
        }

        impl Allowance {
            /// Every allowance, the narrowest first.
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            /// The name of the method of [`Contract`] that grants it.
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => stringify!($name),)*
                }
            }
        }

        impl Contract {
            $($(#[$doc])*
            #[must_use]
            pub const fn $name(mut self) -> Self {
                self.$name = true;
                self
            })*

            pub(crate) fn with(self, allowances: &[Allowance]) -> Self {
                allowances.iter().fold(self, |contract, allowance| match allowance {
                    $(Allowance::$variant => contract.$name(),)*
                })
            }
        }
    };
}

allowances! {
    /// A push that overlaps another call may say "full" though there is room.
    SpuriousFull spurious_full;
    /// A pop that overlaps another call may say "empty" though an item is queued.
    SpuriousEmpty spurious_empty;
    /// `len` and its kin may give any answer within the capacity while they overlap another call.
    ApproximateLen approximate_len;
    /// Once the last producer is dropped, pops drain the queue and then say "closed".
    ClosesWithoutProducers closes_without_producers;
    /// Once the last consumer is dropped, pushes say "closed".
    ClosesWithoutConsumers closes_without_consumers;
    /// An explicit close drops what is queued, instead of letting consumers drain it.
    CloseDiscards close_discards;
    /// Dropping a pop future that has been polled may lose one item.
    CancelMayLose cancel_may_lose;
    /// When one item's `Drop` panics, others may be leaked. None may be dropped twice.
    MayLeakOnPanic may_leak_on_panic;
    /// A push gives up a slot that is still being read. So once calls have overlapped or a read
    /// guard has been held, the queue may be full early, and `len` may count the skipped slots.
    SkipsBusySlots skips_busy_slots;
}

impl Contract {
    /// A linearizable FIFO queue that holds exactly the capacity asked for, from 1 up. It has as
    /// many producers and consumers as can be cloned, dropping them closes nothing, cancelling
    /// loses nothing, and every item is dropped exactly once.
    pub const STRICT: Self = Self {
        sizing: Sizing::Asked(|capacity| (capacity > 0).then_some(Room::Items(capacity))),
        max_producers: usize::MAX,
        max_consumers: usize::MAX,
        overflow: Overflow::Wait,
        closes_without_producers: false,
        closes_without_consumers: false,
        close_discards: false,
        spurious_full: false,
        spurious_empty: false,
        skips_busy_slots: false,
        approximate_len: false,
        cancel_may_lose: false,
        may_leak_on_panic: false,
        room_per_producer: 0,
        drops_items_with_consumers: false,
        drops_items_promptly: false,
    };

    /// The real room for each capacity asked for, or none where that capacity is not supported.
    #[must_use]
    pub const fn capacity(mut self, room: fn(usize) -> Option<Room>) -> Self {
        self.sizing = Sizing::Asked(room);
        self
    }

    /// Capacity 0 is supported, and makes a rendezvous channel.
    #[must_use]
    pub const fn rendezvous_at_zero(self) -> Self {
        self.capacity(|capacity| {
            Some(if capacity == 0 { Room::Rendezvous } else { Room::Items(capacity) })
        })
    }

    /// The queue's type fixes how many items it holds.
    #[must_use]
    pub const fn fixed_capacity(mut self, items: usize) -> Self {
        self.sizing = Sizing::Fixed(Room::Items(items));
        self
    }

    /// The queue is never full.
    #[must_use]
    pub const fn unbounded(mut self) -> Self {
        self.sizing = Sizing::Fixed(Room::Unbounded);
        self
    }

    /// Each producer after the first may add room for this many items, as in a channel that keeps
    /// a slot for every sender. A push may use that room, or be refused.
    #[must_use]
    pub const fn room_per_producer(mut self, items: usize) -> Self {
        self.room_per_producer = items;
        self
    }

    /// A further promise: dropping the last consumer closes the queue and drops what is queued,
    /// though producers remain. A sender that waits for a reply inside an item relies on this.
    #[must_use]
    pub const fn drops_items_with_consumers(mut self) -> Self {
        self.drops_items_with_consumers = true;
        self.closes_without_consumers()
    }

    /// A further promise: the queue keeps no item, and no clone of one, after the call that
    /// popped, evicted, discarded or refused it.
    #[must_use]
    pub const fn drops_items_promptly(mut self) -> Self {
        self.drops_items_promptly = true;
        self
    }

    /// At most this many producers may exist, though they can be cloned.
    #[must_use]
    pub const fn producers(mut self, most: usize) -> Self {
        assert!(most > 0, "a queue has at least one producer");
        self.max_producers = most;
        self
    }

    /// At most this many consumers may exist, though they can be cloned.
    #[must_use]
    pub const fn consumers(mut self, most: usize) -> Self {
        assert!(most > 0, "a queue has at least one consumer");
        self.max_consumers = most;
        self
    }

    /// What every kind of push does when the queue is full.
    #[must_use]
    pub const fn overflow(mut self, overflow: Overflow) -> Self {
        self.overflow = overflow;
        self
    }

    /// Dropping the last handle of either side closes the queue, as in most channels.
    #[must_use]
    pub const fn closes_on_drop(self) -> Self {
        self.closes_without_producers().closes_without_consumers()
    }

    /// The room of a queue made with `capacity`, or none if that is not supported.
    pub fn room(&self, capacity: usize) -> Option<Room> {
        match self.sizing {
            Sizing::Asked(room) => room(capacity),
            Sizing::Fixed(room) => Some(room),
        }
    }

    /// How many items past its [`room`](Self::room) a queue with this many producers may hold.
    pub fn extra_room(&self, producers: usize) -> usize {
        self.room_per_producer.saturating_mul(producers.saturating_sub(1))
    }

    /// Whether a queue made with `capacity` can hold an item.
    pub fn holds_items(&self, capacity: usize) -> bool {
        matches!(self.room(capacity), Some(Room::Items(1..) | Room::Unbounded))
    }

    /// Those of the `wanted` capacities that are supported, or the only one that there is.
    pub fn capacities(&self, wanted: &[usize]) -> Vec<usize> {
        match self.sizing {
            Sizing::Asked(room) => {
                wanted.iter().copied().filter(|&capacity| room(capacity).is_some()).collect()
            }
            Sizing::Fixed(Room::Items(items)) => vec![items],
            Sizing::Fixed(Room::Rendezvous | Room::Unbounded) => vec![0],
        }
    }

    /// What a long history of this queue may show.
    pub fn relaxation(&self) -> Relaxation {
        Relaxation {
            spurious_full: self.spurious_full || self.skips_busy_slots,
            spurious_empty: self.spurious_empty,
        }
    }

    /// The most producers and consumers that may exist, if they can be cloned.
    pub fn most_handles(&self) -> (usize, usize) {
        (self.max_producers, self.max_consumers)
    }

    /// Whether an ordinary push evicts when the queue is full.
    pub fn evicts(&self) -> bool {
        self.overflow == Overflow::Latest
    }

    /// Whether a blocking push waits when the queue is full.
    pub fn waits_for_room(&self) -> bool {
        self.overflow == Overflow::Wait
    }
}
