//! What an instrumented program, the *guest*, and the runtime that loads it agree on.
//!
//! A guest is a shared object. Every call that leaves it, to a hook or to the C library, goes through
//! its [`Table`], which names the callee. The runtime fills in the names that it models. Any other
//! call ends in the hook `foreign`.

use std::ffi::c_char;

use explorer::Order;

/// Changes whenever anything here does.
pub const VERSION: usize = 1;

/// The symbol of the guest's [`Table`].
pub const TABLE: &str = "qverify_table";

/// Where the guest is loaded. With fixed addresses, code that hashes them runs the same in any process.
pub const IMAGE_BASE: usize = 0x2000_0000_0000;

/// The size of the space that each loop keeps on the stack for the hook `turn`.
pub const LOOP_MARK_BYTES: usize = 64;

/// The value of `turn`'s argument `limit` for a counter that may count for ever.
pub const NO_LIMIT: u64 = u32::MAX as u64;

/// The guest's side of the agreement. One slot for each name follows it.
#[repr(C)]
pub struct Table {
    /// The stack pointer at the latest call through the table. It points at the return address.
    pub caller_sp: usize,
    /// The frame pointer at that call.
    pub caller_fp: usize,
    /// What the guest adds to the address of a thread-local, to reach the running thread's copy.
    pub tls_offset: usize,
    /// The guest sets this to 1 at a spin hint.
    pub has_hinted: usize,
    /// [`VERSION`].
    pub version: usize,
    /// The start and end of the statics.
    pub statics: [usize; 2],
    /// The start and end of the thread-locals' first values.
    pub thread_locals: [usize; 2],
    /// The start and end of the list of functions that run before `main`.
    pub constructors: [usize; 2],
    /// The program's `main`.
    pub entry: unsafe extern "C" fn(),
    /// The slots' names, separated by spaces.
    pub names: *const c_char,
}

/// How a loop's header was reached.
#[repr(u64)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Arrival {
    /// From outside the loop.
    Entered,
    /// By a back edge, with all of the loop's variables as they were, but for its counters.
    Unchanged,
    /// By a back edge, with other values.
    Changed,
}

/// The operation of a read-modify-write.
#[repr(u8)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "these are the `fetch_` methods of `std::sync::atomic`")]
pub enum Rmw {
    Swap,
    Add,
    Sub,
    And,
    Nand,
    Or,
    Xor,
    Max,
    Min,
    UnsignedMax,
    UnsignedMin,
}

/// The part that an atomic operation of the standard library plays, where the runtime has a model of
/// it that takes fewer steps.
#[repr(u8)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// None.
    Ordinary,
    /// It locks a `Mutex`.
    Lock,
    /// It locks a `Barrier`'s mutex.
    BarrierLock,
    /// It is in the loop in which a `RwLock` spins before it sleeps. One turn shows all that more would.
    LockSpin,
    /// It asks whether a `Once` is complete.
    OnceCheck,
    /// It asks that again, on the way to running the `Once` or to waiting for it.
    OnceRecheck,
    /// It says that a thread waits for a `Once`. The thread then spins, and does not sleep on a futex.
    OnceQueue,
    /// It starts `thread::park`.
    Park,
    /// It starts a `Condvar`'s wait, before the mutex is unlocked.
    CondvarWait,
    /// It stands for std's look at a futex, which the kernel repeats. It is given the expected value.
    FutexCheck,
    /// It counts a scoped thread in.
    ScopeEnter,
    /// It counts a scoped thread out.
    ScopeLeave,
    /// It waits for a scope's threads.
    ScopeWait,
    /// It numbers a thread.
    ThreadNumber,
    /// It is on a count of an `Arc`.
    Count,
    /// It is on a count of the `Arc` that holds a thread's result.
    ResultCount,
    /// It is on a count of an `Arc` whose end frees only memory of std's own.
    IdleCount,
    /// It is a piece of a volatile access that races on purpose. Two writes still must not race.
    Volatile,
}

/// What the instrumenter knows of an atomic operation. It is passed in one register.
#[repr(C, align(8))]
#[derive(Clone, Copy, Debug)]
pub struct Atomic {
    /// Its width in bytes.
    pub size: u8,
    /// Its ordering.
    pub order: Order,
    /// An exchange's ordering when it fails.
    pub failure: Order,
    /// A read-modify-write's operation.
    pub rmw: Rmw,
    /// Whether an exchange is weak, or a fence is only a compiler fence.
    pub is_weak: bool,
    /// The part that it plays in the standard library.
    pub role: Role,
}

impl Atomic {
    /// The register's value.
    pub fn bits(self) -> u64 {
        let Self { size, order, failure, rmw, is_weak, role } = self;
        let bytes = [size, order as u8, failure as u8, rmw as u8, is_weak.into(), role as u8, 0, 0];
        u64::from_le_bytes(bytes)
    }
}

macro_rules! hooks {
    ($($name:ident $text:literal $meaning:literal;)*) => {
        /// The names of the hooks.
        pub mod hook {
            $(#[doc = $meaning] pub const $name: &str = $text;)*
        }
    };
}

hooks! {
    READ "qverify_read" "`(address, size)`, before a plain read.";
    WRITE "qverify_write" "`(address, size)`, before a plain write.";
    RACY_READ "qverify_racy_read" "`(address, size) -> address` to read in its place, for a read that is discarded if it raced.";
    RACY_WRITE "qverify_racy_write" "`(address, size)`, before a write that such a read may race with.";
    VOLATILE_READ "qverify_volatile_read" "`(address, size) -> address` to read in its place, for a volatile read that the user has named.";
    VOLATILE_STAGE "qverify_volatile_stage" "`(address, size) -> address` to write in its place, before such a write.";
    VOLATILE_WRITE "qverify_volatile_write" "`(address, size)`, after such a write.";
    END "qverify_end" "`(address, size)`, when a variable ends that another thread may know of, or that is inside a loop.";
    LOAD "qverify_load" "`(address, Atomic) -> value`.";
    STORE "qverify_store" "`(address, Atomic, value)`.";
    UPDATE "qverify_update" "`(address, Atomic, operand) -> old value`.";
    EXCHANGE "qverify_exchange" "`(address, Atomic, expected, new) -> (old value, 1 on success)`.";
    FENCE "qverify_fence" "`(Atomic)`.";
    TURN "qverify_turn" "`(mark, Arrival, counters, limit, is_used_afterwards) -> counters`, at a loop's header. `limit` is the most turns for which the counters can matter.";
    FOREIGN "qverify_foreign" "`(name)`, in place of something that cannot be controlled.";
    HOST "qverify_host" "`() -> &guest::Host`.";
    ALLOCATE "qverify_allocate" "In place of a global allocator's `alloc`.";
    ALLOCATE_ZEROED "qverify_allocate_zeroed" "In place of its `alloc_zeroed`.";
    REALLOCATE "qverify_reallocate" "In place of its `realloc`.";
    DEALLOCATE "qverify_deallocate" "In place of its `dealloc`.";
}
