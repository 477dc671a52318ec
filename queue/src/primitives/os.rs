use core::{cell::UnsafeCell, sync::atomic::Ordering, time::Duration};
use std::sync::{self, PoisonError, TryLockError};
use std::time::Instant;

use super::{Atomics, Native, NativeAtomic, Primitives, SPIN_ROUNDS, Turns, Word};

/// The spin hints in one round: time for the other thread to make about a dozen calls.
const SPINS_PER_ROUND: u32 = 8;
/// The rounds that yield the core, after those that spin and before sleeping.
const YIELD_ROUNDS: u32 = 8;

/// The standard library's locks.
#[derive(Clone, Copy, Debug)]
pub enum Std {}

/// parking_lot's locks.
#[cfg(feature = "parking_lot")]
#[derive(Clone, Copy, Debug)]
pub enum ParkingLot {}

macro_rules! native_atomics {
    ($primitives:ty) => {
        // SAFETY: these are `core`'s own types and functions.
        unsafe impl Atomics for $primitives {
            type Atomic<V: Word> = NativeAtomic<V>;
            type Cell<T> = UnsafeCell<T>;

            #[inline]
            fn fence(order: Ordering) {
                Native::fence(order);
            }

            #[inline]
            fn spin() {
                Native::spin();
            }
        }
    };
}

native_atomics!(Std);
#[cfg(feature = "parking_lot")]
native_atomics!(ParkingLot);

impl Primitives for Std {
    type Mutex<T: Send> = sync::Mutex<T>;
    type Guard<'a, T: Send + 'a> = sync::MutexGuard<'a, T>;
    type Condvar = sync::Condvar;
    type Deadline = Instant;

    fn mutex<T: Send>(value: T) -> Self::Mutex<T> {
        sync::Mutex::new(value)
    }

    #[inline]
    fn lock<T: Send>(mutex: &Self::Mutex<T>) -> Self::Guard<'_, T> {
        mutex.lock().unwrap_or_else(PoisonError::into_inner)
    }

    #[inline]
    fn lock_in_turns<T: Send>(mutex: &Self::Mutex<T>, turns: Turns) -> Self::Guard<'_, T> {
        let try_lock = || match mutex.try_lock() {
            Ok(guard) => Some(guard),
            Err(TryLockError::Poisoned(poisoned)) => Some(poisoned.into_inner()),
            Err(TryLockError::WouldBlock) => None,
        };
        try_lock().unwrap_or_else(|| contend(turns, try_lock, || Self::lock(mutex)))
    }

    fn condvar() -> Self::Condvar {
        sync::Condvar::new()
    }

    fn deadline(timeout: Duration) -> Option<Instant> {
        Instant::now().checked_add(timeout)
    }

    fn wait<'a, T: Send>(
        condvar: &Self::Condvar,
        guard: Self::Guard<'a, T>,
        deadline: Option<Instant>,
    ) -> (Self::Guard<'a, T>, bool) {
        let Some(deadline) = deadline else {
            return (condvar.wait(guard).unwrap_or_else(PoisonError::into_inner), false);
        };
        let left = deadline.saturating_duration_since(Instant::now());
        let (guard, _) = condvar.wait_timeout(guard, left).unwrap_or_else(PoisonError::into_inner);
        (guard, Instant::now() >= deadline)
    }

    #[inline]
    fn notify_one(condvar: &Self::Condvar) {
        condvar.notify_one();
    }

    fn notify_all(condvar: &Self::Condvar) {
        condvar.notify_all();
    }

    fn back_off(round: u32) -> bool {
        if round < SPIN_ROUNDS {
            (0..SPINS_PER_ROUND).for_each(|_| core::hint::spin_loop());
        } else if round < SPIN_ROUNDS + YIELD_ROUNDS {
            std::thread::yield_now();
        }
        round < SPIN_ROUNDS + YIELD_ROUNDS
    }
}

/// Tries again after each pause, and at last sleeps on the lock.
#[cold]
fn contend<G>(turns: Turns, try_lock: impl Fn() -> Option<G>, lock: impl FnOnce() -> G) -> G {
    let first_round = if turns == Turns::Short { 0 } else { SPIN_ROUNDS };
    let mut pauses = (first_round..).take_while(|&round| Std::back_off(round));
    pauses.find_map(|_| try_lock()).unwrap_or_else(lock)
}

#[cfg(feature = "parking_lot")]
impl Primitives for ParkingLot {
    type Mutex<T: Send> = parking_lot::Mutex<T>;
    type Guard<'a, T: Send + 'a> = parking_lot::MutexGuard<'a, T>;
    type Condvar = parking_lot::Condvar;
    type Deadline = Instant;

    fn mutex<T: Send>(value: T) -> Self::Mutex<T> {
        parking_lot::Mutex::new(value)
    }

    #[inline]
    fn lock<T: Send>(mutex: &Self::Mutex<T>) -> Self::Guard<'_, T> {
        mutex.lock()
    }

    #[inline]
    fn lock_in_turns<T: Send>(mutex: &Self::Mutex<T>, turns: Turns) -> Self::Guard<'_, T> {
        mutex.try_lock().unwrap_or_else(|| contend(turns, || mutex.try_lock(), || mutex.lock()))
    }

    fn condvar() -> Self::Condvar {
        parking_lot::Condvar::new()
    }

    fn deadline(timeout: Duration) -> Option<Instant> {
        Std::deadline(timeout)
    }

    fn wait<'a, T: Send>(
        condvar: &Self::Condvar,
        mut guard: Self::Guard<'a, T>,
        deadline: Option<Instant>,
    ) -> (Self::Guard<'a, T>, bool) {
        let Some(deadline) = deadline else {
            condvar.wait(&mut guard);
            return (guard, false);
        };
        let timed_out = condvar.wait_until(&mut guard, deadline).timed_out();
        (guard, timed_out)
    }

    #[inline]
    fn notify_one(condvar: &Self::Condvar) {
        condvar.notify_one();
    }

    fn notify_all(condvar: &Self::Condvar) {
        condvar.notify_all();
    }

    fn back_off(round: u32) -> bool {
        Std::back_off(round)
    }
}
