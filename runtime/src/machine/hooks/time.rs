//! Virtual time.
//!
//! While sampling there is one clock, the explorer's. An exhaustive search has no order between
//! threads but happens-before, so there each thread has a clock of its own, which is never behind
//! anything that the thread knows of.

use explorer::{ThreadId, Wait};

use super::pthread;
use crate::machine::{Machine, schedule, with};

const SECOND_NS: u64 = 1_000_000_000;

/// What the monotonic and the real-time clock show when an execution begins.
const UPTIME_S: u64 = 1_000_000;
const DATE_S: u64 = 1_700_000_000;

/// The time that reading the clock takes.
const READ_NS: u64 = 200;

impl Machine {
    fn now_ns(&self) -> u64 {
        let explorer = self.explorer();
        if !self.is_exhaustive {
            return explorer.now_ns();
        }
        let graph = explorer.graph();
        let known = self.threads.iter().zip(0..).filter_map(|(thread, id)| {
            let mut readings = thread.clock.iter().rev();
            readings.find(|(time, _)| graph.has_seen(graph.view(self.running), ThreadId(id), *time))
        });
        known.map(|&(_, now_ns)| now_ns).max().unwrap_or(0)
    }

    /// Whether a timeout at this time can pass. One of centuries never does.
    pub(super) fn can_pass(&self, deadline_ns: u64) -> bool {
        deadline_ns.saturating_sub(self.now_ns())
            < self.setup.endless_timeout_ns.unwrap_or(u64::MAX / 4)
    }

    /// Notes that the running thread has waited until this time.
    pub(super) fn reach(&mut self, time_ns: u64) {
        if self.is_exhaustive {
            let now_ns = self.now_ns();
            self.transcript.has_long_delay |=
                time_ns.saturating_sub(now_ns) > self.setup.stall_ns.max(READ_NS);
            let time = self.explorer().graph().next_time(self.running);
            self.thread().clock.push((time, time_ns.max(now_ns)));
        }
    }

    /// The time, since the execution began, that a timeout of the guest's stands for. It is absolute if
    /// it names a clock.
    pub(super) fn deadline_ns(&mut self, timeout: &libc::timespec, clock: Option<i32>) -> u64 {
        let seconds = (timeout.tv_sec as u64).saturating_sub(clock.map_or(0, start_s));
        let time_ns = seconds.saturating_mul(SECOND_NS).saturating_add(timeout.tv_nsec as u64);
        // std read the clock only to work this out, which does not make a loop depend on the time.
        let life = &mut self.thread().life;
        life.clock_reads = life.clock_reads.wrapping_sub(clock.is_some().into());
        time_ns.saturating_add(if clock.is_some() { 0 } else { self.now_ns() })
    }
}

fn start_s(clock: i32) -> u64 {
    if matches!(clock, libc::CLOCK_REALTIME | libc::CLOCK_REALTIME_COARSE) {
        DATE_S
    } else {
        UPTIME_S
    }
}

/// The time since the execution began.
pub(super) fn read_clock() -> u64 {
    with(|machine| {
        let life = &mut machine.thread().life;
        life.clock_reads = life.clock_reads.wrapping_add(1);
        machine.explorer().pass_ns(READ_NS);
        machine.reach(machine.now_ns().saturating_add(READ_NS));
        machine.now_ns()
    })
}

pub(super) extern "C" fn clock_gettime(clock: i32, time: &mut libc::timespec) -> i32 {
    let now_ns = read_clock();
    time.tv_sec = (start_s(clock) + now_ns / SECOND_NS) as i64;
    time.tv_nsec = (now_ns % SECOND_NS) as i64;
    0
}

pub(super) extern "C" fn nanosleep(duration: &libc::timespec) -> i32 {
    clock_nanosleep(libc::CLOCK_MONOTONIC, 0, duration)
}

pub(super) extern "C" fn clock_nanosleep(clock: i32, flags: i32, time: &libc::timespec) -> i32 {
    let deadline_ns = with(|machine| {
        machine.enter();
        machine.deadline_ns(time, Some(clock).filter(|_| flags & libc::TIMER_ABSTIME != 0))
    });
    sleep_until(deadline_ns);
    0
}

pub(super) fn sleep(duration_ns: u64) {
    sleep_until(with(|machine| machine.now_ns().saturating_add(duration_ns)));
}

fn sleep_until(deadline_ns: u64) {
    pthread::yield_now();
    if with(|machine| machine.is_exhaustive) {
        return with(|machine| machine.reach(deadline_ns));
    }
    schedule(Wait::Deadline(deadline_ns));
    with(|machine| {
        machine.explorer().pause();
        machine.noted(0);
    });
}
