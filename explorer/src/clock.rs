//! Vector clocks, kept in one arena and shared until they change.

use crate::ThreadId;

const NO_OWNER: u16 = u16::MAX;

/// What happens before some point of an execution: for each thread, the time of its last such event.
///
/// The view of a thread's own event keeps that thread's time beside the shared clock, so that an
/// event which learns nothing from other threads copies nothing.
#[derive(Clone, Copy, Debug)]
pub struct View {
    start: u32,
    len: u16,
    owner: u16,
    time: u32,
}

impl View {
    /// The view that holds no event.
    pub const EMPTY: Self = Self { start: 0, len: 0, owner: NO_OWNER, time: 0 };

    pub(crate) fn of_new_thread(thread: ThreadId) -> Self {
        Self { owner: thread.0, ..Self::EMPTY }
    }

    #[inline]
    pub(crate) fn owner(self) -> ThreadId {
        ThreadId(self.owner)
    }

    #[inline]
    pub(crate) fn time(self) -> u32 {
        self.time
    }

    #[inline]
    pub(crate) fn at(self, time: u32) -> Self {
        Self { time, ..self }
    }

    fn is_empty(self) -> bool {
        self.len == 0 && self.owner == NO_OWNER
    }

    fn width(self) -> usize {
        usize::from(self.len.max(self.owner.wrapping_add(1)))
    }
}

#[derive(Default)]
pub(crate) struct Clocks {
    times: Vec<u32>,
}

impl Clocks {
    pub(crate) fn clear(&mut self) {
        self.times.clear();
    }

    pub(crate) fn copy_from(&mut self, other: &Self) {
        self.times.clone_from(&other.times);
    }

    pub(crate) fn len(&self) -> usize {
        self.times.len()
    }

    #[inline]
    pub(crate) fn get(&self, view: View, thread: ThreadId) -> u32 {
        if thread.0 == view.owner {
            view.time
        } else if thread.0 < view.len {
            self.times[view.start as usize + thread.index()]
        } else {
            0
        }
    }

    /// Whether the event with view `event` is in `view`.
    #[inline]
    pub(crate) fn holds(&self, view: View, event: View) -> bool {
        event.time <= self.get(view, event.owner())
    }

    fn includes(&self, view: View, other: View) -> bool {
        if other.owner != NO_OWNER {
            return self.holds(view, other);
        }
        (0..other.len).map(ThreadId).all(|t| self.get(other, t) <= self.get(view, t))
    }

    /// The view of a thread after it has learnt `other`.
    #[inline]
    pub(crate) fn learn(&mut self, own: View, other: View) -> View {
        if self.includes(own, other) {
            return own;
        }
        View { owner: own.owner, time: own.time, ..self.merge(own, other) }
    }

    /// Everything in either view.
    #[inline]
    pub(crate) fn union(&mut self, a: View, b: View) -> View {
        if a.is_empty() {
            b
        } else if self.includes(a, b) {
            a
        } else if self.includes(b, a) {
            b
        } else {
            self.merge(a, b)
        }
    }

    fn merge(&mut self, a: View, b: View) -> View {
        let (start, width) = (self.times.len(), a.width().max(b.width()));
        self.times.extend_from_within(a.start as usize..a.start as usize + usize::from(a.len));
        self.times.resize(start + width, 0);
        let (old, new) = self.times.split_at_mut(start);
        for (time, other) in new.iter_mut().zip(&old[b.start as usize..][..usize::from(b.len)]) {
            *time = (*time).max(*other);
        }
        for view in [a, b] {
            if let Some(time) = new.get_mut(usize::from(view.owner)) {
                *time = (*time).max(view.time);
            }
        }
        View { start: start as u32, len: width as u16, ..View::EMPTY }
    }
}
