//! What the scheduler does not see. The instrumenter knows this file by its name.

use std::sync::atomic::AtomicI32;
use std::sync::atomic::Ordering::Relaxed;

/// The names of these symbols tell the instrumenter which folders hold only the interpreter of scripts.
/// Checking its own plain accesses would take most of the time of a search.
#[cfg(qverify_guest)]
mod folders {
    #[unsafe(export_name = concat!("qverify_unwatched:", env!("CARGO_MANIFEST_DIR"), "/src/execute/"))]
    static EXECUTE: u8 = 0;
    #[unsafe(export_name = concat!("qverify_unwatched:", env!("CARGO_MANIFEST_DIR"), "/src/script/"))]
    static SCRIPT: u8 = 0;
}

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
