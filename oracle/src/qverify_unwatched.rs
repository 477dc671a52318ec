//! A counter that the scheduler does not see. The instrumenter knows this file by its name.

use std::sync::atomic::AtomicI32;
use std::sync::atomic::Ordering::Relaxed;

/// A note for a judge. It lends the checked code no ordering and adds no step to its executions, so
/// what racing threads do must not depend on it.
#[derive(Default)]
pub(crate) struct Unwatched(AtomicI32);

impl Unwatched {
    pub(crate) const fn zero() -> Self {
        Self(AtomicI32::new(0))
    }

    #[inline]
    pub(crate) fn get(&self) -> i32 {
        self.0.load(Relaxed)
    }

    #[inline]
    pub(crate) fn set(&self, value: i32) {
        self.0.store(value, Relaxed);
    }

    /// Gives the value before.
    #[inline]
    pub(crate) fn add(&self, amount: i32) -> i32 {
        self.0.fetch_add(amount, Relaxed)
    }
}
