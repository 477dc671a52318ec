//! The state of one execution: its graph, what each thread waits for, and the time.

use crate::{EventKind, Graph, LocationId, StoreId, ThreadId};

/// What a thread needs before it can make its next event.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wait {
    /// Nothing.
    Nothing,
    /// A call of [`Explorer::unblock`](crate::Explorer::unblock).
    Unblock,
    /// That call, or this time, in nanoseconds.
    Deadline(u64),
    /// This value in this location, which [`Operation::Take`](crate::Operation::Take) then takes.
    Value(LocationId, u64),
    /// It has ended, or was never started.
    Ended,
}

/// What a thread does after a turn of a loop that changed nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Spin {
    /// It runs again once something that it read has changed.
    Sleep,
    /// The turn's events were taken back. It sleeps, and at the end has one more turn, which stays.
    TakenBack,
    /// It runs no more. Executions in which it reads something else are made from this one's graph.
    Stop,
}

#[derive(Clone)]
pub(crate) struct Thread {
    pub(crate) wait: Wait,
    pub(crate) is_born: bool,
    pub(crate) spin: Option<Spin>,
    /// While it spins, the last store that it knows in each location that it reads.
    pub(crate) watched: Vec<(LocationId, StoreId)>,
    /// The locations that its last idle turn changed and put back.
    pub(crate) toggled: Vec<LocationId>,
    /// Whether another turn may go differently although nothing that it read has changed, as after
    /// a spurious failure.
    pub(crate) must_retry: bool,
    /// Whether it has asked, since its last event, that others run first.
    pub(crate) has_yielded: bool,
    pub(crate) spurious_failures: u32,
}

impl Thread {
    pub(crate) const UNBORN: Self = Self {
        wait: Wait::Ended,
        is_born: false,
        spin: None,
        watched: Vec::new(),
        toggled: Vec::new(),
        must_retry: false,
        has_yielded: false,
        spurious_failures: 0,
    };
}

/// One execution, as far as it has run.
#[derive(Default)]
pub struct Run {
    pub(crate) graph: Graph,
    pub(crate) threads: Vec<Thread>,
    /// The threads that have started and not ended, in the order of their numbers.
    pub(crate) live: Vec<ThreadId>,
    pub(crate) current: ThreadId,
    pub(crate) now_ns: u64,
    /// How much longer threads that could run may be held up, in all, so that a deadline passes.
    pub(crate) stall_left_ns: u64,
    pub(crate) has_stalled: bool,
    /// The number of events at the last wait for a deadline. Their stores have reached every thread.
    pub(crate) settled: usize,
    /// How many steps of the set-up could have gone in an unusual way.
    pub(crate) set_up_choices: usize,
}

impl Run {
    /// Whether the main thread has yet to spawn another.
    #[inline]
    pub(crate) fn is_setting_up(&self) -> bool {
        self.threads.len() == 1
    }

    /// Becomes a copy of the other, in the memory that it has.
    pub(crate) fn copy_from(&mut self, other: &Self) {
        self.graph.copy_from(&other.graph);
        self.threads.clone_from(&other.threads);
        self.live.clone_from(&other.live);
        (self.current, self.now_ns, self.settled) = (other.current, other.now_ns, other.settled);
        (self.stall_left_ns, self.has_stalled) = (other.stall_left_ns, other.has_stalled);
        self.set_up_choices = other.set_up_choices;
    }

    /// Whether the thread can make its next event now.
    #[inline]
    pub(crate) fn is_ready(&self, id: ThreadId) -> bool {
        let thread = &self.threads[id.index()];
        let has_waited = match thread.wait {
            Wait::Nothing => true,
            Wait::Unblock | Wait::Ended => false,
            Wait::Deadline(deadline_ns) => deadline_ns <= self.now_ns,
            Wait::Value(location, free) => self.graph.latest(location) == free,
        };
        has_waited && thread.spin.is_none_or(|spin| spin != Spin::Stop && self.has_news(thread))
    }

    /// Whether the thread waits for a deadline that the others can be held up for.
    pub(crate) fn can_wake_early(&self, id: ThreadId) -> bool {
        self.deadline(id).is_some_and(|at| at.saturating_sub(self.now_ns) <= self.stall_left_ns)
    }

    /// The time at which the thread gets ready by itself.
    pub(crate) fn deadline(&self, id: ThreadId) -> Option<u64> {
        let thread = &self.threads[id.index()];
        match thread.wait {
            Wait::Deadline(at) if thread.spin.is_none() || self.has_news(thread) => Some(at),
            _ => None,
        }
    }

    /// Whether another turn of a spinning thread might go differently.
    pub(crate) fn has_news(&self, thread: &Thread) -> bool {
        thread.must_retry
            || thread.watched.iter().any(|&(location, store)| {
                self.graph.latest(location) != self.graph.store(store).value
                    || self.graph.stores_after(location, store).any(|later| !later.is_idle)
            })
    }

    /// Whether another thread could get on during a turn of this spinning one, which might let go of
    /// a lock and take it again.
    pub(crate) fn could_let_another_in(&self, id: ThreadId) -> bool {
        let spinner = &self.threads[id.index()];
        let is_affected = |other: &Thread, location: LocationId| {
            let only_queues =
                self.graph.location(location).is_lock && other.toggled.contains(&location);
            let watches = other.watched.iter().any(|watched| watched.0 == location);
            matches!(other.wait, Wait::Value(at, free) if at == location && self.graph.latest(at) != free)
                || (other.spin.is_some() && watches && !only_queues)
        };
        let mut others = self.live.iter().filter(|&&other| other != id);
        spinner.spin.is_some()
            && others.any(|other| {
                spinner.toggled.iter().any(|&at| is_affected(&self.threads[other.index()], at))
            })
    }

    /// The ready threads: the current one first, or last if it has yielded, and the others in turn.
    pub(crate) fn ready_in_turn(&self) -> impl Iterator<Item = ThreadId> {
        let has_yielded = self.threads[self.current.index()].has_yielded;
        let first = self.current.0 + u16::from(has_yielded);
        let (before, after) = self.live.split_at(self.live.partition_point(|id| id.0 < first));
        after.iter().chain(before).copied().filter(|&id| self.is_ready(id))
    }

    /// Whether the thread's last event is an attempt to take the value that it would find now.
    pub(crate) fn has_tried_latest(&self, id: ThreadId, location: LocationId) -> bool {
        self.graph.last_event(id).map(|last| self.graph.event(last)).is_some_and(|last| {
            last.kind == EventKind::Wait
                && last.read == self.graph.location(location).stores.last().copied()
        })
    }

    pub(crate) fn first_unborn(&self) -> ThreadId {
        let unborn = self.threads.iter().position(|thread| !thread.is_born);
        ThreadId(unborn.unwrap_or(self.threads.len()) as u16)
    }
}
