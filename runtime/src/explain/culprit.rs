//! The ordering that is at fault in a data race.

use explorer::{Event, EventId, EventKind, Graph, Order};

use super::Explainer;
use crate::execution::Touch;

pub(super) struct Culprit {
    pub(super) events: Vec<EventId>,
    pub(super) sentence: String,
}

impl Explainer<'_> {
    /// A load before the second access that read a store after the first. With Release and Acquire,
    /// that pair would have ordered the two.
    pub(super) fn culprit(&self, first: &Touch, second: &Touch) -> Option<Culprit> {
        let graph = self.explorer.graph();
        let follows_first = |id: EventId| {
            let event = graph.event(id);
            graph.has_seen(event.view(), first.thread, first.time)
                && (event.thread() != first.thread || event.time() >= first.time)
        };
        let is_written =
            |id: &EventId| self.notes.steps.get(id.index()).is_some_and(|note| note.size > 0);
        let is_outside_std = |id: &EventId| {
            self.symbols.caller_of_atomic(&self.notes.steps[id.index()].backtrace).is_some()
        };
        let loads = (0..graph.events().len()).rev().map(EventId::new).filter(is_written);
        let (store, load) = loads
            .filter(|&id| {
                graph.has_seen(
                    graph.view(second.thread),
                    graph.event(id).thread(),
                    graph.event(id).time(),
                )
            })
            .filter(|&id| graph.event(id).read.is_some() && !follows_first(id))
            .filter(is_outside_std)
            .find_map(|load| {
                Some((release_sequence(graph, load).find(|&id| follows_first(id))?, load))
            })?;

        let has_fence_before = |id: EventId| {
            let earlier =
                std::iter::successors(graph.event(id).previous, |&id| graph.event(id).previous);
            let mut earlier = earlier.take_while(|&id| follows_first(id)).map(|id| graph.event(id));
            earlier.any(|event| event.kind == EventKind::Fence && event.order.releases())
        };
        let releases = release_sequence(graph, load).any(|id| {
            follows_first(id) && (graph.event(id).order.releases() || has_fence_before(id))
        });
        // An update keeps the half that it has.
        let advice = |id: EventId, wanted: Order| {
            let Event { kind, order, .. } = *graph.event(id);
            let what = match kind {
                EventKind::Update => "update",
                EventKind::Store => "store",
                _ => "load",
            };
            let cure = if order == Order::Relaxed { wanted } else { Order::AcqRel };
            let place = self.symbols.describe_ordering(&self.notes.steps[id.index()].backtrace);
            (id, format!("the {order:?} {what} at {place} were {cure:?}"))
        };
        let weak_store = (!releases).then(|| advice(store, Order::Release));
        let weak_load =
            (releases || !graph.event(load).order.acquires()).then(|| advice(load, Order::Acquire));
        let (events, changes): (_, Vec<_>) = weak_store.into_iter().chain(weak_load).unzip();
        let sentence = format!("They would be ordered if {}", changes.join(" and "));
        Some(Culprit { events, sentence })
    }
}

/// The store that a load read, and those before it that updates carry on.
fn release_sequence(graph: &Graph, load: EventId) -> impl Iterator<Item = EventId> {
    std::iter::successors(graph.event(load).source, |&id| graph.event(id).source)
}
