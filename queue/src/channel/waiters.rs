//! The calls that sleep. Only they, and the calls that wake them, take the lock.

use alloc::collections::BTreeMap;
use core::mem;
use core::task::Waker;

use crate::primitives::Primitives;

/// The threads and tasks of one side that wait for the other.
pub(super) struct Waiters<P: Primitives> {
    list: P::Mutex<List>,
    condvar: P::Condvar,
}

/// Names a task's place in the list.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Ticket(u64);

#[derive(Default)]
struct List {
    /// Sleeping threads, less the wake-ups that are on their way to them.
    threads: usize,
    /// Wake-ups that no thread has taken yet. Any thread may take any.
    wake_ups: usize,
    tasks: BTreeMap<Ticket, Waker>,
    next_ticket: Ticket,
    /// When both wait, threads and tasks are woken in turn.
    is_task_next: bool,
}

// A waker is the user's code, so none is cloned, woken or dropped under the lock.
impl<P: Primitives> Waiters<P> {
    pub(super) fn new() -> Self {
        Self { list: P::mutex(List::default()), condvar: P::condvar() }
    }

    /// If `is_stuck`, which is asked under the lock, sleeps until it is woken or past `deadline`.
    /// Returns whether the time ran out.
    pub(super) fn sleep(
        &self,
        deadline: Option<P::Deadline>,
        is_stuck: impl FnOnce() -> bool,
    ) -> bool {
        let mut list = P::lock(&self.list);
        if !is_stuck() {
            return false;
        }
        list.threads += 1;
        list = P::wait_while(&self.condvar, list, deadline, |list| list.wake_ups == 0);
        let timed_out = list.wake_ups == 0;
        *(if timed_out { &mut list.threads } else { &mut list.wake_ups }) -= 1;
        timed_out
    }

    /// Lists a task if `is_stuck`, which is asked under the lock.
    pub(super) fn enlist(&self, waker: &Waker, is_stuck: impl FnOnce() -> bool) -> Option<Ticket> {
        let waker = waker.clone();
        let mut list = P::lock(&self.list);
        if !is_stuck() {
            return None;
        }
        let ticket = list.next_ticket;
        list.next_ticket.0 += 1;
        list.tasks.insert(ticket, waker);
        Some(ticket)
    }

    /// Takes a task off the list. Returns false if a wake-up has done so already.
    pub(super) fn withdraw(&self, ticket: Ticket) -> bool {
        let waker = P::lock(&self.list).tasks.remove(&ticket);
        waker.is_some()
    }

    /// Wakes one waiter, if there is any. If that leaves none, it calls `on_empty` under the lock.
    pub(super) fn wake_one(&self, on_empty: impl FnOnce()) {
        let mut list = P::lock(&self.list);
        let wakes_thread = list.threads > 0 && (!list.is_task_next || list.tasks.is_empty());
        let task = if wakes_thread { None } else { list.tasks.pop_first() };
        list.is_task_next = wakes_thread;
        list.threads -= usize::from(wakes_thread);
        list.wake_ups += usize::from(wakes_thread);
        if list.threads == 0 && list.tasks.is_empty() {
            on_empty();
        }
        drop(list);
        match task {
            Some((_, waker)) => waker.wake(),
            None if wakes_thread => P::notify_one(&self.condvar),
            None => {}
        }
    }

    pub(super) fn wake_all(&self) {
        let mut list = P::lock(&self.list);
        let (threads, tasks) = (mem::take(&mut list.threads), mem::take(&mut list.tasks));
        list.wake_ups += threads;
        drop(list);
        if threads > 0 {
            P::notify_all(&self.condvar);
        }
        tasks.into_values().for_each(Waker::wake);
    }
}
