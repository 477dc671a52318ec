//! Takes the place of the crate `loom` in a guest: loom's names over std's own types, which the
//! scheduler sees into. A model runs once in each execution, and loom's bounds are ignored.

#![allow(missing_docs, clippy::missing_safety_doc, reason = "the names are loom's")]

pub mod cell;
pub mod future;
#[path = "qverify_unwatched.rs"]
pub mod model;
pub mod sync;

pub use model::model;

pub const MAX_THREADS: usize = 5;

pub fn explore() {}
pub fn stop_exploring() {}
pub fn skip_branch() {}

pub mod hint {
    pub use std::hint::{spin_loop, unreachable_unchecked};
}

pub mod alloc {
    pub use std::alloc::Layout;

    use crate::model::Tracked;

    pub unsafe fn alloc(layout: Layout) -> *mut u8 {
        std::mem::forget(Tracked::default());
        // SAFETY: by the caller.
        unsafe { std::alloc::alloc(layout) }
    }

    pub unsafe fn alloc_zeroed(layout: Layout) -> *mut u8 {
        std::mem::forget(Tracked::default());
        // SAFETY: by the caller.
        unsafe { std::alloc::alloc_zeroed(layout) }
    }

    pub unsafe fn dealloc(pointer: *mut u8, layout: Layout) {
        drop(Tracked::forgotten());
        // SAFETY: by the caller.
        unsafe { std::alloc::dealloc(pointer, layout) }
    }

    #[derive(Debug)]
    pub struct Track<T>(T, Tracked);

    impl<T> Track<T> {
        pub fn new(value: T) -> Self {
            Self(value, Tracked::default())
        }

        pub fn get_ref(&self) -> &T {
            &self.0
        }

        pub fn get_mut(&mut self) -> &mut T {
            &mut self.0
        }

        pub fn into_inner(self) -> T {
            self.0
        }
    }
}

pub mod thread {
    use std::io;
    use std::thread::ScopedJoinHandle;
    pub use std::thread::{
        AccessError, LocalKey, Thread, ThreadId, current, panicking, park, yield_now,
    };

    use crate::model;

    #[derive(Debug)]
    pub struct JoinHandle<T>(ScopedJoinHandle<'static, Sendable<T>>);

    impl<T> JoinHandle<T> {
        /// As in loom, a thread's panic fails the model whoever joins it.
        pub fn join(self) -> std::thread::Result<T> {
            Ok(self.0.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)).0)
        }

        pub fn thread(&self) -> &Thread {
            self.0.thread()
        }
    }

    #[derive(Debug)]
    pub struct Builder(std::thread::Builder);

    /// loom's threads need not be `Send`.
    #[derive(Debug)]
    struct Sendable<T>(T);

    // SAFETY: all threads of a guest are coroutines on one thread, and races are what is looked for.
    unsafe impl<T> Send for Sendable<T> {}

    impl Builder {
        #[expect(clippy::new_without_default, reason = "loom's has none")]
        pub fn new() -> Self {
            Self(std::thread::Builder::new())
        }

        pub fn name(self, name: String) -> Self {
            Self(self.0.name(name))
        }

        pub fn stack_size(self, _bytes: usize) -> Self {
            self
        }

        pub fn spawn<F: FnOnce() -> T + 'static, T: 'static>(
            self,
            body: F,
        ) -> io::Result<JoinHandle<T>> {
            let body = Sendable((body, model::Member::default()));
            let handle = self.0.spawn_scoped(model::scope(), move || {
                let Sendable((body, member)) = { body };
                member.stay_to_the_end();
                Sendable(body())
            });
            handle.map(JoinHandle)
        }
    }

    pub fn spawn<F: FnOnce() -> T + 'static, T: 'static>(body: F) -> JoinHandle<T> {
        Builder::new().spawn(body).expect("the scheduler starts every thread")
    }
}

pub use std::thread_local;

pub mod lazy_static {
    use std::sync::OnceLock;

    /// Its value is dropped when the model ends.
    pub struct Lazy<T>(pub std::cell::UnsafeCell<OnceLock<T>>);

    // SAFETY: the cell is written only when no other thread of the model is left.
    unsafe impl<T> Sync for Lazy<T> {}

    impl<T> Lazy<T> {
        pub fn get(&'static self, make: fn() -> T) -> &'static T {
            // SAFETY: as above.
            unsafe { &*self.0.get() }.get_or_init(|| {
                // SAFETY: as above.
                crate::model::at_the_end(Box::new(|| drop(unsafe { &mut *self.0.get() }.take())));
                make()
            })
        }
    }
}

#[macro_export]
macro_rules! lazy_static {
    ($($(#[$attribute:meta])* $visibility:vis static ref $name:ident: $of:ty = $value:expr;)*) => {$(
        #[allow(non_camel_case_types)]
        $visibility struct $name {}
        $(#[$attribute])*
        $visibility static $name: $name = $name {};
        impl ::std::ops::Deref for $name {
            type Target = $of;
            fn deref(&self) -> &$of {
                static LAZY: $crate::lazy_static::Lazy<$of> =
                    $crate::lazy_static::Lazy(::std::cell::UnsafeCell::new(::std::sync::OnceLock::new()));
                LAZY.get(|| $value)
            }
        }
    )*};
}
