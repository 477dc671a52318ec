//! The scheduler that a program runs on.

use crate::run::Thread;
use crate::{
    Access, EventId, EventKind, Graph, LocationId, Order, Run, Spin, Step, Strategy, ThreadId, Wait,
};

/// The time that an event takes, and the time that it takes after a thread has yielded.
const STEP_NS: u64 = 100;
const YIELD_NS: u64 = 20_000;

/// Why an execution has no next step.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum End {
    /// Every thread has ended, or waits for what will never come.
    Quiet,
    /// It shows nothing that another execution of the search does not.
    Redundant,
    /// The program did not repeat what it did under the same choices before.
    Diverged,
}

/// The outcome of an access.
#[derive(Clone, Copy, Debug)]
pub struct Accessed {
    /// Its event.
    pub event: EventId,
    /// The value that it read, or that it overwrote.
    pub found: u64,
    /// Whether it wrote.
    pub wrote: bool,
}

/// Runs one execution after another of a program that the caller interprets.
///
/// Each step is a call of [`next_thread`](Self::next_thread), and then exactly one event of that
/// thread. The thread goes on up to its next event, and says what that one waits for.
pub struct Explorer<S: ?Sized = dyn Strategy> {
    pub(crate) run: Run,
    pub(crate) strategy: S,
}

impl<S: Strategy> Explorer<S> {
    /// An explorer whose choices the strategy makes.
    pub fn new(strategy: S) -> Self {
        Self { run: Run::default(), strategy }
    }
}

impl<S: Strategy + ?Sized> Explorer<S> {
    /// The strategy.
    pub fn strategy(&mut self) -> &mut S {
        &mut self.strategy
    }

    /// The current execution.
    #[inline]
    pub fn graph(&self) -> &Graph {
        &self.run.graph
    }

    /// Starts the next execution, with the main thread running, unless the search is over. Threads
    /// that could run may be held up for `stall_ns` in all, so that a deadline passes first.
    pub fn begin(&mut self, stall_ns: u64) -> bool {
        let run = &mut self.run;
        run.graph.clear();
        run.threads.clear();
        run.live.clear();
        (run.current, run.now_ns, run.stall_left_ns, run.settled) =
            (ThreadId::MAIN, 0, stall_ns, 0);
        (run.has_stalled, run.set_up_choices) = (false, 0);
        self.add_thread(ThreadId::MAIN);
        self.strategy.begin()
    }

    /// Ends the execution, however far it got.
    pub fn finish(&mut self) {
        self.strategy.finish(&self.run);
    }

    /// The choices so far, from which [`Replay`](crate::Replay) runs the same execution.
    pub fn schedule(&self) -> Vec<Step> {
        let events = self.run.graph.events().iter();
        events.map(|event| Step { thread: event.thread(), choice: event.choice }).collect()
    }

    /// Whether this is an exhaustive search. It has no clock: any deadline may pass at any point.
    pub fn is_exhaustive(&self) -> bool {
        self.strategy.is_exhaustive()
    }

    /// The time since the execution began.
    pub fn now_ns(&self) -> u64 {
        self.run.now_ns
    }

    /// Whether a deadline has passed early, while another thread could have run.
    pub fn has_stalled(&self) -> bool {
        self.run.has_stalled
    }

    /// Lets a little time pass.
    pub fn pass_ns(&mut self, duration_ns: u64) {
        self.run.now_ns = self.run.now_ns.saturating_add(duration_ns);
    }

    /// Picks the thread that makes the next event.
    #[inline]
    pub fn next_thread(&mut self) -> Result<ThreadId, End> {
        let id = match self.strategy.next_thread(&self.run) {
            Some(id) => id,
            None => self.pass_time()?,
        };
        let run = &mut self.run;
        let thread = run.threads.get_mut(id.index()).ok_or(End::Diverged)?;
        match thread.wait {
            Wait::Ended | Wait::Unblock => return Err(End::Diverged),
            Wait::Deadline(at) if at > run.now_ns => {
                run.stall_left_ns = run.stall_left_ns.saturating_sub(at - run.now_ns);
                (run.now_ns, run.has_stalled) = (at, true);
            }
            _ => {}
        }
        let step_ns = if thread.has_yielded && run.stall_left_ns > 0 { YIELD_NS } else { STEP_NS };
        run.now_ns = run.now_ns.saturating_add(step_ns);
        (thread.wait, thread.spin, thread.has_yielded) = (Wait::Nothing, None, false);
        run.current = id;
        Ok(id)
    }

    /// No thread is ready: gives spinning threads another turn if that can help, or moves the time to
    /// the first deadline.
    #[cold]
    fn pass_time(&mut self) -> Result<ThreadId, End> {
        let run = &mut self.run;
        let helpful: Vec<ThreadId> =
            run.live.iter().copied().filter(|&id| run.could_let_another_in(id)).collect();
        helpful.iter().for_each(|id| run.threads[id.index()].must_retry = true);
        if helpful.iter().any(|&id| run.is_ready(id)) {
            return self.strategy.next_thread(run).ok_or(End::Diverged);
        }
        if let Some(first) = run.live.iter().filter_map(|&id| run.deadline(id)).min() {
            run.now_ns = first;
            run.settled = run.graph.events().len();
            return self.strategy.next_thread(run).ok_or(End::Diverged);
        }
        let could_go_on = |thread: &Thread| thread.spin == Some(Spin::Stop) && run.has_news(thread);
        Err(if run.threads.iter().any(could_go_on) { End::Redundant } else { End::Quiet })
    }

    /// Says what the thread's next event waits for.
    #[inline]
    pub fn wait(&mut self, thread: ThreadId, wait: Wait) {
        self.run.threads[thread.index()].wait = match wait {
            Wait::Deadline(_) if self.is_exhaustive() => Wait::Nothing,
            _ => wait,
        };
        if wait == Wait::Ended {
            self.run.live.retain(|&id| id != thread);
        }
    }

    /// Ends a thread's wait for this call or for a deadline.
    pub fn unblock(&mut self, thread: ThreadId) {
        let wait = &mut self.run.threads[thread.index()].wait;
        if matches!(wait, Wait::Unblock | Wait::Deadline(_)) {
            *wait = Wait::Nothing;
        }
    }

    /// Notes that the thread would like others to run first.
    #[inline]
    pub fn hint_yield(&mut self, thread: ThreadId) {
        self.run.threads[thread.index()].has_yielded = true;
    }

    /// The threads that have not ended.
    pub fn live_threads(&self) -> &[ThreadId] {
        &self.run.live
    }

    /// Whether the thread is in a loop that waits for another.
    pub fn is_spinning(&self, thread: ThreadId) -> bool {
        self.run.threads[thread.index()].spin.is_some()
    }

    /// A new location with its first value. This is no event.
    pub fn location(&mut self, value: u64) -> LocationId {
        self.run.graph.add_location(value)
    }

    /// The event of an atomic access.
    #[inline]
    pub fn access(&mut self, access: &Access) -> Result<Accessed, End> {
        let pick = self.strategy.pick(&mut self.run, access)?;
        let run = &mut self.run;
        if run.is_setting_up() {
            let latest = run.graph.latest(access.location);
            run.set_up_choices += usize::from(access.operation.may_fail_spuriously(latest));
        }
        run.threads[run.current.index()].spurious_failures += u32::from(pick.spurious);
        let found = run.graph.store_aged(access.location, pick.age).value;
        let event = run.graph.add_access(run.current, access, pick);
        Ok(Accessed { event, found, wrote: run.graph.event(event).wrote.is_some() })
    }

    /// Gives an update the value that it writes.
    #[inline]
    pub fn set_value(&mut self, update: EventId, value: u64) {
        let store = self.run.graph.event(update).wrote.expect("an update writes");
        self.run.graph.stores[store.index()].value = value;
    }

    /// The event of a fence.
    pub fn fence(&mut self, order: Order) -> EventId {
        self.run.graph.add_fence(self.run.current, order)
    }

    /// The event that creates a thread. The new thread's first event must join it.
    pub fn spawn(&mut self) -> (EventId, ThreadId) {
        let child = self.strategy.name_thread(&self.run);
        self.spawn_as(child)
    }

    /// The same, where the new thread carries on from one that has ended, and takes its number. All
    /// that the old one did then happens before it. An exhaustive search cannot do this.
    pub fn spawn_as(&mut self, child: ThreadId) -> (EventId, ThreadId) {
        self.add_thread(child);
        (self.add(EventKind::Spawn, child.0.into()), child)
    }

    /// An event that other threads can join.
    pub fn signal(&mut self) -> EventId {
        self.add(EventKind::Signal, 0)
    }

    /// An event that `source` happens before. Which source that is must follow from what the two
    /// threads have read, and not from the order in which the threads ran.
    pub fn join(&mut self, source: EventId) -> EventId {
        self.run.graph.add_join(self.run.current, source)
    }

    /// An event that does nothing.
    pub fn pause(&mut self) -> EventId {
        self.add(EventKind::Pause, 0)
    }

    /// The event of a choice among `options`, of which the first, 0, is the usual one.
    pub fn choose(&mut self, options: u32) -> u32 {
        let choice = self.strategy.choose(&self.run, options).min(options - 1);
        self.run.set_up_choices += usize::from(self.run.is_setting_up() && options > 1);
        self.add(EventKind::Choice, choice);
        choice
    }

    fn add(&mut self, kind: EventKind, choice: u32) -> EventId {
        self.run.graph.add(self.run.current, kind, Order::Relaxed, choice)
    }

    fn add_thread(&mut self, id: ThreadId) {
        let run = &mut self.run;
        run.graph.add_thread(id);
        run.threads.resize_with(run.threads.len().max(id.index() + 1), || Thread::UNBORN);
        run.threads[id.index()] = Thread { wait: Wait::Nothing, is_born: true, ..Thread::UNBORN };
        run.live.insert(run.live.partition_point(|&other| other < id), id);
    }
}
