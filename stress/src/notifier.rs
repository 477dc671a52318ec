use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Condvar, LazyLock, Mutex, PoisonError};
use std::time::Duration;

/// Spinning helps only while the other thread has a core of its own.
static HAS_CORES_TO_SPIN: LazyLock<bool> =
    LazyLock::new(|| std::thread::available_parallelism().is_ok_and(|cores| cores.get() > 1));

/// Lets the harness's own waits sleep. On a busy machine a yield gives away a whole time slice,
/// while a sleeper that is woken runs at once.
///
/// Notifying costs one Relaxed load while nobody sleeps, so it lends the queue no ordering. The price
/// is that a notification can be missed, which is why a sleep is short.
#[derive(Default)]
#[repr(align(128))]
pub(crate) struct Notifier {
    has_sleepers: AtomicBool,
    lock: Mutex<()>,
    sleepers: Condvar,
}

impl Notifier {
    /// Some microseconds: about what falling asleep and being woken would cost.
    const SPINS: u32 = 400;
    const LONGEST_SLEEP: Duration = Duration::from_millis(1);

    /// Returns once `is_ready`, a notification comes, or a moment has passed. It spins before it sleeps.
    pub(crate) fn pause(&self, is_ready: impl Fn() -> bool) {
        for _ in 0..if *HAS_CORES_TO_SPIN { Self::SPINS } else { 1 } {
            if is_ready() {
                return;
            }
            std::hint::spin_loop();
        }
        let lock = self.lock.lock().unwrap_or_else(PoisonError::into_inner);
        self.has_sleepers.store(true, Relaxed);
        if !is_ready() {
            drop(self.sleepers.wait_timeout(lock, Self::LONGEST_SLEEP));
        }
    }

    pub(crate) fn wait_until(&self, is_ready: impl Fn() -> bool) {
        while !is_ready() {
            self.pause(&is_ready);
        }
    }

    pub(crate) fn notify(&self) {
        if self.has_sleepers.load(Relaxed) {
            let lock = self.lock.lock().unwrap_or_else(PoisonError::into_inner);
            self.has_sleepers.store(false, Relaxed);
            drop(lock);
            self.sleepers.notify_all();
        }
    }
}
