//! The linker sends calls of these C functions here, by `--wrap`. `wrapped.txt` lists them for it.

#![cfg(all(target_arch = "x86_64", target_os = "linux"))]
#![allow(clashing_extern_declarations, reason = "one signature passes any arguments on")]

use crate::ask::ask;
use crate::protocol::Request;

const SYS_FUTEX: usize = 202;
const FUTEX_COMMAND_MASK: usize = 0x7f;
const FUTEX_WAKE: usize = 1;
/// The virtual clock starts here, so that code may look some way into the past.
const EPOCH_SECONDS: u64 = 1 << 20;

unsafe extern "C" {
    fn malloc_usable_size(block: *mut u8) -> usize;
    fn __real_free(block: *mut u8);
}

/// `$real` calls the C library's function. All arguments and results fit in registers.
macro_rules! wrap {
    ($name:ident, |$real:ident, $arguments:ident| $body:expr) => {
        const _: () = {
            unsafe extern "C" {
                #[link_name = concat!("__real_", stringify!($name))]
                fn original(
                    _: usize,
                    _: usize,
                    _: usize,
                    _: usize,
                    _: usize,
                    _: usize,
                    _: usize,
                ) -> usize;
            }

            #[unsafe(export_name = concat!("__wrap_", stringify!($name)))]
            extern "C" fn wrapper(
                a: usize,
                b: usize,
                c: usize,
                d: usize,
                e: usize,
                f: usize,
                g: usize,
            ) -> usize {
                // SAFETY: these are the caller's arguments; the function ignores those it lacks.
                let $real = || unsafe { original(a, b, c, d, e, f, g) };
                let $arguments = [a, b, c];
                $body
            }
        };
    };
}

fn allocated(address: usize, bytes: usize) -> usize {
    if address != 0 {
        ask(Request::Allocated { address, bytes });
    }
    address
}

fn size_of_block(address: usize) -> usize {
    // SAFETY: the caller is giving this block back to the allocator that it came from.
    unsafe { malloc_usable_size(address as *mut u8) }
}

/// Whether the runtime has taken the block, to free it later.
fn is_kept(address: usize) -> bool {
    address != 0
        && ask(Request::Freeing { address, bytes: size_of_block(address), free: __real_free })
            .is_some()
}

/// A block that grows in a modelled call moves, so that a use of the old one is seen.
fn reallocate(address: usize, bytes: usize) -> Option<usize> {
    unsafe extern "C" {
        fn __wrap_malloc(bytes: usize) -> *mut u8;
        fn __wrap_free(block: usize);
    }
    ask(Request::CurrentThread).filter(|_| address != 0)?;
    // SAFETY: both blocks have the bytes that are copied, and the old one is the caller's to free.
    unsafe {
        let block = std::ptr::NonNull::new(__wrap_malloc(bytes))?.as_ptr();
        block.copy_from(address as *const u8, bytes.min(size_of_block(address)));
        __wrap_free(address);
        Some(block as usize)
    }
}

fn aligned(status: usize, [place, _, bytes]: [usize; 3]) -> usize {
    if status as i32 == 0 {
        // SAFETY: `posix_memalign` has just written the block's address there.
        allocated(unsafe { *(place as *const usize) }, bytes);
    }
    status
}

fn virtual_time(place: usize) -> Option<usize> {
    let nanoseconds = ask(Request::Clock)?;
    let time = [EPOCH_SECONDS + nanoseconds / 1_000_000_000, nanoseconds % 1_000_000_000];
    // SAFETY: the caller gave room for a `timespec`, which is two 64-bit numbers here.
    unsafe { (place as *mut [u64; 2]).write(time) };
    Some(0)
}

fn uncontrolled(what: &'static str, real: impl FnOnce() -> usize) -> usize {
    ask(Request::Uncontrolled { what });
    real()
}

fn system_call([number, _, operation]: [usize; 3], real: impl FnOnce() -> usize) -> usize {
    let may_sleep = number == SYS_FUTEX && operation & FUTEX_COMMAND_MASK != FUTEX_WAKE;
    if may_sleep { uncontrolled("waits on a raw futex", real) } else { real() }
}

wrap!(malloc, |real, arguments| allocated(real(), arguments[0]));
wrap!(calloc, |real, arguments| allocated(real(), arguments[0].saturating_mul(arguments[1])));
wrap!(posix_memalign, |real, arguments| aligned(real(), arguments));
wrap!(realloc, |real, arguments| reallocate(arguments[0], arguments[1]).unwrap_or_else(real));
wrap!(free, |real, arguments| if is_kept(arguments[0]) { 0 } else { real() });
wrap!(clock_gettime, |real, arguments| virtual_time(arguments[1]).unwrap_or_else(real));
wrap!(sched_yield, |real, _arguments| ask(Request::Spin).map_or_else(real, |_| 0));
wrap!(syscall, |real, arguments| system_call(arguments, real));
wrap!(pthread_create, |real, _arguments| uncontrolled("starts a thread of its own", real));
wrap!(pthread_mutex_lock, |real, _arguments| uncontrolled("takes a pthread mutex", real));
wrap!(pthread_mutex_trylock, |real, _arguments| uncontrolled("takes a pthread mutex", real));
wrap!(pthread_rwlock_rdlock, |real, _arguments| uncontrolled("takes a pthread lock", real));
wrap!(pthread_rwlock_wrlock, |real, _arguments| uncontrolled("takes a pthread lock", real));
wrap!(pthread_spin_lock, |real, _arguments| uncontrolled("takes a pthread lock", real));
wrap!(sem_wait, |real, _arguments| uncontrolled("waits on a semaphore", real));
wrap!(sem_trywait, |real, _arguments| uncontrolled("takes a semaphore", real));
