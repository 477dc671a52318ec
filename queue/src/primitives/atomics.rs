use core::sync::atomic::Ordering;

/// The building blocks of lock-free code.
///
/// # Safety
///
/// Unsafe code relies on these behaving as their namesakes in `core` do.
pub unsafe trait Atomics: 'static {
    /// An atomic boolean or integer.
    type Atomic<V: Word>: Atomic<V>;
    /// Plain memory that threads share.
    type Cell<T>: Cell<T>;

    /// As [`core::sync::atomic::fence`].
    #[track_caller]
    fn fence(order: Ordering);

    /// Called in each turn of a loop that cannot end until another thread acts.
    fn spin();

    /// Spins until an attempt succeeds. One that fails must hand nothing on to the next, except
    /// through these primitives. A model checker can then leave it out, which it cannot with the
    /// first turns of a plain loop.
    #[inline]
    fn retry<T>(mut attempt: impl FnMut() -> Option<T>) -> T {
        loop {
            match attempt() {
                Some(result) => return result,
                None => Self::spin(),
            }
        }
    }

    /// Says that shared ownership is counted with these atomics. A model checker that does not
    /// hear this assumes an `Arc` that it cannot see, and orders the drops of handles as one does.
    fn counts_owners() {}
}

/// A value that fits in an atomic.
pub trait Word: Copy + Eq + Send + Sync + 'static {
    /// The processor's atomic of this width.
    #[doc(hidden)]
    type Native: Atomic<Self>;

    /// The value, zero-extended.
    fn to_bits(self) -> u64;

    /// The value in the low bits.
    fn from_bits(bits: u64) -> Self;
}

/// A [`Word`] with arithmetic.
pub trait Integer: Word {}

/// What a read-modify-write does with its operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Change {
    /// Replaces the value.
    Swap,
    /// Adds, wrapping.
    Add,
    /// Subtracts, wrapping.
    Sub,
    /// Bitwise and.
    And,
    /// Bitwise or.
    Or,
    /// Bitwise exclusive or.
    Xor,
}

/// The operations of `core`'s atomics. Targets with only loads and stores get only those.
pub trait Atomic<V: Word>: Send + Sync {
    /// An atomic that holds `value`.
    #[track_caller]
    fn new(value: V) -> Self;

    /// Reads the value.
    #[track_caller]
    fn load(&self, order: Ordering) -> V;

    /// Writes the value.
    #[track_caller]
    fn store(&self, value: V, order: Ordering);

    /// Changes the value in one step, and returns the old one.
    #[cfg(target_has_atomic = "ptr")]
    #[track_caller]
    fn modify(&self, change: Change, operand: V, order: Ordering) -> V;

    /// Writes `new` if the value is `current`, and returns the old value either way.
    #[cfg(target_has_atomic = "ptr")]
    #[track_caller]
    fn compare_exchange(
        &self,
        current: V,
        new: V,
        success: Ordering,
        failure: Ordering,
    ) -> Result<V, V>;

    /// As [`compare_exchange`](Self::compare_exchange), but may fail though the value is `current`.
    #[cfg(target_has_atomic = "ptr")]
    #[track_caller]
    fn compare_exchange_weak(
        &self,
        current: V,
        new: V,
        success: Ordering,
        failure: Ordering,
    ) -> Result<V, V>;

    /// Replaces the value, and returns the old one.
    #[cfg(target_has_atomic = "ptr")]
    #[track_caller]
    fn swap(&self, value: V, order: Ordering) -> V {
        self.modify(Change::Swap, value, order)
    }

    /// Adds to the value, and returns the old one.
    #[cfg(target_has_atomic = "ptr")]
    #[track_caller]
    fn fetch_add(&self, amount: V, order: Ordering) -> V
    where
        V: Integer,
    {
        self.modify(Change::Add, amount, order)
    }

    /// Subtracts from the value, and returns the old one.
    #[cfg(target_has_atomic = "ptr")]
    #[track_caller]
    fn fetch_sub(&self, amount: V, order: Ordering) -> V
    where
        V: Integer,
    {
        self.modify(Change::Sub, amount, order)
    }
}

/// An `UnsafeCell` whose accesses a model checker can see. The pointer must not outlive the closure.
pub trait Cell<T> {
    /// A cell that holds `value`.
    #[track_caller]
    fn new(value: T) -> Self;

    /// Reads through a pointer to the contents.
    #[track_caller]
    fn with<R>(&self, read: impl FnOnce(*const T) -> R) -> R;

    /// Writes through a pointer to the contents.
    #[track_caller]
    fn with_mut<R>(&self, write: impl FnOnce(*mut T) -> R) -> R;

    /// Overwrites each of the cells with the next value from `source` on, and drops nothing.
    ///
    /// # Safety
    ///
    /// No other thread uses the cells, and `source` has as many values, apart from them.
    #[track_caller]
    unsafe fn copy_in(cells: &[Self], source: *const T)
    where
        Self: Sized,
    {
        for (index, cell) in cells.iter().enumerate() {
            // SAFETY: by the caller.
            cell.with_mut(|value| unsafe { value.copy_from_nonoverlapping(source.add(index), 1) });
        }
    }

    /// Copies the contents of each of the cells to the next place from `target` on, and drops nothing.
    ///
    /// # Safety
    ///
    /// No other thread writes to the cells, and `target` has as many places, apart from them.
    #[track_caller]
    unsafe fn copy_out(cells: &[Self], target: *mut T)
    where
        Self: Sized,
    {
        for (index, cell) in cells.iter().enumerate() {
            // SAFETY: by the caller.
            cell.with(|value| unsafe { value.copy_to_nonoverlapping(target.add(index), 1) });
        }
    }
}
