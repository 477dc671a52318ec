use std::time::Duration;

use super::borrowed::{Borrowed, Borrows};
use super::interpreter::Interpreter;
use super::{CallLog, Handles, MainThread, Outcome, Poller};
use crate::script::{Handle, Lane, Op};
use crate::{ItemId, Opener, Script};

/// What an engine does around each call.
pub trait CallHooks {
    /// The time for display, which orders nothing.
    fn display_time(&self) -> u64;

    /// Called just before a call.
    fn enter(&self, op: Op);

    /// Called just after it; returns its start and end stamps. It may replace the outcome by a copy.
    fn leave(&self, outcome: &mut Outcome) -> (u64, u64);

    /// The clock that timed calls go by.
    fn clock(&self) -> Duration;

    /// Polls until ready, and sleeps in between until woken.
    fn block_on(&self, poller: &mut Poller<'_>) -> Outcome;

    /// How often a call that does not wait is made, with nothing in between, for as long as it
    /// changes nothing and its answer stays the same. Only the last is recorded.
    fn max_retries(&self) -> u32 {
        1
    }

    /// Called after each pass through a repeated block of the first lane.
    fn lap(&self, _lap: u32, _laps: u32) {}
}

/// One run of a script, as one thread sees it.
#[derive(Clone, Copy)]
pub struct ScenarioRun<'a> {
    /// The script, which the subject must [`admit`](crate::Subject::admits).
    pub script: &'a Script,
    /// Where the calls are recorded.
    pub log: &'a dyn CallLog,
    /// The engine.
    pub hooks: &'a dyn CallHooks,
}

impl<'a> ScenarioRun<'a> {
    fn on_main(self, lane: Lane, main: &'a mut MainThread) -> Interpreter<'a> {
        Interpreter::new(self, lane, &mut main.handles, &mut main.borrows)
    }

    /// Makes the queue and executes the first lane.
    pub fn open(self, opener: Opener) -> MainThread {
        self.log.clear();
        let (borrows, handles) = (Borrows::default(), Handles::for_script(self.script));
        let mut main = MainThread { borrows, handles, has_raced: false };
        let mut interpreter = self.on_main(Lane::Before, &mut main);
        interpreter.record(Handle::Producer(0).does(Op::Create), ItemId::BLANK, |interpreter| {
            opener(self.script, interpreter.handles);
            Outcome::Done
        });
        if self.script.offset > 0 {
            let step = Handle::Producer(0).does(Op::Offset(self.script.offset));
            interpreter.record(step, ItemId::BLANK, |interpreter| {
                interpreter.handles.turn(self.script.offset)
            });
        }
        interpreter.execute();
        main.borrows.0.iter_mut().flatten().for_each(Borrowed::note_start_of_race);
        main
    }

    /// Executes one of the [`racing_lanes`](Script::racing_lanes), on a thread of its own.
    #[inline(never)] // Inlined, it would be instrumented as its caller is.
    pub fn execute(self, lane: Lane, handles: &mut Handles) {
        Interpreter::new(self, lane, handles, &mut Borrows::default()).execute();
    }

    /// Executes the main thread's part of the race, once the other threads have been started.
    pub fn race(self, main: &mut MainThread) {
        self.on_main(Lane::Main, main).execute();
        main.has_raced = true;
    }

    /// Executes the last lane and drops the handles that are left.
    ///
    /// # Panics
    ///
    /// If the engine left out the main thread's part of the race.
    pub fn close(self, mut main: MainThread) {
        assert!(main.has_raced || self.script.main.is_empty(), "the main thread did not race");
        self.on_main(Lane::After, &mut main).execute();
        let mut interpreter = self.on_main(Lane::After, &mut main);
        let producers = (0..self.script.producers as u8).map(Handle::Producer);
        for handle in producers.chain((0..self.script.consumers as u8).map(Handle::Consumer)) {
            interpreter.step(handle.does(Op::Drop));
        }
    }
}
