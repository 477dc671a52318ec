//! Threads that outlive the rounds. Starting a thread takes a thousand times as long as a race,
//! and what a queue allocates once for each thread would look like a leak.

use std::sync::atomic::Ordering::{AcqRel, Acquire, Release};
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::{LazyLock, Mutex, OnceLock, PoisonError};
use std::thread::JoinHandle;

use oracle::Script;
use oracle::execute::Handles;

use crate::notifier::Notifier;

/// A lane's handles that are left, and the heap bytes that its calls took.
type Finish = (Handles, isize);
pub(super) type Task = Box<dyn FnOnce() -> Finish + Send>;

#[derive(Default)]
struct Racer {
    task: Mutex<Option<Task>>,
    finish: Mutex<Option<Finish>>,
    /// Set with a task, and cleared with its finish; the mutexes carry the data.
    is_busy: AtomicBool,
    notifier: Notifier,
    thread: OnceLock<JoinHandle<()>>,
}

#[derive(Default)]
struct RacerPool {
    racers: [Racer; Script::MAX_THREADS],
    /// How many of the round's threads have yet to reach the start.
    awaited: AtomicUsize,
    start: Notifier,
}

static POOL: LazyLock<RacerPool> = LazyLock::new(RacerPool::default);

fn replace<T>(slot: &Mutex<Option<T>>, value: Option<T>) -> Option<T> {
    std::mem::replace(&mut slot.lock().unwrap_or_else(PoisonError::into_inner), value)
}

fn start_together() {
    POOL.awaited.fetch_sub(1, AcqRel);
    POOL.start.notify();
    POOL.start.wait_until(|| POOL.awaited.load(Acquire) == 0);
}

impl Racer {
    fn serve(&self) {
        loop {
            self.notifier.wait_until(|| self.is_busy.load(Acquire));
            let task = replace(&self.task, None).expect("a busy racer has a task");
            start_together();
            replace(&self.finish, Some(task()));
            self.is_busy.store(false, Release);
            self.notifier.notify();
        }
    }
}

/// Runs the tasks, each on a thread of its own, and at the same moment `own` on this one. So a race
/// of two needs only two cores.
pub(super) fn race(tasks: Vec<Task>, own: impl FnOnce()) -> Vec<Finish> {
    POOL.awaited.store(tasks.len() + 1, Release);
    let racers = &POOL.racers[..tasks.len()];
    for (racer, task) in racers.iter().zip(tasks) {
        racer.thread.get_or_init(|| std::thread::spawn(|| racer.serve()));
        replace(&racer.task, Some(task));
        racer.is_busy.store(true, Release);
        racer.notifier.notify();
    }
    start_together();
    own();
    let mut finishes = Vec::new();
    for racer in racers {
        racer.notifier.wait_until(|| !racer.is_busy.load(Acquire));
        finishes.extend(replace(&racer.finish, None));
    }
    finishes
}
