//! The engine that runs a plan on real threads, round after round.

use std::panic::{self, AssertUnwindSafe};
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicU64, AtomicUsize};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, mpsc};
use std::time::{Duration, Instant};

use evidence::{Finding, FindingKind};
use oracle::{End, Exit, SearchResult};
use stress::{CountingAllocator, StressBudget, watchdog};

use crate::engine::OnRecord;
use crate::{CallRecord, Engine, Exploration, Plan, Probe, Record, Rejection, execute};

/// Racing threads wait this long for each other before their first calls.
const LONGEST_GATHERING: Duration = Duration::from_millis(2);
/// A racing call is put off by up to this many spins.
const MOST_SPINS: u32 = 24;

/// The first panic of the current round.
static PANIC: Mutex<Option<String>> = Mutex::new(None);

/// Real threads. They see what the processor really does, but sample schedules by chance.
///
/// It takes over the process's panic hook, and a stuck thread cannot be stopped, so use it in a
/// process of its own. Give it only plans that [never block](crate::Blocking::Never).
pub struct Threads {
    /// How long a race is repeated. A plan with no race runs once.
    pub budget: StressBudget,
    /// Reports a hang, and ends the process.
    pub exit: Exit,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Engine for Threads {
    fn explore(&self, plan: &Plan<'_>, judge: OnRecord<'_>) -> Exploration {
        self.watch(&Log::new(plan), judge)
    }
}

impl Threads {
    /// The count in which [`measure`](Self::measure) answers.
    pub const LAST_CALL_BYTES: &str = "last_call_bytes";

    /// Runs a plan with no race, and counts the bytes that its last call allocated. What that frees
    /// is not taken off, or a call that shrinks a buffer would pass for one that does nothing.
    pub fn measure(&self, plan: &Plan<'_>) -> SearchResult {
        let log = Log::new(plan);
        let mut judge = crate::Judge::new(plan);
        let mut result = self.watch(&log, &mut |record| judge.judge(record)).into_result(1);
        let last = plan
            .program
            .setup
            .last()
            .map(|call| lock(&log.slots[call.id as usize]).allocated_bytes);
        result.counts.insert(Self::LAST_CALL_BYTES.to_owned(), last.unwrap_or(0) as u64);
        result
    }

    /// Has another thread run the rounds, so that this one is free to report a hang.
    fn watch(&self, log: &Log<'_>, judge: OnRecord<'_>) -> Exploration {
        panic::set_hook(Box::new(|panic| {
            lock(&PANIC).get_or_insert_with(|| panic.to_string().replacen('\n', " ", 1));
        }));
        let judge = Mutex::new(judge);
        let (done, end) = mpsc::channel();
        let (clock, hung) = (log.clock.clone(), done.clone());
        let _watch = watchdog::watch(
            Duration::from_millis(self.budget.hang_timeout_ms),
            move || clock.load(Relaxed) as usize,
            move || _ = hung.send(None),
        );
        std::thread::scope(|scope| {
            scope.spawn(|| done.send(Some(self.rounds(log, &judge))));
            loop {
                if let Ok(Some(exploration)) = end.recv() {
                    return exploration;
                }
                // With no call open, it is the judge that takes its time.
                let calls = log.calls();
                if calls.iter().any(|call| call.end.is_none()) {
                    (self.exit)(SearchResult::new([], log.hang(&calls, &mut **lock(&judge))));
                }
            }
        })
    }

    fn rounds(&self, log: &Log<'_>, judge: &Mutex<OnRecord<'_>>) -> Exploration {
        let (plan, start) = (log.plan, Instant::now());
        let (bytes, is_race) = (plan.to_bytes(), !plan.program.threads.is_empty());
        let mut rng = fastrand::Rng::with_seed(self.budget.seed);
        let mut exploration = Exploration::default();
        loop {
            log.reset(&mut rng);
            exploration.executions += 1;
            let run = panic::catch_unwind(AssertUnwindSafe(|| execute(plan.object, &bytes, log)));
            let calls = log.calls();
            exploration.rejection = match run {
                Ok(()) => lock(judge)(Record { calls: &calls, happens_before: None }).err(),
                Err(_) => log.panic(&calls).map(Rejection::from),
            };
            if exploration.rejection.is_some() || !is_race {
                return exploration;
            }
            match self.budget.end(exploration.executions, start) {
                None => {}
                Some(End::Inconclusive(reason)) => {
                    let rejection = Some(Rejection::Undecided(reason));
                    return Exploration { rejection, ..exploration };
                }
                Some(_) => return exploration,
            }
        }
    }
}

struct Log<'a> {
    plan: &'a Plan<'a>,
    /// SeqCst, so that a call that ends before another starts really precedes it.
    clock: Arc<AtomicU64>,
    /// How many racing threads have come to their first call. It publishes nothing.
    gathered: AtomicUsize,
    /// By id. Only the calling thread takes each lock, unless that thread hangs.
    slots: Vec<Mutex<Slot>>,
}

#[derive(Default)]
struct Slot {
    call: Option<CallRecord>,
    spins: u32,
    yields: bool,
    /// What the thread had allocated at the start, and from the return on what the call did.
    allocated_bytes: usize,
}

impl<'a> Log<'a> {
    fn new(plan: &'a Plan<'a>) -> Self {
        let slots = (0..plan.ids()).map(|_| Mutex::default()).collect();
        Self { plan, clock: Arc::default(), gathered: AtomicUsize::new(0), slots }
    }

    fn reset(&self, rng: &mut fastrand::Rng) {
        *lock(&PANIC) = None;
        self.gathered.store(0, Relaxed);
        for (id, slot) in (0..).zip(&self.slots) {
            let is_racing = self.plan.thread_of(id) > 0;
            let spins = if is_racing { rng.u32(..MOST_SPINS) } else { 0 };
            *lock(slot) = Slot { spins, yields: is_racing && rng.u8(..16) == 0, ..Slot::default() };
        }
    }

    fn calls(&self) -> Vec<CallRecord> {
        self.slots.iter().filter_map(|slot| lock(slot).call.clone()).collect()
    }

    fn gather(&self) {
        let start = Instant::now();
        self.gathered.fetch_add(1, Relaxed);
        while self.gathered.load(Relaxed) < self.plan.program.threads.len()
            && start.elapsed() < LONGEST_GATHERING
        {
            std::thread::yield_now();
        }
    }

    fn panic(&self, calls: &[CallRecord]) -> Option<Finding> {
        let open: Vec<u32> = calls.iter().filter(|it| it.end.is_none()).map(|it| it.id).collect();
        Some(
            Finding::new(FindingKind::Panic, lock(&PANIC).take()?)
                .with_timeline(self.plan.timeline(calls, &open)),
        )
    }

    /// A thread may hang because another has panicked.
    fn hang(
        &self,
        calls: &[CallRecord],
        judge: &mut dyn FnMut(Record<'_>) -> Result<(), Rejection>,
    ) -> End {
        if let Some(panic) = self.panic(calls) {
            return panic.into();
        }
        judge(Record { calls, happens_before: None }).err().map_or_else(
            || {
                End::Inconclusive(
                    "threads are blocked for ever, as the model says they may be".into(),
                )
            },
            End::from,
        )
    }
}

impl Probe for Log<'_> {
    fn call_started(&self, id: u32) {
        if self.plan.program.threads.iter().any(|calls| calls.first().is_some_and(|it| it.id == id))
        {
            self.gather();
        }
        let mut slot = lock(&self.slots[id as usize]);
        if slot.yields {
            std::thread::yield_now();
        }
        (0..slot.spins).for_each(|_| std::hint::spin_loop());
        slot.allocated_bytes = CountingAllocator::allocated();
        let start = self.clock.fetch_add(1, SeqCst);
        slot.call = Some(CallRecord { id, start, end: None, result: Vec::new() });
    }

    fn call_returned(&self, id: u32, result: &[u8]) {
        let end = Some(self.clock.fetch_add(1, SeqCst));
        let mut slot = lock(&self.slots[id as usize]);
        slot.allocated_bytes = CountingAllocator::allocated().wrapping_sub(slot.allocated_bytes);
        slot.call =
            slot.call.take().map(|call| CallRecord { end, result: result.to_vec(), ..call });
    }
}
