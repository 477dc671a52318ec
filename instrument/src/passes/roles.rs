//! What an access means, by where it was written. The debug information names that place even after
//! inlining, also in std, which is compiled ahead of time.

use runtime::abi::Role;

use crate::llvm::{Context, Frame, Opcode, Value};

/// How an atomic operation is instrumented.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Treatment {
    Hooked {
        role: Role,
        /// Whether it is std's own. Its weak exchanges are in loops, and need not fail spuriously.
        is_in_std: bool,
    },
    /// It stays as it is, because its value changes no step of any thread.
    Untracked,
    /// It is left out: our `Condvar` needs no counter.
    Removed,
}

/// Files of std whose atomics only cache, or count for a fast path.
const UNTRACKED_FILES: [&str; 11] = [
    "std/src/io/stdio.rs",
    "std/src/panic.rs",
    "std/src/panicking.rs",
    "std/src/sync/reentrant_lock.rs",
    "std/src/sys/args/",
    "std/src/sys/pal/unix/weak",
    "std/src/sys/random/",
    "std/src/sys/thread_local/",
    "std/src/thread/lifecycle.rs",
    "std/src/thread/main_thread.rs",
    "std_detect/",
];

/// Files of std whose locks guard what a guest never changes: the environment, and the list of stack
/// guards that every thread looks at as it ends.
const IDLE_LOCK_FILES: [&str; 2] = ["std/src/sys/env/", "std/src/sys/pal/unix/stack_overflow"];

/// A file of ours whose atomics only keep count for a judge. They must order no thread against another.
const UNWATCHED: &str = "/qverify_unwatched.rs";

/// Files of std whose plain accesses are to its own records of threads and panics, or move a value that
/// they own. They would be most of the accesses of a small test.
const PRIVATE_FILES: [&str; 12] = [
    "std/src/panicking.rs",
    "std/src/sys/helpers/small_c_string.rs",
    "std/src/sys/thread/",
    "std/src/sys/thread_local/destructors/",
    "std/src/sys/thread_local/guard/",
    "std/src/thread/builder.rs",
    "std/src/thread/current.rs",
    "std/src/thread/join_handle.rs",
    "std/src/thread/lifecycle.rs",
    "std/src/thread/scoped.rs",
    "std/src/thread/spawnhook.rs",
    "std/src/thread/thread.rs",
];

/// The path below std's `library` folder, if the file is in it.
fn in_std(file: &str) -> Option<&str> {
    let (root, rest) = file.split_once("/library/")?;
    (root.starts_with("/rustc/") || root.ends_with("/rustlib/src/rust")).then_some(rest)
}

/// Whether the file's functions only pick the instruction for an ordering.
pub(super) fn is_atomic_wrapper(file: &str) -> bool {
    in_std(file) == Some("core/src/sync/atomic.rs")
}

/// The innermost function of an instruction that is not one of `core`'s.
fn author(context: Context, instruction: Value) -> Option<Frame> {
    instruction
        .frames(context)
        .find(|frame| !in_std(&frame.file).is_some_and(|it| it.starts_with("core/")))
}

/// Whether a plain access needs no check, by the innermost function that is neither `core`'s nor `alloc`'s.
pub(super) fn is_private_to_std(context: Context, access: Value) -> bool {
    let is_helper = |file: &str| {
        ["core/", "alloc/", "std/src/thread/local.rs"].iter().any(|it| file.starts_with(it))
    };
    let author = access.frames(context).find(|frame| !in_std(&frame.file).is_some_and(is_helper));
    author.is_some_and(|it| {
        in_std(&it.file).is_some_and(|file| PRIVATE_FILES.iter().any(|it| file.starts_with(it)))
    })
}

pub(super) fn treatment(context: Context, atomic: Value) -> Treatment {
    let is_idle = |file: &str| IDLE_LOCK_FILES.iter().any(|it| file.starts_with(it));
    if atomic.frames(context).any(|frame| in_std(&frame.file).is_some_and(is_idle)) {
        return Treatment::Untracked;
    }
    let author = author(context, atomic);
    if author.as_ref().is_some_and(|it| it.file.ends_with(UNWATCHED)) {
        return Treatment::Untracked;
    }
    let Some((file, function)) =
        author.as_ref().and_then(|it| Some((in_std(&it.file)?, it.function)))
    else {
        return Treatment::Hooked { role: Role::Ordinary, is_in_std: false };
    };
    let (name, arguments) = function.split_once('<').unwrap_or((function, ""));
    let role = match (file, name, atomic.opcode()) {
        (_, _, Opcode::Fence) => Role::Ordinary,
        _ if UNTRACKED_FILES.iter().any(|it| file.starts_with(it)) => return Treatment::Untracked,
        ("std/src/sys/sync/mutex/futex.rs", "lock", Opcode::Exchange) => {
            let is_barrier = atomic
                .frames(context)
                .any(|it| in_std(&it.file) == Some("std/src/sync/barrier.rs"));
            if is_barrier { Role::BarrierLock } else { Role::Lock }
        }
        ("std/src/sys/sync/once/futex.rs", "is_completed", Opcode::Load) => {
            let is_a_call = |it: Frame| {
                in_std(&it.file) == Some("std/src/sync/once.rs")
                    && it.function.starts_with("call_once")
            };
            if atomic.frames(context).any(is_a_call) { Role::OnceRecheck } else { Role::OnceCheck }
        }
        ("std/src/sys/sync/once/futex.rs", "call", Opcode::Load) => Role::OnceRecheck,
        ("std/src/sys/sync/once/futex.rs", _, Opcode::Exchange)
            if super::atomics::is_relaxed(atomic) =>
        {
            Role::OnceQueue
        }
        ("std/src/sys/sync/rwlock/futex.rs", "spin_until", Opcode::Load) => Role::LockSpin,
        ("std/src/sys/sync/thread_parking/futex.rs", "park", Opcode::Update) => Role::Park,
        ("std/src/sys/sync/condvar/futex.rs", _, Opcode::Load) => Role::CondvarWait,
        ("std/src/sys/sync/condvar/futex.rs", _, Opcode::Update) => return Treatment::Removed,
        ("std/src/thread/scoped.rs", "increment_num_running_threads", Opcode::Update) => {
            Role::ScopeEnter
        }
        ("std/src/thread/scoped.rs", "decrement_num_running_threads", Opcode::Update) => {
            Role::ScopeLeave
        }
        ("std/src/thread/scoped.rs", "scope", Opcode::Load) if super::atomics::acquires(atomic) => {
            Role::ScopeWait
        }
        ("std/src/sys/pal/unix/futex.rs", "futex_wait", Opcode::Load) => Role::FutexCheck,
        ("std/src/thread/id.rs", "new", _) => Role::ThreadNumber,
        ("alloc/src/sync.rs", ..) => match arguments.split([',', '<', '>']).next() {
            Some("std::thread::thread::Inner" | "std::thread::scoped::ScopeData") => {
                Role::IdleCount
            }
            Some("std::thread::lifecycle::Packet") => Role::ResultCount,
            _ => Role::Count,
        },
        _ => Role::Ordinary,
    };
    Treatment::Hooked { role, is_in_std: true }
}

/// What becomes of a plain access that races on purpose. The language has no way to say that one does.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Racing {
    /// It is a series of Relaxed atomic accesses, so the code that discards a torn value is checked.
    Checked,
    /// It is in a release of crossbeam, which is trusted to discard such a value. It makes no event.
    Trusted,
}

/// Whether the access races on purpose. It does in crossbeam's deque and `AtomicCell`, and if it is that
/// of `core`'s function `volatile` in code that the user has `named`, by function or by part of a path.
pub(super) fn racing(
    context: Context,
    access: Value,
    volatile: &str,
    named: &[String],
) -> Option<Racing> {
    let Frame { file, function } =
        author(context, access).filter(|it| in_std(&it.file).is_none())?;
    let names = |name: &String| {
        bare(function) == name || (name.contains(['/', '.']) && file.contains(name))
    };
    let is_named = named.iter().any(names)
        && access.frames(context).next().is_some_and(|it| bare(it.function) == volatile);
    let is_crossbeam = (file.contains("/crossbeam-deque")
        && matches!(bare(function), "read" | "write"))
        || (file.contains("/crossbeam-utils") && file.ends_with("/atomic_cell.rs"));
    match (is_named, is_crossbeam) {
        (false, false) => None,
        (false, true) if file.contains("/registry/src/") => Some(Racing::Trusted),
        _ => Some(Racing::Checked),
    }
}

/// A function's name without its generic arguments.
fn bare(function: &str) -> &str {
    function.split('<').next().unwrap_or(function)
}

/// Whether a SeqCst update is one that its crate uses on x86 alone, in place of the fence that it has
/// everywhere else. sdd, the collector of scc, pins a thread so.
pub(super) fn stands_for_a_fence(context: Context, update: Value) -> bool {
    author(context, update)
        .is_some_and(|Frame { file, function }| file.contains("/sdd-") && function == "new_guard")
}
