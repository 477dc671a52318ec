//! Stands in for `std` in instrumented crates: `qverify check` compiles this folder and passes it
//! as `--extern std=...`. All is the real thing, except what blocks or belongs to a thread, which
//! goes to the scheduler during a modelled call.
//!
//! It also defines the functions that LLVM's thread-sanitizer pass calls at each access, and those
//! that the linker puts in front of the C library's.

mod ask;
mod common;
mod compiler_hooks;
mod library_hooks;
mod local;
mod locks;
mod protocol;
mod rw_lock;
mod threads;

#[doc(hidden)]
pub use std::thread_local as __real_thread_local;
pub use std::*;

pub use common::{arch, hint};

/// Locks that the scheduler controls.
pub mod sync {
    pub use std::sync::*;

    pub use crate::locks::{Condvar, Mutex, MutexGuard, WaitTimeoutResult};
    pub use crate::rw_lock::{RwLock, RwLockReadGuard, RwLockWriteGuard};
}

/// Modelled threads share one real thread, so they need identities and locals of their own.
pub mod thread {
    pub use std::thread::*;

    pub use crate::local::LocalKey;
    pub use crate::threads::{
        Builder, JoinHandle, Thread, ThreadId, current, park, park_timeout, sleep, spawn, yield_now,
    };
}

macro_rules! preludes {
    ($($edition:ident)*) => {
        /// The preludes, with our `thread_local!`.
        pub mod prelude {$(
            #[doc(hidden)]
            pub mod $edition {
                pub use std::prelude::$edition::*;

                pub use crate::thread_local;
            }
        )*}
    };
}

preludes!(v1 rust_2015 rust_2018 rust_2021 rust_2024);
