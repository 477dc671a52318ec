use std::cell::UnsafeCell;
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};
use std::panic::Location;
use std::sync::atomic::Ordering;
use std::time::Duration;

use oracle::{Joiner, Threads};
use queue::primitives::{self, Atomics, Change, Primitives, Word};
use runtime::native::{self, Line, Rmw};

use crate::rt::{self, Access, Site, Update};

/// The primitives that the model checkers control. They work only inside a search.
#[derive(Clone, Copy, Debug)]
pub enum Model {}

/// What stands for a primitive: under shuttle and loom an id of `rt`'s, and under the explorer a word
/// of its machine's.
#[derive(Clone, Copy)]
enum Backing<Id> {
    Rt(Id),
    Explorer(native::Word),
}

impl<Id> Backing<Id> {
    #[track_caller]
    fn new(value: u64, size: usize, id: impl FnOnce(Site) -> Id) -> Self {
        match native::is_running() {
            true => Self::Explorer(native::Word::new(value, size as u8, Location::caller())),
            false => Self::Rt(id(Site::caller())),
        }
    }
}

thread_local! {
    /// Whether the next atomic that is made counts the owners of something.
    static COUNTS_OWNERS: std::cell::Cell<bool> = const { std::cell::Cell::new(false) };
}

/// An atomic of the [`Model`].
pub struct Atomic<V> {
    /// With its life as plain memory, which every access needs and the drop ends.
    backing: Backing<(rt::AtomicId, rt::CellId)>,
    value: PhantomData<V>,
}

/// A cell of the [`Model`].
pub struct Cell<T> {
    backing: Backing<rt::CellId>,
    value: UnsafeCell<T>,
}

/// A mutex of the [`Model`].
pub struct Mutex<T> {
    backing: Backing<rt::LockId>,
    value: UnsafeCell<T>,
}

/// A condition variable of the [`Model`].
pub struct Condvar(Backing<rt::CondvarId>);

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
    line: Line,
    /// A shared guard gives `&T`, so it is `Sync` only if `T` is.
    value: PhantomData<&'a mut T>,
}

// SAFETY: the runtime gives the lock, and so the value, to one thread at a time.
unsafe impl<T: Send> Sync for Mutex<T> {}

// SAFETY: one thread runs at a time, and a race ends the execution before its second access.
unsafe impl Atomics for Model {
    type Atomic<V: Word> = Atomic<V>;
    type Cell<T> = Cell<T>;

    fn fence(order: Ordering) {
        match native::is_running() {
            true => native::fence(order, Location::caller()),
            false => rt::fence(order, Site::caller()),
        }
    }

    fn spin() {
        if native::is_running() { native::spin() } else { rt::spin() }
    }

    fn retry<T>(mut attempt: impl FnMut() -> Option<T>) -> T {
        if native::is_running() {
            return native::retry(attempt);
        }
        loop {
            match attempt() {
                Some(result) => return result,
                None => rt::spin(),
            }
        }
    }

    fn counts_owners() {
        if native::is_running() { COUNTS_OWNERS.set(true) } else { rt::counts_owners() }
    }
}

impl<V: Word> Atomic<V> {
    #[track_caller]
    fn update(&self, update: Update, success: Ordering, failure: Ordering) -> Result<V, V> {
        let (line, site) = (Location::caller(), Site::caller());
        let result = match (self.backing, update) {
            (Backing::Rt((id, life)), _) => {
                rt::update(id, update, success, failure, site, move |_| {
                    rt::access(life, Access::AtomicWrite, site)
                })
            }
            (Backing::Explorer(word), Update::Store(value)) => {
                word.store(value, success, line);
                Ok(value)
            }
            (Backing::Explorer(word), Update::Modify(change, operand)) => {
                Ok(word.update(rmw(change), operand, success, line))
            }
            (Backing::Explorer(word), Update::Exchange { current, new, is_weak }) => {
                word.exchange([current, new], [success, failure], is_weak, line)
            }
        };
        result.map(V::from_bits).map_err(V::from_bits)
    }
}

fn rmw(change: Change) -> Rmw {
    match change {
        Change::Swap => Rmw::Swap,
        Change::Add => Rmw::Add,
        Change::Sub => Rmw::Sub,
        Change::And => Rmw::And,
        Change::Or => Rmw::Or,
        Change::Xor => Rmw::Xor,
    }
}

impl<V: Word> primitives::Atomic<V> for Atomic<V> {
    fn new(value: V) -> Self {
        let (bits, all_ones) = (value.to_bits(), V::from_bits(u64::MAX).to_bits());
        let backing = match Backing::new(bits, size_of::<V>(), |site| {
            (rt::new_atomic(bits, all_ones), rt::new_cell(site))
        }) {
            Backing::Explorer(word) if COUNTS_OWNERS.take() => {
                Backing::Explorer(word.counting_owners())
            }
            backing => backing,
        };
        Self { backing, value: PhantomData }
    }

    fn load(&self, order: Ordering) -> V {
        let site = Site::caller();
        V::from_bits(match self.backing {
            Backing::Rt((id, life)) => {
                rt::load(id, order, site, move || rt::access(life, Access::AtomicRead, site))
            }
            Backing::Explorer(word) => word.load(order, Location::caller()),
        })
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
        match self.backing {
            Backing::Rt((_, life)) => rt::access(life, Access::Free, Site::Unknown),
            Backing::Explorer(word) => word.free(),
        }
    }
}

impl<T> primitives::Cell<T> for Cell<T> {
    fn new(value: T) -> Self {
        Self { backing: Backing::new(0, 1, rt::new_cell), value: UnsafeCell::new(value) }
    }

    fn with<R>(&self, read: impl FnOnce(*const T) -> R) -> R {
        match self.backing {
            Backing::Rt(id) => rt::use_cell(id, Access::Read, Site::caller()),
            Backing::Explorer(word) => word.read(Location::caller()),
        }
        read(self.value.get())
    }

    fn with_mut<R>(&self, write: impl FnOnce(*mut T) -> R) -> R {
        match self.backing {
            Backing::Rt(id) => rt::use_cell(id, Access::Write, Site::caller()),
            Backing::Explorer(word) => word.write(Location::caller()),
        }
        write(self.value.get())
    }
}

impl<T> Drop for Cell<T> {
    fn drop(&mut self) {
        match self.backing {
            Backing::Rt(id) => rt::access(id, Access::Free, Site::Unknown),
            Backing::Explorer(word) => word.free(),
        }
    }
}

impl<T> Mutex<T> {
    fn lock(&self, line: Line) {
        match self.backing {
            Backing::Rt(id) => rt::lock(id, Site::Source(line)),
            Backing::Explorer(word) => word.take([0, 1], line),
        }
    }

    fn unlock(&self, line: Line) {
        match self.backing {
            Backing::Rt(id) => rt::unlock(id, Site::Source(line)),
            Backing::Explorer(word) => _ = word.update(Rmw::Swap, 0, Ordering::Release, line),
        }
    }
}

impl Primitives for Model {
    type Mutex<T: Send> = Mutex<T>;
    type Guard<'a, T: Send + 'a> = Guard<'a, T>;
    type Condvar = Condvar;
    type Deadline = Duration;

    fn mutex<T: Send>(value: T) -> Mutex<T> {
        Mutex { backing: Backing::new(0, 4, |_| rt::new_lock()), value: UnsafeCell::new(value) }
    }

    fn lock<T: Send>(mutex: &Mutex<T>) -> Guard<'_, T> {
        mutex.lock(Location::caller());
        Guard { mutex, line: Location::caller(), value: PhantomData }
    }

    fn condvar() -> Condvar {
        Condvar(Backing::new(0, 4, |_| rt::new_condvar()))
    }

    fn deadline(timeout: Duration) -> Option<Duration> {
        if native::is_running() { native::now() } else { rt::clock() }.checked_add(timeout)
    }

    fn wait<'a, T: Send>(
        condvar: &Condvar,
        guard: Self::Guard<'a, T>,
        deadline: Option<Duration>,
    ) -> (Self::Guard<'a, T>, bool) {
        let line = Location::caller();
        let timed_out = match (condvar.0, guard.mutex.backing) {
            (Backing::Rt(condvar), Backing::Rt(lock)) => {
                rt::wait(condvar, lock, deadline, Site::Source(line))
            }
            (Backing::Explorer(word), _) => {
                let timed_out = word.wait(deadline, line, || guard.mutex.unlock(line));
                guard.mutex.lock(line);
                timed_out
            }
            _ => unreachable!("a search has one engine"),
        };
        (guard, timed_out)
    }

    fn notify_one(condvar: &Condvar) {
        match condvar.0 {
            Backing::Rt(id) => rt::notify_one(id, Site::caller()),
            Backing::Explorer(word) => word.wake(1, Location::caller()),
        }
    }

    fn notify_all(condvar: &Condvar) {
        match condvar.0 {
            Backing::Rt(id) => rt::notify_all(id, Site::caller()),
            Backing::Explorer(word) => word.wake(usize::MAX, Location::caller()),
        }
    }

    // One round reaches all the code that more would. It is no yield, since a thread that backs off
    // may well go to sleep before any other has moved.
    fn back_off(round: u32) -> bool {
        round == 0
    }
}

impl Threads for Model {
    fn spawn<R: Send + 'static>(work: impl FnOnce() -> R + Send + 'static) -> Joiner<R> {
        if native::is_running() { crate::explored::spawn(work) } else { rt::spawn(work) }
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
        // The explorer must not take a turn of a loop that does this for an idle one.
        if let Backing::Explorer(_) = self.mutex.backing {
            native::note_change();
        }
        // SAFETY: this guard holds the lock, and is borrowed exclusively.
        unsafe { &mut *self.mutex.value.get() }
    }
}

impl<T> Drop for Guard<'_, T> {
    fn drop(&mut self) {
        self.mutex.unlock(self.line);
    }
}
