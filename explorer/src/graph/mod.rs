//! An execution as a graph: events, the store that each load read, and the order of the stores.

mod build;
mod coherence;
mod interleaving;
mod precedence;
mod seq_cst;

pub use interleaving::Interleaving;
pub use precedence::Precedence;

use crate::clock::Clocks;
use crate::{EventId, LocationId, Order, Pick, StoreId, ThreadId, View};

/// The kinds of event.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EventKind {
    /// A load, or an exchange that failed.
    Load,
    /// A store.
    Store,
    /// A read-modify-write that wrote.
    Update,
    /// An attempt to take something that was not free.
    Wait,
    /// A fence.
    Fence,
    /// The creation of a thread.
    Spawn,
    /// A choice that the environment makes, such as a spurious wake-up.
    Choice,
    /// A point that another thread may wait for, such as the end of a thread.
    Signal,
    /// The point from which another thread's event happens before this thread's.
    Join,
    /// A step that does nothing but let other threads run first.
    Pause,
}

/// One step of one thread.
#[derive(Clone, Copy, Debug)]
pub struct Event {
    /// What it is.
    pub kind: EventKind,
    /// The ordering of an access or a fence.
    pub order: Order,
    /// The location of an access.
    pub location: Option<LocationId>,
    /// The store that it read.
    pub read: Option<StoreId>,
    /// The store that it made.
    pub wrote: Option<StoreId>,
    /// The event, usually of another thread, that it read from or joined.
    pub source: Option<EventId>,
    /// The same thread's event before it.
    pub previous: Option<EventId>,
    /// The outcome that the strategy picked; for a spawn, the new thread.
    pub(crate) choice: u32,
    pub(crate) view: View,
    /// The next of the first reads, one for each thread, of the store that it read.
    next_reader: Option<EventId>,
    pub(crate) earlier_read: Option<EventId>,
}

impl Event {
    /// The thread that made it.
    #[inline]
    pub fn thread(&self) -> ThreadId {
        self.view.owner()
    }

    /// Its time in its thread.
    pub fn time(&self) -> u32 {
        self.view.time()
    }

    /// What happens before it.
    pub fn view(&self) -> View {
        self.view
    }

    /// Whether it is a spurious failure of a weak exchange, or a choice other than the first.
    pub fn is_unusual(&self) -> bool {
        match self.kind {
            EventKind::Load => Pick::decode(self.choice).spurious,
            EventKind::Choice => self.choice != 0,
            _ => false,
        }
    }
}

/// One value in a location's modification order.
#[derive(Clone, Copy, Debug)]
pub struct Store {
    /// The value.
    pub value: u64,
    /// The event that wrote it. A location's first value has none.
    pub event: Option<EventId>,
    /// Its place in the modification order.
    pub(crate) rank: u32,
    /// What a load that acquires it learns.
    message: View,
    first_reader: Option<EventId>,
    pub(crate) is_update: bool,
    /// Whether it was made in a turn of a loop that left everything as it was.
    pub(crate) is_idle: bool,
}

#[derive(Default)]
pub(crate) struct Location {
    pub(crate) stores: Vec<StoreId>,
    pub(crate) last_read: Option<EventId>,
    /// Whether a thread has waited to take it.
    pub(crate) is_lock: bool,
}

/// Where a thread stands in the graph.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Frontier {
    pub(crate) view: View,
    /// What its next acquire fence learns.
    pending: View,
    /// Its view at its last release fence.
    released: View,
    pub(crate) last: Option<EventId>,
    pub(crate) events: u32,
}

/// The part of an execution that has run so far.
#[derive(Default)]
pub struct Graph {
    pub(crate) events: Vec<Event>,
    pub(crate) stores: Vec<Store>,
    /// Only the first `location_count` are in use. The others keep their memory for the next run.
    locations: Vec<Location>,
    location_count: usize,
    pub(crate) frontiers: Vec<Frontier>,
    pub(crate) clocks: Clocks,
    /// Each SeqCst fence, with all that happens before it or an earlier one.
    seq_cst_fences: Vec<(EventId, View)>,
    seq_cst_events: usize,
    pub(crate) events_examined: u64,
}

impl Graph {
    /// The events, in the order in which they ran.
    pub fn events(&self) -> &[Event] {
        &self.events
    }

    /// One event.
    #[inline]
    pub fn event(&self, id: EventId) -> &Event {
        &self.events[id.index()]
    }

    /// One store.
    #[inline]
    pub fn store(&self, id: StoreId) -> &Store {
        &self.stores[id.index()]
    }

    /// The last value in a location's modification order.
    #[inline]
    pub fn latest(&self, location: LocationId) -> u64 {
        self.store_aged(location, 0).value
    }

    /// What happens before the thread's next step.
    #[inline]
    pub fn view(&self, thread: ThreadId) -> View {
        self.frontiers[thread.index()].view
    }

    /// The time that the thread's next event will have. What it does until then shares that time.
    #[inline]
    pub fn next_time(&self, thread: ThreadId) -> u32 {
        self.view(thread).time() + 1
    }

    /// Whether what `thread` did at `time` is in the view.
    #[inline]
    pub fn has_seen(&self, view: View, thread: ThreadId, time: u32) -> bool {
        time <= self.clocks.get(view, thread) || view.owner() == thread
    }

    /// One more than the highest number of a thread.
    pub fn thread_count(&self) -> usize {
        self.frontiers.len()
    }

    /// The thread's last event.
    pub fn last_event(&self, thread: ThreadId) -> Option<EventId> {
        self.frontiers[thread.index()].last
    }

    /// How many events the thread has made.
    #[inline]
    pub fn event_count(&self, thread: ThreadId) -> u32 {
        self.frontiers[thread.index()].events
    }

    /// The thread's events after its first `skip`, the latest first.
    pub fn events_since(&self, thread: ThreadId, skip: u32) -> impl Iterator<Item = EventId> {
        let all = std::iter::successors(self.last_event(thread), |&id| self.event(id).previous);
        all.take((self.event_count(thread) - skip) as usize)
    }

    /// The same thread's events before this one, the latest first.
    pub fn events_before(&self, id: EventId) -> impl Iterator<Item = EventId> {
        std::iter::successors(self.event(id).previous, |&id| self.event(id).previous)
    }

    /// A measure of the work that a search has done on it, beside running the program.
    #[inline]
    pub fn events_examined(&self) -> u64 {
        self.events_examined
    }

    /// About how much memory the graph takes.
    pub fn size_bytes(&self) -> usize {
        size_of_val(&*self.events) + size_of_val(&*self.stores) + 4 * self.clocks.len()
    }

    pub(crate) fn clear(&mut self) {
        self.events.clear();
        self.stores.clear();
        self.frontiers.clear();
        self.clocks.clear();
        self.seq_cst_fences.clear();
        self.location_count = 0;
        (self.seq_cst_events, self.events_examined) = (0, 0);
    }

    /// Becomes a copy of the other, in the memory that it has.
    pub(crate) fn copy_from(&mut self, other: &Self) {
        self.events.clone_from(&other.events);
        self.stores.clone_from(&other.stores);
        self.frontiers.clone_from(&other.frontiers);
        self.clocks.copy_from(&other.clocks);
        self.seq_cst_fences.clone_from(&other.seq_cst_fences);
        self.location_count = other.location_count;
        let count = self.locations.len().max(other.location_count);
        self.locations.resize_with(count, Location::default);
        for (own, other) in self.locations.iter_mut().zip(&other.locations[..other.location_count])
        {
            own.stores.clone_from(&other.stores);
            (own.last_read, own.is_lock) = (other.last_read, other.is_lock);
        }
        (self.seq_cst_events, self.events_examined) = (other.seq_cst_events, other.events_examined);
    }

    #[inline]
    pub(crate) fn location(&self, id: LocationId) -> &Location {
        &self.locations[id.index()]
    }

    pub(crate) fn location_count(&self) -> usize {
        self.location_count
    }

    #[inline]
    pub(crate) fn store_aged(&self, location: LocationId, age: u32) -> &Store {
        let stores = &self.location(location).stores;
        self.store(stores[stores.len() - 1 - age as usize])
    }

    /// The stores that follow this one in modification order.
    pub fn stores_after(
        &self,
        location: LocationId,
        store: StoreId,
    ) -> impl Iterator<Item = &Store> {
        let later = &self.location(location).stores[self.store(store).rank as usize + 1..];
        later.iter().map(|&id| self.store(id))
    }

    pub(crate) fn readers(&self, store: &Store) -> impl Iterator<Item = &Event> {
        let first = store.first_reader.map(|id| self.event(id));
        std::iter::successors(first, |event| event.next_reader.map(|id| self.event(id)))
    }

    pub(crate) fn add_thread(&mut self, thread: ThreadId) {
        for unborn in self.frontiers.len()..=thread.index() {
            self.frontiers.push(Frontier {
                view: View::of_new_thread(ThreadId(unborn as u16)),
                pending: View::EMPTY,
                released: View::EMPTY,
                last: None,
                events: 0,
            });
        }
    }
}
