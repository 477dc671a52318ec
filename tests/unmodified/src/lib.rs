//! A mailbox for one item that knows nothing of qverify, with a switch for each fault.

use std::cell::UnsafeCell;
use std::ptr::NonNull;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicUsize, fence};
use std::sync::{Condvar, Mutex};
use std::thread::{self, Thread};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Fault {
    None,
    RelaxedPublish,
    /// The last but one owner reads the count again after giving up its share.
    UseAfterFree,
    /// A pop frees a scratch buffer twice.
    DoubleFree,
    /// Owners decide who frees by a load before their decrement.
    Leak,
    /// A push notifies without taking the lock.
    LostWakeUp,
    /// A blocking pop trusts that `park` returns only after its `unpark`.
    BarePark,
    /// A blocking pop spins on a copy of the flag.
    Livelock,
    /// A pop that finds nothing follows a null pointer.
    NullPointer,
    UnknownAssembly,
    RawFutex,
}

struct Inner<T> {
    item: UnsafeCell<Option<T>>,
    is_full: AtomicBool,
    owners: AtomicUsize,
    sleep: (Mutex<Option<Thread>>, Condvar),
}

pub struct Mailbox<T>(NonNull<Inner<T>>, Fault);

// SAFETY: one handle pushes and one pops, and `is_full` gives the item to one at a time.
unsafe impl<T: Send> Send for Mailbox<T> {}

pub fn pair<T>(fault: Fault) -> (Mailbox<T>, Mailbox<T>) {
    let inner = Inner {
        item: None.into(),
        is_full: false.into(),
        owners: 2.into(),
        sleep: Default::default(),
    };
    let inner = NonNull::from(Box::leak(Box::new(inner)));
    (Mailbox(inner, fault), Mailbox(inner, fault))
}

/// Not generic, so that it is compiled in this crate and not in the adapter's.
#[inline(never)]
fn publish(flag: &AtomicBool, fault: Fault) {
    match fault {
        Fault::RelaxedPublish => flag.store(true, Relaxed),
        _ => flag.store(true, Release),
    }
    match fault {
        // SAFETY: it touches no memory of ours.
        Fault::UnknownAssembly => unsafe { std::arch::asm!("rdtsc", out("eax") _, out("edx") _) },
        // The standard library's channel sleeps on a futex.
        Fault::RawFutex => {
            let (_sender, receiver) = std::sync::mpsc::channel::<()>();
            _ = receiver.recv_timeout(std::time::Duration::from_micros(100));
        }
        _ => fence(SeqCst),
    }
}

impl<T> Mailbox<T> {
    fn inner(&self) -> &Inner<T> {
        // SAFETY: an owner keeps it alive, faults aside.
        unsafe { self.0.as_ref() }
    }

    pub fn try_push(&mut self, item: T) -> Result<(), T> {
        let inner = self.inner();
        if inner.is_full.load(Acquire) {
            return Err(item);
        }
        // SAFETY: the consumer stays away until the flag is set.
        unsafe { *inner.item.get() = Some(item) };
        publish(&inner.is_full, self.1);
        if self.1 != Fault::LostWakeUp {
            inner.sleep.0.lock().unwrap().take().inspect(Thread::unpark);
        }
        inner.sleep.1.notify_one();
        Ok(())
    }

    pub fn try_pop(&mut self) -> Option<T> {
        let inner = self.inner();
        if self.1 == Fault::NullPointer && !inner.is_full.load(Acquire) {
            // SAFETY: none; this is the fault.
            std::hint::black_box(unsafe { *std::hint::black_box(std::ptr::null::<u64>()) });
        }
        // SAFETY: the producer stays away until the flag is cleared.
        let item = inner.is_full.load(Acquire).then(|| unsafe { (*inner.item.get()).take() })?;
        inner.is_full.store(false, Release);
        if self.1 == Fault::DoubleFree {
            let scratch = Box::into_raw(Box::new(0u64));
            // SAFETY: none; this is the fault.
            (0..2).for_each(|_| drop(unsafe { Box::from_raw(std::hint::black_box(scratch)) }));
        }
        item
    }

    pub fn pop(&mut self) -> Option<T> {
        let inner = self.inner();
        let was_full = inner.is_full.load(Relaxed);
        while self.1 == Fault::Livelock && !was_full {
            inner.owners.load(Relaxed);
            std::hint::spin_loop();
        }
        let mut lock = inner.sleep.0.lock().unwrap();
        if self.1 == Fault::BarePark && !inner.is_full.load(Relaxed) {
            *lock = Some(thread::current());
            drop(lock);
            thread::park();
        } else {
            drop(inner.sleep.1.wait_while(lock, |_| !inner.is_full.load(Relaxed)));
        }
        self.try_pop()
    }
}

impl<T> Drop for Mailbox<T> {
    fn drop(&mut self) {
        let owners = &self.inner().owners;
        let is_last = match self.1 {
            Fault::UseAfterFree => owners.fetch_sub(1, AcqRel) == 1 || owners.load(Acquire) > 2,
            Fault::Leak => (owners.load(Acquire) == 1, owners.fetch_sub(1, AcqRel)).0,
            _ => owners.fetch_sub(1, AcqRel) == 1,
        };
        if is_last {
            // SAFETY: this was the last owner, faults aside.
            drop(unsafe { Box::from_raw(self.0.as_ptr()) });
        }
    }
}
