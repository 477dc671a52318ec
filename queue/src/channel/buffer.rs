//! The part of the channel that takes no lock: Vyukov's bounded queue, with flags in its ends.
//!
//! Items are published by the slots' stamps alone. The ends are SeqCst so that "full", "empty" and
//! "closed", which are read off both, fall into one order with the pushes and pops.

use alloc::boxed::Box;
use core::sync::atomic::Ordering::{Relaxed, SeqCst};

use super::position::{CLOSED, Laps, WATCHED, position};
use super::slot::Slot;
use crate::primitives::{Atomic, Change, Primitives, SPIN_ROUNDS};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Side {
    Producers,
    Consumers,
}

impl Side {
    #[inline]
    pub(super) fn other(self) -> Self {
        if self == Self::Producers { Self::Consumers } else { Self::Producers }
    }
}

/// Why a side cannot go on.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Refusal {
    /// The buffer is full, or empty.
    Stuck,
    /// It is closed, and for a consumer empty as well.
    Closed,
}

/// The sole right to one slot. It holds the end as the claim found it.
#[must_use]
pub(super) struct Claim(usize);

impl Claim {
    /// Whether a call on the other side sleeps until this one is done.
    #[inline]
    pub(super) fn is_watched(&self) -> bool {
        self.0 & WATCHED != 0
    }
}

/// Keeps a value on cache lines of its own.
#[repr(align(128))]
struct Padded<T>(T);

pub(super) struct Buffer<T, P: Primitives> {
    /// Indexed by [`Side`]: the tail and the head.
    ends: [Padded<P::Atomic<usize>>; 2],
    slots: Box<[Slot<T, P>]>,
    laps: Laps,
}

impl<T, P: Primitives> Buffer<T, P> {
    pub(super) fn new(capacity: usize) -> Self {
        let laps = Laps::new(capacity);
        let ends = [Padded(Atomic::new(0)), Padded(Atomic::new(0))];
        Self { ends, slots: laps.first().map(Slot::vacant).collect(), laps }
    }

    #[inline]
    pub(super) fn capacity(&self) -> usize {
        self.slots.len()
    }

    #[inline]
    fn end(&self, side: Side) -> &P::Atomic<usize> {
        &self.ends[side as usize].0
    }

    #[inline]
    fn slot(&self, end: usize) -> &Slot<T, P> {
        &self.slots[self.laps.index(end)]
    }

    #[inline]
    fn advance(&self, side: Side, end: usize) -> Option<Claim> {
        let moved = self.end(side).compare_exchange(end, self.laps.next(end), SeqCst, Relaxed);
        moved.ok().map(Claim)
    }

    /// Tries once, and never reads the other side's end, whose cache line so stays where it is.
    #[inline]
    pub(super) fn try_claim(&self, side: Side) -> Option<Claim> {
        // Relaxed: the exchange confirms it.
        let end = self.end(side).load(Relaxed);
        if self.is_ready(side, end) { self.advance(side, end) } else { None }
    }

    /// A hint: whether the slot after the next one is ready for `side`.
    pub(super) fn is_second_ready(&self, side: Side) -> bool {
        self.is_ready(side, self.laps.next(self.end(side).load(Relaxed)))
    }

    #[inline]
    fn is_ready(&self, side: Side, end: usize) -> bool {
        match side {
            // No stamp matches a tail that is closed.
            Side::Producers => self.slot(end).is_vacant(end & !WATCHED),
            Side::Consumers => self.slot(end).is_filled(position(end)),
        }
    }

    /// Claims a slot or gives the true reason why there is none. It waits out a call that has
    /// claimed the slot before and is not yet done with it.
    #[cold]
    pub(super) fn claim(&self, side: Side) -> Result<Claim, Refusal> {
        retry::<P, _>(|| {
            let own = self.end(side).load(SeqCst);
            if let Some(refusal) = self.refusal(side, own, self.end(side.other()).load(SeqCst)) {
                if (side, refusal) == (Side::Producers, Refusal::Closed) {
                    self.settle();
                }
                return Some(Err(refusal));
            }
            self.try_claim(side).map(Ok)
        })
    }

    fn refusal(&self, side: Side, own: usize, other: usize) -> Option<Refusal> {
        match side {
            Side::Producers if own & CLOSED != 0 => Some(Refusal::Closed),
            Side::Producers => self.is_full(other, own).then_some(Refusal::Stuck),
            Side::Consumers if position(own) != position(other) => None,
            Side::Consumers if other & CLOSED != 0 => Some(Refusal::Closed),
            Side::Consumers => Some(Refusal::Stuck),
        }
    }

    fn is_full(&self, head: usize, tail: usize) -> bool {
        self.laps.next_lap(position(head)) == position(tail)
    }

    /// Claims the tail of a full buffer, and empties its slot: of the oldest item, which it
    /// returns, unless a pop gets there first. It does nothing if the buffer is not full.
    ///
    /// The tail moves first, so that a close cannot come between the eviction and the push. Until
    /// the head follows, the ends are one slot too far apart, and the push has not taken effect.
    #[cold]
    pub(super) fn evict(&self) -> Option<(Claim, Option<T>)> {
        let tail = self.end(Side::Producers).load(SeqCst);
        let oldest = position(self.end(Side::Consumers).load(SeqCst));
        let slot = self.slot(tail);
        if tail & CLOSED != 0 || !self.is_full(oldest, tail) || !slot.is_filled(oldest) {
            return None;
        }
        let claim = self.advance(Side::Producers, tail)?;
        // Only producers that wait watch the head, and under this policy none does.
        if let Some(pop) = self.advance(Side::Consumers, oldest) {
            // SAFETY: the slot was seen filled for `oldest`, and the head was moved past that.
            return Some((claim, Some(unsafe { self.take(pop) })));
        }
        retry::<P, _>(|| slot.is_vacant(position(tail)).then_some(()));
        Some((claim, None))
    }

    /// # Safety
    ///
    /// The claim is a producer's, on this buffer.
    #[inline]
    pub(super) unsafe fn put(&self, Claim(tail): Claim, item: T) {
        // SAFETY: a producer's claim is made only with the slot vacant for it.
        unsafe { self.slot(tail).put(position(tail), item) }
    }

    /// # Safety
    ///
    /// The claim is a consumer's, on this buffer.
    #[inline]
    pub(super) unsafe fn take(&self, Claim(head): Claim) -> T {
        // SAFETY: a consumer's claim is made only with the slot filled for it.
        unsafe { self.slot(head).take(self.laps.next_lap(position(head))) }
    }

    /// Flags the other side's end, and says whether `side` is still stuck. If so, every claim that
    /// can free it comes later in that end's order of changes, and so sees the flag.
    pub(super) fn watch(&self, side: Side) -> bool {
        let other = self.end(side.other()).modify(Change::Or, WATCHED, SeqCst);
        self.refusal(side, self.end(side).load(SeqCst), other) == Some(Refusal::Stuck)
    }

    /// Says that no call of `side` sleeps any more.
    pub(super) fn unwatch(&self, side: Side) {
        self.end(side.other()).modify(Change::And, !WATCHED, SeqCst);
    }

    pub(super) fn close(&self) {
        self.end(Side::Producers).modify(Change::Or, CLOSED, SeqCst);
        self.settle();
    }

    pub(super) fn is_closed(&self) -> bool {
        let is_closed = self.end(Side::Producers).load(SeqCst) & CLOSED != 0;
        if is_closed {
            self.settle();
        }
        is_closed
    }

    /// Lets an eviction that began before the close take effect before anyone hears of the close.
    fn settle(&self) {
        self.len();
    }

    /// The number of items at one moment of the call.
    pub(super) fn len(&self) -> usize {
        retry::<P, _>(|| {
            let tail = self.end(Side::Producers).load(SeqCst);
            let len = self.laps.distance(self.end(Side::Consumers).load(SeqCst), tail);
            let is_steady = position(self.end(Side::Producers).load(SeqCst)) == position(tail);
            (is_steady && len <= self.capacity()).then_some(len)
        })
    }
}

/// Tries until another thread is no longer in the middle of a call. It spins, and then only yields.
fn retry<P: Primitives, T>(mut attempt: impl FnMut() -> Option<T>) -> T {
    let mut round = 0;
    P::retry(|| {
        attempt().or_else(|| {
            P::back_off(round);
            round = SPIN_ROUNDS.min(round + 1);
            None
        })
    })
}
