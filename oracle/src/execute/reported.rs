//! A run under a scheduler, which tells its host of each call and keeps no log of its own.

use std::time::Duration;

use guest::{Host, Message};

use super::{Call, CallHooks, CallLog, Outcome, Poller, ScenarioRun};
use crate::script::{Handle, Lane, Op};
use crate::{Audit, ItemId, Ledger, Opener, Script};

/// What is said of a call when it starts.
type Invocation = (Lane, Handle, Op, u8, ItemId);

/// Room for an invocation, or for any outcome that lists no items.
const SHORT_BYTES: usize = 24;

/// The threads and the clock of a scheduler.
pub trait Scheduler: Sync {
    /// Runs each racer on a thread of its own, and `main` on this one, and waits for them all.
    fn race(&self, racers: &mut [impl FnMut() + Send], main: impl FnOnce());

    /// The clock that timed calls go by.
    fn clock(&self) -> Duration;

    /// Polls until ready, and sleeps in between until woken.
    fn block_on(&self, poller: &mut Poller<'_>) -> Outcome;
}

struct Reporter<'a, S> {
    scheduler: &'a S,
    host: &'a Host,
}

/// Runs a script once. The ledger must be fresh. The output is its audit, unless all is in order.
pub fn run(
    script: &Script,
    opener: Opener,
    ledger: &Ledger,
    scheduler: &impl Scheduler,
    host: &Host,
) {
    let reporter = Reporter { scheduler, host };
    let run = || ScenarioRun { script, log: &reporter, hooks: &reporter };
    script.panicking_item.into_iter().for_each(|item| ledger.panic_on_drop(ItemId(item)));
    let mut main = run().open(opener);
    let mut lent: Vec<_> =
        script.racing_lanes().map(|lane| (lane, main.lend(script, lane))).collect();
    let mut racers: Vec<_> =
        lent.iter_mut().map(|(lane, handles)| move || run().execute(*lane, handles)).collect();
    scheduler.race(&mut racers, || run().race(&mut main));
    lent.into_iter().for_each(|(_, handles)| main.take_back(handles));
    run().close(main);
    let audit = ledger.audit();
    if audit != Audit::default() {
        host.send(Message::Output, 0, &postcard::to_allocvec(&audit).expect("it is plain data"));
    }
}

/// The audit in the output of a [`run`].
pub fn audit(output: &[u8]) -> Option<Audit> {
    if output.is_empty() { Some(Audit::default()) } else { postcard::from_bytes(output).ok() }
}

/// The call that a [`run`] described so, with its stamps.
pub fn call(description: &[u8], result: Option<&[u8]>, (start, end): (u64, u64)) -> Option<Call> {
    let (lane, handle, op, variant, item): Invocation = postcard::from_bytes(description).ok()?;
    let outcome = result.map_or(Ok(Outcome::Open), postcard::from_bytes).ok()?;
    Some(Call { lane, handle, op, variant, item, outcome, start, end })
}

impl<S> CallLog for Reporter<'_, S> {
    fn clear(&self) {}

    fn open(&self, Call { lane, handle, op, variant, item, .. }: Call) {
        let (invocation, mut buffer): (Invocation, _) =
            ((lane, handle, op, variant, item), [0; SHORT_BYTES]);
        let bytes = postcard::to_slice(&invocation, &mut buffer).expect("there is room");
        self.host.send(Message::CallStarted, lane.thread() as u32, bytes);
    }

    fn complete(&self, lane: Lane, outcome: Outcome, _stamps: (u64, u64)) {
        let send =
            |bytes: &[u8]| self.host.send(Message::CallReturned, lane.thread() as u32, bytes);
        match outcome {
            Outcome::Items(_) => send(&postcard::to_allocvec(&outcome).expect("it is plain data")),
            _ => send(postcard::to_slice(&outcome, &mut [0; SHORT_BYTES]).expect("there is room")),
        }
    }
}

// The host has the times.
impl<S: Scheduler> CallHooks for Reporter<'_, S> {
    fn display_time(&self) -> u64 {
        0
    }

    fn enter(&self, _op: Op) {}

    fn leave(&self, _outcome: &mut Outcome) -> (u64, u64) {
        (0, 0)
    }

    fn clock(&self) -> Duration {
        self.scheduler.clock()
    }

    fn block_on(&self, poller: &mut Poller<'_>) -> Outcome {
        self.scheduler.block_on(poller)
    }
}
