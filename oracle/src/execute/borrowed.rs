use std::sync::Arc;
use std::task::{Context, Poll, Wake, Waker};

use super::{Borrow, Outcome};
use crate::Script;
use crate::qverify_unwatched::Unwatched;
use crate::script::{Handle, Op};

/// What one thread has borrowed, by `Handle::index`. While an entry is filled, its handle is
/// neither used, lent nor dropped. Most scripts borrow nothing, and then it stays empty.
#[derive(Default)]
pub(super) struct Borrows(pub(super) Vec<Option<Borrowed>>);

impl Borrows {
    pub(super) fn of(&self, handle: Handle) -> Option<&Borrowed> {
        self.0.get(handle.index())?.as_ref()
    }

    /// This comes before the call that borrows. What a call allocates counts as the queue's.
    pub(super) fn make_room(&mut self) {
        self.0.resize_with(2 * Script::MAX_HANDLES, || None);
    }

    pub(super) fn slot(&mut self, handle: Handle) -> &mut Option<Borrowed> {
        &mut self.0[handle.index()]
    }

    /// The handles that may be borrowed.
    pub(super) fn handles(&self) -> impl Iterator<Item = Handle> + use<> {
        (0..self.0.len()).map(Handle::from_index)
    }
}

/// What borrows a handle, with the waker that it was last given.
pub(super) struct Borrowed {
    pub(super) borrow: Borrow<'static>,
    is_stream: bool,
    /// Whether its last poll said `Pending`.
    is_waiting: bool,
    wakes: Arc<WakeCount>,
    /// How many of those a poll has answered.
    answered: i32,
    /// How many came before the race.
    before_race: i32,
}

/// It is read only while no other thread runs.
#[derive(Default)]
struct WakeCount(Unwatched);

impl Wake for WakeCount {
    fn wake(self: Arc<Self>) {
        self.0.add(1);
    }
}

impl Borrowed {
    pub(super) fn new(op: Op, borrow: Borrow<'static>) -> Self {
        Self {
            borrow,
            is_stream: op == Op::StartStream,
            is_waiting: false,
            wakes: Arc::default(),
            answered: 0,
            before_race: 0,
        }
    }

    pub(super) fn is_waiting(&self) -> bool {
        self.is_waiting
    }

    pub(super) fn is_woken(&self) -> bool {
        self.is_waiting && self.wakes.0.get() > self.answered
    }

    pub(super) fn can_be_polled(&self) -> bool {
        matches!(self.borrow, Borrow::Poller(_))
    }

    pub(super) fn note_start_of_race(&mut self) {
        self.before_race = self.wakes.0.get();
    }

    /// Polls, and says whether it may be polled again.
    pub(super) fn poll(&mut self, with_new_waker: bool, is_racing: bool) -> (Outcome, bool) {
        let Borrow::Poller(poller) = &mut self.borrow else {
            unreachable!("only futures and streams are polled")
        };
        if with_new_waker {
            (self.wakes, self.before_race) = (Arc::default(), 0);
        }
        // An executor orders a wake before the poll that answers it. Nothing orders another
        // thread's wake before a racing poll, so that wake is still owed one.
        self.answered = if is_racing { self.before_race } else { self.wakes.0.get() };
        let result = poller(&mut Context::from_waker(&Waker::from(self.wakes.clone())));
        self.is_waiting = result.is_pending();
        match result {
            Poll::Pending => (Outcome::Pending, true),
            Poll::Ready(Outcome::Item(item)) => (Outcome::Item(item), self.is_stream),
            Poll::Ready(outcome) => (outcome, false),
        }
    }
}
