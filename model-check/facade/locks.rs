//! Each item stands for its namesake in `std`. None poisons: a panic ends a search.

#![expect(missing_docs, reason = "the originals are documented")]

use std::cell::UnsafeCell;
use std::fmt;
use std::ops::{Deref, DerefMut};
use std::panic::{Location, RefUnwindSafe, UnwindSafe};
use std::sync::{self, LockResult, PoisonError, TryLockError, TryLockResult};
use std::time::{Duration, Instant};

use crate::ask::ask;
use crate::protocol::{Caller, Request};

/// The part of a mutex that is not generic, and so is compiled here and never instrumented.
#[derive(Default)]
struct Raw(sync::Mutex<()>);

/// Holds a lock: the real one outside a modelled call, and otherwise the scheduler's.
struct Held<'a> {
    raw: &'a Raw,
    real: Option<sync::MutexGuard<'a, ()>>,
    caller: Caller,
}

#[derive(Default)]
pub struct Mutex<T: ?Sized> {
    raw: Raw,
    value: UnsafeCell<T>,
}

pub struct MutexGuard<'a, T: ?Sized> {
    held: Held<'a>,
    value: &'a UnsafeCell<T>,
}

#[derive(Debug, Default)]
pub struct Condvar(sync::Condvar);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct WaitTimeoutResult(bool);

// SAFETY: the lock gives the value to one thread at a time.
unsafe impl<T: ?Sized + Send> Sync for Mutex<T> {}
// SAFETY: a shared guard gives only a shared reference to the value.
unsafe impl<T: ?Sized + Sync> Sync for MutexGuard<'_, T> {}
impl<T: ?Sized> UnwindSafe for Mutex<T> {}
impl<T: ?Sized> RefUnwindSafe for Mutex<T> {}

fn address<T>(of: &T) -> usize {
    std::ptr::from_ref(of).addr()
}

impl Raw {
    #[inline(never)]
    fn take(&self, waits: bool, caller: Caller) -> Option<Held<'_>> {
        let real = match ask(Request::Lock { mutex: address(self), waits, caller }) {
            Some(0) => return None,
            Some(_) => None,
            None if waits => Some(self.0.lock().unwrap_or_else(PoisonError::into_inner)),
            None => Some(self.0.try_lock().ok()?),
        };
        Some(Held { raw: self, real, caller })
    }
}

impl Drop for Held<'_> {
    #[inline(never)]
    fn drop(&mut self) {
        if self.real.take().is_none() {
            ask(Request::Unlock { mutex: address(self.raw), caller: self.caller });
        }
    }
}

impl<T> Mutex<T> {
    pub const fn new(value: T) -> Self {
        Self { raw: Raw(sync::Mutex::new(())), value: UnsafeCell::new(value) }
    }

    pub fn into_inner(self) -> LockResult<T> {
        Ok(self.value.into_inner())
    }
}

impl<T: ?Sized> Mutex<T> {
    #[track_caller]
    pub fn lock(&self) -> LockResult<MutexGuard<'_, T>> {
        let held = self.raw.take(true, Location::caller()).expect("waiting gets the lock");
        Ok(MutexGuard { held, value: &self.value })
    }

    #[track_caller]
    pub fn try_lock(&self) -> TryLockResult<MutexGuard<'_, T>> {
        let held = self.raw.take(false, Location::caller()).ok_or(TryLockError::WouldBlock)?;
        Ok(MutexGuard { held, value: &self.value })
    }

    pub fn get_mut(&mut self) -> LockResult<&mut T> {
        Ok(self.value.get_mut())
    }

    pub fn is_poisoned(&self) -> bool {
        false
    }

    pub fn clear_poison(&self) {}
}

impl<T> From<T> for Mutex<T> {
    fn from(value: T) -> Self {
        Self::new(value)
    }
}

impl<T: ?Sized> fmt::Debug for Mutex<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Mutex").finish_non_exhaustive()
    }
}

impl<T: ?Sized> Deref for MutexGuard<'_, T> {
    type Target = T;

    fn deref(&self) -> &T {
        // SAFETY: this guard holds the lock.
        unsafe { &*self.value.get() }
    }
}

impl<T: ?Sized> DerefMut for MutexGuard<'_, T> {
    fn deref_mut(&mut self) -> &mut T {
        // SAFETY: this guard holds the lock, and is borrowed exclusively.
        unsafe { &mut *self.value.get() }
    }
}

impl<T: ?Sized + fmt::Debug> fmt::Debug for MutexGuard<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (**self).fmt(f)
    }
}

impl WaitTimeoutResult {
    pub fn timed_out(&self) -> bool {
        self.0
    }
}

impl Condvar {
    pub const fn new() -> Self {
        Self(sync::Condvar::new())
    }

    #[inline(never)]
    fn sleep(&self, held: &mut Held<'_>, timeout: Option<Duration>, caller: Caller) -> bool {
        let Some(real) = held.real.take() else {
            return ask(Request::Wait {
                condvar: address(self),
                mutex: address(held.raw),
                timeout,
                caller,
            }) == Some(1);
        };
        let woken = self.0.wait_timeout(real, timeout.unwrap_or(Duration::MAX));
        let (real, result) = woken.unwrap_or_else(PoisonError::into_inner);
        held.real = Some(real);
        result.timed_out()
    }

    #[track_caller]
    pub fn wait<'a, T>(&self, mut guard: MutexGuard<'a, T>) -> LockResult<MutexGuard<'a, T>> {
        self.sleep(&mut guard.held, None, Location::caller());
        Ok(guard)
    }

    #[track_caller]
    pub fn wait_while<'a, T, F>(
        &self,
        mut guard: MutexGuard<'a, T>,
        mut blocked: F,
    ) -> LockResult<MutexGuard<'a, T>>
    where
        F: FnMut(&mut T) -> bool,
    {
        while blocked(&mut guard) {
            self.sleep(&mut guard.held, None, Location::caller());
        }
        Ok(guard)
    }

    #[track_caller]
    pub fn wait_timeout<'a, T>(
        &self,
        mut guard: MutexGuard<'a, T>,
        timeout: Duration,
    ) -> LockResult<(MutexGuard<'a, T>, WaitTimeoutResult)> {
        let timed_out = self.sleep(&mut guard.held, Some(timeout), Location::caller());
        Ok((guard, WaitTimeoutResult(timed_out)))
    }

    #[track_caller]
    pub fn wait_timeout_while<'a, T, F>(
        &self,
        mut guard: MutexGuard<'a, T>,
        timeout: Duration,
        mut blocked: F,
    ) -> LockResult<(MutexGuard<'a, T>, WaitTimeoutResult)>
    where
        F: FnMut(&mut T) -> bool,
    {
        let start = Instant::now();
        while blocked(&mut guard) {
            let Some(left) = timeout.checked_sub(start.elapsed()) else {
                return Ok((guard, WaitTimeoutResult(true)));
            };
            self.sleep(&mut guard.held, Some(left), Location::caller());
        }
        Ok((guard, WaitTimeoutResult(false)))
    }

    #[track_caller]
    #[inline(never)]
    pub fn notify_one(&self) {
        if ask(Request::Notify { condvar: address(self), all: false, caller: Location::caller() })
            .is_none()
        {
            self.0.notify_one();
        }
    }

    #[track_caller]
    #[inline(never)]
    pub fn notify_all(&self) {
        if ask(Request::Notify { condvar: address(self), all: true, caller: Location::caller() })
            .is_none()
        {
            self.0.notify_all();
        }
    }
}
