use std::sync::atomic::{AtomicU64, Ordering::SeqCst};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use queue::Overflow;

use super::{Call, History, Op, Request};

/// Records the calls that threads make on one queue. Clones share the recording.
///
/// Times come from one sequentially consistent counter. A wall clock will not do: a correct
/// acquire/release queue can return from a push before another core sees the value, and would be
/// blamed for the other's "empty".
#[derive(Clone, Debug)]
pub struct Recorder(Arc<Recording>);

#[derive(Debug)]
struct Recording {
    capacity: Option<usize>,
    overflow: Overflow,
    clock: Padded<AtomicU64>,
    logs: Mutex<Vec<Arc<Log>>>,
}

/// One thread's calls. Its lock is contended only while a history is being taken.
type Log = Padded<Mutex<Vec<Call>>>;

/// Keeps a value on cache lines of its own.
#[derive(Debug, Default)]
#[repr(align(128))]
struct Padded<T>(T);

/// One thread's handle on a [`Recorder`].
#[derive(Debug)]
pub struct ThreadLog {
    recording: Arc<Recording>,
    log: Arc<Log>,
    thread: u64,
    /// Whether the last call has not returned, which outside [`call`](Self::call) means it panicked.
    in_call: bool,
}

impl Recorder {
    /// A recorder for an empty, open queue of `capacity`, or an unbounded one.
    ///
    /// # Panics
    ///
    /// If `capacity` is 0.
    pub fn new(capacity: Option<usize>, overflow: Overflow) -> Self {
        assert!(capacity != Some(0), "a queue needs a capacity of at least 1");
        let (clock, logs) = Default::default();
        Self(Arc::new(Recording { capacity, overflow, clock, logs }))
    }

    /// The log of one more thread. Threads are numbered from 0, in the order of these calls.
    pub fn thread(&self) -> ThreadLog {
        let log = Arc::<Log>::default();
        let mut logs = lock(&self.0.logs);
        let thread = logs.len() as u64;
        logs.push(log.clone());
        ThreadLog { recording: self.0.clone(), log, thread, in_call: false }
    }

    /// The history up to now. It may be taken while threads run or hang: a call that is under way
    /// is pending.
    ///
    /// # Panics
    ///
    /// If there are more than [`History::MAX_CALLS`].
    pub fn history(&self) -> History {
        let now = self.0.stamp();
        let mut calls = Vec::new();
        for log in lock(&self.0.logs).iter() {
            let log = lock(&log.0);
            let begun = &log[..log.partition_point(|call| call.start < now)];
            calls.extend(begun.iter().map(|call| match call.end < now {
                true => *call,
                false => Call::pending(call.thread, call.op.request(), call.start),
            }));
        }
        calls.sort_by_key(|call| call.start);
        History::new(self.0.capacity, self.0.overflow, calls).expect("a recording is well formed")
    }
}

impl Recording {
    fn stamp(&self) -> u64 {
        // Pairs with every other stamp: a call that ended at a lower stamp happens before this one.
        self.clock.0.fetch_add(1, SeqCst)
    }
}

impl ThreadLog {
    /// Runs `call`, which makes `request` of the queue, and records and returns its result.
    ///
    /// If `call` panics it stays pending, and later calls are logged as a new thread's.
    pub fn call(&mut self, request: Request, call: impl FnOnce() -> Op) -> Op {
        if self.in_call {
            *self = Recorder(self.recording.clone()).thread();
        }
        // Both stamps are taken under the lock, so a history misses no stamp below its own.
        let mut log = lock(&self.log.0);
        log.push(Call::pending(self.thread, request, self.recording.stamp()));
        drop(log);
        self.in_call = true;

        let op = call();

        let mut log = lock(&self.log.0);
        let entry = log.last_mut().expect("the call was logged above");
        (entry.op, entry.end) = (op, self.recording.stamp());
        self.in_call = op.is_pending();
        op
    }

    /// Runs and records `close`.
    pub fn close(&mut self, close: impl FnOnce()) {
        self.call(Request::Close, || {
            close();
            Op::Close
        });
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
