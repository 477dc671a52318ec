use std::sync::atomic::{AtomicU64, Ordering::SeqCst};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::Operation;

/// Records the calls that threads make on one object. Clones share the recording.
///
/// Times come from one sequentially consistent counter. A wall clock will not do: a correct
/// acquire/release queue can return from a push before another core sees the value, and would be
/// blamed for the other's "empty".
#[derive(Debug)]
pub struct Recorder<C, R>(Arc<Recording<C, R>>);

#[derive(Debug)]
struct Recording<C, R> {
    clock: Padded<AtomicU64>,
    logs: Mutex<Vec<Arc<Log<C, R>>>>,
}

/// One thread's calls. Its lock is contended only while a history is being taken.
type Log<C, R> = Padded<Mutex<Vec<Operation<C, R>>>>;

/// Keeps a value on cache lines of its own.
#[derive(Debug, Default)]
#[repr(align(128))]
struct Padded<T>(T);

/// One thread's handle on a [`Recorder`].
#[derive(Debug)]
pub struct ThreadLog<C, R> {
    recorder: Recorder<C, R>,
    log: Arc<Log<C, R>>,
    thread: u64,
    /// Whether the last call has not returned, which outside [`call`](Self::call) means it panicked.
    in_call: bool,
}

impl<C, R> Recorder<C, R> {
    /// A recorder with no calls.
    pub fn new() -> Self {
        Self(Arc::new(Recording { clock: Padded::default(), logs: Mutex::default() }))
    }

    /// The log of one more thread. Threads are numbered from 0, in the order of these calls.
    pub fn thread(&self) -> ThreadLog<C, R> {
        let log = Arc::<Log<C, R>>::default();
        let mut logs = lock(&self.0.logs);
        let thread = logs.len() as u64;
        logs.push(log.clone());
        ThreadLog { recorder: self.clone(), log, thread, in_call: false }
    }

    /// The calls up to now, by start. They may be taken while threads run or hang: a call that is
    /// under way has not returned.
    pub fn history(&self) -> Vec<Operation<C, R>>
    where
        C: Clone,
        R: Clone,
    {
        let now = self.stamp();
        let mut calls = Vec::new();
        for log in lock(&self.0.logs).iter() {
            let log = lock(&log.0);
            let begun = log.iter().take_while(|call| call.start < now).cloned();
            calls.extend(begun.map(|call| Operation {
                returned: call.returned.filter(|(_, end)| *end < now),
                ..call
            }));
        }
        calls.sort_by_key(|call| call.start);
        calls
    }

    fn stamp(&self) -> u64 {
        // Pairs with every other stamp: a call that ended at a lower stamp happens before this one.
        self.0.clock.0.fetch_add(1, SeqCst)
    }
}

impl<C, R> Clone for Recorder<C, R> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<C, R> Default for Recorder<C, R> {
    fn default() -> Self {
        Self::new()
    }
}

impl<C: Clone, R: Clone> ThreadLog<C, R> {
    /// Runs `make`, which makes `call` on the object, and records and returns its result.
    ///
    /// If `make` panics the call never returns, and later calls are logged as a new thread's.
    pub fn call(&mut self, call: C, make: impl FnOnce(&C) -> R) -> R {
        if self.in_call {
            *self = self.recorder.thread();
        }
        // Both stamps are taken under the lock, so a history misses no stamp below its own.
        let (thread, logged) = (self.thread, call.clone());
        let mut log = lock(&self.log.0);
        log.push(Operation { thread, call: logged, start: self.recorder.stamp(), returned: None });
        drop(log);
        self.in_call = true;

        let result = make(&call);

        let mut log = lock(&self.log.0);
        let end = self.recorder.stamp();
        log.last_mut().expect("the call was logged above").returned = Some((result.clone(), end));
        self.in_call = false;
        result
    }

    /// Logs later calls as a new thread's.
    pub(crate) fn abandon(&mut self) {
        self.in_call = true;
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
