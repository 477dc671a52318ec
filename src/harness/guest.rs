//! The program that [`main!`](crate::main) makes, in the instrumented build. It runs one script or
//! scenario on std's own threads, and the explorer runs it over and over.

use std::cell::UnsafeCell;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::task::{Context, Poll, Wake, Waker};
use std::thread::{self, Thread};
use std::time::{Duration, SystemTime};

use guest::{Host, Message};
use object::{Object, Probe};
use oracle::execute::reported::{self, Scheduler};
use oracle::execute::{Outcome, Poller};
use oracle::{Ledger, Opener, Script, Subject};
use serde::{Deserialize, Serialize};

use crate::NamedObject;

/// The input of a guest, as JSON.
#[derive(Serialize, Deserialize)]
pub(crate) enum Input {
    Script { subject: String, script: Script },
    Plan { object: String, plan: Vec<u8> },
}

/// What each execution starts from.
enum Prepared {
    Script(Script, Opener, Ledger),
    Plan(Object, Vec<u8>),
}

struct Slot(UnsafeCell<Option<Prepared>>);

// SAFETY: only the main thread comes to it, and it is written only in the run that prepares.
unsafe impl Sync for Slot {}

static PREPARED: Slot = Slot(UnsafeCell::new(None));

/// Prepares, or runs once. `targets` lists the package's queues and objects.
pub(super) fn run(targets: fn() -> (Vec<Subject>, Vec<NamedObject>)) {
    let host = Host::get();
    if host.is_preparing() {
        // SAFETY: as above.
        return unsafe { *PREPARED.0.get() = prepare(host.input(), targets()) };
    }
    // SAFETY: as above.
    let run = AssertUnwindSafe(|| match unsafe { &*PREPARED.0.get() } {
        Some(Prepared::Script(script, opener, ledger)) => {
            reported::run(script, *opener, ledger, &Std(host), host)
        }
        Some(Prepared::Plan(object, plan)) => object::execute(object, plan, &Std(host)),
        // `qverify test` asks every test program for its tests, and this one has none.
        None => assert!(host.input().is_empty(), "the input names nothing in this package"),
    });
    if catch_unwind(run).is_err() {
        host.send(Message::Failed, 0, &[]);
    }
}

fn prepare(
    input: &[u8],
    (mut subjects, objects): (Vec<Subject>, Vec<NamedObject>),
) -> Option<Prepared> {
    subjects.push(crate::canary::subject());
    Some(match serde_json::from_slice(input).ok()? {
        Input::Script { subject, script } => {
            let (opener, ledger) =
                (subjects.iter().find(|it| it.name == subject)?.real, Ledger::open(script.items()));
            Prepared::Script(script, opener, ledger)
        }
        Input::Plan { object, plan } => {
            Prepared::Plan((objects.iter().find(|it| it.name == object)?.define)(), plan)
        }
    })
}

struct Std(&'static Host);

struct Unparker(Thread);

impl Wake for Unparker {
    fn wake(self: Arc<Self>) {
        self.0.unpark();
    }
}

// These wait, so they stay out of their callers, which are not instrumented.
impl Scheduler for Std {
    #[inline(never)]
    fn race(&self, racers: &mut [impl FnMut() + Send], main: impl FnOnce()) {
        thread::scope(|scope| {
            racers.iter_mut().for_each(|racer| _ = scope.spawn(racer));
            main();
        });
    }

    fn clock(&self) -> Duration {
        SystemTime::UNIX_EPOCH.elapsed().expect("virtual time is after 1970")
    }

    #[inline(never)]
    fn block_on(&self, poller: &mut Poller<'_>) -> Outcome {
        let waker = Waker::from(Arc::new(Unparker(thread::current())));
        loop {
            match poller(&mut Context::from_waker(&waker)) {
                Poll::Ready(outcome) => return outcome,
                Poll::Pending => thread::park(),
            }
        }
    }
}

impl Probe for Std {
    fn call_started(&self, id: u32) {
        self.0.send(Message::CallStarted, id, &[]);
    }

    fn call_returned(&self, id: u32, result: &[u8]) {
        self.0.send(Message::CallReturned, id, result);
    }
}
