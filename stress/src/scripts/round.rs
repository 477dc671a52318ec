use std::sync::Arc;
use std::sync::atomic::AtomicUsize;

use oracle::play::{Handles, Log, Stage};
use oracle::script::Lane;
use oracle::{Audit, ItemId, Ledger, Opener, Script};

use super::host::{Clocks, Pace, RealHost, Sample};
use super::racers;

/// What the rounds of one script share with their threads and the watchdog.
pub(super) struct Arena {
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

impl Arena {
    pub(super) fn new(script: Script, opener: Opener) -> Self {
        Self {
            script,
            log: Log::default(),
            rounds: AtomicUsize::new(0),
            opener,
            clocks: Clocks::default(),
        }
    }

    fn stage<'a>(&'a self, host: &'a RealHost<'_>) -> Stage<'a> {
        Stage { script: &self.script, log: &self.log, host }
    }

    pub(super) fn play(self: &Arc<Self>, pace: Pace) -> Round {
        let ledger = Ledger::open(self.script.items());
        if let Some(item) = self.script.panicking_item {
            ledger.panic_on_drop(ItemId(item));
        }
        let host = RealHost::new(&self.clocks, 0, pace);
        let mut handles = self.stage(&host).open(self.opener);
        let task = |lane| {
            let (arena, lent) = (self.clone(), handles.lend(&self.script, lane));
            Box::new(move || arena.race(lane, lent, pace)) as racers::Task
        };
        let mut heap_bytes = 0;
        for (left, bytes) in racers::race(self.script.racing_lanes().map(task).collect()) {
            handles.take_back(left);
            heap_bytes += bytes;
        }
        self.stage(&host).close(handles);
        Round {
            audit: ledger.audit(),
            heap_bytes: heap_bytes + host.heap_bytes.get(),
            samples: host.samples.take(),
        }
    }

    fn race(&self, lane: Lane, mut handles: Handles, pace: Pace) -> (Handles, isize) {
        let host = RealHost::new(&self.clocks, lane.thread(), pace);
        self.stage(&host).play(lane, &mut handles);
        (handles, host.heap_bytes.get())
    }
}
