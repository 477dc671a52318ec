#![forbid(unsafe_code)]

use alloc::collections::VecDeque;
use core::{cell::Cell, fmt, time::Duration};

use crate::primitives::{Primitives, SPIN_ROUNDS, Std, Turns};
use crate::{Overflow, PopError, PushError};

/// Up to this capacity, one side fills or drains the queue sooner than the other could yield.
const SHORT_TURN_CAPACITY: usize = 64;

/// A bounded queue for any number of producers and consumers, on a mutex and two condition
/// variables. Share it by reference or in an `Arc`.
///
/// A push returns `Ok(Some(oldest))` when [`Overflow::Latest`] evicted a value, else `Ok(None)`.
///
/// ```
/// use queue::{Overflow, Queue};
///
/// let positions = Queue::with_overflow(1, Overflow::Latest);
/// assert_eq!(positions.push("old"), Ok(None));
/// assert_eq!(positions.push("new"), Ok(Some("old")));
/// assert_eq!(positions.pop(), Ok("new"));
/// ```
pub struct Queue<T: Send, P: Primitives = Std> {
    state: P::Mutex<State<T>>,
    /// Indexed by [`Side`]: producers sleep until there is room, consumers until there is an item.
    wakers: [P::Condvar; 2],
    capacity: usize,
    overflow: Overflow,
}

struct State<T> {
    items: VecDeque<T>,
    closed: bool,
    /// Indexed by [`Side`].
    sleepers: [Sleepers; 2],
}

/// The threads of one side that are in a wait. A notification may be a system call, and a thread
/// takes hundreds of pushes' time to wake, so each is notified only once.
#[derive(Default)]
struct Sleepers {
    all: usize,
    /// At least as many as no notification is on its way to. It is too high after a spurious
    /// wake-up, which costs a needless notification.
    unnotified: Cell<usize>,
}

#[derive(Clone, Copy)]
enum Side {
    Producers,
    Consumers,
}

impl<T: Send> Queue<T> {
    /// A queue on the standard library's locks whose `push` waits for room.
    ///
    /// # Panics
    ///
    /// If `capacity` is 0.
    pub fn new(capacity: usize) -> Self {
        Self::with_overflow(capacity, Overflow::Wait)
    }

    /// As [`new`](Self::new), with a choice of what happens when the queue is full.
    pub fn with_overflow(capacity: usize, overflow: Overflow) -> Self {
        Self::with_primitives(capacity, overflow)
    }
}

impl<T: Send, P: Primitives> Queue<T, P> {
    /// As [`with_overflow`](Queue::with_overflow), on other locks:
    /// `Queue::<T, ParkingLot>::with_primitives(..)`.
    pub fn with_primitives(capacity: usize, overflow: Overflow) -> Self {
        assert!(capacity > 0, "a queue needs a capacity of at least 1");
        let items = VecDeque::with_capacity(capacity);
        let state = P::mutex(State { items, closed: false, sleepers: Default::default() });
        Self { state, wakers: [P::condvar(), P::condvar()], capacity, overflow }
    }

    /// Pushes without waiting, whatever the overflow policy.
    #[inline]
    pub fn try_push(&self, value: T) -> Result<Option<T>, PushError<T>> {
        self.push_locked(P::lock(&self.state), value)
    }

    /// Pushes, and under [`Overflow::Wait`] waits for room or a close.
    #[inline]
    pub fn push(&self, value: T) -> Result<Option<T>, PushError<T>> {
        self.push_locked(self.lock_when_ready(Side::Producers, None), value)
    }

    /// As [`push`](Self::push), but waits no longer than `timeout`.
    pub fn push_timeout(&self, value: T, timeout: Duration) -> Result<Option<T>, PushError<T>> {
        let state = self.lock_when_ready(Side::Producers, P::deadline(timeout));
        match self.push_locked(state, value) {
            Err(PushError::Full(value)) if self.overflow == Overflow::Wait => {
                Err(PushError::TimedOut(value))
            }
            result => result,
        }
    }

    /// Pops the oldest item without waiting.
    #[inline]
    pub fn try_pop(&self) -> Result<T, PopError> {
        self.pop_locked(P::lock(&self.state))
    }

    /// Pops the oldest item, waiting for one. It fails only once the queue is closed and drained.
    #[inline]
    pub fn pop(&self) -> Result<T, PopError> {
        self.pop_locked(self.lock_when_ready(Side::Consumers, None))
    }

    /// As [`pop`](Self::pop), but waits no longer than `timeout`.
    pub fn pop_timeout(&self, timeout: Duration) -> Result<T, PopError> {
        match self.pop_locked(self.lock_when_ready(Side::Consumers, P::deadline(timeout))) {
            Err(PopError::Empty) => Err(PopError::TimedOut),
            result => result,
        }
    }

    /// Refuses all further pushes and wakes every waiter. What is queued can still be popped.
    pub fn close(&self) {
        P::lock(&self.state).closed = true;
        for waker in &self.wakers {
            P::notify_all(waker);
        }
    }

    /// Whether [`close`](Self::close) has been called.
    pub fn is_closed(&self) -> bool {
        P::lock(&self.state).closed
    }

    /// How many items are queued.
    pub fn len(&self) -> usize {
        P::lock(&self.state).items.len()
    }

    /// Whether nothing is queued.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// How many items it can hold.
    pub fn capacity(&self) -> usize {
        self.capacity
    }

    #[inline]
    fn must_wait(&self, side: Side, state: &State<T>) -> bool {
        let stuck = match side {
            Side::Producers => {
                self.overflow == Overflow::Wait && state.items.len() == self.capacity
            }
            Side::Consumers => state.items.is_empty(),
        };
        stuck && !state.closed
    }

    /// Takes the lock at a moment when `side` need not wait, or once `deadline` has passed.
    #[inline]
    fn lock_when_ready(&self, side: Side, deadline: Option<P::Deadline>) -> P::Guard<'_, State<T>> {
        let is_short = deadline.is_some() || self.capacity <= SHORT_TURN_CAPACITY;
        let turns = if is_short { Turns::Short } else { Turns::Long };
        let state = P::lock_in_turns(&self.state, turns);
        if !self.must_wait(side, &state) {
            return state;
        }
        drop(state);
        self.wait_until_ready(side, deadline, turns)
    }

    #[cold]
    fn wait_until_ready(
        &self,
        side: Side,
        deadline: Option<P::Deadline>,
        turns: Turns,
    ) -> P::Guard<'_, State<T>> {
        // On a busy machine a yield can last far longer than a timeout.
        let rounds = if deadline.is_some() { SPIN_ROUNDS } else { u32::MAX };
        for _ in (0..rounds).take_while(|&round| P::back_off(round)) {
            let state = P::lock_in_turns(&self.state, turns);
            if !self.must_wait(side, &state) {
                return state;
            }
        }
        let mut state = P::lock(&self.state);
        state.sleepers[side as usize].all += 1;
        state = P::wait_while(&self.wakers[side as usize], state, deadline, |state| {
            let will_sleep = self.must_wait(side, state);
            let Sleepers { all, unnotified } = &state.sleepers[side as usize];
            unnotified.update(|count| (count + usize::from(will_sleep)).min(*all));
            will_sleep
        });
        let Sleepers { all, unnotified } = &mut state.sleepers[side as usize];
        *all -= 1;
        unnotified.update(|count| count.min(*all));
        state
    }

    #[inline]
    fn push_locked(
        &self,
        mut state: P::Guard<'_, State<T>>,
        value: T,
    ) -> Result<Option<T>, PushError<T>> {
        if state.closed {
            return Err(PushError::Closed(value));
        }
        let evicted = match (state.items.len() == self.capacity, self.overflow) {
            (false, _) => None,
            (true, Overflow::Latest) => state.items.pop_front(),
            (true, Overflow::Wait | Overflow::DropNew) => return Err(PushError::Full(value)),
        };
        state.items.push_back(value);
        self.unlock_and_wake(state, Side::Consumers);
        Ok(evicted)
    }

    #[inline]
    fn pop_locked(&self, mut state: P::Guard<'_, State<T>>) -> Result<T, PopError> {
        let Some(value) = state.items.pop_front() else {
            return Err(if state.closed { PopError::Closed } else { PopError::Empty });
        };
        self.unlock_and_wake(state, Side::Producers);
        Ok(value)
    }

    /// Unlocks first, so that the woken thread does not go straight back to sleep on the lock.
    #[inline]
    fn unlock_and_wake(&self, state: P::Guard<'_, State<T>>, side: Side) {
        let unnotified = &state.sleepers[side as usize].unnotified;
        if let Some(others) = unnotified.get().checked_sub(1) {
            unnotified.set(others);
            drop(state);
            P::notify_one(&self.wakers[side as usize]);
        }
    }
}

impl<T: Send, P: Primitives> fmt::Debug for Queue<T, P> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Queue")
            .field("capacity", &self.capacity)
            .field("overflow", &self.overflow)
            .finish_non_exhaustive()
    }
}
