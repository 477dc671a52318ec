//! A run under a scheduler, which tells its host of each call and keeps no log of its own.

use std::hash::BuildHasher;
use std::time::Duration;

use guest::{Host, Message};
use rustc_hash::FxBuildHasher;

use super::{Call, CallHooks, CallLog, Outcome, Poller, ScenarioRun};
use crate::script::{Handle, Lane, Op, Step};
use crate::{Audit, ItemId, Ledger, Opener, Script};

/// Room for any outcome but a long list of items.
const SHORT_BYTES: usize = 24;

/// What is said of a call when it starts. It is written in every execution and read in few, so the
/// op is given by its hash, and the reader looks for that among the script's.
#[derive(Clone, Copy)]
struct Invocation {
    op_hash: u64,
    item: ItemId,
    lane: u8,
    handle: u8,
    variant: u8,
}

impl Invocation {
    fn to_bytes(self) -> [[u8; 8]; 2] {
        let small = u32::from_le_bytes([self.lane, self.handle, self.variant, 0]);
        let rest = u64::from(small) << 32 | u64::from(self.item.0);
        [self.op_hash.to_le_bytes(), rest.to_le_bytes()]
    }

    fn from_bytes(bytes: &[u8]) -> Option<Self> {
        let (op_hash, rest) = bytes.split_first_chunk()?;
        let (item, &[lane, handle, variant, _]) = rest.split_first_chunk()? else { return None };
        let (op_hash, item) = (u64::from_le_bytes(*op_hash), ItemId(u32::from_le_bytes(*item)));
        Some(Self { op_hash, item, lane, handle, variant })
    }
}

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
#[inline(never)] // Inlined, it would be instrumented as its caller is.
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
    for (_, handles) in lent {
        main.take_back(handles);
    }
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

/// The call that a [`run`] of this script described so, with its stamps.
pub fn call(
    script: &Script,
    description: &[u8],
    result: Option<&[u8]>,
    (start, end): (u64, u64),
) -> Option<Call> {
    let Invocation { op_hash, item, lane, handle, variant } = Invocation::from_bytes(description)?;
    let unscripted = [Op::Create, Op::Offset(script.offset), Op::Drop, Op::Release, Op::Poll];
    let mut ops = script.steps().map(|step| step.op).chain(unscripted);
    let op = ops.find(|op| FxBuildHasher.hash_one(op) == op_hash)?;
    let lane = script.lanes().find(|it| it.number() == usize::from(lane))?;
    let handle = Some(usize::from(handle)).filter(|&index| index < 2 * Script::MAX_HANDLES)?;
    let outcome = result.map_or(Ok(Outcome::Open), postcard::from_bytes).ok()?;
    Some(Call { lane, handle: Handle::from_index(handle), op, variant, item, outcome, start, end })
}

impl<S> CallLog for Reporter<'_, S> {
    fn clear(&self) {}

    fn open(&self, lane: Lane, step: &Step, item: ItemId, _now: u64) {
        let invocation = Invocation {
            op_hash: FxBuildHasher.hash_one(step.op),
            item,
            lane: lane.number() as u8,
            handle: step.handle.index() as u8,
            variant: step.variant,
        };
        let bytes = invocation.to_bytes();
        self.host.send(Message::CallStarted, lane.thread() as u32, bytes.as_flattened());
    }

    fn complete(&self, lane: Lane, outcome: Outcome, _stamps: (u64, u64)) {
        let send =
            |bytes: &[u8]| self.host.send(Message::CallReturned, lane.thread() as u32, bytes);
        match postcard::to_slice(&outcome, &mut [0; SHORT_BYTES]) {
            Ok(bytes) => send(bytes),
            Err(_) => send(&postcard::to_allocvec(&outcome).expect("it is plain data")),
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
