//! Loops that wait for another thread, and executions that never end.

use evidence::FindingKind;

use super::failure::stuck;
use super::state::{Backend, State, with};
use super::threads::{Status, in_engine};
use crate::engine::{loom, shuttle};

/// Tiny scripts take a few hundred steps, so a race this long is going nowhere.
const MAX_RACING_STEPS: u32 = 5_000;
/// Making or dropping a large queue is a long call, but not this long.
const MAX_STEPS_IN_CALL: u32 = 1_000_000;
/// A thread that has read nothing new this often is spinning, whether or not it says so.
const MAX_IDLE_STEPS: u32 = 12;
/// Threads that wake each other, or count their turns, seem to get on. Once one that could run has
/// been passed over for this many steps they are taken to spin, as a real scheduler is fair.
const MAX_STEPS_PASSED_OVER: u32 = 200;
/// After this many spins, loom stops varying the rest of the execution.
const MAX_EXPLORED_SPINS: u32 = 6;
/// More turns than any back-off takes before it sleeps.
const SPINS_ALONE: u32 = 128;

/// How a thread is getting on in its current call.
#[derive(Default)]
pub(super) struct SpinDetector {
    steps: u32,
    /// Steps since it last learnt or changed anything.
    idle_steps: u32,
    /// Hints with no step between them are one turn of a loop.
    has_just_spun: bool,
    has_spun: bool,
    /// A spin lets the others run, so a thread that spins for a while before it sleeps would never
    /// sleep. By an injection it runs alone for this many more spins, or until it does more than load.
    spins_alone: u32,
}

impl SpinDetector {
    pub(super) fn note_progress(&mut self) {
        self.idle_steps = 0;
    }

    pub(super) fn runs_alone(&self) -> bool {
        self.spins_alone > 0
    }

    pub(super) fn stop_running_alone(&mut self) {
        self.spins_alone = 0;
    }
}

/// Counts a step, and notices a thread that spins or an execution that never ends.
pub(super) fn count_step() {
    let (is_endless, is_idle) = with(|state| {
        let is_racing = state.unjoined > 0;
        state.racing_steps += u32::from(is_racing && !state.thread().spin.runs_alone());
        let racing_steps = state.racing_steps;
        state.thread().ready_since = racing_steps;
        let is_unfair = state.threads.iter().any(|thread| {
            thread.status == Status::Runnable
                && racing_steps - thread.ready_since > MAX_STEPS_PASSED_OVER
        });
        let spin = &mut state.thread().spin;
        (spin.steps, spin.idle_steps, spin.has_just_spun) =
            (spin.steps + 1, spin.idle_steps + 1, false);
        (
            racing_steps > MAX_RACING_STEPS || spin.steps > MAX_STEPS_IN_CALL,
            is_racing && (spin.idle_steps > MAX_IDLE_STEPS || is_unfair),
        )
    });
    if is_endless {
        stuck(FindingKind::Livelock, "threads keep running and get nowhere");
    }
    if is_idle {
        spin();
        with(|state| state.thread().spin.has_just_spun = false);
    }
}

/// One turn of a loop that waits for another thread.
pub(crate) fn spin() {
    match with(State::spin) {
        None => {}
        Some((Backend::Shuttle, _)) => in_engine(shuttle::yield_now),
        Some((Backend::Loom, prunes)) => in_engine(|| loom::yield_now(prunes)),
    }
}

impl State {
    /// The engine to yield to, if any, and whether to stop varying this execution.
    fn spin(&mut self) -> Option<(Backend, bool)> {
        let spin = &mut self.thread().spin;
        spin.idle_steps = 0;
        if std::mem::replace(&mut spin.has_just_spun, true) || self.unjoined == 0 {
            return None;
        }
        let others_can_run = self.others_can_run() || self.fire_timer();
        if !std::mem::replace(&mut self.thread().spin.has_spun, true)
            && others_can_run
            && self.choose()
        {
            self.thread().spin.spins_alone = SPINS_ALONE;
        }
        if let Some(left) = self.thread().spin.spins_alone.checked_sub(1) {
            self.thread().spin.spins_alone = left;
            return None;
        }
        self.spins += u32::from(others_can_run);
        let prunes =
            others_can_run && self.backend == Backend::Loom && self.spins == MAX_EXPLORED_SPINS + 1;
        self.tally().pruned += u64::from(prunes);
        Some((self.backend, prunes))
    }
}
