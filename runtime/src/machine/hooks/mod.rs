//! The functions that a guest calls: our hooks, and our model of the C library.

mod allocator;
mod atomics;
mod bookkeeping;
mod futex;
mod host;
mod loops;
pub mod native;
mod plain;
mod pthread;
mod system;
mod time;
mod volatile;

use std::ffi::CString;

pub(super) use bookkeeping::Scope;
pub(super) use futex::Futexes;
pub(super) use host::run_main;
pub(super) use loops::Repeat;
pub(super) use pthread::{Destructor, ThreadLocalKeys, run_destructors};

pub(super) use self::volatile::Copies;
use crate::abi::hook;

/// Functions that touch nothing that threads share, so the guest may call the real ones.
const HARMLESS: &str = "strlen strnlen memchr memrchr strcmp strncmp __xpg_strerror_r strerror_r \
    gnu_get_libc_version getauxval getpagesize pthread_attr_init pthread_attr_destroy \
    pthread_attr_setstacksize acos asin atan atan2 acosh asinh atanh cbrt cosh sinh tanh tan expm1 \
    log1p hypot fdim fmod erf erfc tgamma lgamma_r acosf asinf atanf atan2f acoshf asinhf atanhf \
    cbrtf coshf sinhf tanhf tanf expm1f log1pf hypotf fdimf fmodf erff erfcf tgammaf lgammaf_r";

/// The address of the function that the guest gets for this name. With none, the call is foreign.
pub(super) fn bind(name: &str) -> Option<usize> {
    let function = match name {
        hook::READ => plain::read as *const (),
        hook::WRITE => plain::write as _,
        hook::RACY_READ => plain::racy_read as _,
        hook::RACY_WRITE => plain::racy_write as _,
        hook::VOLATILE_READ => volatile::read as _,
        hook::VOLATILE_STAGE => volatile::stage as _,
        hook::VOLATILE_WRITE => volatile::write as _,
        hook::END => plain::end as _,
        hook::LOAD => atomics::load as _,
        hook::STORE => atomics::store as _,
        hook::UPDATE => atomics::update as _,
        hook::EXCHANGE => atomics::exchange as _,
        hook::FENCE => atomics::fence as _,
        hook::TURN => loops::turn as _,
        hook::FOREIGN => system::foreign as _,
        hook::HOST => host::host as _,
        hook::ALLOCATE => allocator::allocate as _,
        hook::ALLOCATE_ZEROED => allocator::allocate_zeroed as _,
        hook::REALLOCATE => allocator::reallocate as _,
        hook::DEALLOCATE | "free" => allocator::free as _,
        "malloc" => allocator::malloc as _,
        "calloc" => allocator::calloc as _,
        "realloc" => allocator::realloc as _,
        "posix_memalign" => allocator::posix_memalign as _,
        "aligned_alloc" | "memalign" => allocator::aligned_alloc as _,
        "memcmp" | "bcmp" => plain::memcmp as _,
        "pthread_create" => pthread::create as _,
        "pthread_join" => pthread::join as _,
        "pthread_detach" => pthread::detach as _,
        "pthread_self" | "gettid" => pthread::own_number as _,
        "pthread_setname_np" => pthread::set_name as _,
        "pthread_key_create" => pthread::key_create as _,
        "pthread_getspecific" => pthread::get_specific as _,
        "pthread_setspecific" => pthread::set_specific as _,
        "__cxa_thread_atexit_impl" => pthread::at_exit as _,
        "sched_yield" => pthread::yield_now as _,
        "pthread_atfork" | "pthread_key_delete" | "isatty" | "atexit" | "sched_getcpu" => {
            system::zero as _
        }
        "clock_gettime" => time::clock_gettime as _,
        "nanosleep" => time::nanosleep as _,
        "clock_nanosleep" => time::clock_nanosleep as _,
        "syscall" => system::syscall as _,
        "getrandom" => system::getrandom as _,
        "getpid" => system::getpid as _,
        "write" => system::write as _,
        "writev" => system::writev as _,
        "open" | "open64" => system::open as _,
        "getenv" => system::getenv as _,
        "dlsym" => system::dlsym as _,
        "sysconf" => system::sysconf as _,
        "sched_getaffinity" => system::sched_getaffinity as _,
        "__errno_location" => system::errno_location as _,
        "abort" => system::abort as _,
        _ if name.starts_with("_Unwind_") || HARMLESS.split_whitespace().any(|it| it == name) => {
            let name = CString::new(name).ok()?;
            // SAFETY: the name ends in a zero.
            unsafe { libc::dlsym(libc::RTLD_DEFAULT, name.as_ptr()) }.cast_const().cast()
        }
        _ => return None,
    };
    Some(function as usize).filter(|&address| address != 0)
}
