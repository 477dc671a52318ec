use core::{cell::UnsafeCell, sync::atomic::Ordering, time::Duration};
use std::sync::{self, PoisonError};
use std::time::Instant;

use super::{Atomics, Native, NativeAtomic, Primitives, Word};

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
        const SPIN_ROUNDS: u32 = 6;
        if round < SPIN_ROUNDS {
            (0..1 << round).for_each(|_| core::hint::spin_loop());
        }
        round < SPIN_ROUNDS
    }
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
