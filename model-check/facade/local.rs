//! Thread-locals of which each modelled thread has its own.

#![expect(missing_docs, reason = "the originals are documented")]

use std::cell::{Cell, RefCell};
use std::thread::{self as real, AccessError};

use crate::ask::ask;
use crate::protocol::Request;

#[derive(Debug)]
pub struct LocalKey<T: 'static> {
    real: real::LocalKey<T>,
    /// Unique to this key, which is a constant and so has no address of its own.
    identity: fn() -> usize,
    make: fn() -> T,
}

#[macro_export]
macro_rules! thread_local {
    () => {};
    ($(#[$attribute:meta])* $visibility:vis static $name:ident: $type:ty = const $value:block $(; $($rest:tt)*)?) => {
        $crate::thread_local!($(#[$attribute])* $visibility static $name: $type = $value; $($($rest)*)?);
    };
    ($(#[$attribute:meta])* $visibility:vis static $name:ident: $type:ty = $value:expr $(; $($rest:tt)*)?) => {
        $(#[$attribute])* $visibility const $name: $crate::thread::LocalKey<$type> = {
            fn __make() -> $type {
                $value
            }
            static __IDENTITY: u8 = 0;
            $crate::__real_thread_local!(static __REAL: $type = __make());
            $crate::thread::LocalKey::__new(__REAL, || &raw const __IDENTITY as usize, __make)
        };
        $crate::thread_local!($($($rest)*)?);
    };
}

/// # Safety
///
/// `value` came from a `Box<T>`, and is not used again.
unsafe fn drop_boxed<T>(value: usize) {
    // SAFETY: as the caller promises.
    drop(unsafe { Box::from_raw(value as *mut T) });
}

impl<T> LocalKey<T> {
    #[doc(hidden)]
    pub const fn __new(real: real::LocalKey<T>, identity: fn() -> usize, make: fn() -> T) -> Self {
        Self { real, identity, make }
    }

    pub fn try_with<F: FnOnce(&T) -> R, R>(&'static self, action: F) -> Result<R, AccessError> {
        let key = (self.identity)();
        let Some(mut value) = ask(Request::Local { key }).map(|value| value as usize) else {
            return self.real.try_with(action);
        };
        if value == 0 {
            // The byte gives even a value of no size an address of its own, which some use as an id.
            value = Box::into_raw(Box::new(((self.make)(), 0u8))) as usize;
            ask(Request::SetLocal { key, value, drop: drop_boxed::<(T, u8)> });
        }
        // SAFETY: the runtime keeps the box until this modelled thread ends.
        Ok(action(unsafe { &(*(value as *const (T, u8))).0 }))
    }

    pub fn with<F: FnOnce(&T) -> R, R>(&'static self, action: F) -> R {
        self.try_with(action).expect("the thread-local has been destroyed")
    }
}

impl<T> LocalKey<Cell<T>> {
    pub fn get(&'static self) -> T
    where
        T: Copy,
    {
        self.with(Cell::get)
    }

    pub fn set(&'static self, value: T) {
        self.with(|cell| cell.set(value));
    }

    pub fn replace(&'static self, value: T) -> T {
        self.with(|cell| cell.replace(value))
    }

    pub fn take(&'static self) -> T
    where
        T: Default,
    {
        self.with(Cell::take)
    }
}

impl<T> LocalKey<RefCell<T>> {
    pub fn with_borrow<F: FnOnce(&T) -> R, R>(&'static self, action: F) -> R {
        self.with(|cell| action(&cell.borrow()))
    }

    pub fn with_borrow_mut<F: FnOnce(&mut T) -> R, R>(&'static self, action: F) -> R {
        self.with(|cell| action(&mut cell.borrow_mut()))
    }

    pub fn set(&'static self, value: T) {
        self.replace(value);
    }

    pub fn replace(&'static self, value: T) -> T {
        self.with(|cell| cell.replace(value))
    }

    pub fn take(&'static self) -> T
    where
        T: Default,
    {
        self.with(RefCell::take)
    }
}
