//! RC11's rule for SeqCst: the partial order `psc` on SeqCst accesses and fences has no cycle.
//!
//! Lahav et al., "Repairing sequential consistency in C/C++11" (PLDI 2017), define it:
//!
//! ```text
//! scb = po | po≠loc; hb; po≠loc | hb on one location | mo | rb
//! psc = (SC | fence; hb?); scb; (SC | hb?; fence)  |  fence; (hb | hb; eco; hb); fence
//! ```
//!
//! `psc` includes program order, so the predecessors of an event are a prefix of each thread's
//! SeqCst events, and one time for each thread describes them.

use super::{Event, EventKind, Graph};
use crate::planted::{self, Fault};
use crate::{Access, EventId, Order, Pick, ThreadId, View};

impl Graph {
    /// Whether the graph stays consistent if the thread makes this access. It is so now.
    pub(crate) fn seq_cst_allows(&mut self, thread: ThreadId, access: &Access, pick: Pick) -> bool {
        // An event that no store follows has no successor in `psc`.
        if pick.age == 0 || self.seq_cst_events == 0 {
            return true;
        }
        // Nor has one that is not SeqCst and follows no SeqCst fence.
        self.is_acyclic_with(thread, access, pick, |graph, event| {
            let mut fences = graph.seq_cst_fences.iter().rev().map(|fence| graph.event(fence.0));
            event.order == Order::SeqCst
                || fences.any(|fence| graph.clocks.holds(event.view, fence.view))
        })
    }

    /// Whether the graph with this access is consistent, whether or not it is so now.
    pub(crate) fn is_consistent_with(
        &mut self,
        thread: ThreadId,
        access: &Access,
        pick: Pick,
    ) -> bool {
        self.seq_cst_events == 0 || self.is_acyclic_with(thread, access, pick, |_, _| true)
    }

    fn is_acyclic_with(
        &mut self,
        thread: ThreadId,
        access: &Access,
        pick: Pick,
        needs_a_look: impl FnOnce(&Self, &Event) -> bool,
    ) -> bool {
        let before = self.frontiers[thread.index()];
        let id = self.add_access(thread, access, pick);
        let needs_a_look = self.seq_cst_events >= 2
            && needs_a_look(self, self.event(id))
            && !planted::is(Fault::SeqCstIsNotChecked);
        let is_acyclic = !needs_a_look || Psc::new(self).is_acyclic();
        if needs_a_look {
            self.events_examined += (self.events.len() * (4 + self.seq_cst_events / 2)) as u64;
        }
        self.pop(before);
        is_acyclic
    }
}

/// An access, with its place in the extended coherence order `eco` of its location.
#[derive(Clone, Copy)]
struct Placed {
    id: EventId,
    location: usize,
    /// Even for a write, and odd for a read of the write before it.
    place: u32,
}

struct Psc<'a> {
    graph: &'a Graph,
    /// Sorted by location.
    accesses: Vec<Placed>,
    /// The SeqCst events.
    ordered: Vec<EventId>,
    /// For each event, its thread's next one.
    next: Vec<Option<EventId>>,
}

impl<'a> Psc<'a> {
    fn new(graph: &'a Graph) -> Self {
        let count = graph.events.len();
        let (mut accesses, mut ordered) = (Vec::with_capacity(count), Vec::new());
        let mut next = vec![None; count];
        for (index, event) in graph.events.iter().enumerate() {
            let id = EventId::new(index);
            if let Some(location) = event.location.filter(|_| event.kind != EventKind::Wait) {
                accesses.push(Placed {
                    id,
                    location: location.index(),
                    place: place(graph, event),
                });
            }
            if event.order == Order::SeqCst {
                ordered.push(id);
            }
            if let Some(previous) = event.previous {
                next[previous.index()] = Some(id);
            }
        }
        accesses.sort_unstable_by_key(|access| access.location);
        Self { graph, accesses, ordered, next }
    }

    /// Takes out events whose predecessors are all out, until none is left or none can go.
    fn is_acyclic(&self) -> bool {
        let mut left = self.ordered.clone();
        let mut fenced = vec![0; self.graph.frontiers.len()];
        loop {
            let count = left.len();
            let mut stuck = vec![false; fenced.len()];
            let mut index = 0;
            while let Some(&id) = left.get(index) {
                let thread = self.graph.event(id).thread().index();
                stuck[thread] = stuck[thread] || self.has_predecessor(id, &left, &mut fenced);
                if stuck[thread] {
                    index += 1;
                } else {
                    left.remove(index);
                }
            }
            if left.is_empty() || left.len() == count {
                return left.is_empty();
            }
        }
    }

    fn has_predecessor(&self, id: EventId, left: &[EventId], fenced: &mut [u32]) -> bool {
        let graph = self.graph;
        let event = graph.event(id);
        let others = left.iter().copied().filter(|&a| graph.event(a).thread() != event.thread());
        let is_fence = |a: &EventId| graph.event(*a).kind == EventKind::Fence;
        if others.clone().any(|a| !is_fence(&a) && self.access_precedes(a, event)) {
            return true;
        }
        let mut fences = others.filter(is_fence).map(|a| graph.event(a)).peekable();
        if fences.peek().is_some() {
            self.fences_before(event, fenced);
        }
        fences.any(|fence| fence.view.time() <= fenced[fence.thread().index()])
    }

    /// Whether `psc` leads directly from the access `id` to `to`, which is on another thread.
    fn access_precedes(&self, id: EventId, to: &Event) -> bool {
        let graph = self.graph;
        let from = graph.event(id);
        let from_place = place(graph, from);
        let reaches = |other: &Event, other_place: u32| {
            (other.wrote.is_some() && from_place < other_place) || self.is_before(from, other)
        };
        if to.kind == EventKind::Fence {
            return self.next[id.index()].is_some_and(|next| self.is_before(graph.event(next), to))
                || self.on_location_of(from).iter().any(|access| {
                    let other = graph.event(access.id);
                    access.id != id && self.is_before(other, to) && reaches(other, access.place)
                });
        }
        if from.location == to.location && reaches(to, place(graph, to)) {
            return true;
        }
        let after = std::iter::successors(Some(id), |id| self.next[id.index()]);
        let before = std::iter::successors(to.previous, |&id| graph.event(id).previous);
        let after = after.map(|id| graph.event(id)).find(|next| next.location != from.location);
        let before = before.map(|id| graph.event(id)).find(|last| last.location != to.location);
        after.zip(before).is_some_and(|(after, before)| self.is_before(after, before))
    }

    /// Sets each thread's time up to which `psc` leads directly from its fences to `to`.
    fn fences_before(&self, to: &Event, times: &mut [u32]) {
        let graph = self.graph;
        times.fill(0);
        let mut include = |view: View| {
            for (thread, time) in times.iter_mut().enumerate() {
                *time = (*time).max(graph.clocks.get(view, ThreadId(thread as u16)));
            }
        };
        if to.kind == EventKind::Fence {
            include(to.view);
            for group in self.accesses.chunk_by(|a, b| a.location == b.location) {
                let seen = group.iter().filter(|access| self.is_before(graph.event(access.id), to));
                let last = seen.map(|access| access.place).max().unwrap_or(0);
                let earlier = group.iter().filter(|access| access.place < last);
                earlier.for_each(|access| include(graph.event(access.id).view));
            }
            return;
        }
        include(to.previous.map_or(View::EMPTY, |id| graph.event(id).view));
        let to_place = place(graph, to);
        for access in self.on_location_of(to) {
            let other = graph.event(access.id);
            let overwritten = to.wrote.is_some() && access.place < to_place;
            if overwritten || (other.thread() != to.thread() && self.is_before(other, to)) {
                include(other.view);
            }
        }
    }

    fn on_location_of(&self, event: &Event) -> &[Placed] {
        let location = event.location.expect("an access has a location").index();
        let start = self.accesses.partition_point(|access| access.location < location);
        let end = self.accesses.partition_point(|access| access.location <= location);
        &self.accesses[start..end]
    }

    /// Whether `a` happens before `b`, or is `b`.
    fn is_before(&self, a: &Event, b: &Event) -> bool {
        self.graph.clocks.holds(b.view, a.view)
    }
}

fn place(graph: &Graph, access: &Event) -> u32 {
    match (access.wrote, access.read) {
        (Some(wrote), _) => 2 * graph.store(wrote).rank,
        (None, read) => 2 * graph.store(read.expect("an access reads or writes")).rank + 1,
    }
}
