//! loom's cells. It is the accesses through their pointers that are checked.

pub use std::cell::Cell;

#[derive(Debug, Default)]
pub struct UnsafeCell<T: ?Sized>(std::cell::UnsafeCell<T>);

#[derive(Debug)]
pub struct ConstPtr<T: ?Sized>(*const T);

#[derive(Debug)]
pub struct MutPtr<T: ?Sized>(*mut T);

impl<T> UnsafeCell<T> {
    pub const fn new(value: T) -> Self {
        Self(std::cell::UnsafeCell::new(value))
    }

    pub fn into_inner(self) -> T {
        self.0.into_inner()
    }
}

impl<T> From<T> for UnsafeCell<T> {
    fn from(value: T) -> Self {
        Self::new(value)
    }
}

impl<T: ?Sized> UnsafeCell<T> {
    pub fn with<R>(&self, action: impl FnOnce(*const T) -> R) -> R {
        self.get().with(action)
    }

    pub fn with_mut<R>(&self, action: impl FnOnce(*mut T) -> R) -> R {
        self.get_mut().with(action)
    }

    // loom counts the borrow itself as an access, and tests rely on that, so each touches a byte.
    pub fn get(&self) -> ConstPtr<T> {
        if let Some(byte) = self.first_byte() {
            // SAFETY: it is the cell's, and is read as possibly uninitialised.
            unsafe { byte.read_volatile() };
        }
        ConstPtr(self.0.get())
    }

    pub fn get_mut(&self) -> MutPtr<T> {
        if let Some(byte) = self.first_byte() {
            // SAFETY: it is the cell's, and no other thread runs between the read and the write.
            unsafe { byte.write_volatile(byte.read_volatile()) };
        }
        MutPtr(self.0.get())
    }

    fn first_byte(&self) -> Option<*mut std::mem::MaybeUninit<u8>> {
        (size_of_val(self) > 0).then_some(self.0.get().cast())
    }
}

impl<T: ?Sized> ConstPtr<T> {
    pub unsafe fn deref(&self) -> &T {
        // SAFETY: by the caller.
        unsafe { &*self.0 }
    }

    pub fn with<R>(&self, action: impl FnOnce(*const T) -> R) -> R {
        action(self.0)
    }
}

impl<T: ?Sized> MutPtr<T> {
    #[expect(clippy::mut_from_ref, reason = "it is loom's signature")]
    pub unsafe fn deref(&self) -> &mut T {
        // SAFETY: by the caller.
        unsafe { &mut *self.0 }
    }

    pub fn with<R>(&self, action: impl FnOnce(*mut T) -> R) -> R {
        action(self.0)
    }
}
