use core::cell::UnsafeCell;
use core::sync::atomic::{self, Ordering};

#[cfg(target_has_atomic = "ptr")]
use super::Change;
use super::{Atomic, Atomics, Cell, Integer, Word};

/// The processor's own atomics, from `core`.
#[derive(Clone, Copy, Debug)]
pub enum Native {}

/// The atomic of `core` that holds a `V`.
pub type NativeAtomic<V> = <V as Word>::Native;

// SAFETY: these are `core`'s own types and functions.
unsafe impl Atomics for Native {
    type Atomic<V: Word> = NativeAtomic<V>;
    type Cell<T> = UnsafeCell<T>;

    #[inline]
    fn fence(order: Ordering) {
        atomic::fence(order);
    }

    #[inline]
    fn spin() {
        core::hint::spin_loop();
    }
}

impl<T> Cell<T> for UnsafeCell<T> {
    #[inline]
    fn new(value: T) -> Self {
        Self::new(value)
    }

    #[inline]
    fn with<R>(&self, read: impl FnOnce(*const T) -> R) -> R {
        read(self.get())
    }

    #[inline]
    fn with_mut<R>(&self, write: impl FnOnce(*mut T) -> R) -> R {
        write(self.get())
    }

    // One block: the C library's copy is a quarter faster between cores than the compiler's loop.
    #[inline]
    unsafe fn copy_in(cells: &[Self], source: *const T) {
        if !cells.is_empty() {
            // SAFETY: by the caller; and a cell is laid out as its contents are.
            unsafe { Self::raw_get(cells.as_ptr()).copy_from_nonoverlapping(source, cells.len()) };
        }
    }

    #[inline]
    unsafe fn copy_out(cells: &[Self], target: *mut T) {
        if !cells.is_empty() {
            // SAFETY: as for `copy_in`.
            unsafe { Self::raw_get(cells.as_ptr()).copy_to_nonoverlapping(target, cells.len()) };
        }
    }
}

macro_rules! word {
    ($word:ty, $atomic:ty, $add:ident, $sub:ident, $from_bits:expr) => {
        impl Word for $word {
            type Native = $atomic;

            fn to_bits(self) -> u64 {
                self as u64
            }

            fn from_bits(bits: u64) -> Self {
                $from_bits(bits)
            }
        }

        impl Atomic<$word> for $atomic {
            #[inline]
            fn new(value: $word) -> Self {
                Self::new(value)
            }

            #[inline]
            fn load(&self, order: Ordering) -> $word {
                self.load(order)
            }

            #[inline]
            fn store(&self, value: $word, order: Ordering) {
                self.store(value, order);
            }

            #[cfg(target_has_atomic = "ptr")]
            #[inline]
            fn modify(&self, change: Change, operand: $word, order: Ordering) -> $word {
                match change {
                    Change::Swap => self.swap(operand, order),
                    Change::Add => self.$add(operand, order),
                    Change::Sub => self.$sub(operand, order),
                    Change::And => self.fetch_and(operand, order),
                    Change::Or => self.fetch_or(operand, order),
                    Change::Xor => self.fetch_xor(operand, order),
                }
            }

            #[cfg(target_has_atomic = "ptr")]
            #[inline]
            fn compare_exchange(
                &self,
                current: $word,
                new: $word,
                success: Ordering,
                failure: Ordering,
            ) -> Result<$word, $word> {
                self.compare_exchange(current, new, success, failure)
            }

            #[cfg(target_has_atomic = "ptr")]
            #[inline]
            fn compare_exchange_weak(
                &self,
                current: $word,
                new: $word,
                success: Ordering,
                failure: Ordering,
            ) -> Result<$word, $word> {
                self.compare_exchange_weak(current, new, success, failure)
            }
        }
    };
}

macro_rules! integer {
    ($word:ty, $atomic:ty) => {
        word!($word, $atomic, fetch_add, fetch_sub, |bits| bits as $word);
        impl Integer for $word {}
    };
}

// On one bit, wrapping addition and subtraction are both exclusive or.
word!(bool, atomic::AtomicBool, fetch_xor, fetch_xor, |bits| bits & 1 == 1);
integer!(u8, atomic::AtomicU8);
integer!(u16, atomic::AtomicU16);
integer!(u32, atomic::AtomicU32);
#[cfg(target_has_atomic = "64")]
integer!(u64, atomic::AtomicU64);
integer!(usize, atomic::AtomicUsize);
