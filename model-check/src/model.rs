use std::cell::UnsafeCell;
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};
use std::sync::atomic::Ordering;
use std::time::Duration;

use oracle::{Joiner, Threads};
use queue::primitives::{self, Atomics, Change, Primitives, Word};

use crate::rt::{self, Access, Site, Update};

/// The primitives that shuttle and loom control. They work only inside a search.
#[derive(Clone, Copy, Debug)]
pub enum Model {}

/// An atomic of the [`Model`].
pub struct Atomic<V> {
    id: rt::AtomicId,
    /// Its life as plain memory, which every access needs and the drop ends.
    life: rt::CellId,
    value: PhantomData<V>,
}

/// A cell of the [`Model`].
pub struct Cell<T> {
    id: rt::CellId,
    value: UnsafeCell<T>,
}

/// A mutex of the [`Model`].
pub struct Mutex<T> {
    id: rt::LockId,
    value: UnsafeCell<T>,
}

/// Holds a [`Mutex`]. Threads can share it only if they can share a `T`:
///
/// ```compile_fail,E0277
/// use queue::primitives::Primitives;
///
/// fn shared<T: Sync>() {}
/// shared::<<model_check::Model as Primitives>::Guard<'static, std::cell::Cell<u8>>>();
/// ```
pub struct Guard<'a, T> {
    mutex: &'a Mutex<T>,
    site: Site,
    /// A shared guard gives `&T`, so it is `Sync` only if `T` is.
    value: PhantomData<&'a mut T>,
}

// SAFETY: the runtime gives the lock, and so the value, to one thread at a time.
unsafe impl<T: Send> Sync for Mutex<T> {}

// SAFETY: one thread runs at a time, and a race ends the process before its second access.
unsafe impl Atomics for Model {
    type Atomic<V: Word> = Atomic<V>;
    type Cell<T> = Cell<T>;

    fn fence(order: Ordering) {
        rt::fence(order, Site::caller());
    }

    fn spin() {
        rt::spin();
    }

    fn counts_owners() {
        rt::counts_owners();
    }
}

impl<V: Word> Atomic<V> {
    #[track_caller]
    fn update(&self, update: Update, success: Ordering, failure: Ordering) -> Result<V, V> {
        let (id, site) = (self.id, Site::caller());
        let life = self.life;
        let result = rt::update(id, update, success, failure, site, move |_| {
            rt::access(life, Access::AtomicWrite, site)
        });
        result.map(V::from_bits).map_err(V::from_bits)
    }
}

impl<V: Word> primitives::Atomic<V> for Atomic<V> {
    fn new(value: V) -> Self {
        let all_ones = V::from_bits(u64::MAX).to_bits();
        Self {
            id: rt::new_atomic(value.to_bits(), all_ones),
            life: rt::new_cell(Site::caller()),
            value: PhantomData,
        }
    }

    fn load(&self, order: Ordering) -> V {
        let (life, site) = (self.life, Site::caller());
        V::from_bits(rt::load(self.id, order, site, move || {
            rt::access(life, Access::AtomicRead, site)
        }))
    }

    fn store(&self, value: V, order: Ordering) {
        let _ = self.update(Update::Store(value.to_bits()), order, order);
    }

    fn modify(&self, change: Change, operand: V, order: Ordering) -> V {
        self.update(Update::Modify(change, operand.to_bits()), order, order)
            .unwrap_or_else(|old| old)
    }

    fn compare_exchange(
        &self,
        current: V,
        new: V,
        success: Ordering,
        failure: Ordering,
    ) -> Result<V, V> {
        self.update(
            Update::Exchange { current: current.to_bits(), new: new.to_bits(), is_weak: false },
            success,
            failure,
        )
    }

    fn compare_exchange_weak(
        &self,
        current: V,
        new: V,
        success: Ordering,
        failure: Ordering,
    ) -> Result<V, V> {
        self.update(
            Update::Exchange { current: current.to_bits(), new: new.to_bits(), is_weak: true },
            success,
            failure,
        )
    }
}

impl<V> Drop for Atomic<V> {
    fn drop(&mut self) {
        rt::access(self.life, Access::Free, Site::Unknown);
    }
}

impl<T> primitives::Cell<T> for Cell<T> {
    fn new(value: T) -> Self {
        Self { id: rt::new_cell(Site::caller()), value: UnsafeCell::new(value) }
    }

    fn with<R>(&self, read: impl FnOnce(*const T) -> R) -> R {
        rt::use_cell(self.id, Access::Read, Site::caller());
        read(self.value.get())
    }

    fn with_mut<R>(&self, write: impl FnOnce(*mut T) -> R) -> R {
        rt::use_cell(self.id, Access::Write, Site::caller());
        write(self.value.get())
    }
}

impl<T> Drop for Cell<T> {
    fn drop(&mut self) {
        rt::access(self.id, Access::Free, Site::Unknown);
    }
}

impl Primitives for Model {
    type Mutex<T: Send> = Mutex<T>;
    type Guard<'a, T: Send + 'a> = Guard<'a, T>;
    type Condvar = rt::CondvarId;
    type Deadline = Duration;

    fn mutex<T: Send>(value: T) -> Mutex<T> {
        Mutex { id: rt::new_lock(), value: UnsafeCell::new(value) }
    }

    fn lock<T: Send>(mutex: &Mutex<T>) -> Guard<'_, T> {
        let site = Site::caller();
        rt::lock_if(mutex.id, true, site);
        Guard { mutex, site, value: PhantomData }
    }

    fn condvar() -> rt::CondvarId {
        rt::new_condvar()
    }

    fn deadline(timeout: Duration) -> Option<Duration> {
        rt::clock().checked_add(timeout)
    }

    fn wait<'a, T: Send>(
        condvar: &rt::CondvarId,
        guard: Self::Guard<'a, T>,
        deadline: Option<Duration>,
    ) -> (Self::Guard<'a, T>, bool) {
        let timed_out = rt::wait(*condvar, guard.mutex.id, deadline, Site::caller());
        (guard, timed_out)
    }

    fn notify_one(condvar: &rt::CondvarId) {
        rt::notify_one(*condvar, Site::caller());
    }

    fn notify_all(condvar: &rt::CondvarId) {
        rt::notify_all(*condvar, Site::caller());
    }

    // One round reaches all the code that more would. It is no yield, since a thread that backs off
    // may well go to sleep before any other has moved.
    fn back_off(round: u32) -> bool {
        round == 0
    }
}

impl Threads for Model {
    fn spawn<R: Send + 'static>(work: impl FnOnce() -> R + Send + 'static) -> Joiner<R> {
        rt::spawn(work)
    }
}

impl<T> Deref for Guard<'_, T> {
    type Target = T;

    fn deref(&self) -> &T {
        // SAFETY: this guard holds the lock.
        unsafe { &*self.mutex.value.get() }
    }
}

impl<T> DerefMut for Guard<'_, T> {
    fn deref_mut(&mut self) -> &mut T {
        // SAFETY: this guard holds the lock, and is borrowed exclusively.
        unsafe { &mut *self.mutex.value.get() }
    }
}

impl<T> Drop for Guard<'_, T> {
    fn drop(&mut self) {
        rt::unlock(self.mutex.id, self.site);
    }
}
