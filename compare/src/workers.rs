//! The threads of one repeat: started together, pinned if they fit, and never waited on for ever.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::{Arc, LazyLock, OnceLock, mpsc};
use std::time::{Duration, Instant};
use std::{hint, thread};

use core_affinity::CoreId;

/// Workers that are still running this long after their time is up have hung.
const GRACE: Duration = Duration::from_secs(if cfg!(test) { 2 } else { 20 });
/// A thread that has polled in vain this often gives its core away, in case the other side needs it.
const POLLS_PER_YIELD: u32 = 1024;

static CORES: LazyLock<Vec<CoreId>> =
    LazyLock::new(|| core_affinity::get_core_ids().unwrap_or_default());

/// The cores that the process may use.
pub(crate) fn cores() -> usize {
    thread::available_parallelism().map_or(1, usize::from)
}

/// Why a run gave no figure.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Breakdown {
    /// A thread was still waiting long after the time was up.
    Hang,
    /// A call panicked.
    Panic,
}

/// The work of one thread.
pub(crate) type Job<R> = Box<dyn FnOnce(&Signals) -> R + Send>;

/// What the worker threads share. All are plain hints that publish nothing, so all is Relaxed.
#[repr(align(128))]
pub(crate) struct Signals {
    ready: AtomicUsize,
    start: OnceLock<Instant>,
    is_time_up: AtomicBool,
    is_abandoned: AtomicBool,
    is_crowded: bool,
}

impl Signals {
    /// The moment at which every thread was ready.
    pub(crate) fn start(&self) -> Instant {
        *self.start.get_or_init(Instant::now)
    }

    #[inline]
    pub(crate) fn is_time_up(&self) -> bool {
        self.is_time_up.load(Relaxed)
    }

    /// Pauses after the `polls`th poll that found nothing to do. False means give up.
    #[inline]
    pub(crate) fn pause(&self, polls: &mut u32) -> bool {
        *polls = polls.wrapping_add(1);
        if self.is_crowded || polls.is_multiple_of(POLLS_PER_YIELD) {
            thread::yield_now();
            return !self.is_abandoned.load(Relaxed);
        }
        hint::spin_loop();
        true
    }

    /// Keeps the thread busy until `due`, as sleeping is too coarse.
    pub(crate) fn work_until(&self, due: Instant) {
        while Instant::now() < due {
            if self.is_crowded {
                thread::yield_now();
            }
        }
    }
}

/// Runs each job on a thread, tells them after `time` that it is up, and gives their results in
/// order.
pub(crate) fn run<R: Send + 'static>(
    jobs: Vec<Job<R>>,
    time: Duration,
) -> Result<Vec<R>, Breakdown> {
    let size = jobs.len();
    let signals = Arc::new(Signals {
        ready: AtomicUsize::new(0),
        start: OnceLock::new(),
        is_time_up: AtomicBool::new(false),
        is_abandoned: AtomicBool::new(false),
        is_crowded: size > cores(),
    });
    let (report, reports) = mpsc::channel();
    for (index, job) in jobs.into_iter().enumerate() {
        let (signals, report) = (Arc::clone(&signals), report.clone());
        let core = CORES.get(index).copied().filter(|_| !signals.is_crowded);
        thread::spawn(move || {
            core.map(core_affinity::set_for_current);
            signals.ready.fetch_add(1, Relaxed);
            while signals.ready.load(Relaxed) < size {
                thread::yield_now();
            }
            signals.start();
            // Nobody listens to workers that were abandoned.
            let _ = report.send((index, catch_unwind(AssertUnwindSafe(|| job(&signals)))));
        });
    }

    let mut results = Vec::new();
    let mut deadline = Instant::now() + time;
    let fault = loop {
        if results.len() == size {
            results.sort_by_key(|(index, _)| *index);
            return Ok(results.into_iter().map(|(_, result)| result).collect());
        }
        match reports.recv_timeout(deadline.saturating_duration_since(Instant::now())) {
            Ok((index, Ok(result))) => results.push((index, result)),
            Ok((_, Err(_))) => break Breakdown::Panic,
            Err(_) if !signals.is_time_up.swap(true, Relaxed) => deadline = Instant::now() + GRACE,
            Err(_) => break Breakdown::Hang,
        }
    };
    signals.is_time_up.store(true, Relaxed);
    signals.is_abandoned.store(true, Relaxed);
    Err(fault)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_thread_that_polls_for_ever_is_reported_and_stopped() {
        let (stopped, has_stopped) = mpsc::channel();
        let poll: Job<()> = Box::new(move |signals| {
            let mut polls = 0;
            while signals.pause(&mut polls) {}
            stopped.send(()).unwrap();
        });
        assert_eq!(run(vec![poll], Duration::ZERO), Err(Breakdown::Hang));
        has_stopped.recv().unwrap();
    }
}
