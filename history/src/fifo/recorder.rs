use queue::Overflow;

use super::{Call, History, Op, Request};
use crate::spec::{self, Operation};

/// Records the calls that threads make on one queue. Clones share the recording.
///
/// Times come from one sequentially consistent counter, as in [`spec::Recorder`], which says why.
#[derive(Clone, Debug)]
pub struct Recorder {
    capacity: Option<usize>,
    overflow: Overflow,
    calls: spec::Recorder<Request, Op>,
}

/// One thread's handle on a [`Recorder`].
#[derive(Debug)]
pub struct ThreadLog(spec::ThreadLog<Request, Op>);

impl Recorder {
    /// A recorder for an empty, open queue of `capacity`, or an unbounded one.
    ///
    /// # Panics
    ///
    /// If `capacity` is 0.
    pub fn new(capacity: Option<usize>, overflow: Overflow) -> Self {
        assert!(capacity != Some(0), "a queue needs a capacity of at least 1");
        Self { capacity, overflow, calls: spec::Recorder::new() }
    }

    /// The log of one more thread. Threads are numbered from 0, in the order of these calls.
    pub fn thread(&self) -> ThreadLog {
        ThreadLog(self.calls.thread())
    }

    /// The history up to now. It may be taken while threads run or hang: a call that is under way
    /// is pending.
    ///
    /// # Panics
    ///
    /// If there are more than [`History::MAX_CALLS`].
    pub fn history(&self) -> History {
        let call = |Operation { thread, call, start, returned }| match returned {
            Some((op, end)) => Call { thread, op, start, end },
            None => Call::pending(thread, call, start),
        };
        let calls = self.calls.history().into_iter().map(call).collect();
        History::new(self.capacity, self.overflow, calls).expect("a recording is well formed")
    }
}

impl ThreadLog {
    /// Runs `call`, which makes `request` of the queue, and records and returns its result.
    ///
    /// If `call` panics it stays pending, and later calls are logged as a new thread's.
    pub fn call(&mut self, request: Request, call: impl FnOnce() -> Op) -> Op {
        let op = self.0.call(request, |_| call());
        if op.is_pending() {
            self.0.abandon();
        }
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
