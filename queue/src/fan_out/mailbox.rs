use alloc::vec::Vec;
use core::mem;

use super::{Cause, Counts, Delivery, Inbox, NothingInProgress, Offer, Outcome, RecvError};
use crate::primitives::Primitives;

/// An [`Inbox`] that threads can share and wait on.
pub(super) struct Mailbox<T: Send, P: Primitives> {
    state: P::Mutex<State<T>>,
    /// Indexed by [`Waiter`].
    wakers: [P::Condvar; 3],
}

struct State<T> {
    inbox: Inbox<(u64, T)>,
    /// The broadcast that the subscriber takes next, if it has missed none.
    next_seq: u64,
    end: Option<End>,
    /// Indexed by [`Waiter`]: whether a thread has begun to wait since the last notification. One
    /// that is woken may not run for a while, and notifying it again would be a wasted system call.
    asleep: [bool; 3],
}

/// Why a mailbox takes no more items.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum End {
    Closed,
    FullQueue,
    Removed,
}

#[derive(Clone, Copy)]
enum Waiter {
    Receiver,
    Publisher,
    Joiner,
}

impl<T> State<T> {
    /// A closed mailbox can still be drained; one that was cut cannot.
    fn is_cut(&self) -> bool {
        matches!(self.end, Some(End::FullQueue | End::Removed))
    }

    fn blocks(&self, waiter: Waiter) -> bool {
        match waiter {
            Waiter::Receiver => self.end.is_none() && self.inbox.counts().queued == 0,
            Waiter::Publisher => self.end.is_none() && self.inbox.must_wait(),
            Waiter::Joiner => !self.is_cut() && self.inbox.counts().unfinished() > 0,
        }
    }
}

impl<T: Send, P: Primitives> Mailbox<T, P> {
    pub(super) fn new(inbox: Inbox<(u64, T)>, next_seq: u64, end: Option<End>) -> Self {
        let state = P::mutex(State { inbox, next_seq, end, asleep: [false; 3] });
        Self { state, wakers: [P::condvar(), P::condvar(), P::condvar()] }
    }

    /// Offers an item, waiting for room if the policy says so. Returns what is handed back.
    pub(super) fn offer(&self, seq: u64, item: T) -> Option<(Cause, T)> {
        let mut state = self.lock_when_ready(Waiter::Publisher, None);
        if state.end.is_some() {
            return Some((Cause::Gone, item));
        }
        let returned = match state.inbox.offer((seq, item)) {
            Offer::Queued => None,
            Offer::Refused((_, item)) => Some((Cause::DropNew, item)),
            Offer::Evicted((_, older)) => Some((Cause::DropOld, older)),
            Offer::Disconnect((_, item)) => {
                state.end = Some(End::FullQueue);
                Some((Cause::Disconnected, item))
            }
            Offer::MustWait(_) => unreachable!("the lock has been held since there was room"),
        };
        self.unlock_and_wake(state);
        returned
    }

    pub(super) fn try_take(&self) -> Result<Delivery<T>, RecvError> {
        self.take_locked(P::lock(&self.state), RecvError::Empty)
    }

    pub(super) fn take(&self, deadline: Option<P::Deadline>) -> Result<Delivery<T>, RecvError> {
        self.take_locked(self.lock_when_ready(Waiter::Receiver, deadline), RecvError::TimedOut)
    }

    pub(super) fn finish(&self, outcome: Outcome) -> Result<(), NothingInProgress> {
        let mut state = P::lock(&self.state);
        let result = state.inbox.finish(outcome);
        self.unlock_and_wake(state);
        result
    }

    /// Waits until nothing is unfinished or the mailbox is cut. Returns false if time ran out.
    pub(super) fn join(&self, deadline: Option<P::Deadline>) -> bool {
        !self.lock_when_ready(Waiter::Joiner, deadline).blocks(Waiter::Joiner)
    }

    /// Takes no more items. A mailbox that was already cut keeps its reason.
    pub(super) fn end(&self, end: End) {
        let mut state = P::lock(&self.state);
        if !state.is_cut() {
            state.end = Some(end);
        }
        self.unlock_and_wake(state);
    }

    /// Empties a mailbox that was cut, so that nobody can be waiting for the change.
    pub(super) fn cancel(&self) -> Vec<T> {
        let cancelled = P::lock(&self.state).inbox.cancel();
        cancelled.into_iter().map(|(_, item)| item).collect()
    }

    pub(super) fn counts(&self) -> Counts {
        P::lock(&self.state).inbox.counts()
    }

    fn take_locked(
        &self,
        mut state: P::Guard<'_, State<T>>,
        if_empty: RecvError,
    ) -> Result<Delivery<T>, RecvError> {
        let (seq, item) = match state.end {
            Some(End::FullQueue) => Err(RecvError::FullQueue),
            Some(End::Removed) => Err(RecvError::Removed),
            Some(End::Closed) => state.inbox.take().ok_or(RecvError::Closed),
            None => state.inbox.take().ok_or(if_empty),
        }?;
        let gap = seq - state.next_seq;
        state.next_seq = seq + 1;
        self.unlock_and_wake(state);
        Ok(Delivery { seq, gap, item })
    }

    fn lock_when_ready(
        &self,
        waiter: Waiter,
        deadline: Option<P::Deadline>,
    ) -> P::Guard<'_, State<T>> {
        let mut state = P::lock(&self.state);
        // With more subscribers than cores, one that sleeps as soon as its queue is empty has to be
        // woken for every item. Backing off first lets items gather.
        let (mut round, mut keep_trying) = (0, true);
        while keep_trying && state.blocks(waiter) {
            drop(state);
            keep_trying = P::back_off(round);
            round += 1;
            state = P::lock(&self.state);
        }
        let mut timed_out = false;
        while !timed_out && state.blocks(waiter) {
            state.asleep[waiter as usize] = true;
            (state, timed_out) = P::wait(&self.wakers[waiter as usize], state, deadline);
        }
        state
    }

    /// Ends every change: whoever sleeps and is no longer blocked is woken, after the unlock.
    fn unlock_and_wake(&self, mut state: P::Guard<'_, State<T>>) {
        let due = [Waiter::Receiver, Waiter::Publisher, Waiter::Joiner]
            .map(|waiter| !state.blocks(waiter) && mem::take(&mut state.asleep[waiter as usize]));
        drop(state);
        for (waker, due) in self.wakers.iter().zip(due) {
            if due {
                P::notify_all(waker);
            }
        }
    }
}
