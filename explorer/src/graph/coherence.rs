//! How old a store an access may read or follow.

use super::{Graph, Store};
use crate::planted::{self, Fault};
use crate::{Access, EventId, LocationId, Operation, Order, Pick, ThreadId, View};

/// How many SeqCst fences are searched for one that happens before an access. Past that, the oldest
/// of them stands in, which forbids more and so is safe.
const FENCES_SEARCHED: usize = 32;

impl Graph {
    /// Whether the view holds the store's write, or a read of it.
    fn knows(&self, view: View, store: &Store) -> bool {
        store.event.is_none_or(|id| self.clocks.holds(view, self.event(id).view))
            || (self.readers(store).any(|reader| self.clocks.holds(view, reader.view))
                && !planted::is(Fault::LoadsDoNotConstrainCoherence))
    }

    fn newest_first(&self, location: LocationId) -> impl Iterator<Item = &Store> {
        self.location(location).stores.iter().rev().map(|&id| self.store(id))
    }

    /// The age of the oldest store that coherence lets an access with this view read or follow.
    pub(crate) fn oldest_coherent(&self, view: View, location: LocationId) -> u32 {
        let known = self.newest_first(location).position(|store| self.knows(view, store));
        known.expect("every view knows the first value") as u32
    }

    /// Whether the access can have this outcome without coming between an update and its source.
    pub(crate) fn keeps_updates_atomic(&self, access: &Access, pick: Pick) -> bool {
        let found = self.store_aged(access.location, pick.age).value;
        pick.age == 0
            || planted::is(Fault::UpdatesAreNotAtomic)
            || !access.operation.effect(found, pick.spurious).writes()
            || !self.store_aged(access.location, pick.age - 1).is_update
    }

    /// Whether coherence lets the thread read the store that this event of its own read, once more.
    pub fn can_read_again(&self, read: EventId) -> bool {
        let event = self.event(read);
        event.location.zip(event.read).is_none_or(|(location, store)| {
            let view = self.view(event.thread());
            !self.stores_after(location, store).any(|later| self.knows(view, later))
        })
    }

    /// The age, at most `limit`, of the oldest store that the access may read or follow if the order
    /// of SeqCst events is the one in which they ran. Stores before event `settled` hide older ones.
    ///
    /// This needs no search for a cycle. Every such execution is consistent, and nearly every
    /// consistent execution can be run in such an order.
    pub(crate) fn oldest_in_running_order(
        &self,
        thread: ThreadId,
        access: &Access,
        settled: usize,
        limit: u32,
    ) -> u32 {
        if matches!(access.operation, Operation::Take { .. }) {
            return 0;
        }
        let view = self.view(thread);
        let is_seq_cst = access.order == Order::SeqCst
            || matches!(access.operation, Operation::Exchange { failure: Order::SeqCst, .. });
        let mut fences = self.seq_cst_fences.iter().rev().enumerate();
        let fence = fences.find(|(skipped, (id, _))| {
            is_seq_cst
                || *skipped == FENCES_SEARCHED
                || self.clocks.holds(view, self.event(*id).view)
        });
        let (fence, fenced) = fence.map_or((0, View::EMPTY), |(_, (id, all))| (id.index(), *all));
        let hides_older = |store: &Store| {
            let Some(id) = store.event else { return true };
            let written_in_order = self.event(id).order == Order::SeqCst;
            id.index() < settled
                || self.knows(view, store)
                || (self.knows(fenced, store) && !planted::is(Fault::SamplingIgnoresSeqCstFences))
                || (written_in_order && (is_seq_cst || id.index() < fence))
        };
        let stores = self.newest_first(access.location).take(limit as usize);
        stores.take_while(|store| !hides_older(store)).count() as u32
    }
}
