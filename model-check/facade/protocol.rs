//! What instrumented code asks of the runtime. Both sides compile this file.

#![allow(dead_code, reason = "each side only makes requests, or only reads them")]

use core::panic::Location;
use core::sync::atomic::Ordering;
use core::time::Duration;

/// A place in the source.
pub(crate) type Caller = &'static Location<'static>;

/// The kinds of atomic operation that the compiler reports.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(C)]
pub(crate) enum AtomicOp {
    Load,
    Store,
    Swap,
    Add,
    Sub,
    And,
    Or,
    Xor,
    /// Writes the operand if the value is this.
    Exchange(u64),
}

/// One request. `code` is the address that the instrumented code will return to.
#[derive(Clone, Copy)]
#[repr(C)]
pub(crate) enum Request {
    Access {
        address: usize,
        bytes: usize,
        is_write: bool,
        code: usize,
    },
    /// Answered with the old value.
    Atomic {
        address: usize,
        bytes: usize,
        op: AtomicOp,
        operand: u64,
        success: Ordering,
        failure: Ordering,
        code: usize,
    },
    Fence {
        order: Ordering,
        code: usize,
    },
    Assembly {
        text: &'static str,
        caller: Caller,
    },
    Spin,

    Allocated {
        address: usize,
        bytes: usize,
    },
    /// If this is answered, the block must not be freed now: the runtime calls `free` on it later.
    Freeing {
        address: usize,
        bytes: usize,
        free: unsafe extern "C" fn(*mut u8),
    },
    /// Answered with the virtual time in nanoseconds.
    Clock,
    /// Something that the scheduler cannot control is about to happen.
    Uncontrolled {
        what: &'static str,
    },

    /// Answered with whether the lock was taken, which it always is if `waits`.
    Lock {
        mutex: usize,
        waits: bool,
        caller: Caller,
    },
    Unlock {
        mutex: usize,
        caller: Caller,
    },
    /// Answered with whether the time ran out.
    Wait {
        condvar: usize,
        mutex: usize,
        timeout: Option<Duration>,
        caller: Caller,
    },
    Notify {
        condvar: usize,
        all: bool,
        caller: Caller,
    },

    /// Answered with the number of the modelled thread.
    CurrentThread,
    Park {
        timeout: Option<Duration>,
        caller: Caller,
    },
    Unpark {
        thread: usize,
        caller: Caller,
    },
    Sleep {
        duration: Duration,
    },
    /// Answered with the address of this thread's value of a thread-local, or 0 if it has none.
    Local {
        key: usize,
    },
    SetLocal {
        key: usize,
        value: usize,
        drop: unsafe fn(usize),
    },
}
