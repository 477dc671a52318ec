//! Adding events to a graph, with the happens-before that they create, and taking them back.

use super::{Event, EventKind, Frontier, Graph, Location, Store};
use crate::access::Effect;
use crate::planted::{self, Fault};
use crate::{Access, EventId, LocationId, Operation, Order, Pick, StoreId, ThreadId, View};

impl Graph {
    pub(crate) fn add_location(&mut self, value: u64) -> LocationId {
        if self.locations.len() == self.location_count {
            self.locations.push(Location::default());
        }
        let location = &mut self.locations[self.location_count];
        location.stores.clear();
        location.stores.push(StoreId::new(self.stores.len()));
        (location.last_read, location.is_lock) = (None, false);
        self.stores.push(Store {
            value,
            event: None,
            rank: 0,
            message: View::EMPTY,
            first_reader: None,
            is_update: false,
            is_idle: false,
        });
        self.location_count += 1;
        LocationId::new(self.location_count - 1)
    }

    /// Adds an event that touches no location.
    #[inline]
    pub(crate) fn add(
        &mut self,
        thread: ThreadId,
        kind: EventKind,
        order: Order,
        choice: u32,
    ) -> EventId {
        let id = EventId::new(self.events.len());
        let frontier = &mut self.frontiers[thread.index()];
        frontier.view = frontier.view.at(frontier.view.time() + 1);
        frontier.events += 1;
        self.seq_cst_events += usize::from(order == Order::SeqCst);
        self.events.push(Event {
            kind,
            order,
            location: None,
            read: None,
            wrote: None,
            source: None,
            previous: frontier.last.replace(id),
            choice,
            view: frontier.view,
            next_reader: None,
            earlier_read: None,
        });
        id
    }

    pub(crate) fn add_join(&mut self, thread: ThreadId, source: EventId) -> EventId {
        self.acquire(thread, self.event(source).view);
        let id = self.add(thread, EventKind::Join, Order::Relaxed, 0);
        self.events[id.index()].source = Some(source);
        id
    }

    pub(crate) fn add_fence(&mut self, thread: ThreadId, order: Order) -> EventId {
        if order.acquires() && !planted::is(Fault::FencesDoNotAcquire) {
            self.acquire(thread, self.frontiers[thread.index()].pending);
        }
        let id = self.add(thread, EventKind::Fence, order, 0);
        let frontier = &mut self.frontiers[thread.index()];
        if order.releases() {
            frontier.released = frontier.view;
        }
        if order == Order::SeqCst {
            let earlier = self.seq_cst_fences.last().map_or(View::EMPTY, |fence| fence.1);
            self.seq_cst_fences.push((id, self.clocks.union(earlier, frontier.view)));
        }
        id
    }

    #[inline]
    pub(crate) fn add_access(&mut self, thread: ThreadId, access: &Access, pick: Pick) -> EventId {
        let stores = &self.location(access.location).stores;
        let found_id = stores[stores.len() - 1 - pick.age as usize];
        let found = *self.store(found_id);
        let effect = access.operation.effect(found.value, pick.spurious);
        let (kind, order) = match (effect, access.operation) {
            (Effect::Reads, Operation::Exchange { failure, .. }) => (EventKind::Load, failure),
            (Effect::Reads, _) => (EventKind::Load, access.order),
            (Effect::Writes(_), _) => (EventKind::Store, access.order),
            (Effect::Updates(_), _) => (EventKind::Update, access.order),
            (Effect::Waits, _) => (EventKind::Wait, Order::Relaxed),
        };
        if matches!(kind, EventKind::Load | EventKind::Update) {
            if order.acquires() {
                self.acquire(thread, found.message);
            } else {
                let frontier = &mut self.frontiers[thread.index()];
                frontier.pending = self.clocks.union(frontier.pending, found.message);
            }
        }
        let id = self.add(thread, kind, order, pick.encode());
        self.events[id.index()].location = Some(access.location);
        if let Operation::Take { .. } = access.operation {
            self.locations[access.location.index()].is_lock = true;
        }
        if kind != EventKind::Store {
            self.link_read(id, access.location, found_id);
        }
        if let Effect::Writes(value) | Effect::Updates(value) = effect {
            let frontier = &self.frontiers[thread.index()];
            let own = if order.releases() { frontier.view } else { frontier.released };
            let is_update = kind == EventKind::Update;
            // Only an update carries on the release sequence of the store before it.
            let carries_on = is_update || planted::is(Fault::StoresContinueReleaseSequences);
            let message = if carries_on { self.clocks.union(own, found.message) } else { own };
            let (event, rank) = (Some(id), found.rank + 1);
            let store = Store {
                value,
                event,
                rank,
                message,
                first_reader: None,
                is_update,
                is_idle: false,
            };
            let store_id = StoreId::new(self.stores.len());
            self.stores.push(store);
            self.events[id.index()].wrote = Some(store_id);
            self.locations[access.location.index()].stores.insert(rank as usize, store_id);
            self.renumber(access.location, rank + 1);
        }
        id
    }

    /// Takes back the last event. `before` is where its thread stood before it.
    pub(crate) fn pop(&mut self, before: Frontier) {
        let event = self.events.pop().expect("there is an event to take back");
        let id = EventId::new(self.events.len());
        self.frontiers[event.thread().index()] = before;
        self.seq_cst_events -= usize::from(event.order == Order::SeqCst);
        self.seq_cst_fences.pop_if(|fence| fence.0 == id);
        let Some(location) = event.location else { return };
        if let Some(wrote) = event.wrote {
            let rank = self.store(wrote).rank;
            self.locations[location.index()].stores.remove(rank as usize);
            self.renumber(location, rank);
        }
        if let Some(read) = event.read {
            self.locations[location.index()].last_read = event.earlier_read;
            let store = &mut self.stores[read.index()];
            if store.first_reader == Some(id) {
                store.first_reader = event.next_reader;
            }
        }
    }

    #[inline]
    fn acquire(&mut self, thread: ThreadId, message: View) {
        let frontier = &mut self.frontiers[thread.index()];
        frontier.view = self.clocks.learn(frontier.view, message);
    }

    #[inline]
    fn link_read(&mut self, id: EventId, location: LocationId, store: StoreId) {
        let thread = self.event(id).thread();
        let is_first = self.readers(self.store(store)).all(|reader| reader.thread() != thread);
        let event = &mut self.events[id.index()];
        event.read = Some(store);
        event.earlier_read = self.locations[location.index()].last_read.replace(id);
        let store = &mut self.stores[store.index()];
        event.source = store.event;
        if is_first {
            event.next_reader = store.first_reader.replace(id);
        }
    }

    #[inline]
    fn renumber(&mut self, location: LocationId, from: u32) {
        let stores = &self.locations[location.index()].stores;
        for (rank, id) in stores.iter().enumerate().skip(from as usize) {
            self.stores[id.index()].rank = rank as u32;
        }
    }
}
