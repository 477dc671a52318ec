//! Telling an execution as a sequence of steps.

use super::{Event, EventKind, Graph};
use crate::{EventId, LocationId, Pick, StoreId};

/// An order in which to tell the events of a graph, with few switches between threads.
pub struct Interleaving {
    /// Every event, once. Each comes after the events that it depends on.
    pub order: Vec<EventId>,
    /// The accesses that this order does not explain: a load of a store that had been overwritten, or
    /// a store that took effect before one that is told earlier. It is empty exactly if the
    /// execution is sequentially consistent.
    pub out_of_order: Vec<EventId>,
}

impl Interleaving {
    /// Tells the event that ran last at the end, unless that would change what some access reads.
    pub fn end_with_the_last_event(&mut self, graph: &Graph) {
        let is_last = |id: &EventId| id.index() + 1 == graph.events.len();
        let Some(position) = self.order.iter().position(is_last) else { return };
        let last = graph.event(self.order[position]);
        let mut later = self.order[position + 1..].iter().map(|&id| graph.event(id));
        if later
            .all(|event| event.location != last.location || event.wrote.or(last.wrote).is_none())
        {
            self.order[position..].rotate_left(1);
        }
    }
}

struct Sorter<'a> {
    graph: &'a Graph,
    is_told: Vec<bool>,
    /// For each store, how many loads of it are still to be told.
    loads_left: Vec<u32>,
    /// For each location, the rank of the latest store told.
    latest: Vec<u32>,
}

impl Graph {
    /// Whether each access read or followed the store that was the latest when it ran.
    pub(super) fn ran_in_order(&self) -> bool {
        let mut accesses = self.events.iter().filter(|event| event.location.is_some());
        accesses.all(|access| Pick::decode(access.choice).age == 0)
    }

    /// Puts the events in an order that explains as many of them as it can.
    pub fn interleaving(&self) -> Interleaving {
        let mut sorter = Sorter {
            graph: self,
            is_told: vec![false; self.events.len()],
            loads_left: vec![0; self.stores.len()],
            latest: vec![0; self.location_count()],
        };
        let mut queues = vec![Vec::new(); self.frontiers.len()];
        for (index, event) in self.events.iter().enumerate().rev() {
            queues[event.thread().index()].push(EventId::new(index));
            if let Some(read) = loaded(event) {
                sorter.loads_left[read.index()] += 1;
            }
        }
        let mut told = Interleaving { order: Vec::new(), out_of_order: Vec::new() };
        let mut thread = 0;
        loop {
            let heads = || queues.iter().filter_map(|queue| queue.last().copied());
            let fits = |id: &EventId| sorter.fits(self.event(*id));
            let own = queues.get(thread).and_then(|queue| queue.last().copied()).filter(fits);
            // The event that ran first can always be told.
            let Some(id) = own.or_else(|| heads().filter(fits).min()).or_else(|| heads().min())
            else {
                return told;
            };
            thread = self.event(id).thread().index();
            queues[thread].pop();
            told.order.push(id);
            if !sorter.tell(id) {
                told.out_of_order.push(id);
            }
        }
    }
}

impl Sorter<'_> {
    /// Whether telling it now leaves every other event explainable.
    fn fits(&self, event: &Event) -> bool {
        let overwrites_in_turn = |(location, wrote): (LocationId, StoreId)| {
            let before = self.graph.store(wrote).rank - 1;
            let overwritten = self.graph.location(location).stores[before as usize];
            let latest = self.latest[location.index()];
            latest > before || (latest == before && self.loads_left[overwritten.index()] == 0)
        };
        event.source.is_none_or(|source| self.is_told[source.index()])
            && event.location.zip(event.wrote).is_none_or(overwrites_in_turn)
    }

    /// Gives whether the order so far explains it.
    fn tell(&mut self, id: EventId) -> bool {
        let event = self.graph.event(id);
        self.is_told[id.index()] = true;
        if let Some(read) = loaded(event) {
            self.loads_left[read.index()] -= 1;
        }
        let Some((location, store)) = event.location.zip(event.wrote.or(loaded(event))) else {
            return true;
        };
        let (rank, latest) = (self.graph.store(store).rank, &mut self.latest[location.index()]);
        *latest = rank.max(*latest);
        rank == *latest
    }
}

fn loaded(event: &Event) -> Option<StoreId> {
    event.read.filter(|_| event.kind == EventKind::Load)
}
