use std::sync::atomic::Ordering::{Acquire, Release};
use std::time::Duration;

use super::atomics::mirror_write;
use super::clock::View;
use super::site::Site;
use super::state::{State, with};
use super::threads::{Blocker, block, schedule};
use super::trace::What;
use crate::engine::loom::Slot;

#[derive(Clone, Copy)]
pub(crate) struct LockId(usize);

/// A condition variable of the [`Model`](crate::Model).
#[derive(Clone, Copy, Debug)]
pub(crate) struct CondvarId(usize);

#[derive(Default)]
pub(super) struct Lock {
    is_held: bool,
    released: View,
    slot: Slot,
    mirror: Slot,
}

#[derive(Default)]
pub(super) struct Condvar {
    slot: Slot,
}

pub(crate) fn new_lock() -> LockId {
    with(|state| {
        state.locks.push(Lock::default());
        LockId(state.locks.len() - 1)
    })
}

pub(crate) fn new_condvar() -> CondvarId {
    with(|state| {
        state.condvars.push(Condvar::default());
        CondvarId(state.condvars.len() - 1)
    })
}

pub(crate) fn lock(LockId(id): LockId, site: Site) {
    schedule(|state| &mut state.locks[id].slot);
    while with(|state| state.locks[id].is_held) {
        with(|state| state.record(What::LockIsHeld(id), site));
        block(Blocker::Lock(id), None);
        schedule(|state| &mut state.locks[id].slot);
    }
    with(|state| {
        state.record(What::Lock(id), site);
        state.locks[id].is_held = true;
        let released = state.locks[id].released;
        state.thread().knows.join(&released);
    });
    mirror_write(|state| &mut state.locks[id].mirror, 0, Acquire);
}

/// No scheduling point: with no `try_lock`, nothing can tell an unlock from one that comes a little sooner.
pub(crate) fn unlock(LockId(id): LockId, site: Site) {
    mirror_write(|state| &mut state.locks[id].mirror, 0, Release);
    with(|state| {
        state.record(What::Unlock(id), site);
        state.locks[id].is_held = false;
        state.locks[id].released = state.thread().knows;
        state.wake_all(Blocker::Lock(id));
    });
}

/// Returns whether the time ran out.
pub(crate) fn wait(
    CondvarId(id): CondvarId,
    mutex: LockId,
    deadline: Option<Duration>,
    site: Site,
) -> bool {
    schedule(|state| &mut state.condvars[id].slot);
    unlock(mutex, site);
    if with(|state| state.must_sleep(deadline, What::Wait(id), site)) {
        block(Blocker::Condvar(id), deadline);
        with(|state| state.time_out_late(deadline));
    }
    let timed_out = with(|state| deadline.is_some_and(|deadline| deadline <= state.clock));
    lock(mutex, site);
    timed_out
}

pub(crate) fn notify_one(CondvarId(id): CondvarId, site: Site) {
    schedule(|state| &mut state.condvars[id].slot);
    with(|state| {
        let mut waiters = state.blocked_on(Blocker::Condvar(id));
        let first = waiters.next();
        let woken = waiters.find(|_| state.choose()).or(first);
        state.record(What::NotifyOne(id, woken), site);
        woken.into_iter().for_each(|thread| state.wake(thread));
    });
}

pub(crate) fn notify_all(CondvarId(id): CondvarId, site: Site) {
    schedule(|state| &mut state.condvars[id].slot);
    with(|state| {
        state.record(What::NotifyAll(id), site);
        state.wake_all(Blocker::Condvar(id));
    });
}

impl State {
    /// Whether a wait really sleeps, or ends at once: spuriously, or because its time is up.
    pub(super) fn must_sleep(
        &mut self,
        deadline: Option<Duration>,
        sleep: What,
        site: Site,
    ) -> bool {
        let near = deadline.filter(|&deadline| self.may_reach(deadline));
        let what = match near {
            Some(deadline) if deadline <= self.clock || self.choose() => {
                self.clock = self.clock.max(deadline);
                What::TimeOut
            }
            _ if self.choose() => What::WakeSpuriously,
            _ => sleep,
        };
        self.record(what, site);
        self.tally().sleeps += u64::from(what == sleep);
        what == sleep
    }

    /// A sleeper that has been woken may still find that its time is up, and the wake-up is spent.
    pub(super) fn time_out_late(&mut self, deadline: Option<Duration>) {
        if let Some(deadline) =
            deadline.filter(|&deadline| deadline > self.clock && self.may_reach(deadline))
            && self.choose()
        {
            self.clock = deadline;
            self.record(What::TimeOut, Site::Unknown);
        }
    }
}
