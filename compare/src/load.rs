//! Tells whether other work, or a hypervisor, took the cores while something was measured.
//!
//! A core's time is ours, idle or lost. Counting idle time as ours to have keeps a queue that sleeps,
//! or more threads than cores, from looking like a busy machine. Only Linux says how long each core
//! was idle; elsewhere the [workers](crate::workers) alone notice a lost core.

use std::time::{Duration, Instant};

use cpu_time::ProcessTime;

use crate::workers;

/// The unit of `/proc/stat`, which Linux fixes at a hundredth of a second.
const TICK: Duration = Duration::from_millis(10);
/// In a shorter span, the ticks are too coarse to tell.
const SHORTEST: Duration = Duration::from_millis(100);
/// The most of the cores' time that may go elsewhere.
pub(crate) const MOST_LOST: f64 = 0.1;

/// A span of time in which some threads are measured.
pub(crate) struct Window {
    threads: usize,
    start: Instant,
    own: ProcessTime,
    ticks: Option<Ticks>,
}

/// Totals since the machine started, over some cores.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
struct Ticks {
    cores: u32,
    idle: u64,
    /// Spent on any process, or stolen by the hypervisor.
    busy: u64,
}

impl Window {
    pub(crate) fn open(threads: usize) -> Self {
        Self { threads, start: Instant::now(), own: ProcessTime::now(), ticks: ticks_now(threads) }
    }

    pub(crate) fn is_long_enough(&self) -> bool {
        self.start.elapsed() >= SHORTEST
    }

    /// How long it was open, and whether the threads had their cores. One that is too short to tell
    /// stays open until it can.
    pub(crate) fn close(self) -> (Duration, bool) {
        let Some(before) = self.ticks else { return (self.start.elapsed(), true) };
        std::thread::sleep(SHORTEST.saturating_sub(self.start.elapsed()));
        let (wall, own) = (self.start.elapsed(), self.own.elapsed());
        let needed = wall * self.threads.min(workers::cores()) as u32;
        let lost = ticks_now(self.threads).map_or(0.0, |after| lost(before, after, own, needed));
        (wall, lost <= MOST_LOST)
    }
}

/// The share of the `needed` processor time that was neither `own` nor left idle, and that the system
/// saw go elsewhere. Each alone says too much: the way into and out of idling is counted nowhere, and
/// work on cores that are not needed does no harm.
fn lost(before: Ticks, after: Ticks, own: Duration, needed: Duration) -> f64 {
    // Each core's count may have been rounded down by a tick.
    let idle = TICK * (after.idle.saturating_sub(before.idle) as u32 + after.cores);
    let elsewhere = (TICK * after.busy.saturating_sub(before.busy) as u32).saturating_sub(own);
    needed.saturating_sub(own + idle).min(elsewhere).div_duration_f64(needed)
}

fn ticks_now(threads: usize) -> Option<Ticks> {
    ticks(&std::fs::read_to_string("/proc/stat").ok()?, &workers::cores_of(threads))
}

/// None unless `stat` has a line for each of the `cores`.
fn ticks(stat: &str, cores: &[usize]) -> Option<Ticks> {
    let mut sum = Ticks::default();
    for line in stat.lines().filter_map(|line| line.strip_prefix("cpu")) {
        let (core, counts) = line.split_once(' ')?;
        if core.parse().is_ok_and(|core| cores.contains(&core)) {
            let counts: Vec<u64> = counts.split(' ').flat_map(str::parse).collect();
            let [user, nice, system, idle, waiting_for_disk, _, _, stolen, ..] = counts[..] else {
                return None;
            };
            sum.cores += 1;
            sum.idle += idle + waiting_for_disk;
            sum.busy += user + nice + system + stolen;
        }
    }
    (sum.cores > 0 && sum.cores as usize == cores.len()).then_some(sum)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_cores_in_use_are_counted() {
        let stat = "cpu  9 9 9 99 9 0 0 0\ncpu0 1 0 0 20 3 0 0 4\ncpu1 5 0 0 7 0 0 0 0\nintr 5 1\n";
        assert_eq!(ticks(stat, &[0]), Some(Ticks { cores: 1, idle: 23, busy: 5 }));
        assert_eq!(ticks(stat, &[0, 1]), Some(Ticks { cores: 2, idle: 30, busy: 10 }));
        assert_eq!(ticks(stat, &[0, 2]), None);
    }

    #[test]
    fn time_is_lost_only_if_it_was_neither_ours_nor_idle() {
        let lost_of_a_second = |own_ms, idle, busy| {
            let (own, after) = (Duration::from_millis(own_ms), Ticks { cores: 2, idle, busy });
            lost(Ticks::default(), after, own, Duration::from_secs(1))
        };
        assert_eq!(lost_of_a_second(1000, 0, 100), 0.0);
        assert_eq!(lost_of_a_second(200, 79, 20), 0.0);
        assert_eq!(lost_of_a_second(200, 60, 20), 0.0);
        assert_eq!(lost_of_a_second(380, 10, 90), 0.5);
        assert_eq!(lost_of_a_second(200, 0, 0), 0.0);
    }
}
