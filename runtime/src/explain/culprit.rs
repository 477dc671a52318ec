//! The steps that are at fault in a data race or a deadlock.

use explorer::{Event, EventId, EventKind, Graph, Order, ThreadId};

use super::Explainer;
use crate::execution::{Action, Manner, Touch, Waking};

/// The events to mark, and what to say of them.
pub(super) struct Culprit {
    pub(super) events: Vec<EventId>,
    pub(super) sentence: String,
}

impl Explainer<'_> {
    pub(super) fn cause_of_race(&self, both @ [first, second]: &[Touch; 2]) -> Option<Culprit> {
        let hint = |sentence| Some(Culprit { events: Vec::new(), sentence });
        let is_written = both.iter().any(|it| it.action == Action::Write);
        let read = both.iter().find(|it| it.action == Action::Read && is_written);
        if read.is_some_and(|it| it.manner == Manner::Volatile) {
            let cure = "make the write volatile, and name its function with --racy-read too";
            return hint(format!("If that is meant, {cure}"));
        }
        let last = self.explorer.graph().last_event(second.thread);
        if let Some(mut cure) = last.and_then(|last| self.weak_link(first.thread, first.time, last))
        {
            cure.sentence.insert_str(0, "They would be ordered if ");
            return Some(cure);
        }
        let frames = self.symbols.frames(&read?.backtrace);
        if !frames.first()?.function.contains("read_volatile") {
            return None;
        }
        let file = frames.iter().find(|frame| !frame.is_in_core())?.place.brief_file();
        hint(format!("If the read is meant to race, as a seqlock's is, add `--racy-read {file}`"))
    }

    /// The last notify of a condition variable that a thread still waits on, if it came too early.
    pub(super) fn early_notify(&self) -> Option<Culprit> {
        let graph = self.explorer.graph();
        let waking = |id: EventId| self.notes.steps.get(id.index())?.waking;
        self.notes.waiting.iter().find_map(|&(thread, _)| {
            let sleep = graph
                .events_since(thread, 0)
                .find(|&id| matches!(waking(id), Some(Waking::Sleeps | Waking::Resumes)));
            let sleep = sleep.filter(|&id| waking(id) == Some(Waking::Sleeps))?;
            let queue = graph.event(sleep).location;
            let latest_first = (0..graph.events().len()).rev().map(EventId::new);
            let notify = latest_first
                .filter(|&id| graph.event(id).location == queue)
                .find(|&id| matches!(waking(id), None | Some(Waking::WakesNobody)))
                .filter(|&id| waking(id).is_some())?;
            let (place, name) = (self.place_of(notify), self.thread_name(thread));
            let sentence = format!("The last notify, at {place}, came before {name} began to wait");
            Some(Culprit { events: vec![notify], sentence })
        })
    }

    /// A load up to the event `last` that read a store after what `thread` did at `time`. With Release
    /// and Acquire, that pair would have ordered the two. The sentence is a clause, to follow an "if".
    pub(super) fn weak_link(&self, thread: ThreadId, time: u32, last: EventId) -> Option<Culprit> {
        let graph = self.explorer.graph();
        let follows_first = |id: EventId| {
            let event = graph.event(id);
            graph.has_seen(event.view(), thread, time)
                && (event.thread() != thread || event.time() >= time)
        };
        let precedes_last = |id: &EventId| {
            let event = graph.event(*id);
            graph.has_seen(graph.event(last).view(), event.thread(), event.time())
        };
        let (store, load) = (0..=last.index())
            .rev()
            .map(EventId::new)
            .filter(precedes_last)
            .filter(|&id| graph.event(id).read.is_some() && !follows_first(id))
            .filter(|&id| self.has_written_ordering(id))
            .find_map(|load| {
                Some((release_sequence(graph, load).find(|&id| follows_first(id))?, load))
            })?;

        let has_fence_before = |id: EventId| {
            let mut earlier = graph
                .events_before(id)
                .take_while(|&id| follows_first(id))
                .map(|id| graph.event(id));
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
        Some(Culprit { events, sentence: changes.join(" and ") })
    }

    /// Whether the event is an atomic operation outside std, whose ordering the user can change.
    pub(super) fn has_written_ordering(&self, id: EventId) -> bool {
        self.is_atomic(id)
            && self.symbols.caller_of_atomic(&self.notes.steps[id.index()].backtrace).is_some()
    }

    pub(super) fn place_of(&self, id: EventId) -> String {
        self.symbols.describe(&self.notes.steps[id.index()].backtrace)
    }
}

/// The store that a load read, and those before it that updates carry on.
fn release_sequence(graph: &Graph, load: EventId) -> impl Iterator<Item = EventId> {
    std::iter::successors(graph.event(load).source, |&id| graph.event(id).source)
}
