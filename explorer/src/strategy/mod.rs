//! The ways to choose among executions.

mod bounded;
mod exhaustive;
mod random;
mod replay;

pub use bounded::Bounded;
pub use exhaustive::{Exhaustive, Script};
pub use random::Random;
pub use replay::{Replay, Step, shorten};

use crate::{Access, End, Pick, Run, Spin, ThreadId};

/// Makes every choice that the program and the memory model leave open.
pub trait Strategy {
    /// Gets ready for another execution, or says that there is none.
    fn begin(&mut self) -> bool;

    /// Whether it takes the usual way at each of the set-up's `choices`. If so, it must now be as it
    /// would be after them, whether or not it was asked to make them.
    fn skip_set_up(&mut self, _choices: usize) -> bool {
        false
    }

    /// Makes [`begin`](Self::begin) get ready for the same execution again. A strategy that skips set-ups
    /// must be able to.
    fn repeat(&mut self) {
        unreachable!("only a strategy that skips set-ups is asked to repeat an execution")
    }

    /// The thread that makes the next event, if any can.
    fn next_thread(&mut self, run: &Run) -> Option<ThreadId>;

    /// The outcome of the current thread's access.
    fn pick(&mut self, run: &mut Run, access: &Access) -> Result<Pick, End>;

    /// One of `options`, of which the first is the usual one.
    fn choose(&mut self, run: &Run, options: u32) -> u32;

    /// The number of a new thread.
    fn name_thread(&mut self, run: &Run) -> ThreadId {
        run.first_unborn()
    }

    /// What becomes of the current thread, whose events after its first `start` changed nothing.
    fn after_idle_turn(&mut self, _run: &mut Run, _start: u32) -> Result<Spin, End> {
        Ok(Spin::Sleep)
    }

    /// Learns from an execution that is over.
    fn finish(&mut self, _run: &Run) {}

    /// Whether it takes no account of time, and needs a program whose threads depend on each other
    /// through their events alone.
    fn is_exhaustive(&self) -> bool {
        false
    }
}

/// How many stores back a strategy other than the exhaustive one looks.
const OLDEST_AGE: u32 = 8;

/// The outcomes other than the usual one that the current thread's access may have, if SeqCst events
/// are ordered as they ran.
fn stale_picks(run: &Run, access: &Access) -> impl Iterator<Item = Pick> {
    let oldest = run.graph.oldest_in_running_order(run.current, access, run.settled, OLDEST_AGE);
    (1..=oldest).map(Pick::aged).filter(|&pick| run.graph.keeps_updates_atomic(access, pick))
}

/// The spurious failure on the latest value, if the access can have one.
fn spurious_pick(run: &Run, access: &Access) -> Option<Pick> {
    let can_fail = access.operation.may_fail_spuriously(run.graph.latest(access.location));
    can_fail.then_some(Pick { age: 0, spurious: true })
}
