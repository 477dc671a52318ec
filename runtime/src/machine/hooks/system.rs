//! The rest of the operating system: output, randomness and facts about the machine, which are the
//! same everywhere. What is not here is foreign.

use std::ffi::{CStr, c_char};

use explorer::Order;

use super::{atomics, futex, pthread};
use crate::execution::{Ending, Fault, Panic};
use crate::machine::memory::shadow::kind;
use crate::machine::threads::stop;
use crate::machine::{Machine, attempt, memory, with};

/// What `available_parallelism` gives.
const CORES: u32 = 2;

/// How much of an execution's standard output is kept.
const LONGEST_OUTPUT: usize = 1 << 16;

fn refuse(what: String) -> ! {
    stop(with(|machine| {
        machine.enter();
        machine.foreign(what)
    }))
}

fn fail(errno: i32) -> isize {
    with(|machine| machine.thread().life.errno = errno);
    -1
}

/// # Safety
/// It must be a C string, as the function that it was passed to requires.
unsafe fn text<'a>(string: *const c_char) -> &'a str {
    // SAFETY: by the caller.
    unsafe { CStr::from_ptr(string) }.to_str().unwrap_or("?")
}

pub(super) unsafe extern "C" fn foreign(what: *const c_char) -> ! {
    // SAFETY: the instrumenter wrote it.
    refuse(unsafe { text(what) }.to_owned())
}

pub(super) extern "C" fn zero() -> usize {
    0
}

pub(super) extern "C" fn abort() -> ! {
    stop(with(|machine| Ending::Fault(Fault::Aborted(machine.image.caller().backtrace())).into()))
}

pub(super) extern "C" fn errno_location() -> *mut i32 {
    with(|machine| &raw mut machine.thread().life.errno)
}

pub(super) extern "C" fn syscall(number: i64, a: usize, b: usize, c: usize, d: usize) -> isize {
    match number {
        libc::SYS_futex => futex_call(a, b as i32, c as u32, d as *const libc::timespec),
        libc::SYS_gettid => pthread::own_number() as isize,
        libc::SYS_getrandom => getrandom(a, b),
        libc::SYS_membarrier => membarrier(a as i32),
        libc::SYS_sched_yield => pthread::yield_now() as isize,
        _ => refuse(format!("system call {number}")),
    }
}

/// The heavy half of an asymmetric fence. The instrumenter makes fences of the light halves.
fn membarrier(command: i32) -> isize {
    const FENCES: i32 = libc::MEMBARRIER_CMD_GLOBAL | libc::MEMBARRIER_CMD_PRIVATE_EXPEDITED;
    const REGISTER: i32 = libc::MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED;
    match command {
        libc::MEMBARRIER_CMD_QUERY => return (FENCES | REGISTER) as isize,
        REGISTER => {}
        libc::MEMBARRIER_CMD_GLOBAL | libc::MEMBARRIER_CMD_PRIVATE_EXPEDITED => {
            with(Machine::enter);
            atomics::make_fence(Order::SeqCst);
        }
        _ => return fail(libc::EINVAL),
    }
    0
}

fn futex_call(address: usize, operation: i32, value: u32, timeout: *const libc::timespec) -> isize {
    with(Machine::enter);
    let is_real_time = operation & libc::FUTEX_CLOCK_REALTIME != 0;
    let clock = match operation & libc::FUTEX_CMD_MASK {
        // The word may have been freed by now, so this is no access to it.
        libc::FUTEX_WAKE | libc::FUTEX_WAKE_BITSET => {
            return futex::wake(address, value as usize) as isize;
        }
        libc::FUTEX_WAIT => None,
        libc::FUTEX_WAIT_BITSET if is_real_time => Some(libc::CLOCK_REALTIME),
        libc::FUTEX_WAIT_BITSET => Some(libc::CLOCK_MONOTONIC),
        other => refuse(format!("futex operation {other}")),
    };
    // SAFETY: a wait's fourth argument is a timeout or null.
    let timeout = unsafe { timeout.as_ref() };
    let deadline_ns = timeout.map(|timeout| with(|machine| machine.deadline_ns(timeout, clock)));
    futex::wait(address, value, deadline_ns).map_or_else(fail, |()| 0)
}

/// The bytes depend only on the thread and on how often it has asked.
pub(super) extern "C" fn getrandom(address: usize, size: usize) -> isize {
    let seed = attempt(|machine| {
        machine.touch(address, size, kind::WRITE)?;
        let thread = u64::from(machine.running.0);
        let life = &mut machine.thread().life;
        life.add_effect();
        life.random_calls += 1;
        Ok(thread << 32 | life.random_calls)
    });
    let mut rng = fastrand::Rng::with_seed(seed);
    (address..address + size).for_each(|byte| memory::poke(byte, 1, rng.u64(..)));
    size as isize
}

pub(super) extern "C" fn getpid() -> i32 {
    1
}

pub(super) extern "C" fn write(file: i32, address: usize, size: usize) -> isize {
    if file != libc::STDOUT_FILENO && file != libc::STDERR_FILENO {
        refuse("a write to a file".to_owned());
    }
    attempt(|machine| machine.touch(address, size, kind::READ));
    // SAFETY: the guest asked for them to be read.
    let bytes = unsafe { memory::bytes(address, size) };
    with(|machine| {
        machine.thread().life.add_effect();
        if file == libc::STDERR_FILENO {
            let stderr = &mut machine.transcript.stderr;
            stderr.drain(..if stderr.len() > LONGEST_OUTPUT { LONGEST_OUTPUT / 2 } else { 0 });
            stderr.extend_from_slice(&bytes[bytes.len().saturating_sub(LONGEST_OUTPUT / 2)..]);
            machine.note_error_output(&String::from_utf8_lossy(bytes));
        } else if machine.transcript.stdout.len() < LONGEST_OUTPUT {
            machine.transcript.stdout.extend_from_slice(bytes);
        }
    });
    size as isize
}

pub(super) unsafe extern "C" fn writev(file: i32, parts: *const libc::iovec, count: i32) -> isize {
    // SAFETY: as `writev` requires.
    let parts = (0..count as usize).map(|index| unsafe { parts.add(index).read() });
    parts.map(|part| write(file, part.iov_base.addr(), part.iov_len)).sum()
}

impl Machine {
    /// Keeps the messages of panics, which std writes in one or more parts.
    fn note_error_output(&mut self, text: &str) {
        let (thread, panics) = (self.running, &mut self.transcript.panics);
        // SAFETY: it is lent for the whole execution.
        let events =
            unsafe { self.explorer.unwrap_unchecked().as_ref() }.graph().event_count(thread);
        match panics.last_mut() {
            _ if text.starts_with("\nthread '") => {
                let backtrace = self.image.caller().backtrace();
                panics.push(Panic { thread, events, text: text.to_owned(), backtrace });
                if self.setup.fails_at_a_panic {
                    // The execution ends at its next event, when the whole message has been written.
                    self.most_work = 0;
                }
            }
            Some(last)
                if (last.thread, last.events) == (thread, events)
                    && !text.starts_with("note: ") =>
            {
                last.text.push_str(text);
            }
            _ => {}
        }
    }
}

/// Only the files that say how many cores a container has can be asked for, and they are not there.
pub(super) unsafe extern "C" fn open(path: *const c_char) -> isize {
    // SAFETY: as `open` requires.
    match unsafe { text(path) } {
        "/proc/self/cgroup" | "/proc/self/mountinfo" | "/proc/cpuinfo" => fail(libc::ENOENT),
        path => refuse(format!("the file {path}")),
    }
}

pub(super) unsafe extern "C" fn getenv(name: *const c_char) -> *const c_char {
    // SAFETY: as `getenv` requires.
    match unsafe { text(name) } {
        "RUST_BACKTRACE" | "RUST_LIB_BACKTRACE" => std::ptr::null(),
        // SAFETY: a guest cannot change the environment, and we do not.
        _ => unsafe { libc::getenv(name) },
    }
}

/// A function that we do not model is one that this C library lacks.
pub(super) unsafe extern "C" fn dlsym(_library: usize, name: *const c_char) -> usize {
    // SAFETY: as `dlsym` requires.
    match unsafe { text(name) } {
        "getrandom" => getrandom as *const () as usize,
        _ => 0,
    }
}

pub(super) extern "C" fn sysconf(name: i32) -> i64 {
    match name {
        libc::_SC_NPROCESSORS_ONLN | libc::_SC_NPROCESSORS_CONF => CORES.into(),
        // SAFETY: it only reads a setting.
        _ => unsafe { libc::sysconf(name) },
    }
}

pub(super) extern "C" fn sched_getaffinity(_process: i32, size: usize, set: usize) -> i32 {
    (0..size)
        .for_each(|byte| memory::poke(set + byte, 1, if byte == 0 { (1 << CORES) - 1 } else { 0 }));
    0
}
