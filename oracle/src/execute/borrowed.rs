use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::task::{Context, Poll, Wake, Waker};

use super::{Borrow, Outcome};
use crate::script::Op;

/// What borrows a handle, with the waker that it was last given.
pub(super) struct Borrowed {
    pub(super) borrow: Borrow<'static>,
    is_stream: bool,
    /// Whether its last poll said `Pending`.
    is_waiting: bool,
    signal: Arc<Signal>,
}

/// Relaxed: the flag is a note for the script, and must lend the queue no ordering.
#[derive(Default)]
struct Signal(AtomicBool);

impl Wake for Signal {
    fn wake(self: Arc<Self>) {
        self.0.store(true, Relaxed);
    }
}

impl Borrowed {
    pub(super) fn new(op: Op, borrow: Borrow<'static>) -> Self {
        Self { borrow, is_stream: op == Op::StartStream, is_waiting: false, signal: Arc::default() }
    }

    pub(super) fn is_waiting(&self) -> bool {
        self.is_waiting
    }

    pub(super) fn is_woken(&self) -> bool {
        self.is_waiting && self.signal.0.load(Relaxed)
    }

    pub(super) fn can_be_polled(&self) -> bool {
        matches!(self.borrow, Borrow::Poller(_))
    }

    /// Polls, and says whether it may be polled again.
    pub(super) fn poll(&mut self, with_new_waker: bool) -> (Outcome, bool) {
        let Borrow::Poller(poller) = &mut self.borrow else {
            unreachable!("only futures and streams are polled")
        };
        if with_new_waker {
            self.signal = Arc::default();
        }
        self.signal.0.store(false, Relaxed);
        let result = poller(&mut Context::from_waker(&Waker::from(self.signal.clone())));
        self.is_waiting = result.is_pending();
        match result {
            Poll::Pending => (Outcome::Pending, true),
            Poll::Ready(Outcome::Item(item)) => (Outcome::Item(item), self.is_stream),
            Poll::Ready(outcome) => (outcome, false),
        }
    }
}
