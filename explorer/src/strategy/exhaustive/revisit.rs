//! Which earlier loads a new store may be read by.

use super::{Exhaustive, Fork};
use crate::planted::{self, Fault};
use crate::{Event, EventId, EventKind, Graph, LocationId, ThreadId, View};

impl Exhaustive {
    /// Notes the revisits of a plain store, which may follow stores up to the age `oldest`.
    pub(super) fn revisit_with_store(
        &mut self,
        graph: &Graph,
        thread: ThreadId,
        location: LocationId,
        oldest: u32,
    ) {
        let stores = &graph.location(location).stores;
        for load in self.revisitable(graph, thread, location, None) {
            for age in 0..=oldest.min(oldest_for(graph, load, location)) {
                let follows = graph.store_aged(location, age);
                let next = age.checked_sub(1).map(|age| graph.store_aged(location, age));
                if self.is_kept(graph, follows.event, load)
                    && !next
                        .is_some_and(|next| next.is_update && self.is_kept(graph, next.event, load))
                {
                    let follows = stores[follows.rank as usize].index() as u32;
                    self.note(thread, Fork::Revisit { load, follows, source: None });
                }
            }
        }
    }

    /// Notes the revisits of an update that reads the store of this age.
    pub(super) fn revisit_with_update(
        &mut self,
        graph: &Graph,
        thread: ThreadId,
        location: LocationId,
        age: u32,
    ) {
        let read = graph.store_aged(location, age);
        let next = age.checked_sub(1).map(|age| graph.store_aged(location, age));
        let rival = next.filter(|next| next.is_update);
        for load in self.revisitable(graph, thread, location, read.event) {
            if age <= oldest_for(graph, load, location)
                && !rival.is_some_and(|rival| self.is_kept(graph, rival.event, load))
            {
                let follows = graph.location(location).stores[read.rank as usize].index() as u32;
                self.note(thread, Fork::Revisit { load, follows, source: read.event });
            }
        }
    }

    /// The loads that the thread's next write, which reads from `source`, may revisit.
    ///
    /// A revisit removes the events that were added after the load, except those that the write
    /// depends on. It is made only if the load and all that is removed went their usual way.
    fn revisitable(
        &mut self,
        graph: &Graph,
        thread: ThreadId,
        location: LocationId,
        source: Option<EventId>,
    ) -> Vec<EventId> {
        let view = graph.view(thread);
        let last = graph.location(location).last_read;
        let mut loads: Vec<EventId> =
            std::iter::successors(last, |&id| graph.event(id).earlier_read)
                .inspect(|_| self.events_examined += 1)
                .filter(|&id| graph.event(id).kind != EventKind::Wait && Some(id) != source)
                .filter(|&id| !graph.clocks.holds(view, graph.event(id).view))
                .collect();
        if loads.is_empty() {
            return loads;
        }
        self.events_examined += graph.events().len() as u64;
        let depends = graph.events().iter().map(|event| (event.thread(), event.source));
        find_prefix(&mut self.prefix, depends, |id| graph.event(id).thread(), thread, source);
        loads.retain(|&id| !self.is_in_prefix(graph, id));
        let Some(earliest) = loads.iter().map(|id| self.stamps[id.index()]).min() else {
            return loads;
        };
        let mut barrier = 0;
        for (index, event) in graph.events().iter().enumerate().rev() {
            let (id, stamp) = (EventId::new(index), self.stamps[index]);
            // A store that has revisited a load cannot be removed.
            if let Some(source) = event.source.filter(|source| self.stamps[source.index()] > stamp)
                && !self.is_in_prefix(graph, source)
            {
                barrier = barrier.max(self.stamps[source.index()]);
            }
            if stamp >= earliest.max(barrier)
                && !self.is_in_prefix(graph, id)
                && !self.is_maximal(graph, event, stamp)
            {
                barrier = stamp;
            }
        }
        loads.retain(|id| self.stamps[id.index()] > barrier);
        loads
    }

    /// Whether the event is as it would be if it were added, the usual way, to the events before it
    /// and those that the new write depends on.
    fn is_maximal(&self, graph: &Graph, event: &Event, stamp: u32) -> bool {
        // A waiting thread tries again after each later store, and is not revisited by them.
        if event.kind == EventKind::Wait || planted::is(Fault::RevisitsIgnoreMaximality) {
            return true;
        }
        !event.is_unusual()
            && event.location.zip(event.wrote.or(event.read)).is_none_or(|(location, store)| {
                let mut later = graph.stores_after(location, store).filter_map(|later| later.event);
                !later.any(|id| self.stamps[id.index()] < stamp || self.is_in_prefix(graph, id))
            })
    }

    fn is_in_prefix(&self, graph: &Graph, id: EventId) -> bool {
        is_in(&self.prefix, graph.event(id).thread(), id.index())
    }

    /// Whether a store with this writer stays when `load` is revisited.
    fn is_kept(&self, graph: &Graph, writer: Option<EventId>, load: EventId) -> bool {
        writer.is_none_or(|id| {
            self.stamps[id.index()] < self.stamps[load.index()] || self.is_in_prefix(graph, id)
        })
    }
}

/// The age of the oldest store that coherence lets the load read.
fn oldest_for(graph: &Graph, load: EventId, location: LocationId) -> u32 {
    let view = graph.event(load).previous.map_or(View::EMPTY, |id| graph.event(id).view);
    graph.oldest_coherent(view, location)
}

pub(super) fn is_in(prefix: &[u32], thread: ThreadId, index: usize) -> bool {
    prefix.get(thread.index()).is_some_and(|&count| index < count as usize)
}

/// Finds what a new event of `thread` that reads from `source` depends on, among `events`, each given
/// by its thread and its own source.
pub(super) fn find_prefix(
    prefix: &mut Vec<u32>,
    events: impl DoubleEndedIterator<Item = (ThreadId, Option<EventId>)> + ExactSizeIterator,
    thread_of: impl Fn(EventId) -> ThreadId,
    thread: ThreadId,
    source: Option<EventId>,
) {
    fn include(prefix: &mut Vec<u32>, thread: ThreadId, count: usize) {
        if prefix.len() <= thread.index() {
            prefix.resize(thread.index() + 1, 0);
        }
        prefix[thread.index()] = prefix[thread.index()].max(count as u32);
    }
    prefix.clear();
    include(prefix, thread, events.len());
    if let Some(source) = source {
        include(prefix, thread_of(source), source.index() + 1);
    }
    for (index, (thread, source)) in events.enumerate().rev() {
        if let Some(source) = source.filter(|_| is_in(prefix, thread, index)) {
            include(prefix, thread_of(source), source.index() + 1);
        }
    }
}
