//! A reader-writer lock made of our mutex and condvar. It orders readers among themselves, which
//! the original does not, so a race between two readers may be missed.

#![expect(missing_docs, reason = "the originals are documented")]

use std::cell::UnsafeCell;
use std::fmt;
use std::ops::{Deref, DerefMut};
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::sync::{LockResult, PoisonError, TryLockError, TryLockResult};

use crate::locks::{Condvar, Mutex, MutexGuard};

/// What a reader takes of the [`Shares`]; a writer takes them all.
const ONE: usize = 1;
const ALL: usize = usize::MAX;

#[derive(Default)]
struct Shares {
    taken: Mutex<usize>,
    returned: Condvar,
}

#[derive(Default)]
pub struct RwLock<T: ?Sized> {
    shares: Shares,
    value: UnsafeCell<T>,
}

pub struct RwLockReadGuard<'a, T: ?Sized>(&'a RwLock<T>);

pub struct RwLockWriteGuard<'a, T: ?Sized>(&'a RwLock<T>);

// SAFETY: the value is shared by readers, or given to one writer.
unsafe impl<T: ?Sized + Send + Sync> Sync for RwLock<T> {}
impl<T: ?Sized> UnwindSafe for RwLock<T> {}
impl<T: ?Sized> RefUnwindSafe for RwLock<T> {}

impl Shares {
    #[track_caller]
    fn lock(&self) -> MutexGuard<'_, usize> {
        self.taken.lock().unwrap_or_else(PoisonError::into_inner)
    }

    #[track_caller]
    fn take(&self, wanted: usize, waits: bool) -> bool {
        let free = self
            .returned
            .wait_while(self.lock(), |taken| waits && taken.checked_add(wanted).is_none());
        let mut taken = free.unwrap_or_else(PoisonError::into_inner);
        taken.checked_add(wanted).map(|sum| *taken = sum).is_some()
    }

    fn give_back(&self, shares: usize) {
        let mut taken = self.lock();
        *taken -= shares;
        self.returned.notify_all();
    }
}

impl<T> RwLock<T> {
    pub const fn new(value: T) -> Self {
        Self {
            shares: Shares { taken: Mutex::new(0), returned: Condvar::new() },
            value: UnsafeCell::new(value),
        }
    }

    pub fn into_inner(self) -> LockResult<T> {
        Ok(self.value.into_inner())
    }
}

impl<T: ?Sized> RwLock<T> {
    #[track_caller]
    pub fn read(&self) -> LockResult<RwLockReadGuard<'_, T>> {
        self.shares.take(ONE, true);
        Ok(RwLockReadGuard(self))
    }

    #[track_caller]
    pub fn write(&self) -> LockResult<RwLockWriteGuard<'_, T>> {
        self.shares.take(ALL, true);
        Ok(RwLockWriteGuard(self))
    }

    #[track_caller]
    pub fn try_read(&self) -> TryLockResult<RwLockReadGuard<'_, T>> {
        self.shares.take(ONE, false).then(|| RwLockReadGuard(self)).ok_or(TryLockError::WouldBlock)
    }

    #[track_caller]
    pub fn try_write(&self) -> TryLockResult<RwLockWriteGuard<'_, T>> {
        self.shares.take(ALL, false).then(|| RwLockWriteGuard(self)).ok_or(TryLockError::WouldBlock)
    }

    pub fn get_mut(&mut self) -> LockResult<&mut T> {
        Ok(self.value.get_mut())
    }

    pub fn is_poisoned(&self) -> bool {
        false
    }
}

impl<T> From<T> for RwLock<T> {
    fn from(value: T) -> Self {
        Self::new(value)
    }
}

impl<T: ?Sized> fmt::Debug for RwLock<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("RwLock").finish_non_exhaustive()
    }
}

macro_rules! guard {
    ($guard:ident, $shares:expr) => {
        impl<T: ?Sized> Deref for $guard<'_, T> {
            type Target = T;

            fn deref(&self) -> &T {
                // SAFETY: this guard holds a share, so no other thread writes.
                unsafe { &*self.0.value.get() }
            }
        }

        impl<T: ?Sized> Drop for $guard<'_, T> {
            fn drop(&mut self) {
                self.0.shares.give_back($shares);
            }
        }

        impl<T: ?Sized + fmt::Debug> fmt::Debug for $guard<'_, T> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                (**self).fmt(f)
            }
        }
    };
}

guard!(RwLockReadGuard, ONE);
guard!(RwLockWriteGuard, ALL);

impl<T: ?Sized> DerefMut for RwLockWriteGuard<'_, T> {
    fn deref_mut(&mut self) -> &mut T {
        // SAFETY: this guard holds every share, and is borrowed exclusively.
        unsafe { &mut *self.0.value.get() }
    }
}
