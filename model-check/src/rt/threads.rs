use std::sync::{Arc, Mutex};
use std::time::Duration;

use evidence::FindingKind;
use oracle::Joiner;

use super::clock::{THREADS, Time, View};
use super::failure::{give_up, stuck};
use super::site::Site;
use super::spinning::{SpinDetector, count_step};
use super::state::{Backend, State, with};
use super::trace::What;
use crate::engine::loom::{self, Slot};
use crate::engine::shuttle;

/// What a blocked thread waits for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Blocker {
    Lock(usize),
    Condvar(usize),
    Unpark,
    Thread(usize),
    AllThreads,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Status {
    #[default]
    Runnable,
    Blocked(Blocker, Option<Duration>),
    Finished,
}

#[derive(Default)]
pub(super) struct Thread {
    pub(super) status: Status,
    pub(super) knows: View,
    /// What its last Release fence lets later Relaxed stores publish.
    pub(super) released: View,
    /// What its Relaxed loads have read, for a later Acquire fence.
    pub(super) unacquired: View,
    pub(super) spin: SpinDetector,
    /// The count of racing steps when it last made one, or was started or woken.
    pub(super) ready_since: u32,
    /// The start stamp of its call, taken at the call's first step so that it is as late as can be.
    pub(super) call_start: Option<Time>,
    pub(super) is_dropping_handle: bool,
    is_joined: bool,
    /// What `unpark` left for the next `park`.
    token: Option<View>,
    park_slot: Slot,
}

pub(crate) fn current_thread() -> usize {
    with(|state| state.me)
}

/// Calls into an engine, which may run other threads before it returns.
pub(super) fn in_engine<R>(call: impl FnOnce() -> R) -> R {
    let me = with(|state| {
        state.is_in_engine = true;
        state.me
    });
    let result = call();
    with(|state| (state.me, state.is_in_engine) = (me, false));
    result
}

/// A point at which another thread may run, just before a step on the object with this slot.
pub(super) fn schedule(slot: impl FnOnce(&mut State) -> &mut Slot) {
    count_step();
    with(|state| {
        state.thread().spin.stop_running_alone();
        state.tally().racing_threads |= u8::from(state.unjoined > 0) << state.me;
    });
    match with(|state| (state.unjoined > 0).then_some(state.backend)) {
        None => {}
        Some(Backend::Shuttle) if !with(|state| state.others_can_run()) => {}
        Some(Backend::Shuttle) => in_engine(shuttle::switch),
        Some(Backend::Loom) => {
            let slot = with(|state| {
                if state.is_stamped { state.common_slot.claim() } else { slot(state).claim() }
            });
            in_engine(|| loom::touch(slot));
        }
    }
    with(State::stamp_call);
}

/// Sleeps until woken, or until the deadline if nothing else can happen.
pub(super) fn block(blocker: Blocker, deadline: Option<Duration>) {
    let backend = with(|state| {
        let deadline = deadline.filter(|&deadline| state.may_reach(deadline));
        state.thread().status = Status::Blocked(blocker, deadline);
        state.backend
    });
    ensure_progress();
    while with(|state| state.thread().status != Status::Runnable) {
        let me = current_thread();
        in_engine(|| if backend == Backend::Loom { loom::block() } else { shuttle::block(me) });
    }
}

/// Fires a timer if no thread can run, and reports a deadlock if there is none.
fn ensure_progress() {
    let is_stuck = with(|state| {
        !state.threads.iter().any(|thread| thread.status == Status::Runnable) && !state.fire_timer()
    });
    if is_stuck {
        stuck(FindingKind::Deadlock, "no thread can go on");
    }
}

impl State {
    pub(super) fn others_can_run(&self) -> bool {
        self.threads
            .iter()
            .enumerate()
            .any(|(index, thread)| index != self.me && thread.status == Status::Runnable)
    }

    pub(super) fn stamp_call(&mut self) {
        if self.thread().call_start.is_none() {
            self.thread().call_start = Some(self.tick());
        }
    }

    pub(super) fn may_reach(&self, deadline: Duration) -> bool {
        deadline.saturating_sub(self.clock) < crate::NEVER
    }

    /// The threads that wait for this, by number.
    pub(super) fn blocked_on(&self, blocker: Blocker) -> impl Iterator<Item = usize> + use<> {
        let waits: [bool; THREADS] = std::array::from_fn(|index| {
            self.threads.get(index).is_some_and(
                |thread| matches!(thread.status, Status::Blocked(own, _) if own == blocker),
            )
        });
        (0..THREADS).filter(move |&index| waits[index])
    }

    /// Makes a blocked thread runnable. Neither engine switches threads for this.
    pub(super) fn wake(&mut self, thread: usize) {
        self.threads[thread].status = Status::Runnable;
        self.threads[thread].ready_since = self.racing_steps;
        match self.backend {
            _ if thread == self.me => {}
            Backend::Shuttle => shuttle::wake(thread),
            Backend::Loom => loom::wake(thread),
        }
    }

    pub(super) fn wake_all(&mut self, blocker: Blocker) {
        self.blocked_on(blocker).for_each(|thread| self.wake(thread));
    }

    /// Moves the clock to the earliest deadline and wakes its thread, if there is one.
    pub(super) fn fire_timer(&mut self) -> bool {
        let deadlines =
            self.threads.iter().enumerate().filter_map(|(index, thread)| match thread.status {
                Status::Blocked(_, Some(deadline)) => Some((deadline, index)),
                _ => None,
            });
        let Some((deadline, thread)) = deadlines.min() else { return false };
        self.clock = self.clock.max(deadline);
        self.wake(thread);
        true
    }
}

pub(super) fn run_main(body: &dyn Fn()) {
    with(|state| state.threads.push(Thread::default()));
    start(0);
    body();
    wait_for_all();
    with(|state| state.is_in_engine = true);
}

fn start(thread: usize) {
    let backend = with(|state| {
        (state.me, state.is_in_engine) = (thread, false);
        state.backend
    });
    if backend == Backend::Loom { loom::register(thread) } else { shuttle::register(thread) }
}

fn finish() {
    with(|state| {
        state.tick();
        state.thread().status = Status::Finished;
        state.wake_all(Blocker::Thread(state.me));
        if state.threads[1..].iter().all(|thread| thread.status == Status::Finished) {
            state.wake_all(Blocker::AllThreads);
        }
    });
    ensure_progress();
    with(|state| state.is_in_engine = true);
}

pub(crate) fn spawn<R: Send + 'static>(work: impl FnOnce() -> R + Send + 'static) -> Joiner<R> {
    let (thread, backend) = with(|state| {
        state.tick();
        let knows = state.thread().knows;
        state.threads.push(Thread { knows, ready_since: state.racing_steps, ..Thread::default() });
        state.unjoined += 1;
        (state.threads.len() - 1, state.backend)
    });
    if thread == THREADS {
        give_up(format!("more than {THREADS} threads were started"));
    }
    let result = Arc::new(Mutex::new(None));
    let theirs = result.clone();
    let body = Box::new(move || {
        start(thread);
        let result = work();
        *theirs.lock().expect("nothing panics under this lock") = Some(result);
        finish();
    });
    in_engine(|| if backend == Backend::Loom { loom::spawn(body) } else { shuttle::spawn(body) });
    Joiner::new(move || {
        join(thread);
        result
            .lock()
            .expect("nothing panics under this lock")
            .take()
            .expect("the thread has finished")
    })
}

fn join(thread: usize) {
    if with(|state| state.threads[thread].status != Status::Finished) {
        block(Blocker::Thread(thread), None);
    }
    with(|state| {
        let knows = state.threads[thread].knows;
        state.thread().knows.join(&knows);
        state.threads[thread].is_joined = true;
        // Only the main thread is sure to know all that the joined threads did.
        if state.me == 0 && state.threads[1..].iter().all(|thread| thread.is_joined) {
            state.unjoined = 0;
        }
    });
}

/// On the main thread, sleeps until every other has finished.
pub(crate) fn wait_for_all() {
    if with(|state| state.threads[1..].iter().any(|thread| thread.status != Status::Finished)) {
        block(Blocker::AllThreads, None);
    }
}

/// As `std::thread::park`, which may also return early.
pub(crate) fn park(deadline: Option<Duration>, site: Site) {
    schedule(|state| &mut state.thread().park_slot);
    let sleeps = with(|state| {
        state.thread().token.is_none() && state.must_sleep(deadline, What::Park, site)
    });
    if sleeps {
        block(Blocker::Unpark, deadline);
    }
    with(|state| {
        if let Some(token) = state.thread().token.take() {
            state.thread().knows.join(&token);
        }
        if sleeps {
            state.time_out_late(deadline);
        }
    });
}

pub(crate) fn unpark(thread: usize, site: Site) {
    schedule(|state| &mut state.threads[thread].park_slot);
    with(|state| {
        state.record(What::Unpark(thread), site);
        state.thread().spin.note_progress();
        let knows = state.thread().knows;
        state.threads[thread].token.get_or_insert_default().join(&knows);
        if state.blocked_on(Blocker::Unpark).any(|parked| parked == thread) {
            state.wake(thread);
        }
    });
}
