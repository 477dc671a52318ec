//! The smallest executor. It polls a future only when that was woken, so a lost wake-up is a hang.

use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::{Acquire, Release};
use std::task::{Context, Poll, Wake, Waker};
use std::thread::{self, Thread};

pub(super) struct Task {
    signal: Arc<Signal>,
    waker: Waker,
}

struct Signal {
    /// The Release in `wake_by_ref` pairs with the Acquire in `wait_for`: as in any executor, a
    /// poll sees what was done before the wake-up that caused it.
    is_woken: AtomicBool,
    thread: Thread,
}

impl Wake for Signal {
    fn wake(self: Arc<Self>) {
        self.wake_by_ref();
    }

    fn wake_by_ref(self: &Arc<Self>) {
        self.is_woken.swap(true, Release);
        self.thread.unpark();
    }
}

impl Task {
    pub(super) fn new() -> Self {
        let signal =
            Arc::new(Signal { is_woken: AtomicBool::new(false), thread: thread::current() });
        Self { waker: Waker::from(signal.clone()), signal }
    }

    pub(super) fn poll(&self, future: Pin<&mut dyn Future<Output = ()>>) -> Poll<()> {
        future.poll(&mut Context::from_waker(&self.waker))
    }

    /// Finishes a future that this task has polled.
    pub(super) fn wait_for(&self, mut future: Pin<&mut dyn Future<Output = ()>>) {
        loop {
            while !self.signal.is_woken.swap(false, Acquire) {
                thread::park();
            }
            if self.poll(future.as_mut()).is_ready() {
                return;
            }
        }
    }
}
