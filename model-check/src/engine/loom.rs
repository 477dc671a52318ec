//! loom explores an order of two steps only if it sees that they conflict, and for each atomic it
//! remembers only the last access. A thread's own load thus hides the other thread's earlier load,
//! and stock loom passes broken rings. So every step here also writes to a side atomic of its
//! object, which makes all steps on one object conflict.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeSet, VecDeque};
use std::panic::{self, AssertUnwindSafe};
use std::rc::Rc;
use std::sync::atomic::Ordering::{self, Relaxed};

use loom::sync::atomic::AtomicUsize;
use oracle::judge::Pass;

use super::Body;
use crate::rt::{self, Backend, ChoicePoint, Chooser, THREADS};

/// In words. loom's own stacks have 32 KiB, too few for a debug build or for reporting a failure.
const STACK_WORDS: usize = 1 << 17;
/// More than the runtime's step limit can use, so that it is the runtime that reports a livelock.
const MAX_BRANCHES: usize = 40_000;

thread_local! {
    /// loom's atomics must exist before the threads that share them, so they come from a pool.
    static POOL: RefCell<Rc<[AtomicUsize]>> = RefCell::new(Rc::new([]));
    static CLAIMED: Cell<usize> = const { Cell::new(0) };
    static IS_EXPLORING: Cell<bool> = const { Cell::new(true) };
    static HANDLES: RefCell<[Option<loom::thread::Thread>; THREADS]> = RefCell::default();
    static CHOICES_MADE: Cell<[u32; THREADS]> = Cell::default();
}

/// An object's place in the pool, which it gets when it is first used in a race.
#[derive(Clone, Copy, Default)]
pub(crate) struct Slot(Option<usize>);

impl Slot {
    pub(crate) fn claim(&mut self) -> usize {
        *self.0.get_or_insert_with(|| CLAIMED.replace(CLAIMED.get() + 1))
    }
}

/// Does nothing once the pool has run out; the search then starts again with a larger one.
fn on_atomic<R>(slot: usize, action: impl FnOnce(&AtomicUsize) -> R) -> Option<R> {
    POOL.with_borrow(Rc::clone).get(slot).map(action)
}

/// Says whether loom tries alternatives to what follows. loom panics if told the same twice, and
/// a thread that has yielded may be switched out even where it does not explore.
fn set_exploring(is_exploring: bool) {
    match (IS_EXPLORING.replace(is_exploring), is_exploring) {
        (false, true) => loom::explore(),
        (true, false) => loom::stop_exploring(),
        _ => {}
    }
}

/// A scheduling point that conflicts with every other on the same side atomic. It is a store that
/// nobody reads, so it orders nothing, even between fences.
pub(crate) fn touch(side: usize) {
    set_exploring(true);
    on_atomic(side, |side| side.store(0, Relaxed));
}

/// loom's choice of the store that a load reads.
pub(crate) fn load(mirror: usize, order: Ordering) -> Option<usize> {
    set_exploring(true);
    on_atomic(mirror, |mirror| mirror.load(order))
}

/// A swap, so that loom orders a location's stores as they were executed. It belongs to the
/// scheduling point before it.
pub(crate) fn write(mirror: usize, store: usize, order: Ordering) {
    set_exploring(false);
    on_atomic(mirror, |mirror| mirror.swap(store, order));
    set_exploring(true);
}

pub(crate) fn fence(order: Ordering) {
    loom::sync::atomic::fence(order);
}

pub(crate) fn yield_now(prunes: bool) {
    if prunes {
        loom::skip_branch();
    }
    loom::thread::yield_now();
}

pub(crate) fn register(thread: usize) {
    HANDLES.with_borrow_mut(|handles| handles[thread] = Some(loom::thread::current()));
}

pub(crate) fn spawn(body: Box<dyn FnOnce() + Send>) {
    loom::thread::Builder::new()
        .stack_size(STACK_WORDS)
        .spawn(body)
        .expect("loom's spawn does not fail");
}

pub(crate) fn block() {
    loom::thread::park();
}

pub(crate) fn wake(thread: usize) {
    HANDLES.with_borrow(|handles| {
        handles[thread].as_ref().expect("a blocked thread has started").unpark()
    });
}

/// Why loom's loop was left early. It has limits of its own, but returns from them as if complete.
enum Stop {
    OutOfBudget,
    PoolTooSmall,
}

/// Searches each pass with no injection, and then with each plan of up to `injections`.
/// Returns whether it was complete before the search had run `max_schedules` in all.
pub(crate) fn explore(
    body: &Body,
    passes: &[Pass],
    preemptions: usize,
    injections: usize,
    max_schedules: u64,
) -> bool {
    rt::install_panic_hook();
    let mut pool_size = 4;
    for (index, &pass) in passes.iter().enumerate() {
        // With no load that could be stale, a second pass has nothing to add.
        if index > 0 && rt::tally().racing_loads == 0 {
            break;
        }
        let mut known = BTreeSet::new();
        let mut plans = VecDeque::from([Vec::new()]);
        while let Some(plan) = plans.pop_front() {
            let bounds = Bounds {
                preemptions: preemptions - plan.len(),
                stale_reads: preemptions + 1,
                max_schedules,
                pool_size,
            };
            match check(body, pass, &plan, bounds) {
                Ok(()) if plan.len() < injections.min(preemptions) => {
                    plans.extend(extensions(&plan).filter(|longer| known.insert(longer.clone())));
                }
                Ok(()) => {}
                Err(Stop::PoolTooSmall) => {
                    pool_size = CLAIMED.get() + 2;
                    plans.push_front(plan);
                }
                Err(Stop::OutOfBudget) => return false,
            }
        }
    }
    true
}

/// The plan with one more of the choice points that its search met.
fn extensions(plan: &[ChoicePoint]) -> impl Iterator<Item = Vec<ChoicePoint>> {
    let made = CHOICES_MADE.get();
    let points =
        (0..THREADS).flat_map(move |thread| (0..made[thread]).map(move |nth| (thread, nth)));
    points.filter(move |point| !plan.contains(point)).map(move |point| {
        let mut longer = [plan, &[point]].concat();
        longer.sort_unstable();
        longer
    })
}

#[derive(Clone, Copy)]
struct Bounds {
    preemptions: usize,
    stale_reads: usize,
    max_schedules: u64,
    pool_size: usize,
}

fn check(body: &Body, pass: Pass, plan: &[ChoicePoint], bounds: Bounds) -> Result<(), Stop> {
    // Every field is set, since `new` takes them from `LOOM_*` variables.
    let mut builder = loom::model::Builder::new();
    builder.max_threads = THREADS + 1;
    builder.max_branches = MAX_BRANCHES;
    builder.preemption_bound = Some(bounds.preemptions);
    (builder.max_permutations, builder.max_duration, builder.checkpoint_file) = (None, None, None);
    builder.checkpoint_interval = usize::MAX;
    (builder.expect_explicit_explore, builder.location, builder.log) = (false, false, false);

    CLAIMED.set(0);
    CHOICES_MADE.take();
    let (body, plan) = (body.clone(), plan.to_vec());
    let execution = move || {
        if CLAIMED.get() > bounds.pool_size {
            panic::resume_unwind(Box::new(Stop::PoolTooSmall));
        }
        if rt::tally().schedules >= bounds.max_schedules {
            panic::resume_unwind(Box::new(Stop::OutOfBudget));
        }
        CLAIMED.set(0);
        IS_EXPLORING.set(true);
        POOL.set((0..bounds.pool_size).map(|_| AtomicUsize::new(0)).collect());
        let (body, chooser) = (
            body.clone(),
            Chooser::Planned {
                plan: plan.clone(),
                made: [0; THREADS],
                most_stale_reads: bounds.stale_reads,
            },
        );
        spawn(Box::new(move || {
            if let Chooser::Planned { made, .. } = rt::execute(Backend::Loom, pass, chooser, &*body)
            {
                let most = CHOICES_MADE.get();
                CHOICES_MADE.set(std::array::from_fn(|thread| most[thread].max(made[thread])));
            }
        }));
    };
    match panic::catch_unwind(AssertUnwindSafe(|| builder.check(execution))) {
        Ok(()) if CLAIMED.get() > bounds.pool_size => Err(Stop::PoolTooSmall),
        Ok(()) => Ok(()),
        Err(payload) => {
            Err(*payload.downcast().unwrap_or_else(|other| panic::resume_unwind(other)))
        }
    }
}
