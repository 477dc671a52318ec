use std::sync::Arc;
use std::sync::atomic::AtomicUsize;

use oracle::execute::{Log, MainThread, ScenarioRun};
use oracle::script::Lane;
use oracle::{Audit, ItemId, Ledger, Opener, Script};

use super::hooks::{Clocks, RoundTiming, Sample, ThreadHooks};
use super::racers;

/// What the rounds of one script share with their threads and the watchdog.
pub(super) struct SharedRun {
    pub(super) script: Script,
    pub(super) log: Log,
    pub(super) rounds: AtomicUsize,
    opener: Opener,
    clocks: Clocks,
}

/// What one round left behind.
pub(super) struct Round {
    pub(super) audit: Audit,
    /// What the queue's calls allocated and never freed.
    pub(super) heap_bytes: isize,
    pub(super) samples: Vec<Sample>,
}

impl SharedRun {
    pub(super) fn new(script: Script, opener: Opener) -> Self {
        Self {
            script,
            log: Log::default(),
            rounds: AtomicUsize::new(0),
            opener,
            clocks: Clocks::default(),
        }
    }

    fn run<'a>(&'a self, hooks: &'a ThreadHooks<'_>) -> ScenarioRun<'a> {
        ScenarioRun { script: &self.script, log: &self.log, hooks }
    }

    pub(super) fn execute(self: &Arc<Self>, timing: RoundTiming) -> Round {
        let ledger = Ledger::open(self.script.items());
        if let Some(item) = self.script.panicking_item {
            ledger.panic_on_drop(ItemId(item));
        }
        let hooks = self.hooks(Lane::Before, timing);
        let mut main = self.run(&hooks).open(self.opener);
        let heap_bytes =
            if self.script.threads.is_empty() { 0 } else { self.race(&mut main, timing) };
        self.run(&hooks).close(main);
        Round {
            audit: ledger.audit(),
            heap_bytes: heap_bytes + hooks.heap_bytes.get(),
            samples: hooks.samples.take(),
        }
    }

    /// Runs the racing lanes, and returns the heap bytes that their calls took.
    fn race(self: &Arc<Self>, main: &mut MainThread, timing: RoundTiming) -> isize {
        let task = |lane| {
            let (shared, mut lent) = (self.clone(), main.lend(&self.script, lane));
            Box::new(move || {
                let hooks = shared.hooks(lane, timing);
                shared.run(&hooks).execute(lane, &mut lent);
                (lent, hooks.heap_bytes.get())
            }) as racers::Task
        };
        let mut tasks: Vec<_> = self.script.racing_lanes().map(task).collect();
        // With no calls of its own to make, the main thread stands in for the first of the others.
        let own_task = self.script.main.is_empty().then(|| tasks.remove(0));
        let hooks = self.hooks(Lane::Main, timing);
        let mut own_finish = None;
        let finishes = racers::race(tasks, || match own_task {
            Some(task) => own_finish = Some(task()),
            None => self.run(&hooks).race(main),
        });
        let mut heap_bytes = hooks.heap_bytes.get();
        for (left, bytes) in finishes.into_iter().chain(own_finish) {
            main.take_back(left);
            heap_bytes += bytes;
        }
        heap_bytes
    }

    fn hooks(&self, lane: Lane, timing: RoundTiming) -> ThreadHooks<'_> {
        let racer = if lane == Lane::Main { self.script.threads.len() + 1 } else { lane.thread() };
        ThreadHooks::new(&self.clocks, lane, racer, timing)
    }
}
