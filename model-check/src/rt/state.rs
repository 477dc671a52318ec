use std::cell::RefCell;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

use oracle::execute::Log;
use oracle::judge::Pass;
use oracle::{End, Exit, Script, SearchResult};

use super::atomics::Location;
use super::cells::{Link, Shadow};
use super::choices::Chooser;
use super::clock::{Clock, Time, View};
use super::locks::{Condvar, Lock};
use super::mutation::{Mutation, Mutator};
use super::threads::{self, Thread};
use super::trace::Event;
use crate::engine::loom::Slot;

/// Which engine runs the threads.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Backend {
    #[default]
    Shuttle,
    Loom,
}

/// The script that is being executed, and its calls so far.
#[derive(Clone)]
pub(crate) struct Calls {
    pub(crate) script: Arc<Script>,
    pub(crate) log: Arc<Log>,
}

/// What a search is of.
#[derive(Default)]
pub(crate) struct Setup {
    pub(crate) calls: Option<Calls>,
    pub(crate) mutation: Mutation,
}

/// What a search has done so far.
#[derive(Clone, Copy, Default)]
pub(crate) struct Tally {
    pub(crate) schedules: u64,
    /// Loads made while other threads were about.
    pub(crate) racing_loads: u64,
    /// A bit for each thread that made a step while others were about.
    pub(super) racing_threads: u8,
    pub(super) stale_reads: u64,
    pub(super) injections: u64,
    pub(super) sleeps: u64,
    /// Schedules whose end was not varied, because a thread had spun too often.
    pub(super) pruned: u64,
    /// Racing calls that moved an item with no step that the scheduler saw.
    pub(super) unseen_calls: u64,
}

/// What lasts for a whole search.
pub(super) struct SearchState {
    pub(super) exit: Exit,
    pub(super) calls: Option<Calls>,
    pub(super) mutator: Mutator,
    pub(super) tally: Tally,
}

/// One execution.
#[derive(Default)]
pub(super) struct State {
    pub(super) search: Option<SearchState>,
    pub(super) backend: Backend,
    /// Whether calls are stamped. Loads then read the latest store, as synchronising stamps would
    /// mostly make them, and every step depends on every other, as any may move a stamp.
    pub(super) is_stamped: bool,
    pub(super) chooser: Chooser,
    /// Whether control is in an engine's own code, where a panic is no finding.
    pub(super) is_in_engine: bool,

    pub(super) me: usize,
    pub(super) threads: Vec<Thread>,
    /// Started threads that nobody has joined. With none, there is nothing to schedule.
    pub(super) unjoined: usize,
    pub(super) now: Time,
    pub(super) clock: Duration,
    pub(super) racing_steps: u32,
    pub(super) spins: u32,
    pub(super) stale_reads: usize,
    pub(super) trace: Vec<Event>,

    pub(super) locations: Vec<Location>,
    pub(super) cells: Vec<Shadow>,
    pub(super) touches: Vec<Link>,
    pub(super) locks: Vec<Lock>,
    pub(super) condvars: Vec<Condvar>,
    /// What the SeqCst fences so far have made visible.
    pub(super) fenced: Clock,
    pub(super) fence_slot: Slot,
    pub(super) common_slot: Slot,
    /// What dropped handles have passed to an `Arc` that we cannot see, unless owners are counted
    /// where we can.
    pub(super) dropped_handles: View,
    pub(super) sees_owners: bool,
}

thread_local! {
    pub(super) static STATE: RefCell<State> = RefCell::default();
}

static EXECUTIONS: AtomicUsize = AtomicUsize::new(0);

/// A number that rises while searches get on, for a watchdog on another thread.
pub fn progress() -> usize {
    EXECUTIONS.load(Relaxed)
}

pub(super) fn with<R>(action: impl FnOnce(&mut State) -> R) -> R {
    STATE.with_borrow_mut(action)
}

pub(crate) fn begin_search(exit: Exit, Setup { calls, mutation }: Setup) {
    let search =
        SearchState { exit, calls, mutator: Mutator::new(mutation), tally: Tally::default() };
    with(|state| state.search = Some(search));
}

pub(crate) fn tally() -> Tally {
    with(|state| *state.tally())
}

/// The result of a search that ran to this end.
pub(crate) fn end_search(end: End) -> SearchResult {
    let SearchState { tally, calls, .. } = STATE.take().search.expect("a search has begun");
    let doubt = |reason: &str| End::Inconclusive(reason.to_owned());
    let end = match tally {
        Tally { schedules: 0, .. } => doubt("no schedule was run"),
        Tally { unseen_calls: 1.., .. } => doubt(
            "calls move items with no atomic or lock that the scheduler sees, as foreign code does",
        ),
        Tally { racing_threads, .. } if calls.is_none() && racing_threads.count_ones() < 2 => {
            doubt(
                "no two threads used the model's atomics, cells or locks; a program must share its state through them",
            )
        }
        _ => end,
    };
    tally.result(end)
}

/// Runs `body` as the main thread of a fresh execution, and gives the chooser back.
pub(crate) fn execute(backend: Backend, pass: Pass, chooser: Chooser, body: &dyn Fn()) -> Chooser {
    EXECUTIONS.fetch_add(1, Relaxed);
    with(|state| {
        fn emptied<T>(list: &mut Vec<T>) -> Vec<T> {
            list.clear();
            std::mem::take(list)
        }
        *state = State {
            search: state.search.take(),
            backend,
            is_stamped: pass == Pass::Linearizability,
            chooser,
            threads: emptied(&mut state.threads),
            trace: emptied(&mut state.trace),
            locations: emptied(&mut state.locations),
            cells: emptied(&mut state.cells),
            touches: emptied(&mut state.touches),
            ..State::default()
        };
        state.tally().schedules += 1;
    });
    threads::run_main(body);
    with(|state| std::mem::take(&mut state.chooser))
}

pub(crate) fn pass() -> Pass {
    with(|state| if state.is_stamped { Pass::Linearizability } else { Pass::WeakMemory })
}

/// The virtual time, which moves when a timeout fires.
pub(crate) fn clock() -> Duration {
    with(|state| state.clock)
}

/// A time later than every event so far.
pub(crate) fn tick() -> u64 {
    with(|state| state.tick().into())
}

impl State {
    pub(super) fn thread(&mut self) -> &mut Thread {
        &mut self.threads[self.me]
    }

    pub(super) fn searching(&mut self) -> &mut SearchState {
        self.search.as_mut().expect("the Model primitives work only inside a search")
    }

    pub(super) fn tally(&mut self) -> &mut Tally {
        &mut self.searching().tally
    }

    /// Starts a new event of the current thread.
    pub(super) fn tick(&mut self) -> Time {
        self.now += 1;
        let (me, now, dropped_handles) = (self.me, self.now, self.dropped_handles);
        let thread =
            self.threads.get_mut(me).expect("the Model primitives work only inside a search");
        if thread.is_dropping_handle {
            thread.knows.join(&dropped_handles);
        }
        thread.knows.before.0[me] = now;
        thread.knows.visible.0[me] = now;
        now
    }
}

impl Tally {
    pub(super) fn result(&self, end: End) -> SearchResult {
        let extras = [
            ("stale_reads", self.stale_reads),
            ("injections", self.injections),
            ("sleeps", self.sleeps),
            ("pruned", self.pruned),
        ];
        let counts = [("schedules", self.schedules)]
            .into_iter()
            .chain(extras.into_iter().filter(|(_, count)| *count > 0));
        SearchResult::new(counts, end)
    }
}
