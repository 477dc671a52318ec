/// The most modelled threads: loom has five, and one of those only starts the others.
pub(crate) const THREADS: usize = 4;

/// The number of an event in its execution. The first is 1, so 0 means "never".
pub(super) type Time = u32;

/// For each thread, its latest event that is known.
#[derive(Clone, Copy, Default)]
pub(super) struct Clock(pub(super) [Time; THREADS]);

impl Clock {
    pub(super) fn join(&mut self, other: &Self) {
        for (own, other) in self.0.iter_mut().zip(other.0) {
            *own = other.max(*own);
        }
    }

    /// Whether any of the events in `events` is known.
    pub(super) fn knows_any(&self, events: &Self) -> bool {
        self.0.iter().zip(events.0).any(|(&known, event)| event != 0 && event <= known)
    }
}

/// What a thread knows, and what a release passes on.
#[derive(Clone, Copy, Default)]
pub(super) struct View {
    /// The events that happen before: accesses to plain memory among them are no race.
    pub(super) before: Clock,
    /// The events whose atomic accesses loads must respect. SeqCst fences add to this alone.
    pub(super) visible: Clock,
    /// The latest SeqCst fence that is known.
    pub(super) fence: Time,
}

impl View {
    pub(super) fn join(&mut self, other: &Self) {
        self.before.join(&other.before);
        self.visible.join(&other.visible);
        self.fence = self.fence.max(other.fence);
    }
}
