//! Primitives with one fault, on top of real or modelled ones.

use std::any::Any;
use std::cell::{RefCell, UnsafeCell};
use std::marker::PhantomData;
use std::mem::MaybeUninit;
use std::sync::atomic::Ordering;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use oracle::ordering::Operation;
use queue::primitives::{Atomic, Atomics, Cell, Change, Primitives, Word};

use super::orderings::noted;

#[derive(Clone, Copy)]
pub(super) enum Fault {
    /// A write to a cell takes effect only after the thread's next store.
    LateWrite,
    IfAroundWait,
    /// Every second condvar is the one made before it.
    OneCondvar,
    /// `notify_all` is `notify_one`.
    WakesOne,
    /// A compare-and-swap is a load and then a store.
    SplitExchange,
    /// Setting the lowest bit, by which a waiter asks the channel's other side for a wake-up, does
    /// nothing.
    NoWatch,
}

/// A worker process runs one subject, and so has one fault.
static FAULT: OnceLock<Fault> = OnceLock::new();

impl Fault {
    pub(super) fn arm(self) {
        FAULT.get_or_init(|| self);
    }
}

/// A write that is being held back: `commit(cell)` makes it.
type HeldWrite = (*const (), unsafe fn(*const ()));

// Modelled threads share these, but none of them can be switched out between setting and taking.
thread_local! {
    static HELD_WRITE: std::cell::Cell<Option<HeldWrite>> = const { std::cell::Cell::new(None) };
    static UNPAIRED_CONDVAR: RefCell<Option<Arc<dyn Any + Send + Sync>>> = const { RefCell::new(None) };
}

pub(super) struct Faulty<P>(PhantomData<P>);

pub(super) struct FaultyAtomic<A>(A);

pub(super) struct FaultyCell<T, P: Atomics> {
    cell: P::Cell<T>,
    held: UnsafeCell<MaybeUninit<T>>,
}

// SAFETY: none; breaking these promises is the purpose. Faults are armed only in worker processes,
// whose items hold no pointers.
unsafe impl<P: Atomics> Atomics for Faulty<P> {
    type Atomic<V: Word> = FaultyAtomic<P::Atomic<V>>;
    type Cell<T> = FaultyCell<T, P>;

    fn fence(order: Ordering) {
        P::fence(noted(Operation::Fence, order));
    }

    fn spin() {
        P::spin();
    }

    fn counts_owners() {
        P::counts_owners();
    }
}

impl<V: Word, A: Atomic<V>> Atomic<V> for FaultyAtomic<A> {
    fn new(value: V) -> Self {
        Self(A::new(value))
    }

    fn load(&self, order: Ordering) -> V {
        self.0.load(noted(Operation::Load, order))
    }

    fn store(&self, value: V, order: Ordering) {
        let held = HELD_WRITE.take();
        self.0.store(value, noted(Operation::Store, order));
        if let Some((cell, commit)) = held {
            // SAFETY: the ring stores a slot's flag right after writing it, so the cell is there.
            unsafe { commit(cell) };
        }
    }

    fn modify(&self, change: Change, operand: V, order: Ordering) -> V {
        let is_watch = change == Change::Or && operand.to_bits() == 1;
        let is_lost = is_watch && matches!(FAULT.get(), Some(Fault::NoWatch));
        let operand = if is_lost { V::from_bits(0) } else { operand };
        self.0.modify(change, operand, noted(Operation::Update, order))
    }

    fn compare_exchange(
        &self,
        current: V,
        new: V,
        success: Ordering,
        failure: Ordering,
    ) -> Result<V, V> {
        if matches!(FAULT.get(), Some(Fault::SplitExchange)) {
            let old = self.0.load(failure);
            (old == current).then(|| self.0.store(new, Ordering::SeqCst)).ok_or(old)?;
            return Ok(old);
        }
        self.0.compare_exchange(current, new, noted(Operation::Update, success), failure)
    }

    fn compare_exchange_weak(
        &self,
        current: V,
        new: V,
        success: Ordering,
        failure: Ordering,
    ) -> Result<V, V> {
        self.0.compare_exchange_weak(current, new, noted(Operation::Update, success), failure)
    }
}

impl<T, P: Atomics> FaultyCell<T, P> {
    /// # Safety
    ///
    /// `this` is a live cell of this type whose `held` has been written.
    unsafe fn commit(this: *const ()) {
        // SAFETY: as the caller promises.
        let this = unsafe { &*this.cast::<Self>() };
        // SAFETY: both are valid, and the ring's cells hold `MaybeUninit`, which needs no drop.
        this.cell.with_mut(|value| unsafe { value.copy_from(this.held.get().cast(), 1) });
    }
}

impl<T, P: Atomics> Cell<T> for FaultyCell<T, P> {
    fn new(value: T) -> Self {
        Self { cell: Cell::new(value), held: UnsafeCell::new(MaybeUninit::uninit()) }
    }

    fn with<R>(&self, read: impl FnOnce(*const T) -> R) -> R {
        self.cell.with(read)
    }

    fn with_mut<R>(&self, write: impl FnOnce(*mut T) -> R) -> R {
        if !matches!(FAULT.get(), Some(Fault::LateWrite)) {
            return self.cell.with_mut(write);
        }
        HELD_WRITE.set(Some((std::ptr::from_ref(self).cast(), Self::commit)));
        write(self.held.get().cast())
    }
}

// The ring's other write drops a leftover item, for which `held` has a copy. No store follows it.
impl<T, P: Atomics> Drop for FaultyCell<T, P> {
    fn drop(&mut self) {
        HELD_WRITE.take();
    }
}

impl<P: Primitives> Primitives for Faulty<P> {
    type Mutex<T: Send> = P::Mutex<T>;
    type Guard<'a, T: Send + 'a> = P::Guard<'a, T>;
    type Condvar = Arc<P::Condvar>;
    type Deadline = P::Deadline;

    fn mutex<T: Send>(value: T) -> P::Mutex<T> {
        P::mutex(value)
    }

    fn lock<T: Send>(mutex: &P::Mutex<T>) -> P::Guard<'_, T> {
        P::lock(mutex)
    }

    fn condvar() -> Self::Condvar {
        if let Some(twin) = UNPAIRED_CONDVAR.take().and_then(|twin| twin.downcast().ok()) {
            return twin;
        }
        let condvar = Arc::new(P::condvar());
        if matches!(FAULT.get(), Some(Fault::OneCondvar)) {
            UNPAIRED_CONDVAR.set(Some(condvar.clone()));
        }
        condvar
    }

    fn deadline(timeout: Duration) -> Option<P::Deadline> {
        P::deadline(timeout)
    }

    fn wait<'a, T: Send>(
        condvar: &Self::Condvar,
        guard: Self::Guard<'a, T>,
        deadline: Option<P::Deadline>,
    ) -> (Self::Guard<'a, T>, bool) {
        P::wait(condvar, guard, deadline)
    }

    fn wait_while<'a, T: Send>(
        condvar: &Self::Condvar,
        guard: Self::Guard<'a, T>,
        deadline: Option<P::Deadline>,
        blocked: impl Fn(&T) -> bool,
    ) -> Self::Guard<'a, T> {
        match FAULT.get() {
            Some(Fault::IfAroundWait) if blocked(&guard) => P::wait(condvar, guard, deadline).0,
            _ => P::wait_while(condvar, guard, deadline, blocked),
        }
    }

    fn notify_one(condvar: &Self::Condvar) {
        P::notify_one(condvar);
    }

    fn notify_all(condvar: &Self::Condvar) {
        match FAULT.get() {
            Some(Fault::WakesOne) => P::notify_one(condvar),
            _ => P::notify_all(condvar),
        }
    }

    fn back_off(round: u32) -> bool {
        P::back_off(round)
    }
}
