use std::cell::{Cell, RefCell};

use fastrand::Rng;
use oracle::judge::Pass;
use shuttle::scheduler::{PctScheduler, RandomScheduler, Schedule, Scheduler, Task, TaskId};
use shuttle::{Config, FailurePersistence, MaxSteps, Runner};

use super::Body;
use crate::rt::{self, Backend, Chooser, THREADS};

/// The most injections in one execution.
const MAX_INJECTIONS: u32 = 3;

thread_local! {
    /// shuttle's task for each of our threads that has started.
    static TASKS: RefCell<[Option<TaskId>; THREADS]> = RefCell::default();
    static BLOCKED: Cell<[bool; THREADS]> = Cell::default();
}

pub(crate) fn register(thread: usize) {
    TASKS.with_borrow_mut(|tasks| tasks[thread] = Some(shuttle::current::me()));
}

pub(crate) fn spawn(body: Box<dyn FnOnce() + Send>) {
    shuttle::thread::spawn(body);
}

pub(crate) fn switch() {
    shuttle::thread::sleep(std::time::Duration::ZERO);
}

pub(crate) fn yield_now() {
    shuttle::thread::yield_now();
}

fn set_blocked(thread: usize, is_blocked: bool) {
    let mut blocked = BLOCKED.get();
    blocked[thread] = is_blocked;
    BLOCKED.set(blocked);
}

/// shuttle's own `park` wakes spuriously and lowers the priority, so [`Awake`] does the blocking.
pub(crate) fn block(thread: usize) {
    set_blocked(thread, true);
    switch();
}

pub(crate) fn wake(thread: usize) {
    set_blocked(thread, false);
}

/// Hides our blocked threads from one of shuttle's schedulers.
struct Awake<S> {
    scheduler: S,
    /// PCT refuses a second execution of a program that never offered it a choice.
    has_more_to_try: bool,
    has_had_choice: bool,
}

impl<S: Scheduler> Scheduler for Awake<S> {
    fn new_execution(&mut self) -> Option<Schedule> {
        TASKS.take();
        BLOCKED.take();
        let goes_on = std::mem::take(&mut self.has_more_to_try) || self.has_had_choice;
        goes_on.then(|| self.scheduler.new_execution())?
    }

    fn next_task(
        &mut self,
        tasks: &[&Task],
        current: Option<TaskId>,
        is_yielding: bool,
    ) -> Option<TaskId> {
        let (ours, blocked) = (TASKS.with_borrow(|tasks| *tasks), BLOCKED.get());
        let is_blocked = |task: &Task| {
            (0..THREADS).any(|thread| blocked[thread] && ours[thread] == Some(task.id()))
        };
        let mut awake = [tasks[0]; THREADS];
        let count = tasks
            .iter()
            .filter(|task| !is_blocked(task))
            .zip(&mut awake)
            .map(|(task, place)| *place = task)
            .count();
        self.has_had_choice |= count > 1;
        self.scheduler.next_task(&awake[..count], current, is_yielding)
    }

    fn next_u64(&mut self) -> u64 {
        self.scheduler.next_u64()
    }
}

pub(crate) fn random(body: Body, passes: &[Pass], seed: u64, schedules: u64) {
    sample(RandomScheduler::new_from_seed(seed, schedules as usize), body, passes, seed, schedules);
}

pub(crate) fn pct(body: Body, passes: &[Pass], seed: u64, schedules: u64, depth: usize) {
    let scheduler = PctScheduler::new_from_seed(seed, depth.max(1), schedules as usize);
    sample(scheduler, body, passes, seed, schedules);
}

/// Each pass gets an equal share of the schedules, one pass after the other. So a fault that needs
/// no stale load is found without one.
fn sample(
    scheduler: impl Scheduler + 'static,
    body: Body,
    passes: &[Pass],
    seed: u64,
    schedules: u64,
) {
    let mut config = Config::new();
    config.failure_persistence = FailurePersistence::None;
    config.max_steps = MaxSteps::None;
    config.silence_warnings = true;
    let passes = passes.to_vec();
    Runner::new(Awake { scheduler, has_more_to_try: true, has_had_choice: false }, config).run(
        move || {
            let done = rt::tally().schedules;
            if done == 0 {
                // Only now, since shuttle installs its own as it starts.
                rt::install_panic_hook();
            }
            let mut rng = Rng::with_seed(seed.rotate_left(32) ^ done);
            let chooser = Chooser::Random { left: rng.u32(..=MAX_INJECTIONS), rng };
            let pass = passes[(done / schedules.div_ceil(passes.len() as u64)) as usize];
            rt::execute(Backend::Shuttle, pass, chooser, &*body);
        },
    );
}
