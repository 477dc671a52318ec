//! Stops a thread at whatever instruction it has reached, as a preemption would.
//!
//! Two loads that lie next to each other are nanoseconds apart, and chance seldom puts whole calls
//! of another thread between them. A signal to a thread that polls in a tight loop often does.
//! Every access here is Relaxed, so that a stall lends the queue no ordering.

use std::sync::Once;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, Instant};

/// Long enough for another thread to make a few calls.
const STALL: Duration = Duration::from_micros(8);
/// A thread that has no core does not take the signal, and is not waited for.
const LONGEST_DELIVERY: Duration = Duration::from_micros(40);
/// Ignored by default, and used by next to nothing.
const SIGNAL: libc::c_int = libc::SIGURG;

static STALLS: AtomicUsize = AtomicUsize::new(0);

/// The thread to be stalled. It must outlive every call of [`stall`](Self::stall).
#[derive(Default)]
pub(super) struct StallTarget(AtomicUsize);

impl StallTarget {
    pub(super) fn choose_this_thread(&self) {
        // SAFETY: it has no preconditions.
        self.0.store(unsafe { libc::pthread_self() } as usize, Relaxed);
    }

    /// Returns once the target's stall has begun, or is late.
    pub(super) fn stall(&self) {
        static INSTALLED: Once = Once::new();
        INSTALLED.call_once(|| {
            let handler: extern "C" fn(libc::c_int) = stand_still;
            // SAFETY: the handler only reads the clock and an atomic, which a handler may do.
            unsafe { libc::signal(SIGNAL, handler as libc::sighandler_t) };
        });
        let (thread, stalls) = (self.0.load(Relaxed), STALLS.load(Relaxed));
        if thread != 0 {
            // SAFETY: the thread is alive: it is a racer, which never ends, or executes this script.
            unsafe { libc::pthread_kill(thread as libc::pthread_t, SIGNAL) };
            spin(LONGEST_DELIVERY, || STALLS.load(Relaxed) != stalls);
        }
    }
}

extern "C" fn stand_still(_signal: libc::c_int) {
    STALLS.fetch_add(1, Relaxed);
    spin(STALL, || false);
}

fn spin(longest: Duration, is_done: impl Fn() -> bool) {
    let start = Instant::now();
    while !is_done() && start.elapsed() < longest {
        std::hint::spin_loop();
    }
}
