//! Loops that wait.
//!
//! A turn of a loop that leaves its thread and all memory as they were can be cut out of any
//! execution, and what remains is an execution too. So a search need not follow a thread past such a
//! turn, and a thread that can only have such turns is in a livelock.

use crate::{End, EventKind, Explorer, LocationId, Spin, StoreId, Strategy, ThreadId};

/// A turn with more events than this is taken to have changed something.
const LONGEST_IDLE_TURN: u32 = 64;

/// What the events of one turn of a loop did to shared memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Turn {
    /// They only read.
    OnlyRead,
    /// They put back all that they changed, with no other thread's write between.
    Restored,
    /// They changed something.
    Changed,
}

impl<S: Strategy + ?Sized> Explorer<S> {
    /// What the thread's events after its first `start` did.
    pub fn turn(&self, thread: ThreadId, start: u32) -> Turn {
        let graph = &self.run.graph;
        if graph.event_count(thread) - start > LONGEST_IDLE_TURN {
            return Turn::Changed;
        }
        // For each location: the value that the turn left, and the store that it first replaced.
        let mut chains: Vec<(LocationId, u64, StoreId)> = Vec::new();
        for event in graph.events_since(thread, start).map(|id| graph.event(id)) {
            match (event.kind, event.location.zip(event.read).zip(event.wrote)) {
                (EventKind::Update, Some(((location, read), wrote))) => {
                    match chains.iter_mut().find(|chain| chain.0 == location) {
                        Some(chain) if chain.2 == wrote => chain.2 = read,
                        Some(_) => return Turn::Changed,
                        None => chains.push((location, graph.store(wrote).value, read)),
                    }
                }
                (EventKind::Store | EventKind::Spawn | EventKind::Signal | EventKind::Join, _) => {
                    return Turn::Changed;
                }
                _ => {}
            }
        }
        if chains.is_empty() {
            Turn::OnlyRead
        } else if chains.iter().all(|&(_, left, first)| graph.store(first).value == left) {
            Turn::Restored
        } else {
            Turn::Changed
        }
    }

    /// Says that the running thread is as it was after its first `start` events, and that its
    /// [turn](Self::turn) since then changed nothing. Its next event waits until that can help.
    pub fn spin(&mut self, start: u32) -> Result<Spin, End> {
        let run = &mut self.run;
        let id = run.current;
        let mut watched = std::mem::take(&mut run.threads[id.index()].watched);
        watched.clear();
        let (mut must_retry, mut own_stores) = (false, Vec::new());
        for event in run.graph.events_since(id, start).map(|id| run.graph.event(id)) {
            must_retry |= event.is_unusual();
            own_stores.extend(event.location.zip(event.wrote));
            let Some(read) = event.location.zip(event.read) else { continue };
            if event.kind != EventKind::Wait {
                // Going backwards, this leaves the first store read in each location.
                watched.retain(|&(location, _)| location != read.0);
                watched.push(read);
            }
        }
        let mut toggled = Vec::new();
        for (location, store) in own_stores {
            run.graph.stores[store.index()].is_idle = true;
            let first = watched.iter().find(|first| first.0 == location);
            let value = run.graph.store(store).value;
            if first.is_some_and(|first| run.graph.store(first.1).value != value) {
                toggled.push(location);
            }
        }
        run.threads[id.index()].toggled = toggled;
        let spin = self.strategy.after_idle_turn(run, start)?;
        let thread = &mut run.threads[id.index()];
        (thread.spin, thread.watched, thread.must_retry) = (Some(spin), watched, must_retry);
        Ok(spin)
    }

    /// Whether a thread read a value that another had written, and put back, in an idle turn. Cutting
    /// out such a turn may lose executions, so a search in which this happens proves nothing.
    pub fn has_observed_idle_turn(&self) -> bool {
        let graph = &self.run.graph;
        let spinners = self.run.threads.iter().filter(|thread| thread.spin.is_some());
        spinners.flat_map(|thread| &thread.watched).any(|&(location, first)| {
            let usual = graph.store(first).value;
            let idle = graph.stores_after(location, first).take_while(|store| store.is_idle);
            idle.filter(|store| store.value != usual).any(|store| {
                let writer = store.event.map(|id| graph.event(id).thread());
                let mut readers = graph.readers(store);
                readers.any(|read| read.kind == EventKind::Load && Some(read.thread()) != writer)
            })
        })
    }
}
