//! Futexes. Each has a queue of threads, which is an atomic location of its own, so that the explorer
//! orders waits and wakes as it does any updates.

use std::ops::Range;

use explorer::{Access, Accessed, LocationId, Operation, Order, ThreadId, Wait};
use rustc_hash::FxHashMap;

use super::atomics;
use crate::abi::{Atomic, Rmw, Role};
use crate::execution::{Ending, Waking};
use crate::machine::{Machine, attempt, schedule, with};

/// How often one thread may wake spuriously in one execution of an exhaustive search.
const SPURIOUS_WAKES: u32 = 1;

pub(super) const WORD: Atomic = Atomic {
    size: 4,
    order: Order::Relaxed,
    failure: Order::Relaxed,
    rmw: Rmw::Swap,
    is_weak: false,
    role: Role::Ordinary,
};

/// A queue's value is the number of a list of threads. Equal lists have one number, and 0 is empty.
#[derive(Clone, Default)]
pub(in crate::machine) struct Futexes {
    queues: FxHashMap<usize, LocationId>,
    lists: Vec<Range<usize>>,
    members: Vec<ThreadId>,
}

/// How many of the latest lists are searched for an equal one.
const LISTS_SEARCHED: usize = 32;

impl Futexes {
    pub(in crate::machine) fn begin(&mut self) {
        self.queues.clear();
        self.members.clear();
        self.lists.clear();
        self.lists.push(0..0);
    }

    fn list(&self, number: u64) -> &[ThreadId] {
        &self.members[self.lists[number as usize].clone()]
    }

    fn number(&mut self, list: &[ThreadId]) -> u64 {
        let recent = (0..self.lists.len() as u64).rev().take(LISTS_SEARCHED);
        std::iter::once(0).chain(recent).find(|&number| self.list(number) == list).unwrap_or_else(
            || {
                self.lists.push(self.members.len()..self.members.len() + list.len());
                self.members.extend_from_slice(list);
                self.lists.len() as u64 - 1
            },
        )
    }
}

impl Machine {
    /// The event of a change to a futex's queue.
    fn change_queue<T>(
        &mut self,
        address: usize,
        order: Order,
        change: impl FnOnce(&mut Self, &mut Vec<ThreadId>, Accessed) -> T,
    ) -> Result<T, Box<Ending>> {
        let explorer = self.explorer();
        let location = *self.futexes.queues.entry(address).or_insert_with(|| explorer.location(0));
        let done = explorer.access(&Access { location, order, operation: Operation::Update });
        let done = done.map_err(|end| self.ending_for(end))?;
        self.noted(0);
        self.thread().life.repeat = None;
        let mut list = self.futexes.list(done.found).to_vec();
        let result = change(self, &mut list, done);
        let number = self.futexes.number(&list);
        self.explorer().set_value(done.event, number);
        Ok(result)
    }

    /// In a traced execution, says what the last event was for.
    fn note_waking(&mut self, waking: Option<Waking>) {
        if let Some(step) = self.notes.as_mut().and_then(|notes| notes.steps.last_mut()) {
            step.waking = waking;
        }
    }
}

/// Starts a condition variable's wait. Gives the value of its word, which never changes.
pub(super) fn join_queue(address: usize) -> u64 {
    schedule(Wait::Nothing);
    attempt(|machine| {
        machine.change_queue(address, Order::Relaxed, |machine, list, _| {
            list.push(machine.running);
            machine.note_waking(Some(Waking::Sleeps));
            let life = &mut machine.thread().life;
            (life.queued_on, life.woken_by) = (Some(address), None);
        })
    });
    0
}

/// Waits while the word holds `expected`. The error is an `errno`.
pub(super) fn wait(address: usize, expected: u32, deadline_ns: Option<u64>) -> Result<(), i32> {
    if with(|machine| std::mem::take(&mut machine.thread().life.skips_futex)) {
        return Err(libc::EAGAIN);
    }
    let deadline_ns = deadline_ns.filter(|&at| with(|machine| machine.can_pass(at)));
    let is_queued = with(|machine| machine.thread().life.queued_on.take() == Some(address));
    // Of std's waits, only a `Condvar` of the program's own lets it see a spurious wake-up.
    let hides_spurious_wakes = with(|machine| {
        let unlocked = machine.last_event().and_then(|event| event.location);
        let life = &mut machine.thread().life;
        std::mem::take(&mut life.waits_for_std)
            && (!is_queued || unlocked.is_some_and(|it| life.barrier == Some(it)))
    });
    if !is_queued && !enqueue_if_unchanged(address, expected) {
        return Err(libc::EAGAIN);
    }
    let is_woken = || with(|machine| machine.thread().life.woken_by.is_some());
    let wait = match deadline_ns {
        Some(_) if is_woken() => Wait::Nothing,
        Some(deadline_ns) => Wait::Deadline(deadline_ns),
        None if !hides_spurious_wakes && wakes_spuriously() => Wait::Nothing,
        None => {
            schedule(if is_woken() { Wait::Nothing } else { Wait::Unblock });
            with(|machine| {
                let waker = machine.thread().life.woken_by.expect("only a wake unblocks it");
                machine.explorer().join(waker);
                machine.noted(0);
                machine.note_waking(is_queued.then_some(Waking::Resumes));
            });
            return Ok(());
        }
    };
    schedule(wait);
    attempt(|machine| {
        machine.change_queue(address, Order::Acquire, |machine, list, _| {
            machine.note_waking(is_queued.then_some(Waking::Resumes));
            let was_queued = list.contains(&machine.running);
            list.retain(|&thread| thread != machine.running);
            let Some(deadline_ns) = deadline_ns.filter(|_| was_queued) else { return Ok(()) };
            machine.reach(deadline_ns);
            Err(libc::ETIMEDOUT)
        })
    })
}

/// The kernel reads the word and joins the queue under the queue's lock, after a full fence.
fn enqueue_if_unchanged(address: usize, expected: u32) -> bool {
    with(|machine| machine.thread().life.repeat = None);
    atomics::make_fence(Order::SeqCst);
    schedule(Wait::Nothing);
    let read = attempt(|machine| machine.access(address, WORD, Operation::Load, |old| old));
    if read.found != u64::from(expected) {
        return false;
    }
    schedule(Wait::Nothing);
    attempt(|machine| {
        machine.change_queue(address, Order::AcqRel, |machine, list, _| {
            // A waker that had the queue first may have shown it a later value.
            let is_unchanged = machine.explorer().graph().can_read_again(read.event);
            list.extend(is_unchanged.then_some(machine.running));
            machine.thread().life.woken_by = None;
            is_unchanged
        })
    })
}

pub(super) fn wakes_spuriously() -> bool {
    if with(|machine| {
        machine.is_exhaustive && machine.thread().life.spurious_wakes == SPURIOUS_WAKES
    }) {
        return false;
    }
    schedule(Wait::Nothing);
    with(|machine| {
        let is_spurious = machine.explorer().choose(2) == 1;
        machine.noted(0);
        machine.thread().life.spurious_wakes += u32::from(is_spurious);
        is_spurious
    })
}

/// Wakes at most `most` threads, those that have waited longest, and says how many.
pub(super) fn wake(address: usize, most: usize) -> usize {
    schedule(Wait::Nothing);
    attempt(|machine| {
        machine.change_queue(address, Order::Release, |machine, list, done| {
            let count = most.min(list.len());
            machine.note_waking((count == 0).then_some(Waking::WakesNobody));
            for thread in list.drain(..count) {
                machine.threads[thread.index()].life.woken_by = Some(done.event);
                machine.explorer().unblock(thread);
            }
            count
        })
    })
}
