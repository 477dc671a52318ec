//! The threads of one repeat: started together, pinned if they fit, and never waited on for ever.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::{Arc, LazyLock, OnceLock, mpsc};
use std::time::{Duration, Instant};
use std::{hint, thread};

use core_affinity::CoreId;
use cpu_time::ThreadTime;

use crate::load::MOST_LOST;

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

/// The cores on which so many threads run.
pub(crate) fn cores_of(threads: usize) -> Vec<usize> {
    let used = if threads > cores() { usize::MAX } else { threads };
    CORES.iter().take(used).map(|core| core.id).collect()
}

/// How the machine treated the threads of one run.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Conditions {
    /// The time that a cache line took from one core to the other and back, just before the run.
    /// It is measured only if there are two threads, each with a core.
    pub(crate) round_trip_ns: Option<f64>,
    /// Whether two such threads failed to run at the same time for that.
    missed_each_other: bool,
    /// Whether a thread that had a core to itself was off it for long, asleep or not.
    left_core: bool,
}

impl Conditions {
    /// Whether a thread lost its core, given whether the threads never sleep.
    pub(crate) fn lost_core(self, polls: bool) -> bool {
        self.missed_each_other || polls && self.left_core
    }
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
    ball: Ball,
}

/// A count that two threads raise in turn, on cache lines of its own.
#[derive(Default)]
#[repr(align(128))]
struct Ball(AtomicUsize);

impl Ball {
    /// The mean time of a round trip, unless the other of the two players stays away.
    fn rally(&self, player: usize) -> Option<f64> {
        const WARM_UP: usize = 64;
        const TRIPS: usize = 256;
        let mut start = Instant::now();
        let give_up = start + Duration::from_millis(2);
        for trip in 0..=WARM_UP + TRIPS {
            let mut polls = 0_u32;
            while self.0.load(Relaxed) != 2 * trip + player {
                polls += 1;
                if polls.is_multiple_of(4096) && Instant::now() > give_up {
                    return None;
                }
            }
            self.0.store(2 * trip + player + 1, Relaxed);
            if trip == WARM_UP {
                start = Instant::now();
            }
        }
        Some(start.elapsed().as_nanos() as f64 / TRIPS as f64)
    }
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
) -> Result<(Vec<R>, Conditions), Breakdown> {
    let size = jobs.len();
    let signals = Arc::new(Signals {
        ready: AtomicUsize::new(0),
        start: OnceLock::new(),
        is_time_up: AtomicBool::new(false),
        is_abandoned: AtomicBool::new(false),
        is_crowded: size > cores(),
        ball: Ball::default(),
    });
    let is_pair = size == 2 && !signals.is_crowded;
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
            let round_trip_ns = is_pair.then(|| signals.ball.rally(index)).flatten();
            let (start, on_core) = (signals.start(), ThreadTime::now());
            let result = catch_unwind(AssertUnwindSafe(|| job(&signals)));
            let left_core = on_core.elapsed() < start.elapsed().mul_f64(1.0 - MOST_LOST);
            // Nobody listens to workers that were abandoned.
            let _ = report.send((index, result, round_trip_ns, left_core));
        });
    }

    let (mut results, mut conditions) = (Vec::new(), Conditions::default());
    let mut deadline = Instant::now() + time;
    let fault = loop {
        if results.len() == size {
            results.sort_by_key(|(index, _)| *index);
            return Ok((results.into_iter().map(|(_, result)| result).collect(), conditions));
        }
        match reports.recv_timeout(deadline.saturating_duration_since(Instant::now())) {
            Ok((index, Ok(result), round_trip_ns, left_core)) => {
                results.push((index, result));
                conditions.round_trip_ns = round_trip_ns;
                conditions.missed_each_other |= is_pair && round_trip_ns.is_none();
                conditions.left_core |= left_core && !signals.is_crowded;
            }
            Ok((_, Err(_), ..)) => break Breakdown::Panic,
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
        assert_eq!(run(vec![poll], Duration::ZERO).err(), Some(Breakdown::Hang));
        has_stopped.recv().unwrap();
    }

    #[test]
    fn a_thread_that_is_off_its_core_spoils_a_run_that_polls() {
        let absent: Job<()> = Box::new(|_| thread::sleep(Duration::from_millis(20)));
        let (_, conditions) = run(vec![absent], Duration::ZERO).unwrap();
        assert!(conditions.lost_core(true) && !conditions.lost_core(false));
    }

    #[test]
    fn a_rally_with_nobody_is_given_up() {
        assert_eq!(Ball::default().rally(0), None);
    }
}
