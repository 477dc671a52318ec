use std::sync::Arc;
use std::sync::atomic::AtomicUsize;

use oracle::execute::{Handles, Log, ScenarioRun};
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
        let hooks = ThreadHooks::new(&self.clocks, 0, timing);
        let mut handles = self.run(&hooks).open(self.opener);
        let task = |lane| {
            let (shared, lent) = (self.clone(), handles.lend(&self.script, lane));
            Box::new(move || shared.race(lane, lent, timing)) as racers::Task
        };
        let mut heap_bytes = 0;
        for (left, bytes) in racers::race(self.script.racing_lanes().map(task).collect()) {
            handles.take_back(left);
            heap_bytes += bytes;
        }
        self.run(&hooks).close(handles);
        Round {
            audit: ledger.audit(),
            heap_bytes: heap_bytes + hooks.heap_bytes.get(),
            samples: hooks.samples.take(),
        }
    }

    fn race(&self, lane: Lane, mut handles: Handles, timing: RoundTiming) -> (Handles, isize) {
        let hooks = ThreadHooks::new(&self.clocks, lane.thread(), timing);
        self.run(&hooks).execute(lane, &mut handles);
        (handles, hooks.heap_bytes.get())
    }
}
