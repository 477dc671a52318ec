//! The orderings that would forbid a stale load, or a store that takes effect out of order.

use evidence::plural;
use explorer::{Event, EventId, EventKind, Graph, Order};

use super::Explainer;
use super::culprit::Culprit;

/// How many stores, and how many events around each access, are searched for a cure.
const MOST_SEARCHED: usize = 32;

/// Among more accesses than this that are out of order, the first need have no part in the fault.
const MOST_OUT_OF_ORDER: usize = 3;

impl Explainer<'_> {
    /// Says what the first of these accesses did and, where a few orderings would forbid that, which.
    pub(super) fn cause_of_staleness(&self, out_of_order: &[EventId]) -> Option<Culprit> {
        let &stale = out_of_order.first()?;
        let graph = self.explorer.graph();
        let (event, place) = (graph.event(stale), self.place_of(stale));
        let order = event.order;
        let fact = match event.wrote {
            Some(_) => {
                format!("The {order:?} store at {place} took effect before one that ran earlier")
            }
            None => format!("The {order:?} load at {place} read a stale value"),
        };
        if out_of_order.len() > MOST_OUT_OF_ORDER {
            let others = plural(out_of_order.len() - 1, "other operation");
            let sentence = format!("{fact}, and {others} were out of order too");
            return Some(Culprit { events: Vec::new(), sentence });
        }
        let missed = || missed_stores(graph, event).take(MOST_SEARCHED);
        let by_release_and_acquire = |missed| {
            let missed = graph.event(missed);
            self.weak_link(missed.thread(), missed.time(), event.previous?)
        };
        let cure = missed()
            .find_map(by_release_and_acquire)
            .or_else(|| missed().find_map(|missed| self.store_buffering(stale, missed)));
        Some(match cure {
            Some(Culprit { events, sentence }) => {
                Culprit { events, sentence: format!("{fact}. That could not happen if {sentence}") }
            }
            None => Culprit { events: Vec::new(), sentence: fact },
        })
    }

    /// Two threads each store, and then miss the other's store. Release and Acquire allow that.
    fn store_buffering(&self, stale: EventId, missed: EventId) -> Option<Culprit> {
        let graph = self.explorer.graph();
        let thread = graph.event(missed).thread();
        let mut after_missed = (missed.index() + 1..graph.events().len())
            .map(EventId::new)
            .filter(|&id| graph.event(id).thread() == thread)
            .take(MOST_SEARCHED);
        let (own_store, their_access) = after_missed.find_map(|theirs| {
            let is_missed =
                |own: &EventId| missed_stores(graph, graph.event(theirs)).any(|it| it == *own);
            Some((graph.events_before(stale).take(MOST_SEARCHED).find(is_missed)?, theirs))
        })?;
        let pairs = [[own_store, stale], [missed, their_access]];
        let weak: Vec<_> = pairs.into_iter().filter(|&pair| !is_in_order(graph, pair)).collect();
        let events = weak.concat();
        if events.is_empty() || !events.iter().all(|&id| self.has_written_ordering(id)) {
            return None;
        }
        let gap = |&[store, next]: &[EventId; 2]| {
            let what = if graph.event(next).wrote.is_some() { "store" } else { "load" };
            let (store, next) = (self.place_of(store), self.place_of(next));
            format!("between the store at {store} and the {what} at {next}")
        };
        let gaps: Vec<String> = weak.iter().map(gap).collect();
        let sentence = format!("there were a SeqCst fence {}", gaps.join(", and another "));
        Some(Culprit { events, sentence })
    }
}

/// The other threads' stores that follow, in modification order, what the event read or wrote.
fn missed_stores<'a>(graph: &'a Graph, event: &'a Event) -> impl Iterator<Item = EventId> {
    let accessed = event.location.zip(event.wrote.or(event.read));
    let later =
        accessed.into_iter().flat_map(|(location, store)| graph.stores_after(location, store));
    later.filter_map(|store| store.event).filter(|&id| graph.event(id).thread() != event.thread())
}

/// Whether two accesses of one thread are both SeqCst, or have such a fence between them.
fn is_in_order(graph: &Graph, pair @ [first, second]: [EventId; 2]) -> bool {
    let is_seq_cst = |id: EventId| graph.event(id).order == Order::SeqCst;
    let mut between = graph.events_before(second).take_while(|&id| id != first);
    pair.into_iter().all(is_seq_cst)
        || between.any(|id| graph.event(id).kind == EventKind::Fence && is_seq_cst(id))
}
