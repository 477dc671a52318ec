//! One slot between one producer and one consumer.

#![no_std]

use core::sync::atomic::Ordering::{self, Acquire, Relaxed, Release};

use queue::primitives::{Atomic, Atomics, Cell};

const PUBLISH: Ordering = if cfg!(feature = "hasty") { Relaxed } else { Release };

pub struct Mailbox<T, A: Atomics> {
    is_full: A::Atomic<bool>,
    item: A::Cell<Option<T>>,
}

unsafe impl<T: Send, A: Atomics> Send for Mailbox<T, A> {}
unsafe impl<T: Send, A: Atomics> Sync for Mailbox<T, A> {}

impl<T, A: Atomics> Mailbox<T, A> {
    pub fn new() -> Self {
        Self { is_full: Atomic::new(false), item: Cell::new(None) }
    }

    pub fn put(&self, item: T) -> bool {
        if self.is_full.load(Acquire) {
            return false;
        }
        self.item.with_mut(|slot| unsafe { *slot = Some(item) });
        self.is_full.store(true, PUBLISH);
        true
    }

    pub fn take(&self) -> Option<T> {
        if !self.is_full.load(Acquire) {
            return None;
        }
        let item = self.item.with_mut(|slot| unsafe { (*slot).take() });
        self.is_full.store(false, Release);
        item
    }
}
