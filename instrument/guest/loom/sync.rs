//! loom's `sync`: std's, with the few methods that loom adds.

use std::borrow::Borrow;
use std::ops::Deref;
use std::pin::Pin;
pub use std::sync::{
    Barrier, Condvar, LockResult, Mutex, MutexGuard, RwLock, RwLockReadGuard, RwLockWriteGuard,
    TryLockResult, WaitTimeoutResult, mpsc,
};

use crate::model::Tracked;

#[derive(Debug)]
pub struct Arc<T: ?Sized>(std::sync::Arc<T>, Tracked);

impl<T> Arc<T> {
    pub fn new(value: T) -> Self {
        Self::from_std(std::sync::Arc::new(value))
    }

    pub fn pin(value: T) -> Pin<Self> {
        // SAFETY: the value never moves while it is shared, and no `Arc` of it is left unpinned.
        unsafe { Pin::new_unchecked(Self::new(value)) }
    }

    pub fn try_unwrap(this: Self) -> Result<T, Self> {
        std::sync::Arc::try_unwrap(this.0).map_err(Self::from_std)
    }
}

impl<T: ?Sized> Arc<T> {
    pub fn from_std(arc: std::sync::Arc<T>) -> Self {
        Self(arc, Tracked::default())
    }

    pub fn strong_count(this: &Self) -> usize {
        std::sync::Arc::strong_count(&this.0)
    }

    pub fn get_mut(this: &mut Self) -> Option<&mut T> {
        std::sync::Arc::get_mut(&mut this.0)
    }

    pub fn ptr_eq(this: &Self, other: &Self) -> bool {
        std::sync::Arc::ptr_eq(&this.0, &other.0)
    }

    pub fn as_ptr(this: &Self) -> *const T {
        std::sync::Arc::as_ptr(&this.0)
    }

    pub fn into_raw(this: Self) -> *const T {
        std::mem::forget(this.1);
        std::sync::Arc::into_raw(this.0)
    }

    pub unsafe fn from_raw(pointer: *const T) -> Self {
        // SAFETY: by the caller.
        Self(unsafe { std::sync::Arc::from_raw(pointer) }, Tracked::forgotten())
    }

    pub unsafe fn increment_strong_count(pointer: *const T) {
        std::mem::forget(Tracked::default());
        // SAFETY: by the caller.
        unsafe { std::sync::Arc::increment_strong_count(pointer) }
    }

    pub unsafe fn decrement_strong_count(pointer: *const T) {
        // SAFETY: by the caller.
        drop(unsafe { Self::from_raw(pointer) });
    }
}

impl<T: ?Sized> Clone for Arc<T> {
    fn clone(&self) -> Self {
        Self::from_std(self.0.clone())
    }
}

impl<T: ?Sized> Deref for Arc<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

impl<T: ?Sized> AsRef<T> for Arc<T> {
    fn as_ref(&self) -> &T {
        self
    }
}

impl<T: ?Sized> Borrow<T> for Arc<T> {
    fn borrow(&self) -> &T {
        self
    }
}

impl<T: Default> Default for Arc<T> {
    fn default() -> Self {
        Self::new(T::default())
    }
}

impl<T> From<T> for Arc<T> {
    fn from(value: T) -> Self {
        Self::new(value)
    }
}

/// A notification that is kept until one thread waits for it.
#[derive(Debug, Default)]
pub struct Notify(Mutex<bool>, Condvar);

impl Notify {
    pub fn new() -> Self {
        Self::default()
    }

    pub fn notify(&self) {
        let mut is_notified = self.0.lock().expect("nothing panics under it");
        *is_notified = true;
        self.1.notify_one();
    }

    /// It may return spuriously, as loom's may.
    pub fn wait(&self) {
        let mut is_notified = self.0.lock().expect("nothing panics under it");
        if !*is_notified {
            is_notified = self.1.wait(is_notified).expect("nothing panics under it");
        }
        *is_notified = false;
    }
}

pub mod atomic {
    pub use std::hint::spin_loop as spin_loop_hint;
    pub use std::sync::atomic::{Ordering, fence};

    macro_rules! atomics {
        ($($name:ident$(<$of:ident>)?: $value:ty,)*) => {$(
            #[derive(Debug)]
            pub struct $name$(<$of>)?(std::sync::atomic::$name$(<$of>)?);

            impl$(<$of>)? $name$(<$of>)? {
                pub const fn new(value: $value) -> Self {
                    Self(std::sync::atomic::$name::new(value))
                }

                pub fn with_mut<R>(&mut self, action: impl FnOnce(&mut $value) -> R) -> R {
                    action(self.0.get_mut())
                }

                pub unsafe fn unsync_load(&self) -> $value {
                    // SAFETY: by the caller.
                    unsafe { self.0.as_ptr().read() }
                }

                pub fn into_inner(self) -> $value {
                    self.0.into_inner()
                }
            }

            impl$(<$of>)? std::ops::Deref for $name$(<$of>)? {
                type Target = std::sync::atomic::$name$(<$of>)?;

                fn deref(&self) -> &Self::Target {
                    &self.0
                }
            }

            impl$(<$of>)? Default for $name$(<$of>)? {
                fn default() -> Self {
                    Self(Default::default())
                }
            }

            impl$(<$of>)? From<$value> for $name$(<$of>)? {
                fn from(value: $value) -> Self {
                    Self::new(value)
                }
            }
        )*};
    }

    atomics! {
        AtomicBool: bool, AtomicPtr<T>: *mut T,
        AtomicU8: u8, AtomicU16: u16, AtomicU32: u32, AtomicU64: u64, AtomicUsize: usize,
        AtomicI8: i8, AtomicI16: i16, AtomicI32: i32, AtomicI64: i64, AtomicIsize: isize,
    }
}
