use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering, Ordering::Relaxed};
use std::time::{Duration, Instant};

use evidence::{Finding, FindingKind};
use oracle::{End, Exit, Joiner, SearchResult, Threads};
use queue::primitives::{Atomics, Primitives, Std, Word};

use crate::scripts::panicked;
use crate::{StressBudget, watchdog};

/// The standard library's primitives and threads.
#[derive(Clone, Copy, Debug)]
pub enum RealThreads {}

// SAFETY: every item is that of `Std`.
unsafe impl Atomics for RealThreads {
    type Atomic<V: Word> = <Std as Atomics>::Atomic<V>;
    type Cell<T> = <Std as Atomics>::Cell<T>;

    fn fence(order: Ordering) {
        Std::fence(order);
    }

    // The thread that is waited for may need this core.
    fn spin() {
        std::thread::yield_now();
    }
}

impl Primitives for RealThreads {
    type Mutex<T: Send> = <Std as Primitives>::Mutex<T>;
    type Guard<'a, T: Send + 'a> = <Std as Primitives>::Guard<'a, T>;
    type Condvar = <Std as Primitives>::Condvar;
    type Deadline = Instant;

    fn mutex<T: Send>(value: T) -> Self::Mutex<T> {
        Std::mutex(value)
    }

    fn lock<T: Send>(mutex: &Self::Mutex<T>) -> Self::Guard<'_, T> {
        Std::lock(mutex)
    }

    fn condvar() -> Self::Condvar {
        Std::condvar()
    }

    fn deadline(timeout: Duration) -> Option<Instant> {
        Std::deadline(timeout)
    }

    fn wait<'a, T: Send>(
        condvar: &Self::Condvar,
        guard: Self::Guard<'a, T>,
        deadline: Option<Instant>,
    ) -> (Self::Guard<'a, T>, bool) {
        Std::wait(condvar, guard, deadline)
    }

    fn notify_one(condvar: &Self::Condvar) {
        Std::notify_one(condvar);
    }

    fn notify_all(condvar: &Self::Condvar) {
        Std::notify_all(condvar);
    }

    fn back_off(round: u32) -> bool {
        Std::back_off(round)
    }
}

impl Threads for RealThreads {
    fn spawn<R: Send + 'static>(work: impl FnOnce() -> R + Send + 'static) -> Joiner<R> {
        let thread = std::thread::spawn(work);
        Joiner::new(move || {
            thread.join().unwrap_or_else(|payload| std::panic::resume_unwind(payload))
        })
    }
}

/// Runs a program that is built on [`RealThreads`] again and again.
pub fn run_program(
    program: &dyn Fn() -> Result<(), Box<Finding>>,
    budget: StressBudget,
    exit: Exit,
) -> SearchResult {
    let rounds = Arc::new(AtomicUsize::new(0));
    let watched = rounds.clone();
    let fail = move |end: End| exit(SearchResult::new([], end));
    let hang = Finding::new(FindingKind::Hang, "the program's threads stopped before it ended");
    let _watch = watchdog::watch(
        budget.hang_timeout(),
        move || watched.load(Relaxed),
        move || fail(hang.clone().into()),
    );
    std::panic::set_hook(Box::new(move |panic| fail(panicked(panic))));

    let start = Instant::now();
    let end = loop {
        let result = program();
        let done = rounds.fetch_add(1, Relaxed) + 1;
        if let Some(end) = result.err().map(End::Failed).or_else(|| budget.end(done as u64, start))
        {
            break end;
        }
    };
    SearchResult::new([("rounds", rounds.load(Relaxed) as u64)], end)
}
