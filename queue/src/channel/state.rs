//! What the handles share, and every call in terms of the buffer and the waiters.

use core::sync::atomic::Ordering::{AcqRel, Relaxed};
use core::time::Duration;

use super::buffer::{Buffer, Claim, Refusal, Side};
use super::waiters::Waiters;
use crate::primitives::{Atomic, Primitives, SPIN_ROUNDS};
use crate::{Overflow, PopError, PushError};

/// A busy side is given one pause for each so many slots, in which it uses about a third of them.
const SLOTS_PER_PAUSE: usize = 64;
/// A few microseconds.
const MOST_PAUSES: usize = 16;

/// How long a call may wait.
#[derive(Clone, Copy)]
pub(super) enum Wait {
    No,
    /// For about a microsecond, without giving up the core.
    Spin,
    For(Duration),
    Forever,
}

pub(super) struct State<T, P: Primitives> {
    pub(super) buffer: Buffer<T, P>,
    pub(super) overflow: Overflow,
    /// Indexed by [`Side`], as is `handles`.
    waiters: [Waiters<P>; 2],
    handles: [P::Atomic<usize>; 2],
}

impl<T, P: Primitives> State<T, P> {
    /// With one handle on each side.
    pub(super) fn new(capacity: usize, overflow: Overflow) -> Self {
        let (waiters, handles) =
            ([Waiters::new(), Waiters::new()], [Atomic::new(1), Atomic::new(1)]);
        Self { buffer: Buffer::new(capacity), overflow, waiters, handles }
    }

    pub(super) fn waiters(&self, side: Side) -> &Waiters<P> {
        &self.waiters[side as usize]
    }

    #[inline]
    pub(super) fn push(&self, item: T, wait: Wait) -> Result<Option<T>, PushError<T>> {
        let Some(claim) = self.buffer.try_claim(Side::Producers) else {
            return self.push_slowly(item, wait);
        };
        // SAFETY: the claim is a producer's, on this buffer.
        unsafe { self.finish_push(claim, item) };
        Ok(None)
    }

    #[cold]
    fn push_slowly(&self, item: T, wait: Wait) -> Result<Option<T>, PushError<T>> {
        let wait = if self.overflow == Overflow::Wait { wait } else { Wait::No };
        let room = P::retry(|| match self.claim(Side::Producers, wait) {
            Err(Refusal::Stuck) if self.overflow == Overflow::Latest => self.buffer.evict().map(Ok),
            claim => Some(claim.map(|claim| (claim, None))),
        });
        let (claim, evicted) = match (room, wait) {
            (Ok(room), _) => room,
            (Err(Refusal::Closed), _) => return Err(PushError::Closed(item)),
            (_, Wait::No | Wait::Spin) => return Err(PushError::Full(item)),
            _ => return Err(PushError::TimedOut(item)),
        };
        // SAFETY: either claim is a producer's, on this buffer.
        unsafe { self.finish_push(claim, item) };
        Ok(evicted)
    }

    /// # Safety
    ///
    /// The claim is a producer's, on this buffer.
    #[inline]
    unsafe fn finish_push(&self, claim: Claim, item: T) {
        let is_watched = claim.is_watched();
        // SAFETY: as the caller promises.
        unsafe { self.buffer.put(claim, item) };
        if is_watched {
            self.wake_one(Side::Consumers);
        }
    }

    #[inline]
    pub(super) fn pop(&self, wait: Wait) -> Result<T, PopError> {
        let claim = self.buffer.try_claim(Side::Consumers);
        let claim = match (claim.map_or_else(|| self.claim(Side::Consumers, wait), Ok), wait) {
            (Ok(claim), _) => claim,
            (Err(Refusal::Closed), _) => return Err(PopError::Closed),
            (_, Wait::No | Wait::Spin) => return Err(PopError::Empty),
            _ => return Err(PopError::TimedOut),
        };
        let is_watched = claim.is_watched();
        // SAFETY: the claim is a consumer's, on this buffer.
        let item = unsafe { self.buffer.take(claim) };
        if is_watched {
            self.wake_one(Side::Producers);
        }
        Ok(item)
    }

    /// Claims a slot after a first try has failed.
    #[cold]
    fn claim(&self, side: Side, wait: Wait) -> Result<Claim, Refusal> {
        let (deadline, rounds) = match wait {
            Wait::No => return self.buffer.claim(side),
            Wait::Spin => (None, SPIN_ROUNDS),
            // On a busy machine a yield can last far longer than a timeout.
            Wait::For(timeout) => (P::deadline(timeout), SPIN_ROUNDS),
            Wait::Forever => (None, u32::MAX),
        };
        for _ in (0..rounds).take_while(|&round| P::back_off(round)) {
            self.give_lead(side);
            if let Some(claim) = self.buffer.try_claim(side) {
                return Ok(claim);
            }
        }
        let mut timed_out = matches!(wait, Wait::Spin);
        loop {
            match self.buffer.claim(side) {
                Err(Refusal::Stuck) if !timed_out => {}
                result => return result,
            }
            timed_out = self.waiters(side).sleep(deadline, || self.buffer.watch(side));
        }
    }

    /// If the other side has made two calls in one short pause, it is busy: lets it get well ahead.
    /// On its heels, each call would take away the cache line that it is still using.
    fn give_lead(&self, side: Side) {
        let pauses = (self.buffer.capacity() / SLOTS_PER_PAUSE).min(MOST_PAUSES);
        if pauses > 0 && self.buffer.is_second_ready(side) {
            (0..pauses).for_each(|_| _ = P::back_off(0));
        }
    }

    #[cold]
    pub(super) fn wake_one(&self, side: Side) {
        self.waiters(side).wake_one(|| self.buffer.unwatch(side));
    }

    pub(super) fn close(&self) {
        self.buffer.close();
        self.waiters.iter().for_each(Waiters::wake_all);
    }

    pub(super) fn add_handle(&self, side: Side) {
        // Relaxed: the handle that is cloned keeps the side open, and the new one publishes nothing.
        self.handles[side as usize].fetch_add(1, Relaxed);
    }

    pub(super) fn drop_handle(&self, side: Side) {
        // Every handle releases its calls here, so that the last one's close comes after them all.
        if self.handles[side as usize].fetch_sub(1, AcqRel) == 1 {
            self.close();
        }
    }
}
