//! Code on [`Model`](crate::Model), as the body of a native guest.

use std::panic::Location;
use std::sync::Arc;
use std::sync::atomic::Ordering::Release;
use std::task::{Context, Poll, Wake, Waker};
use std::time::Duration;

use evidence::Finding;
use guest::Message;
use oracle::execute::reported::{self, Scheduler};
use oracle::execute::{Outcome, Poller};
use oracle::{Joiner, Ledger, Opener, Script};
use runtime::Guest;
use runtime::native::{self, Rmw, Word};

pub(super) fn run_script(guest: &mut Guest, script: Script, opener: Opener) {
    // The last body holds the ledger, of which there is one.
    guest.set_body(|| {});
    let ledger = Ledger::open(script.items());
    guest.set_body(move || {
        ledger.restart();
        reported::run(&script, opener, &ledger, &Native, native::host());
    });
}

pub(super) fn run_program(
    guest: &mut Guest,
    program: Arc<dyn Fn() -> Result<(), Box<Finding>> + Send + Sync>,
) {
    guest.set_body(move || {
        if let Err(finding) = program() {
            native::host().send(
                Message::Output,
                0,
                &serde_json::to_vec(&finding).expect("it is plain data"),
            );
        }
    });
}

pub(crate) fn spawn<R: Send + 'static>(work: impl FnOnce() -> R + Send + 'static) -> Joiner<R> {
    let (sender, result) = std::sync::mpsc::sync_channel(1);
    // SAFETY: the work borrows nothing.
    let thread = unsafe { native::spawn(Box::new(move || _ = sender.send(work()))) };
    Joiner::new(move || {
        thread.join();
        result.try_recv().expect("a thread that panics ends its execution")
    })
}

struct Native;

/// It is 1 while a wake is owed a poll.
struct Woken(Word);

impl Wake for Woken {
    fn wake(self: Arc<Self>) {
        self.0.update(Rmw::Swap, 1, Release, Location::caller());
    }
}

impl Scheduler for Native {
    fn race(&self, racers: &mut [impl FnMut() + Send], main: impl FnOnce()) {
        // SAFETY: each is joined below, unless the execution ends, after which none runs.
        let threads: Vec<_> =
            racers.iter_mut().map(|racer| unsafe { native::spawn(Box::new(racer)) }).collect();
        native::guarded(main);
        threads.into_iter().for_each(native::Thread::join);
    }

    fn clock(&self) -> Duration {
        native::now()
    }

    fn block_on(&self, poller: &mut Poller<'_>) -> Outcome {
        let woken = Word::new(0, 4, Location::caller());
        let waker = Waker::from(Arc::new(Woken(woken)));
        loop {
            match poller(&mut Context::from_waker(&waker)) {
                Poll::Ready(outcome) => return outcome,
                Poll::Pending => woken.take([1, 0], Location::caller()),
            }
        }
    }
}
